//! Writes the text: puts blocks in order, and each instruction in the game's words.

mod code;
mod literals;
mod order;

pub use code::{Code, write};
pub use literals::parses_as_number;
pub use order::{arrange, copy_over_jumps};

use crate::ir::FunctionId;

/// Starts the name of each of the compiler's variables.
pub const OWN_PREFIX: char = '*';

pub fn return_address(function: FunctionId) -> String {
    format!("{OWN_PREFIX}return{function}")
}
