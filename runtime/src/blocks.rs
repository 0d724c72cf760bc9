//! Raw memory. Small blocks come from one free list for each size, which is refilled a run at a time
//! from chunks of the global allocator; larger ones go straight to that allocator.
//!
//! Taking and returning a small block keeps no tally. Refills do, and [`Blocks::gather`] makes that exact by
//! moving the free lists to a reserve, from which later refills draw. So collections are paced for nothing.
//!
//! Objects that a collector must be able to list have runs and free lists of their own. The first word of
//! a block there tells a header, whose top bit is set, from a link.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

use hashbrown::HashSet;

use crate::budget::Budget;
use crate::layout::WORD;
use crate::{Header, Ref};

/// The largest block that has a free list.
pub const SMALL_BYTES: usize = if cfg!(feature = "system-heap") { 0 } else { 256 };
/// A list is named by its offset in bytes: the size of its blocks, plus this for listed objects.
pub(crate) const TRACKED_LISTS: usize = SMALL_BYTES + WORD;
const LISTS: usize = 2 * TRACKED_LISTS / WORD;
const RUN_BYTES: usize = 2 << 10;
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

#[cfg(not(feature = "system-heap"))]
use std::alloc as backend;

#[cfg(feature = "system-heap")]
mod backend {
    use std::alloc::{GlobalAlloc, Layout, System};

    pub unsafe fn alloc(layout: Layout) -> *mut u8 {
        // SAFETY: the same contract as `std::alloc::alloc`.
        unsafe { System.alloc(layout) }
    }

    pub unsafe fn realloc(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the same contract as `std::alloc::realloc`.
        unsafe { System.realloc(block, layout, size) }
    }

    pub unsafe fn dealloc(block: *mut u8, layout: Layout) {
        // SAFETY: the same contract as `std::alloc::dealloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Free blocks of one size. The first word of each is the address of the next.
#[derive(Default)]
#[repr(transparent)]
struct List(Cell<u64>);

impl List {
    #[inline(always)]
    fn pop(&self) -> Option<NonNull<u8>> {
        let block = NonNull::new(Ref::from_bits(self.0.get()).0)?;
        // SAFETY: `push` left the link there.
        self.0.set(unsafe { block.cast().read() });
        Some(block.cast())
    }

    /// # Safety
    /// The block is free, and of this list's size.
    #[inline(always)]
    unsafe fn push(&self, block: *mut u8) {
        // SAFETY: every block has room for a word.
        unsafe { block.cast::<u64>().write(self.0.replace(Ref(block.cast()).bits())) }
    }

    fn blocks(&self) -> impl Iterator<Item = NonNull<u8>> {
        let rest = List(self.0.clone());
        std::iter::from_fn(move || rest.pop())
    }
}

/// Where the listed objects are.
#[derive(Default)]
struct Listed {
    /// Each with the size of its blocks.
    runs: Vec<(NonNull<u8>, usize)>,
    large: HashSet<Ref>,
    /// The blocks handed out since [`Blocks::swap_young`], if that is asked for. One may be here twice.
    young: Option<Vec<Ref>>,
}

/// All sizes are positive multiples of a word.
#[repr(C)]
pub(crate) struct Blocks {
    free: [List; LISTS],
    reserve: [List; LISTS],
    /// Each with the bytes that runs have taken from its start. New runs come from the last.
    chunks: RefCell<Vec<(NonNull<u8>, usize)>>,
    /// Blocks that are in use or on a list.
    made: Cell<usize>,
    listed: RefCell<Listed>,
    pub budget: Budget,
}

impl Blocks {
    pub fn new(notes_young: bool) -> Blocks {
        Blocks {
            free: [const { List(Cell::new(0)) }; _],
            reserve: [const { List(Cell::new(0)) }; _],
            chunks: RefCell::default(),
            made: Cell::new(0),
            listed: RefCell::new(Listed { young: notes_young.then(Vec::new), ..Listed::default() }),
            budget: Budget::default(),
        }
    }

    pub fn free_lists(&self) -> *mut *mut u8 {
        self.free.as_ptr().cast_mut().cast()
    }

    /// # Safety
    /// `list` names one.
    #[inline(always)]
    unsafe fn list(&self, list: usize) -> &List {
        // SAFETY: its name is its offset.
        unsafe { &*self.free.as_ptr().byte_add(list) }
    }

    /// A block from a free list, if there is one.
    ///
    /// # Safety
    /// `list` names one.
    #[inline(always)]
    pub unsafe fn take_small(&self, list: usize) -> Option<NonNull<u8>> {
        // SAFETY: the same promise.
        unsafe { self.list(list).pop() }
    }

    #[inline]
    pub fn take(&self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        debug_assert!(bytes > 0 && bytes.is_multiple_of(WORD));
        if bytes > SMALL_BYTES {
            return self.take_large(bytes);
        }
        // SAFETY: the size is small.
        unsafe { self.take_small(bytes) }.map_or_else(|| self.refill(bytes), Ok)
    }

    /// A block for a listed object, whose header must be written before the heap is used again.
    pub fn take_listed(&self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        if bytes <= SMALL_BYTES {
            let list = TRACKED_LISTS + bytes;
            return self.free[list / WORD].pop().map_or_else(|| self.refill(list), Ok);
        }
        let block = self.take_large(bytes)?;
        let Listed { large, young, .. } = &mut *self.listed.borrow_mut();
        large.insert(Ref(block.as_ptr().cast()));
        young.iter_mut().for_each(|young| young.push(Ref(block.as_ptr().cast())));
        Ok(block)
    }

    /// # Safety
    /// The block came from `take` with this size, and is not used again.
    #[inline(always)]
    pub unsafe fn give_back(&self, block: *mut u8, bytes: usize) {
        // SAFETY: such a block's list is named by its size.
        unsafe { self.give_back_to(block, bytes, bytes) }
    }

    /// # Safety
    /// The block was taken with this size, from this list if it is small, and is not used again.
    #[inline(always)]
    pub unsafe fn give_back_to(&self, block: *mut u8, bytes: usize, list: usize) {
        // SAFETY: the block is ours again.
        unsafe {
            if bytes > SMALL_BYTES {
                return self.give_back_large(block, bytes, list != bytes);
            }
            self.list(list).push(block);
        }
    }

    /// Gives the block of a listed object straight to the reserve.
    ///
    /// # Safety
    /// It came from `take_listed` with this size, and is not used again.
    #[inline]
    pub unsafe fn sweep(&self, object: Ref, bytes: usize) {
        // SAFETY: the block is ours again.
        unsafe {
            if bytes > SMALL_BYTES {
                return self.give_back_large(object.0.cast(), bytes, true);
            }
            self.reserve[(TRACKED_LISTS + bytes) / WORD].push(object.0.cast());
        }
        self.budget.withdraw(bytes);
    }

    /// Moves a block's contents to a larger one. On failure the old block stays as it was.
    ///
    /// # Safety
    /// As for `give_back`, and `new > old`.
    pub unsafe fn grow(&self, block: *mut u8, old: usize, new: usize) -> Result<NonNull<u8>, OutOfMemory> {
        // SAFETY: a large block came from the backend with this layout, and `layout` accepts the new size.
        unsafe {
            if old > SMALL_BYTES {
                let size = layout(new)?.size();
                self.make_room(new - old);
                let grown = self.budget.ask(new, old, || backend::realloc(block, known_layout(old), size))?;
                self.issue(new - old);
                return Ok(grown);
            }
            let grown = self.take(new)?;
            ptr::copy_nonoverlapping(block, grown.as_ptr(), old);
            self.give_back(block, old);
            Ok(grown)
        }
    }

    pub fn in_use(&self) -> usize {
        self.made.get() - self.free.iter().chain(&self.reserve).flat_map(List::blocks).count()
    }

    /// Empties the free lists into the reserve, after which what is issued is what is in use.
    pub fn gather(&self) {
        self.gather_from(0);
    }

    fn gather_from(&self, first: usize) {
        for (at, (free, reserve)) in self.free.iter().zip(&self.reserve).enumerate().skip(first / WORD) {
            while let Some(block) = free.pop() {
                // SAFETY: the two lists are of one size.
                unsafe { reserve.push(block.as_ptr()) };
                self.budget.withdraw(at * WORD % TRACKED_LISTS);
            }
        }
    }

    /// Once a collection is due, makes the next listed object take the slow path, where one can start.
    fn issue(&self, bytes: usize) {
        if self.budget.issue(bytes) {
            self.gather_from(TRACKED_LISTS);
        }
    }

    /// Brings the next collection forward, as if that many bytes had been issued.
    pub fn hasten(&self, bytes: usize) {
        if !self.budget.is_due() {
            self.budget.collect_after(self.budget.until_due().saturating_sub(bytes).max(1));
            self.issue(1);
            self.budget.withdraw(1);
        }
    }

    /// Visits the listed objects, from high addresses to low within a chunk. The visitor may `sweep` the one
    /// that it is given. Returns the number of blocks that were looked at.
    pub fn for_each_listed(&self, mut visit: impl FnMut(Ref)) -> usize {
        let large: Vec<Ref> = self.listed.borrow().large.iter().copied().collect();
        let mut blocks = large.len();
        large.into_iter().for_each(&mut visit);
        for &(run, bytes) in self.listed.borrow().runs.iter().rev() {
            blocks += RUN_BYTES / bytes;
            for at in (0..RUN_BYTES / bytes).rev() {
                let block = Ref(run.as_ptr().wrapping_add(at * bytes).cast());
                // SAFETY: each block of a run starts with a header or a link.
                if unsafe { block.has_any(Header::LISTED) } {
                    visit(block);
                }
            }
        }
        blocks
    }

    /// Exchanges the record of young blocks for an empty one.
    pub fn swap_young(&self, other: &mut Vec<Ref>) {
        other.clear();
        self.listed.borrow_mut().young.iter_mut().for_each(|young| std::mem::swap(young, other));
    }

    #[inline(never)]
    fn take_large(&self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let block = self.allocate(bytes)?;
        self.made.update(|made| made + 1);
        self.issue(bytes);
        Ok(block)
    }

    #[inline(never)]
    unsafe fn give_back_large(&self, block: *mut u8, bytes: usize, is_listed: bool) {
        if is_listed {
            self.listed.borrow_mut().large.remove(&Ref(block.cast()));
        }
        self.made.update(|made| made - 1);
        self.budget.withdraw(bytes);
        self.budget.refund(bytes);
        // SAFETY: `take_large` or `grow` made the block with this size.
        unsafe { backend::dealloc(block, known_layout(bytes)) }
    }

    /// Moves up to a run of blocks from the reserve to an empty free list, and takes the first.
    #[cold]
    fn refill(&self, list: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let (bytes, reserve) = (list % TRACKED_LISTS, &self.reserve[list / WORD]);
        let first = match reserve.pop() {
            Some(first) => first,
            None => self.cut_run(list)?,
        };
        let mut listed = self.listed.borrow_mut();
        let mut young = listed.young.as_mut().filter(|_| list != bytes);
        let wanted = self.budget.until_due().clamp(bytes, RUN_BYTES) / bytes;
        let (second, mut last, mut count) = (reserve.0.get(), first, 1);
        loop {
            young.iter_mut().for_each(|young| young.push(Ref(last.as_ptr().cast())));
            let Some(next) = (count < wanted).then(|| reserve.pop()).flatten() else { break };
            (last, count) = (next, count + 1);
        }
        if count > 1 {
            // SAFETY: the blocks are still linked from `second` to `last`, which is free.
            unsafe { last.cast::<u64>().write(0) };
            self.free[list / WORD].0.set(second);
        }
        self.issue(count * bytes);
        Ok(first)
    }

    /// Cuts a run into blocks, returns the first and puts the others in the reserve in address order.
    fn cut_run(&self, list: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let bytes = list % TRACKED_LISTS;
        let count = RUN_BYTES / bytes;
        let last = self.chunks.borrow_mut().pop_if(|(_, used)| *used + count * bytes <= CHUNK_BYTES);
        let (chunk, used) = last.map_or_else(|| Ok((self.allocate(CHUNK_BYTES)?, 0)), Ok)?;
        self.chunks.borrow_mut().push((chunk, used + count * bytes));
        self.made.update(|made| made + count);
        // SAFETY: the run lies in the part of the chunk that was spare.
        unsafe {
            let run = chunk.add(used);
            (1..count).rev().for_each(|at| self.reserve[list / WORD].push(run.add(at * bytes).as_ptr()));
            self.listed.borrow_mut().runs.extend((list != bytes).then_some((run, bytes)));
            Ok(run)
        }
    }

    fn allocate(&self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let layout = layout(bytes)?;
        self.make_room(bytes);
        // SAFETY: sizes are positive.
        self.budget.ask(bytes, 0, || unsafe { backend::alloc(layout) })
    }

    /// If the limit would refuse that many bytes, returns the chunks that hold only free blocks.
    fn make_room(&self, bytes: usize) {
        if self.budget.has_room(bytes) {
            return;
        }
        self.gather();
        let mut chunks = self.chunks.borrow_mut();
        chunks.sort_unstable();
        let chunk_of = |block: *mut u8| chunks.partition_point(|chunk| chunk.0.as_ptr() <= block) - 1;
        let mut in_use: Vec<usize> = chunks.iter().map(|&(_, used)| used).collect();
        for (at, reserve) in self.reserve.iter().enumerate() {
            reserve.blocks().for_each(|block| in_use[chunk_of(block.as_ptr())] -= at * WORD % TRACKED_LISTS);
        }
        let stays = |block: *mut u8| in_use[chunk_of(block)] > 0;
        for reserve in &self.reserve {
            let all = List(reserve.0.take().into());
            while let Some(block) = all.pop() {
                match stays(block.as_ptr()) {
                    // SAFETY: it goes back to the list that it came from.
                    true => unsafe { reserve.push(block.as_ptr()) },
                    false => self.made.update(|made| made - 1),
                }
            }
        }
        let Listed { runs, large, young } = &mut *self.listed.borrow_mut();
        runs.retain(|run| stays(run.0.as_ptr()));
        young
            .iter_mut()
            .for_each(|young| young.retain(|block| large.contains(block) || stays(block.0.cast())));
        let mut in_use = in_use.iter();
        for (chunk, _) in chunks.extract_if(.., |_| in_use.next() == Some(&0)) {
            self.budget.refund(CHUNK_BYTES);
            // SAFETY: `cut_run` made the chunk with this size, and nothing names a block of it any more.
            unsafe { backend::dealloc(chunk.as_ptr(), known_layout(CHUNK_BYTES)) }
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        for (chunk, _) in self.chunks.get_mut() {
            // SAFETY: `cut_run` made the chunk with this size.
            unsafe { backend::dealloc(chunk.as_ptr(), known_layout(CHUNK_BYTES)) }
        }
    }
}

/// An overcommitting system grants a block larger than its memory, and kills the process that fills it.
fn layout(bytes: usize) -> Result<Layout, OutOfMemory> {
    if bytes > 256 << 20 && bytes > physical_memory() {
        return Err(OutOfMemory);
    }
    Layout::from_size_align(bytes, WORD).map_err(|_| OutOfMemory)
}

/// # Safety
/// `layout` has accepted this size.
unsafe fn known_layout(bytes: usize) -> Layout {
    // SAFETY: the same arguments passed the checked constructor.
    unsafe { Layout::from_size_align_unchecked(bytes, WORD) }
}

#[cfg(unix)]
fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions. Its -1 for "unknown" becomes no limit.
    let [pages, size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    (pages as usize).saturating_mul(size as usize)
}

#[cfg(not(unix))]
fn physical_memory() -> usize {
    usize::MAX
}
