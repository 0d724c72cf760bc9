//! Damages the test scripts and compiles them. Each must be refused or become verified bytecode.
//!
//! `ZYN_MUTATIONS` and `ZYN_SEED` ask for a longer or another run.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use zyn::{Failure, Options, Zyn};

fn scripts(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            scripts(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "zyn") {
            found.push(path);
        }
    }
}

/// Words, and every other character alone.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// Expressions that fit many types, and so get through the checker to the rest of the compiler.
const STAND_INS: [&str; 12] = [
    "panic(\"\")",
    "(return)",
    "(break)",
    "(continue)",
    "[]",
    "None",
    "[:]",
    "()",
    "0",
    "_",
    "mut",
    "(loop {})",
];

fn mutate(text: &str, random: &mut Rng) -> String {
    let by_line = random.u8(..4) == 0;
    let mut parts: Vec<&str> = if by_line { text.split_inclusive('\n').collect() } else { tokens(text) };
    let is_word = |part: &str| by_line || part.starts_with(char::is_alphanumeric);
    let only_words = random.u8(..4) != 0;
    let places: Vec<usize> = (0..parts.len())
        .filter(|&at| !parts[at].trim().is_empty() && (!only_words || is_word(parts[at])))
        .collect();
    let (Some(&at), Some(&other)) = (random.choice(&places), random.choice(&places)) else {
        return String::new();
    };
    match random.u8(..6) {
        0 => _ = parts.remove(at),
        1 => parts.swap(at, other),
        2 => parts.insert(at, parts[other]),
        3 => parts[at] = parts[other],
        _ => parts[at] = STAND_INS[random.usize(..STAND_INS.len())],
    }
    parts.concat()
}

#[test]
fn damaged_scripts_never_break_the_compiler() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (mut paths, mut random) = (Vec::new(), Rng::with_seed(setting("ZYN_SEED", 1)));
    scripts(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts"), &mut paths);
    paths.sort();
    let (zyn, mut faults, mut accepted) = (Zyn::new(), Vec::new(), 0);
    let count = setting("ZYN_MUTATIONS", 2000);
    for _ in 0..count {
        let path = &paths[random.usize(..paths.len())];
        let script = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let mut text: String =
            script.lines().flat_map(|line| [line.split_once("// ").map_or(line, |it| it.0), "\n"]).collect();
        for _ in 0..[1, 1, 1, 2, 4][random.usize(..5)] {
            text = mutate(&text, &mut random);
        }
        let options =
            Options { optimize: random.bool(), comptime_fuel: 10_000, explain: true, ..Options::default() };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let (module, report) = zyn.compile(path.display().to_string(), text.clone(), options);
            let rendered = report.render(false);
            assert!(!rendered.contains("--> <"), "the library is blamed:\n{rendered}");
            match module {
                Ok(_) => accepted += 1,
                Err(Failure::Rejected) => assert!(rendered.contains("error")),
                Err(failure) => panic!("{}", failure.to_string().lines().next().unwrap()),
            }
        }));
        if let Err(reason) = outcome {
            faults.push(format!("=== {options:?} {:?}\n{text}", reason.downcast_ref::<String>()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.concat());
    assert!(accepted > count / 20, "only {accepted} programs got past the checker");
}
