//! Programs that stress memory, under each strategy that accepts them.

use std::process::Command;

use anyhow::Result;

use crate::measure::race;
use crate::suites::Plan;
use crate::table::Table;
use crate::{programs, workspace};

const ALL: &[&str] = &["drop", "gc", "owned"];
/// A cycle gives some instance two owners.
const SHARING: &[&str] = &["drop", "gc"];

/// Each with its strategies, its arguments, and those for a quick run.
type Case = (&'static str, &'static [&'static str], &'static [&'static str], &'static [&'static str]);

const CASES: &[Case] = &[
    ("nbody", &["drop"], &["400000"], &["1000"]),
    ("nbody_reference", ALL, &["400000"], &["1000"]),
    ("binary_trees", ALL, &["17"], &["8"]),
    ("cyclic_graph", SHARING, &["10", "1000000"], &["10", "100"]),
    ("cyclic_graph", SHARING, &["1000000", "1"], &["1000", "1"]),
    ("cyclic_graph", SHARING, &["10000000", "1"], &["10000", "1"]),
];

pub fn measure(plan: &Plan) -> Result<Table> {
    let headings = ["Strategy", "Interpreter, ms", "MiB", "Native, ms", "MiB"];
    let mut table = Table::new("Memory strategies", "Program and arguments", headings);
    let lua = plan.engines.iter().find(|engine| engine.name == "luajit-joff");
    for &(name, strategies, full, quick) in CASES {
        let (source, arguments) = (programs::source(name, "zyn"), if plan.quick { quick } else { full });
        let mut commands = Vec::new();
        for strategy in strategies {
            let zyn = |command| {
                let mut zyn = Command::new(&plan.zyn);
                zyn.args([command, "--memory", strategy]).arg(&source);
                zyn
            };
            let executable = workspace::scratch_folder()?.join(format!("{name}-{strategy}"));
            workspace::run_build(zyn("build").arg("-o").arg(&executable))?;
            commands.extend([zyn("run"), Command::new(executable)]);
        }
        commands.iter_mut().for_each(|command| _ = command.args(arguments));
        commands.extend(lua.map(|lua| lua.prepare(&plan.zyn, name, arguments)).transpose()?);
        let costs = race(&mut commands, plan.runs)?;
        for (label, costs) in strategies.iter().chain(&["luajit -joff"]).zip(costs.chunks(2)) {
            let cells = costs
                .iter()
                .flat_map(|cost| [cost.milliseconds, cost.mebibytes])
                .map(|it| format!("{it:.0}"));
            let cells =
                [(*label).to_owned()].into_iter().chain(cells).chain(std::iter::repeat(String::new()));
            table.row(&format!("{name} {}", arguments.join(" ")), cells.take(headings.len()));
        }
    }
    Ok(table)
}
