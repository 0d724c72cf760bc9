//! The steps that only metered code has.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Action, Failure};
use crate::code::{Family, Kind};
use crate::dispatch::{Detour, Dispatch, Exit, Next, State, pointer};

/// Says whether the tank is now below zero.
#[inline(always)]
unsafe fn burn(state: State, fuel: u64) -> bool {
    let tank = state.machine().context.tank();
    tank.set(tank.get().wrapping_sub(fuel as i64));
    tank.get() < 0
}

action!(
    /// Burns one unit, for the calls that its function is about to make.
    Toll,
    |state, _, _| if burn(state, 1) { state.detour::<Refuel>(0) } else { state.next::<K>() }
);

action!(
    /// Burns `imm` units, and looks at the interrupt at `extra`.
    Lap,
    |state, _, _| {
        let interrupt = &*pointer::<AtomicBool>(state.cell().extra);
        if burn(state, state.cell().imm) || interrupt.load(Ordering::Relaxed) {
            return state.detour::<Refuel>(0);
        }
        state.next::<K>()
    }
);

struct Refuel;

impl Detour for Refuel {
    #[inline(always)]
    unsafe fn run(state: State, _: u64) -> Exit {
        if state.machine().context.refuel() {
            state.next::<Dispatch>()
        } else {
            state.fail(Failure::Interrupted)
        }
    }
}
