//! Compiles and runs Zyn. This is the one place that joins the compiler, the library and the engines.
//!
//! ```
//! use zyn::{Options, Output, Zyn};
//!
//! let zyn = Zyn::new();
//! let (module, report) = zyn.compile("sum.zyn".into(), "print(1 + 2)".into(), Options::default());
//! assert_eq!(report.render(false), "");
//! let module = module?;
//! let mut vm = zyn.load(&module, Vec::new(), Output::captured())?;
//! assert_eq!(vm.run().status, 0);
//! assert_eq!(vm.output().take(), "3\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(unsafe_code)]

// The command is written against the public API, by its public name.
extern crate self as zyn;

mod built_in;
mod bundles;
pub mod command;
mod evaluate;
mod files;
mod profile;
mod session;
mod testing;

use std::borrow::Cow;

use built_in::BUILT_IN;
pub use bundles::{BundleError, open_bundle, relocate};
pub use files::{Disk, read_source};
pub use profile::{Profile, profile};
pub use session::{Ending, Entered, Session};
pub use testing::Tested;
pub use zyn_bytecode::{Module, VerifiedModule, disassemble, encode};
use zyn_compiler::{Column, Library, UnitId};
pub use zyn_compiler::{
    Diagnostic, EntryOptions, Failure, Memory, Options, Purpose, Report, Test, VALUE, Value,
};
use zyn_data::InferredColumn;
pub use zyn_native::{Native, OpenError, Program};
pub use zyn_plugin::LinkError;
use zyn_plugin::{Clash, Plugin, Registry};
pub use zyn_runtime::{Engine, Output, Panic};
pub use zyn_vm::{LoadError, Outcome, Vm};

/// The language with its standard library.
pub struct Zyn {
    registry: Registry,
}

impl Zyn {
    pub fn new() -> Zyn {
        Zyn { registry: Registry::trusting(&BUILT_IN) }
    }

    pub fn with_plugins(plugins: &[&'static Plugin]) -> Result<Zyn, Clash> {
        Ok(Zyn { registry: Registry::new(&[&BUILT_IN, plugins].concat())? })
    }

    /// The exports and the source of its plugins.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Compiles `text` as the file `name`, beside which its imports are looked for.
    pub fn compile(
        &self,
        name: String,
        text: String,
        options: Options,
    ) -> (Result<VerifiedModule, Failure>, Report<'_>) {
        zyn_compiler::compile(name, text, &Disk, self, options)
    }

    /// Checks that the library has all that a module imports, as one from a bundle need not.
    pub fn check_imports(&self, module: &VerifiedModule) -> Result<(), LinkError> {
        self.registry.link(module).map(drop)
    }

    /// Makes a module ready to run. `args` are the program's arguments, without its own name.
    pub fn load<'m>(
        &self,
        module: &'m VerifiedModule,
        args: Vec<String>,
        output: Output,
    ) -> Result<Vm<'m>, LoadError> {
        Vm::new(module, &self.registry, args, output)
    }

    /// Does the same for machine code.
    pub fn load_native<'p>(
        &self,
        program: &'p Program,
        args: Vec<String>,
        output: Output,
    ) -> Result<Native<'p>, LoadError> {
        Native::new(program, &self.registry, args, output)
    }
}

impl Default for Zyn {
    fn default() -> Zyn {
        Zyn::new()
    }
}

impl Library for Zyn {
    fn find(&self, key: &str) -> Option<UnitId> {
        self.registry.find(key)
    }

    fn source(&self, unit: UnitId) -> (String, Cow<'static, str>) {
        self.registry.source(unit)
    }

    fn keys(&self) -> Vec<String> {
        self.registry.keys()
    }

    fn infer_row(&self, path: &str, options: &[(String, String)]) -> Result<Vec<Column>, String> {
        let column = |InferredColumn { name, ty, is_optional }| Column { name, ty, is_optional };
        Ok(zyn_data::infer_columns(path, options)?.into_iter().map(column).collect())
    }
}

#[test]
fn the_built_in_plugins_do_not_clash() {
    assert_eq!(Registry::new(Zyn::new().registry.plugins()).err(), None);
}
