//! Objects that stand for a plugin's Rust value, such as an open file.
//!
//! One is a `Finalized` object whose finalizer holds the value's place in a table. When its last
//! reference goes, the value is dropped there and then, and no destructor is queued. Bytecode cannot
//! reach a finalizer, so it can neither forge such an object nor outlive its value.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use zyn_bytecode::{ObjectKind, TypeId};

use crate::{Finalizer, Heap, Object, Stop};

#[derive(Default)]
pub(crate) struct Hosted {
    values: Vec<Option<Rc<dyn Any>>>,
    vacant: Vec<usize>,
}

impl<'h> Object<'h> {
    /// A new object that owns `value`. Fails unless the type is `Finalized` and has no fields.
    pub fn hosting(heap: &'h Heap, ty: TypeId, value: Rc<dyn Any>) -> Result<Object<'h>, Stop> {
        let info = heap.type_info(ty);
        if info.kind != ObjectKind::Finalized || !info.slots.is_empty() {
            return Err(Stop::wrong_type());
        }
        // SAFETY: the type has no fields to write, and the new object's count goes to the handle.
        let object = unsafe { Object::owned(heap, heap.new_object(ty)?) };
        heap.weigh_hosted();
        let Hosted { values, vacant } = &mut *heap.hosted.borrow_mut();
        let place = vacant.pop().unwrap_or_else(|| {
            values.push(None);
            values.len() - 1
        });
        values[place] = Some(value);
        // SAFETY: a `Finalized` object ends in a finalizer.
        unsafe { info.finalizer(object.raw).write(Finalizer::hosting(place)) };
        Ok(object)
    }

    /// The value that [`hosting`](Self::hosting) gave it. Fails for any other object or type.
    #[inline]
    pub fn hosted<X: Any>(&self) -> Result<Rc<X>, Stop> {
        let info = self.heap.type_info(self.require_type()?);
        // SAFETY: the handle keeps the object alive, and a `Finalized` one ends in a finalizer.
        let place = (info.kind == ObjectKind::Finalized).then(|| unsafe { *info.finalizer(self.raw) });
        let value = place.and_then(|finalizer| self.heap.hosted.borrow().values[finalizer.place()?].clone());
        value.and_then(|value| value.downcast().ok()).ok_or_else(Stop::wrong_type)
    }
}

impl Heap {
    /// The value borrows nothing, so it holds no handle, and its `drop` cannot come back into the heap.
    pub(crate) fn drop_hosted(&self, place: usize) {
        let Hosted { values, vacant } = &mut *self.hosted.borrow_mut();
        let value = values[place].take();
        vacant.push(place);
        // A release cannot fail, and must not unwind into an engine.
        _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
    }
}
