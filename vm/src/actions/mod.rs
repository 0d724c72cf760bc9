//! The steps of threaded code. An [`Action`] says what a step does with the bits of up to two operands,
//! and a [`Source`] where each comes from; `table` combines them into handlers.
//!
//! Every `run` has one contract: its cell was written by the translator for verified code. So each
//! register lies in the frame and holds what the instruction expects, each reference is null or alive
//! and of its static type, and each count that a step gives up is owned. What the verifier leaves open
//! (null, indexes, overflow, memory, stack room) a step checks before it changes anything.
#![allow(unsafe_op_in_unsafe_fn)]

/// Defines an action that has no variants.
macro_rules! action {
    ($(#[$doc:meta])* $name:ident, |$state:ident, $a:pat_param, $b:pat_param| $body:expr) => {
        action!($(#[$doc])* $name = $name(0), |$state, $a, $b| $body);
    };
    (
        $(#[$doc:meta])* $name:ident = $family:ident($variant:expr),
        |$state:ident, $a:pat_param, $b:pat_param| $body:expr
    ) => {
        $(#[$doc])*
        pub struct $name;

        impl Action for $name {
            const KIND: Kind = Kind(Family::$family, $variant as u8);

            #[inline(always)]
            unsafe fn run<K: Next>($state: State, $a: u64, $b: u64) -> Exit {
                $body
            }
        }
    };
}

mod arithmetic;
mod calls;
mod control;
mod fuel;
mod objects;
mod places;

pub use arithmetic::*;
pub use calls::*;
pub use control::*;
pub use fuel::*;
pub use objects::*;
pub use places::*;

use crate::code::{Family, Kind, Via};
use crate::dispatch::{Exit, Next, State};

pub trait Action {
    const KIND: Kind;

    unsafe fn run<K: Next>(state: State, a: u64, b: u64) -> Exit;
}

pub trait Source {
    const VIA: Via;

    unsafe fn read(state: State) -> u64;
}

macro_rules! sources {
    ($($name:ident: |$state:pat_param| $read:expr,)*) => {$(
        pub struct $name;

        impl Source for $name {
            const VIA: Via = Via::$name;

            #[inline(always)]
            unsafe fn read($state: State) -> u64 {
                $read
            }
        }
    )*};
}

sources! {
    Nothing: |_| 0,
    Reg: |state| *state.register(state.cell().reg),
    Reg2: |state| *state.register(state.cell().imm as u32),
    Imm: |state| state.cell().imm,
    Acc: |state| state.acc,
    FloatAcc: |state| state.float_acc.to_bits(),
}

action!(
    /// Copies to `dst`, which may lie in the next frame. The accumulators stay as they are.
    Move,
    |state, value, _| {
        *state.dst() = value;
        state.next::<K>()
    }
);
