//! What a run did with memory.

use std::cell::Cell;
use std::time::Duration;

use crate::{Heap, Ref};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Instances, closures, boxes, strings and collections.
    pub allocations: u64,
    pub frees: u64,
    /// The counts that the program's own instructions added.
    pub retains: u64,
    pub instance_retains: u64,
    pub collections: u64,
    pub full_collections: u64,
    pub longest_pause: Duration,
    pub peak_bytes: usize,
}

#[derive(Default)]
pub(crate) struct Tallies {
    /// The objects that were alive when counting began.
    before: Cell<Option<usize>>,
    pub allocations: Cell<u64>,
    retains: Cell<u64>,
    instance_retains: Cell<u64>,
}

impl Heap {
    /// Asks engines to make every object and add every count where the heap sees it. Code that they have
    /// already translated goes on as before.
    pub fn start_counting(&self) {
        self.tallies.before.set(Some(self.live_objects()));
        self.tallies.allocations.set(0);
    }

    pub fn is_counting(&self) -> bool {
        self.tallies.before.get().is_some()
    }

    /// # Safety
    /// It is null or alive.
    #[inline(never)]
    pub unsafe fn tally_retain(&self, object: Ref) {
        // SAFETY: a live object starts with a header.
        unsafe {
            if !object.is_null() && (*object.header()).count > 0 {
                let is_instance = self.type_of(object).kind.has_identity();
                self.tallies.retains.update(|count| count + 1);
                self.tallies.instance_retains.update(|count| count + u64::from(is_instance));
            }
        }
    }

    /// Since [`start_counting`](Self::start_counting).
    pub fn statistics(&self) -> Statistics {
        let Tallies { before, allocations, retains, instance_retains } = &self.tallies;
        let made = allocations.get() + before.get().unwrap_or(0) as u64;
        Statistics {
            allocations: allocations.get(),
            frees: made.saturating_sub(self.live_objects() as u64),
            retains: retains.get(),
            instance_retains: instance_retains.get(),
            collections: self.pacing.collections.get(),
            full_collections: self.pacing.full_collections.get(),
            longest_pause: self.pacing.longest_pause.get(),
            peak_bytes: self.blocks.budget.peak(),
        }
    }
}
