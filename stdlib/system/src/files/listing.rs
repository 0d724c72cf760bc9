//! What directories hold. Every list is sorted by path, component by component.

use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use zyn_plugin::export;

use crate::failure::{as_text, attempt};

/// Each entry's path, and whether it is a directory itself and not a link to one.
fn entries(directory: &Path) -> Result<Vec<(PathBuf, bool)>, String> {
    attempt("list", &directory.to_string_lossy(), || {
        let described =
            |entry: fs::DirEntry| Ok((directory.join(entry.file_name()), entry.file_type()?.is_dir()));
        fs::read_dir(directory)?.map(|entry| described(entry?)).collect()
    })
}

fn sorted_texts(subject: &str, mut paths: Vec<PathBuf>) -> Result<Vec<String>, String> {
    paths.sort();
    paths.dedup();
    attempt("list", subject, || paths.into_iter().map(as_text).collect())
}

/// The sorted names in a directory, hidden ones included; `[]` if it is empty. An error if it is missing,
/// or a name is not UTF-8.
#[export(module = "fs", needs = "fs")]
pub fn list(path: &str) -> Result<Vec<String>, String> {
    let names =
        attempt("list", path, || fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().into())).collect())?;
    sorted_texts(path, names)
}

/// The sorted paths, each starting with `path`, of all files and directories below it at any depth; `[]` if
/// it is empty. Links are listed, and not followed. An error if a directory cannot be listed.
#[export(module = "fs", needs = "fs")]
pub fn walk(path: &str) -> Result<Vec<String>, String> {
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::from(path)]);
    while let Some(directory) = pending.pop() {
        for (entry, is_dir) in entries(&directory)? {
            pending.extend(is_dir.then(|| entry.clone()));
            found.push(entry);
        }
    }
    sorted_texts(path, found)
}

/// The sorted paths that match, as in a shell; `[]` if none does. `*`, `?` and `[a-z]` match within a name,
/// but not its leading dot. `**` matches any depth of directories, apart from hidden ones and links. An
/// error for a malformed pattern, or a directory that cannot be listed.
#[export(module = "fs", needs = "fs")]
pub fn glob(pattern: &str) -> Result<Vec<String>, String> {
    let mut parts = Vec::new();
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let compiled = Pattern::new(part);
        parts.push(compiled.map_err(|error| format!("cannot use the pattern `{pattern}`: {}", error.msg))?);
    }
    let wants_directories = pattern.ends_with('/');
    if !wants_directories && pattern.ends_with("**") {
        parts.extend(Pattern::new("*"));
    }
    let mut paths = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
    for part in &parts {
        paths = step(paths, part)?;
    }
    paths.retain(|path| if wants_directories { path.is_dir() } else { path.symlink_metadata().is_ok() });
    sorted_texts(pattern, paths)
}

/// The crate's own walk follows links, and so goes round their cycles.
fn step(mut pending: Vec<PathBuf>, part: &Pattern) -> Result<Vec<PathBuf>, String> {
    if !part.as_str().contains(['*', '?', '[']) {
        return Ok(pending.iter().map(|path| path.join(part.as_str())).collect());
    }
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut found = std::collections::BTreeSet::new();
    let is_recursive = part.as_str() == "**";
    while let Some(path) = pending.pop() {
        let directory = if path.as_os_str().is_empty() { Path::new(".") } else { &path };
        if !directory.is_dir() || is_recursive && !found.insert(path.clone()) {
            continue;
        }
        for (entry, is_dir) in entries(directory)? {
            let name = entry.file_name().unwrap_or_default();
            if is_recursive {
                pending
                    .extend((is_dir && !name.as_encoded_bytes().starts_with(b".")).then(|| path.join(name)));
            } else if part.matches_with(&name.to_string_lossy(), options) {
                found.insert(path.join(name));
            }
        }
    }
    Ok(found.into_iter().collect())
}
