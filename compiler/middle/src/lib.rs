//! Lowers, optimises and emits checked Zyn programs.
//!
//! `lower` makes one function for each instance of a generic and flattens every value to slots, so
//! that nothing after it knows of structs, enums or closures. `comptime` evaluates constants, `opt` works on that in SSA form. `emit`
//! decides who owns each reference, places the counts, and allocates registers.
#![forbid(unsafe_code)]

mod comptime;
mod emit;
mod ir;
mod lower;
mod opt;
mod session;

pub use comptime::{Evaluator, Fold, Job, Unevaluated};
pub use lower::FINISHED;
pub use session::{CompiledEntry, Entry, Session};
use zyn_bytecode::{Extent, Module};
use zyn_source::{Diagnostic, limits};
use zyn_types::Program;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub optimize: bool,
    /// The calls and turns of loops that one `comptime` may take.
    pub comptime_fuel: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { optimize: true, comptime_fuel: limits::COMPTIME_FUEL }
    }
}

/// Fails only if the program passes one of the [`limits`], or a `comptime` has no value.
pub fn compile(
    program: &mut dyn Program,
    options: Options,
    evaluator: &dyn Evaluator,
) -> Result<(Module, Vec<Fold>), Box<Diagnostic>> {
    let mut unit = lower::lower(program, options.optimize)?;
    let folds = comptime::settle(&mut unit, program.sources(), options, evaluator)?;
    opt::prepare(&mut unit, options.optimize);
    Ok((emit::emit(&mut unit, program.sources(), Extent::default()).tables, folds))
}
