//! What is left to decide once the external items lie, and what makes one layout better than another.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::externals::block_sizes;
use crate::{Class, Item, Kind, Place, Region, Request};

/// An array of up to this many elements is as quick in the processor.
const MOST_SMALL_ELEMENTS: u32 = 3;

/// The jump tables of a longer array leave no room for a program.
const MOST_INTERNAL_SLOTS: u32 = 200;

/// Each array takes an instruction, so no program that fits a processor has more.
const MOST_ARRAYS: usize = 1000;

/// Compared in order: the weight of the spilled arrays of each [`Array::tier`], then the steps.
pub type Cost = [u64; 4];
pub const STEPS: usize = 3;

/// A spilled array counts as slower than any other, so that no bound on the steps depends on spilling.
const SPILLED_STEPS: u64 = 5;

pub fn wants_heap(item: &Item) -> bool {
    matches!(item.class, Class::Global | Class::Local | Class::PerCall)
        && item.elements > MOST_SMALL_ELEMENTS
        && item.slots > 0
        && item.indexed > 0
}

#[derive(Clone, Copy)]
pub struct Array {
    pub item: usize,
    pub slots: u32,
    pub weight: u64,
    /// 0 if it is too long for the processor, 1 if it is global, and 2 if it is local.
    pub tier: usize,
    pub is_per_call: bool,
    pub may_share: bool,
    /// The fewest steps that its length allows, leaving slot 0 aside.
    pub least_steps: u64,
}

impl Array {
    pub fn placed(self, mut cost: Cost, steps: u64) -> Cost {
        cost[STEPS] += self.weight * steps;
        cost
    }

    pub fn spilled(self, mut cost: Cost) -> Cost {
        cost[self.tier] += self.weight;
        self.placed(cost, SPILLED_STEPS)
    }

    pub fn may_take_head(self) -> bool {
        self.least_steps == 2 && !self.is_per_call
    }
}

pub struct Problem {
    /// In the order that they are decided. One that may share comes after any longer one that may.
    pub arrays: Vec<Array>,
    pub rooms: Vec<Region>,
    /// The sizes of block that a large array may span.
    pub strides: Vec<u32>,
    /// The most slots that a split array can have.
    pub longest_split: u32,
    /// Positions in `arrays`, hottest first.
    pub by_weight: Vec<usize>,
    /// Positions in `arrays`, by tier and then by falling weight for each slot.
    pub by_merit: Vec<usize>,
    never_together: HashSet<(usize, usize)>,
}

impl Problem {
    pub fn new(request: &Request, rooms: Vec<Region>) -> Problem {
        let is_local = |item: usize| {
            request.items.get(item).is_some_and(|it| it.class == Class::Local && wants_heap(it))
        };
        let pairs = request.never_together.iter().filter(|&&(a, b)| a != b && is_local(a) && is_local(b));
        let never_together: HashSet<(usize, usize)> = pairs.flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
        let sharers: HashSet<usize> = never_together.iter().map(|pair| pair.0).collect();

        let mut lens: Vec<u32> = rooms.iter().map(|room| room.len()).collect();
        lens.sort_unstable_by_key(|&len| Reverse(len));
        let (longest, longest_split) = (lens.first().copied().unwrap_or(0), lens.iter().take(2).sum());
        let array = |(index, item): (usize, &Item)| Array {
            item: index,
            slots: item.slots,
            // No sum of these overflows.
            weight: item.indexed.min(1 << 48),
            tier: if item.slots > MOST_INTERNAL_SLOTS {
                0
            } else {
                1 + usize::from(item.class != Class::Global)
            },
            is_per_call: item.class == Class::PerCall,
            may_share: sharers.contains(&index),
            least_steps: 2 + u64::from(item.slots > longest) + u64::from(item.slots > longest_split),
        };
        let wanting = request.items.iter().enumerate().filter(|(_, item)| wants_heap(item));
        let mut arrays: Vec<Array> = wanting.take(MOST_ARRAYS).map(array).collect();
        order(&mut arrays, &rooms);

        let mut by_weight: Vec<usize> = (0..arrays.len()).collect();
        by_weight.sort_by_key(|&at| Reverse(arrays[at].weight));
        let mut by_merit = by_weight.clone();
        let scaled = |a: usize, b: usize| u128::from(arrays[a].weight) * u128::from(arrays[b].slots);
        by_merit.sort_by(|&a, &b| arrays[a].tier.cmp(&arrays[b].tier).then(scaled(b, a).cmp(&scaled(a, b))));
        Problem {
            arrays,
            strides: block_sizes(&rooms),
            rooms,
            longest_split,
            by_weight,
            by_merit,
            never_together,
        }
    }

    pub fn may_overlap(&self, a: usize, b: usize) -> bool {
        self.never_together.contains(&(self.arrays[a].item, self.arrays[b].item))
    }

    pub fn cost(&self, places: &[Place]) -> Cost {
        self.arrays.iter().zip(places).fold(Cost::default(), |cost, (array, place)| match place.kind {
            Kind::Internal => array.spilled(cost),
            _ => array.placed(cost, place.steps()),
        })
    }
}

/// Those that span blocks, then the hottest, which want slot 0, then the rest; each group longest first.
fn order(arrays: &mut [Array], rooms: &[Region]) {
    arrays.sort_by_key(|array| (Reverse(array.least_steps), Reverse(array.weight)));
    let spanning = arrays.partition_point(|array| array.least_steps > 2);
    let spanned: u64 = arrays[..spanning].iter().map(|array| u64::from(array.slots)).sum();
    let longest = rooms.iter().map(|room| room.len()).max().unwrap_or(1);
    let heads = rooms
        .iter()
        .filter(|room| room.start == 0)
        .count()
        .saturating_sub((spanned / u64::from(longest)) as usize);
    let (first, rest) = arrays.split_at_mut(spanning);
    let (hottest, rest) = rest.split_at_mut(heads.min(rest.len()));
    for group in [first, hottest, rest] {
        group.sort_by_key(|array| Reverse(array.slots));
    }
    let mut sharers: Vec<Array> = arrays.iter().copied().filter(|array| array.may_share).collect();
    sharers.sort_by_key(|array| Reverse(array.slots));
    arrays.iter_mut().filter(|array| array.may_share).zip(sharers).for_each(|(place, array)| *place = array);
}
