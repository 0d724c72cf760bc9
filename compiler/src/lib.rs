//! Compiles Zyn source to verified bytecode: check, then the middle, then the verifier.
//!
//! Nothing here does I/O. Imports come through [`Files`] and the library through [`Library`].
#![forbid(unsafe_code)]

use std::fmt;

use zyn_bytecode::{VerifiedModule, VerifyError};
use zyn_check::Checked;
pub use zyn_check::{Files, Library, UnitId};
pub use zyn_source::{Diagnostic, Severity, Sources, limits, nearest};
use zyn_types::Program;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub optimize: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { optimize: true }
    }
}

/// Why there is no module.
#[derive(Debug)]
pub enum Failure {
    /// The diagnostics hold at least one error.
    Rejected,
    /// The compiler made code that the verifier refuses, which is no fault of the program.
    Internal(VerifyError),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Rejected => write!(f, "the program has errors"),
            Failure::Internal(refusal) => write!(
                f,
                "internal compiler error: the verifier refused {refusal}\n\n{}\n\
                 This is a bug in Zyn, not in your program. Please report it with the text above.",
                refusal.listing()
            ),
        }
    }
}

impl std::error::Error for Failure {}

/// The errors and warnings of one compilation, with the text that they point into.
pub struct Report<'a> {
    pub diagnostics: Vec<Diagnostic>,
    program: Checked<'a>,
}

impl Report<'_> {
    pub fn sources(&self) -> &Sources {
        self.program.sources()
    }

    pub fn render(&self, colour: bool) -> String {
        zyn_source::render(&self.diagnostics, self.sources(), colour)
    }

    /// Moves the checker's new diagnostics here, and fails if any so far is an error.
    fn collect(&mut self) -> Result<(), Failure> {
        self.diagnostics.append(&mut self.program.take_diagnostics());
        if self.diagnostics.iter().any(Diagnostic::is_error) { Err(Failure::Rejected) } else { Ok(()) }
    }

    fn generate(&mut self, options: Options) -> Result<VerifiedModule, Failure> {
        self.collect()?;
        let module = zyn_middle::compile(&mut self.program, options.optimize);
        // The library is checked as the middle asks for it, so there may be more to say.
        self.collect()?;
        let module = module.map_err(|error| {
            self.diagnostics.push(*error);
            Failure::Rejected
        })?;
        zyn_bytecode::verify(module).map_err(Failure::Internal)
    }
}

/// Compiles the program whose main file is called `name` and holds `text`.
pub fn compile<'a>(
    name: String,
    text: String,
    files: &dyn Files,
    library: &'a dyn Library,
    options: Options,
) -> (Result<VerifiedModule, Failure>, Report<'a>) {
    let mut report =
        Report { diagnostics: Vec::new(), program: zyn_check::check(name, text, files, library) };
    (report.generate(options), report)
}
