//! Places the `external` items. Each address depends only on the items before it.

use crate::{Class, Kind, NoRoom, Part, Place, Region, Request};

/// The place of each item, internal unless it is external, and what is left of the private heaps.
pub fn place(request: &Request) -> Result<(Vec<Place>, Vec<Region>), NoRoom> {
    let mut heaps = request.heaps.clone();
    let mut places = vec![Place::INTERNAL; request.items.len()];
    for (index, item) in request.items.iter().enumerate() {
        let (Class::External(heap), slots @ 1..) = (item.class, item.slots) else { continue };
        let Some(free) = heaps.get_mut(heap).map(|heap| &mut heap.regions) else {
            return Err(NoRoom { item: index, free: 0 });
        };
        let needs_blocks = request.heaps[heap].regions.iter().all(|region| region.len() < slots);
        let place = if needs_blocks {
            large(free, slots).or_else(|| split(free, slots))
        } else {
            single(free, slots)
        };
        places[index] =
            place.ok_or_else(|| NoRoom { item: index, free: free.iter().map(|it| it.len()).sum() })?;
    }
    let private = heaps.into_iter().filter(|heap| !heap.is_public).flat_map(|heap| heap.regions);
    Ok((places, private.filter(|region| region.len() > 0).collect()))
}

fn single(free: &mut [Region], slots: u32) -> Option<Place> {
    let region = free.iter_mut().find(|region| region.len() >= slots)?;
    Some(Place { kind: Kind::Heap, parts: vec![region.take_front(slots)] })
}

fn large(free: &mut [Region], slots: u32) -> Option<Place> {
    let with_stride = |stride: u32| {
        let count = ((slots - 1) / stride) as usize;
        let is_whole = |&at: &usize| free[at].is_whole() && free[at].block_size == stride;
        let mut chosen: Vec<usize> = (0..free.len()).filter(is_whole).take(count).collect();
        let rest = slots - count as u32 * stride;
        let last = (0..free.len())
            .find(|at| free[*at].start == 0 && free[*at].end >= rest && !chosen.contains(at))?;
        chosen.push(last);
        (count > 0 && chosen.len() == count + 1).then_some((stride, chosen))
    };
    let (stride, chosen) = block_sizes(free).into_iter().find_map(with_stride)?;
    let part = |(at, done): (usize, u32)| free[at].take_front(stride.min(slots - done));
    Some(Place {
        kind: Kind::Large,
        parts: chosen.into_iter().zip((0..).step_by(stride as usize)).map(part).collect(),
    })
}

fn split(free: &mut [Region], slots: u32) -> Option<Place> {
    let mut pairs =
        (0..free.len()).flat_map(|first| (first + 1..free.len()).map(move |second| (first, second)));
    let (first, second) =
        pairs.find(|&(a, b)| free[a].block != free[b].block && free[a].len() + free[b].len() >= slots)?;
    let len = free[first].len();
    Some(Place {
        kind: Kind::Split,
        parts: vec![free[first].take_back(len), free[second].take_back(slots - len)],
    })
}

/// Largest first.
pub fn block_sizes(regions: &[Region]) -> Vec<u32> {
    let mut sizes: Vec<u32> =
        regions.iter().map(|region| region.block_size).filter(|&size| size > 0).collect();
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    sizes.dedup();
    sizes
}

impl Region {
    pub(crate) fn len(self) -> u32 {
        self.end.saturating_sub(self.start)
    }

    pub(crate) fn is_whole(self) -> bool {
        self.len() == self.block_size
    }

    pub(crate) fn take_front(&mut self, len: u32) -> Part {
        self.start += len;
        Part { block: self.block, start: self.start - len, len }
    }

    pub(crate) fn take_back(&mut self, len: u32) -> Part {
        self.end -= len;
        Part { block: self.block, start: self.end, len }
    }
}
