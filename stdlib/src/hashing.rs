//! Hashing. A constant map lies in a bundle with the hashes of its keys, so these functions must give the
//! same numbers on every machine and in every release.

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, rapidhash_v3_nano_inline};
use zyn_plugin::{Str, export};

/// The fraction digits of pi, and of the golden ratio.
const OFFSET: u64 = 0x243f_6a88_85a3_08d3;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each has a byte that UTF-8 never uses, so text alone cannot cancel it.
const TEXT_OFFSETS: [u64; 2] = [0xa409_3822_ff9f_31d0, 0x082e_fa98_ec4e_6c89];

/// The two halves of a wide product, folded together.
#[inline(always)]
fn folded(a: u64, b: u64) -> i64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as i64 ^ product as i64
}

#[export(pure)]
pub(crate) fn hash_word(state: i64, word: i64) -> i64 {
    folded((state ^ word) as u64 ^ OFFSET, MULTIPLIER)
}

/// Adding zero turns `-0.0` into `0.0`, which it equals.
#[export(pure)]
fn hash_float(state: i64, number: f64) -> i64 {
    hash_word(state, (number + 0.0).to_bits() as i64)
}

#[export(pure)]
pub(crate) fn hash_str(state: i64, text: &Str) -> i64 {
    match text.as_words() {
        Some([low, high]) => folded(low ^ TEXT_OFFSETS[0], high ^ TEXT_OFFSETS[1] ^ state as u64),
        None => hash_word(state, hash_long(text)),
    }
}

#[inline(never)]
fn hash_long(text: &str) -> i64 {
    rapidhash_v3_nano_inline::<false, false>(text.as_bytes(), &DEFAULT_RAPID_SECRETS) as i64
}
