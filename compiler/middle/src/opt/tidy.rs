//! Cleans up the flow graph after a pass, and leaves its blocks sorted.

use super::dead_code;
use crate::ir::{
    Aliases, Block, BlockId, Edge, Exit, ExitKind, Function, Inst, Op, Predecessors, Value, Values,
};

/// A block that only returns is copied to where it is jumped to, up to this many values.
const MOST_COPIED_RESULTS: usize = 16;

pub fn tidy(function: &mut Function) {
    function.sort_blocks();
    let predecessors = Predecessors::of(function);
    if function.blocks.len() == 1 {
        return dead_code::remove(function, &predecessors);
    }
    remove_constant_params(function, &predecessors);
    dead_code::remove(function, &predecessors);
    bypass_empty_blocks(function);
    function.sort_blocks();
    if merge_straight_lines(function) {
        function.sort_blocks();
    }
}

/// Removes parameters that get the same value on every edge.
fn remove_constant_params(function: &mut Function, predecessors: &Predecessors) {
    let mut aliases = Aliases::default();
    let mut is_replaced = vec![false; function.values.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for id in function.block_ids().skip(1) {
            for (position, &param) in function[id].params.iter().enumerate() {
                if is_replaced[param.index()] {
                    continue;
                }
                let edges = predecessors.edges(id).iter();
                let args = edges.map(|&(from, edge)| function[from].exit.edges[edge as usize].args[position]);
                let mut others = args.map(|arg| aliases.resolve(arg)).filter(|&arg| arg != param);
                if let Some(only) = others.next()
                    && others.all(|arg| arg == only)
                {
                    drop(others);
                    aliases.set(param, only);
                    (is_replaced[param.index()], has_changed) = (true, true);
                }
            }
        }
    }
    for id in function.block_ids() {
        dead_code::drop_params(function, predecessors, id, |param| is_replaced[param.index()]);
    }
    aliases.apply(function);
}

/// What `values` of `block` are when it is entered with `args`.
pub fn as_entered_with(block: &Block, args: &[Value], values: &[Value]) -> Values {
    let resolve =
        |value: &Value| block.params.iter().position(|param| param == value).map_or(*value, |at| args[at]);
    values.iter().map(resolve).collect()
}

/// Sends edges past blocks that do nothing, and turns a branch around a panic into one instruction.
fn bypass_empty_blocks(function: &mut Function) {
    let uses = function.use_counts();
    let is_empty: Vec<bool> = (function.blocks.iter())
        .map(|block| {
            block.insts.is_empty() && block.params.len() <= MOST_COPIED_RESULTS && {
                let own_uses =
                    |param: &Value| block.exit.uses().filter(|value| value == param).count() as u32;
                block.params.iter().all(|param| uses[param.index()] == own_uses(param))
            }
        })
        .collect();
    for id in function.block_ids().rev() {
        let mut exit = std::mem::take(&mut function[id].exit);
        for edge in exit.edges.iter_mut().filter(|edge| edge.to > id && is_empty[edge.to.index()]) {
            let target = &function[edge.to];
            if let (ExitKind::Jump, true) = (target.exit.kind, target.insts.is_empty()) {
                edge.args = as_entered_with(target, &edge.args, &target.exit.edges[0].args);
                edge.to = target.exit.edges[0].to;
            }
        }
        if let ExitKind::Branch(_) = exit.kind {
            exit = simplify_branch(function, id, &exit).map_or(exit, Exit::jump);
        }
        if let (ExitKind::Jump, Some(edge)) = (exit.kind, exit.edges.first())
            && let target = &function[edge.to]
            && edge.to > id
            && is_empty[edge.to.index()]
            && target.insts.is_empty()
            && target.exit.kind == ExitKind::Return
            && target.exit.args.len() <= MOST_COPIED_RESULTS
        {
            exit = Exit { args: as_entered_with(target, &edge.args, &target.exit.args), ..Exit::default() };
        }
        function[id].exit = exit;
    }
}

/// Gives the edge to take if the branch is no longer needed.
fn simplify_branch(function: &mut Function, id: BlockId, exit: &Exit) -> Option<Edge> {
    let (ExitKind::Branch(test), [yes, no], &[a, b]) = (exit.kind, &exit.edges[..], &exit.args[..]) else {
        return None;
    };
    if yes.to == no.to && yes.args == no.args {
        return Some(yes.clone());
    }
    for (failing, passing, (test, a, b)) in [(yes, no, (test, a, b)), (no, yes, test.negated(a, b))] {
        let target = &function[failing.to];
        let only_panics =
            target.exit.kind == ExitKind::Panic && target.insts.iter().all(|inst| inst.op == Op::KeepAlive);
        if failing.to > id && only_panics {
            let message = as_entered_with(target, &failing.args, &target.exit.args)[0];
            let check = Inst::new(Op::PanicIf(test), &[a, b, message], &[], target.exit.origin);
            // The other way may hold nothing, if this panic is the only end of a loop.
            let held = |hold: &Inst| Inst {
                args: as_entered_with(target, &failing.args, &hold.args),
                ..hold.clone()
            };
            let insts: Vec<Inst> = [check].into_iter().chain(target.insts.iter().map(held)).collect();
            function[id].insts.extend(insts);
            return Some(passing.clone());
        }
    }
    None
}

/// Returns whether there was one.
fn merge_straight_lines(function: &mut Function) -> bool {
    let mut entries = vec![0_u32; function.blocks.len()];
    function.blocks.iter().flat_map(|block| &block.exit.edges).for_each(|edge| entries[edge.to.index()] += 1);
    let (mut aliases, mut has_merged) = (Aliases::default(), false);
    for id in function.block_ids() {
        while function[id].exit.kind == ExitKind::Jump && entries[function[id].exit.edges[0].to.index()] == 1
        {
            let edge = function[id].exit.edges.remove(0);
            let mut next = std::mem::take(&mut function[edge.to]);
            next.params.iter().zip(edge.args).for_each(|(&param, arg)| aliases.set(param, arg));
            function[id].insts.append(&mut next.insts);
            (function[id].exit, has_merged) = (next.exit, true);
        }
    }
    aliases.apply(function);
    has_merged
}
