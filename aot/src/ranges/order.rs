//! Proves that one value stays below another where intervals cannot, as with an index and a length.
//!
//! The search goes back from the lower value through sums, known comparisons and block parameters. Around
//! a loop it is an induction: the claim is assumed of the parameter, and shown for each way in.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Value, ValueDef};

use super::analysis::{Analysis, Point};
use super::interval::Interval;

/// Of one proof.
const MOST_STEPS: u32 = 64;

/// `low + gap <= high`, without wrapping.
#[derive(Clone, Copy)]
struct Claim {
    low: Value,
    gap: i128,
    high: Value,
}

pub fn is_less(analysis: &Analysis, low: Value, high: Value, point: Point) -> bool {
    Search { analysis, assumed: Vec::new(), steps: 0 }.proves(Claim { low, gap: 1, high }, point)
}

struct Search<'a> {
    analysis: &'a Analysis<'a>,
    assumed: Vec<Claim>,
    steps: u32,
}

impl Search<'_> {
    fn proves(&mut self, claim: Claim, point: Point) -> bool {
        let (analysis, Claim { low, gap, high }) = (self.analysis, claim);
        if low == high {
            return gap <= 0;
        }
        let below = analysis.interval_at(low, point);
        if below.high + gap <= analysis.interval_at(high, point).low {
            return true;
        }
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return false;
        }
        let bounds = analysis.known_about(low, point).filter_map(|known| match known.condition {
            IntCC::SignedLessThan => Some((known.right, known.offset + 1)),
            IntCC::UnsignedLessThan if analysis.interval(known.right).low >= 0 => {
                Some((known.right, known.offset + 1))
            }
            IntCC::SignedLessThanOrEqual | IntCC::Equal => Some((known.right, known.offset)),
            _ => None,
        });
        let bounds: Vec<(Value, i128)> = bounds.chain(self.bounds_by_definition(low)).collect();
        bounds.iter().any(|&(bound, least_gap)| bound == high && gap <= least_gap)
            || self.by_induction(claim)
            || bounds
                .iter()
                .any(|&(low, least_gap)| self.proves(Claim { low, gap: gap - least_gap, high }, point))
            || self
                .summands(high)
                .any(|(high, added)| self.proves(Claim { low, gap: gap - added.low, high }, point))
    }

    /// Values that this one is at least so far below.
    fn bounds_by_definition(&self, value: Value) -> Vec<(Value, i128)> {
        let analysis = self.analysis;
        let mut bounds: Vec<_> = self.summands(value).map(|(base, added)| (base, -added.high)).collect();
        let Some(inst) = analysis.func.dfg.value_def(value).inst() else { return bounds };
        let opcode = analysis.func.dfg.insts[inst].opcode();
        if matches!(opcode, Opcode::Smin | Opcode::Srem | Opcode::Sdiv | Opcode::Sshr | Opcode::Band) {
            let [a, b] = analysis.operands(inst);
            let (first, second) = match opcode {
                Opcode::Smin => (Some(0), Some(0)),
                Opcode::Srem => (None, (b.low >= 0).then_some(1)),
                Opcode::Band => ((a.low >= 0).then_some(0), (b.low >= 0).then_some(0)),
                _ => ((a.low >= 0 && b.low >= 0).then_some(0), None),
            };
            bounds.extend(first.map(|gap| (analysis.argument(inst, 0), gap)));
            bounds.extend(second.map(|gap| (analysis.argument(inst, 1), gap)));
        }
        bounds
    }

    /// The ways to see a value as another plus something in an interval.
    fn summands(&self, value: Value) -> impl Iterator<Item = (Value, Interval)> + use<> {
        let analysis = self.analysis;
        let parts = analysis.func.dfg.value_def(value).inst().and_then(|inst| {
            let opcode = analysis.func.dfg.insts[inst].opcode();
            if matches!(opcode, Opcode::Iadd | Opcode::Isub) && !analysis.exact_result(inst)?.fits() {
                return None;
            }
            let is_sum = match opcode {
                Opcode::Iadd | Opcode::SaddOverflow => true,
                Opcode::Isub | Opcode::SsubOverflow => false,
                _ => return None,
            };
            let ([a, b], [x, y]) = (analysis.operands(inst), [0, 1].map(|at| analysis.argument(inst, at)));
            Some(match is_sum {
                true => [Some((x, b)), Some((y, a)).filter(|_| b.constant().is_none())],
                false => [Some((x, Interval { low: -b.high, high: -b.low })), None],
            })
        });
        parts.into_iter().flatten().flatten()
    }

    /// The higher value must be defined before the block, so that it is the same on every way in.
    fn by_induction(&mut self, claim: Claim) -> bool {
        let analysis = self.analysis;
        let ValueDef::Param(block, position) = analysis.func.dfg.value_def(claim.low) else { return false };
        if let Some(assumed) =
            self.assumed.iter().find(|assumed| (assumed.low, assumed.high) == (claim.low, claim.high))
        {
            return claim.gap <= assumed.gap;
        }
        let (edges, home) = (&analysis.edges[block], analysis.defining_block(claim.high));
        if edges.is_empty() || home == block || !analysis.tree.block_dominates(home, block) {
            return false;
        }
        self.assumed.push(claim);
        let holds = edges
            .iter()
            .all(|edge| self.proves(Claim { low: edge.arguments[position], ..claim }, edge.point));
        self.assumed.pop();
        holds
    }
}
