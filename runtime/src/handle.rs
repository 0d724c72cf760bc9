//! The handle that the typed ones are built on: a reference that knows whether it owns a count.

use std::mem::ManuallyDrop;

use zyn_bytecode::{Slot, TypeId};

use crate::{Heap, Ref, Stop};

/// Null or an object of any type. It releases the count that it owns when it is dropped.
pub struct Object<'h> {
    pub(crate) raw: Ref,
    pub(crate) heap: &'h Heap,
    pub(crate) owned: bool,
}

impl<'h> Object<'h> {
    #[inline]
    pub fn null(heap: &'h Heap) -> Object<'h> {
        Object { raw: Ref::NULL, heap, owned: false }
    }

    /// # Safety
    /// `raw` is null or immortal, or the caller hands over a count of an object in this heap.
    #[inline]
    pub unsafe fn owned(heap: &'h Heap, raw: Ref) -> Object<'h> {
        Object { raw, heap, owned: true }
    }

    /// # Safety
    /// `raw` is null, or an object in this heap that stays alive for as long as the handle does.
    #[inline]
    pub unsafe fn borrowed(heap: &'h Heap, raw: Ref) -> Object<'h> {
        Object { raw, heap, owned: false }
    }

    #[inline]
    pub fn heap(&self) -> &'h Heap {
        self.heap
    }

    /// The address, which is also the identity of an instance.
    #[inline]
    pub fn as_raw(&self) -> Ref {
        self.raw
    }

    /// A reference that owns a count.
    #[inline]
    pub fn into_raw(self) -> Ref {
        let this = ManuallyDrop::new(self);
        if !this.owned {
            // SAFETY: the handle keeps the object alive.
            unsafe { this.raw.retain() };
        }
        this.raw
    }

    /// `None` for null.
    #[inline]
    pub fn type_id(&self) -> Option<TypeId> {
        // SAFETY: the handle keeps the object alive.
        (!self.raw.is_null()).then(|| unsafe { self.raw.type_id() })
    }

    /// Whether a slot of this kind may hold it.
    #[inline]
    pub fn fits(&self, slot: Slot) -> bool {
        match slot {
            Slot::Ref(ty) => self.type_id().is_none_or(|actual| actual == ty),
            other => other == Slot::Any,
        }
    }

    #[inline]
    pub(crate) fn require_type(&self) -> Result<TypeId, Stop> {
        self.type_id().ok_or_else(Stop::null)
    }
}

impl Clone for Object<'_> {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: this handle keeps the object alive, and the new one owns the new count.
        unsafe { self.raw.retain() };
        Object { raw: self.raw, heap: self.heap, owned: true }
    }
}

impl Drop for Object<'_> {
    /// This is small enough to be inlined on cold paths too. A call that took the handle's address there
    /// would keep it in memory on every path.
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        unsafe extern "C" fn release(heap: &Heap, object: Ref) {
            // SAFETY: the caller owns a count.
            unsafe { heap.release(object) }
        }
        if self.owned {
            // SAFETY: the handle owns a count.
            unsafe { release(self.heap, self.raw) }
        }
    }
}
