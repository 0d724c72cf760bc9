//! Seeded random programs must behave the same optimised and at `-O0`, on both engines, and leak nothing.
//! `ZYN_SEEDS=1000..9000 cargo test --release --test generated` runs more of them.

mod modes;
mod program;

use std::process::{Command, Output};

const NATIVE: [&[&str]; 2] = [&["--native"], &["--native", "-O0", "--cpu", "portable"]];

fn run(path: &std::path::Path, flags: &[&str]) -> (Option<i32>, String, String) {
    let Output { status, stdout, stderr } = Command::new(env!("CARGO_BIN_EXE_zyn"))
        .args(["run", "--check-leaks"])
        .args(flags)
        .arg(path)
        .output()
        .unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn neither_optimising_nor_the_engine_changes_anything() {
    compare(program::generate, "0..30", &[0, 1]);
}

#[test]
fn the_mode_changes_nothing() {
    compare(modes::generate, "0..10", &[0]);
}

fn compare(generate: fn(u64) -> String, usual_seeds: &str, statuses: &[i32]) {
    let seeds = std::env::var("ZYN_SEEDS").unwrap_or_else(|_| usual_seeds.into());
    let (first, end) = seeds.split_once("..").expect("ZYN_SEEDS is a range such as 0..40");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let folder = tempfile::tempdir().unwrap().keep();
    let (mut failures, mut finished) = (Vec::new(), 0);
    for seed in seeds.clone() {
        let path = folder.join(format!("{seed}.zyn"));
        std::fs::write(&path, generate(seed)).unwrap();
        let (plain, optimised) = (run(&path, &["-O0"]), run(&path, &[]));
        let native: &[&[&str]] = if cfg!(feature = "native") { &NATIVE } else { &[] };
        let agree = plain == optimised && native.iter().all(|flags| run(&path, flags) == plain);
        finished += usize::from(plain.0 == Some(0));
        if agree && plain.0.is_some_and(|status| statuses.contains(&status)) && !plain.2.contains("leak") {
            std::fs::remove_file(path).unwrap();
        } else {
            failures.push(path);
        }
    }
    assert!(failures.is_empty(), "these programs differ, leak or do not compile: {failures:#?}");
    assert!(2 * finished > seeds.count(), "only {finished} programs ran to their end");
    std::fs::remove_dir(folder).unwrap();
}
