//! One build of a dynamic plugin, opened once for the whole process.

use std::mem;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use zyn_plugin::abi;
use zyn_plugin::added::Added;
use zyn_runtime::NativeFn;

use crate::foreign::Maker;
use crate::hooks::{Hooks, lock};
use crate::isolation::{self, Remote};
use crate::manifest::Manifest;
use crate::shared_object::{self, SharedObject, describe_failure};
use crate::{PluginError, script};

static OPENED: Mutex<Vec<&Library>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// It runs in a child process.
    pub is_isolated: bool,
    /// It is loaded from a copy, since the file may be written to while the process lasts.
    pub is_copied: bool,
}

/// Tells the builds at one path apart.
type Stamp = (u64, u64, i64, i64);

pub struct Library {
    path: PathBuf,
    stamp: Stamp,
    manifest: &'static Manifest,
    added: Added,
    code: Code,
}

enum Code {
    Here(SharedObject),
    Apart(&'static Remote),
}

impl Library {
    /// This runs the file's code, but for its `on_load`. Trust it as you would an executable.
    pub fn open(path: &Path, mode: Mode) -> Result<&'static Library, PluginError> {
        Library::find_or_open(path, mode).map_err(|reason| PluginError::loading(path.display(), reason))
    }

    fn find_or_open(path: &Path, mode: Mode) -> Result<&'static Library, String> {
        let path = path.canonicalize().map_err(describe_failure)?;
        let file = path.metadata().map_err(describe_failure)?;
        let stamp = (file.ino(), file.size(), file.mtime(), file.mtime_nsec());
        let mut opened = lock(&OPENED);
        let builds = || opened.iter().filter(|it| it.path == path && it.is_isolated() == mode.is_isolated);
        if let Some(library) = builds().find(|library| library.stamp == stamp) {
            return Ok(library);
        }
        let is_copied = mode.is_copied || builds().next().is_some();
        let (code, manifest) = if mode.is_isolated {
            shared_object::check(&path)?;
            let remote = Remote::open(&path, is_copied)?;
            (Code::Apart(remote), &remote.manifest)
        } else {
            // SAFETY: to name a plugin is to trust it, and a canonical path is absolute.
            let (object, manifest) = unsafe { SharedObject::open(&path, is_copied, &script::HOST) }?;
            (Code::Here(object), &*Box::leak(manifest.into()))
        };
        // SAFETY: a plugin's function takes the same three pointers as an engine passes, and is trusted to
        // keep to its signature. The one for isolated exports checks the import that it is called as.
        let added = unsafe {
            manifest.to_added(|at| match &code {
                Code::Here(object) => mem::transmute::<abi::Function, NativeFn>(object.functions[at]),
                Code::Apart(_) => isolation::call,
            })
        }?;
        let library = &*Box::leak(Library { path, stamp, manifest, added, code }.into());
        opened.push(library);
        Ok(library)
    }

    pub fn version(&self) -> &str {
        &self.manifest.version
    }

    pub fn required(&self) -> &[String] {
        &self.manifest.required
    }

    pub fn added(&self) -> &Added {
        &self.added
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_isolated(&self) -> bool {
        matches!(self.code, Code::Apart(_))
    }

    pub(crate) fn has_values(&self) -> bool {
        self.maker().has_values()
    }

    fn maker(&self) -> Maker {
        match self.code {
            Code::Here(ref object) => Maker::Here(object.table),
            Code::Apart(remote) => Maker::Apart(remote, 0),
        }
    }
}

impl Hooks for &'static Library {
    fn name(&self) -> &str {
        self.added.name
    }

    fn key(&self) -> usize {
        self.maker().key()
    }

    fn on_load(&self) -> Result<(), String> {
        match &self.code {
            Code::Here(object) => object.on_load(),
            Code::Apart(remote) => remote.on_load(&self.added),
        }
    }

    fn on_unload(&self) -> Result<(), String> {
        match &self.code {
            Code::Here(object) => object.on_unload(),
            Code::Apart(remote) => remote.on_unload(),
        }
    }
}
