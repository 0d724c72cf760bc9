//! Paths as text. Nothing here looks at a file, so none of it needs a capability.

use std::ffi::OsStr;
use std::path::Path;

use zyn_plugin::{Stop, export};

fn text(part: impl AsRef<OsStr>) -> String {
    part.as_ref().to_string_lossy().into_owned()
}

/// `base` and `part` with a `/` between; `part` alone if it is absolute or `base` is empty.
#[export(module = "fs", pure)]
pub fn join(base: &str, part: &str) -> String {
    text(Path::new(base).join(part))
}

/// The path without its last name: `""` for a bare name, and `None` for `"/"` and `""`.
#[export(module = "fs", pure)]
pub fn parent(path: &str) -> Option<String> {
    Path::new(path).parent().map(text)
}

/// The last name, or `None` for `""`, `"/"`, `"."` and a path that ends in `..`.
#[export(module = "fs", pure)]
pub fn file_name(path: &str) -> Option<String> {
    Path::new(path).file_name().map(text)
}

/// The last name without its extension, or `None` if there is no name.
#[export(module = "fs", pure)]
pub fn file_stem(path: &str) -> Option<String> {
    Path::new(path).file_stem().map(text)
}

/// What follows the last dot of the last name. `None` if it has no dot, or only a leading one.
#[export(module = "fs", pure)]
pub fn extension(path: &str) -> Option<String> {
    Path::new(path).extension().map(text)
}

/// The path with another extension, given with or without its dot; with none for `""`. Unchanged if it has
/// no name. Panics if the extension has a `/`.
#[export(module = "fs", pure)]
pub fn with_extension(path: &str, extension: &str) -> Result<String, Stop> {
    if extension.contains('/') {
        return Err(Stop::panic(format!("an extension cannot have a `/`: {extension:?}")));
    }
    let mut path = Path::new(path).to_owned();
    path.set_extension(extension.strip_prefix('.').unwrap_or(extension));
    Ok(text(path))
}

/// Whether it starts at the root. False for `""`.
#[export(module = "fs", pure)]
pub fn is_absolute(path: &str) -> bool {
    Path::new(path).is_absolute()
}
