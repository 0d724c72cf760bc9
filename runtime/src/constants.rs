//! Between objects and a module's constants: making the objects when a program starts, and writing down
//! a value that was computed while compiling.

use hashbrown::HashMap;
use zyn_bytecode::{Constant, ConstantId, ObjectKind, Operand, Slot, TypeId};

use crate::{Heap, Map, Object, OutOfMemory, Ref, Sequence, Str};

/// Why a value cannot become a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotConstant {
    TooLarge,
    /// It holds an instance of this type.
    HasIdentity(TypeId),
}

/// Makes an immortal object.
///
/// # Safety
/// The constant is a sound one of a module with this heap's types, and `earlier` are those before it.
pub(crate) unsafe fn make(heap: &Heap, constant: &Constant, earlier: &[Ref]) -> Result<Ref, OutOfMemory> {
    // SAFETY: its type is of the right kind, and its slots fit that type.
    unsafe {
        let object = match *constant {
            Constant::Str(ref text) => Str::new(heap, text)?.into_object().into_raw(),
            Constant::Unit(ty) => heap.new_object(ty)?,
            Constant::Object { ty, len, ref slots } => make_object(heap, ty, len as usize, slots, earlier)?,
        };
        (*object.header()).count = 0;
        Ok(object)
    }
}

/// # Safety
/// As for [`make`].
unsafe fn make_object(
    heap: &Heap,
    ty: TypeId,
    len: usize,
    slots: &[Operand],
    earlier: &[Ref],
) -> Result<Ref, OutOfMemory> {
    let words = slots.iter().enumerate().map(|(at, slot)| match *slot {
        Operand::Int(int) => (at, int as u64),
        Operand::Float(bits) => (at, bits),
        Operand::Constant(id) => (at, earlier[id.index()].bits()),
        Operand::Null | Operand::Reg(_) => (at, 0),
    });
    let info = heap.type_info(ty);
    // SAFETY: the new object has room for exactly these slots, and immortals need no counts.
    unsafe {
        if info.kind.has_fields() {
            let object = heap.new_object(ty)?;
            words.for_each(|(at, word)| object.field(at).write(word));
            return Ok(object);
        }
        let object = heap.new_sequence(ty, len)?;
        let data = (*object.sequence()).data;
        for (at, word) in words {
            match info.kind {
                ObjectKind::Bytes => data.add(at).write(word as u8),
                _ => data.cast::<u64>().add(at).write(word),
            }
        }
        (*object.sequence()).len = len;
        if let Ok(mut map) = Map::from_object(Object::borrowed(heap, object)) {
            // A removed entry has no hash.
            let mut live = (0..len).filter(|entry| slots[entry * info.slots.len()] != Operand::Int(0));
            live.try_for_each(|entry| map.link(entry)).map_err(|_| OutOfMemory)?;
        }
        Ok(object)
    }
}

/// Frees the constants. Code may have stored anything in one, so all are emptied before the first goes.
///
/// # Safety
/// These are all the immortals that `make` made in this heap, and nothing else reaches them any more.
pub(crate) unsafe fn free(heap: &Heap, constants: &[Ref]) {
    // SAFETY: each is alive until the second loop, by when none refers to another.
    unsafe {
        for &constant in constants {
            let info = heap.type_of(constant);
            if info.kind.has_fields() {
                info.refs
                    .iter()
                    .for_each(|&at| heap.release(Ref::from_bits(constant.field(at as usize).replace(0))));
            } else if !info.refs.is_empty() {
                heap.truncate(constant, 0);
            }
        }
        heap.discard_doomed();
        for &constant in constants {
            (*constant.header()).count = 1;
            heap.destroy(constant);
        }
    }
}

impl Object<'_> {
    /// The constants that describe this object and all that it holds, itself last. Their numbers are
    /// positions in that list. A string counts one slot for every 8 bytes.
    pub fn to_constants(&self, mut most_slots: usize) -> Result<Vec<Constant>, NotConstant> {
        let mut constants = Vec::new();
        // `None` from when an object is first met until all that it holds is written.
        let mut numbers: HashMap<u64, Option<ConstantId>> = HashMap::new();
        let mut pending: Vec<(Ref, bool)> =
            Vec::from_iter((!self.raw.is_null()).then_some((self.raw, false)));
        while let Some((object, has_children)) = pending.pop() {
            if !has_children && numbers.contains_key(&object.bits()) {
                continue;
            }
            // SAFETY: the handle keeps all that it reaches alive.
            let contents = unsafe { Contents::of(self.heap, object) };
            if has_children {
                constants.push(contents.to_constant(&numbers));
                numbers.insert(object.bits(), Some(ConstantId(constants.len() as u32 - 1)));
                continue;
            }
            if contents.kind.has_identity() {
                return Err(NotConstant::HasIdentity(contents.ty));
            }
            most_slots = most_slots.checked_sub(1 + contents.size()).ok_or(NotConstant::TooLarge)?;
            numbers.insert(object.bits(), None);
            pending.push((object, true));
            let children = contents.words().filter(|&(slot, word)| slot.is_ref() && word != 0);
            pending.extend(children.map(|(_, word)| (Ref::from_bits(word), false)));
        }
        Ok(constants)
    }
}

struct Contents<'h> {
    ty: TypeId,
    kind: ObjectKind,
    slots: &'h [Slot],
    len: usize,
    bytes: &'h [u8],
}

impl<'h> Contents<'h> {
    /// # Safety
    /// The object stays alive and unchanged while this is in use.
    unsafe fn of(heap: &'h Heap, object: Ref) -> Contents<'h> {
        // SAFETY: the fields, or the first `len` elements, of a live object are initialised.
        unsafe {
            let info = heap.type_of(object);
            let (len, data, size) = if info.kind.has_fields() {
                (1, object.field(0).cast(), info.slots.len() * 8)
            } else {
                let Sequence { len, data, .. } = *object.sequence();
                (len, data, info.size)
            };
            let bytes = std::slice::from_raw_parts(data, len * size);
            Contents { ty: object.type_id(), kind: info.kind, slots: &info.slots, len, bytes }
        }
    }

    fn size(&self) -> usize {
        if self.kind == ObjectKind::Str {
            self.len / 8
        } else {
            self.len.saturating_mul(self.slots.len().max(1))
        }
    }

    /// None for a string or an array of bytes.
    fn words(&self) -> impl Iterator<Item = (Slot, u64)> {
        let has_words = !matches!(self.kind, ObjectKind::Str | ObjectKind::Bytes);
        let words = if has_words { self.bytes.as_chunks().0 } else { &[] };
        self.slots.iter().copied().cycle().zip(words.iter().copied().map(u64::from_ne_bytes))
    }

    fn to_constant(&self, numbers: &HashMap<u64, Option<ConstantId>>) -> Constant {
        let operand = |(slot, word): (Slot, u64)| match slot {
            Slot::Int => Operand::Int(word as i64),
            Slot::Float => Operand::Float(word),
            Slot::Ref(_) | Slot::Any => {
                numbers.get(&word).copied().flatten().map_or(Operand::Null, Operand::Constant)
            }
        };
        let slots = match self.kind {
            ObjectKind::Str => return Constant::Str(String::from_utf8_lossy(self.bytes).into_owned()),
            ObjectKind::Record if self.slots.is_empty() => return Constant::Unit(self.ty),
            ObjectKind::Bytes => self.bytes.iter().map(|&byte| Operand::Int(byte.into())).collect(),
            _ => self.words().map(operand).collect(),
        };
        Constant::Object { ty: self.ty, len: self.len as u32, slots }
    }
}
