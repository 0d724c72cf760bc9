//! A generational mark and sweep that never moves an object.
//!
//! Marks stay, and a marked object is old. A young collection marks from the roots and from the old objects
//! that were written to, and sweeps only the blocks handed out since the last one. A full collection changes
//! the colour that counts as marked. Counted objects that can hold an instance are marked too, but are freed
//! by their counts, which a swept instance gives up.

use hashbrown::HashSet;

use super::Frames;
use crate::{Header, Heap, Ref, Role};

pub(crate) struct Tracer {
    /// One of the two bits of [`Header::COLOURS`].
    colour: u32,
    /// Old objects that may hold young ones.
    pub remembered: HashSet<Ref>,
    /// The instances whose destructors have not been queued. The first `old_finalized` are old.
    pub finalized: Vec<Ref>,
    old_finalized: usize,
    pinned: Vec<Ref>,
    /// These two are kept for their allocations.
    pending: Vec<Ref>,
    young: Vec<Ref>,
}

impl Default for Tracer {
    fn default() -> Tracer {
        let (remembered, finalized, old_finalized, pinned, pending, young) = Default::default();
        let colour = 1 << Header::COLOURS.trailing_zeros();
        Tracer { colour, remembered, finalized, old_finalized, pinned, pending, young }
    }
}

struct Marker<'h> {
    heap: &'h Heap,
    colour: u32,
    pending: &'h mut Vec<Ref>,
    steps: usize,
}

impl Marker<'_> {
    #[inline(always)]
    fn shade(colour: u32, pending: &mut Vec<Ref>, object: Ref, header: &mut Header) {
        if header.ty & colour == 0 {
            header.ty = header.ty & !Header::COLOURS | colour | Header::WATCHED;
            pending.push(object);
        }
    }

    /// # Safety
    /// It is null or alive.
    unsafe fn root(&mut self, object: Ref) {
        self.steps += 1;
        // SAFETY: a live object starts with a header.
        unsafe {
            if !object.is_null() && self.heap.type_of(object).role != Role::Plain {
                Marker::shade(self.colour, self.pending, object, &mut *object.header());
            }
        }
    }

    /// Returns the number of objects and elements that it looked at.
    ///
    /// # Safety
    /// The pending objects are alive.
    unsafe fn finish(&mut self) -> usize {
        let mut steps = 0;
        while let Some(object) = self.pending.pop() {
            let shade = |child, header: &mut Header| Marker::shade(self.colour, self.pending, child, header);
            // SAFETY: what a live object holds is alive.
            steps += unsafe { self.heap.for_each_followed(object, shade) };
        }
        steps
    }
}

impl Heap {
    /// The write barrier. See [`Roles::barriers`](crate::Roles::barriers).
    ///
    /// # Safety
    /// The object is alive, and has the flag [`Header::WATCHED`].
    #[inline(never)]
    pub unsafe fn note_write(&self, holder: Ref) {
        // SAFETY: a live object starts with a header.
        unsafe { (*holder.header()).ty ^= Header::WATCHED | Header::REMEMBERED };
        self.pacing.tracer.borrow_mut().remembered.insert(holder);
    }

    /// Makes these the roots that the host holds, in place of those before.
    ///
    /// # Safety
    /// Each is null, or stays alive until it is replaced.
    pub unsafe fn pin(&self, objects: impl Iterator<Item = Ref>) {
        self.pacing.tracer.borrow_mut().pinned.splice(.., objects);
    }

    pub(super) fn doom_traced(&self) {
        let mut all = std::mem::take(&mut self.pacing.tracer.borrow_mut().finalized);
        self.pacing.tracer.borrow_mut().old_finalized = 0;
        // SAFETY: these await their destructors, so no sweep has freed them, and they have no counts.
        unsafe { self.doom_all(&mut all) };
    }

    /// Returns the number of steps that would be taken again if it were repeated.
    ///
    /// # Safety
    /// Every object is whole, and `roots` misses no reference from outside the heap.
    pub(super) unsafe fn trace(&self, is_full: bool, roots: Frames) -> usize {
        self.blocks.gather();
        // SAFETY: by the barrier, an old object that holds a young one is remembered. So what is not marked
        // cannot be reached.
        unsafe {
            let (colour, mut steps) = self.mark(is_full, roots);
            let mut young = std::mem::take(&mut self.pacing.tracer.borrow_mut().young);
            self.blocks.swap_young(&mut young);
            let for_each_dead = |visit: &dyn Fn(Ref)| {
                let if_dead = |object: Ref| {
                    if (*object.header()).ty & (Header::LISTED | colour) == Header::LISTED {
                        visit(object);
                    }
                };
                match is_full {
                    true => self.blocks.for_each_listed(if_dead),
                    false => young.iter().rev().copied().map(if_dead).map(|()| 0).sum(),
                }
            };
            // A release reads the headers of dead instances, so none goes before all have let go.
            if self.traced_hold_counts || self.has_weak() {
                for_each_dead(&|object| {
                    self.forget_if_noted(object);
                    self.clear_fields(object, &self.type_of(object).counted);
                });
            }
            steps += for_each_dead(&|object| self.blocks.sweep(object, self.type_of(object).size));
            self.pacing.tracer.borrow_mut().young = young;
            steps
        }
    }

    unsafe fn mark(&self, is_full: bool, roots: Frames) -> (u32, usize) {
        let Tracer { colour, remembered, finalized, old_finalized, pinned, pending, .. } =
            &mut *self.pacing.tracer.borrow_mut();
        if is_full {
            (*colour, *old_finalized) = (*colour ^ Header::COLOURS, 0);
        }
        let mut marker = Marker { heap: self, colour: *colour, pending, steps: 0 };
        // SAFETY: roots are alive. So are remembered objects, since freeing one takes it out of the set.
        unsafe {
            for holder in remembered.drain() {
                (*holder.header()).ty ^= Header::WATCHED | Header::REMEMBERED;
                if !is_full {
                    let shade =
                        |child, header: &mut Header| Marker::shade(*colour, marker.pending, child, header);
                    marker.steps += self.for_each_followed(holder, shade);
                }
            }
            let frames = roots(&mut |object| marker.root(object));
            pinned.iter().for_each(|&object| marker.root(object));
            self.for_each_doomed(|object| marker.root(object));
            let marked = marker.finish();

            let is_dead = |object: &mut Ref| (*object.header()).ty & *colour == 0;
            let mut dead: Vec<Ref> = finalized.extract_if(*old_finalized.., is_dead).collect();
            *old_finalized = finalized.len();
            dead.iter().for_each(|&object| marker.root(object));
            marker.finish();
            self.doom_all(&mut dead);
            (*colour, frames + marker.steps + if is_full { marked } else { 0 })
        }
    }
}
