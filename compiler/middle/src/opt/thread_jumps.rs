//! Sends an edge straight on when the block that it leads to only branches, and the edge's arguments
//! decide the branch. This is what makes an inlined `Option` or `bool` result free.

use super::fold;
use super::tidy::as_entered_with;
use crate::ir::{Block, BlockId, Edge, Exit, ExitKind, Function, Inst, Op, Predecessors, Var};

const MOST_PARAMS: usize = 32;

/// Leaves variables behind if it returns true: a bypassed block no longer dominates the uses of its
/// parameters.
pub fn thread(function: &mut Function) -> bool {
    let only_branches = |block: &Block| {
        block.insts.is_empty()
            && matches!(block.exit.kind, ExitKind::Branch(_))
            && block.params.len() <= MOST_PARAMS
            && block.exit.args.iter().any(|arg| block.params.contains(arg))
    };
    if !function.blocks.iter().any(only_branches) {
        return false;
    }
    let predecessors = Predecessors::of(function);
    let mut shortcuts = Vec::new();
    for id in
        function.block_ids().filter(|&id| only_branches(&function[id]) && !predecessors.is_loop_header(id))
    {
        let block = &function[id];
        let ExitKind::Branch(test) = block.exit.kind else { continue };
        for &(from, position) in predecessors.edges(id) {
            let args = &function[from].exit.edges[position as usize].args;
            let tested = as_entered_with(block, args, &block.exit.args);
            if let Some(holds) = fold::condition(function, test, tested[0], tested[1]) {
                let taken = &block.exit.edges[usize::from(!holds)];
                let onward = Edge { to: taken.to, args: as_entered_with(block, args, &taken.args) };
                shortcuts.push((from, position as usize, id, onward));
            }
        }
    }
    if shortcuts.is_empty() {
        return false;
    }

    let mut variables: Vec<Option<(Var, BlockId)>> = vec![None; function.values.len()];
    for (from, position, bypassed, onward) in shortcuts {
        let mut insts = Vec::new();
        for (index, param) in function[bypassed].params.clone().into_iter().enumerate() {
            let (var, _) = *variables[param.index()].get_or_insert_with(|| {
                let var = function.new_var(function.slot(param));
                function[bypassed].insts.push(Inst::set(var, param));
                (var, bypassed)
            });
            insts.push(Inst::set(var, function[from].exit.edges[position].args[index]));
        }
        let detour = function.new_block(Block { insts, exit: Exit::jump(onward), ..Block::default() });
        function[from].exit.edges[position] = Edge::plain(detour);
    }
    read_through_variables(function, &variables);
    true
}

/// Where a block starts by comparing a parameter that it needs for nothing else, and every edge passes a
/// constant, has the edges pass the outcome. That lets the -1, 0 or 1 of an inlined ordering be threaded.
pub fn compare_on_edges(function: &mut Function) -> bool {
    let starts_so = |block: &Block| {
        block.insts.first().is_some_and(|inst| {
            matches!(inst.op, Op::Compare(_)) && inst.args.iter().any(|arg| block.params.contains(arg))
        })
    };
    if !function.blocks.iter().skip(1).any(starts_so) {
        return false;
    }
    let (predecessors, uses, mut has_changed) = (Predecessors::of(function), function.use_counts(), false);
    for id in function.block_ids().skip(1) {
        let block = &function[id];
        let Some((inst, Op::Compare(test))) = block.insts.first().map(|inst| (inst, inst.op)) else {
            continue;
        };
        let Some(position) =
            block.params.iter().position(|param| inst.args.contains(param) && uses[param.index()] == 1)
        else {
            continue;
        };
        let outcome = |&(from, edge): &(BlockId, u32)| {
            let tested = as_entered_with(block, &function[from].exit.edges[edge as usize].args, &inst.args);
            fold::condition(function, test, tested[0], tested[1])
        };
        let Some(outcomes) = predecessors.edges(id).iter().map(outcome).collect::<Option<Vec<bool>>>() else {
            continue;
        };
        function[id].params[position] = function[id].insts.remove(0).results[0];
        for (&(from, edge), holds) in predecessors.edges(id).iter().zip(outcomes) {
            function[from].exit.edges[edge as usize].args[position] = function.int(holds.into());
        }
        has_changed = true;
    }
    has_changed
}

/// Replaces each use of a value outside its own block with a read of its variable at that block's start.
pub fn read_through_variables(function: &mut Function, variables: &[Option<(Var, BlockId)>]) {
    for id in function.block_ids() {
        let mut block = std::mem::take(&mut function[id]);
        let mut reads = Vec::new();
        for value in block.uses_mut() {
            if let Some(&Some((var, home))) = variables.get(value.index())
                && home != id
            {
                *value = function.get(var, &mut reads);
            }
        }
        block.insts.splice(0..0, reads);
        function[id] = block;
    }
}
