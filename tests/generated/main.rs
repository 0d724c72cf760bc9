//! Seeded random programs must behave the same in every way that they can be run, and leak nothing.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `ZYN_SEEDS=0..100000` | Runs these seeds in place of the usual few |
//! | `ZYN_PRINT=1` | Prints each program |

mod grammar;
mod modes;
mod program;
#[path = "../bundles/fuzz/sandbox.rs"]
mod sandbox;
mod source;
mod ways;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::env;
use std::io::{Read, Write};
use std::ops::Range;
use std::time::Duration;

use libtest_mimic::{Arguments, Failed, Trial};
use source::Source;
use ways::Comparison;
use zyn::Zyn;

#[global_allocator]
static ALLOCATOR: zyn::command::Allocator = zyn::command::Allocator;

const PATIENCE: Duration = Duration::from_secs(if cfg!(debug_assertions) { 60 } else { 5 });
/// A run stops after this many.
const MOST_FAULTS: usize = 5;

struct Verdict {
    /// In the order that they were tried.
    ways: Vec<String>,
    fault: Option<String>,
}

impl Verdict {
    /// Compares in a child process, so that a crash is a fault like any other.
    /// No way is tried after `last_way`.
    fn of(zyn: &Zyn, text: &str, seed: u64, last_way: Option<&str>) -> Verdict {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let ending = sandbox::contain(PATIENCE, move || {
            let tell = |line: &str| (&writer).write_all(format!("{line}\n").as_bytes()).unwrap();
            let is_done = Cell::new(false);
            let announce = |way: &str| match is_done.replace(last_way == Some(way)) {
                true => sandbox::give(true),
                false => tell(way),
            };
            let compared = Comparison { zyn, text, announce: &announce }.run(seed);
            // The pipe is read only afterwards, so all must fit in it.
            compared.inspect_err(|fault| tell(&format!("\n{fault:.8000}"))).is_ok()
        });
        let mut told = String::new();
        reader.read_to_string(&mut told).unwrap();
        let (ways, fault) = told.split_once("\n\n").unwrap_or((&told, ""));
        let fault = match ending {
            Ok(Some(true)) => None,
            Ok(Some(false)) => Some(fault.into()),
            Ok(None) => Some("it does not end".into()),
            Err(crash) => Some(crash),
        };
        Verdict { ways: ways.lines().map(Into::into).collect(), fault }
    }

    /// What must stay the same while a program is shrunk.
    fn symptom(&self) -> Option<(&str, &str)> {
        Some((self.ways.last()?, self.fault.as_ref()?.lines().next()?))
    }
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = env::var("ZYN_SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("ZYN_SEEDS is a range such as 0..40");
    first.parse().unwrap()..end.parse().unwrap()
}

fn compare(generate: fn(u64) -> Source, seeds: Range<u64>, may_panic: bool) -> Result<(), Failed> {
    let zyn = ways::engine();
    let (mut tally, mut faults) = (BTreeMap::<String, u64>::new(), Vec::new());
    for seed in seeds {
        let mut source = generate(seed);
        if env::var_os("ZYN_PRINT").is_some() {
            println!("// seed {seed}\n{}", source.text());
        }
        let verdict = Verdict::of(&zyn, &source.text(), seed, None);
        verdict.ways.iter().for_each(|way| *tally.entry(way.clone()).or_default() += 1);
        if verdict.fault.is_some() {
            println!("\nshrinking seed {seed}");
            let last_way = verdict.ways.last().map(String::as_str);
            source.shrink(|text| Verdict::of(&zyn, text, seed, last_way).symptom() == verdict.symptom());
            let Verdict { ways, fault } = Verdict::of(&zyn, &source.text(), seed, None);
            let (way, fault) = (ways.last().unwrap(), fault.or(verdict.fault).unwrap());
            println!("== seed {seed} fails in `{way}`: {fault}\n-- shrunk program\n{}", source.text());
            faults.push(seed);
        } else if !may_panic && verdict.ways.iter().any(|way| way == "-O0, to a panic") {
            println!("\n== seed {seed} panics\n{}", source.text());
            faults.push(seed);
        }
        if (seed + 1).is_multiple_of(500) {
            println!("up to seed {seed}, {} have failed", faults.len());
        }
        if faults.len() == MOST_FAULTS {
            break;
        }
    }
    println!("{tally:#?}");
    if !faults.is_empty() {
        return Err(format!("the seeds {faults:?} fail").into());
    }
    let count = |way| tally.get(way).copied().unwrap_or(0);
    if count("-O0") >= 10 && count("-O0, to its end") <= count("-O0, to a panic") {
        return Err("most programs panic, and so test little".into());
    }
    Ok(())
}

fn main() {
    let modes = |seed| Source { marked: modes::generate(seed), grammar: Default::default() };
    let trials = vec![
        Trial::test("programs", || compare(program::generate, seeds(0..60), true)),
        Trial::test("modes", move || compare(modes, seeds(0..6), false)),
    ];
    // One thread, because the test forks.
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit();
}
