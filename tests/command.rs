//! The `zyn` command as a shell sees it: arguments, statuses and messages.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use zyn_bytecode::{ObjectKind, Slot};

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        Folder(folder)
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
        command.args(words).current_dir(self.0.path());
        command
    }

    /// Asserts the status, and gives standard output and standard error.
    #[track_caller]
    fn run(&self, words: &[&str], status: i32) -> (String, String) {
        let output = self.command(words).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        (String::from_utf8(output.stdout).unwrap(), stderr)
    }
}

#[test]
fn words_after_the_program_are_its_own() {
    let folder = Folder::with(&[("args.zyn", b"print(os.args())")]);
    let starts: [&[&str]; 5] = [
        &["args.zyn"],
        &["run", "args.zyn"],
        &["-O0", "args.zyn"],
        &["-e", "print(os.args())"],
        &["run", "-O0", "-e", "print(os.args())"],
    ];
    for start in starts {
        let (stdout, _) = folder.run(&[start, &["--help", "run", "--", "-O0"]].concat(), 0);
        assert_eq!(stdout, "[\"--help\", \"run\", \"--\", \"-O0\"]\n", "{start:?}");
        assert_eq!(folder.run(&[start, &["check"]].concat(), 0).0, "[\"check\"]\n", "{start:?}");
    }
}

#[test]
fn help_version_and_bad_usage() {
    let folder = Folder::with(&[]);
    assert!(folder.run(&["--help"], 0).0.contains("zyn FILE [ARGS]"));
    assert_eq!(folder.run(&["--version"], 0).0, format!("zyn {}\n", env!("CARGO_PKG_VERSION")));
    for words in [&["run"][..], &["-e"], &["--fast"], &["check"], &["-O7", "a.zyn"]] {
        assert!(folder.run(words, 2).1.starts_with("error"), "{words:?}");
    }
}

#[test]
fn files_that_cannot_be_read() {
    let folder = Folder::with(&[("latin.zyn", b"\n// caf\xe9")]);
    File::create(folder.0.path().join("huge.zyn")).unwrap().set_len(65 << 20).unwrap();
    let refusals =
        ["absent.zyn", "latin", "chekc", ".", "latin.zyn", "huge.zyn"].map(|name| folder.run(&[name], 2).1);
    insta::assert_snapshot!(refusals.concat(), @r"
    error: cannot read `absent.zyn`: there is no such file
    error: cannot read `latin`: there is no such file
      = help: did you mean `latin.zyn`?
    error: cannot read `chekc`: there is no such file
      = help: did you mean `zyn check`?
    error: cannot read `.`: it is a directory
    error: cannot read `latin.zyn`: line 2 is not valid UTF-8
    error: cannot read `huge.zyn`: it is too large: a source file holds at most 64 MiB
    ");
}

#[test]
fn check_and_dis_run_nothing() {
    let folder = Folder::with(&[("good.zyn", b"panic(\"ran\")"), ("bad.zyn", b"print(absent)")]);
    assert_eq!(folder.run(&["check", "good.zyn"], 0), (String::new(), String::new()));
    assert!(folder.run(&["check", "bad.zyn", "good.zyn"], 2).1.contains("bad.zyn:1:7"));
    assert!(folder.run(&["dis", "-O0", "good.zyn"], 0).0.contains("\"ran\""));
    assert_eq!(folder.run(&["dis", "bad.zyn"], 2).0, "");
}

#[test]
fn a_panic_follows_the_output_and_has_a_trace() {
    let code = "def half(n: i64) -> i64 { 10 / n }\nprint(1)\nprint(half(0))";
    let (stdout, stderr) = Folder::with(&[]).run(&["-e", code], 1);
    assert_eq!(stdout, "1\n");
    assert!(stderr.starts_with("panic: division by zero\n  at half (<code>:1:"), "{stderr}");
    assert!(stderr.contains("<code>:3:"), "{stderr}");
}

#[test]
fn main_gives_the_status() {
    Folder::with(&[]).run(&["-e", "def main() -> i64 { 7 }"], 7);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::with(&[]);
    let mut command = folder.command(&["-e", "loop { print(\"y\") }"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "y");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn the_leak_check_finds_what_no_collector_frees() {
    // Only bytecode that is not Zyn's can make a value hold itself.
    let mut module = zyn_bytecode::build::ModuleBuilder::new();
    let ty = module.object_type("Knot", ObjectKind::Array, &[Slot::Any]);
    let main = module.declare("main", &[], &[Slot::Int]);
    let mut code = module.define(main);
    let knot = code.new_array(ty);
    code.push(knot, &[knot]);
    code.give(&[0.into()]);
    code.finish();
    let folder = Folder::with(&[("knot.zbc", &zyn::encode(&module.finish(main).unwrap()))]);
    folder.run(&["knot.zbc"], 0);
    assert!(folder.run(&["run", "--check-leaks", "knot.zbc"], 3).1.starts_with("leak: 1 object"));
}
