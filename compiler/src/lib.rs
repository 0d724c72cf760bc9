//! Compiles Zyn source to verified bytecode: check, plan, the middle, and then the verifier.
//!
//! Nothing here does I/O. Imports come through [`Files`] and the library through [`Library`], and an
//! [`Evaluator`] runs what is computed while compiling.
#![forbid(unsafe_code)]

mod description;
mod explain;
mod session;

use std::fmt;

pub use description::Description;
pub use session::{Session, Value};
pub use zyn_bytecode::Memory;
use zyn_bytecode::{VerifiedModule, VerifyError};
pub use zyn_check::{Checked, EntryOptions, VALUE};
pub use zyn_check::{Column, Files, Kind, Library, Named, PluginSource, Target, UnitId, is_language_name};
pub use zyn_middle::{Allocation, Evaluator, FINISHED, Job, Purpose, Test, Unevaluated};
use zyn_plan::Plan;
pub use zyn_source::{Diagnostic, Severity, Sources, limits, nearest, render};
pub use zyn_types::{Program, Ty};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub purpose: Purpose,
    pub optimize: bool,
    pub memory: Memory,
    /// The calls and turns of loops that one `comptime` may take.
    pub comptime_fuel: u64,
    /// Also reports likely slips that the language has no warning for.
    pub advise: bool,
    /// Fills [`Report::explanation`].
    pub explain: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            purpose: Purpose::Run,
            optimize: true,
            memory: Memory::Drop,
            comptime_fuel: limits::COMPTIME_FUEL,
            advise: false,
            explain: false,
        }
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
                "internal compiler error: the verifier refused {refusal}\n\n{:.60000}\n\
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
    /// The traits of each function, what was folded, and where streams are fused or collected.
    pub explanation: String,
    /// The places in the program's own code that make an object with fields. Filled with the explanation.
    pub allocations: Vec<Allocation>,
    /// For [`Purpose::Test`].
    pub tests: Vec<Test>,
    program: Checked<'a>,
}

impl Report<'_> {
    pub fn sources(&self) -> &Sources {
        self.program.sources()
    }

    pub fn render(&self, colour: bool) -> String {
        render(&self.diagnostics, self.sources(), colour)
    }

    /// Moves the checker's new diagnostics here, and fails if any so far is an error.
    fn collect(&mut self) -> Result<(), Failure> {
        self.diagnostics.append(&mut self.program.take_diagnostics());
        if self.diagnostics.iter().any(Diagnostic::is_error) { Err(Failure::Rejected) } else { Ok(()) }
    }

    fn generate(&mut self, options: Options, evaluator: &dyn Evaluator) -> Result<VerifiedModule, Failure> {
        self.collect()?;
        let Options { purpose, optimize, memory, comptime_fuel, explain, .. } = options;
        let mut plan = Plan::of(&mut self.program, optimize);
        if memory == Memory::Owned {
            plan.check_ownership();
        }
        let mut found = std::mem::take(&mut plan.diagnostics);
        let mut module = None;
        if !found.iter().any(Diagnostic::is_error) {
            match zyn_middle::compile(
                &mut plan,
                zyn_middle::Options { purpose, optimize, memory, explain, comptime_fuel },
                evaluator,
            ) {
                Ok(zyn_middle::Compiled { module: compiled, folds, tests, allocations }) => {
                    self.tests = tests;
                    self.explanation.extend(
                        explain.then(|| explain::explain(&mut plan, &compiled, &folds, &allocations)),
                    );
                    self.allocations = allocations;
                    module = Some(compiled);
                }
                Err(error) => found.push(*error),
            }
        }
        self.diagnostics.append(&mut found);
        self.diagnostics
            .sort_by_key(|diagnostic| (diagnostic.primary.span.file, diagnostic.primary.span.start));
        // The library is checked as the middle asks for it, so there may be more to say.
        self.collect()?;
        zyn_bytecode::verify(module.ok_or(Failure::Rejected)?).map_err(Failure::Internal)
    }
}

/// Compiles the program whose main file is called `name` and holds `text`.
pub fn compile<'a>(
    name: String,
    text: String,
    files: &'a dyn Files,
    host: &'a (impl Library + Evaluator),
    options: Options,
) -> (Result<VerifiedModule, Failure>, Report<'a>) {
    let mut program = zyn_check::check(name.clone(), text.clone(), files, host, &[]);
    // Whether a function gives a stream for a stream depends on its whole body, and changes its callers' types.
    if program.may_have_lazy_results() {
        program = zyn_check::check(name, text, files, host, &Plan::lazy_arguments(&mut program));
    }
    let mut report = Report {
        diagnostics: Vec::new(),
        explanation: String::new(),
        allocations: Vec::new(),
        tests: Vec::new(),
        program,
    };
    let module = report.generate(options, host);
    report.diagnostics.retain(|diagnostic| options.advise || !diagnostic.is_advice);
    (module, report)
}
