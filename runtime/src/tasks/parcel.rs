//! A copy of a value that belongs to no heap. An object that the value holds twice is copied once, and
//! neither packing nor unpacking recurses.
//!
//! Packing is what keeps threads apart, whatever the bytecode does: it refuses all that has an identity.

use std::rc::Rc;
use std::sync::Arc;
use std::{mem, ptr};

use hashbrown::{HashMap, HashTable};
use zyn_bytecode::{ObjectKind, TypeId};

use super::{Family, Target, TaskHandle};
use crate::layout::WORD;
use crate::{Heap, MapObject, Object, OutOfMemory, Ref, Sequence, Stop, TypeInfo};

/// Up to this many words are as quick to unpack again as to look up.
const SMALL_WORDS: usize = 32;
/// What is charged for a parcel beside its words.
const OVERHEAD: usize = 512;

pub(super) struct Parcel {
    family: Arc<Family>,
    charged: usize,
    /// For each object, the root first: its type, its length and its contents. A reference is 0 for null,
    /// and else one more than the position of its object.
    words: Vec<u64>,
    objects: usize,
    /// Those of its maps, and its handles, in the same order.
    indexes: Vec<HashTable<u32>>,
    handles: Vec<TaskHandle>,
    /// The types of its records, and of those in the parcels that it holds. Only they can have methods.
    pub records: Vec<TypeId>,
}

struct Packer<'h> {
    heap: &'h Heap,
    parcel: Parcel,
    found: Vec<Ref>,
    /// The references to the objects that may be met again.
    numbers: HashMap<u64, u64>,
}

impl Parcel {
    pub fn pack(value: &Object, family: &Arc<Family>) -> Result<Parcel, Stop> {
        let (charged, words, objects, indexes, handles, records) = Default::default();
        let parcel = Parcel { family: family.clone(), charged, words, objects, indexes, handles, records };
        let found = Vec::from_iter((!value.raw.is_null()).then_some(value.raw));
        let mut packer = Packer { heap: value.heap, parcel, found, numbers: HashMap::new() };
        packer.parcel.charge(OVERHEAD)?;
        while let Some(&object) = packer.found.get(packer.parcel.objects) {
            // SAFETY: the handle keeps all that it reaches alive, and no script runs meanwhile.
            unsafe { packer.write(object)? };
            packer.parcel.objects += 1;
        }
        Ok(packer.parcel)
    }

    pub fn is_small(&self) -> bool {
        self.words.len() <= SMALL_WORDS
    }

    pub fn has_handles(&self) -> bool {
        !self.handles.is_empty()
    }

    pub fn has_same_words(&self, other: &Parcel) -> bool {
        self.words == other.words
    }

    fn charge(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        self.family.charge(bytes).map(|()| self.charged += bytes)
    }

    fn make_room(&mut self, words: usize) -> Result<(), OutOfMemory> {
        let (len, capacity) = (self.words.len(), self.words.capacity());
        if words > capacity - len {
            let wanted = (len + words).max(capacity + capacity / 2).max(8);
            self.charge((wanted - capacity) * WORD)?;
            self.words.try_reserve_exact(wanted - len).map_err(|_| OutOfMemory)?;
        }
        Ok(())
    }

    fn note_record(&mut self, ty: TypeId) {
        if let Err(at) = self.records.binary_search(&ty) {
            self.records.insert(at, ty);
        }
    }

    /// The type, the length and the contents of each object, up to one of a type that the heap lacks.
    fn entries<'p>(&'p self, heap: &'p Heap) -> impl Iterator<Item = (TypeId, usize, &'p [u64])> {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || {
            let (&[ty, len], after) = rest.split_first_chunk()?;
            let (ty, len) = (TypeId(ty as u32), len as usize);
            let info = (ty.index() < heap.type_count()).then(|| heap.type_info(ty))?;
            let contents;
            (contents, rest) = after.split_at(content_bytes(info, len).div_ceil(WORD));
            Some((ty, len, contents))
        })
    }

    pub fn unpack<'h>(&self, heap: &'h Heap, family: &Arc<Family>) -> Result<Object<'h>, Stop> {
        if !Arc::ptr_eq(family, &self.family) {
            return Err(Stop::panic("a `Task` or `Shared` belongs to another program"));
        }
        let made = self.make_empty_objects(heap)?;
        if made.len() < self.objects {
            return Err(Stop::wrong_type());
        }
        let made: Vec<Ref> = made.into_iter().map(Object::into_raw).collect();
        // Objects were numbered as they were met, so the first reference to each comes in order. It takes
        // the count that the object was made with.
        let mut next_new = 2;
        for (&object, (ty, len, contents)) in made.iter().zip(self.entries(heap)) {
            let info = heap.type_info(ty);
            // SAFETY: the parcel is of this program, so the object is of the type that the contents came
            // from and has room for them. Each reference among them becomes a count of an object of its type.
            unsafe {
                let data = if info.kind.has_fields() {
                    object.field(0).cast()
                } else {
                    (*object.sequence()).len = len;
                    (*object.sequence()).data
                };
                ptr::copy_nonoverlapping(contents.as_ptr().cast(), data, content_bytes(info, len));
                for at in reference_positions(info, len) {
                    let number = contents[at] as usize;
                    let child = number.checked_sub(1).map_or(Ref::NULL, |position| made[position]);
                    if number == next_new {
                        next_new += 1;
                    } else {
                        child.retain();
                    }
                    data.cast::<u64>().add(at).write(child.bits());
                }
            }
        }
        // SAFETY: the root still has the count that it was made with.
        Ok(unsafe { Object::owned(heap, made.first().copied().unwrap_or(Ref::NULL)) })
    }

    /// All that can fail happens here, while the objects hold nothing.
    fn make_empty_objects<'h>(&self, heap: &'h Heap) -> Result<Vec<Object<'h>>, Stop> {
        let (mut made, mut indexes, mut handles) = (Vec::new(), self.indexes.iter(), self.handles.iter());
        made.try_reserve_exact(self.objects).map_err(|_| OutOfMemory)?;
        for (ty, len, contents) in self.entries(heap) {
            // SAFETY: each is made as its kind asks, is whole before it is owned, and has one count.
            made.push(unsafe {
                match heap.type_info(ty).kind {
                    ObjectKind::Instance | ObjectKind::Finalized => {
                        let handle = handles.next().ok_or_else(Stop::wrong_type)?;
                        Object::hosting(heap, ty, Rc::new(handle.clone()))?
                    }
                    ObjectKind::Record => {
                        let record = heap.new_object(ty)?;
                        record.field(0).write_bytes(0, contents.len());
                        Object::owned(heap, record)
                    }
                    ObjectKind::Map => {
                        let map = Object::owned(heap, heap.new_sequence(ty, len)?);
                        let index = indexes.next().ok_or_else(Stop::wrong_type)?;
                        (*map.raw.0.cast::<MapObject>()).index.clone_from(index);
                        map
                    }
                    _ => Object::owned(heap, heap.new_sequence(ty, len)?),
                }
            });
        }
        Ok(made)
    }
}

/// An object with fields has the length 1.
fn content_bytes(info: &TypeInfo, len: usize) -> usize {
    if info.kind.has_fields() { info.slots.len() * WORD } else { len * info.size }
}

fn reference_positions(info: &TypeInfo, len: usize) -> impl Iterator<Item = usize> {
    let elements = if info.refs.is_empty() { 0 } else { len };
    (0..elements)
        .flat_map(move |element| info.refs.iter().map(move |&at| element * info.slots.len() + at as usize))
}

impl Packer<'_> {
    /// # Safety
    /// The object is alive in the heap.
    unsafe fn write(&mut self, object: Ref) -> Result<(), Stop> {
        // SAFETY: the fields, or the first `len` elements, of a live object are initialised, and its
        // references are null or alive. The words have been given room for them.
        unsafe {
            let (ty, info) = (object.type_id(), self.heap.type_of(object));
            let (len, data) = if info.kind.has_fields() {
                (1, object.field(0).cast())
            } else {
                let Sequence { len, data, .. } = *object.sequence();
                (len, data)
            };
            match info.kind {
                ObjectKind::Instance | ObjectKind::Finalized => {
                    self.add_handle(&Object::borrowed(self.heap, object))?
                }
                ObjectKind::Record => self.parcel.note_record(ty),
                ObjectKind::Map => {
                    let index = &(*object.0.cast::<MapObject>()).index;
                    self.parcel.charge(size_of_val(index) + index.allocation_size())?;
                    self.parcel.indexes.push(index.clone());
                }
                _ => {}
            }
            let bytes = content_bytes(info, len);
            self.parcel.make_room(2 + bytes.div_ceil(WORD))?;
            let words = &mut self.parcel.words;
            words.extend([ty.0.into(), len as u64]);
            let start = words.len();
            words.resize(start + bytes.div_ceil(WORD), 0);
            ptr::copy_nonoverlapping(data, words.as_mut_ptr().add(start).cast::<u8>(), bytes);
            for at in reference_positions(info, len) {
                self.parcel.words[start + at] =
                    self.number_of(Ref::from_bits(self.parcel.words[start + at]))?;
            }
        }
        Ok(())
    }

    fn add_handle(&mut self, object: &Object) -> Result<(), Stop> {
        let handle = object.hosted::<TaskHandle>().map_err(|_| cannot_cross())?;
        self.parcel.charge(size_of::<TaskHandle>())?;
        if let Target::Packed(inner) = &handle.0 {
            inner.records.iter().for_each(|&ty| self.parcel.note_record(ty));
        }
        self.parcel.handles.push(TaskHandle::clone(&handle));
        Ok(())
    }

    /// # Safety
    /// It is null or alive.
    unsafe fn number_of(&mut self, object: Ref) -> Result<u64, OutOfMemory> {
        if object.is_null() || object == self.found[0] {
            return Ok(u64::from(!object.is_null()));
        }
        let fresh = self.found.len() as u64 + 1;
        // SAFETY: it is alive.
        if !unsafe { object.is_unique() } {
            self.numbers.try_reserve(1).map_err(|_| OutOfMemory)?;
            let number = *self.numbers.entry(object.bits()).or_insert(fresh);
            if number != fresh {
                return Ok(number);
            }
        }
        self.found.try_reserve(1).map_err(|_| OutOfMemory)?;
        self.found.push(object);
        Ok(fresh)
    }
}

fn cannot_cross() -> Stop {
    Stop::panic("a `@reference`, a stream or a captured `let mut` cannot cross to another thread")
}

/// A chain of handles can be as long as memory allows, so those that only this parcel holds are emptied
/// in a loop.
impl Drop for Parcel {
    fn drop(&mut self) {
        self.family.refund(self.charged);
        let mut pending = mem::take(&mut self.handles);
        while let Some(TaskHandle(target)) = pending.pop() {
            let inner = match target {
                Target::Task(task) => Arc::into_inner(task).and_then(|task| task.take_value()),
                Target::Shared(shared) => Arc::into_inner(shared).and_then(|shared| shared.take_value()),
                Target::Packed(parcel) => Some(parcel),
            };
            if let Some(mut parcel) = inner.and_then(Arc::into_inner) {
                pending.append(&mut parcel.handles);
            }
        }
    }
}
