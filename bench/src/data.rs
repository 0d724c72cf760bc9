//! Filters, groups and sums a large CSV file, beside DuckDB and Polars if `python3` can import them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::measure::{Cost, race};
use crate::suites::Plan;
use crate::table::Table;
use crate::{engines, programs, workspace};

const PROGRAM: &str = "turnover";
const PEERS: [&str; 2] = ["duckdb", "polars"];
const SYMBOLS: usize = 500;

fn write_trades(path: &Path, rows: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut symbol = |_| (0..random.usize(3..=5)).map(|_| random.uppercase()).collect::<String>();
    let symbols: Vec<String> = (0..SYMBOLS).map(&mut symbol).collect();
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "day,symbol,price,size")?;
    for row in 0..rows {
        let (day, cents, size) = (row * 12 * 28 / rows, random.u32(100..100_000), random.u32(1..1000));
        let (month, day, symbol) = (day / 28 + 1, day % 28 + 1, &symbols[random.usize(..SYMBOLS)]);
        writeln!(out, "2026-{month:02}-{day:02},{symbol},{}.{:02},{size}", cents / 100, cents % 100)?;
    }
    Ok(out.flush()?)
}

fn has_python_module(name: &str) -> bool {
    let mut python = Command::new("python3");
    python.args(["-c", &format!("import {name}")]).stderr(Stdio::null());
    python.status().is_ok_and(|status| status.success())
}

/// The file is removed afterwards, since the larger one is over a gigabyte.
fn race_on(plan: &Plan, peers: &[&str], rows: usize, runs: u32) -> Result<Vec<Cost>> {
    let path = workspace::scratch_folder()?.join("trades.csv");
    write_trades(&path, rows).with_context(|| format!("cannot write {}", path.display()))?;
    let argument = path.to_str().context("the target folder's name is not UTF-8")?;
    let own = engines::ZYN.iter().map(|engine| engine.prepare(&plan.zyn, PROGRAM, &[argument]));
    let mut commands = own.collect::<Result<Vec<_>>>()?;
    for peer in peers {
        let mut python = Command::new("python3");
        python.arg(programs::source(PROGRAM, "zyn").with_file_name(format!("with_{peer}.py"))).arg(&path);
        commands.push(python);
    }
    let costs = race(&mut commands, runs);
    fs::remove_file(&path)?;
    costs
}

pub fn measure(plan: &Plan) -> Result<Table> {
    let (peers, missing): (Vec<&str>, Vec<&str>) = PEERS.iter().partition(|peer| has_python_module(peer));
    for peer in missing {
        println!("Skipped {peer}: `python3` cannot import it.\n");
    }
    let rows = if plan.quick { 5_000 } else { 5_000_000 };
    let (usual, larger) = (race_on(plan, &peers, rows, plan.runs)?, race_on(plan, &peers, 10 * rows, 1)?);
    let title = format!("Filter, group and sum a CSV file of {rows} rows");
    let mut table = Table::new(&title, "Engine", ["ms", "MiB", "ms at 10x the rows", "MiB at 10x the rows"]);
    let names = engines::ZYN.iter().map(|engine| engine.name).chain(peers);
    for (name, (usual, larger)) in names.zip(usual.iter().zip(&larger)) {
        let cells = |cost: &Cost| [format!("{:.0}", cost.milliseconds), format!("{:.1}", cost.mebibytes)];
        table.row(name, [usual, larger].into_iter().flat_map(cells));
    }
    Ok(table)
}
