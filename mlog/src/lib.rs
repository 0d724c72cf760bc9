//! Compiles verified bytecode to mlog, the language of Mindustry's logic processors.
#![forbid(unsafe_code)]

mod output;

pub use output::{Check, Compiled, Kind, Origin, Part, Placed, Problem};
use zyn_bytecode::VerifiedModule;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The oldest build of the game that must run the code.
    pub game_build: u32,
    /// Spends spare instructions on speed.
    pub optimize: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { game_build: 160, optimize: true }
    }
}

pub fn compile(_module: &VerifiedModule, _options: Options) -> Result<Compiled, Problem> {
    Err(Problem::new("this `zyn` cannot make mlog yet", None).hint("use the VM"))
}
