//! The storage of strings, arrays and maps.
//!
//! A short string or array is one block, with its elements after the header. When it outgrows that
//! they move to a buffer, and the object keeps its address. A map's entries are always in a buffer.

use std::ptr::{self, NonNull};

use hashbrown::HashTable;
use zyn_bytecode::{ObjectKind, TypeId};

use crate::layout::WORD;
use crate::{Header, Heap, MapObject, OutOfMemory, Ref, Sequence, TypeInfo};

const INLINE_BYTES: usize = 256 - size_of::<Sequence>();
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

impl Heap {
    /// An empty string, array or map with one owner.
    ///
    /// # Safety
    /// The type is a sequence.
    #[inline]
    pub unsafe fn new_sequence(&self, ty: TypeId, capacity: usize) -> Result<Ref, OutOfMemory> {
        let info = self.type_info(ty);
        let bytes = bytes_for(capacity, info.size)?;
        let inline = match info.size {
            _ if info.kind == ObjectKind::Map => 0,
            0 => MAX_LEN,
            _ if bytes > INLINE_BYTES => 0,
            1 => bytes.max(WORD),
            _ => capacity,
        };
        let block = match info.kind {
            ObjectKind::Map => size_of::<MapObject>(),
            _ => inline_block(inline, info.size),
        };
        let object = Ref(self.blocks.take(block)?.as_ptr().cast());
        self.tallies.allocations.update(|count| count + 1);
        // SAFETY: the block has room for the layout of this kind, and the object is whole before it grows.
        unsafe {
            let data = inline_storage(object);
            object.sequence().write(Sequence { header: Header::new(ty), len: 0, capacity: inline, data });
            if info.kind == ObjectKind::Map {
                (&raw mut (*object.0.cast::<MapObject>()).index).write(HashTable::new());
            }
            if capacity > inline {
                self.move_elements(object, info, capacity)
                    .inspect_err(|_| self.free_sequence(object, info))?;
            }
        }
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
    #[inline]
    pub(crate) unsafe fn free_sequence(&self, object: Ref, info: &TypeInfo) {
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
            } else if has_buffer {
                inline_storage(object).cast::<usize>().read()
            } else {
                inline_block(capacity, info.size)
            };
            self.blocks.give_back(object.0.cast(), block);
        }
    }
}
