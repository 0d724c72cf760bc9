//! Hashing, with foldhash. The seed is fixed, so that a hash depends on its value alone.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use zyn_plugin::export;

#[export(pure)]
pub(crate) fn hash_word(state: i64, word: i64) -> i64 {
    FixedState::with_seed(state as u64).hash_one(word) as i64
}

/// Adding zero turns `-0.0` into `0.0`, which it equals.
#[export(pure)]
fn hash_float(state: i64, number: f64) -> i64 {
    hash_word(state, (number + 0.0).to_bits() as i64)
}

#[export(pure)]
pub(crate) fn hash_str(state: i64, text: &str) -> i64 {
    let mut hasher = FixedState::with_seed(state as u64).build_hasher();
    hasher.write(text.as_bytes());
    hasher.finish() as i64
}
