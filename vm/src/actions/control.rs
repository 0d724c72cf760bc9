//! Tests, jumps and the ways in which a run ends.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use zyn_bytecode::Condition;
pub use zyn_runtime::Failure;
use zyn_runtime::Ref;

use super::Action;
use crate::code::{Family, Kind};
use crate::dispatch::{Detour, Exit, Next, State, address, halt, pointer};
use crate::unwind::Position;

pub trait Test {
    const CONDITION: Condition;
}

macro_rules! tests {
    ($($name:ident),*) => {$(
        pub struct $name;

        impl Test for $name {
            const CONDITION: Condition = Condition::$name;
        }
    )*};
}

// References are compared as integers.
tests!(IntEq, IntNe, IntLt, IntLe, FloatEq, FloatNe, FloatLt, FloatLe, FloatNotLt, FloatNotLe);

/// Gives 1 if the test holds, else 0.
pub struct Compare<T>(PhantomData<T>);

impl<T: Test> Action for Compare<T> {
    const KIND: Kind = Kind(Family::Compare, T::CONDITION as u8);

    #[inline(always)]
    unsafe fn run<K: Next>(state: State, a: u64, b: u64) -> Exit {
        state.give::<K>(T::CONDITION.holds(a, b).into())
    }
}

/// Jumps to `extra` if the test holds.
pub struct Branch<T>(PhantomData<T>);

impl<T: Test> Action for Branch<T> {
    const KIND: Kind = Kind(Family::Branch, T::CONDITION as u8);

    #[inline(always)]
    unsafe fn run<K: Next>(state: State, a: u64, b: u64) -> Exit {
        if T::CONDITION.holds(a, b) { state.jump(state.cell().extra) } else { state.next::<K>() }
    }
}

action!(
    /// Stops the run if the flag at `extra` is set, and clears it so that destructors can run.
    Poll,
    |state, _, _| {
        let flag = &*pointer::<AtomicBool>(state.cell().extra);
        if flag.load(Ordering::Relaxed) {
            flag.store(false, Ordering::Relaxed);
            return state.fail(Failure::Interrupted);
        }
        state.next::<K>()
    }
);

action!(
    /// Writes the site `imm` to the word at `extra`, for a profiler to sample.
    Note,
    |state, _, _| {
        (*pointer::<AtomicU32>(state.cell().extra)).store(state.cell().imm as u32, Ordering::Relaxed);
        state.next::<K>()
    }
);

action!(Jump, |state, _, _| state.jump(state.cell().extra));

action!(
    /// `imm` is the first value. A `Jump` follows for each of `extra` values, and one for all others.
    Switch,
    |state, value, _| {
        let (value, first, count) = (value as i64, state.cell().imm as i64, state.cell().extra);
        let case = if value < first { count } else { (value.wrapping_sub(first) as u64).min(count) };
        state.jump((*state.ip.add(1 + case as usize)).operands.extra)
    }
);

action!(Panic, |state, message, _| State { acc: message, ..state }.fail(Failure::Message));

action!(
    /// Follows the outermost call, and hands its result to the machine.
    Halt,
    |state, _, _| {
        state.machine().result.set(state.acc);
        halt(state)
    }
);

/// Ends the run, and leaves the machine what it needs to unwind. The argument is a [`Failure`].
pub struct Raise;

impl Detour for Raise {
    unsafe fn run(state: State, failure: u64) -> Exit {
        let failure = std::mem::transmute::<u64, Failure>(failure);
        let machine = state.machine();
        // The value of a failure is in the accumulator, and its object is the place.
        let stop = failure.explain(&machine.context, state.acc, Ref::from_bits(address(state.place)));
        let position = Position { ip: state.ip, fp: state.fp, in_call: matches!(failure, Failure::Native) };
        machine.stopped.set(Some((stop, position)));
        halt(state)
    }
}
