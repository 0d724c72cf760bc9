//! The heap: it knows the program's types, and makes and copies objects.
//!
//! `sequence.rs`, `release.rs`, `doomed.rs` and `collect` add its methods for growing, freeing, finalizing and
//! collecting.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr;

use zyn_bytecode::{ObjectKind, ObjectType, TypeId};

use crate::blocks::Blocks;
use crate::collect::Pacing;
use crate::doomed::Doomed;
use crate::hosted::Hosted;
use crate::loans::Loans;
use crate::release::Worklist;
use crate::statistics::Tallies;
use crate::weak::WeakTable;
use crate::{Finalizer, Header, MapObject, OutOfMemory, Ref, Role, Roles, TypeInfo};

#[repr(C)]
pub struct Heap {
    pub(crate) blocks: Blocks,
    types: Vec<TypeInfo>,
    pub(crate) worklist: UnsafeCell<Worklist>,
    pub(crate) doomed: RefCell<Doomed>,
    serial: Cell<u64>,
    /// Blocks that hold the elements of a sequence, and so are not objects.
    pub(crate) buffers: Cell<usize>,
    pub(crate) hosted: RefCell<Hosted>,
    pub(crate) weak: RefCell<WeakTable>,
    pub(crate) loans: RefCell<Loans>,
    pub(crate) roles: Roles,
    /// Whether any type has a listed role. Without one, nothing is ever collected.
    pub(crate) has_listed: bool,
    pub(crate) traced_hold_counts: bool,
    /// Whether a counted instance with a destructor can lie on a cycle.
    pub(crate) tracks_finalized: bool,
    pub(crate) pacing: Pacing,
    pub(crate) tallies: Tallies,
}

impl Heap {
    /// `types` starts with the string type, as a module's do.
    pub fn new(types: &[ObjectType]) -> Heap {
        Heap::with_roles(types, Roles::default())
    }

    pub(crate) fn with_roles(types: &[ObjectType], roles: Roles) -> Heap {
        assert!(types.first().is_some_and(|first| first.kind == ObjectKind::Str), "type 0 must be `Str`");
        let mut heap = Heap {
            blocks: Blocks::new(roles.has_traced()),
            types: Vec::new(),
            worklist: UnsafeCell::default(),
            doomed: RefCell::default(),
            serial: Cell::new(0),
            buffers: Cell::new(0),
            hosted: RefCell::default(),
            weak: RefCell::default(),
            loans: RefCell::default(),
            roles,
            has_listed: false,
            traced_hold_counts: false,
            tracks_finalized: false,
            pacing: Pacing::default(),
            tallies: Tallies::default(),
        };
        heap.add_types(types);
        heap
    }

    /// `types` starts with those that the heap has.
    pub(crate) fn add_types(&mut self, types: &[ObjectType]) {
        let had_listed = self.has_listed;
        for (id, ty) in (0..).map(TypeId).zip(types).skip(self.types.len()) {
            let info = TypeInfo::new(ty, self.roles.get(id), &self.roles);
            self.has_listed |= info.role.is_listed();
            self.traced_hold_counts |= !info.counted.is_empty();
            self.tracks_finalized |= info.role == Role::Tracked && info.kind == ObjectKind::Finalized;
            self.types.push(info);
        }
        if !had_listed {
            self.start_pacing();
        }
    }

    pub(crate) fn type_count(&self) -> usize {
        self.types.len()
    }

    pub fn roles(&self) -> &Roles {
        &self.roles
    }

    #[inline]
    pub fn type_info(&self, ty: TypeId) -> &TypeInfo {
        &self.types[ty.index()]
    }

    /// # Safety
    /// The object is alive in this heap.
    #[inline(always)]
    pub unsafe fn type_of(&self, object: Ref) -> &TypeInfo {
        // SAFETY: the heap makes objects of its own types only.
        unsafe { self.types.get_unchecked(object.type_id().index()) }
    }

    /// The heads of the free lists, for an engine that does what `try_new_object` does in its own code.
    /// [`Role::free_list`] says where each lies. The first word of a free block is the next block.
    pub fn free_lists(&self) -> *mut *mut u8 {
        self.blocks.free_lists()
    }

    /// From now on, asking the allocator for more than this in all is being out of memory.
    pub fn allow(&self, bytes: usize) {
        self.blocks.budget.allowance.set(bytes);
    }

    /// From now on, holding more than this at once is being out of memory. Collections come sooner near it.
    pub fn set_limit(&self, bytes: usize) {
        self.blocks.budget.limit.set(bytes);
        self.start_pacing();
    }

    /// Whether the limit has refused something since this was last asked.
    pub fn hit_limit(&self) -> bool {
        self.blocks.budget.hit_limit.take()
    }

    /// The bytes that the heap has of the allocator, with those that were charged.
    pub fn held(&self) -> usize {
        self.blocks.budget.held()
    }

    /// Counts memory that the program holds outside the heap.
    pub fn charge(&self, bytes: usize) -> Result<(), OutOfMemory> {
        self.blocks.budget.charge(bytes)
    }

    /// Takes time in proportion to the free memory: it is meant for leak checks.
    pub fn live_objects(&self) -> usize {
        self.blocks.in_use() - self.buffers.get()
    }

    /// The fast path of `new_object`, which makes no call. `None` asks for the slow one.
    ///
    /// # Safety
    /// The header and the list are those of a `Record` or an `Instance` of at most `SMALL_BYTES`.
    #[inline(always)]
    pub unsafe fn try_new_object(&self, header: Header, list: usize) -> Option<Ref> {
        // SAFETY: the size is small, and includes the header.
        unsafe {
            let object = self.blocks.take_small(list)?.cast();
            object.write(header);
            Some(Ref(object.as_ptr()))
        }
    }

    /// An object with one owner. Its fields must be written before anything else is done with it.
    ///
    /// # Safety
    /// The type has fields.
    #[inline]
    pub unsafe fn new_object(&self, ty: TypeId) -> Result<Ref, OutOfMemory> {
        let info = self.type_info(ty);
        let block = if info.role.is_listed() {
            self.blocks.take_listed(info.size)
        } else {
            self.blocks.take(info.size)
        };
        let object = Ref(block?.as_ptr().cast());
        self.tallies.allocations.update(|count| count + 1);
        // SAFETY: the type's size includes the header, and the finalizer if it has one.
        unsafe {
            object.header().write(info.role.header(ty));
            if info.kind == ObjectKind::Finalized {
                info.finalizer(object).write(Finalizer::new(self.serial.replace(self.serial.get() + 1)));
                if info.role == Role::Traced {
                    self.pacing.tracer.borrow_mut().finalized.push(object);
                }
            }
        }
        Ok(object)
    }

    /// Trades a count of `object` for one of an object that may be changed in place: the same one if
    /// it is null, has an identity or has no other owner. On failure the caller keeps its count.
    ///
    /// # Safety
    /// It is null or immortal, or the caller owns a count.
    pub unsafe fn make_unique(&self, object: Ref) -> Result<Ref, OutOfMemory> {
        // SAFETY: the caller's count keeps the object alive, and a shared one survives its release.
        unsafe {
            if object.is_null() || object.is_unique() || self.type_of(object).kind.has_identity() {
                return Ok(object);
            }
            let copy = self.shallow_copy(object)?;
            self.release(object);
            Ok(copy)
        }
    }

    /// # Safety
    /// The object is alive in this heap.
    unsafe fn shallow_copy(&self, object: Ref) -> Result<Ref, OutOfMemory> {
        // SAFETY: the copy has the same type and room for the same slots, whose references it retains.
        unsafe {
            let (ty, info) = (object.type_id(), self.type_of(object));
            if info.kind.has_fields() {
                let copy = self.new_object(ty)?;
                ptr::copy_nonoverlapping(object.field(0), copy.field(0), info.slots.len());
                info.retain_all(copy.field(0).cast(), 1);
                return Ok(copy);
            }
            let (len, data) = ((*object.sequence()).len, (*object.sequence()).data);
            let copy = self.new_sequence(ty, len)?;
            ptr::copy_nonoverlapping(data, (*copy.sequence()).data, len * info.size);
            info.retain_all(data, len);
            (*copy.sequence()).len = len;
            if info.kind == ObjectKind::Map {
                (*copy.0.cast::<MapObject>()).index.clone_from(&(*object.0.cast::<MapObject>()).index);
            }
            Ok(copy)
        }
    }
}
