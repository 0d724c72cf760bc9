//! Times processes. Rivals take turns, so that a slow spell of the machine falls on all of them alike.

use std::io::read_to_string;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    /// Wall-clock time from starting the process to its end.
    pub milliseconds: f64,
    /// Peak resident memory. Linux counts from before `exec`, so this is never under the runner's own.
    pub mebibytes: f64,
}

/// Runs each command `runs` times and gives its median cost. Fails unless every run prints the same text.
pub fn race(commands: &mut [Command], runs: u32) -> Result<Vec<Cost>> {
    let mut samples = vec![Vec::new(); commands.len()];
    let mut first = None;
    for _ in 0..runs {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            let (cost, output) = run(command)?;
            let (witness, expected) = first.get_or_insert_with(|| (format!("{command:?}"), output.clone()));
            ensure!(output == *expected, "outputs differ\n{witness}:\n{expected}\n{command:?}:\n{output}");
            samples.push(cost);
        }
    }
    let median_cost = |costs: &Vec<Cost>| Cost {
        milliseconds: median(costs.iter().map(|cost| cost.milliseconds).collect()),
        mebibytes: median(costs.iter().map(|cost| cost.mebibytes).collect()),
    };
    Ok(samples.iter().map(median_cost).collect())
}

fn run(command: &mut Command) -> Result<(Cost, String)> {
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let output = read_to_string(child.stdout.take().expect("standard output is piped"));
    let end = child.wait4()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    ensure!(end.status.success(), "{command:?} failed: {}", end.status);
    Ok((Cost { milliseconds, mebibytes: end.rusage.maxrss as f64 / f64::from(1 << 20) }, output?))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn median_ignores_outliers() {
        assert_eq!(median(vec![90.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![90.0, 1.0, 2.0, 4.0]), 3.0);
    }

    #[test]
    fn opposite_ratios_cancel() {
        assert!((geometric_mean(&[4.0, 0.25, 8.0]) - 2.0).abs() < 1e-12);
    }

    #[test]
    fn rivals_must_agree_and_succeed() {
        let outcome = |rival| race(&mut [shell("echo 1"), shell(rival)], 2).map_err(|e| e.to_string());
        assert!(outcome("echo 1").is_ok_and(|costs| costs.len() == 2));
        assert!(outcome("echo 2").is_err_and(|message| message.contains("outputs differ")));
        assert!(outcome("echo 1; exit 3").is_err_and(|message| message.contains("failed")));
    }
}
