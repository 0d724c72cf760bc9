//! The functions that a run can reach. A method counts if its type is made and its selector is called.

use zyn_bytecode::{FunctionId, Slot, TypeId};

use super::{Const, Op, Unit};

/// Empties the functions, and drops the methods, that nothing can call. Lists those left, in order.
pub fn prune(unit: &mut Unit) -> Vec<FunctionId> {
    let used = reachable_functions(unit);
    unit.types.iter_mut().for_each(|ty| ty.methods.retain(|method| used.binary_search(&method.1).is_ok()));
    for (id, function) in (0..).zip(&mut unit.functions) {
        if used.binary_search(&FunctionId(id)).is_err() {
            *function = Default::default();
        }
    }
    used
}

fn reachable_functions(unit: &Unit) -> Vec<FunctionId> {
    let mut search = Search {
        is_made: vec![false; unit.types.len()],
        waiting: vec![Some(Vec::new()); unit.selectors.len()],
        pending: [Unit::ENTRY].into_iter().chain(unit.cleanup).chain(unit.roots.iter().copied()).collect(),
    };
    if unit.is_open {
        search.pending.extend(unit.types.iter().flat_map(|ty| &ty.methods).map(|method| method.1));
    }
    let mut is_used = vec![false; unit.functions.len()];
    let (mut constants, mut is_seen) = (Vec::new(), vec![false; unit.constants.len()]);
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
                // A plugin makes the values of its own types.
                Op::CallImport(import) => {
                    for slot in &unit.imports[import.index()].signature.results {
                        if let &Slot::Ref(ty) = slot {
                            search.make(ty, unit);
                        }
                    }
                }
                _ => {}
            }
        }
        for value in function.blocks.iter().flat_map(|block| block.uses()) {
            if let Some(Const::Object(id, _)) = function.as_constant(value) {
                constants.push(id);
            }
        }
        while let Some(id) = constants.pop() {
            if !std::mem::replace(&mut is_seen[id.index()], true) {
                search.make(unit.constants[id.index()].ty(), unit);
                constants.extend(unit.constants[id.index()].parts());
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
