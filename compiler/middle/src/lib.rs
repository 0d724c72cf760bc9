//! Lowers, optimises and emits checked Zyn programs.
//!
//! `lower` makes one function for each instance of a generic and flattens every value to slots, so
//! that nothing after it knows of structs, enums or closures. `opt` works on that in SSA form. `emit`
//! decides who owns each reference, places the counts, and allocates registers.
#![forbid(unsafe_code)]

mod emit;
mod ir;
mod lower;
mod opt;

use zyn_bytecode::Module;
use zyn_source::Diagnostic;

/// Fails only if the program passes one of [`zyn_source::limits`].
pub fn compile(program: &mut dyn zyn_types::Program, optimize: bool) -> Result<Module, Box<Diagnostic>> {
    let mut unit = lower::lower(program)?;
    opt::prepare(&mut unit, optimize);
    Ok(emit::emit(unit, program.sources()))
}
