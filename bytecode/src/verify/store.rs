//! The states of all registers at many points of one function, sharing what they have in common.
//!
//! The registers at one point are a tree of 16-way nodes in an arena, so a copy is one index.
//! Nodes made since the last [`Store::freeze`] change in place; older ones are copied on the way to
//! a change. Each node summarises the borrows below it, so ending borrows visits only the branches
//! that may hold one. In a large function, operations on whole trees remember their outcome for
//! each node, so that they cost only as much as changed since the last one.

use hashbrown::HashMap;

use super::{Reason, RegState};
use crate::{Reg, Writes};

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

/// Indexes the nodes or, in a leaf, the states. 0 is all unset in both.
type Id = u32;

/// The registers at one point.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Root(Id);

/// A superset of what lies below a node. It is made exact again whenever a search passes through.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// The union of the [`owner_bits`] of the borrows.
    owners: u128,
    through: Writes,
    owns: bool,
}

/// One bit for each of the four base-32 digits of a register.
fn owner_bits(owner: Reg) -> u128 {
    (0..4).fold(0, |bits, digit| bits | 1 << (32 * digit + (owner.0 >> (5 * digit)) % 32))
}

impl Summary {
    fn of(state: RegState) -> Summary {
        match state {
            RegState::Borrowed(_, loan) => {
                Summary { owners: loan.owner.map_or(0, owner_bits), through: loan.through, owns: false }
            }
            _ => Summary { owns: state.is_owned(), ..Summary::default() },
        }
    }

    fn shows(&self, trace: &Summary) -> bool {
        trace.owners != 0 && trace.owners & !self.owners == 0
            || self.through.overlaps(trace.through)
            || self.owns && trace.owns
    }

    fn add(&mut self, other: Summary) {
        self.owners |= other.owners;
        self.through |= other.through;
        self.owns |= other.owns;
    }
}

#[derive(Clone, Copy, Default)]
struct Node {
    children: [Id; WIDTH],
    summary: Summary,
}

/// A set of registers, told by their states.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Filter {
    BorrowsFrom(Reg),
    BorrowsThrough(Writes),
    Owners,
}

impl Filter {
    /// What a register that matches adds to the summaries above it.
    fn trace(self) -> Summary {
        match self {
            Filter::BorrowsFrom(owner) => Summary { owners: owner_bits(owner), ..Summary::default() },
            Filter::BorrowsThrough(through) => Summary { through, ..Summary::default() },
            Filter::Owners => Summary { owns: true, ..Summary::default() },
        }
    }

    fn matches(self, state: RegState) -> bool {
        match (self, state) {
            (Filter::BorrowsFrom(owner), RegState::Borrowed(_, loan)) => loan.owner == Some(owner),
            (Filter::BorrowsThrough(writes), RegState::Borrowed(_, loan)) => loan.through.overlaps(writes),
            (Filter::Owners, RegState::Owned(_)) => true,
            _ => false,
        }
    }
}

#[derive(Default)]
pub(super) struct Store {
    nodes: Vec<Node>,
    states: Vec<RegState>,
    registers: u32,
    /// The level of a root. Leaves are level 0.
    height: u32,
    /// The nodes before this one may be shared.
    frozen: Id,
    joins: HashMap<(Id, Id), Id>,
    unsets: HashMap<(Id, Filter), Id>,
    /// Measures both time and memory: a unit is one visit, or at most 48 bytes that are kept.
    pub work: u64,
    pub work_limit: u64,
}

impl Store {
    pub fn check_work(&self) -> Result<(), Reason> {
        if self.work > self.work_limit { Err(Reason::TooComplex) } else { Ok(()) }
    }

    /// Forgets every tree. The default [`Root`] has all registers unset.
    pub fn reset(&mut self, registers: u32) {
        self.nodes.clear();
        self.nodes.push(Node::default());
        self.states.clear();
        self.states.extend([RegState::Unset, RegState::Int, RegState::Float]);
        self.registers = registers;
        self.height = (registers.max(2) - 1).ilog2() / BITS;
        // Clearing costs a map's capacity, which every later function would pay again.
        self.joins = HashMap::new();
        self.unsets = HashMap::new();
        self.freeze();
    }

    /// Makes every existing root a snapshot that later changes leave alone.
    pub fn freeze(&mut self) {
        self.frozen = self.nodes.len() as Id;
    }

    /// `None` if the function has no such register.
    pub fn get(&self, root: Root, reg: Reg) -> Option<RegState> {
        if reg.0 >= self.registers {
            return None;
        }
        let id = (0..=self.height).rev().fold(root.0, |id, level| self.node(id).children[digit(reg, level)]);
        Some(self.states[id as usize])
    }

    pub fn set(&mut self, root: &mut Root, reg: Reg, state: RegState) {
        let (leaf_entry, summary) = (self.add_state(state), Summary::of(state));
        root.0 = self.thaw(root.0);
        let mut id = root.0;
        for level in (0..=self.height).rev() {
            let position = digit(reg, level);
            let child = if level == 0 { leaf_entry } else { self.thaw(self.node(id).children[position]) };
            let node = &mut self.nodes[id as usize];
            node.children[position] = child;
            node.summary.add(summary);
            id = child;
        }
    }

    /// Unsets the registers that match, and tells whether there were any.
    pub fn unset(&mut self, root: &mut Root, filter: Filter) -> bool {
        let trace = filter.trace();
        if !self.node(root.0).summary.shows(&trace) {
            return false;
        }
        let before = *root;
        root.0 = self.unset_below(root.0, self.height, filter, &trace);
        // Remembered nodes must not change.
        self.freeze();
        *root != before
    }

    /// The registers where two paths meet. It is `known` itself if `incoming` adds nothing.
    pub fn join(&mut self, known: Root, incoming: Root) -> Result<Root, Reason> {
        let joined = self.join_below(known.0, incoming.0, self.height, 0);
        self.freeze();
        joined.map(Root)
    }

    pub fn owned(&self, root: Root) -> Vec<Reg> {
        let mut owned = Vec::new();
        self.owned_below(root.0, self.height, 0, &mut owned);
        owned
    }

    fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    fn add_state(&mut self, state: RegState) -> Id {
        match state {
            RegState::Unset => 0,
            RegState::Int => 1,
            RegState::Float => 2,
            _ => {
                self.work += 1;
                self.states.push(state);
                self.states.len() as Id - 1
            }
        }
    }

    fn add_node(&mut self, node: Node) -> Id {
        self.work += 2;
        self.nodes.push(node);
        self.nodes.len() as Id - 1
    }

    fn thaw(&mut self, id: Id) -> Id {
        if id < self.frozen { self.add_node(*self.node(id)) } else { id }
    }

    fn summarise(&self, children: &[Id; WIDTH], level: u32) -> Summary {
        let mut summary = Summary::default();
        for &child in children.iter().filter(|&&child| child != 0) {
            summary.add(match level {
                0 => Summary::of(self.states[child as usize]),
                _ => self.node(child).summary,
            });
        }
        summary
    }

    /// Leaves and small trees are quicker to work through again than to look up.
    fn remembers(&self, level: u32) -> bool {
        level > 0 && self.height > 1
    }

    fn unset_below(&mut self, id: Id, level: u32, filter: Filter, trace: &Summary) -> Id {
        if self.remembers(level)
            && let Some(&outcome) = self.unsets.get(&(id, filter))
        {
            return outcome;
        }
        self.work += 1;
        let mut children = self.node(id).children;
        for child in &mut children {
            if level == 0 {
                if filter.matches(self.states[*child as usize]) {
                    *child = 0;
                }
            } else if self.node(*child).summary.shows(trace) {
                *child = self.unset_below(*child, level - 1, filter, trace);
            }
        }
        let summary = self.summarise(&children, level);
        let outcome = if children == self.node(id).children {
            self.nodes[id as usize].summary = summary;
            id
        } else {
            self.add_node(Node { children, summary })
        };
        if self.remembers(level) {
            self.unsets.insert((id, filter), outcome);
        }
        outcome
    }

    /// `prefix` holds the digits that lead to these nodes.
    fn join_below(&mut self, a: Id, b: Id, level: u32, prefix: u32) -> Result<Id, Reason> {
        if a == b {
            return Ok(a);
        }
        if self.remembers(level)
            && let Some(&outcome) = self.joins.get(&(a, b))
        {
            return Ok(outcome);
        }
        self.work += 1;
        let (left, right) = (self.node(a).children, self.node(b).children);
        let mut children = left;
        for position in (0..WIDTH).filter(|&position| left[position] != right[position]) {
            let prefix = prefix << BITS | position as u32;
            children[position] = match level {
                0 => self
                    .join_states(left[position], right[position])
                    .ok_or(Reason::LeakAtJoin(Reg(prefix)))?,
                _ => self.join_below(left[position], right[position], level - 1, prefix)?,
            };
        }
        let outcome = if children == left {
            a
        } else if children == right {
            b
        } else {
            self.add_node(Node { children, summary: self.summarise(&children, level) })
        };
        if self.remembers(level) {
            self.joins.insert((a, b), outcome);
        }
        Ok(outcome)
    }

    fn join_states(&mut self, a: Id, b: Id) -> Option<Id> {
        let (left, right) = (self.states[a as usize], self.states[b as usize]);
        Some(match left.join(right)? {
            state if state == left => a,
            state if state == right => b,
            state => self.add_state(state),
        })
    }

    fn owned_below(&self, id: Id, level: u32, prefix: u32, owned: &mut Vec<Reg>) {
        if !self.node(id).summary.owns {
            return;
        }
        for (position, child) in (0..).zip(self.node(id).children) {
            let prefix = prefix << BITS | position;
            if level > 0 {
                self.owned_below(child, level - 1, prefix, owned);
            } else if self.states[child as usize].is_owned() {
                owned.push(Reg(prefix));
            }
        }
    }
}

fn digit(reg: Reg, level: u32) -> usize {
    (reg.0 >> (BITS * level)) as usize % WIDTH
}
