//! Maps: an array of entries in insertion order, and a hash index of their positions.
//!
//! Library code hashes keys, compares all but words and strings, and decides which entries are indexed.

use hashbrown::HashTable;
use zyn_bytecode::{ObjectKind, Slot};

use crate::string::are_equal;
use crate::{Array, Heap, MapObject, Object, OutOfMemory, Ref, Sequence, Stop, Str};

/// A map on the heap. It is never null.
pub struct Map<'h>(Array<'h>);

/// The hash of an entry, which is its first slot.
#[inline]
fn hash_at(entries: &Array, position: usize) -> Option<u64> {
    entries.words().get(position.checked_mul(entries.element_slots().len())?).copied()
}

impl<'h> Map<'h> {
    /// Fails for null, and for an object of another kind.
    ///
    /// # Safety
    /// As for [`Array::from_object`].
    #[inline(always)]
    pub unsafe fn from_object(object: Object<'h>) -> Result<Map<'h>, Stop> {
        object.require_type()?;
        // SAFETY: the handle keeps the object alive.
        let info = unsafe { object.heap.type_of(object.raw) };
        if info.kind == ObjectKind::Map { Ok(Map(Array { object, info })) } else { Err(Stop::wrong_type()) }
    }

    #[inline]
    pub fn into_object(self) -> Object<'h> {
        self.0.into_object()
    }

    #[inline]
    pub fn entries(&self) -> &Array<'h> {
        &self.0
    }

    #[inline]
    pub fn index(&self) -> &HashTable<u32> {
        // SAFETY: the object is a live map, and this borrow keeps it from changing.
        unsafe { &(*self.0.object.raw.0.cast::<MapObject>()).index }
    }

    #[inline]
    pub fn entries_and_index(&mut self) -> (&Array<'h>, &mut HashTable<u32>) {
        // SAFETY: the object is a live map that no other handle sees, and an `Array` never reads the index.
        (&self.0, unsafe { &mut (*self.0.object.raw.0.cast::<MapObject>()).index })
    }

    /// Exchanges two entries, and leaves the index as it is.
    #[inline]
    pub fn swap_entries(&mut self, a: usize, b: usize) -> Result<(), Stop> {
        self.0.swap(a, b)
    }

    /// Releases the entries from `len` on, and leaves the index as it is.
    pub fn truncate_entries(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// The position of an indexed entry that may have this hash, and has this word in that slot.
    #[inline(always)]
    pub fn find(&self, hash: u64, slot: usize, word: u64) -> Option<u32> {
        // SAFETY: the object is a live map.
        let Sequence { len, data, .. } = unsafe { self.0.object.raw.sequence().read() };
        let (size, slots) = (self.0.info.size, data.wrapping_add(slot * 8));
        self.0.info.slots.get(slot)?;
        let has_word = |&at: &u32| {
            // SAFETY: the entry and its slot exist.
            (at as usize) < len && unsafe { *slots.add(at as usize * size).cast::<u64>() } == word
        };
        self.index().find(hash, has_word).copied()
    }

    /// The position of the indexed entry that has this hash, and this string in the slot after it.
    #[inline(always)]
    pub fn find_str(&self, hash: u64, key: &Str) -> Option<u32> {
        self.0.info.slots.get(1).filter(|&&slot| slot == Slot::STR)?;
        let first = self.find(hash, 0, hash)?;
        // SAFETY: `find` gives an entry that exists, and its slot is null or a live string.
        let is_key = unsafe {
            let known = Ref::from_bits(*self.0.at(first as usize).cast::<u64>().add(1));
            !known.is_null() && are_equal(known, key.0.raw)
        };
        if is_key { Some(first) } else { Map::find_colliding(self.0.heap(), self.0.object.raw, hash, key) }
    }

    /// It takes no handle, so that the caller's can stay in registers.
    #[cold]
    fn find_colliding(heap: &Heap, map: Ref, hash: u64, key: &str) -> Option<u32> {
        // SAFETY: the caller's handle keeps the map alive, and this one only reads.
        let map = unsafe { Map::from_object(Object::borrowed(heap, map)) }.ok()?;
        let is_key = |&at: &usize| map.0.str_at(at, 1).is_ok_and(|known| known == key);
        map.positions(hash).find(is_key).map(|at| at as u32)
    }

    /// The positions of the indexed entries that have this hash.
    #[inline]
    pub fn positions(&self, hash: u64) -> impl Iterator<Item = usize> {
        let candidates = self.index().iter_hash(hash).map(|&position| position as usize);
        candidates.filter(move |&position| hash_at(&self.0, position) == Some(hash))
    }

    /// Adds an entry to the index.
    #[inline]
    pub fn link(&mut self, position: usize) -> Result<(), Stop> {
        let (entries, index) = self.entries_and_index();
        let hash =
            hash_at(entries, position).ok_or_else(|| Stop::out_of_range(position as i64, entries.len()))?;
        let rehash = |&position: &u32| hash_at(entries, position as usize).unwrap_or(0);
        index.try_reserve(1, rehash).map_err(|_| OutOfMemory)?;
        index.insert_unique(hash, position.try_into().map_err(|_| OutOfMemory)?, rehash);
        Ok(())
    }
}
