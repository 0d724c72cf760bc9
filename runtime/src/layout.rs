//! How objects lie in memory. Every engine shares these layouts and may access them inline.
//!
//! | Kind | Layout |
//! |---|---|
//! | `Record`, `Instance` | [`Header`], fields |
//! | `Finalized` | [`Header`], fields, [`Finalizer`] |
//! | `Str`, `Bytes`, `Array` | [`Sequence`], at least one word of inline storage |
//! | `Map` | [`MapObject`] |

use std::ptr;

use hashbrown::HashTable;
use zyn_bytecode::{ObjectKind, ObjectType, Slot, TypeId};

use crate::{Role, Roles, Shape};

pub(crate) const WORD: usize = size_of::<u64>();

#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct Header {
    /// The number of owners. Zero is immortal, and a negative number is an instance that is traced.
    pub count: i32,
    /// The type in the bits of [`Header::TYPE`], and flags in the others.
    pub ty: u32,
}

const _: () = assert!(cfg!(target_endian = "little"), "`Header::LISTED` must be the top bit of a word");

impl Header {
    pub const TYPE: u32 = (1 << 24) - 1;
    /// It has a ticket in the table of weak references.
    pub const WEAKLY_HELD: u32 = 1 << 24;
    /// It is old, and a write to it must be noted.
    pub const WATCHED: u32 = 1 << 25;
    /// It is old, and a write to it has been noted.
    pub(crate) const REMEMBERED: u32 = 1 << 26;
    /// The marks of the collectors.
    pub(crate) const COLOURS: u32 = 3 << 27;
    /// Its role is a listed one. No address has this bit, so it tells an object from a free block.
    pub(crate) const LISTED: u32 = 1 << 31;
    pub(crate) const TRACED: i32 = -1;

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        (self.ty as u64) << 32 | self.count as u32 as u64
    }

    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Header {
        Header { count: bits as i32, ty: (bits >> 32) as u32 }
    }

    #[inline(always)]
    pub const fn type_id(self) -> TypeId {
        TypeId(self.ty & Header::TYPE)
    }

    #[inline(always)]
    pub const fn new(ty: TypeId) -> Header {
        Header { count: 1, ty: ty.0 }
    }
}

/// The start of every string, array and map. It stays where it is when the elements move.
#[repr(C)]
pub struct Sequence {
    pub header: Header,
    pub len: usize,
    pub capacity: usize,
    /// The inline storage or a block of its own. In the second case the first inline word of a
    /// string or an array holds the size of the object's block.
    pub data: *mut u8,
}

#[repr(C)]
pub struct MapObject {
    /// In insertion order. The first slot of each is its hash.
    pub entries: Sequence,
    /// Positions in `entries`. Bytecode can shorten those, so a position is checked before use.
    pub index: HashTable<u32>,
}

/// The last word of a `Finalized` object: its creation serial, then a bit that says whether it has
/// been handed to its destructor. With the top bit set, the rest is the place of a plugin's value.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Finalizer(u64);

impl Finalizer {
    pub(crate) const fn new(serial: u64) -> Finalizer {
        Finalizer(serial << 1)
    }

    pub(crate) const fn hosting(place: usize) -> Finalizer {
        Finalizer(!(place as u64))
    }

    pub(crate) fn place(self) -> Option<usize> {
        (self.0 >> 63 != 0).then_some(!self.0 as usize)
    }

    pub const fn serial(self) -> u64 {
        self.0 >> 1
    }

    pub const fn has_run(self) -> bool {
        self.0 & 1 != 0
    }

    pub(crate) fn mark_run(&mut self) {
        self.0 |= 1;
    }
}

/// Null or the address of an object. It says nothing about who owns a count.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref(pub(crate) *mut Header);

impl Ref {
    pub const NULL: Ref = Ref(ptr::null_mut());

    #[inline(always)]
    pub fn from_bits(bits: u64) -> Ref {
        Ref(ptr::with_exposed_provenance_mut(bits as usize))
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline(always)]
    pub fn header(self) -> *mut Header {
        self.0
    }

    #[inline(always)]
    pub fn sequence(self) -> *mut Sequence {
        self.0.cast()
    }

    #[inline(always)]
    pub fn field(self, slot: usize) -> *mut u64 {
        self.0.cast::<u64>().wrapping_add(1 + slot)
    }

    /// # Safety
    /// The object is alive.
    #[inline(always)]
    pub unsafe fn type_id(self) -> TypeId {
        // SAFETY: a live object starts with a header.
        unsafe { *self.0 }.type_id()
    }

    /// # Safety
    /// The object is alive.
    #[inline(always)]
    pub unsafe fn has_any(self, flags: u32) -> bool {
        // SAFETY: a live object starts with a header.
        unsafe { (*self.0).ty & flags != 0 }
    }

    /// Whether it has exactly one owner. An immortal object never has.
    ///
    /// # Safety
    /// The object is alive.
    #[inline(always)]
    pub unsafe fn is_unique(self) -> bool {
        // SAFETY: a live object starts with a header.
        unsafe { (*self.0).count == 1 }
    }

    /// Adds an owner. An object with too many becomes immortal.
    ///
    /// # Safety
    /// It is null or alive.
    #[inline(always)]
    pub unsafe fn retain(self) {
        // SAFETY: a live object starts with a header, and no Rust reference to that outlasts a call.
        if let Some(header) = unsafe { self.0.as_mut() }
            && header.count > 0
        {
            header.count = header.count.checked_add(1).unwrap_or(0);
        }
    }

    /// Gives up a count unless it is the last, which the caller then passes to `Heap::destroy`.
    ///
    /// # Safety
    /// It is null or immortal, or the caller owns a count.
    #[inline(always)]
    #[must_use]
    pub unsafe fn release_or_last(self) -> bool {
        // SAFETY: the caller's count keeps the object alive.
        let Some(header) = (unsafe { self.0.as_mut() }) else { return false };
        if header.count > 1 {
            header.count -= 1;
            return false;
        }
        header.count == 1
    }
}

/// What the heap needs to know about an object type.
pub struct TypeInfo {
    pub kind: ObjectKind,
    /// The bytes of a whole object with fields, or of one element of a sequence.
    pub size: usize,
    pub slots: Box<[Slot]>,
    /// The positions of the references among `slots`.
    pub refs: Box<[u32]>,
    pub role: Role,
    /// That of a sequence for which no room is asked.
    pub(crate) empty: Shape,
    /// Freeing it is giving back its memory: it holds no reference, and has no destructor.
    pub(crate) is_leaf: bool,
    /// The free list of an object with fields.
    pub(crate) list: usize,
    /// Those of `refs` that a collector follows, and those that may have a count.
    pub(crate) followed: Box<[u32]>,
    pub(crate) counted: Box<[u32]>,
}

impl TypeInfo {
    pub(crate) fn new(ty: &ObjectType, role: Role, roles: &Roles) -> TypeInfo {
        let slots = ty.slots.len() * WORD;
        let size = match ty.kind {
            ObjectKind::Str | ObjectKind::Bytes => 1,
            ObjectKind::Array | ObjectKind::Map => slots,
            ObjectKind::Record | ObjectKind::Instance => size_of::<Header>() + slots,
            ObjectKind::Finalized => size_of::<Header>() + slots + size_of::<Finalizer>(),
        };
        let refs = |is_wanted: &dyn Fn(Slot) -> bool| {
            (0..)
                .zip(&ty.slots)
                .filter(|&(_, &slot)| slot.is_ref() && is_wanted(slot))
                .map(|(at, _)| at)
                .collect()
        };
        TypeInfo {
            kind: ty.kind,
            size,
            slots: ty.slots.as_slice().into(),
            refs: refs(&|_| true),
            role,
            empty: Shape::of(ty.kind, size, 0).expect("no elements take no room"),
            is_leaf: ty.kind != ObjectKind::Finalized && !ty.slots.iter().any(|slot| slot.is_ref()),
            list: role.free_list(size),
            followed: refs(&|slot| role != Role::Plain && roles.is_followed(slot)),
            counted: refs(&|slot| role == Role::Traced && !roles.is_uncounted(slot)),
        }
    }

    pub(crate) fn finalizer(&self, object: Ref) -> *mut Finalizer {
        object.field(self.slots.len()).cast()
    }

    /// The references in `count` elements that start at `first`, or in one run of fields.
    ///
    /// # Safety
    /// Those slots stay initialised while the iterator is in use.
    #[inline]
    pub(crate) unsafe fn refs_in(&self, first: *const u8, count: usize) -> impl Iterator<Item = Ref> {
        let count = if self.refs.is_empty() { 0 } else { count };
        (0..count).flat_map(move |element| {
            let slots = first.wrapping_add(element * self.size).cast::<u64>();
            // SAFETY: `refs` lies within one element, and the caller vouches for the elements.
            self.refs.iter().map(move |&at| Ref::from_bits(unsafe { *slots.add(at as usize) }))
        })
    }

    /// # Safety
    /// `count` initialised elements of this type, or one run of its fields, start at `first`.
    #[inline]
    pub(crate) unsafe fn retain_all(&self, first: *const u8, count: usize) {
        // SAFETY: an initialised reference slot is null or alive.
        unsafe { self.refs_in(first, count).for_each(|child| child.retain()) }
    }
}
