//! Cursors over the slots of a call or of an array's element.

use std::slice;

use zyn_bytecode::{Slot, TypeId};
use zyn_runtime::{Heap, Object, OutOfMemory, Ref, Stop, Str};

/// Copies values out of slots, which it only borrows.
pub struct Reader<'h> {
    heap: &'h Heap,
    pub next: *const u64,
    /// The bytes that the copies may still take. One object can be in any number of slots.
    room: usize,
}

impl<'h> Reader<'h> {
    #[inline(always)]
    pub fn new(heap: &'h Heap, slots: *const u64, room: Option<usize>) -> Reader<'h> {
        Reader { heap, next: slots, room: room.unwrap_or(usize::MAX) }
    }

    #[inline(always)]
    pub fn skip(&mut self, slots: usize) {
        self.next = self.next.wrapping_add(slots);
    }

    /// # Safety
    /// There is another slot.
    #[inline(always)]
    pub unsafe fn word(&mut self) -> u64 {
        let slot = self.next;
        self.skip(1);
        // SAFETY: the caller says that it is there.
        unsafe { slot.read() }
    }

    /// # Safety
    /// The next slot is a reference that stays alive while the reader does.
    #[inline(always)]
    pub unsafe fn object(&mut self) -> Object<'h> {
        // SAFETY: the caller's promise.
        unsafe { Object::borrowed(self.heap, Ref::from_bits(self.word())) }
    }

    /// Accounts for a copy of `count` items.
    #[inline]
    pub fn charge<T>(&mut self, count: usize) -> Result<(), OutOfMemory> {
        let bytes = count.checked_mul(size_of::<T>().max(1));
        self.room = bytes.and_then(|bytes| self.room.checked_sub(bytes)).ok_or(OutOfMemory)?;
        Ok(())
    }
}

/// Fills slots of known kinds. What it has written owns its references.
pub struct Writer<'h> {
    pub heap: &'h Heap,
    slots: *mut u64,
    kinds: &'h [Slot],
    written: usize,
}

impl<'h> Writer<'h> {
    /// Has `write` fill the slots. If that fails they own nothing.
    ///
    /// # Safety
    /// There is a slot for each of `kinds`, and `write` keeps to those.
    #[inline(always)]
    pub unsafe fn fill(
        heap: &'h Heap,
        slots: *mut u64,
        kinds: &'h [Slot],
        write: impl FnOnce(&mut Writer<'h>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut writer = Writer { heap, slots, kinds, written: 0 };
        // SAFETY: that many slots have been written.
        write(&mut writer).inspect_err(|_| unsafe { release(heap, slots, &kinds[..writer.written]) })
    }

    /// # Safety
    /// There is another slot, and these bits are valid for it.
    #[inline(always)]
    pub unsafe fn word(&mut self, bits: u64) {
        // SAFETY: the caller says that it is there.
        unsafe { self.slots.add(self.written).write(bits) };
        self.written += 1;
    }

    /// # Safety
    /// There are that many more slots.
    #[inline(always)]
    pub unsafe fn zeros(&mut self, count: usize) {
        // SAFETY: zero is a number, and null.
        (0..count).for_each(|_| unsafe { self.word(0) });
    }

    /// # Safety
    /// The next slot is a string.
    #[inline]
    pub unsafe fn text(&mut self, text: &str) -> Result<(), Stop> {
        let text = Str::new(self.heap, text)?.into_object().into_raw();
        // SAFETY: the slot takes over the count.
        unsafe { self.word(text.bits()) };
        Ok(())
    }

    pub fn next_type(&self) -> Result<TypeId, Stop> {
        if let Slot::Ref(ty) = self.kinds[self.written] { Ok(ty) } else { Err(Stop::wrong_type()) }
    }
}

/// # Safety
/// There is a slot for each of `kinds`, and each reference among them owns a count.
pub unsafe fn release(heap: &Heap, slots: *const u64, kinds: &[Slot]) {
    // SAFETY: the caller's promise.
    unsafe {
        let references =
            slice::from_raw_parts(slots, kinds.len()).iter().zip(kinds).filter(|pair| pair.1.is_ref());
        references.for_each(|(&bits, _)| heap.release(Ref::from_bits(bits)));
    }
}
