//! Plugins as their users meet them. Cargo builds those in Rust as dependencies, and `cc` those in C.

mod abi;
mod commands;
mod discovery;
mod failures;
mod isolation;
mod reload;
mod values;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const ZYN: &str = env!("CARGO_BIN_EXE_zyn");
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The `cdylib` of a dependency of this test.
fn built(name: &str) -> String {
    let library = std::env::current_exe().unwrap().with_file_name(format!("lib{name}.so"));
    library.into_os_string().into_string().unwrap()
}

/// A script of the repository, and what its comments expect it to print.
fn script(path: &str) -> (String, String) {
    let text = fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    let lines = text.lines().filter_map(|line| line.split_once("// expect: "));
    let expected = lines.flat_map(|(_, text)| [text, "\n"]).collect();
    (text, expected)
}

/// The working directory of the commands that it runs.
struct Folder {
    root: TempDir,
    variables: Vec<(&'static str, String)>,
}

struct Ran {
    out: String,
    errors: String,
}

impl Folder {
    fn new() -> Folder {
        Folder { root: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), variables: Vec::new() }
    }

    /// Makes the folders that lead to it.
    fn path(&self, name: &str) -> PathBuf {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    fn set(&mut self, variable: &'static str, value: &str) {
        self.variables.push((variable, value.to_owned()));
    }

    /// Builds `counter.c` with these definitions.
    fn counter(&self, name: &str, definitions: &[&str]) {
        let mut cc = Command::new("cc");
        cc.args([
            "-shared",
            "-fPIC",
            "-Wall",
            "-Werror",
            "-Iplugin/include",
            "tests/plugins/counter.c",
            "-o",
        ]);
        cc.arg(self.path(name)).args(definitions.iter().map(|definition| format!("-D{definition}")));
        assert!(cc.current_dir(ROOT).status().unwrap().success());
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.root.path().join(program));
        command.current_dir(&self.root).env_remove("ZYN_PLUGIN_PATH").env("RUST_BACKTRACE", "0");
        command.envs(self.variables.iter().cloned());
        command
    }

    #[track_caller]
    fn run(&self, program: &str, words: &[&str], status: i32) -> Ran {
        ran(self.command(program).args(words), status)
    }

    #[track_caller]
    fn zyn(&self, words: &[&str], status: i32) -> Ran {
        self.run(ZYN, words, status)
    }

    /// The first line of what a refused command says.
    #[track_caller]
    fn refusal(&self, words: &[&str]) -> String {
        let Ran { out, errors } = self.zyn(words, 2);
        assert_eq!(out, "");
        errors.lines().next().unwrap().to_owned()
    }
}

#[track_caller]
fn ran(command: &mut Command, status: i32) -> Ran {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}: {out}{errors}");
    Ran { out, errors }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
