//! Moves what does not change out of loops.

use super::effects::Effects;
use super::numbering::loop_writes;
use crate::ir::{
    Block, BlockId, Dominators, Edge, Exit, Function, Inst, Location, Loops, Op, Predecessors, Values,
};

/// Gives each loop one block that is its only way in and leads nowhere else. Returns whether there are loops.
pub fn add_preheaders(function: &mut Function) -> bool {
    let predecessors = Predecessors::of(function);
    let headers: Vec<BlockId> = function.block_ids().filter(|&id| predecessors.is_loop_header(id)).collect();
    for &header in &headers {
        let params: Values = (function[header].params.clone().iter())
            .map(|&param| function.new_value(function.slot(param)))
            .collect();
        let exit = Exit::jump(Edge { to: header, args: params.clone() });
        let preheader = function.new_block(Block { params, insts: Vec::new(), exit });
        for &(from, position) in predecessors.edges(header).iter().filter(|edge| edge.0 < header) {
            function[from].exit.edges[position as usize].to = preheader;
        }
    }
    function.sort_blocks();
    !headers.is_empty()
}

pub fn hoist(function: &mut Function, effects: &Effects) {
    let predecessors = Predecessors::of(function);
    let dominators = Dominators::of(function, &predecessors);
    let loops = Loops::of(function, &predecessors);
    let written = loop_writes(function, &loops, effects);
    let mut homes = function.defining_blocks();
    let each_turn: Vec<Option<BlockId>> =
        function.block_ids().map(|id| last_of_each_turn(id, &predecessors, &dominators)).collect();

    for id in function.block_ids().filter(|&id| loops.depth(id) > 0) {
        // So far the block has done nothing that could be seen before a panic.
        let mut is_quiet = true;
        function.rewrite_block(id, |function, inst, kept| {
            let mut destination = id;
            for header in loops.around(id) {
                let is_invariant = inst.args.iter().all(|arg| !loops.contains(header, homes[arg.index()]))
                    && effects
                        .changing_input(inst.op)
                        .is_none_or(|class| written[header.index()] >> class.bucket() & 1 == 0);
                let pays =
                    each_turn[header.index()].is_some_and(|last| dominators.dominates(destination, last));
                let runs_first = destination == header && is_quiet;
                if !(is_invariant
                    && pays
                    && (can_speculate(function, &inst) || runs_first && only_reads(inst.op)))
                {
                    break;
                }
                destination = dominators.parent(header);
            }
            if destination == id {
                is_quiet &= can_speculate(function, &inst)
                    || matches!(inst.op, Op::Load(_) | Op::Len(_) | Op::MakeUnique);
                kept.push(inst);
            } else {
                inst.results.iter().for_each(|result| homes[result.index()] = destination);
                function[destination].insts.push(inst);
            }
        });
    }
}

/// Whether it is harmless to run where the program would not have.
fn can_speculate(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Load(Location::Global(_)) => true,
        Op::Load(Location::Field(..)) | Op::Len(_) => function.values[inst.args[0].index()].never_null,
        _ => function.is_total(inst),
    }
}

/// The last block that every turn of a loop goes through.
pub fn last_of_each_turn(
    header: BlockId,
    predecessors: &Predecessors,
    dominators: &Dominators,
) -> Option<BlockId> {
    predecessors.latches(header).reduce(|a, b| dominators.common(a, b))
}

pub fn only_reads(op: Op) -> bool {
    matches!(
        op,
        Op::Int(_)
            | Op::Unary(_)
            | Op::Load(_)
            | Op::Len(_)
            | Op::CheckIndex(_)
            | Op::Cast(_)
            | Op::PanicIf(_)
    )
}
