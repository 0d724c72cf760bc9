//! `zyn fmt`, `zyn check --json` and `zyn completions`, as a shell sees them.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::folder;

/// Asserts the status, and gives standard output and standard error.
#[track_caller]
fn run(folder: &TempDir, words: &[&str], input: &str, status: i32) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
    command
        .args(words)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    (stdout, stderr)
}

#[test]
fn a_folder_is_formatted_around_its_broken_and_hidden_files() {
    let files = [
        ("a.zyn", "f( 1"),
        ("b/c.zyn", "f( 1 )"),
        ("d.zyn", "f(1)\n"),
        (".e/f.zyn", "f( 1 )"),
        ("g.txt", "f( 1 )"),
    ];
    let folder = folder(&files);
    let texts = || files.map(|(name, _)| fs::read_to_string(folder.path().join(name)).unwrap());
    assert_eq!(run(&folder, &["fmt", "--check", "b", "d.zyn"], "", 1).0, "b/c.zyn\n");
    assert_eq!(texts(), files.map(|file| file.1));
    assert!(run(&folder, &["fmt"], "", 2).1.contains("a.zyn:1:"));
    assert_eq!(texts(), ["f( 1", "f(1)\n", "f(1)\n", "f( 1 )", "f( 1 )"]);
    assert_eq!(run(&folder, &["fmt", "--check", "b"], "", 0).0, "");
    assert!(run(&folder, &["fmt", "absent.zyn"], "", 2).1.contains("no such file"));
}

#[test]
fn standard_input_is_formatted_to_standard_output() {
    let folder = folder(&[]);
    assert_eq!(run(&folder, &["fmt", "-"], "let é=1", 0).0, "let é = 1\n");
    assert_eq!(run(&folder, &["fmt", "--check", "-"], "let é=1", 1).0, "<stdin>\n");
    assert_eq!(run(&folder, &["fmt", "-"], "let =", 2).0, "");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder(&[("a.zyn", "f( )"), ("locked.zyn", "f( )")]);
    let [file, link, locked] = ["a.zyn", "link.zyn", "locked.zyn"].map(|name| folder.path().join(name));
    fs::set_permissions(&file, PermissionsExt::from_mode(0o775)).unwrap();
    fs::set_permissions(&locked, PermissionsExt::from_mode(0o444)).unwrap();
    symlink(&file, &link).unwrap();
    assert!(run(&folder, &["fmt", "locked.zyn", "link.zyn"], "", 2).1.contains("cannot write `locked.zyn`"));
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o775);
    assert_eq!([file, locked].map(|path| fs::read_to_string(path).unwrap()), ["f()\n", "f( )"]);
}

#[test]
fn diagnostics_as_json() {
    let folder =
        folder(&[("a.zyn", "print(\"é\", prnt)"), ("b.zyn", "def f() { let x = 1 }"), ("c.zyn", "")]);
    let (stdout, stderr) = run(&folder, &["check", "--json", "a.zyn", "b.zyn", "c.zyn"], "", 2);
    let lines: Vec<Value> = stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((lines.len(), &*stderr), (2, ""));
    let [start, end] = [12, 16].map(|column| json!({ "line": 1, "column": column }));
    assert_eq!([&lines[0]["file"], &lines[0]["start"], &lines[0]["end"]], [&json!("a.zyn"), &start, &end]);
    assert_eq!(lines[0]["hint"], "Did you mean `print`?");
    assert_eq!([&lines[0]["severity"], &lines[1]["severity"]], ["error", "warning"]);
    assert_eq!(run(&folder, &["check", "--json", "b.zyn"], "", 0).0.lines().count(), 1);
}

#[test]
fn each_shell_has_completions() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(run(&folder(&[]), &["completions", shell], "", 0).0.contains("comptime-fuel"), "{shell}");
    }
}
