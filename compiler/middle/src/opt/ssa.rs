//! Replaces variables with values and block parameters.
//!
//! Every use of a variable must follow one of its `Set`s without passing the start of the block that
//! dominates them all. Parameters are then needed only below that block, which keeps their number
//! near the size of the code that the variable is used in.

use crate::ir::{Aliases, BlockId, Const, Dominators, Function, Op, Predecessors, Value, Var};

pub fn convert(function: &mut Function) {
    function.sort_blocks();
    if function.vars.is_empty() {
        return;
    }
    let predecessors = Predecessors::of(function);
    let dominators = Dominators::of(function, &predecessors);
    let merged = add_parameters(function, &predecessors, &dominators);
    rename(function, &dominators, &merged);
    function.vars.clear();
}

/// Gives, for each block, the variables that its new last parameters stand for.
fn add_parameters(
    function: &mut Function,
    predecessors: &Predecessors,
    dominators: &Dominators,
) -> Vec<Vec<Var>> {
    let mut frontiers = vec![Vec::new(); function.blocks.len()];
    let mut setters = vec![Vec::new(); function.vars.len()];
    for id in function.block_ids() {
        for mut runner in predecessors.blocks(id) {
            while runner != dominators.parent(id) && frontiers[runner.index()].last() != Some(&id) {
                frontiers[runner.index()].push(id);
                runner = dominators.parent(runner);
            }
        }
        for inst in &function[id].insts {
            if let Op::Set(var) = inst.op
                && setters[var.index()].last() != Some(&id)
            {
                setters[var.index()].push(id);
            }
        }
    }
    let mut merged: Vec<Vec<Var>> = vec![Vec::new(); function.blocks.len()];
    for (index, mut pending) in setters.into_iter().enumerate() {
        let var = Var::from_index(index);
        let Some(mut top) = pending.first().copied() else { continue };
        for &setter in &pending {
            while !dominators.dominates(top, setter) {
                top = dominators.parent(top);
            }
        }
        while let Some(setter) = pending.pop() {
            for &join in &frontiers[setter.index()] {
                if join != top && dominators.dominates(top, join) && merged[join.index()].last() != Some(&var)
                {
                    merged[join.index()].push(var);
                    let param = function.new_value(function.vars[index]);
                    function[join].params.push(param);
                    pending.push(join);
                }
            }
        }
    }
    merged
}

fn rename(function: &mut Function, dominators: &Dominators, merged: &[Vec<Var>]) {
    let slots = function.vars.clone();
    let mut current: Vec<Value> =
        slots.into_iter().map(|slot| function.constant(Const::zero(slot))).collect();
    let mut undo: Vec<(BlockId, Var, Value)> = Vec::new();
    let mut aliases = Aliases::default();
    for id in dominators.preorder() {
        while let Some((_, var, old)) = undo.pop_if(|change| !dominators.dominates(change.0, id)) {
            current[var.index()] = old;
        }
        let block = &mut function[id];
        for (&var, &param) in merged[id.index()].iter().rev().zip(block.params.iter().rev()) {
            undo.push((id, var, std::mem::replace(&mut current[var.index()], param)));
        }
        block.insts.retain_mut(|inst| {
            aliases.update(&mut inst.args);
            match inst.op {
                Op::Get(var) => aliases.set(inst.results[0], current[var.index()]),
                Op::Set(var) => {
                    undo.push((id, var, std::mem::replace(&mut current[var.index()], inst.args[0])))
                }
                _ => return true,
            }
            false
        });
        aliases.update(block.exit.uses_mut());
        for edge in &mut block.exit.edges {
            edge.args.extend(merged[edge.to.index()].iter().map(|var| current[var.index()]));
        }
    }
}
