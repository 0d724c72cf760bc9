//! Decides, for each `mut` argument in shared memory, whether it can be moved out for the call.
//! If the callee could reach the same place another way it must find the old value there.

use super::effects::Effects;
use crate::ir::{Op, Unit};

pub fn settle(unit: &mut Unit, effects: &Effects) {
    let blocks = unit.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for inst in blocks.flat_map(|block| &mut block.insts) {
        if let Op::Lend(place, index) = inst.op {
            let loan = unit.loans[index as usize];
            let guard = effects.class(loan.guard);
            let is_reachable =
                effects.callee(loan.callee).is_none_or(|callee| callee.reaches.contains(guard));
            inst.op = if is_reachable { Op::Load(place) } else { Op::Take(place) };
        }
    }
}
