//! An oracle that tries every address of every array, in blocks of a few slots.

use std::collections::HashMap;

use fastrand::Rng;
use zyn_layout::{Class, Item, Kind, Region, Request, plan};

use crate::{array, request};

/// The weights of spilled globals and of spilled locals, and the steps of the rest.
type Cost = (u64, u64, u64);

/// Every place that the rules allow, as its steps and a bit for each slot. A block has 16 bits.
fn candidates(regions: &[Region], slots: u32) -> Vec<(u64, u64)> {
    let bits =
        |region: &Region, start: u32, len: u32| ((1u64 << len) - 1) << (16 * region.block as u32 + start);
    let runs = |region: &Region, len: u32| -> Vec<(u32, u64)> {
        (region.start..(region.end + 1).saturating_sub(len)).map(|at| (at, bits(region, at, len))).collect()
    };
    let mut found = Vec::new();
    for (index, first) in regions.iter().enumerate() {
        found.extend(runs(first, slots).into_iter().map(|(at, bits)| (1 + u64::from(at > 0), bits)));
        for second in regions[..index].iter().filter(|second| second.block != first.block) {
            for len in 1..slots {
                for (_, one) in runs(first, len) {
                    found.extend(runs(second, slots - len).into_iter().map(|(_, other)| (3, one | other)));
                }
            }
        }
        for subset in (1..1u32 << regions.len()).filter(|subset| subset >> index & 1 == 0) {
            let whole: Vec<&Region> =
                (0..regions.len()).filter(|at| subset >> at & 1 == 1).map(|at| &regions[at]).collect();
            let stride = whole[0].block_size;
            let rest = slots.saturating_sub(stride * whole.len() as u32);
            if whole.iter().all(|it| (it.start, it.end, it.block_size) == (0, stride, stride))
                && first.start == 0
                && (1..=stride.min(first.end)).contains(&rest)
            {
                found.push((4, whole.iter().fold(bits(first, 0, rest), |all, it| all | bits(it, 0, stride))));
            }
        }
    }
    found
}

fn spilled((globals, locals, steps): Cost, item: &Item) -> Cost {
    if item.class == Class::Global {
        (globals + item.indexed, locals, steps)
    } else {
        (globals, locals + item.indexed, steps)
    }
}

/// Finds the cheapest way to reach each set of taken slots, an array at a time.
fn cheapest(request: &Request) -> Cost {
    let mut reached = HashMap::from([(0, (0, 0, 0))]);
    for item in &request.items {
        let (places, mut next) = (candidates(&request.heaps[0].regions, item.slots), HashMap::new());
        for (taken, cost) in reached {
            let free = places.iter().filter(|place| place.1 & taken == 0);
            let placed =
                free.map(|&(steps, bits)| (taken | bits, (cost.0, cost.1, cost.2 + steps * item.indexed)));
            for (taken, cost) in placed.chain([(taken, spilled(cost, item))]) {
                next.entry(taken).and_modify(|best: &mut Cost| *best = cost.min(*best)).or_insert(cost);
            }
        }
        reached = next;
    }
    reached.into_values().min().unwrap()
}

fn small_request(rng: &mut Rng) -> Request {
    let blocks: Vec<u32> = (0..rng.usize(1..=4)).map(|_| [3, 5, 5][rng.usize(..3)]).collect();
    let item = |rng: &mut Rng| {
        let slots = if rng.u8(..4) == 0 { rng.u32(7..14) } else { rng.u32(4..6) };
        array(if rng.u8(..4) == 0 { Class::Local } else { Class::Global }, slots, rng.u64(1..10))
    };
    let mut request = request(&blocks, &(0..rng.usize(1..=4)).map(|_| item(rng)).collect::<Vec<_>>());
    for region in &mut request.heaps[0].regions {
        match rng.u8(..8) {
            0 => region.start = rng.u32(1..3),
            1 => region.end -= rng.u32(1..3),
            _ => {}
        }
    }
    request
}

#[test]
fn the_cost_is_that_of_brute_force() {
    let mut kinds = Vec::new();
    for seed in 0..1500 {
        let request = small_request(&mut Rng::with_seed(seed));
        let layout = plan(&request).unwrap();
        let cost =
            request.items.iter().zip(&layout.places).fold((0, 0, 0), |cost, (item, place)| {
                match place.kind {
                    Kind::Internal => spilled(cost, item),
                    _ => (cost.0, cost.1, cost.2 + place.steps() * item.indexed),
                }
            });
        assert!(layout.is_exact, "seed {seed}");
        assert_eq!(cost, cheapest(&request), "seed {seed}: {request:?}\n{layout:?}");
        kinds.extend(layout.places.iter().map(|place| place.kind));
    }
    for kind in [Kind::Heap, Kind::Split, Kind::Large, Kind::Internal] {
        assert!(kinds.iter().filter(|&&found| found == kind).count() > 20, "{kind:?} is rare");
    }
}
