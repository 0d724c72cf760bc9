//! Decides, for each `mut` argument in shared memory, whether it can be moved out for the call.
//! If the callee could reach the same place another way it must find the old value there.

use zyn_bytecode::{GlobalId, Slot};

use super::effects::{ClassSet, Effects};
use crate::ir::{Location, Op, Unit};

pub fn settle(unit: &mut Unit, effects: &Effects) {
    let mut roots = ClassSet::default();
    for (global, _) in (0..).map(GlobalId).zip(&unit.globals).filter(|it| it.1.is_ref() && *it.1 != Slot::STR)
    {
        roots.insert(effects.class(Location::Global(global)));
    }
    let blocks = unit.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for inst in blocks.flat_map(|block| &mut block.insts) {
        if let Op::Lend(place, index) = inst.op {
            let loan = unit.loans[index as usize];
            let is_reachable = effects.callee(loan.callee).is_none_or(|callee| {
                // Else only a closure or a global could lead from the part back to the whole.
                let is_cut_off = loan.is_alone
                    && matches!(loan.guard, Location::Field(..))
                    && !callee.calls_methods
                    && !callee.reaches.overlaps(&roots);
                callee.reaches.contains(effects.class(loan.guard)) && !is_cut_off
            });
            inst.op = if is_reachable { Op::Load(place) } else { Op::Take(place) };
        }
    }
}
