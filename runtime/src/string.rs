//! Strings. One is changed in place only through a handle that owns its only count.
//!
//! The storage of each starts with a [`Head`], in which what follows the text is zero. So a short string
//! is compared and hashed as two words, whatever its length.

use std::ops::Deref;
use std::{fmt, ptr, slice};

use zyn_bytecode::TypeId;

use crate::{Heap, Object, OutOfMemory, Ref, Sequence, Stop};

pub(crate) type Head = [u64; 2];
pub(crate) const HEAD_BYTES: usize = size_of::<Head>();

/// Reads at most [`HEAD_BYTES`] with two loads that may overlap.
#[inline(always)]
fn head_of(bytes: &[u8]) -> Head {
    let len = bytes.len();
    if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let beyond = u128::from(u64::from_le_bytes(high)) >> (8 * (HEAD_BYTES - len));
        [u64::from_le_bytes(low), beyond as u64]
    } else if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4)), 0]
    } else if len > 0 {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        [placed(0) | placed(len / 2) | placed(len - 1), 0]
    } else {
        [0; _]
    }
}

/// A string on the heap. It is never null.
#[derive(Clone)]
pub struct Str<'h>(pub(crate) Object<'h>);

impl<'h> Str<'h> {
    #[inline(always)]
    pub fn new(heap: &'h Heap, text: &str) -> Result<Str<'h>, OutOfMemory> {
        if text.len() > HEAD_BYTES {
            return Str::new_long(heap, text);
        }
        // SAFETY: the head is that of this text, and the new object's count goes to the handle.
        Ok(Str(unsafe { Object::owned(heap, heap.new_short_string(head_of(text.as_bytes()), text.len())?) }))
    }

    fn new_long(heap: &'h Heap, text: &str) -> Result<Str<'h>, OutOfMemory> {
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

    /// The text and then zeros, if it fits two words.
    #[inline(always)]
    pub fn as_words(&self) -> Option<[u64; 2]> {
        // SAFETY: the string is alive, and its storage starts with a head.
        unsafe {
            let Sequence { len, data, .. } = *self.0.raw.sequence();
            (len <= HEAD_BYTES).then(|| data.cast::<Head>().read())
        }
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
        if !character.is_ascii() {
            return self.push_str(character.encode_utf8(&mut [0; 4]));
        }
        self.reserve(1)?;
        // SAFETY: `reserve` made it unique, with the room.
        unsafe {
            let string = &mut *self.0.raw.sequence();
            string.data.add(string.len).write(character as u8);
            string.len += 1;
        }
        Ok(())
    }

    /// It takes and gives no handle, so that the caller's can stay in registers.
    #[inline(never)]
    fn copy_with_room(heap: &Heap, text: &str, additional: usize) -> Result<Ref, OutOfMemory> {
        let capacity = text.len().checked_add(additional).ok_or(OutOfMemory)?;
        if capacity <= HEAD_BYTES {
            return Ok(Str::new(heap, text)?.into_object().into_raw());
        }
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
            let (from, to, len) = (text.as_ptr(), string.data.add(string.len), text.len());
            let copy_ends = |width: usize| {
                ptr::copy_nonoverlapping(from, to, width);
                ptr::copy_nonoverlapping(from.add(len - width), to.add(len - width), width);
            };
            // A call of `memcpy` costs more than so short a copy.
            match len {
                8..=16 => copy_ends(8),
                4..8 => copy_ends(4),
                1..4 => [0, len / 2, len - 1].into_iter().for_each(|at| *to.add(at) = *from.add(at)),
                _ => ptr::copy_nonoverlapping(from, to, len),
            }
            string.len += len;
        }
    }
}

/// # Safety
/// Both are live strings.
#[inline(always)]
pub(crate) unsafe fn are_equal(a: Ref, b: Ref) -> bool {
    // SAFETY: the storage of each holds a head, and all its text.
    unsafe {
        let (a, b) = (&*a.sequence(), &*b.sequence());
        let ([a0, a1], [b0, b1]) = (a.data.cast::<Head>().read(), b.data.cast::<Head>().read());
        (a0 ^ b0) | (a1 ^ b1) | (a.len ^ b.len) as u64 == 0
            && (a.len <= HEAD_BYTES
                || slice::from_raw_parts(a.data, a.len) == slice::from_raw_parts(b.data, b.len))
    }
}

impl PartialEq for Str<'_> {
    #[inline(always)]
    fn eq(&self, other: &Str) -> bool {
        // SAFETY: the handles keep them alive.
        unsafe { are_equal(self.0.raw, other.0.raw) }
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

#[test]
fn a_head_is_the_text_and_then_zeros() {
    let text = b"0123456789abcdef";
    for len in 0..=HEAD_BYTES {
        let mut padded = [0; HEAD_BYTES];
        padded[..len].copy_from_slice(&text[..len]);
        assert_eq!(head_of(&text[..len]).map(u64::to_le_bytes).concat(), padded);
    }
}
