//! The globals of a task: copies of those that its code can reach, as they were when it was started.
//!
//! The compiler lets a task use only globals that are set once. So each is packed once in a run, and
//! unpacked once by each engine, however many tasks use it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use zyn_bytecode::{FunctionId, GlobalId, Module, TypeId};

use super::{Parcel, Pool, lock};
use crate::{Context, Object, Ref, Stop, globals_in_reach};

enum Value {
    Scalar(u64),
    Reference(Arc<Parcel>),
}

pub(super) struct Snapshot(Vec<(GlobalId, Value)>);

/// For globals of one context, the reference that was last seen there and the parcel that is its copy.
#[derive(Default)]
pub(super) struct Known(RefCell<HashMap<GlobalId, (u64, Arc<Parcel>)>>);

/// A function, and the types of the objects that it is given.
type Start = (FunctionId, Vec<TypeId>);

#[derive(Default)]
pub(super) struct Reach(Mutex<HashMap<Start, Arc<[GlobalId]>>>);

impl Known {
    pub fn forget(&self) {
        self.0.take();
    }

    fn get(&self, global: GlobalId, bits: u64) -> Option<Arc<Parcel>> {
        self.0.borrow().get(&global).filter(|known| known.0 == bits).map(|known| known.1.clone())
    }
}

pub(super) fn in_reach(
    context: &Context,
    pool: &Pool,
    function: FunctionId,
    job: &Parcel,
) -> Result<Snapshot, Stop> {
    let module = pool.blueprint.module();
    let mut start = (function, job.records.clone());
    loop {
        let search = || globals_in_reach(module, function, &start.1).into();
        let globals = lock(&pool.reach.0).entry(start.clone()).or_insert_with(search).clone();
        let copy = |&global: &GlobalId| Ok((global, value_of(context, module, global)?));
        let values = globals.iter().map(copy).collect::<Result<Vec<_>, Stop>>()?;
        // A global may hold closures, whose code reaches further.
        let (known, types) = (start.1.len(), &mut start.1);
        for (_, value) in &values {
            if let Value::Reference(parcel) = value {
                types.extend(&parcel.records);
            }
        }
        types.sort_unstable();
        types.dedup();
        if types.len() == known {
            return Ok(Snapshot(values));
        }
    }
}

fn value_of(context: &Context, module: &Module, global: GlobalId) -> Result<Value, Stop> {
    // SAFETY: it is the address of a word that only this thread uses.
    let bits = unsafe { *context.global(global) };
    if !module.globals[global.index()].is_ref() {
        return Ok(Value::Scalar(bits));
    }
    let known = &context.local().globals;
    if let Some(parcel) = known.get(global, bits) {
        return Ok(Value::Reference(parcel));
    }
    // SAFETY: the global holds null or a count, and no script runs meanwhile.
    let parcel = context.pack(&unsafe { Object::borrowed(context.heap(), Ref::from_bits(bits)) })?;
    known.0.borrow_mut().insert(global, (bits, parcel.clone()));
    Ok(Value::Reference(parcel))
}

impl Snapshot {
    pub fn install(&self, context: &mut Context) -> Result<(), Stop> {
        let (local, heap) = (context.local(), context.heap());
        for (global, value) in &self.0 {
            let place = context.global(*global);
            // SAFETY: no code runs in an exclusive context. The value came from the same global of the same
            // module, so it is of the right kind and type.
            unsafe {
                match value {
                    Value::Scalar(bits) => *place = *bits,
                    Value::Reference(parcel) => {
                        if local.globals.get(*global, *place).is_none_or(|known| !Arc::ptr_eq(&known, parcel))
                        {
                            let bits = parcel.unpack(heap, &local.family)?.into_raw().bits();
                            heap.release(Ref::from_bits(place.replace(bits)));
                            local.globals.0.borrow_mut().insert(*global, (bits, parcel.clone()));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
