//! Sends an edge straight on when the block that it leads to only branches, and the edge's arguments
//! decide the branch. This is what makes an inlined `Option` or `bool` result free.

use super::fold;
use super::tidy::as_entered_with;
use crate::ir::{Block, BlockId, Edge, Exit, ExitKind, Function, Inst, Predecessors, Var};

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
