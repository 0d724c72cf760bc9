//! A script that is entered a statement at a time must print what it prints as a file.
//!
//! It takes every `ZYN_REPLAY_STEP`th script, and with 1 takes them all.

use std::path::{Path, PathBuf};
use std::{env, fs};

use zyn::{Ending, Options, Output, Zyn};
use zyn_syntax::fragment::{Progress, continues_statement};

fn scripts(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let files = paths.into_iter().flat_map(|path| if path.is_dir() { scripts(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "zyn")).collect()
}

fn statements(text: &str) -> Vec<String> {
    let (mut statements, mut progress) = (vec![String::new()], Progress::default());
    for line in text.lines() {
        // An `impl` stays with its type, since a session lets nothing see it before it is entered.
        if progress.is_complete() && continues_statement(line) == Some(false) && !line.starts_with("impl") {
            statements.push(String::new());
        }
        progress.add(line);
        statements.last_mut().unwrap().extend([line, "\n"]);
    }
    statements
}

fn run_whole(zyn: &Zyn, name: &str, text: &str) -> Option<String> {
    let module = zyn.compile(name.into(), text.into(), Options::default()).0.ok()?;
    let mut vm = zyn.load(&module, Vec::new(), Output::captured()).ok()?;
    let outcome = vm.run();
    (outcome.status == 0).then(|| vm.output().take())
}

/// A statement that needs a later one is entered together with it. `None` if that is not enough.
fn replay(zyn: &Zyn, name: &str, text: &str) -> Option<String> {
    let (mut session, mut entry) = (zyn.session(Options::default(), Output::captured()), String::new());
    for statement in statements(text) {
        entry += &statement;
        let entered = session.enter(name, &entry);
        match entered.ending {
            Ending::Rejected if entered.diagnostics.iter().all(|it| !it.title.contains("internal")) => {
                continue;
            }
            Ending::Done(value) => _ = value.map(|value| session.release(&value)),
            Ending::Exited(_) => return None,
            other => {
                return Some(format!("{other:?} at {entry}{}", session.render(&entered.diagnostics, false)));
            }
        }
        entry.clear();
    }
    session.finish();
    entry.is_empty().then(|| session.replace_output(Output::captured()).take())
}

#[test]
fn scripts_print_the_same_a_statement_at_a_time() {
    let step = env::var("ZYN_REPLAY_STEP").map_or(10, |step| step.parse().unwrap());
    let (mut zyn, mut compared, mut differences) = (Zyn::new(), 0, Vec::new());
    zyn.allow(zyn::Permissions::ALL);
    for path in scripts(Path::new("tests/scripts")).into_iter().step_by(step) {
        let (name, text) = (path.to_string_lossy(), fs::read_to_string(&path).unwrap_or_default());
        // These depend on the process, on the folder, or on the end of a file.
        if ["def main", "io.", "os.", "fs.", "time.", "random.", "store(", "\"-\""]
            .iter()
            .any(|it| text.contains(it))
        {
            continue;
        }
        if let Some(whole) = run_whole(&zyn, &name, &text)
            && let Some(replayed) = replay(&zyn, &name, &text)
        {
            compared += 1;
            if whole != replayed {
                differences.push(format!("{name}\n{whole}--- in a session:\n{replayed}"));
            }
        }
    }
    println!("compared {compared} scripts");
    assert!(differences.is_empty() && compared > 20, "{}", differences.join("\n"));
}
