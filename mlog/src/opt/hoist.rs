//! Moves work out of a loop if every turn does it alike.

use crate::ir::{Calc, Calls, Graph, Inst, Op, Program, Vars};

pub fn hoist(program: &mut Program) {
    let calls = Calls::of(program);
    let mut assignments = vec![0; program.vars.len()];
    program.insts().flat_map(Inst::writes).for_each(|var| assignments[var.0] += 1);
    for id in program.function_ids() {
        let graph = Graph::of(&program.functions[id]);
        let written: Vec<_> =
            graph.loops.iter().map(|found| calls.written_in(program, id, &found.blocks)).collect();
        let mut function = std::mem::take(&mut program.functions[id]);
        for (found, mut written) in graph.loops.iter().zip(written) {
            let blocks = || found.blocks.iter().map(|&block| (block, &function.blocks[block]));
            // What is hoisted over a recursive call would have to wait on the stack.
            if blocks().flat_map(|(_, block)| &block.insts).any(|inst| calls.reenters(inst, id)) {
                continue;
            }
            let leaving =
                blocks().filter(|(_, block)| block.exit.targets().iter().any(|&to| !found.contains(to)));
            let leaving: Vec<_> = leaving.map(|(id, _)| id).collect();
            let mut hoisted = Vec::new();
            for &block in &found.blocks {
                let precedes = |others: &[usize]| others.iter().all(|&other| graph.dominates(block, other));
                let (is_every_turn, is_certain) = (precedes(&found.latches), precedes(&leaving));
                hoisted.extend(function.blocks[block].insts.extract_if(.., |inst| {
                    let Some(dst) =
                        inst.dst.filter(|&dst| assignments[dst.0] == 1 && !program[dst].is_shared)
                    else {
                        return false;
                    };
                    let moves = is_every_turn && is_movable(program, inst, &written, is_certain);
                    if moves {
                        written.remove(dst);
                    }
                    moves
                }));
            }
            if !hoisted.is_empty() {
                let preheader = graph.add_preheader(&mut function, found.header);
                function.blocks[preheader].insts = hoisted;
            }
        }
        program.functions[id] = function;
    }
}

/// What the simulator could find fault with moves only if it `is_certain` to run.
fn is_movable(program: &Program, inst: &Inst, written: &Vars, is_certain: bool) -> bool {
    let is_steady =
        || inst.array().and_then(|var| program[var].array.as_ref()).is_some_and(|info| !info.is_volatile);
    !inst.reads().any(|var| written.contains(var))
        && match inst.op {
            Op::Int(Calc::Idiv | Calc::Quotient | Calc::Mod) => {
                inst.args[1].number().is_some_and(|by| by != 0.0)
            }
            Op::Int(Calc::Mul | Calc::Shl | Calc::Named(_)) => is_certain,
            Op::Get(_) | Op::Read(_) => is_certain && is_steady(),
            Op::Int(_) | Op::Float(_) | Op::Test(_) | Op::Select(_) => true,
            _ => false,
        }
}
