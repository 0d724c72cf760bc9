//! Runs a function over register states until they settle.
//!
//! Each sweep visits, in reverse postorder, the blocks whose first state changed; a change along a
//! loop's edge waits for the next sweep. Real code settles in a few sweeps. Code can be built that
//! needs one for each register, so the work is counted, and bounded by the size of the module.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::blocks::Blocks;
use super::step::Step;
use super::store::{Root, Store};
use super::tables::Tables;
use super::{FunctionStates, Item, Loan, Reason, Refusal, RegState};
use crate::{Function, FunctionId, Instr, Label, Module, Passing, Reg};

/// The work that any module may take, and what each instruction, operand and parameter adds to it.
/// A released bundle must still pass, so these limits may rise but never fall.
const BASE_WORK: u64 = 1 << 22;
const WORK_PER_PART: u64 = 32;

/// No function may take more than this, which also keeps the indexes of a [`Store`] within 32 bits.
const MOST_WORK: u64 = 1 << 27;

/// The solver. Its buffers serve one function after another.
#[derive(Default)]
pub(super) struct Flow {
    blocks: Blocks,
    store: Store,
    starts: Vec<Start>,
    /// The sweep and the rank of each block that waits for a visit.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    /// The sweep and the rank of the block being visited.
    current: (u32, u32),
    earned_work: u64,
    /// What the store's count of work may reach in this function, however much has been earned.
    most_work: u64,
    length: usize,
}

#[derive(Clone, Copy, Default)]
struct Start {
    registers: Option<Root>,
    queued: bool,
    visited: bool,
}

/// A reason, and the index of its instruction.
type Located = (usize, Reason);

impl Flow {
    pub fn solve(&mut self, module: &Module, tables: &Tables, id: FunctionId) -> Result<(), Refusal> {
        self.settle(module, tables, &module.functions[id.index()]).map_err(|(index, reason)| Refusal {
            item: Item::Function(id),
            instruction: Some(index as u32),
            reason,
        })
    }

    /// The runs of code that no path reaches, in the function that was solved last.
    pub fn unreachable(&self) -> impl Iterator<Item = Range<usize>> {
        let reached = self.blocks.all.iter().filter(|block| block.rank.is_some());
        let mut end = 0;
        (reached.map(|block| block.code.clone()).chain(std::iter::once(self.length..self.length)))
            .map(move |code| std::mem::replace(&mut end, code.end)..code.start)
            .filter(|gap| !gap.is_empty())
    }

    /// Solves a function of a verified module again, and keeps the registers before each instruction.
    pub fn states(module: &Module, tables: &Tables, id: FunctionId) -> Result<FunctionStates, Located> {
        let function = &module.functions[id.index()];
        // It has settled before in just the same steps, perhaps on work that other functions had earned.
        let mut flow = Flow { earned_work: MOST_WORK, ..Flow::default() };
        flow.settle(module, tables, function)?;
        flow.store.work_limit = u64::MAX;
        let mut before = vec![None; function.code.len()];
        for (block, start) in flow.blocks.all.iter().zip(&flow.starts) {
            let Some(mut registers) = start.registers else { continue };
            for index in block.code.clone() {
                flow.store.freeze();
                before[index] = Some(registers);
                Step::new(module, tables, function, &mut flow.store, &mut registers)
                    .run(&function.code[block.code.start..=index])
                    .map_err(|reason| (index, reason))?;
            }
        }
        Ok(FunctionStates { store: flow.store, before })
    }

    fn settle(&mut self, module: &Module, tables: &Tables, function: &Function) -> Result<(), Located> {
        self.length = function.code.len();
        self.blocks.find(&function.code);
        self.starts.clear();
        self.starts.resize(self.blocks.all.len(), Start::default());
        self.store.reset(function.registers);
        self.most_work = self.store.work + MOST_WORK;

        let mut registers = Root::default();
        for (reg, param) in (0..).map(Reg).zip(&function.signature.params) {
            let loan = (param.passing != Passing::Owned).then_some(Loan::FRAME);
            self.store.set(&mut registers, reg, RegState::of(param.slot, loan));
            self.earned_work += WORK_PER_PART;
        }
        self.current = (0, 0);
        self.reach(0, registers)?;
        while let Some(Reverse(next)) = self.queue.pop() {
            self.current = next;
            self.visit(module, tables, function, self.blocks.order[next.1 as usize] as usize)?;
        }
        Ok(())
    }

    fn visit(
        &mut self,
        module: &Module,
        tables: &Tables,
        function: &Function,
        block: usize,
    ) -> Result<(), Located> {
        let start = self.starts[block];
        self.starts[block] = Start { queued: false, visited: true, ..start };
        let mut registers = start.registers.unwrap_or_default();
        let code = self.blocks.all[block].code.clone();
        for index in code.clone() {
            let instr = &function.code[index];
            let mut parts = 1 + operand_count(instr);
            instr.for_each_target(|_| parts += 1);
            self.charge(parts as u64, !start.visited).map_err(|reason| (index, reason))?;
            Step::new(module, tables, function, &mut self.store, &mut registers)
                .run(&function.code[code.start..=index])
                .map_err(|reason| (index, reason))?;

            let mut outcome = Ok(());
            instr
                .for_each_target(|label| outcome = outcome.and_then(|()| self.jump(index, label, registers)));
            outcome?;
        }
        if function.code[code.end - 1].falls_through() {
            let next = self.blocks.starting_at(code.end).ok_or((code.end - 1, Reason::FallsOffEnd))?;
            self.reach(next as usize, registers)?;
        }
        Ok(())
    }

    fn jump(&mut self, from: usize, label: Label, registers: Root) -> Result<(), Located> {
        let block = self.blocks.starting_at(label.0 as usize).ok_or((from, Reason::NoLabel(label)))?;
        self.reach(block as usize, registers)
    }

    fn reach(&mut self, block: usize, incoming: Root) -> Result<(), Located> {
        self.store.freeze();
        let (start, block) = (&mut self.starts[block], &self.blocks.all[block]);
        let joined = match start.registers {
            Some(known) => self.store.join(known, incoming).map_err(|reason| (block.code.start, reason))?,
            None => incoming,
        };
        if start.registers.replace(joined) != Some(joined) && !start.queued {
            start.queued = true;
            let ((sweep, current), rank) = (self.current, block.rank.unwrap_or_default());
            self.queue.push(Reverse((sweep + u32::from(rank <= current), rank)));
        }
        // One switch can have many targets, so this cannot wait for the end of the instruction.
        let index = block.code.start;
        self.charge(0, false).map_err(|reason| (index, reason))
    }

    fn charge(&mut self, parts: u64, first_visit: bool) -> Result<(), Reason> {
        self.store.work += parts;
        if first_visit {
            self.earned_work += parts * WORK_PER_PART;
        }
        self.store.work_limit = self.most_work.min(BASE_WORK + self.earned_work);
        self.store.check_work()
    }
}

/// The length of an instruction's lists of operands and results.
fn operand_count(instr: &Instr) -> usize {
    use Instr::*;
    match instr {
        New { fields: list, .. } | Push { slots: list, .. } | Return { values: list } => list.len(),
        Call { args, results, .. } | CallMethod { args, results, .. } | CallImport { args, results, .. } => {
            args.len() + results.len()
        }
        _ => 0,
    }
}
