//! What the contexts of one program have in common for as long as it lives.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, Weak};

use super::{MAIN, lock};
use crate::{Context, Heap, OutOfMemory};

/// The memory that all heaps and parcels of a program hold, if that is limited.
pub(crate) struct Ledger {
    limit: usize,
    held: AtomicUsize,
}

impl Ledger {
    pub fn charge(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let add = |held: usize| held.checked_add(bytes).filter(|&held| held <= self.limit);
        self.held.fetch_update(Relaxed, Relaxed, add).map(drop).map_err(|_| OutOfMemory)
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        self.held.load(Relaxed).saturating_add(bytes) <= self.limit
    }

    /// From now on the heap draws on it, and so does what the heap holds already.
    pub fn admit(self: &Arc<Ledger>, heap: &Heap) {
        self.held.fetch_add(heap.held(), Relaxed);
        _ = heap.blocks.budget.ledger.set(self.clone());
    }

    pub fn refund(&self, bytes: usize) {
        self.held.fetch_sub(bytes, Relaxed);
    }
}

/// Holds a value that was made after it, and so may be part of a cycle.
pub(super) trait Knot: Send + Sync {
    fn untie(&self);
}

pub(super) struct Family {
    pub ledger: Option<Arc<Ledger>>,
    latest_task: AtomicU64,
    knots: Mutex<Vec<Weak<dyn Knot>>>,
    leaks: AtomicUsize,
}

impl Family {
    pub fn new(main: &Context) -> Arc<Family> {
        let ledger =
            main.terms().max_memory.map(|limit| Arc::new(Ledger { limit, held: AtomicUsize::new(0) }));
        ledger.iter().for_each(|ledger| ledger.admit(main.heap()));
        let (knots, leaks) = Default::default();
        Arc::new(Family { ledger, latest_task: AtomicU64::new(MAIN), knots, leaks })
    }

    pub fn new_task_number(&self) -> u64 {
        self.latest_task.fetch_add(1, Relaxed) + 1
    }

    pub fn charge(&self, bytes: usize) -> Result<(), OutOfMemory> {
        self.ledger.as_ref().map_or(Ok(()), |ledger| ledger.charge(bytes))
    }

    pub fn refund(&self, bytes: usize) {
        self.ledger.iter().for_each(|ledger| ledger.refund(bytes));
    }

    pub fn add_knot(&self, knot: Weak<dyn Knot>) {
        let mut knots = lock(&self.knots);
        let len = knots.len();
        if len == knots.capacity() {
            knots.retain(|knot| knot.strong_count() > 0);
            let kept = knots.len();
            knots.reserve(kept);
        }
        knots.push(knot);
    }

    pub fn break_cycles(&self) {
        let knots = std::mem::take(&mut *lock(&self.knots));
        knots.iter().filter_map(Weak::upgrade).for_each(|knot| knot.untie());
    }

    pub fn add_leaks(&self, objects: usize) {
        self.leaks.fetch_add(objects, Relaxed);
    }

    pub fn leaks(&self) -> usize {
        self.leaks.load(Relaxed)
    }
}
