//! Makes loops burn fuel, at a fraction of a dispatch for each turn.
//!
//! Each outermost loop is copied several times. A backward jump leads to the next copy, and only from the
//! last one through a `Lap` to the first. So one `Lap` pays for all the turns since the one before.

use std::ops::Range;

use super::{Step, Target};
use crate::code::{Family, Opcode, Operands, Via};

/// The copies of a loop should stay in the processor's first cache.
const STEPS_IN_COPIES: usize = 768;
const MOST_COPIES: usize = 16;

/// `flag` is the address of the interrupt.
pub fn charge_for_loops(steps: &mut Vec<Step>, flag: u64) {
    for span in outermost_loops(steps) {
        let copies = (STEPS_IN_COPIES / span.len()).clamp(2, MOST_COPIES);
        let (body, first) = (steps[span.clone()].to_vec(), steps.len());
        let start_of =
            |copy: usize| if copy == 0 { span.start } else { first + (copy - 1) * (body.len() + 1) };
        for _ in 1..copies {
            steps.extend_from_slice(&body);
            steps.push(jump(span.end, body[body.len() - 1].origin));
        }
        for copy in 0..copies {
            for (at, step) in body.iter().enumerate() {
                let Some(target) = target_of(step).filter(|target| span.contains(target)) else { continue };
                let into = if target <= span.start + at { copy + 1 } else { copy };
                let mut new = start_of(into) + target - span.start;
                if into == copies {
                    new = steps.len();
                    let origin = steps[target].origin;
                    let operands = Operands { imm: copies as u64, extra: flag, ..Operands::default() };
                    steps.extend([Step { operands, ..bare(Family::Lap, origin) }, jump(target, origin)]);
                }
                steps[start_of(copy) + at].target = Some(Target::Step(new));
            }
        }
    }
}

/// Each is whole instructions, and every backward jump lies within one.
fn outermost_loops(steps: &[Step]) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        if let Some(span) = spans.last_mut().filter(|span| span.end == at && is_case(&steps[at - 1], step)) {
            span.end += 1;
        }
        if let Some(mut start) = target_of(step).filter(|&target| target <= at) {
            while let Some(inner) = spans.pop_if(|span| span.end > start) {
                start = start.min(inner.start);
            }
            spans.push(start..at + 1);
        }
    }
    spans
}

/// The jumps of a switch must stay together.
fn is_case(before: &Step, step: &Step) -> bool {
    step.origin == before.origin && step.opcode.kind.0 == Family::Jump
}

fn target_of(step: &Step) -> Option<usize> {
    if let Some(Target::Step(target)) = step.target { Some(target) } else { None }
}

fn bare(family: Family, origin: u32) -> Step {
    Step {
        opcode: Opcode { kind: family.into(), a: Via::Nothing, b: Via::Nothing },
        operands: Operands::default(),
        origin,
        is_temp: false,
        usually_leaves: false,
        target: None,
    }
}

fn jump(target: usize, origin: u32) -> Step {
    Step { usually_leaves: true, target: Some(Target::Step(target)), ..bare(Family::Jump, origin) }
}
