//! How control passes from one handler to the next.
//!
//! Every step ends by calling what follows it. With `tail_calls` that is the next handler, with the
//! [`State`] in argument registers, and the compiler turns the call into a jump: for that a handler
//! must hold nothing to drop and lend out no local. In other builds the same call returns the state to
//! a loop. Only the two `engine` modules differ.
//!
//! Everything `unsafe` here has one contract: the state is that of translated, verified code at `ip`.
#![allow(unsafe_op_in_unsafe_fn)]

use std::marker::PhantomData;

pub use engine::{Exit, Handler, dispatch, halt, handler, run};
use zyn_runtime::{Heap, Ref};

use crate::actions::{Failure, Raise};
use crate::code::{Cell, Operands};
use crate::machine::Machine;

#[derive(Clone, Copy)]
pub struct State {
    pub ip: *mut Cell,
    /// The first register of the running function.
    pub fp: *mut u8,
    pub machine: *const Machine<'static>,
    /// The last integer or reference result.
    pub acc: u64,
    /// The object, element or global that was located last.
    pub place: *mut u8,
    pub float_acc: f64,
}

/// What runs after a step.
pub trait Next {
    /// Whether the step's result goes to its register as well as to an accumulator.
    const STORES: bool = true;

    unsafe fn run(state: State) -> Exit;
}

/// The handler of the next cell.
pub struct Dispatch;

impl Next for Dispatch {
    #[inline(always)]
    unsafe fn run(state: State) -> Exit {
        dispatch(state)
    }
}

/// `K`, after a step whose result is only ever read from the accumulator.
pub struct Unstored<K>(PhantomData<K>);

impl<K: Next> Next for Unstored<K> {
    const STORES: bool = false;

    #[inline(always)]
    unsafe fn run(state: State) -> Exit {
        K::run(state)
    }
}

/// The slow path of a step. Being a function of its own, it keeps calls and spills out of the fast one.
/// It finishes or retries that one step, and goes on by dispatch.
pub trait Detour {
    unsafe fn run(state: State, argument: u64) -> Exit;
}

impl State {
    #[inline(always)]
    pub unsafe fn cell<'a>(self) -> &'a Operands {
        &(*self.ip).operands
    }

    #[inline(always)]
    pub unsafe fn machine<'a>(self) -> &'a Machine<'a> {
        &*self.machine.cast()
    }

    #[inline(always)]
    pub unsafe fn heap<'a>(self) -> &'a Heap {
        self.machine().context.heap()
    }

    #[inline(always)]
    pub unsafe fn register(self, offset: u32) -> *mut u64 {
        self.fp.add(offset as usize).cast()
    }

    #[inline(always)]
    pub unsafe fn dst(self) -> *mut u64 {
        self.register(self.cell().dst)
    }

    /// The slot of the place that the cell names.
    #[inline(always)]
    pub unsafe fn slot(self) -> *mut u64 {
        self.place.add(self.cell().extra as usize).cast()
    }

    #[inline(always)]
    pub unsafe fn next<K: Next>(self) -> Exit {
        K::run(State { ip: self.ip.add(1), ..self })
    }

    #[inline(always)]
    pub unsafe fn give<K: Next>(self, result: u64) -> Exit {
        if K::STORES {
            *self.dst() = result;
        }
        State { acc: result, ..self }.next::<K>()
    }

    #[inline(always)]
    pub unsafe fn give_float<K: Next>(self, result: f64) -> Exit {
        if K::STORES {
            *self.dst().cast() = result;
        }
        State { float_acc: result, ..self }.next::<K>()
    }

    #[inline(always)]
    pub unsafe fn locate<K: Next>(self, place: *mut u8) -> Exit {
        State { place, ..self }.next::<K>()
    }

    #[inline(always)]
    pub unsafe fn jump(self, target: u64) -> Exit {
        engine::keep_branch();
        dispatch(State { ip: pointer(target), ..self })
    }

    #[inline(always)]
    pub unsafe fn detour<D: Detour>(self, argument: u64) -> Exit {
        engine::detour::<D>(self, argument)
    }

    #[inline(always)]
    pub unsafe fn fail(self, failure: Failure) -> Exit {
        self.detour::<Raise>(failure as u64)
    }

    /// Gives up a count as the last thing that a step does.
    #[inline(always)]
    pub unsafe fn release<K: Next>(self, object: u64) -> Exit {
        if Ref::from_bits(object).release_or_last() {
            self.detour::<Destroy>(object)
        } else {
            self.next::<K>()
        }
    }
}

struct Destroy;

impl Detour for Destroy {
    #[inline(always)]
    unsafe fn run(state: State, object: u64) -> Exit {
        state.heap().destroy(Ref::from_bits(object));
        state.next::<Dispatch>()
    }
}

#[inline(always)]
pub fn pointer<T>(bits: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(bits as usize)
}

#[inline(always)]
pub fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

#[cfg(tail_calls)]
mod engine {
    use super::{Cell, Detour, Machine, Next, State};

    type MachinePointer = *const Machine<'static>;
    pub type Exit = ();
    pub type Handler = unsafe extern "sysv64" fn(*mut Cell, *mut u8, MachinePointer, u64, *mut u8, f64);

    pub unsafe extern "sysv64" fn handler<K: Next>(
        ip: *mut Cell,
        fp: *mut u8,
        machine: MachinePointer,
        acc: u64,
        place: *mut u8,
        float_acc: f64,
    ) {
        K::run(State { ip, fp, machine, acc, place, float_acc })
    }

    #[cold]
    #[inline(never)]
    unsafe extern "sysv64" fn cold_handler<D: Detour>(
        ip: *mut Cell,
        fp: *mut u8,
        machine: MachinePointer,
        acc: u64,
        place: *mut u8,
        float_acc: f64,
        argument: u64,
    ) {
        D::run(State { ip, fp, machine, acc, place, float_acc }, argument)
    }

    #[inline(always)]
    pub unsafe fn dispatch(state: State) {
        ((*state.ip).handler)(state.ip, state.fp, state.machine, state.acc, state.place, state.float_acc)
    }

    #[inline(always)]
    pub unsafe fn detour<D: Detour>(state: State, argument: u64) {
        cold_handler::<D>(
            state.ip,
            state.fp,
            state.machine,
            state.acc,
            state.place,
            state.float_acc,
            argument,
        )
    }

    /// Keeps a branch from becoming a conditional move, which would make the next handler wait for it.
    #[inline(always)]
    pub fn keep_branch() {
        // SAFETY: it is empty.
        unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) }
    }

    #[inline(always)]
    pub fn halt(_: State) {}

    pub unsafe fn run(state: State) {
        dispatch(state)
    }
}

#[cfg(not(tail_calls))]
mod engine {
    use super::{Detour, Next, State};

    pub type Exit = State;
    pub type Handler = unsafe fn(State) -> State;

    pub unsafe fn handler<K: Next>(state: State) -> State {
        K::run(state)
    }

    #[inline(always)]
    pub unsafe fn dispatch(state: State) -> State {
        state
    }

    #[cold]
    pub unsafe fn detour<D: Detour>(state: State, argument: u64) -> State {
        D::run(state, argument)
    }

    #[inline(always)]
    pub fn keep_branch() {}

    pub fn halt(state: State) -> State {
        State { ip: std::ptr::null_mut(), ..state }
    }

    pub unsafe fn run(mut state: State) {
        while !state.ip.is_null() {
            state = ((*state.ip).handler)(state);
        }
    }
}
