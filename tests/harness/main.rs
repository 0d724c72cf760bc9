//! Runs every script in `tests/scripts`, and each example that has expectations, through the `zyn`
//! command on every [`Engine`]. Folders named `lib` hold files that are only imported.
//!
//! `cargo test --test scripts -- closures` runs the scripts whose paths contain `closures`.

mod engines;
mod expectations;
mod outcome;

use std::fs;
use std::path::{Path, PathBuf};

use engines::{ENGINES, Engine};
use expectations::Expectations;
use libtest_mimic::{Arguments, Trial};

fn scripts_in(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.unwrap().path();
        // The scripts of a crate need its plugins.
        if path.is_dir() && !path.ends_with("lib") && !path.join("Cargo.toml").exists() {
            scripts_in(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "zyn") {
            found.push(path);
        }
    }
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut scripts = Vec::new();
    scripts_in(&root.join("examples"), &mut scripts);
    scripts.retain(|example| !Expectations::read(example).is_ok_and(|expected| expected.is_empty()));
    scripts_in(&root.join("tests/scripts"), &mut scripts);
    scripts.sort();

    let trial = |script: PathBuf, engine: &'static Engine| {
        let name = format!("{} [{}]", script.strip_prefix(root).unwrap().display(), engine.name);
        Trial::test(name, move || {
            let expected = Expectations::read(&script)?;
            if expected.is_empty() {
                return Err("the script expects nothing".into());
            }
            let outcome = (engine.run)(&script, &expected)?;
            let stderr = outcome.stderr.clone();
            let verdict = if engine.traces.is_some() {
                expected.check_traced(outcome)
            } else {
                expected.check(&outcome)
            };
            verdict.map_err(|problem| format!("{problem}\n{stderr}").into())
        })
    };
    let trials = scripts.iter().flat_map(|script| {
        let expected = Expectations::read(script).unwrap_or_default();
        let applies = move |engine: &&Engine| {
            engine.traces.is_none_or(|wants| expected.can_be_traced() && wants(&expected))
        };
        ENGINES.iter().filter(applies).map(|engine| trial(script.clone(), engine))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
