//! Removes the checks that cannot fail, and picks cheaper arithmetic where signs or sizes are known.
//! Cranelift does neither. It works on the IR that `lower` makes, and relies on how that makes it.

mod analysis;
mod interval;
mod order;
mod rewrite;

use analysis::{Analysis, Comparison, Point};
use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Inst, Opcode, Value};
use rewrite::Rewrite;

/// The context has a current flow graph and dominator tree. `lengths` count things that take up memory.
pub fn simplify(context: &mut Context, lengths: &[Value]) {
    let analysis = Analysis::new(&context.func, &context.cfg, &context.domtree, lengths);
    let insts = context.domtree.cfg_rpo().flat_map(|&block| context.func.layout.block_insts(block));
    let rewrites: Vec<_> = insts.filter_map(|inst| Some((inst, improve(&analysis, inst)?))).collect();
    for (inst, rewrite) in rewrites {
        rewrite.apply(&mut context.func, inst);
    }
}

fn improve(analysis: &Analysis, inst: Inst) -> Option<Rewrite> {
    let point = analysis.before(inst);
    match analysis.func.dfg.insts[inst].opcode() {
        Opcode::Trapnz => is_zero(analysis, analysis.argument(inst, 0), point).then_some(Rewrite::Remove),
        Opcode::Brif => {
            let test = analysis.comparison(analysis.argument(inst, 0))?;
            [test.negated(), test]
                .iter()
                .position(|&other| never_holds(analysis, other, point))
                .map(Rewrite::Jump)
        }
        Opcode::SaddOverflow | Opcode::SsubOverflow | Opcode::SmulOverflow => {
            Rewrite::for_checked(analysis.exact_result(inst)?)
        }
        Opcode::Sdiv | Opcode::Srem => Rewrite::for_division(analysis.operands(inst)),
        _ => None,
    }
}

fn is_zero(analysis: &Analysis, value: Value, point: Point) -> bool {
    if let Some(test) = analysis.comparison(value) {
        return never_holds(analysis, test, point);
    }
    let definition = analysis.func.dfg.value_def(value).inst();
    let both = definition.filter(|&inst| analysis.func.dfg.insts[inst].opcode() == Opcode::Band);
    both.is_some_and(|both| (0..2).any(|at| is_zero(analysis, analysis.argument(both, at), point)))
}

fn never_holds(analysis: &Analysis, test: Comparison, point: Point) -> bool {
    let Comparison { left, condition, right, .. } = test;
    let (a, b) = (analysis.interval_at(left, point), analysis.interval_at(right, point));
    let opposite = test.negated().condition;
    let is_opposite = |known: Comparison| {
        let is_same = known.right == right || b.constant().is_some() && analysis.interval(known.right) == b;
        known.offset == 0 && known.condition == opposite && is_same
    };
    a.satisfying(condition, b).is_empty()
        || analysis.known_about(left, point).any(is_opposite)
        || condition == IntCC::UnsignedGreaterThanOrEqual
            && a.low >= 0
            && order::is_less(analysis, left, right, point)
}
