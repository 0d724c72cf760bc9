//! Counts, uniqueness and allocation.

use zyn_bytecode::TypeId;
use zyn_runtime::{Header, Heap, OutOfMemory, Ref};

use super::{Action, Failure};
use crate::code::{Family, Kind};
use crate::dispatch::{Detour, Dispatch, Exit, Next, State, address, pointer};

action!(Retain, |state, object, _| {
    Ref::from_bits(object).retain();
    state.next::<K>()
});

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
    /// Makes a small object of the type `extra`, with `imm` bytes, and locates it. Stores follow that
    /// fill it, and then `Adopt`.
    Allocate,
    |state, _, _| {
        let header = Header::new(TypeId(state.cell().extra as u32));
        match state.heap().try_new_object(header, state.cell().imm as usize) {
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
        match state.heap().new_object(TypeId(state.cell().extra as u32)) {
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
