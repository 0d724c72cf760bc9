//! Merges the two sides of a copy into one variable, where no difference between them can be seen.

use std::collections::BTreeMap;

use crate::ir::{FunctionId, Inst, Liveness, Op, Program, Var, VarInfo, Vars};

struct Write {
    function: FunctionId,
    /// Of a copy.
    source: Option<Var>,
    /// The other variables that are live after it.
    others: Vars,
}

/// Sets of variables that can be one.
pub struct Classes {
    /// Each variable's class, named by one of its members.
    pub leader: Vec<Var>,
    /// By leader.
    pub members: Vec<Vec<Var>>,
    /// What is live across a call that may enter its own function again.
    pub reentered: Vars,
    writes: Vec<Vec<Write>>,
    /// For each function: what waits in its callers, untouched, while it runs.
    waiting: Vec<Vars>,
}

fn copied(inst: &Inst) -> Option<(Var, Var)> {
    if matches!(inst.op, Op::Set | Op::Copy | Op::Join) { inst.dst.zip(inst.args[0].var()) } else { None }
}

pub fn coalesce(
    program: &Program,
    is_eligible: impl Fn(&VarInfo) -> bool,
    may_be_one: impl Fn(&[Var]) -> bool,
) -> Classes {
    let live = Liveness::of(program);
    let (frequencies, mut copies) = (live.calls.frequencies(program), Vec::new());
    for (function, frequencies) in program.functions.iter().zip(frequencies) {
        for (block, frequency) in function.blocks.iter().zip(frequencies) {
            let pairs = block.insts.iter().filter_map(copied);
            let pairs = pairs.filter(|&(to, from)| is_eligible(&program[to]) && is_eligible(&program[from]));
            copies.extend(pairs.map(|(to, from)| (frequency, to, from)));
        }
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut watched = Vars::new(program);
    watched.extend(copies.iter().flat_map(|&(_, to, from)| [to, from]));
    watched.extend((0..program.vars.len()).map(Var).filter(|&var| program[var].array.is_some()));
    let mut classes = Classes::singletons(program, &live, &watched);
    let attempt = |classes: &mut Classes, vars: &[Var]| {
        let is_shared = vars.iter().any(|&var| program[var].is_shared);
        if may_be_one(vars) && classes.can_share(vars, is_shared) {
            vars.iter().for_each(|var| classes.leader[var.0] = vars[0]);
            vars.iter().for_each(|var| classes.members[var.0].clear());
            classes.members[vars[0].0] = vars.to_vec();
        }
    };
    // A ring of copies, as through a recursive call, may be harmless as a whole though no pair of it is.
    connected(program.vars.len(), &copies).values().for_each(|vars| attempt(&mut classes, vars));
    for (_, to, from) in copies {
        let [to, from] = [to, from].map(|var| classes.leader[var.0].0);
        if to != from {
            let vars = [&classes.members[from][..], &classes.members[to]].concat();
            attempt(&mut classes, &vars);
        }
    }
    classes
}

fn connected(count: usize, copies: &[(f64, Var, Var)]) -> BTreeMap<usize, Vec<Var>> {
    let mut parent: Vec<_> = (0..count).collect();
    let root = |parent: &mut [usize], mut var: usize| {
        while parent[var] != var {
            (parent[var], var) = (parent[parent[var]], parent[var]);
        }
        var
    };
    for &(_, to, from) in copies {
        let (to, from) = (root(&mut parent, to.0), root(&mut parent, from.0));
        parent[to] = from;
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    (0..count).for_each(|var| groups.entry(root(&mut parent, var)).or_default().push(Var(var)));
    groups.retain(|_, vars| vars.len() > 1);
    groups
}

impl Classes {
    fn singletons(program: &Program, live: &Liveness, watched: &Vars) -> Classes {
        let leader: Vec<_> = (0..program.vars.len()).map(Var).collect();
        let mut writes: Vec<_> = leader.iter().map(|_| Vec::new()).collect();
        let (mut waiting, mut reentered) =
            (vec![Vars::new(program); program.functions.len()], Vars::new(program));
        for function in program.function_ids() {
            for block in 0..program.functions[function].blocks.len() {
                live.walk(program, function, block, |_, inst, after| {
                    if let Some(callee) = inst.callee() {
                        let around = after.without(&live.calls.touches[callee]);
                        live.calls.reaches[callee]
                            .ones()
                            .chain([callee])
                            .for_each(|id| _ = waiting[id].add_all(&around));
                        if live.calls.reenters(inst, function) {
                            reentered.add_all(&around);
                        }
                    }
                    // An array that is only given up keeps its contents for whoever took them.
                    let is_real = |&var: &Var| inst.op != Op::Fresh || program[var].array.is_none();
                    for var in inst.writes().filter(|&var| watched.contains(var)).filter(is_real) {
                        let mut others = after.clone();
                        others.remove(var);
                        writes[var.0].push(Write {
                            function,
                            source: copied(inst).map(|copy| copy.1),
                            others,
                        });
                    }
                });
            }
        }
        Classes { members: leader.iter().map(|&var| vec![var]).collect(), leader, reentered, writes, waiting }
    }

    /// Whether no write to one of these would be seen through another. With `across_calls`, they would have one
    /// place for all calls, and not one for each.
    pub fn can_share(&self, vars: &[Var], across_calls: bool) -> bool {
        let set: Vars = vars.iter().copied().collect();
        let has_any = |other: &Vars| set.meets(other);
        vars.iter().flat_map(|var| &self.writes[var.0]).all(|write| {
            write.source.is_some_and(|source| set.contains(source))
                || !(has_any(&write.others) || across_calls && has_any(&self.waiting[write.function]))
        })
    }

    pub fn apply(&self, program: &mut Program) {
        for (var, &leader) in self.leader.iter().enumerate() {
            let VarInfo { is_shared, is_element, array } = program.vars[var].clone();
            let merged = &mut program[leader];
            merged.is_shared |= is_shared;
            merged.is_element |= is_element;
            if let Some(array) = array.filter(|array| array.is_global)
                && merged.array.as_ref().is_some_and(|merged| merged.external.is_none())
            {
                merged.array = Some(array);
            }
        }
        program.blocks_mut().for_each(|block| block.rename(|var| self.leader[var.0]));
        program.remove(|inst| copied(inst).is_some_and(|(to, from)| to == from));
    }
}
