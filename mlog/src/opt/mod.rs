//! The passes, one to a file. Each instruction costs one step, so all of them aim at fewer instructions run.

mod branches;
pub mod budget;
pub mod coalesce;
mod dead;
mod facts;
mod fold;
mod hoist;
pub mod induction;
pub mod inline;
mod known;
mod prints;
pub mod ranges;
pub mod recursion;
pub mod split;
mod tidy;
pub mod unroll;

use crate::ir::{Program, VarInfo};
pub use dead::sweep;
pub use tidy::tidy;

const MOST_ROUNDS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Texts and arrays are still abstract.
    Early,
    Late {
        has_select: bool,
    },
}

/// A round gives each assignment a variable of its own, works on that form, and merges the variables again.
pub fn optimize(program: &mut Program, stage: Stage) {
    let is_plain = |info: &VarInfo| !info.is_shared && !info.is_element && info.array.is_none();
    for _ in 0..MOST_ROUNDS {
        let before = program.functions.clone();
        tidy(program);
        dead::localize(program);
        split::split(program, is_plain);
        fold::fold(program);
        facts::reuse(program);
        hoist::hoist(program);
        sweep(program);
        coalesce::coalesce(program, is_plain, |_| true).apply(program);
        tidy(program);
        branches::sink(program);
        if let Stage::Late { has_select } = stage {
            prints::merge(program);
            if has_select {
                branches::select(program);
            }
        }
        tidy(program);
        program.compact();
        if program.functions == before {
            break;
        }
    }
}
