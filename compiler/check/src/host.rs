//! What the checker asks of its host. The compiler itself does no I/O.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use crate::PluginSource;

pub type UnitId = u32;

/// The library as Zyn source, in units that are fetched on first use.
pub trait Library {
    /// The unit for a key: `core`, `type:NAME`, `def:NAME` or `module:NAME`.
    fn find(&self, key: &str) -> Option<UnitId>;
    /// A unit's name, as traces show it, and its text.
    fn source(&self, unit: UnitId) -> (String, Cow<'static, str>);
    /// Like `source`, without what `methods` gives.
    fn outline(&self, unit: UnitId) -> (String, Cow<'static, str>);
    /// The `impl`s for those methods of a type whose names are wanted.
    fn methods(&self, ty: &str, is_wanted: &dyn Fn(&str) -> bool) -> String;
    /// Every key that `find` answers.
    fn keys(&self) -> Vec<String>;

    /// The columns of the data that the library's `load` would find at `path`, or why it cannot tell.
    /// `options` has each field that the call gives, by name; each part of an array or a map is a pair too.
    fn infer_row(&self, path: &str, _options: &[(String, String)]) -> Result<Vec<Column>, String> {
        Err(format!("this host does not read `{path}` while compiling"))
    }

    /// The plugins that every program sees, although `find` does not know them.
    fn standing_plugins(&self) -> Vec<PluginSource> {
        Vec::new()
    }

    /// The plugin that `import NAME` means in the file `importer`, after those that it requires; or none.
    fn import_plugin(&self, _importer: &str, _name: &str) -> Result<Vec<PluginSource>, String> {
        Ok(Vec::new())
    }

    /// Whether a name that `find` knows is of the plugin that can be imported as `plugin`.
    fn is_declared_by(&self, _plugin: &str, _name: &str) -> bool {
        false
    }
}

/// A field of a row type that the host has inferred.
pub struct Column {
    pub name: String,
    /// The name of a type of the language or the library.
    pub ty: &'static str,
    pub is_optional: bool,
}

/// The user's files.
pub trait Files {
    /// The name of the file that `import a.b` means in the file named `importer`. Equal names are one module.
    fn resolve(&self, importer: &str, path: &[&str]) -> String {
        let mut file = Path::new(importer).parent().unwrap_or(Path::new("")).to_path_buf();
        file.extend(path);
        file.set_extension("zyn");
        file.to_string_lossy().into_owned()
    }

    /// The text of a file that `resolve` named.
    fn read(&self, name: &str) -> io::Result<String>;

    /// The text of a file for `embed`, which may lie anywhere.
    fn embed(&self, name: &str) -> io::Result<String> {
        self.read(name)
    }
}
