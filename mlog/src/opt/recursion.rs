//! Saves recursive calls, which are dear: each moves its live variables to the stack and back.

use super::inline::{call_sites, splice};
use crate::ir::{Block, Calls, ENTRY, Exit, Function, FunctionId, Inst, Op, Program};

const MOST_COPIED: usize = 4;

fn is_short(block: &Block) -> bool {
    block.size() <= MOST_COPIED && block.insts.iter().all(Inst::is_arithmetic)
}

/// Gives each path of a recursive function a return of its own, which lays tail calls and early exits bare.
pub fn separate_returns(program: &mut Program) {
    let calls = Calls::of(program);
    for (_, function) in program.functions.iter_mut().enumerate().filter(|&(id, _)| calls.is_recursive(id)) {
        for id in (0..function.blocks.len()).rev() {
            if let Exit::Jump(target) = function.blocks[id].exit
                && function.blocks[target].exit == Exit::Return
                && is_short(&function.blocks[target])
            {
                let copy = function.add(function.blocks[target].clone());
                function.blocks[id].exit = Exit::Jump(copy);
            }
        }
    }
}

/// Where a function starts by testing for its base case, its callers make that test in its place.
pub fn hoist_base_cases(program: &mut Program) {
    let calls = Calls::of(program);
    for id in program.function_ids().into_iter().filter(|&id| calls.is_recursive(id)) {
        let blocks = &program.functions[id].blocks;
        let Exit::Branch(cond, args, targets) = blocks[ENTRY].exit else { continue };
        let is_base =
            |&arm: &usize| blocks[targets[arm]].exit == Exit::Return && is_short(&blocks[targets[arm]]);
        let is_private = blocks[ENTRY].insts.iter().flat_map(Inst::writes).all(|var| !program[var].is_shared);
        let Some(base) = (0..2).find(is_base).filter(|_| is_private && is_short(&blocks[ENTRY])) else {
            continue;
        };
        let call = Inst { op: Op::Call(id), dst: None, args: Vec::new(), site: None };
        let body = [
            Block {
                exit: Exit::Branch(cond, args, if base == 0 { [1, 2] } else { [2, 1] }),
                ..blocks[ENTRY].clone()
            },
            blocks[targets[base]].clone(),
            Block { insts: vec![call], exit: Exit::Return, ..Block::default() },
        ];
        program.functions[id].blocks[ENTRY].exit = Exit::Jump(targets[1 - base]);
        let sites = call_sites(program).into_iter().filter(|site| site.callee == id);
        sites.for_each(|site| splice(program, site, &body));
    }
}

pub fn loop_tail_calls(program: &mut Program) {
    for (id, function) in program.functions.iter_mut().enumerate() {
        let tails: Vec<_> =
            (0..function.blocks.len()).filter(|&block| is_tail_call(function, id, block)).collect();
        if tails.is_empty() {
            continue;
        }
        let start = function.blocks.len();
        for tail in tails {
            function.blocks[tail].insts.pop();
            function.blocks[tail].exit = Exit::Jump(start);
        }
        let entry = std::mem::replace(
            &mut function.blocks[ENTRY],
            Block { exit: Exit::Jump(start), ..Block::default() },
        );
        function.add(entry);
    }
}

fn is_tail_call(function: &Function, id: FunctionId, block: usize) -> bool {
    let block = &function.blocks[block];
    let returns = match block.exit {
        Exit::Jump(next) => {
            function.blocks[next].insts.is_empty() && function.blocks[next].exit == Exit::Return
        }
        _ => block.exit == Exit::Return,
    };
    returns && block.insts.last().and_then(Inst::callee) == Some(id)
}
