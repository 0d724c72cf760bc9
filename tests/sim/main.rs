//! `zyn sim` as a shell sees it.

mod examples;
mod faults;
mod options;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// Asserts the status, and gives standard output and standard error.
#[track_caller]
fn sim(folder: impl AsRef<Path>, words: &str, status: i32) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
    let output = command.arg("sim").args(words.split_whitespace()).current_dir(folder).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    (String::from_utf8(output.stdout).unwrap(), stderr)
}

#[track_caller]
fn json(folder: impl AsRef<Path>, words: &str) -> Value {
    serde_json::from_str(&sim(folder, &format!("--json {words}"), 0).0).unwrap()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}
