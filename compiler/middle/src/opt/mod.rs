//! The passes over the intermediate form, one to a file. Functions are optimised callees first, so
//! that what is inlined is already small. Each pass is near linear, because every run pays for it.

mod constant_globals;
mod dead_code;
mod effects;
pub mod fold;
mod hoist;
mod holds;
mod inline;
mod loans;
mod numbering;
mod peel;
mod promote_globals;
mod scalar_replace;
mod ssa;
mod thread_jumps;
mod tidy;
mod uniqueness;
mod webs;

use zyn_bytecode::{FunctionId, Memory};

use crate::Purpose;
use crate::ir::{CallGraph, Function, Unit, prune};
use effects::Effects;
use inline::Inliner;
pub use thread_jumps::read_through_variables;

/// Each round can see through one more layer of closures.
const MOST_ROUNDS: usize = 24;

/// Brings every function into SSA form, and optimises it if asked to.
pub fn prepare(unit: &mut Unit, optimize: bool) {
    prune(unit).into_iter().for_each(|id| to_ssa(&mut unit.functions[id.index()]));
    if !optimize && unit.loans.is_empty() {
        return;
    }
    let mut effects = Effects::of(unit, CallGraph::of(unit));
    loans::settle(unit, &effects);
    if !optimize {
        return;
    }
    if !unit.globals.is_empty() && !unit.is_open {
        with_function(unit, Unit::ENTRY, |unit, entry| _ = numbering::simplify(entry, unit, &effects));
        constant_globals::propagate(unit, &effects);
    }
    let mut inliner = Inliner::new(unit);
    for id in effects.graph.callees_first().collect::<Vec<_>>() {
        if unit.functions[id.index()].blocks.is_empty() {
            continue;
        }
        with_function(unit, id, |unit, function| {
            improve(function, id, unit, &effects, &inliner);
            effects.refresh(id, function);
            inliner.finished(id, function, unit);
        });
    }
    if unit.purpose == Purpose::Processor {
        return;
    }
    for id in prune(unit) {
        with_function(unit, id, |unit, function| {
            peel_loops(function, unit, &effects);
            if unit.memory == Memory::Owned {
                numbering::find_fills(function, unit, &effects);
                tidy::tidy(function);
            }
        });
    }
}

pub fn to_ssa(function: &mut Function) {
    ssa::convert(function);
    tidy::tidy(function);
}

fn with_function(unit: &mut Unit, id: FunctionId, pass: impl FnOnce(&mut Unit, &mut Function)) {
    let mut function = std::mem::take(&mut unit.functions[id.index()]);
    pass(unit, &mut function);
    unit.functions[id.index()] = function;
}

fn improve(function: &mut Function, id: FunctionId, unit: &mut Unit, effects: &Effects, inliner: &Inliner) {
    let mut budget = inline::budget(function);
    for _ in 0..MOST_ROUNDS {
        if inliner.inline_calls(function, unit, &mut budget) {
            tidy::tidy(function);
        }
        let found_callee = numbering::simplify(function, unit, effects);
        tidy::tidy(function);
        if thread_jumps::compare_on_edges(function) {
            tidy::tidy(function);
        }
        let rewired = scalar_replace::replace_objects(function, unit) | thread_jumps::thread(function);
        if rewired {
            ssa::convert(function);
            tidy::tidy(function);
        } else if !found_callee {
            break;
        }
    }
    if unit.purpose != Purpose::Processor && inline::unroll_recursion(function, id, unit) {
        tidy::tidy(function);
        numbering::simplify(function, unit, effects);
        tidy::tidy(function);
    }
    if hoist::add_preheaders(function) {
        if !unit.outlives_stops() && promote_globals::promote(function, unit, effects) {
            ssa::convert(function);
        }
        uniqueness::remove_checks(function, unit);
        hoist::hoist(function, effects);
        numbering::simplify(function, unit, effects);
        tidy::tidy(function);
    } else {
        uniqueness::remove_checks(function, unit);
    }
}

/// Peeling waits until all inlining is done, so that it neither makes a callee too large nor repeats.
fn peel_loops(function: &mut Function, unit: &Unit, effects: &Effects) {
    if !hoist::add_preheaders(function) {
        return;
    }
    if peel::peel(function, unit, effects) {
        ssa::convert(function);
        tidy::tidy(function);
        uniqueness::remove_checks(function, unit);
        tidy::tidy(function);
        hoist::add_preheaders(function);
        hoist::hoist(function, effects);
        numbering::simplify(function, unit, effects);
    }
    tidy::tidy(function);
}
