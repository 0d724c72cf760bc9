//! The accounts of a heap: how much it holds, how much it may, and when the next collection is due.

use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::OutOfMemory;
use crate::tasks::Ledger;

pub(crate) struct Budget {
    /// The bytes that may still be asked of the allocator. Freeing gives none back.
    pub allowance: Cell<usize>,
    /// What the allocator has given and not had back, with what was charged.
    held: Cell<usize>,
    peak: Cell<usize>,
    pub limit: Cell<usize>,
    pub hit_limit: Cell<bool>,
    /// The bytes that are in use or on a free list.
    issued: Cell<usize>,
    /// Zero from when a collection is due until it has run.
    due_at: Cell<usize>,
    /// Shared with the heaps of tasks, under a limit.
    pub ledger: OnceCell<Arc<Ledger>>,
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.refund(self.held());
    }
}

impl Default for Budget {
    fn default() -> Budget {
        let (held, peak, hit_limit, issued, ledger) = Default::default();
        let [allowance, limit, due_at] = [usize::MAX; 3].map(Cell::new);
        Budget { allowance, held, peak, limit, hit_limit, issued, due_at, ledger }
    }
}

impl Budget {
    /// Makes a request of the allocator for a block that replaces one of `old` bytes, if the limits let it.
    pub fn ask(
        &self,
        bytes: usize,
        old: usize,
        request: impl FnOnce() -> *mut u8,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        self.allowance.set(self.allowance.get().checked_sub(bytes).ok_or(OutOfMemory)?);
        self.charge(bytes - old)?;
        NonNull::new(request()).ok_or(OutOfMemory).inspect_err(|_| self.refund(bytes - old))
    }

    pub fn charge(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let held = self.held.get().checked_add(bytes).ok_or(OutOfMemory)?;
        if held > self.limit.get() || self.ledger.get().is_some_and(|ledger| ledger.charge(bytes).is_err()) {
            self.hit_limit.set(true);
            return Err(OutOfMemory);
        }
        self.held.set(held);
        self.peak.update(|peak| peak.max(held));
        Ok(())
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        self.held.get().saturating_add(bytes) <= self.limit.get()
            && self.ledger.get().is_none_or(|ledger| ledger.has_room(bytes))
    }

    pub fn refund(&self, bytes: usize) {
        self.ledger.get().inspect(|ledger| ledger.refund(bytes.min(self.held())));
        self.held.update(|held| held.saturating_sub(bytes));
    }

    pub fn held(&self) -> usize {
        self.held.get()
    }

    pub fn peak(&self) -> usize {
        self.peak.get()
    }

    pub fn issued(&self) -> usize {
        self.issued.get()
    }

    /// Says whether this is what made a collection due.
    #[inline]
    pub fn issue(&self, bytes: usize) -> bool {
        self.issued.update(|issued| issued + bytes);
        self.issued.get() >= self.due_at.get() && self.due_at.replace(0) != 0
    }

    #[inline]
    pub fn withdraw(&self, bytes: usize) {
        self.issued.update(|issued| issued - bytes);
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.due_at.get() == 0
    }

    #[inline]
    pub fn until_due(&self) -> usize {
        self.due_at.get().saturating_sub(self.issued.get())
    }

    /// Makes the next collection due after that many more bytes.
    pub fn collect_after(&self, bytes: usize) {
        self.due_at.set(if bytes == 0 { 0 } else { self.issued.get().saturating_add(bytes) });
    }

    /// How much may be issued before the limit is near: half of what is left.
    pub fn headroom(&self) -> usize {
        let limit = self.limit.get();
        (limit.saturating_sub(self.issued.get()) / 2).max(limit / 64)
    }
}
