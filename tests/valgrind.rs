//! Runs the script suite under Valgrind, on both engines, with every object taken from the system allocator.
//!
//! `cargo test --release --features system-heap --test valgrind [-- FILTER]`. The scripts are compiled first, and then
//! all run in one process, since starting one under Valgrind takes longer than most of them do.

#[expect(dead_code, reason = "the other harness checks what the scripts print")]
#[path = "harness/expectations.rs"]
mod expectations;
#[expect(dead_code)]
#[path = "harness/outcome.rs"]
mod outcome;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use expectations::Expectations;
use zyn::{Engine, Output, Permissions, Program, Zyn};

/// Names the folder of compiled scripts, in the process that Valgrind watches.
const COMPILED: &str = "ZYN_VALGRIND_FOLDER";

fn main() {
    let filter = env::args().nth(1).unwrap_or_default();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts");
    let paths =
        walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let is_script = |path: &PathBuf| {
        let name = path.to_str().unwrap();
        name.ends_with(".zyn") && !name.contains("/lib/") && name.contains(&filter)
    };
    let scripts: Vec<PathBuf> = paths.filter(is_script).collect();
    if let Some(folder) = env::var_os(COMPILED) {
        return run_all(&scripts, folder.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    (0..)
        .zip(&scripts)
        .for_each(|(number, script)| compile(script, &folder.path().join(format!("{number}"))));
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["-q", "--error-exitcode=9", "--leak-check=full", "--max-stackframe=1048576"]);
    // Valgrind runs one thread at a time, and a task that spins would otherwise keep its turn.
    valgrind.arg("--fair-sched=yes");
    valgrind.args(["--show-leak-kinds=definite,indirect", "--errors-for-leak-kinds=definite,indirect"]);
    valgrind.arg(env::current_exe().unwrap()).arg(filter).env(COMPILED, folder.path()).stdin(Stdio::null());
    assert!(valgrind.status().expect("Valgrind is not installed").success());
}

/// Leaves a bundle and a library in `folder` for each strategy, if the script compiles.
fn compile(script: &Path, folder: &Path) {
    let expected = Expectations::read(script).unwrap();
    let traces = expected.has_instances && expected.can_be_traced();
    fs::create_dir(folder).unwrap();
    for (name, strategy) in
        [("own", &[][..]), ("gc", &["--memory", "gc"])].into_iter().take(1 + usize::from(traces))
    {
        let zyn = |words: &[&str], input: &Path, extension: &str| {
            let mut zyn = Command::new(env!("CARGO_BIN_EXE_zyn"));
            zyn.args(words).arg(input).arg("-o").arg(folder.join(name).with_extension(extension));
            zyn.current_dir(script.parent().unwrap()).output().unwrap().status.success()
        };
        let flags = expected.flags.iter().map(String::as_str);
        let words: Vec<&str> = ["compile"].into_iter().chain(flags).chain(strategy.iter().copied()).collect();
        if zyn(&words, script, "zbc") {
            assert!(zyn(&["build", "--emit", "lib"], &folder.join(name).with_extension("zbc"), "so"));
        }
    }
}

fn run_all(scripts: &[PathBuf], compiled: &Path) {
    let mut zyn = Zyn::new();
    zyn.allow(Permissions::ALL);
    let mut runs = 0;
    for (number, script) in (0..).zip(scripts) {
        let args = Expectations::read(script).unwrap().args;
        env::set_current_dir(script.parent().unwrap()).unwrap();
        for name in ["own", "gc"] {
            let bundle = compiled.join(format!("{number}/{name}.zbc"));
            let Ok(module) = zyn::open_bundle(&bundle) else { continue };
            eprintln!("{} {name}", script.display());
            run(zyn.load(&module, args.clone(), Output::captured()).unwrap());
            // SAFETY: `zyn build` has just made the library.
            let program = unsafe { Program::open_library(&bundle.with_extension("so")) }.unwrap();
            run(zyn.load_native(&program, args.clone(), Output::captured()).unwrap());
            runs += 2;
        }
    }
    assert!(runs > 0, "no script matches");
    eprintln!("{runs} runs");
}

fn run(mut engine: impl Engine) {
    engine.run();
}
