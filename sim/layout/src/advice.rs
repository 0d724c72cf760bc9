//! How much heap a program needs. Each answer is one that [`crate::plan`] succeeds with, and fails with
//! one slot fewer.

use crate::problem::wants_heap;
use crate::search::Goal;
use crate::{Class, Heap, Region, Request, plan_for};

const BANK: u32 = 512;

/// More than a processor can link.
const MOST_BANKS: u32 = 4096;

/// The slots of the smallest heap that holds everything, if it fills banks in turn and takes the place of
/// the first private heap.
pub fn smallest_heap(request: &Request) -> u32 {
    fewest_slots(request, false)
}

/// The fewest slots that hold everything, if they fill new banks in turn at the end of the first private heap.
pub fn slots_to_add(request: &Request) -> u32 {
    fewest_slots(request, true)
}

fn fewest_slots(request: &Request, keeps_heap: bool) -> u32 {
    let mut base = request.clone();
    let heap = base.heaps.iter().position(|heap| !heap.is_public).unwrap_or_else(|| {
        base.heaps.push(Heap::default());
        base.heaps.len() - 1
    });
    if !keeps_heap {
        base.heaps[heap].regions.clear();
    }
    let regions = || base.heaps.iter().flat_map(|heap| &heap.regions);
    let first_new = regions().map(|region| region.block + 1).max().unwrap_or(0);
    let holds = |slots: u32| {
        let mut request = base.clone();
        let bank = |(block, done)| Region { block, block_size: BANK, start: 0, end: BANK.min(slots - done) };
        request.heaps[heap].regions.extend((first_new..).zip((0..slots).step_by(BANK as usize)).map(bank));
        plan_for(&request, Goal::NoSpill).is_ok_and(|layout| layout.spilled.is_empty())
    };

    let (least, most) = limits(&base);
    if least >= most || holds(least) {
        return least;
    }
    // The answer is seldom far above the sum of the lengths.
    let (mut fails, mut step) = (least, 1);
    while fails + step < most && !holds(fails + step) {
        (fails, step) = (fails + step, step * 4);
    }
    let mut enough = most.min(fails + step);
    while enough - fails > 1 {
        let middle = fails.midpoint(enough);
        if holds(middle) { enough = middle } else { fails = middle }
    }
    enough
}

/// No fewer new slots can do, and no more are needed.
fn limits(request: &Request) -> (u32, u32) {
    let is_private = |heap: usize| request.heaps.get(heap).is_some_and(|heap| !heap.is_public);
    let (mut certain, mut longest_sharer, mut banks) = (0u32, 0, 0u32);
    let mut may_share = vec![false; request.items.len()];
    for item in request.never_together.iter().flat_map(|&(a, b)| [a, b]) {
        may_share.get_mut(item).into_iter().for_each(|flag| *flag = true);
    }
    for (item, may_share) in request.items.iter().zip(may_share) {
        if wants_heap(item) || matches!(item.class, Class::External(heap) if is_private(heap)) {
            banks = banks.saturating_add(item.slots.div_ceil(BANK));
            if may_share {
                longest_sharer = item.slots.max(longest_sharer);
            } else {
                certain = certain.saturating_add(item.slots);
            }
        }
    }
    let private = request.heaps.iter().filter(|heap| !heap.is_public).flat_map(|heap| &heap.regions);
    let present = private.map(|region| region.len()).sum();
    (certain.saturating_add(longest_sharer).saturating_sub(present), banks.min(MOST_BANKS) * BANK)
}
