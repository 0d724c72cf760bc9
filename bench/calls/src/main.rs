//! `cargo run --release` prints the CPU time of one call, for each case and engine. With a case, an engine
//! and a count it makes just those calls, for Callgrind.

mod lua;
mod rhai;
mod zyn;

use anyhow::{Context, Result, ensure};
use cpu_time::ThreadTime;

const CALLS: i64 = 200_000;
const ROUNDS: usize = 9;
const WORD: &str = "eleven long";

/// Makes that many calls, and gives a sum of their results.
type Run = Box<dyn FnMut(i64) -> Result<i64>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    /// A loop in the script calls a closure with two integers.
    ClosureAdd,
    /// The same with a string, which it gives back.
    ClosureEcho,
    /// A loop in Rust calls a script function.
    ScriptAdd,
    ScriptEcho,
    /// A loop in the script calls a plugin's export.
    Export,
    /// The same loop calls a script function that is not inlined.
    Function,
}

const CASES: [Case; 6] =
    [Case::ClosureAdd, Case::ClosureEcho, Case::ScriptAdd, Case::ScriptEcho, Case::Export, Case::Function];

type Prepare = fn(Case) -> Result<Option<Run>>;

const ENGINES: [(&str, Prepare); 3] =
    [("Zyn", zyn::prepare), ("mlua", lua::prepare), ("Rhai", rhai::prepare)];

fn run_checked(case: Case, run: &mut Run, calls: i64) -> Result<()> {
    let is_echo = matches!(case, Case::ClosureEcho | Case::ScriptEcho);
    let expected = if is_echo { calls * WORD.len() as i64 } else { calls * (calls - 1) / 2 };
    ensure!(run(calls)? == expected, "{case:?} gave a wrong sum");
    Ok(())
}

/// The engines take turns, so that a busy spell slows all of them.
fn best_nanoseconds(case: Case) -> Result<Vec<String>> {
    let mut runs: Vec<_> =
        ENGINES.iter().map(|engine| Ok((engine.1(case)?, f64::INFINITY))).collect::<Result<_>>()?;
    for _ in 0..ROUNDS {
        for (run, best) in runs.iter_mut().filter_map(|(run, best)| Some((run.as_mut()?, best))) {
            let start = ThreadTime::now();
            run_checked(case, run, CALLS)?;
            *best = best.min(start.elapsed().as_nanos() as f64 / CALLS as f64);
        }
    }
    Ok(runs.iter().map(|(run, best)| run.as_ref().map_or(String::new(), |_| format!("{best:.1}"))).collect())
}

fn main() -> Result<()> {
    if let [case, engine, calls] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        let case = CASES.into_iter().find(|known| format!("{known:?}") == *case).context("no such case")?;
        let engine = ENGINES.into_iter().find(|known| known.0 == engine).context("no such engine")?;
        return run_checked(
            case,
            &mut engine.1(case)?.context("that engine lacks the case")?,
            calls.parse()?,
        );
    }
    println!("| ns a call | {} |\n|---|---|---|---|", ENGINES.map(|engine| engine.0).join(" | "));
    for case in CASES {
        println!("| {case:?} | {} |", best_nanoseconds(case)?.join(" | "));
    }
    Ok(())
}
