//! The shape of a function's control flow: order, dominators, loops, and how often each block runs.

use super::{BlockId, ENTRY, Function};

/// The turns that a loop is taken to make.
pub const TURNS: f64 = 8.0;
const RARELY: f64 = 1.0 / 64.0;

pub struct Loop {
    pub header: BlockId,
    /// In the order of [`Graph::order`], inner loops included.
    pub blocks: Vec<BlockId>,
    pub latches: Vec<BlockId>,
    members: Vec<bool>,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.get(block) == Some(&true)
    }
}

pub struct Graph {
    /// The blocks that can be reached, each before its successors except along a loop.
    pub order: Vec<BlockId>,
    /// One entry for each edge.
    pub predecessors: Vec<Vec<BlockId>>,
    /// Outer ones first.
    pub loops: Vec<Loop>,
    position: Vec<usize>,
    dominator: Vec<BlockId>,
}

impl Graph {
    pub fn of(function: &Function) -> Graph {
        let count = function.blocks.len();
        let order = reverse_postorder(function);
        let (mut position, mut predecessors) = (vec![usize::MAX; count], vec![Vec::new(); count]);
        for (at, &block) in order.iter().enumerate() {
            position[block] = at;
            function.blocks[block].exit.targets().iter().for_each(|&target| predecessors[target].push(block));
        }
        let mut graph = Graph { order, predecessors, loops: Vec::new(), position, dominator: Vec::new() };
        graph.dominator = graph.dominators();
        graph.loops = graph.order.iter().filter_map(|&header| graph.loop_at(header)).collect();
        graph
    }

    fn dominators(&self) -> Vec<BlockId> {
        let mut dominator = vec![BlockId::MAX; self.position.len()];
        let mut has_changed = !self.order.is_empty();
        while std::mem::take(&mut has_changed) {
            dominator[ENTRY] = ENTRY;
            for &block in &self.order[1..] {
                let known =
                    self.predecessors[block].iter().copied().filter(|&from| dominator[from] != BlockId::MAX);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        if self.position[a] > self.position[b] { a = dominator[a] } else { b = dominator[b] }
                    }
                    a
                });
                if let Some(common) = common {
                    has_changed |= std::mem::replace(&mut dominator[block], common) != common;
                }
            }
        }
        dominator
    }

    fn loop_at(&self, header: BlockId) -> Option<Loop> {
        let mut latches = self.predecessors[header].clone();
        latches.retain(|&from| self.goes_back(from, header));
        latches.dedup();
        if latches.is_empty() || !latches.iter().all(|&latch| self.dominates(header, latch)) {
            return None;
        }
        let (mut members, mut blocks) = (vec![false; self.position.len()], vec![header]);
        members[header] = true;
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut members[block], true) {
                blocks.push(block);
                pending.extend(&self.predecessors[block]);
            }
        }
        blocks.sort_by_key(|&block| self.position[block]);
        Some(Loop { header, blocks, latches, members })
    }

    pub fn goes_back(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to] <= self.position[from]
    }

    /// Whether an edge leads back to it. Jumps into the middle of a cycle make such a block that heads no loop.
    pub fn is_revisited(&self, block: BlockId) -> bool {
        self.predecessors[block].iter().any(|&from| self.goes_back(from, block))
    }

    pub fn dominates(&self, upper: BlockId, mut lower: BlockId) -> bool {
        while self.position[lower] > self.position[upper] {
            lower = self.dominator[lower];
        }
        lower == upper
    }

    pub fn loop_headed_by(&self, block: BlockId) -> Option<&Loop> {
        self.loops.iter().find(|found| found.header == block)
    }

    pub fn innermost_loop(&self, block: BlockId) -> Option<&Loop> {
        self.loops.iter().rfind(|found| found.contains(block))
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.loops.iter().filter(|found| found.contains(block)).count() as u32
    }

    /// The likelihood of each edge out of a block.
    pub fn odds(&self, function: &Function, block: BlockId) -> Vec<f64> {
        let inside = self.innermost_loop(block);
        let weight = |&target: &BlockId| match inside {
            _ if function.blocks[target].is_rare => RARELY,
            Some(inside) if !inside.contains(target) => 1.0 / (TURNS - 1.0),
            _ => 1.0,
        };
        let weights: Vec<f64> = function.blocks[block].exit.targets().iter().map(weight).collect();
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    }

    /// How often each block runs for one call.
    pub fn frequencies(&self, function: &Function) -> Vec<f64> {
        let mut frequency = vec![0.0; self.position.len()];
        for &block in &self.order {
            if block == ENTRY {
                frequency[block] = 1.0;
            } else if self.is_revisited(block) {
                frequency[block] *= TURNS;
            }
            for (&target, odds) in
                function.blocks[block].exit.targets().iter().zip(self.odds(function, block))
            {
                if !self.goes_back(block, target) {
                    frequency[target] += frequency[block] * odds;
                }
            }
        }
        frequency
    }

    /// Gives a loop a block of its own that runs once before it.
    pub fn add_preheader(&self, function: &mut Function, header: BlockId) -> BlockId {
        let preheader = function.add_jump(header, function.blocks[header].site);
        for &from in self.predecessors[header].iter().filter(|&&from| !self.goes_back(from, header)) {
            function.blocks[from].exit.redirect(header, preheader);
        }
        preheader
    }
}

fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; function.blocks.len()]);
    let mut path = Vec::from_iter((!function.blocks.is_empty()).then_some((ENTRY, 0)));
    while let Some((block, done)) = path.last_mut() {
        is_seen[*block] = true;
        // The last target is visited first, so that the first comes first in the order.
        match function.blocks[*block].exit.targets().iter().rev().nth(*done) {
            Some(&target) => {
                *done += 1;
                path.extend((!is_seen[target]).then_some((target, 0)));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
