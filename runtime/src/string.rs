//! Strings. One is changed in place only through a handle that owns its only count.

use std::ops::Deref;
use std::{fmt, ptr, slice};

use zyn_bytecode::TypeId;

use crate::{Heap, Object, OutOfMemory, Ref, Sequence, Stop};

/// A string on the heap. It is never null.
#[derive(Clone)]
pub struct Str<'h>(Object<'h>);

impl<'h> Str<'h> {
    #[inline]
    pub fn new(heap: &'h Heap, text: &str) -> Result<Str<'h>, OutOfMemory> {
        let mut new = Str::with_capacity(heap, text.len())?;
        // SAFETY: the string is new, and has the room.
        unsafe { new.push_reserved(text) };
        Ok(new)
    }

    #[inline]
    pub fn with_capacity(heap: &'h Heap, bytes: usize) -> Result<Str<'h>, OutOfMemory> {
        // SAFETY: `STR` is a sequence type, and the new object's count goes to the handle.
        Ok(Str(unsafe { Object::owned(heap, heap.new_sequence(TypeId::STR, bytes)?) }))
    }

    /// Fails for null, and for an object of another type.
    #[inline]
    pub fn from_object(object: Object<'h>) -> Result<Str<'h>, Stop> {
        if object.require_type()? == TypeId::STR { Ok(Str(object)) } else { Err(Stop::wrong_type()) }
    }

    #[inline]
    pub fn into_object(self) -> Object<'h> {
        self.0
    }

    #[inline]
    pub fn heap(&self) -> &'h Heap {
        self.0.heap
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: only whole `str`s are ever written to a string, and none while it is borrowed or shared.
        unsafe {
            let Sequence { len, data, .. } = *self.0.raw.sequence();
            str::from_utf8_unchecked(slice::from_raw_parts(data, len))
        }
    }

    /// Makes this handle the only owner of its text, with room for `additional` more bytes.
    #[inline]
    pub fn reserve(&mut self, additional: usize) -> Result<(), OutOfMemory> {
        // SAFETY: the string is alive, and grows only when nothing else can see its text.
        unsafe {
            if self.0.owned && self.0.raw.is_unique() {
                return self.0.heap.reserve(self.0.raw, additional);
            }
        }
        let copy = Str::copy_with_room(self.0.heap, self, additional)?;
        // SAFETY: the copy's count goes to the handle.
        self.0 = unsafe { Object::owned(self.0.heap, copy) };
        Ok(())
    }

    /// Appends in amortised constant time for each byte. A shared string is copied first.
    #[inline]
    pub fn push_str(&mut self, text: &str) -> Result<(), OutOfMemory> {
        self.reserve(text.len())?;
        // SAFETY: `reserve` made it unique, with the room.
        unsafe { self.push_reserved(text) };
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, character: char) -> Result<(), OutOfMemory> {
        self.push_str(character.encode_utf8(&mut [0; 4]))
    }

    /// It takes and gives no handle, so that the caller's can stay in registers.
    #[inline(never)]
    fn copy_with_room(heap: &Heap, text: &str, additional: usize) -> Result<Ref, OutOfMemory> {
        // What is appended to once is usually appended to again, as the parts of an f-string are.
        let capacity = text.len().checked_add(additional).ok_or(OutOfMemory)?.max(16);
        let mut copy = Str::with_capacity(heap, capacity)?;
        // SAFETY: the copy is new, and has the room.
        unsafe { copy.push_reserved(text) };
        Ok(copy.into_object().into_raw())
    }

    /// # Safety
    /// The handle owns the only count, and the string has room for `text`.
    #[inline]
    unsafe fn push_reserved(&mut self, text: &str) {
        // SAFETY: the spare room is there, and cannot overlap text that someone else holds.
        unsafe {
            let string = &mut *self.0.raw.sequence();
            ptr::copy_nonoverlapping(text.as_ptr(), string.data.add(string.len), text.len());
            string.len += text.len();
        }
    }
}

impl Deref for Str<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

/// The only error is a lack of memory.
impl fmt::Write for Str<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text).map_err(|OutOfMemory| fmt::Error)
    }
}
