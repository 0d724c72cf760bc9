//! Replaces globals that are set once, to a constant, and with them the flags that say that a global
//! is set, where no function can look too early.

use zyn_bytecode::GlobalId;

use super::effects::{Effects, Summary};
use crate::ir::{Aliases, Const, Location, Op, Unit};

#[derive(Clone, Copy)]
enum Contents {
    NeverSet,
    Always(Const),
    Varying,
}

pub fn propagate(unit: &mut Unit, effects: &Effects) {
    let mut contents = vec![Contents::NeverSet; unit.globals.len()];
    for (index, function) in unit.functions.iter().enumerate() {
        for inst in function.insts() {
            if let Some(Location::Global(global)) = inst.op.written_location() {
                let stored = inst.args.first().and_then(|&value| function.as_constant(value));
                let known = &mut contents[global.index()];
                *known = match (*known, stored) {
                    (Contents::NeverSet, Some(constant)) if index == Unit::ENTRY.index() => {
                        Contents::Always(constant)
                    }
                    _ => Contents::Varying,
                };
            }
        }
    }
    let externals = unit.placement.externals().map(|external| external.global);
    for global in flags_read_early(unit, effects).into_iter().chain(externals) {
        contents[global.index()] = Contents::Varying;
    }
    for function in &mut unit.functions {
        let mut aliases = Aliases::default();
        for id in function.block_ids() {
            function.rewrite_block(id, |function, inst, out| match inst.op.location() {
                Some(Location::Global(global))
                    if let Contents::Always(constant) = contents[global.index()] =>
                {
                    inst.results.iter().for_each(|&loaded| aliases.set(loaded, function.constant(constant)));
                }
                _ => out.push(inst),
            });
        }
        aliases.apply(function);
    }
}

fn flags_read_early(unit: &Unit, effects: &Effects) -> Vec<GlobalId> {
    // After a panic, destructors can run at any point of the top-level code.
    let mut so_far = Summary::default();
    unit.cleanup.into_iter().for_each(|cleanup| effects.record(Op::Call(cleanup), &mut so_far));
    let mut calls_seen = 0;
    let mut early = Vec::new();
    for set in &unit.set_flags {
        unit.top_level_calls[calls_seen..set.calls_before]
            .iter()
            .for_each(|&call| effects.record(call, &mut so_far));
        calls_seen = set.calls_before;
        if so_far.reaches.contains(effects.class(Location::Global(set.flag))) {
            early.push(set.flag);
        }
    }
    early
}
