//! What the arrays that are still undecided must cost at least.

use crate::problem::{Cost, Problem, STEPS};

/// `free` slots are left, and `heads` rooms could still give their slot 0.
pub fn least(problem: &Problem, next: usize, mut cost: Cost, mut free: u64, mut heads: usize) -> Cost {
    let undecided = |order: &'_ [usize]| -> Vec<_> {
        order.iter().filter(|&&at| at >= next).map(|&at| problem.arrays[at]).collect()
    };
    for array in undecided(&problem.by_weight) {
        // One that shares may lie at the slot 0 of another.
        let is_at_head = array.may_take_head() && (array.may_share || heads > 0);
        heads -= usize::from(is_at_head && !array.may_share);
        cost[STEPS] += array.weight * if is_at_head { 1 } else { array.least_steps };
    }
    // Even if arrays could be cut anywhere, this much of the first tier that overflows would be left out.
    let mut overflowing = None;
    for array in undecided(&problem.by_merit).into_iter().filter(|array| !array.may_share) {
        let missing = u64::from(array.slots).saturating_sub(free);
        free = free.saturating_sub(array.slots.into());
        if missing > 0 && *overflowing.get_or_insert(array.tier) == array.tier {
            let part = (u128::from(array.weight) * u128::from(missing)).div_ceil(array.slots.into());
            cost[array.tier] += part as u64;
        }
    }
    cost
}
