//! A picture of each memory block: which array has which slots, and how often they were used.

mod svg;
mod text;

use std::ops::Range;

use crate::{Block, World};

/// Something that a program has placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    pub name: String,
    /// How it is placed, and what an access costs.
    pub kind: String,
    pub slots: u32,
    /// Each block by its name, with the slots in it. There are none if it is in the processor.
    pub parts: Vec<(String, Range<u32>)>,
}

/// Neighbouring slots that have the same owners.
struct Run {
    slots: Range<usize>,
    /// Indexes [`Map::areas`]. Arrays that are never in use together may share slots.
    owners: Vec<usize>,
    /// The block has a heap or a stack, and this is in neither.
    is_outside: bool,
    reads: u64,
    writes: u64,
}

impl Run {
    fn is_free(&self) -> bool {
        self.owners.is_empty() && self.reads + self.writes == 0
    }
}

pub struct Map<'a> {
    areas: &'a [Area],
    blocks: Vec<(&'a Block, Vec<Run>)>,
}

impl<'a> Map<'a> {
    /// `allocated` are the slots of the heaps and stacks, by the names of their blocks.
    pub fn new(world: &'a World, areas: &'a [Area], allocated: &[(&str, Range<u32>)]) -> Map<'a> {
        let memories = world.blocks().iter().filter(|block| !block.slots.is_empty());
        let mut blocks: Vec<_> = memories.map(|block| (block, runs(block, areas, allocated))).collect();
        blocks.sort_by_key(|(block, _)| crate::blocks::numbered(&block.name).unwrap_or((&block.name, 0)));
        Map { areas, blocks }
    }

    fn in_processor(&self) -> impl Iterator<Item = &Area> {
        self.areas.iter().filter(|area| area.parts.is_empty())
    }

    /// What a run is called, and its kind.
    fn describe(&self, run: &Run) -> (String, String) {
        if run.owners.is_empty() {
            let name = match (run.is_free(), run.is_outside) {
                (false, _) => "in use",
                (true, false) => "free",
                (true, true) => "not allocated",
            };
            return (name.to_owned(), String::new());
        }
        let names: Vec<&str> = run.owners.iter().map(|&owner| &*self.areas[owner].name).collect();
        let kind = if names.len() > 1 { "shared" } else { &self.areas[run.owners[0]].kind };
        (names.join(", "), kind.to_owned())
    }
}

fn runs(block: &Block, areas: &[Area], allocated: &[(&str, Range<u32>)]) -> Vec<Run> {
    let allocated: Vec<_> = allocated.iter().filter(|it| it.0 == &*block.name).collect();
    let mut owners = vec![Vec::new(); block.slots.len()];
    for (index, area) in areas.iter().enumerate() {
        for (_, slots) in area.parts.iter().filter(|part| *part.0 == *block.name) {
            let owned = owners.iter_mut().take(slots.end as usize).skip(slots.start as usize);
            owned.for_each(|owners| owners.push(index));
        }
    }
    let mut runs: Vec<Run> = Vec::new();
    for (slot, owners) in owners.into_iter().enumerate() {
        let is_outside = !allocated.is_empty() && !allocated.iter().any(|it| it.1.contains(&(slot as u32)));
        let run = Run {
            slots: slot..slot + 1,
            owners,
            is_outside,
            reads: block.reads[slot],
            writes: block.writes[slot],
        };
        match runs.last_mut().filter(|last| {
            (&last.owners, last.is_free(), last.is_outside) == (&run.owners, run.is_free(), is_outside)
        }) {
            Some(last) => {
                (last.slots.end, last.reads, last.writes) =
                    (slot + 1, last.reads + run.reads, last.writes + run.writes)
            }
            None => runs.push(run),
        }
    }
    runs
}

fn free_slots(runs: &[Run]) -> usize {
    runs.iter().filter(|run| run.is_free() && !run.is_outside).map(|run| run.slots.len()).sum()
}

fn accesses(run: &Run) -> String {
    let counted = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    if run.is_free() {
        String::new()
    } else {
        format!("{}, {}", counted(run.reads, "read"), counted(run.writes, "write"))
    }
}
