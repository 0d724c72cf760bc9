//! SplitMix64, and ways to draw from it. A seed's sequence is a promise across machines and releases, which
//! the crates for this do not make. So nothing here may change, or use the system's mathematics.
//!
//! Each draw takes the state, and gives the next state and a value.

use std::cell::Cell;
use std::f64::consts::LN_2;
use std::hash::{BuildHasher, RandomState};

use zyn_plugin::{Context, Stop, export};

#[export(on = "Rng", pure)]
fn draw_bits(state: i64) -> (i64, i64) {
    let state = (state as u64).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (state as i64, (bits ^ (bits >> 31)) as i64)
}

/// From `first` to `last`, without bias, by Lemire's method.
#[export(on = "Rng", pure)]
fn draw_between(mut state: i64, first: i64, last: i64) -> Result<(i64, i64), Stop> {
    if first > last {
        return Err(Stop::panic(format!("there is no number to choose in {first}..={last}")));
    }
    let Some(count) = last.abs_diff(first).checked_add(1) else { return Ok(draw_bits(state)) };
    loop {
        let bits;
        (state, bits) = draw_bits(state);
        let product = u128::from(bits as u64) * u128::from(count);
        if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
            return Ok((state, first.wrapping_add((product >> 64) as i64)));
        }
    }
}

#[export(on = "Rng", pure)]
fn draw_fraction(state: i64) -> (i64, f64) {
    let (state, bits) = draw_bits(state);
    (state, (bits as u64 >> 11) as f64 / (1u64 << 53) as f64)
}

/// Standard normal, by Marsaglia's polar method.
#[export(on = "Rng", pure)]
fn draw_normal(mut state: i64) -> (i64, f64) {
    let mut coordinate = || {
        let fraction;
        (state, fraction) = draw_fraction(state);
        2.0 * fraction - 1.0
    };
    loop {
        let (x, y) = (coordinate(), coordinate());
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            return (state, x * (-2.0 * portable_ln(square) / square).sqrt());
        }
    }
}

/// For a number between 0 and 1, by the series of `atanh`: libraries differ in the last digit of `ln`.
fn portable_ln(mut x: f64) -> f64 {
    let mut doublings = 0.0;
    while x < 0.7 {
        (x, doublings) = (x * 2.0, doublings + 1.0);
    }
    let ratio = (x - 1.0) / (x + 1.0);
    let series = (0..12).rev().fold(0.0, |sum, term| sum * ratio * ratio + 1.0 / f64::from(2 * term + 1));
    2.0 * ratio * series - doublings * LN_2
}

/// The state behind the functions of `random`.
struct Shared(Cell<i64>);

impl Default for Shared {
    fn default() -> Shared {
        Shared(Cell::new(RandomState::new().hash_one(()) as i64))
    }
}

#[export(module = "random")]
fn shared_state(context: &Context) -> i64 {
    context.state::<Shared>().0.get()
}

/// Makes the functions of `random` give, from here on, the sequence of `Rng.new(seed)`. Without it they
/// differ in each run.
#[export(module = "random")]
pub fn seed(context: &Context, seed: i64) {
    context.state::<Shared>().0.set(seed);
}

#[cfg(test)]
mod tests {
    use super::portable_ln;

    #[test]
    fn the_logarithm_agrees_with_the_systems() {
        for x in (1..1000).map(|n| f64::from(n) / 1000.0).chain([1e-32, 1.0 - f64::EPSILON]) {
            assert!((portable_ln(x) / x.ln() - 1.0).abs() < 1e-15, "{x}");
        }
    }
}
