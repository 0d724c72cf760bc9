//! Blocks and the edges between them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData, Value};
use zyn_bytecode::{Instr, Reg};

use super::{Lowering, Part};
use crate::plan::{Facts, Node};

/// A switch with more cases than this jumps through a table.
const MOST_COMPARED: usize = 3;

/// An edge that has lengths or data pointers to read.
struct Detour {
    block: Block,
    target: usize,
    known: Facts,
}

impl Lowering<'_> {
    pub(super) fn function(&mut self) {
        let plan = self.plan;
        let reached = || plan.graph.nodes.iter().enumerate().filter(|&(at, _)| plan.facts[at].is_some());
        let entry = self.b.create_block();
        self.blocks = plan.graph.nodes.iter().map(|_| self.b.create_block()).collect();
        let mut awaited_edges = vec![0; self.blocks.len()];
        reached().flat_map(|(_, node)| &node.successors).for_each(|&next| awaited_edges[next] += 1);

        self.b.append_block_params_for_function_params(entry);
        self.continue_in(entry);
        self.receive_arguments(entry);
        self.go_to(0, Facts::default());
        if awaited_edges[0] == 0 {
            self.b.seal_block(self.blocks[0]);
        }
        for (at, node) in reached() {
            self.node(at, node);
            for &next in &node.successors {
                awaited_edges[next] -= 1;
                if awaited_edges[next] == 0 {
                    self.b.seal_block(self.blocks[next]);
                }
            }
        }
    }

    fn node(&mut self, at: usize, node: &Node) {
        let tracker = &self.plan.tracker;
        let code = &tracker.function.code;
        let last = &code[node.code.end as usize - 1];
        self.b.switch_to_block(self.blocks[at]);
        self.is_cold = at != 0 && matches!(last, Instr::Panic { .. });
        if self.is_cold {
            self.b.set_cold_block(self.blocks[at]);
        }
        self.facts = self.plan.facts[at].unwrap_or_default();
        for index in node.code.clone() {
            let instr = &code[index as usize];
            self.index = index;
            if self.charges.get(index as usize) == Some(&true) {
                self.burn_fuel();
            }
            self.store_roots_before(instr);
            self.instruction(instr);
            self.note_new_roots(instr);
            tracker.step(&mut self.facts, index);
        }

        let mut detours = Vec::new();
        match *last {
            Instr::Branch { condition, a, b, .. } => {
                let holds = self.test(condition, a, b);
                let [taken, untaken] = [0, 1].map(|position| self.edge(node, position, &mut detours));
                self.b.ins().brif(holds, taken, &[], untaken, &[]);
            }
            Instr::Switch { value, first, .. } => {
                let edges =
                    (0..node.successors.len()).map(|position| self.edge(node, position, &mut detours));
                let edges: Vec<Block> = edges.collect();
                self.switch(value, first, &edges);
            }
            _ => match node.successors.first() {
                Some(&next) => {
                    self.index = self.plan.graph.nodes[next].code.start;
                    self.store_roots(|_| true);
                    self.go_to(next, self.facts);
                }
                None => self.out.roots.unstored.clear(),
            },
        }
        for Detour { block, target, known } in detours {
            self.continue_in(block);
            self.go_to(target, known);
        }
    }

    /// The block to jump to for one of a node's successors.
    fn edge(&mut self, node: &Node, position: usize, detours: &mut Vec<Detour>) -> Block {
        let (target, known) =
            (node.successors[position], self.plan.tracker.along(self.facts, self.index, position));
        let wanted = self.plan.facts[target].unwrap_or_default();
        if (wanted.len & !known.len) | (wanted.data & !known.data) == 0 {
            return self.blocks[target];
        }
        let block = self.b.create_block();
        detours.push(Detour { block, target, known });
        block
    }

    fn go_to(&mut self, target: usize, known: Facts) {
        self.index = self.plan.graph.nodes[target].code.start;
        self.preload(known, self.plan.facts[target].unwrap_or_default());
        self.b.ins().jump(self.blocks[target], &[]);
    }

    /// The last edge is the default.
    fn switch(&mut self, value: Reg, first: i64, edges: &[Block]) {
        let value = self.get(value, Part::Word);
        let (&otherwise, cases) = edges.split_last().expect("a switch has a default");
        // A case whose number is past the largest integer is never taken.
        let cases: Vec<(i64, Block)> = (first..=i64::MAX).zip(cases.iter().copied()).collect();
        if cases.len() <= MOST_COMPARED {
            for (number, case) in cases {
                let matches = self.b.ins().icmp_imm_s(IntCC::Equal, value, number);
                let next = self.new_block();
                self.b.ins().brif(matches, case, &[], next, &[]);
                self.continue_in(next);
            }
            self.b.ins().jump(otherwise, &[]);
            return;
        }
        let position = self.b.ins().iadd_imm_s(value, first.wrapping_neg());
        let count = self.int_constant(cases.len() as i64);
        let position = self.b.ins().umin(position, count);
        let position = self.b.ins().ireduce(I32, position);
        let mut call = |block| self.b.func.dfg.block_call(block, &[]);
        let calls: Vec<_> = cases.iter().map(|case| call(case.1)).collect();
        let table = JumpTableData::new(call(otherwise), &calls);
        let table = self.b.create_jump_table(table);
        self.b.ins().br_table(position, table);
    }

    pub(super) fn new_block(&mut self) -> Block {
        let block = self.b.create_block();
        if self.is_cold {
            self.b.set_cold_block(block);
        }
        block
    }

    /// Goes on in a block that has all of its predecessors.
    pub(super) fn continue_in(&mut self, block: Block) {
        self.b.seal_block(block);
        self.b.switch_to_block(block);
    }

    /// Goes on only if the value is not zero, and otherwise leaves for `exit`.
    pub(super) fn leave_unless(&mut self, value: Value, exit: Block) {
        let next = self.new_block();
        self.b.ins().brif(value, next, &[], exit, &[]);
        self.continue_in(next);
    }

    /// Falls into `exit`, which no other block may reach afterwards.
    pub(super) fn rejoin(&mut self, exit: Block) {
        self.b.ins().jump(exit, &[]);
        self.continue_in(exit);
    }

    /// Runs `lower` with every block that it makes, and the current one, laid out away from the usual path.
    pub(super) fn rarely<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.b.current_block().expect("a block is being filled");
        self.b.set_cold_block(block);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let result = lower(self);
        self.is_cold = was_cold;
        result
    }

    /// A block that receives one word.
    pub(super) fn new_join(&mut self) -> (Block, Value) {
        let block = self.new_block();
        (block, self.b.append_block_param(block, I64))
    }

    pub(super) fn jump_with(&mut self, join: Block, value: Value) {
        self.b.ins().jump(join, &[BlockArg::Value(value)]);
    }
}
