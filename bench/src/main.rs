//! The command: picks what to measure and prints each result as Markdown. Progress goes to standard error.
#![forbid(unsafe_code)]

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;
use zyn_bench::engines::{self, Engine, PEERS};
use zyn_bench::programs::{PROGRAMS, Program};
use zyn_bench::suites::{self, Plan, SUITES};
use zyn_bench::{chart, workspace};

/// Runs Zyn programs beside their Lua and Rust twins and compares time and memory.
#[derive(Parser)]
struct Options {
    /// Programs and suites to run [default: all]
    #[arg(value_parser = known_names())]
    names: Vec<String>,
    /// Runs of each program on each engine
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Use tiny sizes: checks that outputs agree, but the times mean little
    #[arg(long)]
    quick: bool,
    /// Engines to compare with, separated by commas [default: all that are installed]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(PEERS.iter().map(|p| p.name)))]
    peers: Vec<String>,
    /// Measure this executable instead of building the workspace's
    #[arg(long, value_name = "PATH")]
    zyn: Option<PathBuf>,
    /// Measure nothing, and redraw docs/performance.svg from the table in docs/performance.md
    #[arg(long, exclusive = true)]
    chart: bool,
}

fn known_names() -> PossibleValuesParser {
    PossibleValuesParser::new(PROGRAMS.iter().map(|p| p.name).chain(SUITES.iter().map(|s| s.name)))
}

/// An empty selection means everything.
fn selects(selection: &[String], name: &str) -> bool {
    selection.is_empty() || selection.iter().any(|selected| selected == name)
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.chart {
        println!("Wrote {}", chart::update()?.display());
        return Ok(());
    }
    let (peers, missing): (Vec<&Engine>, Vec<&Engine>) =
        PEERS.iter().filter(|peer| selects(&options.peers, peer.name)).partition(|peer| peer.is_installed());
    for peer in missing {
        println!("Skipped {}: it is not on PATH.\n", peer.name);
    }
    let plan = Plan {
        zyn: options.zyn.map_or_else(workspace::build_zyn, Ok)?,
        engines: engines::ZYN.iter().chain(peers).collect(),
        runs: options.runs,
        quick: options.quick,
    };
    let programs: Vec<&Program> = PROGRAMS.iter().filter(|p| selects(&options.names, p.name)).collect();
    if !programs.is_empty() {
        println!("{}", suites::compare(&plan, &programs)?);
    }
    for suite in SUITES.iter().filter(|suite| selects(&options.names, suite.name)) {
        eprintln!("measuring {}", suite.name);
        println!("{}", (suite.measure)(&plan)?);
    }
    Ok(())
}
