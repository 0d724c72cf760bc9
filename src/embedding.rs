//! Scripts inside a Rust program. `docs/embedding.md` describes it as a whole.

use std::io;
use std::path::Path;
use std::sync::Arc;

use zyn_compiler::{Files, Library};
use zyn_embed::{Arguments, Closure, Error, Instance};

use crate::{Failure, Options, Output, Permission, Purpose, VerifiedModule, Zyn, read_source};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;

/// A compiled script. Clones share it, and any thread may make instances of it.
#[derive(Clone, Debug)]
pub struct Script {
    module: Arc<VerifiedModule>,
    warnings: String,
}

impl Script {
    /// Decodes and verifies a bundle, which need not be trusted.
    pub fn from_bundle(bytes: &[u8]) -> Result<Script, Error> {
        let module = zyn_bytecode::decode(bytes).map_err(crate::BundleError::Format);
        let verified =
            module.and_then(|module| zyn_bytecode::verify(module).map_err(crate::BundleError::Invalid));
        verified.map(Script::from).map_err(|reason| Error::Load(reason.to_string()))
    }

    pub fn to_bundle(&self) -> Vec<u8> {
        zyn_bytecode::encode(&self.module)
    }

    /// As `zyn check` prints them. Empty for a bundle.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }
}

/// For a module from the bytecode builder, or from [`Zyn::compile`] with [`Purpose::Embed`].
impl From<VerifiedModule> for Script {
    fn from(module: VerifiedModule) -> Script {
        Script { module: module.into(), warnings: String::new() }
    }
}

impl Zyn {
    /// Lets scripts call a Rust closure as the function `name`.
    pub fn register<P: Arguments>(
        &mut self,
        name: &str,
        closure: impl Closure<P>,
    ) -> Result<&mut Zyn, Error> {
        let refuse = |reason| Err(Error::Register(format!("cannot register `{name}`: {reason}")));
        if !is_identifier(name) {
            return refuse("that is not a name that a script can write");
        }
        let is_known = |kind| self.find(&format!("{kind}:{name}")).is_some();
        if zyn_compiler::is_language_name(name) || ["def", "type", "module"].into_iter().any(is_known) {
            return refuse("that name is in use");
        }
        self.closures.add(name, closure).map(|()| self)
    }

    /// Lets scripts import this source as `name`, such as `util` or `geo.shapes`, before any file of that name.
    pub fn add_module(&mut self, name: &str, text: &str) -> &mut Zyn {
        self.modules.insert(format!("<{name}>"), text.to_owned());
        self
    }

    /// Compiles `text`, which messages call `name`. Importing a file needs [`Permission::Fs`].
    pub fn compile_script(&self, name: &str, text: &str) -> Result<Script, Error> {
        self.script(name.to_owned(), text.to_owned(), &Sealed(self))
    }

    /// Compiles a file, with those that it imports from its folder. That needs no permission.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Script, Error> {
        let name = path.as_ref().to_string_lossy().into_owned();
        let text = read_source(path.as_ref())
            .map_err(|reason| Error::Load(format!("cannot read `{name}`: {reason}")))?;
        self.script(name, text, self)
    }

    /// Makes an instance that has not run yet, under the engine's present limits.
    pub fn instantiate(&self, script: &Script, output: Output) -> Result<Instance, Error> {
        Instance::new(script.module.clone(), self.registry(), &self.closures, self.terms(), output)
    }

    fn script(&self, name: String, text: String, files: &dyn Files) -> Result<Script, Error> {
        let options = Options { purpose: Purpose::Embed, ..Options::default() };
        let (module, report) = zyn_compiler::compile(name, text, files, self, options);
        match module.and_then(|module| self.with_plugins_noted(module)) {
            Ok(module) => Ok(Script { module: module.into(), warnings: report.render(false) }),
            Err(Failure::Rejected) => Err(Error::Compile(report.render(false))),
            Err(fault) => Err(Error::Compile(fault.to_string())),
        }
    }
}

fn is_identifier(name: &str) -> bool {
    let mut errors = Vec::new();
    zyn_syntax::parse(
        Default::default(),
        &format!("def {name}() {{}}"),
        &mut Default::default(),
        &mut errors,
    );
    errors.is_empty() && name.chars().all(|character| character.is_alphanumeric() || character == '_')
}

/// The files of a script that is in no folder of its own.
struct Sealed<'z>(&'z Zyn);

impl Files for Sealed<'_> {
    fn resolve(&self, importer: &str, path: &[&str]) -> String {
        self.0.resolve(importer, path)
    }

    fn read(&self, name: &str) -> io::Result<String> {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        if !self.0.modules.contains_key(name) {
            // No file is needed for that, so none is looked for.
            if self.0.loader().has_given(&stem) {
                return Err(io::ErrorKind::NotFound.into());
            }
            self.0.require(Permission::Fs, "importing a file").map_err(io::Error::other)?;
        }
        self.0.read(name)
    }

    fn embed(&self, name: &str) -> io::Result<String> {
        self.0.embed(name)
    }
}
