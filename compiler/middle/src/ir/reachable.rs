//! The functions that a run can reach. A method counts if its type is made and its selector is called.

use zyn_bytecode::{FunctionId, Slot, TypeId};

use super::{Const, Op, Unit};

/// In rising order.
pub fn reachable_functions(unit: &Unit) -> Vec<FunctionId> {
    let mut search = Search {
        is_made: vec![false; unit.types.len()],
        waiting: vec![Some(Vec::new()); unit.selectors.len()],
        pending: [Unit::ENTRY].into_iter().chain(unit.cleanup).collect(),
    };
    let mut is_used = vec![false; unit.functions.len()];
    while let Some(id) = search.pending.pop() {
        if std::mem::replace(&mut is_used[id.index()], true) {
            continue;
        }
        let function = &unit.functions[id.index()];
        for inst in function.insts() {
            match inst.op {
                Op::Call(callee) => search.pending.push(callee),
                Op::CallMethod(selector) => {
                    search.pending.extend(search.waiting[selector.index()].take().into_iter().flatten())
                }
                Op::New(ty) => search.make(ty, unit),
                _ => {}
            }
        }
        for value in function.blocks.iter().flat_map(|block| block.uses()) {
            if let Some(Const::Object(_, Slot::Ref(ty))) = function.as_constant(value) {
                search.make(ty, unit);
            }
        }
    }
    (0..).zip(is_used).filter(|pair| pair.1).map(|pair| FunctionId(pair.0)).collect()
}

struct Search {
    is_made: Vec<bool>,
    /// For a selector that has not been called yet, the methods that a call would reach.
    waiting: Vec<Option<Vec<FunctionId>>>,
    pending: Vec<FunctionId>,
}

impl Search {
    fn make(&mut self, ty: TypeId, unit: &Unit) {
        if !std::mem::replace(&mut self.is_made[ty.index()], true) {
            for &(selector, function) in &unit.types[ty.index()].methods {
                self.waiting[selector.index()].as_mut().unwrap_or(&mut self.pending).push(function);
            }
        }
    }
}
