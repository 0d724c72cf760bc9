//! Bundles as their users meet them, and the promise that released ones go on running.

mod command;
mod released;
mod scripts;

use std::path::Path;
use std::process::Command;

/// Runs `zyn`, asserts its status, and gives standard output and standard error.
#[track_caller]
fn zyn(folder: &Path, words: &[&str], status: i32) -> (String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_zyn")).args(words).current_dir(folder).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{words:?}: {stderr}");
    (String::from_utf8(output.stdout).unwrap(), stderr)
}
