//! The storage of strings, arrays and maps.
//!
//! A short string or array is one block, with its elements after the header. When it outgrows that
//! they move to a buffer, and the object keeps its address. A map's entries are always in a buffer.

use std::ptr::{self, NonNull};

use hashbrown::HashTable;
use zyn_bytecode::{ObjectKind, TypeId};

use crate::layout::WORD;
use crate::string::{HEAD_BYTES, Head};
use crate::{Header, Heap, MapObject, OutOfMemory, Ref, Sequence, TypeInfo};

const INLINE_BYTES: usize = 256 - size_of::<Sequence>();
/// The room that an array starts with if none is asked for.
const SPARE_ELEMENTS: usize = 4;
const SPARE_BYTES: usize = 96;
/// Elements without slots take no room, but a length must fit an `i64`.
const MAX_LEN: usize = isize::MAX as usize;

/// The whole words that `count` elements need, in bytes.
#[inline]
fn bytes_for(count: usize, size: usize) -> Result<usize, OutOfMemory> {
    let bytes = count.checked_mul(size).filter(|&bytes| bytes.max(count) <= MAX_LEN).ok_or(OutOfMemory)?;
    Ok(bytes.next_multiple_of(WORD))
}

#[inline]
fn inline_storage(object: Ref) -> *mut u8 {
    object.sequence().wrapping_add(1).cast()
}

/// The size of the block of a sequence whose elements are inline.
#[inline]
fn inline_block(capacity: usize, size: usize) -> usize {
    size_of::<Sequence>() + (capacity * size).max(WORD)
}

/// How a new string or array lies in its block.
#[derive(Clone, Copy)]
pub struct Shape {
    pub block: usize,
    pub capacity: usize,
}

impl Shape {
    /// `size` is that of an element. A capacity that does not fit inline gives one of zero.
    #[inline]
    pub fn of(kind: ObjectKind, size: usize, capacity: usize) -> Result<Shape, OutOfMemory> {
        let bytes = bytes_for(capacity, size)?;
        let capacity = match size {
            _ if kind == ObjectKind::Map => return Ok(Shape { block: size_of::<MapObject>(), capacity: 0 }),
            0 => MAX_LEN,
            _ if bytes > INLINE_BYTES => 0,
            1 => bytes.max(HEAD_BYTES),
            // What starts empty is about to be filled.
            _ if capacity == 0 => (SPARE_BYTES / size).min(SPARE_ELEMENTS),
            _ => capacity,
        };
        Ok(Shape { block: inline_block(capacity, size), capacity })
    }
}

impl Heap {
    /// An empty string, array or map with one owner.
    ///
    /// # Safety
    /// The type is a sequence.
    #[inline]
    pub unsafe fn new_sequence(&self, ty: TypeId, capacity: usize) -> Result<Ref, OutOfMemory> {
        let info = self.type_info(ty);
        let shape = if capacity == 0 { info.empty } else { Shape::of(info.kind, info.size, capacity)? };
        // SAFETY: the block has room for the layout of this kind, and the object is whole before it grows.
        unsafe {
            let object = self.new_inline(ty, shape)?;
            match info.kind {
                ObjectKind::Map => (&raw mut (*object.0.cast::<MapObject>()).index).write(HashTable::new()),
                ObjectKind::Str if shape.capacity > 0 => inline_storage(object).cast::<Head>().write([0; _]),
                _ => {}
            }
            if capacity > shape.capacity {
                self.move_elements(object, info, capacity)
                    .inspect_err(|_| self.free_sequence(object, info))?;
            }
            Ok(object)
        }
    }

    /// A string of at most [`HEAD_BYTES`].
    ///
    /// # Safety
    /// The head holds that many bytes of UTF-8, and then zeros.
    #[inline(always)]
    pub(crate) unsafe fn new_short_string(&self, head: Head, len: usize) -> Result<Ref, OutOfMemory> {
        const SHAPE: Shape = Shape { block: size_of::<Sequence>() + HEAD_BYTES, capacity: HEAD_BYTES };
        // SAFETY: that is a string's shape, with room for the head.
        unsafe {
            let string = self.new_inline(TypeId::STR, SHAPE)?;
            inline_storage(string).cast::<Head>().write(head);
            (*string.sequence()).len = len;
            Ok(string)
        }
    }

    /// # Safety
    /// The shape is one of that type. A map still needs its index, and a string its head.
    #[inline(always)]
    unsafe fn new_inline(&self, ty: TypeId, Shape { block, capacity }: Shape) -> Result<Ref, OutOfMemory> {
        let object = Ref(self.blocks.take(block)?.as_ptr().cast());
        self.tallies.allocations.update(|count| count + 1);
        let sequence = Sequence { header: Header::new(ty), len: 0, capacity, data: inline_storage(object) };
        // SAFETY: every shape has room for that.
        unsafe { object.sequence().write(sequence) };
        Ok(object)
    }

    /// Makes room for `additional` more elements, in amortised constant time for each.
    ///
    /// # Safety
    /// The object is a live sequence, and no slice of its elements is in use.
    #[inline]
    pub unsafe fn reserve(&self, object: Ref, additional: usize) -> Result<(), OutOfMemory> {
        // SAFETY: the caller's promise is the one that `grow` needs.
        unsafe {
            let Sequence { len, capacity, .. } = *object.sequence();
            if additional <= capacity - len { Ok(()) } else { self.grow(object, additional) }
        }
    }

    #[inline(never)]
    unsafe fn grow(&self, object: Ref, additional: usize) -> Result<(), OutOfMemory> {
        // SAFETY: `reserve` passes a live sequence with too little room.
        unsafe {
            let Sequence { len, capacity, .. } = *object.sequence();
            let info = self.type_of(object);
            let needed = len.checked_add(additional).ok_or(OutOfMemory)?;
            self.move_elements(
                object,
                info,
                needed.max(capacity * 2).max(if info.size == 1 { 32 } else { 4 }),
            )
        }
    }

    /// # Safety
    /// As for `reserve`, and `capacity` is more than the sequence has.
    unsafe fn move_elements(&self, object: Ref, info: &TypeInfo, capacity: usize) -> Result<(), OutOfMemory> {
        let bytes = bytes_for(capacity, info.size)?;
        // SAFETY: a capacity always spans whole words, so it gives the size of the block that holds it.
        unsafe {
            let Sequence { len, capacity: old, data, .. } = *object.sequence();
            let buffer: NonNull<u8> = if data == inline_storage(object) {
                let buffer = self.blocks.take(bytes)?;
                self.buffers.update(|buffers| buffers + 1);
                if info.kind == ObjectKind::Str {
                    buffer.cast::<Head>().write([0; _]);
                }
                ptr::copy_nonoverlapping(data, buffer.as_ptr(), len * info.size);
                if info.kind != ObjectKind::Map {
                    data.cast::<usize>().write(inline_block(old, info.size));
                }
                buffer
            } else {
                self.blocks.grow(data, old * info.size, bytes)?
            };
            (*object.sequence()).data = buffer.as_ptr();
            (*object.sequence()).capacity = if info.size == 1 { bytes } else { capacity };
        }
        Ok(())
    }

    /// Releases, in order, the elements from `len` on, if there are any.
    ///
    /// # Safety
    /// The object is an array or a map that stays alive without the counts that those elements hold.
    pub unsafe fn truncate(&self, object: Ref, len: usize) {
        // SAFETY: the elements leave the array before they are released, and no release writes to it.
        unsafe {
            let Sequence { len: old, data, .. } = *object.sequence();
            if len < old {
                let info = self.type_of(object);
                (*object.sequence()).len = len;
                info.refs_in(data.add(len * info.size), old - len).for_each(|child| self.release(child));
            }
        }
    }

    /// # Safety
    /// The sequence has no owner left, and its elements have been released.
    #[inline(always)]
    pub(crate) unsafe fn free_sequence(&self, object: Ref, info: &TypeInfo) {
        // SAFETY: the size is worked out as `Shape::of` did.
        unsafe {
            let Sequence { capacity, data, .. } = *object.sequence();
            match data == inline_storage(object) && info.kind != ObjectKind::Map {
                true => self.blocks.give_back(object.0.cast(), inline_block(capacity, info.size)),
                false => self.free_with_buffer(object, info),
            }
        }
    }

    #[inline(never)]
    unsafe fn free_with_buffer(&self, object: Ref, info: &TypeInfo) {
        // SAFETY: the sizes are worked out as `new_sequence` and `move_elements` did.
        unsafe {
            let Sequence { capacity, data, .. } = *object.sequence();
            let has_buffer = data != inline_storage(object);
            if has_buffer {
                self.buffers.update(|buffers| buffers - 1);
                self.blocks.give_back(data, capacity * info.size);
            }
            let block = if info.kind == ObjectKind::Map {
                ptr::drop_in_place(object.0.cast::<MapObject>());
                size_of::<MapObject>()
            } else {
                inline_storage(object).cast::<usize>().read()
            };
            self.blocks.give_back(object.0.cast(), block);
        }
    }
}
