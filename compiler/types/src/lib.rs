//! Zyn's type pool and typed tree: all that the checker hands to the middle of the compiler.
#![forbid(unsafe_code)]

mod intrinsic;
mod moves;
pub mod placement;
mod pool;
mod program;
mod rows;
pub mod tree;

pub use intrinsic::Intrinsic;
pub use moves::{Moves, Variable};
pub use pool::{Adt, AdtId, AdtKind, Field, InterfaceId, Ty, TyKind, TypePool, Variant};
pub use program::{
    Builtin, Definition, Function, FunctionId, Global, GlobalId, Input, Instance, MethodSignature, Param,
    Program, Trait,
};

/// Declares `u32` handles into arenas.
#[macro_export]
macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
