//! Work around a branch: it moves into the one arm that needs it, and a choice of values becomes `select`.

use crate::ir::{BlockId, Exit, Function, Graph, Inst, Liveness, Op, Program, Val, Vars};

pub fn sink(program: &mut Program) {
    let live = Liveness::of(program);
    let none = Vars::new(program);
    for (function, live) in program.functions.iter_mut().zip(&live.before) {
        let graph = Graph::of(function);
        for &id in &graph.order {
            let Exit::Branch(_, args, targets) = function.blocks[id].exit else { continue };
            let mut wanted = targets.map(|target| live[target].clone());
            let (mut read, mut written) = (none.clone(), none.clone());
            read.extend(args.iter().filter_map(|arg| arg.var()));
            for at in (0..function.blocks[id].insts.len()).rev() {
                let inst = &function.blocks[id].insts[at];
                if inst.callee().is_some() {
                    break;
                }
                let is_free = inst.is_arithmetic() && !inst.reads().any(|var| written.contains(var));
                let dst = inst.dst.filter(|&dst| is_free && !read.contains(dst) && !written.contains(dst));
                let arm = dst.and_then(|dst| {
                    (0..2).find(|&arm| wanted[arm].contains(dst) && !wanted[1 - arm].contains(dst))
                });
                match arm.filter(|&arm| graph.predecessors[targets[arm]].len() == 1) {
                    Some(arm) => {
                        wanted[arm].extend(inst.reads());
                        let inst = function.blocks[id].insts.remove(at);
                        function.blocks[targets[arm]].insts.insert(0, inst);
                    }
                    None => {
                        read.extend(inst.reads());
                        written.extend(inst.writes());
                    }
                }
            }
        }
    }
}

pub fn select(program: &mut Program) {
    for function in &mut program.functions {
        for id in 0..function.blocks.len() {
            let Exit::Branch(cond, [a, b], targets) = function.blocks[id].exit else { continue };
            let (dst, yes, no, join) = match targets.map(|target| assignment(function, target)) {
                [Some((yes, join)), Some((no, other))] if join == other && yes.dst == no.dst => {
                    (yes.dst, Some(yes.args[0]), Some(no.args[0]), join)
                }
                [Some((yes, join)), _] if join == targets[1] => (yes.dst, Some(yes.args[0]), None, join),
                [_, Some((no, join))] if join == targets[0] => (no.dst, None, Some(no.args[0]), join),
                _ => continue,
            };
            let unchanged = dst.map_or(Val::Null, Val::Var);
            let (args, block) =
                (vec![a, b, yes.unwrap_or(unchanged), no.unwrap_or(unchanged)], &mut function.blocks[id]);
            block.insts.push(Inst { op: Op::Select(cond), dst, args, site: block.site });
            block.exit = Exit::Jump(join);
        }
    }
}

/// The one assignment that a block makes, and where it goes then.
fn assignment(function: &Function, id: BlockId) -> Option<(&Inst, BlockId)> {
    match (&function.blocks[id].insts[..], &function.blocks[id].exit) {
        ([inst], &Exit::Jump(next)) if inst.op == Op::Set => Some((inst, next)),
        _ => None,
    }
}
