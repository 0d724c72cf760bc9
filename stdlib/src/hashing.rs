//! Hashing. A constant map lies in a bundle with the hashes of its keys, so these functions must give the
//! same numbers on every machine and in every release.

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, rapidhash_v3_nano_inline};
use zyn_plugin::export;

/// The fraction digits of pi, and of the golden ratio.
const OFFSET: u64 = 0x243f_6a88_85a3_08d3;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The two halves of a wide product, folded together.
#[export(pure)]
pub(crate) fn hash_word(state: i64, word: i64) -> i64 {
    let product = u128::from((state ^ word) as u64 ^ OFFSET) * u128::from(MULTIPLIER);
    (product >> 64) as i64 ^ product as i64
}

/// Adding zero turns `-0.0` into `0.0`, which it equals.
#[export(pure)]
fn hash_float(state: i64, number: f64) -> i64 {
    hash_word(state, (number + 0.0).to_bits() as i64)
}

#[export(pure)]
pub(crate) fn hash_str(state: i64, text: &str) -> i64 {
    hash_word(state, rapidhash_v3_nano_inline::<false, false>(text.as_bytes(), &DEFAULT_RAPID_SECRETS) as i64)
}
