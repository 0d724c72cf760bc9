//! Which variables may still be read, through the whole program.
//!
//! What a callee touches flows through its body. Everything else, locals included, goes around the call.

use fixedbitset::FixedBitSet;

use super::{BlockId, Calls, ENTRY, Exit, FunctionId, Graph, Inst, Op, Program, Var};

#[derive(Clone, Debug, PartialEq)]
pub struct Vars(FixedBitSet);

impl Vars {
    pub fn new(program: &Program) -> Vars {
        Vars(FixedBitSet::with_capacity(program.vars.len()))
    }

    pub fn contains(&self, var: Var) -> bool {
        self.0.contains(var.0)
    }

    pub fn insert(&mut self, var: Var) {
        self.0.grow_and_insert(var.0);
    }

    pub fn remove(&mut self, var: Var) {
        if self.contains(var) {
            self.0.remove(var.0);
        }
    }

    pub fn extend(&mut self, vars: impl IntoIterator<Item = Var>) {
        vars.into_iter().for_each(|var| self.insert(var));
    }

    /// Whether that added any.
    pub fn add_all(&mut self, other: &Vars) -> bool {
        let grows = !other.0.is_subset(&self.0);
        self.0.union_with(&other.0);
        grows
    }

    pub fn meets(&self, other: &Vars) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Var> {
        self.0.ones().map(Var)
    }

    #[must_use]
    pub fn common(&self, other: &Vars) -> Vars {
        let mut common = self.clone();
        common.0.intersect_with(&other.0);
        common
    }

    #[must_use]
    pub fn without(&self, other: &Vars) -> Vars {
        let mut rest = self.clone();
        rest.0.difference_with(&other.0);
        rest
    }
}

impl FromIterator<Var> for Vars {
    fn from_iter<I: IntoIterator<Item = Var>>(vars: I) -> Vars {
        Vars(vars.into_iter().map(|var| var.0).collect())
    }
}

pub struct Liveness {
    pub calls: Calls,
    /// At the start of each block of each function.
    pub before: Vec<Vec<Vars>>,
    /// At the returns of each function.
    pub returned: Vec<Vars>,
    none: Vars,
    ignores_idle: bool,
}

impl Liveness {
    pub fn of(program: &Program) -> Liveness {
        Liveness::solve(program, false)
    }

    /// Leaves out what only instructions without any effect read.
    pub fn of_needed(program: &Program) -> Liveness {
        Liveness::solve(program, true)
    }

    fn solve(program: &Program, ignores_idle: bool) -> Liveness {
        let none = Vars::new(program);
        let before =
            program.functions.iter().map(|function| vec![none.clone(); function.blocks.len()]).collect();
        let returned = vec![none.clone(); program.functions.len()];
        let mut this = Liveness { calls: Calls::of(program), before, returned, none, ignores_idle };
        let functions = this.calls.callers_first();
        let orders: Vec<_> = functions.iter().map(|&id| Graph::of(&program.functions[id]).order).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (&id, order) in functions.iter().zip(&orders) {
                for &block in order.iter().rev() {
                    let mut live = this.before_exit(program, id, block);
                    for inst in program.functions[id].blocks[block].insts.iter().rev() {
                        if let Some(callee) = inst.callee() {
                            has_changed |=
                                this.returned[callee].add_all(&live.common(&this.calls.touches[callee]));
                        }
                        this.step_back(program, inst, &mut live);
                    }
                    has_changed |= this.before[id][block].add_all(&live);
                }
            }
        }
        this
    }

    fn before_exit(&self, program: &Program, function: FunctionId, block: BlockId) -> Vars {
        let exit = &program.functions[function].blocks[block].exit;
        let mut live = if *exit == Exit::Return { &self.returned[function] } else { &self.none }.clone();
        exit.targets().iter().for_each(|&target| live.0.union_with(&self.before[function][target].0));
        live.extend(exit.args().iter().filter_map(|arg| arg.var()));
        live
    }

    /// Turns what is live after an instruction into what is live before it.
    pub fn step_back(&self, program: &Program, inst: &Inst, live: &mut Vars) {
        if let Some(callee) = inst.callee() {
            let touched = &self.calls.touches[callee];
            live.0.difference_with(&touched.0);
            live.0.union_with(&self.before[callee][ENTRY].common(touched).0);
        } else if !(self.ignores_idle && is_idle(program, inst, live)) {
            inst.dst.into_iter().for_each(|dst| live.remove(dst));
            live.extend(inst.reads());
        }
    }

    /// Visits the instructions of a block from the last, each with its position and what is live after it.
    pub fn walk(
        &self,
        program: &Program,
        function: FunctionId,
        block: BlockId,
        mut visit: impl FnMut(usize, &Inst, &Vars),
    ) {
        let mut live = self.before_exit(program, function, block);
        for (at, inst) in program.functions[function].blocks[block].insts.iter().enumerate().rev() {
            visit(at, inst, &live);
            self.step_back(program, inst, &mut live);
        }
    }
}

/// Whether nothing needs the instruction, given what is live after it.
pub fn is_idle(program: &Program, inst: &Inst, live: &Vars) -> bool {
    match (inst.op, inst.array()) {
        (Op::Shape(_), Some(array)) => {
            !live.contains(array) && program[array].array.as_ref().is_some_and(|info| info.external.is_none())
        }
        (Op::Poke, _) => !inst.writes().any(|element| live.contains(element)),
        _ => inst.is_pure() && !inst.dst.is_some_and(|dst| live.contains(dst)),
    }
}
