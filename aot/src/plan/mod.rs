//! Decides, before a function is lowered, which checks and loads of its references can be left out.
//!
//! `facts` says what each instruction establishes and destroys, and this module finds what holds at each
//! node of the `graph`. Two things make facts hold around a loop. Lengths and data pointers are read on
//! the way in, which is harmless if the loop never uses them. Checks cannot be made early, so a loop
//! that would repeat one has its first iteration peeled.

mod facts;
mod graph;
mod run_once;

use std::collections::BTreeSet;

use facts::accessed;
pub use facts::{Facts, Mask, Tracker};
use graph::Loop;
pub use graph::{Graph, Node};
pub use run_once::{compact_instructions, functions_that_run_once};
use zyn_bytecode::{FunctionId, Instr, Operand, RefType, VerifiedModule};

/// Sizes of loops, in instructions.
const MOST_PEELED: usize = 100;
const MOST_PRELOADED: usize = 400;

pub struct Plan<'m> {
    pub graph: Graph,
    pub tracker: Tracker<'m>,
    /// What holds at the start of each node that can be reached. An edge makes good any length or data
    /// pointer that it lacks.
    pub facts: Vec<Option<Facts>>,
    /// What the edges into each node are made to supply.
    preloads: Vec<Facts>,
}

impl<'m> Plan<'m> {
    pub fn new(module: &'m VerifiedModule, id: FunctionId) -> Plan<'m> {
        let function = &module.functions[id.index()];
        let graph = Graph::new(&function.code);
        let tracker = Tracker::new(module, function, module.states(id), &weights(module, id, &graph));
        let mut plan =
            Plan { preloads: vec![Facts::default(); graph.nodes.len()], graph, tracker, facts: Vec::new() };
        for body in &plan.graph.loops {
            plan.preloads[body.nodes.start] = plan.preload(body);
        }
        plan.solve();

        let loops = &plan.graph.loops;
        let is_innermost =
            |at: usize| loops.get(at + 1).is_none_or(|next| next.nodes.start >= loops[at].nodes.end);
        let peeled = (0..loops.len()).filter(|&at| is_innermost(at) && plan.gains_by_peeling(&loops[at]));
        let peeled: Vec<Loop> = peeled.map(|at| loops[at].clone()).collect();
        if !peeled.is_empty() {
            plan.graph.peel(&peeled);
            plan.preloads.resize(plan.graph.nodes.len(), Facts::default());
            plan.solve();
        }
        plan
    }

    /// The instructions of a loop that can be reached, if it is small enough and makes no call.
    fn simple_body(
        &self,
        body: &Loop,
        most: usize,
    ) -> Option<impl Iterator<Item = &'m Instr> + Clone + use<'m>> {
        let (code, Tracker { function, states, .. }) = (self.graph.code_of(body), &self.tracker);
        let (function, states) = (*function, *states);
        let is_reached = move |&index: &u32| states.before(index).is_some();
        let instrs = code.clone().filter(is_reached).map(move |index| &function.code[index as usize]);
        (code.len() <= most && is_reached(&code.start) && !instrs.clone().any(is_call)).then_some(instrs)
    }

    /// The lengths and data pointers that a loop uses, of sequences that stay in their registers.
    fn preload(&self, body: &Loop) -> Facts {
        let (mut wanted, mut replaced) = (Facts::default(), 0);
        for instr in self.simple_body(body, MOST_PRELOADED).into_iter().flatten() {
            if let Some(access) = accessed(instr) {
                wanted.len |= if access.reads_len { self.tracker.mask(access.reg) } else { 0 };
                wanted.data |= if access.reads_data { self.tracker.mask(access.reg) } else { 0 };
            }
            if !matches!(*instr, Instr::MakeUnique { dst, src } if src == Operand::Reg(dst)) {
                instr.for_each_written(|reg| replaced |= self.tracker.mask(reg));
            }
        }
        for reg in self.tracker.registers(wanted.len) {
            let ty = self.tracker.before(self.graph.code_of(body).start).get(reg).ref_type();
            if !matches!(ty, Some(RefType::Exact(ty)) if !self.tracker.module.types[ty.index()].kind.has_fields())
            {
                replaced |= self.tracker.mask(reg);
            }
        }
        Facts { len: wanted.len & !replaced, data: wanted.data & !replaced, ..Facts::default() }
    }

    /// Whether every iteration ends knowing something that the loop checks, and that its start does not know.
    fn gains_by_peeling(&self, body: &Loop) -> bool {
        let first = body.nodes.start;
        let (Some(instrs), Some(start)) = (self.simple_body(body, MOST_PEELED), self.facts[first]) else {
            return false;
        };
        let (mut gain, mut replaced) = (Facts::default(), 0);
        for instr in instrs {
            match (instr, accessed(instr)) {
                (&Instr::MakeUnique { dst, src }, _) if src == Operand::Reg(dst) => {
                    gain.unique |= self.tracker.mask(dst) & !start.unique;
                    continue;
                }
                (_, Some(access)) if !access.reads_len => {
                    gain.non_null |= self.tracker.mask(access.reg) & !start.non_null;
                }
                _ => {}
            }
            instr.for_each_written(|reg| replaced |= self.tracker.mask(reg));
        }
        for node in body.nodes.clone() {
            gain = self.exits(node).filter(|exit| exit.0 == first).fold(gain, |gain, exit| gain & exit.1);
        }
        first != 0 && (gain.unique | gain.non_null) & !replaced != 0
    }

    /// Each successor of a node, with what is known on the way there.
    fn exits(&self, node: usize) -> impl Iterator<Item = (usize, Facts)> {
        let Node { code, successors } = &self.graph.nodes[node];
        let end = self.facts[node].map(|mut facts| {
            code.clone().for_each(|index| self.tracker.step(&mut facts, index));
            facts
        });
        (successors.iter().enumerate()).filter_map(move |(position, &next)| {
            Some((next, self.tracker.along(end?, code.end - 1, position)))
        })
    }

    fn solve(&mut self) {
        self.facts = vec![None; self.graph.nodes.len()];
        self.facts[0] = Some(self.preloads[0]);
        // By the place of their code, which puts a peeled iteration beside its loop.
        let mut pending = BTreeSet::from([(0, 0)]);
        while let Some((_, node)) = pending.pop_first() {
            for (next, mut facts) in self.exits(node).collect::<Vec<_>>() {
                facts.len |= self.preloads[next].len;
                facts.data |= self.preloads[next].data;
                let met = Some(self.facts[next].map_or(facts, |known| known & facts));
                if std::mem::replace(&mut self.facts[next], met) != met {
                    pending.insert((self.graph.nodes[next].code.start, next));
                }
            }
        }
    }

    /// For each instruction, whether it lies in a small loop without calls. Such a loop keeps its values in
    /// the registers that a call would overwrite.
    pub fn in_simple_loops(&self) -> Vec<bool> {
        let mut inside = vec![false; self.tracker.function.code.len()];
        for body in self.graph.loops.iter().filter(|body| self.simple_body(body, MOST_PRELOADED).is_some()) {
            self.graph.code_of(body).for_each(|index| inside[index as usize] = true);
        }
        inside
    }
}

fn is_call(instr: &Instr) -> bool {
    matches!(instr, Instr::Call { .. } | Instr::CallMethod { .. } | Instr::CallImport { .. })
}

/// How often each register is read as a reference, with a use in a loop counting for many.
fn weights(module: &VerifiedModule, id: FunctionId, graph: &Graph) -> Vec<u64> {
    let function = &module.functions[id.index()];
    let mut steps = vec![0i32; function.code.len() + 1];
    for code in graph.loops.iter().map(|body| graph.code_of(body)) {
        steps[code.start as usize] += 1;
        steps[code.end as usize] -= 1;
    }
    let (mut weights, mut depth) = (vec![0; function.registers as usize], 0);
    for ((index, instr), step) in (0..).zip(&function.code).zip(steps) {
        depth += step;
        let Some(registers) = module.states(id).before(index) else { continue };
        instr.for_each_read(|reg| {
            if registers.get(reg).ref_type().is_some() {
                weights[reg.0 as usize] += 1 << (5 * depth.min(6));
            }
        });
    }
    weights
}
