//! A small language of types for sets of handlers, and its expansion at compile time.
//!
//! | Pattern | Stands for |
//! |---|---|
//! | `Do<Action, A, B>` | One step, with the sources of its operands. The action may be a tuple of them. |
//! | `(X, Y, ...)` | Any of these |
//! | `Then<X, Y>` | Each of `X` fused with each of `Y` |
//! | `Temp<X>` | `X`, with the result of its last step left in the accumulator only |
//!
//! Expansion goes from the last step to the first, since each step's type holds what follows it.
#![allow(unsafe_op_in_unsafe_fn)]

use std::marker::PhantomData;

use crate::actions::{Action, Nothing, Source};
use crate::code::Opcode;
use crate::dispatch::{Dispatch, Exit, Handler, Next, State, Unstored, handler};

pub struct Do<O, A = Nothing, B = Nothing>(PhantomData<(O, A, B)>);
pub struct Then<X, Y>(PhantomData<(X, Y)>);
pub struct Temp<X>(PhantomData<X>);

/// A description of the steps of one handler.
pub struct Steps {
    pub opcode: Opcode,
    pub is_temp: bool,
    pub rest: Option<&'static Steps>,
}

pub enum Tree {
    Handler(Handler, &'static Steps),
    Any(&'static [Tree]),
}

pub const fn expand<P: Expand<Start, Dispatch>>() -> Tree {
    P::TREE
}

/// The steps of one handler, as a type.
pub trait Chain: Next {
    const STEPS: Option<&'static Steps>;
}

impl Chain for Dispatch {
    const STEPS: Option<&'static Steps> = None;
}

impl<K: Chain> Chain for Unstored<K> {
    const STEPS: Option<&'static Steps> = K::STEPS;
}

pub struct Step<O, A, B, K>(PhantomData<(O, A, B, K)>);

impl<O: Action, A: Source, B: Source, K: Next> Next for Step<O, A, B, K> {
    #[inline(always)]
    unsafe fn run(state: State) -> Exit {
        O::run::<K>(state, A::read(state), B::read(state))
    }
}

impl<O: Action, A: Source, B: Source, K: Chain> Chain for Step<O, A, B, K> {
    const STEPS: Option<&'static Steps> = Some(&Steps {
        opcode: Opcode { kind: O::KIND, a: A::VIA, b: B::VIA },
        is_temp: !K::STORES,
        rest: K::STEPS,
    });
}

/// The handlers that run the patterns `Before`, then this one, then the steps `K`.
pub trait Expand<Before, K> {
    const TREE: Tree;
}

/// The patterns that are still to be put in front of `K`.
pub trait Prefix<K> {
    const TREE: Tree;
}

pub struct Start;

impl<K: Chain> Prefix<K> for Start {
    const TREE: Tree = Tree::Handler(handler::<K>, K::STEPS.unwrap());
}

impl<Before, X: Expand<Before, K>, K> Prefix<K> for (Before, X) {
    const TREE: Tree = X::TREE;
}

impl<O: Action, A, B, Before: Prefix<Step<O, A, B, K>>, K> Expand<Before, K> for Do<O, A, B> {
    const TREE: Tree = Before::TREE;
}

impl<X, Y: Expand<(Before, X), K>, Before, K> Expand<Before, K> for Then<X, Y> {
    const TREE: Tree = Y::TREE;
}

impl<X: Expand<Before, Unstored<K>>, Before, K> Expand<Before, K> for Temp<X> {
    const TREE: Tree = X::TREE;
}

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        tuples!(@impl $first $($rest)+);
        tuples!($($rest)+);
    };
    (@impl $($x:ident)+) => {
        impl<$($x: Expand<Before, K>,)+ Before, K> Expand<Before, K> for ($($x,)+) {
            const TREE: Tree = Tree::Any(&[$($x::TREE),+]);
        }

        impl<$($x,)+ A, B, Before, K> Expand<Before, K> for Do<($($x,)+), A, B>
        where
            ($(Do<$x, A, B>,)+): Expand<Before, K>,
        {
            const TREE: Tree = <($(Do<$x, A, B>,)+)>::TREE;
        }
    };
}

tuples!(X1 X2 X3 X4 X5 X6 X7 X8 X9 X10 X11 X12);
