//! Arrays as exports see them. The operations work on elements of any type, check their arguments,
//! and keep the counts of the references that they copy or overwrite.

use std::ops::Range;
use std::{ptr, slice};

use zyn_bytecode::{ObjectKind, Slot, TypeId};

use crate::{Heap, Object, OutOfMemory, Sequence, Stop, Str, TypeInfo};

/// An `Array`, a `Bytes`, or the entries of a `Map`. It is never null. An export gets `&Array` for a
/// borrowed argument and `&mut Array` for a mutated one.
pub struct Array<'h> {
    pub(crate) object: Object<'h>,
    pub(crate) info: &'h TypeInfo,
}

/// An element that an array can lend as a Rust slice: `i64`, `f64` or `u8`.
///
/// # Safety
/// Elements of `KIND` with the one slot `SLOT` have the size of `Self`, and any bits are a valid `Self`.
pub unsafe trait Scalar: Copy {
    const KIND: ObjectKind;
    const SLOT: Slot;
}

macro_rules! scalars {
    ($($ty:ty: $kind:ident of $slot:ident,)*) => {$(
        // SAFETY: a plain number of the size that `TypeInfo::new` gives such an element.
        unsafe impl Scalar for $ty {
            const KIND: ObjectKind = ObjectKind::$kind;
            const SLOT: Slot = Slot::$slot;
        }
    )*};
}

scalars! {
    i64: Array of Int,
    f64: Array of Float,
    u8: Bytes of Int,
}

#[inline(always)]
fn checked_type(heap: &Heap, ty: TypeId) -> Result<&TypeInfo, Stop> {
    let info = heap.type_info(ty);
    let is_array = matches!(info.kind, ObjectKind::Array | ObjectKind::Bytes | ObjectKind::Map);
    if is_array { Ok(info) } else { Err(Stop::wrong_type()) }
}

impl<'h> Array<'h> {
    pub fn with_capacity(heap: &'h Heap, ty: TypeId, capacity: usize) -> Result<Array<'h>, Stop> {
        let info = checked_type(heap, ty)?;
        // SAFETY: the type is a sequence, and the new object's count goes to the handle.
        Ok(Array { object: unsafe { Object::owned(heap, heap.new_sequence(ty, capacity)?) }, info })
    }

    /// Fails for null, and for an object of another kind.
    ///
    /// # Safety
    /// If the handle is used to change the array, no other `Array` stands for the same object meanwhile.
    #[inline(always)]
    pub unsafe fn from_object(object: Object<'h>) -> Result<Array<'h>, Stop> {
        Ok(Array { info: checked_type(object.heap, object.require_type()?)?, object })
    }

    #[inline]
    pub fn into_object(self) -> Object<'h> {
        self.object
    }

    #[inline]
    pub fn heap(&self) -> &'h Heap {
        self.object.heap
    }

    #[inline]
    pub fn type_id(&self) -> TypeId {
        self.raw().header.type_id()
    }

    /// The slots of one element.
    #[inline]
    pub fn element_slots(&self) -> &'h [Slot] {
        &self.info.slots
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.raw().len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fails if the elements are of another type.
    #[inline]
    pub fn as_slice<T: Scalar>(&self) -> Result<&[T], Stop> {
        self.require::<T>()?;
        // SAFETY: the elements are `T`s, and this borrow keeps them from changing.
        Ok(unsafe { slice::from_raw_parts(self.at(0).cast(), self.len()) })
    }

    #[inline]
    pub fn as_mut_slice<T: Scalar>(&mut self) -> Result<&mut [T], Stop> {
        self.require::<T>()?;
        // SAFETY: the elements are `T`s, and no other handle sees them.
        Ok(unsafe { slice::from_raw_parts_mut(self.at(0).cast(), self.len()) })
    }

    /// The bits of every slot of every element. Empty for `Bytes`.
    #[inline]
    pub fn words(&self) -> &[u64] {
        // SAFETY: elements are whole, aligned words, and this borrow keeps them from changing.
        unsafe { slice::from_raw_parts(self.at(0).cast(), self.len() * (self.info.size / 8)) }
    }

    /// Where the next element goes, if there is room for it.
    pub fn spare_words(&mut self) -> *mut u64 {
        self.at(self.len()).cast()
    }

    /// # Safety
    /// There is room for that many elements, and the new ones have been written and own their references.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        // SAFETY: the handle keeps the array alive, and no other handle sees it.
        unsafe { (*self.object.raw.sequence()).len = len };
    }

    /// The text in one slot of an element. Fails unless that is a string.
    #[inline]
    pub fn str_at(&self, index: usize, slot: usize) -> Result<&str, Stop> {
        self.check_index(index)?;
        if self.info.slots.get(slot) != Some(&Slot::STR) {
            return Err(Stop::wrong_type());
        }
        // SAFETY: the slot is null or a string, which the array keeps alive and shared while it is borrowed.
        unsafe {
            let string = self.at(index).cast::<*const Sequence>().add(slot).read();
            let string = string.as_ref().ok_or_else(Stop::null)?;
            Ok(str::from_utf8_unchecked(slice::from_raw_parts(string.data, string.len)))
        }
    }

    #[inline]
    pub fn reserve(&mut self, additional: usize) -> Result<(), OutOfMemory> {
        // SAFETY: the array is alive, and no slice of it outlasts the exclusive borrow.
        unsafe { self.heap().reserve(self.object.raw, additional) }
    }

    #[inline]
    pub fn extend_from_slice<T: Scalar>(&mut self, values: &[T]) -> Result<(), Stop> {
        self.require::<T>()?;
        self.reserve(values.len())?;
        // SAFETY: the elements are `T`s, and there is room for these.
        unsafe { self.append(values.as_ptr().cast(), values.len()) };
        Ok(())
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) -> Result<(), Stop> {
        if !matches!(*self.info.slots, [Slot::STR | Slot::Any]) {
            return Err(Stop::wrong_type());
        }
        self.reserve(1)?;
        let bits = Str::new(self.heap(), text)?.into_object().into_raw().bits();
        // SAFETY: there is room for one word, and the element takes over the count of a string.
        unsafe {
            let array = &mut *self.object.raw.sequence();
            array.data.cast::<u64>().add(array.len).write(bits);
            array.len += 1;
        }
        Ok(())
    }

    /// Appends copies of some elements of another array of the same type.
    pub fn extend_from(&mut self, source: &Array<'h>, range: Range<usize>) -> Result<(), Stop> {
        if !ptr::eq(self.info, source.info) {
            return Err(Stop::wrong_type());
        }
        source.check_range(&range)?;
        self.reserve(range.len())?;
        // SAFETY: the range holds elements of this type, there is room, and the copies get their counts.
        unsafe {
            self.info.retain_all(source.at(range.start), range.len());
            self.append(source.at(range.start), range.len());
        }
        Ok(())
    }

    /// A new array with copies of some of the elements.
    pub fn copy_range(&self, range: Range<usize>) -> Result<Array<'h>, Stop> {
        self.check_range(&range)?;
        let mut copy = Array::with_capacity(self.heap(), self.type_id(), range.len())?;
        copy.extend_from(self, range)?;
        Ok(copy)
    }

    /// Appends `times` copies of some of its own elements. Filling is pushing one and repeating it.
    pub fn repeat_range(&mut self, range: Range<usize>, times: usize) -> Result<(), Stop> {
        self.check_range(&range)?;
        let (start, total) = (self.len(), range.len().checked_mul(times).ok_or(OutOfMemory)?);
        if total == 0 {
            return Ok(());
        }
        self.reserve(total)?;
        // SAFETY: there is room for `total` more, each copy reads only elements before the end, and all
        // the copies get their counts.
        unsafe {
            self.append(self.at(range.start), range.len());
            while self.len() - start < total {
                let done = self.len() - start;
                self.append(self.at(start), done.min(total - done));
            }
            self.info.retain_all(self.at(start), total);
        }
        Ok(())
    }

    /// Releases, in order, the elements from `len` on.
    pub fn truncate(&mut self, len: usize) {
        // SAFETY: the handle keeps the array alive.
        unsafe { self.heap().truncate(self.object.raw, len) }
    }

    #[inline]
    pub fn swap(&mut self, a: usize, b: usize) -> Result<(), Stop> {
        self.check_index(a)?;
        self.check_index(b)?;
        if a != b {
            // SAFETY: these are two different elements.
            unsafe { ptr::swap_nonoverlapping(self.at(a), self.at(b), self.info.size) };
        }
        Ok(())
    }

    /// Moves the first `by` elements of a range to its end.
    pub fn rotate_left(&mut self, range: Range<usize>, by: usize) -> Result<(), Stop> {
        self.check_range(&range)?;
        if by > range.len() {
            return Err(Stop::out_of_range(by as i64, range.len()));
        }
        // SAFETY: the range is inside the array, and whole elements trade places.
        unsafe {
            match self.info.size {
                1 => self.units::<u8>(range).rotate_left(by),
                size => self.units::<u64>(range).rotate_left(by * (size / 8)),
            }
        }
        Ok(())
    }

    /// Takes the element at `from` out, and puts it back so that it ends up at `to`.
    pub fn move_element(&mut self, from: usize, to: usize) -> Result<(), Stop> {
        self.check_index(from)?;
        self.check_index(to)?;
        if from <= to { self.rotate_left(from..to + 1, 1) } else { self.rotate_left(to..from + 1, from - to) }
    }

    pub fn reverse(&mut self) {
        let all = 0..self.len();
        // SAFETY: in the end whole elements have traded places.
        unsafe {
            match self.info.size {
                0 => {}
                1 => self.units::<u8>(all).reverse(),
                8 => self.units::<u64>(all).reverse(),
                size => {
                    let words = self.units::<u64>(all);
                    words.reverse();
                    words.chunks_exact_mut(size / 8).for_each(<[u64]>::reverse);
                }
            }
        }
    }

    #[inline]
    fn raw(&self) -> Sequence {
        // SAFETY: the handle keeps the array alive.
        unsafe { self.object.raw.sequence().read() }
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> *mut u8 {
        self.raw().data.wrapping_add(index * self.info.size)
    }

    /// # Safety
    /// The range is inside the array, an element is a whole number of `T`s, and the caller leaves
    /// valid elements behind.
    unsafe fn units<T>(&mut self, range: Range<usize>) -> &mut [T] {
        let len = range.len() * self.info.size / size_of::<T>();
        // SAFETY: that many bytes are initialised, and no other handle sees them.
        unsafe { slice::from_raw_parts_mut(self.at(range.start).cast(), len) }
    }

    /// # Safety
    /// `source` holds `count` elements whose counts the array may take, and the array has room for them.
    #[inline]
    unsafe fn append(&mut self, source: *const u8, count: usize) {
        // SAFETY: the spare room cannot overlap initialised elements.
        unsafe {
            ptr::copy_nonoverlapping(source, self.at(self.len()), count * self.info.size);
            (*self.object.raw.sequence()).len += count;
        }
    }

    #[inline]
    fn require<T: Scalar>(&self) -> Result<(), Stop> {
        if self.info.kind == T::KIND && *self.info.slots == [T::SLOT] {
            Ok(())
        } else {
            Err(Stop::wrong_type())
        }
    }

    #[inline]
    fn check_index(&self, index: usize) -> Result<(), Stop> {
        if index < self.len() { Ok(()) } else { Err(Stop::out_of_range(index as i64, self.len())) }
    }

    /// A negative `i64` that was cast to a bound is out of range, and is reported as it was.
    fn check_range(&self, range: &Range<usize>) -> Result<(), Stop> {
        if range.start <= range.end && range.end <= self.len() {
            return Ok(());
        }
        let (start, end, len) = (range.start as i64, range.end as i64, self.len());
        Err(Stop::panic(format!("range {start}..{end} is out of range for length {len}")))
    }
}
