//! Lowers, optimises and emits checked Zyn programs.
//!
//! `lower` makes one function for each instance of a generic and flattens every value to slots, so
//! that nothing after it knows of structs, enums or closures. `comptime` evaluates constants, and `opt` works
//! in SSA form. `emit` decides who owns each reference, places the counts, and allocates registers.
#![forbid(unsafe_code)]

mod comptime;
mod emit;
mod escapes;
mod ir;
mod lower;
mod opt;
mod session;

pub use comptime::{Evaluator, Fold, Job, Unevaluated};
pub use escapes::Allocation;
pub use lower::FINISHED;
pub use session::{CompiledEntry, Entry, Session};
use zyn_bytecode::{Exported, Extent, FunctionId, Memory, Module};
use zyn_source::{Diagnostic, limits};
use zyn_types::Program;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Run,
    /// Every instruction has a site.
    Profile,
    /// The entry runs no `main` and drops no global. It gives [`FINISHED`], and so does each test.
    Test,
    /// The entry drops no global, and the module exports the `pub` functions of the main file.
    Embed,
    /// For the mlog compiler, which has little room: every instruction has a site, and code is copied only to
    /// take closures apart. A loop over a range compares with its end, as no integer there is near overflow.
    Processor,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub function: FunctionId,
}

pub struct Compiled {
    pub module: Module,
    pub folds: Vec<Fold>,
    pub tests: Vec<Test>,
    pub allocations: Vec<Allocation>,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub purpose: Purpose,
    pub optimize: bool,
    pub memory: Memory,
    /// Fills [`Compiled::allocations`].
    pub explain: bool,
    /// The calls and turns of loops that one `comptime` may take.
    pub comptime_fuel: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            purpose: Purpose::Run,
            optimize: true,
            memory: Memory::Drop,
            explain: false,
            comptime_fuel: limits::COMPTIME_FUEL,
        }
    }
}

/// Fails only if the program passes one of the [`limits`], or a `comptime` has no value.
pub fn compile(
    program: &mut dyn Program,
    options: Options,
    evaluator: &dyn Evaluator,
) -> Result<Compiled, Box<Diagnostic>> {
    let mut unit = lower::lower(program, options)?;
    let folds = comptime::settle(&mut unit, program.sources(), options, evaluator)?;
    let mut allocations =
        if options.explain { escapes::sites(&mut unit, program.sources()) } else { Vec::new() };
    opt::prepare(&mut unit, options.optimize);
    escapes::find_reasons(&mut unit, &mut allocations, program.sources());
    let mut module = emit::emit(&mut unit, program.sources(), Extent::default()).tables;
    let exports = unit.roots.drain(..unit.exports.len()).zip(unit.exports);
    module.exports = exports.map(|(function, (name, ty))| Exported { name, ty, function }).collect();
    let test = |function: FunctionId| {
        let title = &module.functions[function.index()].name;
        Test {
            name: title
                .strip_prefix("test \"")
                .and_then(|name| name.strip_suffix('"'))
                .unwrap_or(title)
                .to_owned(),
            function,
        }
    };
    let tests = unit.roots.into_iter().map(test).collect();
    Ok(Compiled { module, folds, tests, allocations })
}
