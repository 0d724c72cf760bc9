//! Finds the cycles that nothing else holds, by trial deletion.
//!
//! Starting from every tracked instance, it takes away the counts that the objects reached give each other.
//! One that still has a count is held from outside, and is live with all that it reaches. That needs no
//! roots, and no work when a count changes.

use crate::{Header, Heap, Ref};

/// On an object whose references have been taken away from their counts.
const SUSPECT: u32 = Header::COLOURS;

fn is_suspect(header: &Header) -> bool {
    header.ty & SUSPECT != 0
}

impl Heap {
    /// Returns the number of steps that it took.
    ///
    /// # Safety
    /// Every object is whole, and every reference in one owns a count.
    pub(super) unsafe fn collect_cycles(&self) -> usize {
        // SAFETY: nothing is freed until all counts are right again. What is then still a suspect is held
        // by suspects alone.
        unsafe {
            let (mut suspects, steps) = self.take_inner_counts();
            let mut pending = Vec::new();
            let is_suspect = |object: &Ref| is_suspect(&*object.header());
            for &object in &suspects {
                if is_suspect(&object) && (*object.header()).count > 0 {
                    self.acquit(object, &mut pending);
                }
            }
            suspects.retain(is_suspect);

            // A destructor may use all that its instance reaches, so that waits for the next collection.
            let mut finalized: Vec<Ref> =
                suspects.iter().copied().filter(|&object| self.awaits_destructor(object)).collect();
            for &object in &finalized {
                (*object.header()).count += 1;
                if is_suspect(&object) {
                    self.acquit(object, &mut pending);
                }
            }
            suspects.retain(is_suspect);
            self.dooming_in_order(|| {
                self.doom_all(&mut finalized);
                self.free_suspects(suspects);
            });
            steps
        }
    }

    unsafe fn take_inner_counts(&self) -> (Vec<Ref>, usize) {
        let (mut suspects, mut done) = (Vec::new(), 0);
        let mut steps = 0;
        // SAFETY: the heap lists live objects. An immortal has no count to take, and is left out.
        let blocks = self.blocks.for_each_listed(|start| unsafe {
            let suspect = |object: Ref, header: &mut Header, suspects: &mut Vec<Ref>| {
                if !is_suspect(header) && header.count > 0 {
                    header.ty |= SUSPECT;
                    suspects.push(object);
                }
            };
            suspect(start, &mut *start.header(), &mut suspects);
            while let Some(&object) = suspects.get(done) {
                done += 1;
                steps += self.for_each_followed(object, |child, header| {
                    suspect(child, header, &mut suspects);
                    header.count -= i32::from(is_suspect(header));
                });
            }
        });
        (suspects, steps + blocks)
    }

    /// Clears a suspect and all that it reaches, and gives back their counts.
    unsafe fn acquit(&self, object: Ref, pending: &mut Vec<Ref>) {
        // SAFETY: an acquitted object has a count, so one with none that is no suspect is an immortal.
        unsafe {
            (*object.header()).ty &= !SUSPECT;
            pending.push(object);
            while let Some(object) = pending.pop() {
                self.for_each_followed(object, |child, header| {
                    header.count += i32::from(is_suspect(header) || header.count > 0);
                    if is_suspect(header) {
                        header.ty &= !SUSPECT;
                        pending.push(child);
                    }
                });
            }
        }
    }

    /// Every cycle passes through an instance, so emptying those lets ordinary releases do the rest.
    unsafe fn free_suspects(&self, mut suspects: Vec<Ref>) {
        // SAFETY: the counts are made right first, and each instance gets one more while it is emptied.
        unsafe {
            for &object in &suspects {
                self.for_each_followed(object, |_, header| {
                    header.count += i32::from(is_suspect(header) || header.count > 0);
                });
            }
            suspects.retain(|&object| {
                (*object.header()).ty &= !SUSPECT;
                self.type_of(object).kind.has_identity()
            });
            suspects.iter().for_each(|object| object.retain());
            suspects.iter().for_each(|&object| self.clear_fields(object, &self.type_of(object).refs));
            suspects.iter().for_each(|&object| self.release(object));
        }
    }
}
