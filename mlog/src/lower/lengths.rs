//! Finds the most elements that each array ever has, and makes that the argument of its `Shape`.

use std::collections::HashSet;

use crate::Problem;
use crate::ir::{BlockId, FunctionId, Inst, Op, Program, Val, Var};
use crate::opt::induction::inductions;
use crate::opt::ranges::{Known, Ranges};
use crate::translate::uneven_rows;

/// Far more than all the blocks that a processor can link would hold.
const LONGEST: f64 = (1 << 24) as f64;

pub fn settle(program: &mut Program) -> Result<(), Problem> {
    let mut assumed = HashSet::new();
    let shapes = loop {
        let ranges = Ranges::of(program);
        let shapes = shapes(program, &ranges);
        let is_bounded =
            shapes.iter().all(|&(_, known)| known == Known::Never || known.bounds().1.is_finite());
        if is_bounded || !bound_growth(program, &ranges, &mut assumed) {
            break shapes;
        }
    };
    for ((function, block, at), known) in shapes {
        let inst = &mut program.functions[function].blocks[block].insts[at];
        inst.args[1] = match (inst.op, known.bounds().1) {
            (_, _) if known == Known::Never => Val::Null,
            (Op::Shape(0), most) if most <= LONGEST => Val::num(most.max(0.0)),
            (Op::Shape(0), _) if known.number().is_some() => {
                return Err(Problem::new("this array is far too large for a processor", inst.site));
            }
            (Op::Shape(0), _) => {
                return Err(Problem::new(
                    "on a processor, the length of an array must be known at compile time",
                    inst.site,
                )
                .hint(
                    "make it as long as it can get, as in `[0; 64]`, and count the elements that are in use",
                ));
            }
            _ => Val::num(
                known
                    .number()
                    .filter(|&len| len <= LONGEST)
                    .ok_or_else(|| Problem { site: inst.site, ..uneven_rows() })?,
            ),
        };
    }
    program.remove(|inst| {
        inst.op == Op::Assume || matches!(inst.op, Op::Shape(_)) && inst.args[1].number().is_none()
    });
    Ok(())
}

fn shapes(program: &Program, ranges: &Ranges) -> Vec<((FunctionId, BlockId, usize), Known)> {
    let mut shapes = Vec::new();
    for function in program.function_ids() {
        for (id, block) in program.functions[function].blocks.iter().enumerate() {
            let Some(mut state) = ranges.before(function, id).cloned() else { continue };
            for (at, inst) in block.insts.iter().enumerate() {
                if let Op::Shape(_) = inst.op {
                    shapes.push(((function, id, at), state.get(inst.args[1])));
                }
                ranges.step(&mut state, inst);
            }
        }
    }
    shapes
}

/// Tells the analysis how far a variable can grow in a loop of so many turns. False if there is nothing new.
fn bound_growth(
    program: &mut Program,
    ranges: &Ranges,
    assumed: &mut HashSet<(FunctionId, BlockId, Var)>,
) -> bool {
    let count = assumed.len();
    for function in program.function_ids() {
        for (header, induction) in inductions(program, ranges, function) {
            let Some((turns, start)) = induction.turns.zip(ranges.arriving(program, function, header, false))
            else {
                continue;
            };
            for (var, (_, most)) in induction.strides {
                let high = start.get(var).bounds().1 + (turns - 1.0) * most;
                if most > 0.0 && high.is_finite() && assumed.insert((function, header, var)) {
                    let assume = Inst {
                        op: Op::Assume,
                        dst: None,
                        args: vec![var.into(), Val::num(high)],
                        site: None,
                    };
                    program.functions[function].blocks[header].insts.insert(0, assume);
                }
            }
        }
    }
    assumed.len() > count
}
