//! Raw memory. Small blocks come from one free list for each size, which is refilled a run at a time
//! from chunks of the global allocator; larger ones go straight to that allocator.
//!
//! Taking and returning a small block keeps no tally: [`Blocks::in_use`] counts the free lists instead.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

use crate::layout::WORD;

/// The largest block that has a free list.
pub const SMALL_BYTES: usize = if cfg!(feature = "system-heap") { 0 } else { 256 };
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

/// All sizes are positive multiples of a word.
#[repr(C)]
pub(crate) struct Blocks {
    /// By size in words. The first word of a free block points to the next.
    free: [Cell<*mut u8>; SMALL_BYTES / WORD + 1],
    chunks: RefCell<Vec<NonNull<u8>>>,
    /// The bytes at the end of the last chunk that no run has taken.
    spare: Cell<usize>,
    /// Blocks that are in use or on a free list.
    made: Cell<usize>,
    /// The bytes that may still be asked of the allocator. Freeing gives none back.
    pub allowance: Cell<usize>,
}

impl Blocks {
    pub fn new() -> Blocks {
        Blocks {
            free: [const { Cell::new(ptr::null_mut()) }; _],
            chunks: RefCell::default(),
            spare: Cell::new(0),
            made: Cell::new(0),
            allowance: Cell::new(usize::MAX),
        }
    }

    pub fn free_lists(&self) -> *mut *mut u8 {
        self.free.as_ptr().cast_mut().cast()
    }

    /// # Safety
    /// `bytes` is a size of at most `SMALL_BYTES`.
    #[inline(always)]
    unsafe fn list(&self, bytes: usize) -> &Cell<*mut u8> {
        // SAFETY: there is one word-sized list for each word of size, so `bytes` is its offset.
        unsafe { &*self.free.as_ptr().byte_add(bytes / (WORD / size_of::<usize>())) }
    }

    /// A block from a free list, if there is one.
    ///
    /// # Safety
    /// `bytes` is a size of at most `SMALL_BYTES`.
    #[inline(always)]
    pub unsafe fn take_small(&self, bytes: usize) -> Option<NonNull<u8>> {
        // SAFETY: a block on a free list holds the link to the next.
        unsafe {
            let list = self.list(bytes);
            let block = NonNull::new(list.get())?;
            list.set(block.cast().read());
            Some(block)
        }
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

    /// # Safety
    /// The block was taken from here with this size, and is not used again.
    #[inline(always)]
    pub unsafe fn give_back(&self, block: *mut u8, bytes: usize) {
        // SAFETY: the block is ours again, and has room for a link.
        unsafe {
            if bytes > SMALL_BYTES {
                return self.give_back_large(block, bytes);
            }
            block.cast::<*mut u8>().write(self.list(bytes).replace(block));
        }
    }

    /// Moves a block's contents to a larger one. On failure the old block stays as it was.
    ///
    /// # Safety
    /// As for `give_back`, and `new > old`.
    pub unsafe fn grow(&self, block: *mut u8, old: usize, new: usize) -> Result<NonNull<u8>, OutOfMemory> {
        // SAFETY: a large block came from the backend with this layout, and `layout` accepts the new size.
        unsafe {
            if old > SMALL_BYTES {
                let size = layout(self.allow(new)?)?.size();
                return NonNull::new(backend::realloc(block, known_layout(old), size)).ok_or(OutOfMemory);
            }
            let grown = self.take(new)?;
            ptr::copy_nonoverlapping(block, grown.as_ptr(), old);
            self.give_back(block, old);
            Ok(grown)
        }
    }

    pub fn in_use(&self) -> usize {
        // SAFETY: a block on a free list holds the link to the next.
        let next = |block: &NonNull<u8>| NonNull::new(unsafe { block.cast().read() });
        let free = self.free.iter().flat_map(|list| std::iter::successors(NonNull::new(list.get()), next));
        self.made.get() - free.count()
    }

    fn allow(&self, bytes: usize) -> Result<usize, OutOfMemory> {
        self.allowance.set(self.allowance.get().checked_sub(bytes).ok_or(OutOfMemory)?);
        Ok(bytes)
    }

    #[inline(never)]
    fn take_large(&self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let block = allocate(self.allow(bytes)?)?;
        self.made.update(|made| made + 1);
        Ok(block)
    }

    #[inline(never)]
    unsafe fn give_back_large(&self, block: *mut u8, bytes: usize) {
        self.made.update(|made| made - 1);
        // SAFETY: `take_large` or `grow` made the block with this size.
        unsafe { backend::dealloc(block, known_layout(bytes)) }
    }

    /// Cuts a run into blocks, returns the first and lists the others in address order.
    #[cold]
    fn refill(&self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let mut chunks = self.chunks.borrow_mut();
        let count = RUN_BYTES / bytes;
        if self.spare.get() < count * bytes {
            chunks.push(allocate(self.allow(CHUNK_BYTES)?)?);
            self.spare.set(CHUNK_BYTES);
        }
        let used = CHUNK_BYTES - self.spare.get();
        self.spare.update(|spare| spare - count * bytes);
        self.made.update(|made| made + count);
        // SAFETY: the run lies in the part of the last chunk that was spare.
        unsafe {
            let run = chunks[chunks.len() - 1].add(used);
            (1..count).rev().for_each(|at| self.give_back(run.add(at * bytes).as_ptr(), bytes));
            Ok(run)
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        for chunk in self.chunks.get_mut() {
            // SAFETY: `refill` made the chunk with this size.
            unsafe { backend::dealloc(chunk.as_ptr(), known_layout(CHUNK_BYTES)) }
        }
    }
}

fn allocate(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    // SAFETY: sizes are positive.
    NonNull::new(unsafe { backend::alloc(layout(bytes)?) }).ok_or(OutOfMemory)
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
