//! The objects that await their destructors.
//!
//! A release never runs script code: it leaves a `Finalized` object here, with one count. Compiled
//! code takes it, calls its destructor and releases it again, which then frees it. The queue is a
//! stack, so that what a destructor dooms is dealt with before the rest.

use std::cmp::Reverse;

use zyn_bytecode::ObjectKind;

use crate::{Heap, Object, Ref, TypeInfo};

#[derive(Default)]
pub(crate) struct Doomed {
    /// Doomed since the last `doomed_next`, oldest first.
    fresh: Vec<Ref>,
    /// The next one last.
    stack: Vec<Ref>,
}

impl Heap {
    /// Takes over the object's last count, unless it has been here before.
    ///
    /// # Safety
    /// The object is `Finalized`, and the caller owns its only count.
    #[inline(never)]
    pub(crate) unsafe fn doom(&self, object: Ref, info: &TypeInfo) -> bool {
        // SAFETY: such an object ends in a finalizer.
        let finalizer = unsafe { &mut *info.finalizer(object) };
        if let Some(place) = finalizer.place() {
            self.drop_hosted(place);
            return false;
        }
        if finalizer.has_run() {
            return false;
        }
        finalizer.mark_run();
        self.doomed.borrow_mut().fresh.push(object);
        true
    }

    /// # Safety
    /// The object is alive.
    pub(crate) unsafe fn awaits_destructor(&self, object: Ref) -> bool {
        // SAFETY: a `Finalized` object ends in a finalizer.
        unsafe {
            let info = self.type_of(object);
            info.kind == ObjectKind::Finalized && !(*info.finalizer(object)).has_run()
        }
    }

    /// Queues instances that a collector found dead together, the newest first.
    ///
    /// # Safety
    /// Each has fields and awaits its destructor, and the caller hands over a count of each.
    pub(crate) unsafe fn doom_all(&self, objects: &mut [Ref]) {
        // SAFETY: they are live `Finalized` objects.
        unsafe {
            self.newest_first(objects);
            for &object in objects.iter() {
                self.void_ticket(object);
                self.doom(object, self.type_of(object));
            }
        }
    }

    unsafe fn newest_first(&self, objects: &mut [Ref]) {
        // SAFETY: the callers pass live `Finalized` objects.
        objects.sort_by_key(|&object| Reverse(unsafe { (*self.type_of(object).finalizer(object)).serial() }));
    }

    pub(crate) fn for_each_doomed(&self, visit: impl FnMut(Ref)) {
        let Doomed { fresh, stack } = &*self.doomed.borrow();
        fresh.iter().chain(stack).copied().for_each(visit);
    }

    pub fn has_doomed(&self) -> bool {
        let Doomed { fresh, stack } = &*self.doomed.borrow();
        !fresh.is_empty() || !stack.is_empty()
    }

    /// The height of the queue, without the freshly doomed.
    pub fn doomed_mark(&self) -> usize {
        self.doomed.borrow().stack.len()
    }

    /// Puts the freshly doomed on top, the first doomed uppermost, and pops an object above `mark`.
    pub fn doomed_next(&self, mark: usize) -> Option<Object<'_>> {
        let Doomed { fresh, stack } = &mut *self.doomed.borrow_mut();
        stack.extend(fresh.drain(..).rev());
        let object = if stack.len() > mark { stack.pop()? } else { return None };
        // SAFETY: the queue owned a count.
        Some(unsafe { Object::owned(self, object) })
    }

    /// Runs a collection, and orders what that dooms newest first, so that no order depends on addresses.
    pub(crate) fn dooming_in_order(&self, collection: impl FnOnce()) {
        let earlier = self.doomed.borrow().fresh.len();
        collection();
        // SAFETY: the queue holds live `Finalized` objects.
        unsafe { self.newest_first(&mut self.doomed.borrow_mut().fresh[earlier..]) };
    }

    /// Makes the whole queue freshly doomed, the newest object first, as is done after a panic.
    pub fn order_doomed(&self) {
        let Doomed { fresh, stack } = &mut *self.doomed.borrow_mut();
        fresh.append(stack);
        // SAFETY: the queue holds live `Finalized` objects.
        unsafe { self.newest_first(fresh) };
    }

    /// Frees the queued objects without their destructors.
    pub fn discard_doomed(&self) {
        while self.doomed_next(0).is_some() {}
    }
}
