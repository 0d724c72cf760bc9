//! Memory access, in two steps. The first checks an object or an element and makes it the *place*; the
//! second reads or writes the slot at offset `extra` in it. A run of accesses shares one first step.

use zyn_runtime::{Ref, Sequence};

use super::{Action, Failure, Unshare, is_shared};
use crate::code::{Family, Kind, Stride, Unit};
use crate::dispatch::{Detour, Dispatch, Exit, Next, State, address, dispatch, pointer};

action!(
    /// Locates the global at `extra`.
    Global,
    |state, _, _| state.locate::<K>(pointer(state.cell().extra))
);

action!(Field, |state, object, _| {
    if object == 0 { state.fail(Failure::Null) } else { state.locate::<K>(pointer(object)) }
});

action!(WordElement = Element(Stride::Word), |state, array, index| element::<K>(state, array, index, 8));
action!(ByteElement = Element(Stride::Byte), |state, array, index| element::<K>(state, array, index, 1));
action!(WideElement = Element(Stride::Other), |state, array, index| {
    element::<K>(state, array, index, state.cell().extra as usize)
});

#[inline(always)]
unsafe fn element<K: Next>(state: State, array: u64, index: u64, stride: usize) -> Exit {
    let Some(sequence) = pointer::<Sequence>(array).as_ref() else { return state.fail(Failure::Null) };
    if index >= sequence.len as u64 {
        return State { acc: index, place: pointer(array), ..state }.fail(Failure::OutOfRange);
    }
    state.locate::<K>(sequence.data.add(index as usize * stride))
}

action!(AppendWord = Append(Stride::Word), |state, array, _| append::<K>(state, array, 8));
action!(AppendByte = Append(Stride::Byte), |state, array, _| append::<K>(state, array, 1));
action!(AppendWide = Append(Stride::Other), |state, array, _| {
    append::<K>(state, array, state.cell().extra as usize)
});

/// Adds an element and locates it. The stores that follow fill it, and none of them can fail.
#[inline(always)]
unsafe fn append<K: Next>(state: State, array: u64, stride: usize) -> Exit {
    let Some(sequence) = pointer::<Sequence>(array).as_mut() else { return state.fail(Failure::Null) };
    let len = sequence.len;
    if len == sequence.capacity {
        return state.detour::<Grow>(array);
    }
    sequence.len = len + 1;
    state.locate::<K>(sequence.data.add(len * stride))
}

struct Grow;

impl Detour for Grow {
    #[inline(always)]
    unsafe fn run(state: State, array: u64) -> Exit {
        match state.heap().reserve(Ref::from_bits(array), 1) {
            Ok(()) => dispatch(state),
            Err(_) => state.fail(Failure::OutOfMemory),
        }
    }
}

action!(Load = Load(Unit::Word), |state, _, _| state.give::<K>(*state.slot()));
action!(LoadFloat = Load(Unit::Float), |state, _, _| state.give_float::<K>(*state.slot().cast()));
action!(LoadByte = Load(Unit::Byte), |state, _, _| state.give::<K>((*state.place).into()));

action!(
    /// A load that leaves the accumulators alone.
    Fetch,
    |state, _, _| {
        *state.dst() = *state.slot();
        state.next::<K>()
    }
);

action!(
    /// Overwrites a scalar, or fills a slot of something new.
    Store = Store(Unit::Word),
    |state, value, _| {
        *state.slot() = value;
        state.next::<K>()
    }
);

action!(StoreByte = Store(Unit::Byte), |state, value, _| {
    *state.place = value as u8;
    state.next::<K>()
});

action!(
    /// Overwrites a reference, and releases it.
    Replace,
    |state, value, _| state.release::<K>(state.slot().replace(value))
);

action!(Take, |state, _, _| state.give::<K>(state.slot().replace(0)));

action!(LoadUnique, |state, _, _| {
    let object = *state.slot();
    if is_shared(object) { state.detour::<Unshare>(address(state.slot())) } else { state.give::<K>(object) }
});

action!(Len, |state, array, _| match pointer::<Sequence>(array).as_ref() {
    Some(sequence) => state.give::<K>(sequence.len as u64),
    None => state.fail(Failure::Null),
});

action!(
    /// Truncates an array without references. A negative length reads as a huge one.
    Shorten,
    |state, array, len| {
        let Some(sequence) = pointer::<Sequence>(array).as_mut() else { return state.fail(Failure::Null) };
        sequence.len = len.min(sequence.len as u64) as usize;
        state.next::<K>()
    }
);

action!(Truncate, |state, array, len| {
    match pointer::<Sequence>(array).as_ref() {
        None => state.fail(Failure::Null),
        Some(sequence) if len >= sequence.len as u64 => state.next::<K>(),
        Some(_) => State { place: pointer(array), ..state }.detour::<ReleaseTail>(len),
    }
});

/// The array is the place, which the translator takes a truncation to lose.
struct ReleaseTail;

impl Detour for ReleaseTail {
    #[inline(always)]
    unsafe fn run(state: State, len: u64) -> Exit {
        #[inline(never)]
        unsafe fn truncate(heap: &zyn_runtime::Heap, array: Ref, len: usize) {
            heap.truncate(array, len);
        }
        truncate(state.heap(), Ref::from_bits(address(state.place)), len as usize);
        state.next::<Dispatch>()
    }
}
