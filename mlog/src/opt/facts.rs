//! Reuses what is already at hand: copies, results, elements just read or written, and tests just made.

use crate::ir::{
    Calc, Calls, Cond, Exit, Function, FunctionId, Graph, Guard, Inst, Op, Program, Val, Var, Vars,
};

/// The oldest facts are forgotten beyond this many, which keeps long blocks quick.
const MOST_FACTS: usize = 256;

/// `op` of `args` is `value`.
#[derive(Clone, PartialEq)]
struct Fact {
    op: Op,
    args: Vec<Val>,
    value: Val,
}

#[derive(Clone, Default)]
struct Facts(Vec<Fact>);

impl Facts {
    fn add(&mut self, op: Op, args: &[Val], value: Val) {
        if self.0.len() == MOST_FACTS {
            self.0.remove(0);
        }
        self.0.push(Fact { op, args: args.to_vec(), value });
    }

    fn find(&self, op: Op, args: &[Val]) -> Option<Val> {
        self.0.iter().rfind(|fact| fact.op == op && fact.args == args).map(|fact| fact.value)
    }

    fn original(&self, val: Val) -> Val {
        val.var().and_then(|_| self.find(Op::Set, &[val])).unwrap_or(val)
    }

    /// The operation that gave a variable its value.
    fn source(&self, val: Val) -> Option<(Op, [Val; 2])> {
        let is_source = |fact: &&Fact| fact.value == val && matches!(fact.op, Op::Int(_) | Op::Test(_));
        val.var()
            .and_then(|_| self.0.iter().rfind(is_source))
            .map(|fact| (fact.op, [fact.args[0], fact.args[1]]))
    }

    /// The variable and the constant that this one is the sum of.
    fn sum(&self, val: Val) -> Option<(Val, f64)> {
        let (Op::Int(Calc::Add), [base, amount]) = self.source(val)? else { return None };
        Some((base, amount.number().filter(|amount| amount.abs() < 1e9)?))
    }

    fn holds(&self, cond: Cond, [a, b]: [Val; 2]) -> Option<bool> {
        self.find(Op::Test(cond), &[a, b])?.number().map(|holds| holds != 0.0)
    }

    fn assume(&mut self, cond: Cond, [a, b]: [Val; 2], holds: bool) {
        self.add(Op::Test(cond), &[a, b], Val::num(u8::from(holds)));
        cond.opposite()
            .into_iter()
            .for_each(|cond| self.add(Op::Test(cond), &[b, a], Val::num(u8::from(!holds))));
    }

    fn forget(&mut self, is_written: impl Fn(Var) -> bool) {
        self.0.retain(|fact| {
            !fact.args.iter().chain([&fact.value]).filter_map(|val| val.var()).any(&is_written)
        });
    }

    /// The test that `flag != 0` or `flag == 0` stands for, and whether it is negated.
    fn fused(&self, cond: Cond, args: [Val; 2]) -> Option<(Cond, [Val; 2], bool)> {
        let (Cond::Eq | Cond::Ne, [flag, Val::ZERO] | [Val::ZERO, flag]) = (cond, args) else { return None };
        let (Op::Test(inner), args) = self.source(flag)? else { return None };
        Some((inner, args, cond == Cond::Eq))
    }
}

struct Pass<'a> {
    program: &'a Program,
    calls: &'a Calls,
    /// Read by something other than a check.
    used: Vars,
    /// Read by something other than a check or the addition of a constant.
    needed: Vars,
}

pub fn reuse(program: &mut Program) {
    let calls = Calls::of(program);
    let (mut used, mut needed) = (Vars::new(program), Vars::new(program));
    for inst in program.insts().filter(|inst| !matches!(inst.op, Op::Check(_))) {
        used.extend(inst.reads());
        if !matches!((inst.op, &inst.args[..]), (Op::Int(Calc::Add), [_, Val::Num(_)])) {
            needed.extend(inst.reads());
        }
    }
    needed.extend(program.blocks().flat_map(|block| block.exit.args()).filter_map(|arg| arg.var()));
    used.add_all(&needed);
    let pass = Pass { program, calls: &calls, used, needed };
    program.functions = (0..program.functions.len()).map(|id| pass.function(id)).collect();
    super::tidy(program);
}

impl Pass<'_> {
    fn function(&self, id: FunctionId) -> Function {
        let mut function = self.program.functions[id].clone();
        let graph = Graph::of(&function);
        let mut arriving: Vec<Option<Facts>> = vec![None; function.blocks.len()];
        for &block in &graph.order {
            let mut facts = arriving[block].take().unwrap_or_default();
            if let Some(found) = graph.loop_headed_by(block) {
                let written = self.calls.written_in(self.program, id, &found.blocks);
                facts.forget(|var| written.contains(var));
            } else if graph.is_revisited(block) {
                facts.0.clear();
            }
            let code = &mut function.blocks[block];
            code.insts.retain_mut(|inst| self.inst(id, inst, &mut facts));
            simplify_exit(&mut code.exit, &facts);
            for (at, &target) in code.exit.targets().iter().enumerate() {
                let mut facts = facts.clone();
                if let Exit::Branch(cond, args, _) = code.exit {
                    facts.assume(cond, args, at == 0);
                }
                match &mut arriving[target] {
                    Some(known) => known.0.retain(|fact| facts.0.contains(fact)),
                    unknown => *unknown = Some(facts),
                }
            }
        }
        function
    }

    /// False if the instruction is not needed.
    fn inst(&self, function: FunctionId, inst: &mut Inst, facts: &mut Facts) -> bool {
        if let Op::Check(guard) = inst.op {
            return self.check(guard, inst, facts);
        }
        inst.inputs_mut().for_each(|arg| *arg = facts.original(*arg));
        self.simplify(inst, facts);
        let is_volatile = inst
            .array()
            .and_then(|var| self.program[var].array.as_ref())
            .is_some_and(|info| info.is_volatile);
        let is_load = matches!(inst.op, Op::Get(_) | Op::Read(_)) && !is_volatile;
        let key = if let Op::Read(_) = inst.op { Op::Read(None) } else { inst.op };
        let is_reusable = is_load || inst.is_arithmetic() && inst.op != Op::Set;
        if let Some(value) = is_reusable.then(|| facts.find(key, &inst.args)).flatten() {
            (inst.op, inst.args) = (Op::Set, vec![value]);
        }
        match (inst.op, inst.dst) {
            (Op::Set, Some(dst)) if facts.original(dst.into()) == inst.args[0] => return false,
            (Op::Put(_) | Op::Write, _) => store(inst, facts, is_volatile),
            (Op::Call(_) | Op::Raw, _) => {
                let mut written = Vars::new(self.program);
                self.calls.add_writes(inst, &mut written);
                facts.forget(|var| written.contains(var));
                // Working a value out again is cheaper than keeping it on the stack.
                if self.calls.reenters(inst, function) {
                    facts.0.retain(|fact| fact.op == Op::Set);
                }
            }
            (Op::Poke, _) => facts.forget(|var| inst.args[2..].contains(&var.into())),
            _ => inst.writes().for_each(|written| facts.forget(|var| var == written)),
        }
        match inst.dst.map(Val::Var).filter(|dst| !inst.args.contains(dst)) {
            Some(dst) if inst.op == Op::Set => facts.add(Op::Set, &[dst], inst.args[0]),
            Some(dst) if is_reusable => facts.add(key, &inst.args, dst),
            _ => {}
        }
        true
    }

    /// A check should cost nothing, so it goes when nothing else needs what it tests. Only an index or a divisor is
    /// worked out for its check alone, which happens only where the access or the division has proved idle.
    fn check(&self, guard: Guard, inst: &mut Inst, facts: &Facts) -> bool {
        let tested = match guard {
            Guard::Index => inst.args[2].var(),
            Guard::Within(_) | Guard::NotNull(_) => inst.args[0].var(),
            Guard::Divisor | Guard::Unspecified(_) | Guard::Panic => None,
        };
        let was_unused = tested.is_some_and(|var| !self.used.contains(var));
        let before = inst.args.clone();
        inst.args.iter_mut().for_each(|arg| *arg = facts.original(*arg));
        if guard == Guard::Index
            && inst.args[0].var().is_some_and(|index| !self.needed.contains(index))
            && let (Some((base, amount)), Some(offset)) = (facts.sum(inst.args[0]), inst.args[1].number())
        {
            (inst.args[0], inst.args[1]) = (base, Val::num(offset + amount));
        }
        !was_unused || inst.args != before
    }

    fn simplify(&self, inst: &mut Inst, facts: &Facts) {
        match (inst.op, &inst.args[..]) {
            (Op::Int(Calc::Add), &[Val::Var(inner), more]) => {
                if let (Some((base, amount)), Some(more)) = (facts.sum(inner.into()), more.number())
                    && more.abs() < 1e9
                {
                    if amount + more == 0.0 {
                        (inst.op, inst.args) = (Op::Set, vec![base]);
                    } else if !self.needed.contains(inner) {
                        inst.args = vec![base, Val::num(amount + more)];
                    }
                }
            }
            (Op::Int(Calc::Quotient), &[difference, divisor])
                if divisor.number().is_some_and(|by| by > 0.0) =>
            {
                if let Some((Op::Int(Calc::Sub), [high, low])) = facts.source(difference)
                    && [Cond::Lt, Cond::Le].iter().any(|&cond| facts.holds(cond, [low, high]) == Some(true))
                {
                    inst.op = Op::Int(Calc::Idiv);
                }
            }
            (Op::Select(cond), &[a, b, yes, no])
                if let Some((cond, [a, b], is_negated)) = facts.fused(cond, [a, b]) =>
            {
                inst.op = Op::Select(cond);
                inst.args = if is_negated { vec![a, b, no, yes] } else { vec![a, b, yes, no] };
            }
            _ => {}
        }
    }
}

fn store(inst: &Inst, facts: &mut Facts, is_volatile: bool) {
    let load = if let Op::Put(column) = inst.op { Op::Get(column) } else { Op::Read(None) };
    let place = [&inst.args[..1], &inst.args[2..]].concat();
    let differ = |(a, b): (&Val, &Val)| a != b && a.var().or(b.var()).is_none();
    facts.0.retain(|fact| {
        fact.op != load || fact.args[0] != place[0] || fact.args.iter().zip(&place).any(differ)
    });
    if !is_volatile {
        facts.add(load, &place, inst.args[1]);
    }
}

fn simplify_exit(exit: &mut Exit, facts: &Facts) {
    exit.args_mut().iter_mut().for_each(|arg| *arg = facts.original(*arg));
    while let Exit::Branch(cond, args, [yes, no]) = *exit {
        *exit = match (facts.holds(cond, args), facts.fused(cond, args)) {
            (Some(holds), _) => Exit::Jump(if holds { yes } else { no }),
            (_, Some((cond, args, is_negated))) => {
                Exit::Branch(cond, args, if is_negated { [no, yes] } else { [yes, no] })
            }
            _ => return,
        };
    }
}
