//! Finds the code that runs at most once, where size matters and speed does not.
//!
//! Cranelift's time and memory grow with the number of blocks times the values that live through them, and
//! a long script or a large literal would be nearly all checks and fast paths.

use zyn_bytecode::{Function, Instr, Module};

/// A shorter function is quick to compile in any case.
const LEAST_INSTRUCTIONS: usize = 200;

/// For each function, whether it is the entry, or has only one call and that in code which runs once.
pub fn functions_that_run_once(module: &Module) -> Vec<bool> {
    let mut calls = vec![0usize; module.functions.len()];
    calls[module.entry.index()] += 1;
    for instr in module.functions.iter().flat_map(|function| &function.code) {
        if let Instr::Call { function, .. } = instr {
            calls[function.index()] += 1;
        }
    }
    module.types.iter().flat_map(|ty| &ty.methods).for_each(|method| calls[method.1.index()] += 2);

    let mut runs_once = vec![false; calls.len()];
    let mut pending = vec![module.entry.index()];
    while let Some(at) = pending.pop() {
        runs_once[at] = calls[at] == 1;
        if runs_once[at] {
            let function = &module.functions[at];
            for (instr, is_outside) in function.code.iter().zip(outside_loops(function)) {
                if let (Instr::Call { function, .. }, true) = (instr, is_outside) {
                    pending.push(function.index());
                }
            }
        }
    }
    runs_once
}

/// For each instruction of a function, whether it is to be lowered without branches.
pub fn compact_instructions(function: &Function, runs_once: bool) -> Vec<bool> {
    let len = function.code.len();
    if runs_once && len >= LEAST_INSTRUCTIONS { outside_loops(function) } else { vec![false; len] }
}

/// An instruction can repeat only if some jump goes back over it.
fn outside_loops(function: &Function) -> Vec<bool> {
    let (mut is_outside, mut earliest_target) = (vec![true; function.code.len()], usize::MAX);
    for (index, instr) in function.code.iter().enumerate().rev() {
        instr.for_each_target(|label| earliest_target = earliest_target.min(label.0 as usize));
        is_outside[index] = earliest_target > index;
    }
    is_outside
}
