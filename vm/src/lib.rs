//! Zyn's interpreter. `docs/vm.md` describes it as a whole.
//!
//! On its first call a function is translated (`translate`) into a run of cells (`code`), each one
//! small step (`actions`). A cell holds the address of a handler (`table`), which runs that step and
//! often the next few, and then jumps to the next handler (`dispatch`).

mod actions;
mod calling;
mod code;
mod dispatch;
mod machine;
mod session;
mod stack;
mod table;
#[cfg(test)]
mod tests;
mod translate;
mod unwind;
mod vm;
mod worker;

pub use calling::Launcher;
pub use session::Session;
pub use vm::Vm;
pub use zyn_plugin::LoadError;
pub use zyn_runtime::{Outcome, Output, Panic};
