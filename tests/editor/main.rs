//! The formatter, the language server and the other tools for editors.

mod client;
mod commands;
mod formatting;
mod server;

use std::fs;

use tempfile::TempDir;

/// Its name needs escaping in a URI.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::with_prefix("zyn é ").unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}
