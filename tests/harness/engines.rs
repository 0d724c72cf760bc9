//! The ways to run a script. All must give what the script's comments say.

use std::path::Path;

use libtest_mimic::Failed;

use crate::expectations::Expectations;
use crate::outcome::Outcome;

pub struct Engine {
    pub name: &'static str,
    pub run: fn(&Path, &Expectations) -> Result<Outcome, Failed>,
}

pub const ENGINES: &[Engine] = &[
    Engine { name: "vm", run: |script, expected| interpret(script, expected, &[]) },
    Engine { name: "vm-O0", run: |script, expected| interpret(script, expected, &["-O0"]) },
    Engine { name: "zbc", run: from_bundle },
];

fn interpret(script: &Path, expected: &Expectations, options: &[&str]) -> Result<Outcome, Failed> {
    let mut words = vec!["run"];
    words.extend(expected.flags.iter().map(String::as_str));
    words.extend(options.iter().filter(|&&option| !expected.flags.iter().any(|flag| flag == option)));
    words.extend(run_words(&expected.file_name, expected));
    Outcome::of_zyn(folder_of(script)?, &words)
}

fn from_bundle(script: &Path, expected: &Expectations) -> Result<Outcome, Failed> {
    make_and_run(script, expected, "compile", "out.zbc", |bundle| {
        let words: Vec<_> = ["run"].into_iter().chain(run_words(bundle, expected)).collect();
        Outcome::of_zyn(folder_of(script)?, &words)
    })
}

/// Has `command` make a file of the script and, if it can, passes the path of that to `run`.
fn make_and_run(
    script: &Path,
    expected: &Expectations,
    command: &str,
    name: &str,
    run: impl FnOnce(&str) -> Result<Outcome, Failed>,
) -> Result<Outcome, Failed> {
    let scratch = tempfile::tempdir()?;
    let product = scratch.path().join(name);
    let product = product.to_str().ok_or("the temporary folder's name is not UTF-8")?;
    let mut words = vec![command, &expected.file_name, "-o", product];
    words.extend(expected.flags.iter().map(String::as_str));
    let made = Outcome::of_zyn(folder_of(script)?, &words)?;
    if made.status != 0 {
        return Ok(made);
    }
    let ran = run(product)?;
    Ok(Outcome { status: ran.status, stdout: made.stdout + &ran.stdout, stderr: made.stderr + &ran.stderr })
}

/// The end of a `zyn run` command.
fn run_words<'a>(program: &'a str, expected: &'a Expectations) -> impl Iterator<Item = &'a str> {
    let check_leaks = (!expected.may_leak).then_some("--check-leaks");
    check_leaks.into_iter().chain([program]).chain(expected.args.iter().map(String::as_str))
}

fn folder_of(script: &Path) -> Result<&Path, Failed> {
    script.parent().ok_or("a script has a folder".into())
}
