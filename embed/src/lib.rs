//! Calls between Rust and verified bytecode, in both directions. The `zyn` crate joins this to the compiler.
//!
//! A [`Value`] has a shape, which is checked against a function's slots once. After that a call only copies.

mod closures;
mod error;
mod function;
mod instance;
mod shape;
mod slots;
mod value;

pub use closures::{Closure, Closures, Reply};
pub use error::Error;
pub use function::Function;
pub use instance::{Instance, InterruptHandle};
pub use value::{Arguments, Value};
