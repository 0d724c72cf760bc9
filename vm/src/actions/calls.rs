//! Calls and returns.
//!
//! A frame is a function's registers, and the next frame begins one [`Link`] after them, `reg` bytes
//! from the frame pointer. Moves have put the arguments there. The first result goes straight to the
//! caller's `dst`, and to both accumulators; the others are left as the place, for the caller to fetch.

use zyn_bytecode::{FunctionId, Import, SelectorId};
use zyn_runtime::{NativeFn, Ref, Status};

use super::{Action, Failure};
use crate::code::{Cell, Family, Kind};
use crate::dispatch::{Detour, Dispatch, Exit, Next, State, address, dispatch, pointer};

/// Lies just below a frame.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct Link {
    /// The step that made the call.
    pub ip: *mut Cell,
    pub fp: *mut u8,
}

impl Link {
    #[inline(always)]
    pub fn of(fp: *mut u8) -> *mut Link {
        fp.cast::<Link>().wrapping_sub(1)
    }
}

#[inline(always)]
unsafe fn enter(state: State, code: u64) -> Exit {
    let fp = state.fp.add(state.cell().reg as usize);
    if fp > state.machine().stack.limit() {
        return state.fail(Failure::StackOverflow);
    }
    *Link::of(fp) = Link { ip: state.ip, fp: state.fp };
    dispatch(State { ip: pointer(code), fp, ..state })
}

action!(
    /// Calls the code at `extra`.
    Call,
    |state, _, _| enter(state, state.cell().extra)
);

action!(
    /// What a `Call` reaches the first time: it points that call at the code of the function `imm`.
    Translate,
    |state, _, _| {
        let code = state.machine().code_of(FunctionId(state.cell().imm as u32));
        (*(*Link::of(state.fp)).ip).operands.extra = code;
        state.jump(code)
    }
);

action!(
    /// `extra` is a table of code by type, with zeros for those not met yet. The high half of `imm` is
    /// the selector.
    CallMethod,
    |state, receiver, _| {
        if receiver == 0 {
            return state.fail(Failure::Null);
        }
        match *method_entry(state, receiver) {
            0 => state.detour::<FindMethod>(receiver),
            code => enter(state, code),
        }
    }
);

#[inline(always)]
unsafe fn method_entry(state: State, receiver: u64) -> *mut u64 {
    pointer::<u64>(state.cell().extra).add(Ref::from_bits(receiver).type_id().index())
}

struct FindMethod;

impl Detour for FindMethod {
    #[inline(always)]
    unsafe fn run(state: State, receiver: u64) -> Exit {
        let selector = SelectorId((state.cell().imm >> 32) as u32);
        let Some(code) = state.machine().method_of(Ref::from_bits(receiver).type_id(), selector) else {
            return state.fail(Failure::NoMethod);
        };
        *method_entry(state, receiver) = code;
        enter(state, code)
    }
}

action!(
    /// Calls the [`NativeFn`] `imm` for the [`Import`] `extra`.
    CallNative,
    |state, _, _| {
        let native = std::mem::transmute::<*mut (), NativeFn>(pointer(state.cell().imm));
        let slots = state.register(state.cell().reg);
        let status = native(&state.machine().context, slots, &*pointer::<Import>(state.cell().extra));
        // Nothing else in the state outlasts a call, so it need not be saved around this one.
        let state = State { acc: *slots, float_acc: *slots.cast(), place: slots.cast(), ..state };
        match status {
            Status::Ok => state.give::<K>(state.acc),
            Status::Stopped => state.fail(Failure::Native),
        }
    }
);

action!(
    /// Makes the results that were moved to `dst` and beyond the place.
    Expose,
    |state, _, _| state.locate::<K>(pointer(address(state.dst())))
);

action!(Return, |state, value, _| {
    let Link { ip, fp } = *Link::of(state.fp);
    State { ip, fp, float_acc: f64::from_bits(value), ..state }.give::<Dispatch>(value)
});

action!(ReturnNothing, |state, _, _| {
    let Link { ip, fp } = *Link::of(state.fp);
    State { ip, fp, ..state }.next::<Dispatch>()
});
