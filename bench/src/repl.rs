//! How long the REPL takes to answer, early and late in a session.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::measure::median;
use crate::suites::Plan;
use crate::table::Table;

/// They take turns. `#` is the number of the round, and each prints it.
const KINDS: [(&str, &str); 5] = [
    ("struct", "struct P# { x: i64, tags: Array<str> }; print(#)"),
    ("def", "def make#(x: i64) -> P# { P# { x, tags: [f\"{x}\"] } }; print(#)"),
    ("let", "let mut ps# = [make#(#), make#(0)]; print(#)"),
    ("closure", "let add# = |n: i64| n + ps#[1].x; print(#)"),
    ("expression", "ps#.map(|p| add#(p.x)).sum()"),
];

/// Microseconds from writing each entry to reading its answer.
fn converse(plan: &Plan, rounds: usize) -> Result<Vec<f64>> {
    let mut child = Command::new(&plan.zyn).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    let (mut answers, mut times) = (BufReader::new(output).lines(), Vec::new());
    for round in (1..=rounds).map(|round| round.to_string()) {
        for (_, entry) in KINDS {
            let (entry, start) = (entry.replace('#', &round) + "\n", Instant::now());
            input.write_all(entry.as_bytes())?;
            let answer = answers.next().context("the REPL has ended")??;
            times.push(start.elapsed().as_secs_f64() * 1e6);
            ensure!(answer == round, "the REPL answered `{answer}` to {entry}");
        }
    }
    drop(input);
    ensure!(child.wait()?.success(), "the REPL failed");
    Ok(times)
}

pub fn measure(plan: &Plan) -> Result<Table> {
    let (early, late) = (10, if plan.quick { 20 } else { 1000 });
    let sessions = (0..plan.runs).map(|_| converse(plan, late / KINDS.len())).collect::<Result<Vec<_>>>()?;
    let headings = [early, late].map(|last| format!("Entries {} to {last}", last + 1 - KINDS.len()));
    let mut table = Table::new("Time to answer in µs", "Entry", [&*headings[0], &*headings[1], "Ratio"]);
    for (position, (kind, _)) in KINDS.into_iter().enumerate() {
        let time =
            |last: usize| median(sessions.iter().map(|it| it[last - KINDS.len() + position]).collect());
        let (first, second) = (time(early), time(late));
        table.row(kind, [format!("{first:.0}"), format!("{second:.0}"), format!("{:.2}", second / first)]);
    }
    Ok(table)
}
