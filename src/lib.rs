//! Compiles and runs Zyn. This is the one place that joins the compiler, the library and the engines.
//!
//! ```
//! use zyn::{Output, Zyn};
//!
//! let zyn = Zyn::new();
//! let script = zyn.compile_script("sum.zyn", "pub def add(a: i64, b: i64) { a + b }")?;
//! let mut instance = zyn.instantiate(&script, Output::standard())?;
//! let add = instance.function::<(i64, i64), i64>("add")?;
//! assert_eq!(add.call(&mut instance, (1, 2))?, 3);
//! # Ok::<(), zyn::Error>(())
//! ```
#![deny(unsafe_code)]

// The command is written against the public API, by its public name.
#[cfg(feature = "command")]
extern crate self as zyn;

mod built_in;
mod bundles;
#[cfg(feature = "command")]
pub mod command;
mod embedding;
mod evaluate;
mod files;
mod limits;
mod plugins;
mod profile;
mod session;
mod testing;

use std::borrow::Cow;
use std::collections::HashMap;

use built_in::BUILT_IN;
pub use bundles::{BundleError, open_bundle};
pub use embedding::Script;
pub use session::{Ending, Entered, Session};
pub use zyn_bytecode as bytecode;
pub use zyn_bytecode::{Module, VerifiedModule, disassemble, encode};
use zyn_compiler::{Column, Library, PluginSource, UnitId};
pub use zyn_compiler::{Diagnostic, Failure, Memory, Options, Purpose, Report, Value};
use zyn_data::InferredColumn;
use zyn_embed::Closures;
pub use zyn_embed::{
    Arguments, Closure, Error, Function, Instance, InterruptHandle, Reply, Value as ScriptValue,
};
pub use zyn_loader::PluginError;
pub use zyn_native::{Native, OpenError, Program};
pub use zyn_plugin::LinkError;
use zyn_plugin::Registry;
pub use zyn_runtime::{Engine, Limit, Output, Panic, Permission, Permissions, Stop};
pub use zyn_vm::{LoadError, Outcome, Vm};
// What is hidden serves the command and the tests, and may change in any release.
#[doc(hidden)]
pub use {
    bundles::relocate,
    files::{Disk, read_source},
    profile::{Profile, profile},
    testing::Tested,
    zyn_compiler::{EntryOptions, Test, VALUE},
    zyn_loader::Reloaded,
};

/// The units of closures are numbered from here, past those of any registry.
const FIRST_CLOSURE: UnitId = 3 << 30;

/// An engine: the language with its library, and the limits that its programs run under.
pub struct Zyn {
    registry: Registry,
    plugins: plugins::Plugins,
    limits: limits::Limits,
    closures: Closures,
    /// Source that can be imported, by the name that messages give it.
    modules: HashMap<String, String>,
}

impl Zyn {
    /// It has no permissions, and no limit on fuel or memory.
    pub fn new() -> Zyn {
        Zyn::of(Registry::trusting(&BUILT_IN))
    }

    fn of(registry: Registry) -> Zyn {
        let (plugins, limits, closures, modules) = Default::default();
        Zyn { registry, plugins, limits, closures, modules }
    }

    /// The exports and the source of its plugins.
    #[doc(hidden)]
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
        zyn_compiler::compile(name, text, self, self, options)
    }

    /// Checks that the library has all that a module imports, as one from a bundle need not.
    #[doc(hidden)]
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
        let mut vm = Vm::new(module, &self.registry, args, output)?;
        vm.confine(self.terms());
        Ok(vm)
    }

    /// Translates a module to machine code for this processor, which burns fuel if there is a limit on that.
    #[cfg(feature = "native")]
    pub fn compile_native(&self, module: &VerifiedModule) -> Result<Program, Error> {
        let object = zyn_aot::compile_with(
            module,
            zyn_aot::Cpu::Native,
            zyn_aot::Instruments { is_metered: self.fuel().is_some(), tallies: false },
        );
        let loaded = object.map_err(|reason| Error::Compile(reason.to_string()))?.load();
        loaded.map(|(program, _)| program).map_err(|reason| Error::Load(reason.to_string()))
    }

    /// Makes machine code ready to run.
    pub fn load_native<'p>(
        &self,
        program: &'p Program,
        args: Vec<String>,
        output: Output,
    ) -> Result<Native<'p>, LoadError> {
        if self.fuel().is_some() && !program.is_metered() {
            return Err(LoadError::NotMetered);
        }
        let mut native = Native::new(program, &self.registry, args, output)?;
        native.confine(self.terms());
        Ok(native)
    }
}

impl Default for Zyn {
    fn default() -> Zyn {
        Zyn::new()
    }
}

impl Library for Zyn {
    fn find(&self, key: &str) -> Option<UnitId> {
        let closure = |name| self.closures.names().position(|known| known == name);
        let closure =
            key.strip_prefix("def:").and_then(closure).map(|number| FIRST_CLOSURE + number as UnitId);
        closure.or_else(|| self.registry.find(key))
    }

    fn source(&self, unit: UnitId) -> (String, Cow<'static, str>) {
        match unit.checked_sub(FIRST_CLOSURE).and_then(|number| self.closures.declaration(number as usize)) {
            Some((name, text)) => (format!("<def:{name}>"), text.into()),
            None => self.registry.source(unit),
        }
    }

    fn outline(&self, unit: UnitId) -> (String, Cow<'static, str>) {
        if unit < FIRST_CLOSURE { self.registry.outline(unit) } else { self.source(unit) }
    }

    fn methods(&self, ty: &str, is_wanted: &dyn Fn(&str) -> bool) -> String {
        self.registry.methods(ty, is_wanted)
    }

    fn keys(&self) -> Vec<String> {
        self.registry
            .keys()
            .into_iter()
            .chain(self.closures.names().map(|name| format!("def:{name}")))
            .collect()
    }

    fn standing_plugins(&self) -> Vec<PluginSource> {
        self.plugin_sources(None)
    }

    fn import_plugin(&self, importer: &str, name: &str) -> Result<Vec<PluginSource>, String> {
        self.discover(importer, name).map_err(|error| error.to_string())
    }

    fn is_declared_by(&self, plugin: &str, name: &str) -> bool {
        self.static_plugin(plugin).is_some_and(|plugin| plugin.declares(name))
    }

    fn infer_row(&self, path: &str, options: &[(String, String)]) -> Result<Vec<Column>, String> {
        self.require(Permission::Fs, &format!("reading `{path}`"))?;
        let column = |InferredColumn { name, ty, is_optional }| Column { name, ty, is_optional };
        Ok(zyn_data::infer_columns(path, options)?.into_iter().map(column).collect())
    }
}

#[test]
fn the_built_in_plugins_do_not_clash() {
    assert_eq!(Registry::new(Zyn::new().registry.plugins()).err(), None);
}
