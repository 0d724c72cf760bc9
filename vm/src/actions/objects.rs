//! Counts, uniqueness and allocation.

use zyn_bytecode::TypeId;
use zyn_runtime::{Header, Heap, OutOfMemory, Ref};

use super::{Action, Failure};
use crate::code::{Cell, Family, Kind};
use crate::dispatch::{Detour, Dispatch, Exit, Next, State, address, pointer};
use crate::machine::Machine;
use crate::unwind::{Position, visit_frames};

action!(Retain, |state, object, _| {
    Ref::from_bits(object).retain();
    state.next::<K>()
});

action!(
    /// Comes before a `Retain` when statistics are kept.
    Tally,
    |state, object, _| state.detour::<TallyRetain>(object)
);

struct TallyRetain;

impl Detour for TallyRetain {
    #[inline(always)]
    unsafe fn run(state: State, object: u64) -> Exit {
        state.heap().tally_retain(Ref::from_bits(object));
        state.next::<Dispatch>()
    }
}

action!(
    /// Under `gc`, comes before a write that may give an old object a young one.
    Barrier,
    |state, holder, _| {
        let is_watched = holder != 0 && Ref::from_bits(holder).has_any(Header::WATCHED);
        if is_watched { state.detour::<NoteWrite>(holder) } else { state.next::<K>() }
    }
);

struct NoteWrite;

impl Detour for NoteWrite {
    #[inline(always)]
    unsafe fn run(state: State, holder: u64) -> Exit {
        state.heap().note_write(Ref::from_bits(holder));
        state.next::<Dispatch>()
    }
}

action!(Release, |state, object, _| state.release::<K>(object));

#[inline(always)]
pub unsafe fn is_shared(object: u64) -> bool {
    object != 0 && !Ref::from_bits(object).is_unique()
}

action!(
    /// Makes the reference in `dst` unique, and leaves it in the accumulator too.
    MakeUnique,
    |state, _, _| {
        let object = *state.dst();
        if is_shared(object) {
            return state.detour::<Unshare>(address(state.dst()));
        }
        State { acc: object, ..state }.next::<K>()
    }
);

/// Makes the reference in a slot unique, and gives it.
pub struct Unshare;

impl Detour for Unshare {
    #[inline(always)]
    unsafe fn run(state: State, slot: u64) -> Exit {
        #[inline(never)]
        unsafe fn make_unique(heap: &Heap, object: Ref) -> Result<Ref, OutOfMemory> {
            heap.make_unique(object)
        }
        let slot = pointer::<u64>(slot);
        let Ok(object) = make_unique(state.heap(), Ref::from_bits(*slot)) else {
            return state.fail(Failure::OutOfMemory);
        };
        *slot = object.bits();
        state.give::<Dispatch>(object.bits())
    }
}

action!(
    /// Gives the reference if it is null or of the type `extra`.
    Cast,
    |state, object, _| {
        if object != 0 && Ref::from_bits(object).type_id().0 != state.cell().extra as u32 {
            return state.fail(Failure::WrongType);
        }
        state.give::<K>(object)
    }
);

action!(
    /// Makes a small object with the header `extra` from the free list `imm`, and locates it. Stores follow that
    /// fill it, and then `Adopt`.
    Allocate,
    |state, _, _| {
        match state.heap().try_new_object(Header::from_bits(state.cell().extra), state.cell().imm as usize) {
            Some(object) => state.locate::<K>(object.header().cast()),
            None => state.detour::<NewObject>(0),
        }
    }
);

action!(
    /// `Allocate` for an object that is large or has a destructor.
    AllocateSlowly,
    |state, _, _| state.detour::<NewObject>(0)
);

struct NewObject;

impl Detour for NewObject {
    #[inline(always)]
    unsafe fn run(state: State, _: u64) -> Exit {
        #[inline(never)]
        unsafe fn new_object(machine: &Machine, ip: *mut Cell, fp: *mut u8) -> Result<Ref, OutOfMemory> {
            let (ty, position) =
                (Header::from_bits((*ip).operands.extra).type_id(), Position { ip, fp, in_call: false });
            machine.context.new_object(ty, &|visit| visit_frames(machine, position, visit))
        }
        match new_object(state.machine(), state.ip, state.fp) {
            Ok(object) => state.locate::<Dispatch>(object.header().cast()),
            Err(OutOfMemory) => state.fail(Failure::OutOfMemory),
        }
    }
}

action!(
    /// Gives the object that was just made.
    Adopt,
    |state, _, _| state.give::<K>(address(state.place))
);

action!(
    /// Gives an empty sequence of the type `extra`.
    NewArray,
    |state, capacity, _| {
        #[inline(never)]
        unsafe fn new_array(heap: &Heap, ty: TypeId, capacity: u64) -> Result<Ref, OutOfMemory> {
            heap.new_sequence(ty, capacity.try_into().map_err(|_| OutOfMemory)?)
        }
        if (capacity as i64) < 0 {
            return state.fail(Failure::NegativeCapacity);
        }
        match new_array(state.heap(), TypeId(state.cell().extra as u32), capacity) {
            Ok(array) => state.give::<K>(array.bits()),
            Err(OutOfMemory) => state.fail(Failure::OutOfMemory),
        }
    }
);
