//! The ways to run a script. All must give what the script's comments say.

use std::path::Path;

use libtest_mimic::Failed;

use crate::expectations::Expectations;
use crate::outcome::Outcome;

pub struct Engine {
    pub name: &'static str,
    pub run: fn(&Path, &Expectations) -> Result<Outcome, Failed>,
    /// It runs under `--memory gc`, and only the scripts that this accepts.
    pub traces: Option<fn(&Expectations) -> bool>,
}

const GC: [&str; 3] = ["--memory", "gc", "--gc-stress"];

pub const ENGINES: &[Engine] = &[
    Engine { name: "vm", run: |script, expected| from_source(script, expected, &[]), traces: None },
    Engine { name: "vm-O0", run: |script, expected| from_source(script, expected, &["-O0"]), traces: None },
    Engine { name: "zbc", run: from_bundle, traces: None },
    // Without the optimiser, every instance and shared variable is on the heap.
    Engine {
        name: "gc-O0",
        run: |script, expected| from_source(script, expected, &[&GC[..], &["-O0"]].concat()),
        traces: Some(|_| true),
    },
    Engine {
        name: "gc",
        run: |script, expected| from_source(script, expected, &GC),
        traces: Some(|expected| expected.has_instances),
    },
    #[cfg(feature = "native")]
    Engine { name: "native", run: native::in_memory, traces: None },
    #[cfg(feature = "native")]
    Engine {
        name: "native-gc",
        run: |script, expected| from_source(script, expected, &[&GC[..], &["--native"]].concat()),
        traces: Some(|expected| expected.has_instances),
    },
    #[cfg(feature = "native")]
    Engine { name: "exe-O0", run: native::from_executable, traces: None },
];

fn from_source(script: &Path, expected: &Expectations, options: &[&str]) -> Result<Outcome, Failed> {
    let mut words = with_flags(&[&["run"], options].concat(), expected);
    words.extend(run_words(&expected.file_name, expected));
    Outcome::of_zyn(folder_of(script)?, &words)
}

fn from_bundle(script: &Path, expected: &Expectations) -> Result<Outcome, Failed> {
    make_and_run(script, expected, &["compile"], "out.zbc", |bundle| {
        let words: Vec<_> = ["run"].into_iter().chain(run_words(bundle, expected)).collect();
        Outcome::of_zyn(folder_of(script)?, &words)
    })
}

/// Has `command` make a file of the script and, if it can, passes the path of that to `run`.
fn make_and_run(
    script: &Path,
    expected: &Expectations,
    command: &[&str],
    name: &str,
    run: impl FnOnce(&str) -> Result<Outcome, Failed>,
) -> Result<Outcome, Failed> {
    let scratch = tempfile::tempdir()?;
    let product = scratch.path().join(name);
    let product = product.to_str().ok_or("the temporary folder's name is not UTF-8")?;
    let mut words = with_flags(command, expected);
    words.extend([&expected.file_name, "-o", product]);
    let made = Outcome::of_zyn(folder_of(script)?, &words)?;
    if made.status != 0 {
        return Ok(made);
    }
    let ran = run(product)?;
    Ok(Outcome { status: ran.status, stdout: made.stdout + &ran.stdout, stderr: made.stderr + &ran.stderr })
}

/// The start of a command, with the script's own flags.
fn with_flags<'a>(command: &[&'a str], expected: &'a Expectations) -> Vec<&'a str> {
    let flags = expected.flags.iter().map(String::as_str).filter(|flag| !command.contains(flag));
    command.iter().copied().chain(flags).collect()
}

/// The end of a `zyn run` command.
fn run_words<'a>(program: &'a str, expected: &'a Expectations) -> impl Iterator<Item = &'a str> {
    ["--check-leaks", program].into_iter().chain(expected.args.iter().map(String::as_str))
}

fn folder_of(script: &Path) -> Result<&Path, Failed> {
    script.parent().ok_or("a script has a folder".into())
}

/// Between them, these two cover both levels of optimisation and both kinds of processor.
#[cfg(feature = "native")]
mod native {
    use super::*;

    /// What goes to standard error must be the interpreter's to the letter, apart from the trace of a stack
    /// overflow: the two stacks hold different numbers of frames.
    pub fn in_memory(script: &Path, expected: &Expectations) -> Result<Outcome, Failed> {
        let outcome = from_source(script, expected, &["--native"])?;
        if outcome.status == 1 && !outcome.stderr.contains("panic: stack overflow") {
            let interpreted = from_source(script, expected, &[])?.stderr;
            if interpreted != outcome.stderr {
                return Err(
                    format!("the interpreter says\n{interpreted}\nand not\n{}", outcome.stderr).into()
                );
            }
        }
        Ok(outcome)
    }

    pub fn from_executable(script: &Path, expected: &Expectations) -> Result<Outcome, Failed> {
        let args: Vec<_> = expected.args.iter().map(String::as_str).collect();
        make_and_run(script, expected, &["build", "-O0"], "out", |program| {
            Outcome::of(program, folder_of(script)?, &args)
        })
    }
}
