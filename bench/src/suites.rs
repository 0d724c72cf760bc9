//! The measurements. Each gives a section of the report.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::engines::{Engine, ZYN};
use crate::generate::{self, SHAPES};
use crate::measure::{Cost, geometric_mean, race};
use crate::programs::{self, Program};
use crate::table::Table;
use crate::workspace;

pub struct Plan {
    pub zyn: PathBuf,
    /// Zyn's own come first.
    pub engines: Vec<&'static Engine>,
    pub runs: u32,
    pub quick: bool,
}

impl Plan {
    fn race_engines(&self, name: &str, arguments: &[&str], runs: u32) -> Result<Vec<Cost>> {
        let commands = self.engines.iter().map(|engine| engine.prepare(&self.zyn, name, arguments));
        race(&mut commands.collect::<Result<Vec<_>>>()?, runs)
    }

    fn run_script(&self, script: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.zyn);
        command.arg(script).args(arguments);
        command
    }
}

/// A measurement other than the comparison of programs.
pub struct Suite {
    pub name: &'static str,
    pub measure: fn(&Plan) -> Result<Table>,
}

pub const SUITES: &[Suite] = &[
    Suite { name: "startup", measure: startup },
    Suite { name: "compile", measure: compile },
    Suite { name: "front", measure: front_end },
    Suite { name: "build", measure: build },
    Suite { name: "globals", measure: globals },
    Suite { name: "memory", measure: crate::memory::measure },
    Suite { name: "par_map", measure: par_map },
    Suite { name: "data", measure: crate::data::measure },
    Suite { name: "repl", measure: crate::repl::measure },
];

/// Runs each program on every engine.
pub fn compare(plan: &Plan, programs: &[&Program]) -> Result<String> {
    let names = || plan.engines.iter().map(|engine| engine.name);
    let mut times = Table::new("Median time in ms", "Program", names());
    let mut memory = Table::new("Peak memory in MiB", "Program", names());
    let mut rows = Vec::new();
    for program in programs {
        eprintln!("measuring {}", program.name);
        let arguments = if plan.quick { program.quick } else { program.full };
        let costs = plan.race_engines(program.name, arguments, plan.runs)?;
        let label = format!("{} {}", program.name, arguments.join(" "));
        times.row(&label, costs.iter().map(|cost| format!("{:.1}", cost.milliseconds)));
        memory.row(program.name, costs.iter().map(|cost| format!("{:.1}", cost.mebibytes)));
        rows.push((program.name, costs));
    }
    let speeds: String = (0..ZYN.len()).map(|ours| format!("{}\n", speeds(plan, ours, &rows))).collect();
    Ok(format!("{times}\n{speeds}{memory}"))
}

/// Compares the engine at one position with each of the others.
fn speeds(plan: &Plan, ours: usize, rows: &[(&str, Vec<Cost>)]) -> Table {
    let others = || (0..plan.engines.len()).filter(|&other| other != ours);
    let title = format!("Speed of {} against each other engine (over 1 is faster)", plan.engines[ours].name);
    let mut table = Table::new(&title, "Program", others().map(|other| plan.engines[other].name));
    let ratio = |costs: &[Cost], other: usize| costs[other].milliseconds / costs[ours].milliseconds;
    for (name, costs) in rows {
        table.row(name, others().map(|other| format_ratio(ratio(costs, other))));
    }
    let mean = |other| geometric_mean(&rows.iter().map(|row| ratio(&row.1, other)).collect::<Vec<_>>());
    table.row("geometric mean", others().map(|other| format_ratio(mean(other))));
    table
}

fn build(plan: &Plan) -> Result<Table> {
    let (mut commands, mut products) = (Vec::new(), Vec::new());
    for engine in &plan.engines {
        if let (command, Some(executable)) = engine.invocation(&plan.zyn, "hello")? {
            commands.push(command);
            products.push((engine.name, executable));
        }
    }
    let mut table = Table::new("Building hello world", "Engine", ["ms", "MB"]);
    for ((name, executable), cost) in products.iter().zip(race(&mut commands, plan.runs)?) {
        let megabytes = executable.metadata()?.len() as f64 / 1e6;
        table.row(name, [format!("{:.1}", cost.milliseconds), format!("{megabytes:.2}")]);
    }
    Ok(table)
}

fn startup(plan: &Plan) -> Result<Table> {
    let mut table = Table::new("Start-up", "Script and engine", ["ms", "Zyn's time against it"]);
    for script in ["hello", "one_line"] {
        // A millisecond is easily disturbed, so take many samples.
        let costs = plan.race_engines(script, &[], plan.runs.saturating_mul(40))?;
        for (engine, cost) in plan.engines.iter().zip(&costs) {
            let ratio = costs[0].milliseconds / cost.milliseconds;
            table.row(
                &format!("{script}, {}", engine.name),
                [format!("{:.2}", cost.milliseconds), format_ratio(ratio)],
            );
        }
    }
    Ok(table)
}

fn compile(plan: &Plan) -> Result<Table> {
    let short = if plan.quick { 100 } else { 1_000 };
    let lengths = [short, 10 * short];
    let headings = lengths.map(|lines| format!("{lines} lines"));
    let headings = headings.iter().map(String::as_str).chain(["Growth"]);
    let mut table = Table::new("Time to compile and start in ms", "Shape", headings);
    for shape in SHAPES {
        let mut commands = Vec::new();
        for lines in lengths {
            let name = format!("{}_{lines}", shape.name.replace(' ', "_"));
            commands.push(plan.run_script(&workspace::write_script(&name, &(shape.script)(lines))?, &[]));
        }
        let costs = race(&mut commands, plan.runs.saturating_mul(3))?;
        let growth = format_ratio(costs[1].milliseconds / costs[0].milliseconds);
        table.row(shape.name, costs.iter().map(|cost| format!("{:.1}", cost.milliseconds)).chain([growth]));
    }
    Ok(table)
}

fn front_end(plan: &Plan) -> Result<Table> {
    let lines = if plan.quick { 1_000 } else { 100_000 };
    let script = workspace::write_script("unused_functions", &generate::unused_functions(lines))?;
    let cost = race(&mut [plan.run_script(&script, &[])], plan.runs)?[0];
    let mut table = Table::new("Parsing and checking", "Lines", ["ms", "Lines a second"]);
    let speed = lines as f64 / cost.milliseconds * 1e3;
    table.row(&lines.to_string(), [format!("{:.1}", cost.milliseconds), format!("{speed:.0}")]);
    Ok(table)
}

fn globals(plan: &Plan) -> Result<Table> {
    const HOMES: [&str; 3] = ["in_function", "top_level", "shared_with_functions"];
    let turns = if plan.quick { "10000" } else { "20000000" };
    let folder = programs::source("globals", "zyn");
    let script = |home| folder.with_file_name(home).with_extension("zyn");
    let costs = race(&mut HOMES.map(|home| plan.run_script(&script(home), &[turns])), plan.runs)?;
    let mut table = Table::new("One loop, by where its variables live", "Variables", ["ms", "Relative time"]);
    for (home, cost) in HOMES.iter().zip(&costs) {
        let ratio = cost.milliseconds / costs[0].milliseconds;
        table.row(&home.replace('_', " "), [format!("{:.1}", cost.milliseconds), format_ratio(ratio)]);
    }
    Ok(table)
}

fn par_map(plan: &Plan) -> Result<Table> {
    let size = if plan.quick { "2000" } else { "1000000" };
    let headings = ["map", "One thread", "Two threads", "Speed-up"];
    let mut table = Table::new("A pure `par_map` in ms", "Engine and source", headings);
    for engine in ZYN {
        for source in ["array", "stream"] {
            let mut commands = Vec::new();
            for (how, threads) in [("map", "1"), (source, "1"), (source, "2")] {
                let mut command = engine.prepare(&plan.zyn, "par_map", &[how, size])?;
                command.env("RAYON_NUM_THREADS", threads);
                commands.push(command);
            }
            let costs = race(&mut commands, plan.runs)?;
            let speed_up = format_ratio(costs[1].milliseconds / costs[2].milliseconds);
            let times = costs.iter().map(|cost| format!("{:.1}", cost.milliseconds));
            table.row(&format!("{} {source}", engine.name), times.chain([speed_up]));
        }
    }
    Ok(table)
}

fn format_ratio(ratio: f64) -> String {
    format!("{ratio:.2}x")
}
