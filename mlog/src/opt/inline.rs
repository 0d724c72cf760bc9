//! Copies a function's body in place of a call.

use std::collections::HashMap;

use crate::ir::{Block, BlockId, Calls, Exit, Function, FunctionId, Inst, Program};

/// A function this small takes no more room than a call of it.
const TINY: usize = 3;

#[derive(Clone, Copy)]
pub struct CallSite {
    pub caller: FunctionId,
    pub block: BlockId,
    pub at: usize,
    pub callee: FunctionId,
}

/// Later calls come first, so that replacing one leaves the rest where they are.
pub fn call_sites(program: &Program) -> Vec<CallSite> {
    let mut sites = Vec::new();
    for (caller, function) in program.functions.iter().enumerate() {
        for (block, code) in function.blocks.iter().enumerate() {
            let calls = code.insts.iter().enumerate().filter_map(|(at, inst)| Some((at, inst.callee()?)));
            sites.extend(calls.map(|(at, callee)| CallSite { caller, block, at, callee }));
        }
    }
    sites.reverse();
    sites
}

/// Inlines what takes no more room that way, and what is `wanted` while the program stays under `most`.
pub fn inline_freely(program: &mut Program, most: usize, is_wanted: impl Fn(&Function) -> bool) {
    let calls = Calls::of(program);
    for callee in calls.callers_first().into_iter().skip(1).rev().filter(|&id| !calls.is_recursive(id)) {
        let sites: Vec<_> = call_sites(program).into_iter().filter(|site| site.callee == callee).collect();
        let (function, total) =
            (&program.functions[callee], program.functions.iter().map(Function::size).sum::<usize>());
        let fits = total + sites.len() * function.size() <= most;
        if sites.len() == 1 || function.size() <= TINY || fits && is_wanted(function) {
            let body = std::mem::take(&mut program.functions[callee].blocks);
            sites.into_iter().for_each(|site| splice(program, site, &body));
        }
    }
}

/// Replaces a call with these blocks, whose locals get new names. A return goes on after the call.
pub fn splice(program: &mut Program, CallSite { caller, block, at, .. }: CallSite, body: &[Block]) {
    let first = program.functions[caller].blocks.len();
    let code = &mut program.functions[caller].blocks[block];
    let (rest, call) = (code.insts.split_off(at + 1), code.insts.pop());
    let site = call.and_then(|call: Inst| call.site);
    let after =
        Block { insts: rest, exit: std::mem::replace(&mut code.exit, Exit::Jump(first)), ..code.clone() };
    let mut names = HashMap::new();
    for mut copy in body.iter().cloned() {
        copy.rename(|var| match program[var].is_shared {
            true => var,
            false => *names.entry(var).or_insert_with(|| program.local_like(var)),
        });
        copy.exit.targets_mut().iter_mut().for_each(|target| *target += first);
        if copy.exit == Exit::Return {
            copy.exit = Exit::Jump(first + body.len());
        }
        copy.locate_at(site);
        program.functions[caller].add(copy);
    }
    program.functions[caller].add(after);
}
