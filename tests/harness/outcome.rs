//! Runs a command and records what it did.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use libtest_mimic::Failed;
use wait_timeout::ChildExt;

/// Only there to end a script that hangs.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of_zyn(folder: &Path, words: &[&str]) -> Result<Outcome, Failed> {
        Outcome::of(env!("CARGO_BIN_EXE_zyn"), folder, words)
    }

    pub fn of(program: &str, folder: &Path, words: &[&str]) -> Result<Outcome, Failed> {
        let scratch = tempfile::tempdir()?;
        let (stdout, stderr) = (scratch.path().join("stdout"), scratch.path().join("stderr"));
        let mut child = Command::new(program)
            .args(words)
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()?;
        let Some(ending) = child.wait_timeout(PATIENCE)? else {
            child.kill()?;
            child.wait()?;
            return Err(format!("still running after {PATIENCE:?}").into());
        };
        let (stdout, stderr) = (fs::read_to_string(stdout)?, fs::read_to_string(stderr)?);
        let status = ending.code().ok_or_else(|| format!("ended by {ending}\n{stderr}"))?;
        Ok(Outcome { status, stdout, stderr })
    }
}
