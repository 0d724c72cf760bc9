//! When to collect. `cycles` serves counted instances and `tracing` those without counts.
//!
//! Tracing starts only where an engine makes an instance, or when no code runs. So it never meets a
//! half-made object or a plugin's handle.

mod cycles;
mod tracing;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use zyn_bytecode::TypeId;

pub(crate) use tracing::Tracer;

use crate::{Context, Header, Heap, OutOfMemory, Ref, Role, Sequence, TypeInfo};

/// The growth between two searches for cycles, and between two full tracings, is what was live after the
/// first, and at least this.
const LEAST_GROWTH: usize = 4 << 20;
/// Small enough for the processor's cache.
const NURSERY_BYTES: usize = 1 << 20;
/// The nursery grows by this for each root or old slot that a collection had to look at.
const BYTES_PER_STEP: usize = 32;
/// Under stress, a collection of more steps than this is not repeated at once.
const STRESS_STEPS: usize = 2048;
/// Under stress, one collection in this many is a full one.
const STRESS_PERIOD: u64 = 4;
/// What a plugin's value is taken to weigh, since it may hold something as scarce as an open file.
const HOSTED_BYTES: usize = 16 << 10;

/// Gives each reference that a frame of the running code owns, and returns the number of frames.
pub type Frames<'a> = &'a dyn Fn(&mut dyn FnMut(Ref)) -> usize;

#[derive(Default)]
pub(crate) struct Pacing {
    pub is_stressed: Cell<bool>,
    /// The next tracing is a full one if this much is in use after the one before it.
    full_at: Cell<usize>,
    wants_young: Cell<bool>,
    pub collections: Cell<u64>,
    pub full_collections: Cell<u64>,
    pub longest_pause: Cell<Duration>,
    pub tracer: RefCell<Tracer>,
}

impl Context {
    /// [`Heap::new_object`] for an engine, which may collect first.
    ///
    /// # Safety
    /// The type has fields, and `frames` misses no reference that running code or the host owns.
    #[inline]
    pub unsafe fn new_object(&self, ty: TypeId, frames: Frames) -> Result<Ref, OutOfMemory> {
        let heap = self.heap();
        // SAFETY: the same promises.
        unsafe {
            if !heap.type_info(ty).role.is_listed() {
                return heap.new_object(ty);
            }
            if heap.blocks.budget.is_due() {
                self.collect(frames, false);
            }
            heap.new_object(ty).or_else(|OutOfMemory| {
                heap.blocks.budget.hit_limit.set(false);
                self.collect(frames, true);
                heap.new_object(ty)
            })
        }
    }

    /// Frees all that the globals do not reach, and queues the destructors that this makes due.
    pub fn collect_all(&mut self) {
        let budget = &self.heap().blocks.budget;
        // Freeing one cycle can drop the last outside reference to another.
        while self.heap().has_listed {
            self.heap().blocks.gather();
            let before = budget.issued();
            // SAFETY: while the context is exclusive, there are no frames and no handles.
            unsafe { self.collect(&|_| 0, true) };
            if budget.issued() == before || self.heap().roles.has_traced() {
                break;
            }
        }
    }

    /// Queues the destructors of the cycles that nothing holds, if instances are counted.
    pub fn doom_cycles(&self) {
        if self.heap().tracks_finalized {
            // SAFETY: counted instances need no roots, and a safe caller keeps every count right.
            unsafe { self.collect(&|_| 0, true) };
        }
    }

    /// Queues the destructors that no count will bring about, as a program ends. Those of traced instances
    /// all go at once, so that each still finds the globals set. Says whether any destructor is due.
    pub fn doom_the_rest(&mut self) -> bool {
        self.collect_all();
        self.heap().doom_traced();
        self.heap().has_doomed()
    }

    #[cold]
    unsafe fn collect(&self, frames: Frames, must_be_full: bool) {
        let (heap, start) = (self.heap(), Instant::now());
        let (pacing, budget) = (&heap.pacing, &heap.blocks.budget);
        let is_full = must_be_full || !heap.roles.has_traced() || !pacing.wants_young.get();
        // SAFETY: these are all the roots, and every object is whole.
        let steps = unsafe {
            match heap.roles.has_traced() {
                true => heap.trace(is_full, &|visit| frames(visit) + self.visit_roots(is_full, visit)),
                false => heap.collect_cycles(),
            }
        };
        heap.blocks.gather();

        let growth = budget.issued().max(LEAST_GROWTH).min(budget.headroom());
        if is_full {
            pacing.full_at.set(budget.issued() + growth);
            pacing.full_collections.update(|count| count + 1);
        }
        pacing.collections.update(|count| count + 1);
        let is_stressed = pacing.is_stressed.get();
        let is_turn =
            is_stressed && steps <= STRESS_STEPS && pacing.collections.get().is_multiple_of(STRESS_PERIOD);
        pacing.wants_young.set(budget.issued() < pacing.full_at.get() && !is_turn);
        budget.collect_after(match heap.roles.has_traced() {
            _ if is_stressed => steps.saturating_sub(STRESS_STEPS) * BYTES_PER_STEP / 4,
            true if is_full => NURSERY_BYTES.min(growth),
            true => NURSERY_BYTES.max(steps * BYTES_PER_STEP).min(growth),
            false => growth.max(steps),
        });
        pacing.longest_pause.update(|longest| longest.max(start.elapsed()));
    }
}

impl Heap {
    pub(crate) fn start_pacing(&self) {
        let budget = &self.blocks.budget;
        let bytes = if self.roles.has_traced() { NURSERY_BYTES } else { LEAST_GROWTH };
        if self.has_listed {
            budget.collect_after(bytes.min(budget.headroom()).min(budget.until_due()));
        }
    }

    /// From now on, collects whenever an instance that a collector looks after is made.
    pub fn stress(&self) {
        self.pacing.is_stressed.set(true);
        if self.has_listed {
            self.blocks.gather();
            self.blocks.budget.collect_after(0);
        }
    }

    /// Brings collections forward for a new value of a plugin.
    pub(crate) fn weigh_hosted(&self) {
        if self.has_listed {
            self.blocks.hasten(HOSTED_BYTES);
            self.pacing.full_at.update(|bytes| bytes.saturating_sub(HOSTED_BYTES));
        }
    }

    /// Visits what an object holds that a collector follows. Returns the number of elements.
    ///
    /// # Safety
    /// The object is alive, and so is all that it holds.
    #[inline(always)]
    unsafe fn for_each_followed(&self, object: Ref, mut visit: impl FnMut(Ref, &mut Header)) -> usize {
        // SAFETY: the fields, or the first `len` elements, are initialised. Headers are lent one at a time.
        unsafe {
            let info: &TypeInfo = self.type_of(object);
            let (first, len) = match info.kind.has_fields() {
                true => (object.field(0).cast::<u8>(), 1),
                false => {
                    let Sequence { data, len, .. } = *object.sequence();
                    (data, if info.followed.is_empty() { 0 } else { len })
                }
            };
            for element in 0..len {
                let slots = first.add(element * info.size).cast::<u64>();
                for &at in &info.followed {
                    let child = Ref::from_bits(*slots.add(at as usize));
                    if !child.is_null() && self.type_of(child).role != Role::Plain {
                        visit(child, &mut *child.header());
                    }
                }
            }
            len
        }
    }

    /// Releases what some of an object's fields hold, and leaves them null.
    ///
    /// # Safety
    /// The object has these fields, outlasts their release, and is out of every script's reach.
    unsafe fn clear_fields(&self, object: Ref, fields: &[u32]) {
        // SAFETY: each field owns a count.
        fields
            .iter()
            .for_each(|&at| unsafe { self.release(Ref::from_bits(object.field(at as usize).replace(0))) });
    }
}
