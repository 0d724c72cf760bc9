//! Who may call whom. A selector is a node too, which calls each function that implements it.

use zyn_bytecode::FunctionId;
use zyn_source::deeper;

use super::{Op, Unit};

pub struct CallGraph {
    function_count: usize,
    callees: Vec<Vec<usize>>,
    /// Groups of nodes that call each other, callees first.
    groups: Vec<Vec<usize>>,
}

impl CallGraph {
    pub fn of(unit: &Unit) -> CallGraph {
        let function_count = unit.functions.len();
        let callees = vec![Vec::new(); function_count + unit.selectors.len()];
        let mut graph = CallGraph { function_count, callees, groups: Vec::new() };
        for (index, function) in unit.functions.iter().enumerate() {
            let mut callees: Vec<usize> = function.insts().filter_map(|inst| graph.node(inst.op)).collect();
            callees.sort_unstable();
            callees.dedup();
            graph.callees[index] = callees;
        }
        for &(selector, function) in unit.types.iter().flat_map(|ty| &ty.methods) {
            graph.callees[function_count + selector.index()].push(function.index());
        }
        let mut search = GroupSearch {
            callees: &graph.callees,
            visits: vec![Visit::New; graph.callees.len()],
            open: Vec::new(),
            groups: Vec::new(),
        };
        // A session has many selectors that this unit has no method for.
        for node in
            (0..graph.callees.len()).filter(|&node| node < function_count || !graph.callees[node].is_empty())
        {
            search.visit(node);
        }
        graph.groups = search.groups;
        graph
    }

    /// The node that a call goes to.
    pub fn node(&self, op: Op) -> Option<usize> {
        match op {
            Op::Call(function) => Some(function.index()),
            Op::CallMethod(selector) => Some(self.function_count + selector.index()),
            _ => None,
        }
    }

    pub fn callees_first(&self) -> impl Iterator<Item = FunctionId> {
        let nodes = self.groups.iter().flatten();
        nodes.filter(|&&node| node < self.function_count).map(|&node| FunctionId(node as u32))
    }

    /// For each node, the sum of `own` over all functions that it can reach.
    pub fn summarize<T: Clone + Default>(
        &self,
        own: impl Fn(FunctionId) -> T,
        add: impl Fn(&mut T, &T),
    ) -> Vec<T> {
        let mut summaries = vec![T::default(); self.callees.len()];
        for group in &self.groups {
            let mut sum = T::default();
            for &node in group {
                if node < self.function_count {
                    add(&mut sum, &own(FunctionId(node as u32)));
                }
                self.callees[node].iter().for_each(|&callee| add(&mut sum, &summaries[callee]));
            }
            group.iter().for_each(|&node| summaries[node] = sum.clone());
        }
        summaries
    }
}

#[derive(Clone, Copy)]
enum Visit {
    New,
    /// At this position in the stack of open nodes.
    Open(usize),
    Grouped,
}

/// Tarjan's search for strongly connected components.
struct GroupSearch<'a> {
    callees: &'a [Vec<usize>],
    visits: Vec<Visit>,
    open: Vec<usize>,
    groups: Vec<Vec<usize>>,
}

impl GroupSearch<'_> {
    /// Returns the lowest open position that the node reaches.
    fn visit(&mut self, node: usize) -> usize {
        match self.visits[node] {
            Visit::Open(position) => return position,
            Visit::Grouped => return usize::MAX,
            Visit::New => {}
        }
        let position = self.open.len();
        self.visits[node] = Visit::Open(position);
        self.open.push(node);
        let callees = &self.callees[node];
        let lowest =
            deeper(|| callees.iter().fold(position, |lowest, &callee| lowest.min(self.visit(callee))));
        if lowest == position {
            let group: Vec<usize> = self.open.drain(position..).rev().collect();
            group.iter().for_each(|&member| self.visits[member] = Visit::Grouped);
            self.groups.push(group);
        }
        lowest
    }
}
