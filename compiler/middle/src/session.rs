//! Compiles a program an entry at a time.
//!
//! Object types, selectors and globals keep their numbers. Functions do not: each entry gets its own copy of
//! all that it reaches, and so is optimised like a program. Old code runs only as a method of an old object.

use std::ops::Range;

use zyn_bytecode::{Addition, Extent, GlobalId};
use zyn_source::Diagnostic;
use zyn_types::Program;

use crate::ir::Op;
use crate::lower::{self, Lasting};
use crate::{Evaluator, Options, comptime, emit, opt};

#[derive(Default)]
pub struct Session {
    lasting: Lasting,
    /// The globals that the functions of any entry so far move out for a call.
    lent: Vec<Range<GlobalId>>,
}

#[derive(Clone, Copy, Default)]
pub struct Entry<'a> {
    /// Dropped at its end, in this order.
    pub retired: &'a [zyn_types::GlobalId],
    /// The methods of old types must be made again.
    pub has_replaced_impl: bool,
}

pub struct CompiledEntry {
    pub addition: Addition,
    /// The globals that it may move out for a call, each run with its flag first.
    pub lent: Vec<Range<GlobalId>>,
}

impl Session {
    /// `base` is the module that the entry will be added to. Unless `is_kept`, or if this fails, the
    /// session stays as it was.
    pub fn compile(
        &mut self,
        program: &mut dyn Program,
        entry: Entry,
        base: Extent,
        is_kept: bool,
        options: Options,
        evaluator: &dyn Evaluator,
    ) -> Result<CompiledEntry, Box<Diagnostic>> {
        let mark = self.lasting.mark();
        let (mut unit, lowered) = lower::lower_entry(program, &mut self.lasting, entry);
        let compiled = lowered
            .and_then(|()| comptime::settle(&mut unit, program.sources(), options, evaluator))
            .map(|_| {
                opt::prepare(&mut unit, options.optimize);
                let mut lent = std::mem::take(&mut unit.lent_globals);
                if is_kept && !unit.lent_later.is_empty() {
                    self.lent.append(&mut unit.lent_later);
                    self.lent.sort_by_key(|globals| globals.start);
                    self.lent.dedup();
                }
                if unit
                    .functions
                    .iter()
                    .flat_map(|function| function.insts())
                    .any(|inst| matches!(inst.op, Op::CallMethod(_)))
                {
                    lent.extend_from_slice(&self.lent);
                }
                lent.sort_by_key(|globals| globals.start);
                lent.dedup();
                CompiledEntry { addition: emit::emit(&mut unit, program.sources(), base), lent }
            });
        self.lasting.keep(unit);
        if compiled.is_err() || !is_kept {
            self.lasting.go_back(mark);
        }
        compiled
    }
}
