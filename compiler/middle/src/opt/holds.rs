//! Keeps a caller's values alive through an inlined call that may never return.
//!
//! Once the callee's tests are folded, the code after the call may be out of reach, and with it each `KeepAlive`
//! that says when a value is dropped. So every loop and panic of the callee holds what the caller still needs.

use hashbrown::HashMap;

use crate::ir::{Block, BlockId, ExitKind, Function, LiveSet, Liveness, Op, Predecessors, Values};

pub fn times_drops(function: &Function) -> bool {
    function.insts().any(|inst| inst.op == Op::KeepAlive)
}

/// It panics or closes a loop. Each path that never returns has such a block.
pub fn may_not_return(id: BlockId, block: &Block) -> bool {
    block.exit.kind == ExitKind::Panic || block.exit.edges.iter().any(|edge| edge.to <= id)
}

pub fn always_returns(function: &Function) -> bool {
    !function.block_ids().any(|id| may_not_return(id, &function[id]))
}

/// For each of these instructions, the references that exist before it and are needed after it.
pub fn live_across(
    function: &Function,
    sites: impl Iterator<Item = (BlockId, usize)>,
) -> HashMap<(BlockId, usize), Values> {
    let mut found: HashMap<_, _> = sites.map(|site| (site, Values::new())).collect();
    if found.is_empty() {
        return found;
    }
    let is_counted = |value| function.is_counted(value);
    let liveness = Liveness::of(function, &Predecessors::of(function), is_counted);
    let mut live = LiveSet::new(function);
    for id in function.block_ids() {
        live.clear();
        let needed = liveness.after(function, id).chain(function[id].exit.uses());
        needed.filter(|&value| is_counted(value)).for_each(|value| _ = live.insert(value));
        for (position, inst) in function[id].insts.iter().enumerate().rev() {
            inst.results.iter().for_each(|&result| _ = live.remove(result));
            if let Some(held) = found.get_mut(&(id, position)) {
                held.extend(live.members());
            }
            inst.args.iter().filter(|&&arg| is_counted(arg)).for_each(|&arg| _ = live.insert(arg));
        }
    }
    found
}
