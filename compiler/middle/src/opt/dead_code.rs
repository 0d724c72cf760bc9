//! Removes instructions and block parameters that nothing needs, cycles of them included.

use crate::ir::{BlockId, Function, Inst, Op, Predecessors, Value};

#[derive(Clone, Copy)]
enum Definition {
    Given,
    Inst(BlockId, u32),
    Param(BlockId, u32),
}

/// `New` is not among these, since it may have a destructor. Scalar replacement removes the others.
fn is_removable(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Load(_) | Op::Len(_) | Op::Cast(_) | Op::MakeUnique => true,
        Op::NewArray(_) => {
            function.as_int(inst.args[0]).is_some_and(|capacity| (0..1 << 16).contains(&capacity))
        }
        _ => function.is_total(inst),
    }
}

pub fn remove(function: &mut Function, predecessors: &Predecessors) {
    let mut definitions = vec![Definition::Given; function.values.len()];
    let mut pending: Vec<Value> = Vec::new();
    for id in function.block_ids() {
        let block = &function[id];
        for (position, param) in (0..).zip(&block.params) {
            definitions[param.index()] = Definition::Param(id, position);
        }
        for (position, inst) in (0..).zip(&block.insts) {
            if is_removable(function, inst) {
                definitions[inst.results[0].index()] = Definition::Inst(id, position);
            } else {
                pending.extend(&inst.args);
            }
        }
        pending.extend(&block.exit.args);
    }
    pending.extend(&function.blocks[0].params);

    let mut is_needed = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_needed[value.index()], true) {
            continue;
        }
        match definitions[value.index()] {
            Definition::Given => {}
            Definition::Inst(id, position) => pending.extend(&function[id].insts[position as usize].args),
            Definition::Param(id, position) => pending.extend(
                (predecessors.edges(id).iter())
                    .map(|&(from, edge)| function[from].exit.edges[edge as usize].args[position as usize]),
            ),
        }
    }

    let is_dead =
        |value: Value| !is_needed[value.index()] && !matches!(definitions[value.index()], Definition::Given);
    for id in function.block_ids() {
        function[id].insts.retain(|inst| !inst.results.first().is_some_and(|&result| is_dead(result)));
        drop_params(function, predecessors, id, is_dead);
    }
}

pub fn drop_params(
    function: &mut Function,
    predecessors: &Predecessors,
    id: BlockId,
    goes: impl Fn(Value) -> bool,
) {
    if !function[id].params.iter().any(|&param| goes(param)) {
        return;
    }
    let params = function[id].params.clone();
    for &(from, edge) in predecessors.edges(id) {
        let args = &mut function[from].exit.edges[edge as usize].args;
        *args = args.iter().zip(&params).filter(|&(_, &param)| !goes(param)).map(|(&arg, _)| arg).collect();
    }
    function[id].params.retain(|param| !goes(*param));
}
