//! Seeded random programs print the same on the simulator as on the VM. `ZYN_SEEDS=0..5000` runs more.

use crate::Project;
use crate::generator::program;

const SEEDS: u64 = 40;

fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("ZYN_SEEDS").unwrap_or(format!("0..{SEEDS}"));
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_programs_agree_with_the_vm_under_random_heaps() {
    let (mut compared, mut failures) = (0, Vec::new());
    for seed in seeds() {
        let project = Project::new(&program(seed));
        let flags = ["", "", "-O0", "--game-build 150", "--game-build 146"][seed as usize % 5];
        let expected = project.succeed("main.zyn").stdout;
        let outcome = project.zyn(&format!("sim --ticks 10000000 main.zyn {flags}"));
        if ["the code is too large", "the arrays of one more call"]
            .iter()
            .any(|full| outcome.stderr.contains(full))
        {
            continue;
        }
        compared += 1;
        if outcome.status != 0 || outcome.stdout != expected {
            let (source, printed, errors) = (&project.source, outcome.stdout, outcome.stderr);
            eprintln!(
                "seed {seed}, flags `{flags}`\n{source}\nVM:\n{expected}\nsimulator:\n{printed}\n{errors}"
            );
            failures.push(seed);
        }
    }
    assert!(failures.is_empty(), "these seeds differ: {failures:?}");
    assert!(compared * 4 >= seeds().count() * 3, "only {compared} programs fit a processor");
}
