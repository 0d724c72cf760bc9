//! Freeing: depth first, by field and element, which is the order in which destructors run. It recurses
//! only a few levels, and below them goes on with a worklist, so a list of any length can go.

use zyn_bytecode::ObjectKind;

use crate::{Header, Heap, Ref, Sequence, TypeInfo};

const MOST_DEPTH: u32 = 48;
/// A table knows its address.
const NOTED: u32 = Header::WEAKLY_HELD | Header::REMEMBERED;

/// Empty between releases; kept for its allocations.
#[derive(Default)]
pub(crate) struct Worklist {
    /// Counts still to give up, the next one last.
    pending: Vec<Ref>,
    /// The half-released sequences among `pending`, each with its next element.
    cursors: Vec<(Ref, usize)>,
}

impl Worklist {
    /// Defers the references among `slots` but for the first, which it returns.
    #[inline(always)]
    unsafe fn defer(&mut self, info: &TypeInfo, slots: *const u64) -> Ref {
        let mut first = Ref::NULL;
        for &at in info.refs.iter().rev() {
            // SAFETY: the caller passes the slots of an object or an element of this type.
            let child = Ref::from_bits(unsafe { *slots.add(at as usize) });
            if !child.is_null() {
                if !first.is_null() {
                    self.pending.push(first);
                }
                first = child;
            }
        }
        first
    }
}

impl Heap {
    /// Gives up a count.
    ///
    /// # Safety
    /// It is null or immortal, or the caller owns a count.
    #[inline(always)]
    pub unsafe fn release(&self, object: Ref) {
        // SAFETY: the caller owns the count, which is the last if `destroy` gets it.
        unsafe {
            if object.release_or_last() {
                self.destroy(object);
            }
        }
    }

    /// Frees an object and whatever only it kept alive. One that awaits its destructor is queued.
    ///
    /// # Safety
    /// The caller owns its only count.
    #[inline(never)]
    pub unsafe fn destroy(&self, object: Ref) {
        // SAFETY: the same promise.
        unsafe { self.destroy_within(object, MOST_DEPTH) }
    }

    #[inline(always)]
    unsafe fn destroy_within(&self, object: Ref, depth: u32) {
        // SAFETY: the caller owns the only count.
        unsafe {
            let info = self.type_of(object);
            if !info.is_leaf || object.has_any(NOTED) {
                self.destroy_holder(object, depth);
            } else if info.kind.has_fields() {
                self.blocks.give_back_to(object.0.cast(), info.size, info.list);
            } else {
                self.free_sequence(object, info);
            }
        }
    }

    #[inline(never)]
    unsafe fn destroy_holder(&self, object: Ref, depth: u32) {
        // SAFETY: the object has no owner left, so its references are ours to release, and nothing that this
        // frees can reach it.
        unsafe {
            let info = self.type_of(object);
            if depth == 0 || info.kind == ObjectKind::Finalized || object.has_any(NOTED) {
                return self.destroy_by_worklist(object);
            }
            let release_all = |slots: *const u64| {
                for &at in &info.refs {
                    let child = Ref::from_bits(*slots.add(at as usize));
                    if child.release_or_last() {
                        self.destroy_within(child, depth - 1);
                    }
                }
            };
            if info.kind.has_fields() {
                release_all(object.field(0));
                return self.blocks.give_back_to(object.0.cast(), info.size, info.list);
            }
            let Sequence { len, data, .. } = *object.sequence();
            (0..len).for_each(|element| release_all(data.add(element * info.size).cast()));
            self.free_sequence(object, info);
        }
    }

    #[inline(never)]
    unsafe fn destroy_by_worklist(&self, mut object: Ref) {
        // SAFETY: nothing below comes back here, so this is the only borrow of the worklist.
        // Each reference that is released was owned by an object that has no owner left.
        unsafe {
            let work = &mut *self.worklist.get();
            loop {
                object = self.dismantle(object, work);
                while !object.release_or_last() {
                    let Some(next) = work.pending.pop() else { return };
                    object = next;
                }
            }
        }
    }

    /// Takes an object that is going out of the tables that know its address.
    ///
    /// # Safety
    /// It has not been freed yet.
    #[inline(always)]
    pub(crate) unsafe fn forget_if_noted(&self, object: Ref) {
        #[cold]
        fn forget(heap: &Heap, object: Ref, flags: u32) {
            heap.void_ticket(object);
            if flags & Header::REMEMBERED != 0 {
                heap.pacing.tracer.borrow_mut().remembered.remove(&object);
            }
        }
        // SAFETY: it still has its header.
        let flags = unsafe { &mut (*object.header()).ty };
        if *flags & NOTED != 0 {
            forget(self, object, std::mem::replace(flags, *flags & !NOTED));
        }
    }

    /// Takes one step in freeing an object, and returns the next reference to release, or null.
    #[inline(always)]
    unsafe fn dismantle(&self, object: Ref, work: &mut Worklist) -> Ref {
        // SAFETY: the caller owns the object's only count, and its slots are read before its block goes.
        unsafe {
            let info = self.type_of(object);
            self.forget_if_noted(object);
            if info.kind.has_fields() {
                if info.kind == ObjectKind::Finalized && self.doom(object, info) {
                    return Ref::NULL;
                }
                let first = work.defer(info, object.field(0));
                self.blocks.give_back_to(object.0.cast(), info.size, info.list);
                return first;
            }
            if !info.refs.is_empty() {
                let Sequence { len, data, .. } = *object.sequence();
                let next = work.cursors.pop_if(|cursor| cursor.0 == object).map_or(0, |cursor| cursor.1);
                if next < len {
                    work.cursors.push((object, next + 1));
                    work.pending.push(object);
                    return work.defer(info, data.add(next * info.size).cast());
                }
            }
            self.free_sequence(object, info);
            Ref::NULL
        }
    }
}
