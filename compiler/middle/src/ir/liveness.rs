//! Which values are still needed when a block starts, found by walking up from each use. The cost is
//! the size of the answer, not blocks times values.

use super::{BlockId, Function, Predecessors, Value};

pub struct Liveness {
    /// Sorted, and without the block's own parameters.
    at_entry: Vec<Vec<Value>>,
}

impl Liveness {
    pub fn of(
        function: &Function,
        predecessors: &Predecessors,
        is_tracked: impl Fn(Value) -> bool,
    ) -> Liveness {
        let homes = function.defining_blocks();
        let mut distant_uses: Vec<(Value, BlockId)> = Vec::new();
        for id in function.block_ids() {
            let uses = function[id].uses().filter(|&value| homes[value.index()] != id && is_tracked(value));
            distant_uses.extend(uses.map(|value| (value, id)));
        }
        distant_uses.sort_unstable();
        let mut at_entry = vec![Vec::new(); function.blocks.len()];
        let mut pending = Vec::new();
        for (value, user) in distant_uses {
            pending.push(user);
            while let Some(id) = pending.pop() {
                if id != homes[value.index()] && at_entry[id.index()].last() != Some(&value) {
                    at_entry[id.index()].push(value);
                    pending.extend(predecessors.blocks(id));
                }
            }
        }
        Liveness { at_entry }
    }

    pub fn at_entry(&self, id: BlockId) -> &[Value] {
        &self.at_entry[id.index()]
    }

    pub fn is_live_at(&self, id: BlockId, value: Value) -> bool {
        self.at_entry(id).binary_search(&value).is_ok()
    }

    /// What the successors need, beside their arguments. A value may come more than once.
    pub fn after(&self, function: &Function, id: BlockId) -> impl Iterator<Item = Value> {
        function[id].exit.edges.iter().flat_map(|edge| self.at_entry(edge.to)).copied()
    }
}

/// The values that are live at one point of a backward walk through a block.
pub struct LiveSet {
    is_live: Vec<bool>,
    /// May still list values that have been removed.
    added: Vec<Value>,
}

impl LiveSet {
    pub fn new(function: &Function) -> LiveSet {
        LiveSet { is_live: vec![false; function.values.len()], added: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.added.drain(..).for_each(|value| self.is_live[value.index()] = false);
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, value: Value) -> bool {
        let is_new = !std::mem::replace(&mut self.is_live[value.index()], true);
        if is_new {
            self.added.push(value);
        }
        is_new
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, value: Value) -> bool {
        std::mem::take(&mut self.is_live[value.index()])
    }

    pub fn contains(&self, value: Value) -> bool {
        self.is_live[value.index()]
    }

    pub fn members(&self) -> impl Iterator<Item = Value> {
        self.added.iter().copied().filter(|&value| self.contains(value))
    }
}
