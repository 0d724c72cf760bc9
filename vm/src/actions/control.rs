//! Tests, jumps and the ways in which a run ends.

use std::marker::PhantomData;

use zyn_bytecode::{Condition, Fault};
use zyn_runtime::{Object, OutOfMemory, Ref, Stop, Str};

use super::Action;
use crate::code::{Family, Kind};
use crate::dispatch::{Detour, Exit, Next, State, halt};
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

#[repr(u64)]
#[derive(Clone, Copy)]
pub enum Failure {
    Overflow,
    DivisionByZero,
    ShiftCount,
    Null,
    /// The index is in the accumulator, and the array is the place.
    OutOfRange,
    WrongType,
    OutOfMemory,
    NegativeCapacity,
    StackOverflow,
    NoMethod,
    /// The string is in the accumulator.
    Message,
    /// An import failed, and the context holds the reason.
    Native,
}

impl From<Fault> for Failure {
    #[inline(always)]
    fn from(fault: Fault) -> Failure {
        match fault {
            Fault::Overflow => Failure::Overflow,
            Fault::DivisionByZero => Failure::DivisionByZero,
            Fault::ShiftCount => Failure::ShiftCount,
        }
    }
}

/// Ends the run, and leaves the machine what it needs to unwind. The argument is a [`Failure`].
pub struct Raise;

impl Detour for Raise {
    unsafe fn run(state: State, failure: u64) -> Exit {
        let failure = std::mem::transmute::<u64, Failure>(failure);
        let machine = state.machine();
        let stop = match failure {
            Failure::Overflow => Fault::Overflow.into(),
            Failure::DivisionByZero => Fault::DivisionByZero.into(),
            Failure::ShiftCount => Fault::ShiftCount.into(),
            Failure::Null => Stop::null(),
            Failure::OutOfRange => {
                Stop::out_of_range(state.acc as i64, (*state.place.cast::<zyn_runtime::Sequence>()).len)
            }
            Failure::WrongType => Stop::wrong_type(),
            Failure::OutOfMemory => OutOfMemory.into(),
            Failure::NegativeCapacity => Stop::panic("an array's capacity is negative"),
            Failure::StackOverflow => Stop::panic("stack overflow"),
            Failure::NoMethod => Stop::panic("an object lacks the method that was called"),
            Failure::Message => Str::from_object(Object::borrowed(state.heap(), Ref::from_bits(state.acc)))
                .map_or_else(|stop| stop, |message| Stop::panic(message.as_str())),
            Failure::Native => machine.context.take_stop().unwrap_or_else(|| Stop::panic("an import failed")),
        };
        let position = Position { ip: state.ip, fp: state.fp, in_call: matches!(failure, Failure::Native) };
        machine.stopped.set(Some((stop, position)));
        halt(state)
    }
}
