//! Opens a plugin's file in this process.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, ReadCache};
use zyn_plugin::abi;

use crate::manifest::Manifest;

pub struct SharedObject {
    pub table: &'static abi::Plugin,
    /// In the order of the manifest's exports.
    pub functions: Vec<abi::Function>,
}

pub fn describe_failure(error: io::Error) -> String {
    if error.kind() == ErrorKind::NotFound { "there is no such file".to_owned() } else { error.to_string() }
}

/// Tells without running any of it. The system's loader would also crash on a library that is cut short.
pub fn check(path: &Path) -> Result<(), String> {
    // Opening a pipe could wait for ever.
    if !path.metadata().map_err(describe_failure)?.is_file() {
        return Err("it is not a file".to_owned());
    }
    let bytes = ReadCache::new(File::open(path).map_err(describe_failure)?);
    let file = ElfFile64::<Endianness, _>::parse(&bytes)
        .map_err(|_| "it is not a Zyn plugin: it is no shared library, or one that is cut short")?;
    if file.dynamic_symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok(abi::ENTRY_SYMBOL)) {
        return Ok(());
    }
    Err(format!("it is not a Zyn plugin: it does not define `{}`", abi::ENTRY_SYMBOL))
}

impl SharedObject {
    /// A copy is loaded even if its path has been before, and survives a write to the original.
    ///
    /// # Safety
    /// The file is trusted as an executable would be. The path is absolute, or the system would search for it.
    pub unsafe fn open(
        path: &Path,
        is_copied: bool,
        host: &'static abi::Host,
    ) -> Result<(SharedObject, Manifest), String> {
        let copy = || -> io::Result<_> {
            let copy = tempfile::Builder::new().prefix("zyn-plugin-").tempfile()?.into_temp_path();
            fs::copy(path, &copy).map(|_| copy)
        };
        check(path)?;
        let copy = is_copied.then(copy).transpose().map_err(|error| format!("cannot copy it: {error}"))?;
        let path = copy.as_deref().map_or(Ok(path), |copy| check(copy).map(|()| copy))?;
        let system = |error: libloading::Error| error.source().unwrap_or(&error).to_string();
        let mut report = String::new();
        // SAFETY: the caller trusts the library to keep to the header, and it is never closed. Binding its
        // symbols now makes a missing one an error, and not the end of the process in some later call.
        unsafe {
            let library = Library::open(Some(path.as_os_str()), RTLD_NOW | RTLD_LOCAL).map_err(system)?;
            let entry = *library.get::<abi::Entry>(abi::ENTRY_SYMBOL).map_err(system)?;
            library.into_raw();
            let table = entry(host, (&raw mut report).cast());
            if table.is_null() {
                return Err(reported(report));
            }
            let [version, size] = *table.cast::<[u32; 2]>();
            if !(1..=abi::VERSION).contains(&version) {
                let own = abi::VERSION;
                return Err(format!(
                    "it was built for plugin ABI version {version}, and this Zyn has version {own}"
                ));
            }
            if (size as usize) < size_of::<abi::Plugin>() {
                return Err("its table's `size` is too small".to_owned());
            }
            let (manifest, functions) = Manifest::read(&*table)?;
            Ok((SharedObject { table: &*table, functions }, manifest))
        }
    }

    pub fn on_load(&self) -> Result<(), String> {
        run(self.table.on_load)
    }

    pub fn on_unload(&self) -> Result<(), String> {
        run(self.table.on_unload)
    }
}

fn run(hook: Option<abi::Hook>) -> Result<(), String> {
    let mut report = String::new();
    // SAFETY: the library is trusted, and the host's `report` takes a `String`.
    let status = hook.map_or(abi::OK, |hook| unsafe { hook((&raw mut report).cast()) });
    if status == abi::OK { Ok(()) } else { Err(reported(report)) }
}

fn reported(report: String) -> String {
    if report.is_empty() { "it gave no reason".to_owned() } else { report }
}
