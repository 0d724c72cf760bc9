//! Removes what has no effect, and makes variables local that no call needs to see.

use std::collections::HashMap;

use crate::ir::{ENTRY, Liveness, MAIN, Op, Program, Vars, is_idle};

pub fn sweep(program: &mut Program) {
    let live = Liveness::of_needed(program);
    for function in program.function_ids() {
        for block in 0..program.functions[function].blocks.len() {
            let mut is_needed = Vec::new();
            live.walk(program, function, block, |_, inst, after| {
                is_needed.push(!is_idle(program, inst, after))
            });
            program.functions[function].blocks[block].insts.retain(|_| is_needed.pop() == Some(true));
        }
    }
}

/// A shared variable whose value never enters or leaves a function becomes a local of each that has it.
pub fn localize(program: &mut Program) {
    let live = Liveness::of(program);
    let mut crossing = Vars::new(program);
    for function in program.function_ids().into_iter().filter(|&id| id != MAIN) {
        crossing.add_all(&live.before[function][ENTRY]);
        crossing.add_all(&live.returned[function]);
    }
    let in_memory = program.insts().filter(|inst| matches!(inst.op, Op::Read(_) | Op::Write));
    crossing.extend(in_memory.filter_map(|inst| inst.array()));
    for function in program.function_ids() {
        let (mut blocks, mut locals) =
            (std::mem::take(&mut program.functions[function].blocks), HashMap::new());
        for block in &mut blocks {
            block.rename(|var| {
                let info = &program[var];
                if !info.is_shared || info.is_external() || crossing.contains(var) {
                    return var;
                }
                *locals.entry(var).or_insert_with(|| program.local_like(var))
            });
        }
        program.functions[function].blocks = blocks;
    }
}
