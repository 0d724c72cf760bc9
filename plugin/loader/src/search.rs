//! Where the file of a plugin is looked for by its name. The working directory is no such place.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::manifest::is_plugin_name;
use crate::shared_object;

pub const PATH_VARIABLE: &str = "ZYN_PLUGIN_PATH";

/// As Cargo names a `cdylib`.
pub fn file_name(plugin: &str) -> String {
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", plugin.replace('-', "_"))
}

/// In `PATH` an empty entry means the working directory, and is usually a slip.
fn folders() -> Vec<PathBuf> {
    let list = env::var_os(PATH_VARIABLE).unwrap_or_default();
    env::split_paths(&list).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

/// Looks in the folders of [`PATH_VARIABLE`], and then beside each of these files.
pub fn locate(plugin: &str, neighbours: &[&Path]) -> Option<PathBuf> {
    let name = is_plugin_name(plugin).then(|| file_name(plugin))?;
    let listed = folders().into_iter().map(|folder| folder.join(&name));
    listed.chain(neighbours.iter().map(|file| file.with_file_name(&name))).find(|path| path.exists())
}

/// The plugins in the folders of [`PATH_VARIABLE`] that `import` would find.
pub fn installed() -> Vec<PathBuf> {
    let entries = folders().into_iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let name_of = |entry: fs::DirEntry| {
        Some(entry.file_name().to_str()?.strip_prefix(DLL_PREFIX)?.strip_suffix(DLL_SUFFIX)?.to_owned())
    };
    let names = std::collections::BTreeSet::from_iter(entries.filter_map(name_of));
    names
        .iter()
        .filter_map(|name| locate(name, &[]))
        .filter(|path| shared_object::check(path).is_ok())
        .collect()
}
