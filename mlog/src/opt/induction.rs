//! How far variables move in one turn of a loop, and how many turns that allows.

use std::collections::BTreeMap;

use super::ranges::Ranges;
use crate::ir::{BlockId, Calc, FunctionId, Inst, Loop, Op, Program, Val, Var, Vars};

/// The least and the most that is added to a variable.
pub type Stride = (f64, f64);

/// A variable as another was at the start of the turn, plus a stride. One that is absent is as it was itself.
type Offsets = BTreeMap<Var, Option<(Var, Stride)>>;

pub struct Induction {
    /// The variables that the loop changes only by adding constants.
    pub strides: BTreeMap<Var, Stride>,
    pub written: Vars,
    /// The most times that its header runs.
    pub turns: Option<f64>,
}

/// By header.
pub fn inductions(program: &Program, ranges: &Ranges, function: FunctionId) -> BTreeMap<BlockId, Induction> {
    let mut all = BTreeMap::new();
    for found in ranges.graphs[function].loops.iter().rev() {
        let Some(state) = ranges.before(function, found.header) else { continue };
        let strides = strides(program, ranges, function, found, &all).unwrap_or_default();
        let bound = |(&var, &(least, most)): (&Var, &Stride)| {
            let ((low, high), pace) = (state.get(var).bounds(), least.max(-most));
            Some(((high - low) / pace).floor() + 1.0).filter(|turns| pace > 0.0 && turns.is_finite())
        };
        let turns = strides.iter().filter_map(bound).reduce(f64::min);
        let written = ranges.live.calls.written_in(program, function, &found.blocks);
        all.insert(found.header, Induction { strides, written, turns });
    }
    all
}

fn offset(offsets: &Offsets, var: Var) -> Option<(Var, Stride)> {
    offsets.get(&var).copied().unwrap_or(Some((var, (0.0, 0.0))))
}

fn moved(offsets: &Offsets, var: Var, by: Stride) -> Option<(Var, Stride)> {
    offset(offsets, var).map(|(base, (least, most))| (base, (least + by.0, most + by.1)))
}

fn strides(
    program: &Program,
    ranges: &Ranges,
    function: FunctionId,
    found: &Loop,
    inner: &BTreeMap<BlockId, Induction>,
) -> Option<BTreeMap<Var, Stride>> {
    let graph = &ranges.graphs[function];
    let mut arriving = BTreeMap::<BlockId, Offsets>::new();
    for &id in &found.blocks {
        let mut offsets = arriving.remove(&id).unwrap_or_default();
        if id != found.header && graph.is_revisited(id) {
            let Induction { strides, written, turns } = inner.get(&id)?;
            for var in written.iter() {
                let total = |(&(least, most), turns): (&Stride, f64)| {
                    moved(&offsets, var, (least.min(0.0) * (turns - 1.0), most.max(0.0) * (turns - 1.0)))
                };
                let after = strides.get(&var).zip(*turns).and_then(total);
                offsets.insert(var, after);
            }
        }
        let block = &program.functions[function].blocks[id];
        block.insts.iter().for_each(|inst| step(ranges, &mut offsets, inst));
        for &target in
            block.exit.targets().iter().filter(|&&to| to == found.header || !graph.goes_back(id, to))
        {
            let joined = arriving.get(&target).map_or_else(|| offsets.clone(), |known| join(known, &offsets));
            arriving.insert(target, joined);
        }
    }
    let own = |(var, offset): (Var, Option<(Var, Stride)>)| offset.filter(|offset| offset.0 == var);
    Some(arriving.remove(&found.header)?.into_iter().filter_map(own).collect())
}

fn step(ranges: &Ranges, offsets: &mut Offsets, inst: &Inst) {
    let result = match (inst.op, &inst.args[..]) {
        (Op::Set, &[Val::Var(source)]) => offset(offsets, source),
        (Op::Int(Calc::Add), &[Val::Var(source), by]) => {
            by.number().and_then(|by| moved(offsets, source, (by, by)))
        }
        _ => None,
    };
    offsets.extend(inst.writes().map(|var| (var, result)));
    if let Some(callee) = inst.callee() {
        offsets.extend(ranges.live.calls.writes[callee].iter().map(|var| (var, None)));
    }
}

fn join(a: &Offsets, b: &Offsets) -> Offsets {
    let joined = |&var: &Var| {
        let both = offset(a, var).zip(offset(b, var)).filter(|(a, b)| a.0 == b.0);
        (var, both.map(|((base, a), (_, b))| (base, (a.0.min(b.0), a.1.max(b.1)))))
    };
    a.keys().chain(b.keys()).map(joined).collect()
}
