//! Runs every handler in the table, inside a function that `probe` writes for it.

use super::probe::{self, PROBE, SEEDS};
use super::program::Run;
use crate::code::{Family, Opcode};
use crate::table::pattern::Tree;
use crate::table::{self, HandlerId, handlers};
use crate::translate::{self, Step};

/// The opcode of each step of a handler, and whether it is a temp.
type Pattern = Vec<(Opcode, bool)>;

fn collect(tree: &Tree, all: &mut Vec<Pattern>) {
    match *tree {
        Tree::Any(trees) => trees.iter().for_each(|tree| collect(tree, all)),
        Tree::Handler(_, steps) => {
            let steps = std::iter::successors(Some(steps), |step| step.rest);
            all.push(steps.map(|step| (step.opcode, step.is_temp)).collect());
        }
    }
}

/// All but those that end a run, and `Translate`, which each call passes once.
fn repeatable_handlers() -> impl Iterator<Item = (HandlerId, Pattern)> {
    let mut all = Vec::new();
    collect(&handlers::ALL, &mut all);
    let runs_once =
        |pattern: &Pattern| matches!(pattern[0].0.kind.0, Family::Halt | Family::Panic | Family::Translate);
    // The system heap has no quick way to allocate.
    let is_unused =
        |pattern: &Pattern| zyn_runtime::SMALL_BYTES == 0 && pattern[0].0.kind.0 == Family::Allocate;
    // No instruction gives these, so they have a test of their own.
    let polls = |pattern: &Pattern| {
        matches!(
            pattern[0].0.kind.0,
            Family::Poll | Family::Toll | Family::Lap | Family::Note | Family::Tally | Family::Barrier
        )
    };
    (0..)
        .map(HandlerId)
        .zip(all)
        .filter(move |(_, pattern)| !runs_once(pattern) && !is_unused(pattern) && !polls(pattern))
}

/// Runs the probe with this handler wherever it fits, and no other fusion that could jump over it.
fn run_with(handler: HandlerId, pattern: &Pattern, seed: i64, turns: i64) -> Run {
    probe::program(pattern, seed, turns, false).run_after(|machine| {
        let steps = translate::steps(machine, PROBE);
        let mut handlers: Vec<_> = steps.chunks(1).flat_map(table::select).collect();
        let fits = |window: &[Step]| {
            window
                .iter()
                .zip(pattern)
                .all(|(step, &(opcode, is_temp))| step.opcode == opcode && step.is_temp >= is_temp)
        };
        let starts: Vec<_> =
            (0..).zip(steps.windows(pattern.len())).filter(|(_, window)| fits(window)).collect();
        assert!(!starts.is_empty(), "the translator never emits {pattern:?}");
        starts.iter().for_each(|&(start, _)| handlers[start] = handler);
        machine.install(translate::assemble(PROBE, &steps, handlers));
    })
}

#[test]
fn no_handler_is_listed_twice() {
    let mut seen = std::collections::HashSet::new();
    for (_, pattern) in repeatable_handlers() {
        assert!(seen.insert(format!("{pattern:?}")), "{pattern:?}");
    }
}

#[test]
fn every_handler_does_what_its_instructions_do_apart() {
    for (handler, pattern) in repeatable_handlers() {
        for seed in SEEDS {
            let apart = probe::program(&pattern, seed, 1, true).run_after(|_| {});
            assert_eq!(run_with(handler, &pattern, seed, 1).notes(), apart.notes(), "{pattern:?}");
        }
    }
}

/// A call that is not a jump takes at least 16 bytes, so that many turns of it would overflow the stack.
#[test]
#[cfg_attr(not(tail_calls), ignore = "this build dispatches from a loop; use --release")]
fn no_handler_grows_the_native_stack() {
    const STACK_BYTES: usize = 256 << 10;
    let guard = || {
        for (handler, pattern) in repeatable_handlers() {
            for seed in SEEDS {
                assert_eq!(run_with(handler, &pattern, seed, STACK_BYTES as i64 / 16 + 2000).notes(), "");
            }
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(guard).unwrap().join().unwrap();
}

#[test]
fn polling_metering_and_noting_leave_the_native_stack_alone() {
    use super::program::*;
    let count = || {
        let turns = branch(Condition::IntLt, r(0), Int(1_000_000), 1);
        let code = [int(IntOp::Add, 0, Int(0), Int(0)), int(IntOp::Add, 0, r(0), Int(1)), turns];
        Program::new()
            .with_entry(code)
            .run_after(|machine| {
                let mut terms = zyn_runtime::Terms::default();
                terms.meter = Some(zyn_runtime::Meter::new(Some(u64::MAX)).into());
                machine.confine(terms);
                (machine.interrupt, machine.site) = (Some(Default::default()), Some(Default::default()))
            })
            .outcome
            .panics
    };
    assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(count).unwrap().join().unwrap(), []);
}

#[test]
fn an_update_in_a_loop_takes_two_dispatches() {
    use super::program::*;
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Array, &[Slot::Float; 3]);
    let at = element(0, r(1), ty, 2);
    let code = vec![
        load(3, at),
        Instr::Float { op: FloatOp::Add, dst: Reg(3), a: r(3), b: r(2) },
        store(at, r(3)),
        int(IntOp::WrappingAdd, 1, r(1), Int(1)),
        branch(Condition::IntLt, r(1), Int(10), 0),
        ret(&[]),
    ];
    let update = program.function(signature(&[Slot::Ref(ty), Slot::Int, Slot::Float], &[]), code);
    program.with_entry([]).run_after(|machine| {
        let (mut all, chosen) = (Vec::new(), table::select(&translate::steps(machine, update)));
        collect(&handlers::ALL, &mut all);
        let temps = |step: usize| Vec::from_iter(all[chosen[step].0].iter().map(|step| step.1));
        assert_eq!((temps(0), temps(4)), (vec![false, true, true, false], vec![false, false]));
    });
}
