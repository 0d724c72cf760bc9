use std::collections::HashMap;

use fastrand::Rng;
use zyn_layout::{
    Class, Heap, Item, Kind, Layout, Region, Request, plan, slots_to_add, smallest_heap, weight,
};

use crate::{array, request};

fn random_request(rng: &mut Rng) -> Request {
    let mut heaps = vec![Heap::default(); rng.usize(1..=3)];
    heaps.iter_mut().skip(1).for_each(|heap| heap.is_public = rng.bool());
    for block in 0..rng.usize(1..=7) {
        let block_size = if rng.u8(..4) == 0 { 512 } else { 64 };
        let cut = if rng.u8(..4) == 0 { rng.u32(1..block_size) } else { 0 };
        for (start, end) in [(0, cut), (cut, block_size)].into_iter().filter(|(start, end)| start < end) {
            let heap = if rng.bool() { 0 } else { rng.usize(..heaps.len()) };
            heaps[heap].regions.push(Region { block, block_size, start, end });
        }
    }
    let item = |rng: &mut Rng| {
        let class = [
            Class::External(rng.usize(..heaps.len())),
            Class::Internal,
            Class::PerCall,
            Class::Local,
            Class::Local,
        ];
        let class = class.get(rng.usize(..8)).copied().unwrap_or(Class::Global);
        let longest = if class == Class::PerCall { 30 } else { [8, 50, 50, 50, 200, 700][rng.usize(..6)] };
        array(class, rng.u32(1..longest), weight(rng.u32(..3)) * rng.u64(..6))
    };
    let items: Vec<Item> = (0..rng.usize(1..=8)).map(|_| item(rng)).collect();
    let pairs = (0..items.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let is_local = |item: usize| items[item].class == Class::Local;
    let never_together = pairs.filter(|&(a, b)| is_local(a) && is_local(b) && rng.u8(..4) > 0).collect();
    Request { heaps, items, never_together }
}

/// Those whose external items have room.
fn planned(seeds: u64) -> impl Iterator<Item = (Request, Layout)> {
    let requests = (0..seeds).map(|seed| random_request(&mut Rng::with_seed(seed)));
    requests.filter_map(|request| plan(&request).ok().map(|layout| (request, layout)))
}

fn check_sound(request: &Request, layout: &Layout) {
    let mut users: HashMap<(usize, u32), Vec<usize>> = HashMap::new();
    for (index, (item, place)) in request.items.iter().zip(&layout.places).enumerate() {
        let (parts, total) = (&place.parts, place.parts.iter().map(|part| part.len).sum::<u32>());
        let has_its_shape = match place.kind {
            Kind::Internal => parts.is_empty() && !matches!(item.class, Class::External(_)),
            Kind::Heap => parts.len() == 1 && total == item.slots,
            Kind::Split => parts.len() == 2 && parts[0].block != parts[1].block && total == item.slots,
            Kind::Large => {
                let (last, others) = parts.split_last().unwrap();
                let is_even = others.iter().all(|part| part.len == parts[0].len && last.len <= part.len);
                is_even
                    && [64, 512].contains(&parts[0].len)
                    && parts.iter().all(|part| part.start == 0)
                    && total == item.slots
            }
            Kind::Segments => total > 0 && parts.iter().all(|part| part.len % item.slots == 0),
        };
        assert!(has_its_shape, "item {index} of {request:?}\n{layout:?}");
        for part in parts {
            let may_use = |&(at, heap): &(usize, &Heap)| match item.class {
                Class::External(own) => own == at,
                class => class != Class::Internal && !heap.is_public,
            };
            let mut regions =
                request.heaps.iter().enumerate().filter(may_use).flat_map(|(_, heap)| &heap.regions);
            let holds = |it: &Region| {
                it.block == part.block && it.start <= part.start && part.start + part.len <= it.end
            };
            assert!(part.len > 0 && regions.any(holds), "item {index} of {request:?}\n{layout:?}");
            for slot in part.start..part.start + part.len {
                let others = users.entry((part.block, slot)).or_default();
                let may_share = |&other: &usize| request.never_together.contains(&(index, other));
                assert!(others.iter().all(may_share), "item {index} of {request:?}\n{layout:?}");
                others.push(index);
            }
        }
    }
}

#[test]
fn nothing_overlaps_or_leaves_its_block() {
    let mut count = 0;
    for (request, layout) in planned(1500) {
        check_sound(&request, &layout);
        assert!(layout.is_exact, "{request:?}");
        count += 1;
    }
    assert!(count > 800);
}

#[test]
fn external_addresses_survive_additions() {
    let mut compared = 0;
    for (seed, (mut request, before)) in (0..).zip(planned(600)) {
        let mut rng = Rng::with_seed(seed);
        request.items.iter_mut().for_each(|item| item.indexed = rng.u64(..100));
        request.items.push(array(Class::External(rng.usize(..request.heaps.len())), rng.u32(1..20), 1));
        request.items.push(array(Class::Global, rng.u32(4..60), 1000));
        let Ok(after) = plan(&request) else { continue };
        for ((item, old), new) in request.items.iter().zip(&before.places).zip(&after.places) {
            if matches!(item.class, Class::External(_)) {
                assert_eq!(old, new, "{request:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > 80);
}

fn holds_everything(request: &Request, slots: u32, keeps_heap: bool) -> bool {
    let mut request = request.clone();
    let regions = &mut request.heaps[0].regions;
    regions.retain(|_| keeps_heap);
    let bank = |n: u32| Region {
        block: 100 + n as usize,
        block_size: 512,
        start: 0,
        end: (slots - 512 * n).min(512),
    };
    regions.extend((0..slots.div_ceil(512)).map(bank));
    plan(&request).is_ok_and(|layout| layout.spilled.is_empty())
}

#[test]
fn the_advised_heap_is_enough_and_one_slot_fewer_is_not() {
    let mut count = 0;
    for (request, _) in planned(500).filter(|(_, layout)| !layout.spilled.is_empty()) {
        for (slots, keeps_heap) in [(smallest_heap(&request), false), (slots_to_add(&request), true)] {
            assert!(holds_everything(&request, slots, keeps_heap), "{slots} for {request:?}");
            assert!(!holds_everything(&request, slots - 1, keeps_heap), "{slots} for {request:?}");
        }
        count += 1;
    }
    assert!(count > 80);
}

/// Fifty arrays that have `percent` of the slots of sixteen banks.
fn crowd(seed: u64, percent: u32) -> Request {
    let mut rng = Rng::with_seed(seed);
    let shares: Vec<u32> = (0..50).map(|_| rng.u32(10..300)).collect();
    let (all, slots) = (shares.iter().sum::<u32>(), 16 * 512 * percent / 100);
    let item = |share: &u32| array(Class::Global, share * slots / all, weight(rng.u32(..4)) * rng.u64(1..6));
    request(&[512; 16], &shares.iter().map(item).collect::<Vec<_>>())
}

/// The search counts its work, so this bounds its time too.
#[test]
fn fifty_arrays_fit_sixteen_banks() {
    for seed in 0..3 {
        for percent in [50, 80, 95, 100, 120] {
            let request = crowd(seed, percent);
            let layout = plan(&request).unwrap();
            check_sound(&request, &layout);
            assert_eq!(layout.spilled.is_empty(), percent <= 100, "seed {seed}, {percent}%");
            assert!(layout.is_exact || percent > 95, "seed {seed}, {percent}%");
        }
    }
}
