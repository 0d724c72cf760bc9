//! What a call of each function can reach.

use fixedbitset::FixedBitSet;

use super::graph::TURNS;
use super::{BlockId, FunctionId, Graph, Inst, MAIN, Op, Program, Vars};

pub struct Calls {
    /// The functions that it calls, directly or not.
    pub reaches: Vec<FixedBitSet>,
    /// The shared variables that it or they mention.
    pub touches: Vec<Vars>,
    /// The shared variables that it or they write. A raw instruction may write any array.
    pub writes: Vec<Vars>,
    arrays: Vars,
}

impl Calls {
    pub fn of(program: &Program) -> Calls {
        let count = program.functions.len();
        let mut reaches = vec![FixedBitSet::with_capacity(count); count];
        for (id, reached) in reaches.iter_mut().enumerate() {
            let mut pending = vec![id];
            while let Some(caller) = pending.pop() {
                let callees = program.functions[caller].insts().filter_map(Inst::callee);
                pending.extend(callees.filter(|&callee| !reached.put(callee)));
            }
        }
        let mut arrays = Vars::new(program);
        let in_memory = |inst: &&Inst| matches!(inst.op, Op::Read(_) | Op::Write);
        arrays.extend(program.insts().filter(in_memory).filter_map(Inst::array));
        let (mut touches, mut writes) = (vec![Vars::new(program); count], vec![Vars::new(program); count]);
        for (id, function) in program.functions.iter().enumerate() {
            let mentioned = function.blocks.iter().flat_map(|block| block.mentioned());
            touches[id].extend(mentioned.filter(|&var| program[var].is_shared));
            writes[id].extend(function.insts().flat_map(Inst::writes).filter(|&var| program[var].is_shared));
            if function.insts().any(|inst| inst.op == Op::Raw) {
                writes[id].add_all(&arrays);
            }
        }
        let spread = |own: Vec<Vars>| {
            let mut all = own.clone();
            for (id, vars) in all.iter_mut().enumerate() {
                reaches[id].ones().for_each(|callee| _ = vars.add_all(&own[callee]));
            }
            all
        };
        Calls { touches: spread(touches), writes: spread(writes), reaches, arrays }
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.reaches[function].contains(function)
    }

    /// Whether the instruction is a call that may enter `caller` again.
    pub fn reenters(&self, inst: &Inst, caller: FunctionId) -> bool {
        inst.callee().is_some_and(|callee| self.reaches[callee].contains(caller))
    }

    /// For each function, whether it or one that it reaches has such an instruction.
    pub fn may_run(&self, program: &Program, is_sought: impl Fn(&Inst) -> bool) -> Vec<bool> {
        let own: Vec<_> = program.functions.iter().map(|function| function.insts().any(&is_sought)).collect();
        (0..own.len()).map(|id| own[id] || self.reaches[id].ones().any(|callee| own[callee])).collect()
    }

    /// Adds all that an instruction may write.
    pub fn add_writes(&self, inst: &Inst, into: &mut Vars) {
        into.extend(inst.writes());
        match inst.op {
            Op::Call(callee) => _ = into.add_all(&self.writes[callee]),
            Op::Raw => _ = into.add_all(&self.arrays),
            _ => {}
        }
    }

    pub fn written_in(&self, program: &Program, function: FunctionId, blocks: &[BlockId]) -> Vars {
        let mut written = Vars::new(program);
        for &block in blocks {
            let insts = &program.functions[function].blocks[block].insts;
            insts.iter().for_each(|inst| self.add_writes(inst, &mut written));
        }
        written
    }

    /// The functions in use, each before those that it calls unless they call it too.
    pub fn callers_first(&self) -> Vec<FunctionId> {
        let mut order: Vec<_> = self.reaches[MAIN].ones().collect();
        let size = |id: FunctionId| self.reaches[id].count_ones(..) + usize::from(!self.is_recursive(id));
        order.sort_by_key(|&id| std::cmp::Reverse(size(id)));
        order.insert(0, MAIN);
        order
    }

    /// How often each block of each function runs.
    pub fn frequencies(&self, program: &Program) -> Vec<Vec<f64>> {
        let mut entries = vec![0.0_f64; program.functions.len()];
        let mut all: Vec<_> =
            program.functions.iter().map(|function| vec![0.0; function.blocks.len()]).collect();
        for id in self.callers_first() {
            let function = &program.functions[id];
            let entered = if self.is_recursive(id) { entries[id].max(1.0) * TURNS } else { entries[id] };
            let entered = if id == MAIN { 1.0 } else { entered };
            all[id] = Graph::of(function).frequencies(function).iter().map(|each| each * entered).collect();
            for (block, frequency) in function.blocks.iter().zip(&all[id]) {
                block.insts.iter().filter_map(Inst::callee).for_each(|callee| entries[callee] += frequency);
            }
        }
        all
    }
}
