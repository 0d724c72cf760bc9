//! Finds the handlers for a run of steps.
//!
//! A fused handler only replaces the handler of its first cell. The cells after it stay whole, so a
//! jump or a slow path can land on any of them, and a panic always knows its exact step.
//!
//! The table is a hash table that is built at compile time, so start-up does not pay for it.

pub mod handlers;
pub mod pattern;

use pattern::Tree;

use crate::dispatch::Handler;
use crate::translate::Step;

const MAX_STEPS: usize = 8;

#[derive(Clone, Copy)]
struct Entry {
    /// The numbers of the opcodes, the first one highest.
    key: u128,
    handler: Handler,
    /// A bit for each step whose result it does not store, the first one highest.
    temps: u8,
}

const COUNT: usize = count(&handlers::ALL);
const BUCKETS: usize = (3 * COUNT).next_power_of_two();
const EMPTY: u16 = u16::MAX;

struct Table {
    entries: [Option<Entry>; COUNT],
    len: usize,
    /// Indexes `entries`, with linear probing.
    buckets: [u16; BUCKETS],
}

static TABLE: Table = {
    assert!(COUNT < EMPTY as usize);
    let mut table = Table { entries: [None; COUNT], len: 0, buckets: [EMPTY; BUCKETS] };
    table.insert(&handlers::ALL);
    table
};

const fn count(tree: &Tree) -> usize {
    let Tree::Any(trees) = tree else { return 1 };
    let (mut sum, mut at) = (0, 0);
    while at < trees.len() {
        sum += count(&trees[at]);
        at += 1;
    }
    sum
}

const fn first_bucket(key: u128) -> usize {
    let folded = key as u64 ^ ((key >> 64) as u64).wrapping_mul(0xff51_afd7_ed55_8ccd);
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKETS.ilog2())) as usize
}

impl Table {
    const fn insert(&mut self, tree: &Tree) {
        match *tree {
            Tree::Any(mut trees) => {
                while let [first, rest @ ..] = trees {
                    self.insert(first);
                    trees = rest;
                }
            }
            Tree::Handler(handler, steps) => {
                let (mut entry, mut next) = (Entry { key: 0, handler, temps: 0 }, Some(steps));
                while let Some(step) = next {
                    assert!(entry.key >> (16 * (MAX_STEPS - 1)) == 0, "a handler has too many steps");
                    entry.key = entry.key << 16 | step.opcode.number() as u128;
                    entry.temps = entry.temps << 1 | step.is_temp as u8;
                    next = step.rest;
                }
                let mut bucket = first_bucket(entry.key);
                while self.buckets[bucket] != EMPTY {
                    bucket = (bucket + 1) % BUCKETS;
                }
                self.buckets[bucket] = self.len as u16;
                self.entries[self.len] = Some(entry);
                self.len += 1;
            }
        }
    }

    /// The handler for these opcodes that skips the most stores among `temps`, and no others.
    fn find(&self, key: u128, temps: u8) -> Option<usize> {
        let probes = (first_bucket(key)..).map(|bucket| usize::from(self.buckets[bucket % BUCKETS]));
        probes
            .map_while(|index| Some((index, self.entries.get(index)?.as_ref()?)))
            .filter(|(_, entry)| entry.key == key && entry.temps & !temps == 0)
            .max_by_key(|(_, entry)| entry.temps.count_ones())
            .map(|(index, _)| index)
    }
}

/// The position of a handler in [`handlers::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HandlerId(pub usize);

impl HandlerId {
    pub fn handler(self) -> Handler {
        TABLE.entries[self.0].expect("the table is full").handler
    }
}

/// For each step, the handler that starts the fewest dispatches from there to the end of its loop.
pub fn select(steps: &[Step]) -> Vec<HandlerId> {
    let mut chosen = vec![HandlerId(0); steps.len()];
    let mut dispatches = vec![0u32; steps.len() + 1];
    for start in (0..steps.len()).rev() {
        let (mut key, mut temps, mut best) = (0, 0, None);
        for (at, step) in steps.iter().enumerate().skip(start).take(MAX_STEPS) {
            key = key << 16 | u128::from(step.opcode.number());
            temps = temps << 1 | u8::from(step.is_temp);
            let after = if step.usually_leaves { 0 } else { dispatches[at + 1] };
            if let Some(index) = TABLE.find(key, temps)
                && best.is_none_or(|(_, fewest)| after <= fewest)
            {
                best = Some((index, after));
            }
            if step.usually_leaves {
                break;
            }
        }
        let (index, after) = best.unwrap_or_else(|| unreachable!("no handler for {:?}", steps[start].opcode));
        (chosen[start], dispatches[start]) = (HandlerId(index), after + 1);
    }
    chosen
}
