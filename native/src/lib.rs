//! Loads and runs the machine code that `zyn-aot` makes. `docs/native.md` describes both.
//!
//! A [`Program`] is code, with a [`Description`] of its frames and the bytecode that it came from. A
//! [`Native`] runs one: it fills the table through which the code reaches everything else ([`abi`]),
//! switches to a stack of its own, and unwinds that stack if the code stops. Built executables contain
//! this crate, so it depends on neither the compiler nor Cranelift.

pub mod abi;
mod description;
mod engine;
mod helpers;
mod processor;
mod program;
mod worker;

pub use description::{Description, FunctionFrame, StopPoint};
pub use engine::Native;
pub use processor::extensions;
pub use program::{OpenError, Program};
