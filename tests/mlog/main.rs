//! The mlog compiler, through the command: what its code prints and costs, and what it refuses.

mod costs;
mod generated;
mod generator;
mod placement;
mod refusals;
mod semantics;

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A program in a folder of its own, as `main.zyn`.
struct Project {
    folder: TempDir,
    source: String,
}

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new(source: &str) -> Project {
        let project = Project { folder: TempDir::new().unwrap(), source: source.to_owned() };
        project.add("main.zyn", source);
        project
    }

    fn add(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn zyn(&self, line: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
        let output = command.args(line.split_whitespace()).current_dir(&self.folder).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> Outcome {
        let outcome = self.zyn(line);
        assert_eq!(outcome.status, 0, "`zyn {line}`: {}\n{}", outcome.stderr, self.source);
        outcome
    }

    #[track_caller]
    fn mlog(&self, flags: &str) -> String {
        self.succeed(&format!("build --target mlog main.zyn -o - {flags}")).stdout
    }

    #[track_caller]
    fn simulate(&self, flags: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("sim --json --ticks 1000000 main.zyn {flags}")).stdout)
            .unwrap()
    }

    #[track_caller]
    fn steps(&self, flags: &str) -> u64 {
        self.simulate(flags)["processors"][0]["steps"].as_u64().unwrap()
    }

    /// Simulates it, and checks that it prints what it does on the VM.
    #[track_caller]
    fn agree(&self, flags: &str) -> Value {
        let (expected, report) = (self.succeed("main.zyn").stdout, self.simulate(flags));
        assert!(!expected.is_empty());
        assert_eq!(report["output"], expected, "with `{flags}`:\n{}", self.source);
        report
    }

    /// Checks that it is refused at the line that is marked `// here`, and gives the message.
    #[track_caller]
    fn refusal(&self, flags: &str) -> String {
        let Outcome { status, stderr, .. } = self.zyn(&format!("build --target mlog main.zyn {flags}"));
        let line = 1 + self.source.lines().position(|line| line.ends_with("// here")).unwrap();
        assert!(status == 2 && stderr.contains(&format!("main.zyn:{line}:")), "{stderr}\n{}", self.source);
        assert!(!self.folder.path().join("main.mlog").exists());
        stderr
    }
}

/// The entry of the layout with this name.
#[track_caller]
fn placed<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = report["layout"].as_array().unwrap().iter().find(|placed| placed["name"] == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {}", report["layout"]))
}
