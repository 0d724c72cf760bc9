//! Compiles verified bytecode to mlog, the language of Mindustry's logic processors.
//!
//! A processor has variables, memory blocks and room for 1,000 instructions, but no heap and no calls. So every
//! array gets a fixed place, texts are printed piece by piece, and only recursion uses a stack. `pipeline` lists
//! the stages.
#![forbid(unsafe_code)]

mod emit;
mod ir;
mod limits;
mod lower;
mod opt;
mod output;
mod pipeline;
mod translate;

pub use output::{Check, Compiled, Form, Kind, Origin, Part, Placed, Problem};
pub use pipeline::compile;

/// The names of the warnings, as in [`Problem::code`].
pub const WARNINGS: [&str; 3] = ["heap-spill", "inexact-layout", "long-text"];

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The oldest build of the game that must run the code.
    pub game_build: u32,
    /// Spends spare instructions on speed.
    pub optimize: bool,
}

impl Options {
    fn has_select(self) -> bool {
        self.game_build >= limits::SELECT_BUILD
    }

    fn has_objects_in_memory(self) -> bool {
        self.game_build >= limits::OBJECTS_IN_MEMORY_BUILD
    }
}

impl Default for Options {
    fn default() -> Options {
        Options { game_build: limits::OBJECTS_IN_MEMORY_BUILD, optimize: true }
    }
}
