//! Failures. Each is a call that never returns, and the address of that call says what failed and where.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Inst, InstBuilder, SourceLoc, TrapCode, Value};
use smallvec::SmallVec;
use zyn_bytecode::Reg;
use zyn_runtime::Failure;

use super::{Lowering, Part};
use crate::callees::Callees;

/// No trap is ever reached.
const UNREACHED: TrapCode = TrapCode::unwrap_user(1);

/// A stop point, before its address is known.
#[derive(Clone, Copy)]
pub struct Mark {
    pub instruction: u32,
    pub failure: Failure,
}

struct Check {
    stand_in: Inst,
    location: SourceLoc,
    operands: SmallVec<[Value; 2]>,
    is_compact: bool,
}

/// A call carries its mark through Cranelift as its source location.
#[derive(Default)]
pub struct Checks {
    marks: Vec<Mark>,
    pending: Vec<Check>,
}

impl Checks {
    /// Locations are even, since Cranelift takes one that is just below a function's first for none at all.
    pub(super) fn locate(&mut self, mark: Mark) -> SourceLoc {
        self.marks.push(mark);
        SourceLoc::new(2 * (self.marks.len() as u32 - 1))
    }

    pub fn mark_at(&self, location: SourceLoc) -> Option<Mark> {
        self.marks.get(location.bits() as usize / 2).copied()
    }

    /// Replaces each stand-in that is still there by a branch to a cold block, or by a call that tests.
    pub fn expand(&mut self, func: &mut ir::Function) {
        let mut callees = Callees::default();
        // Splitting a block moves all that follows, so the last check goes first.
        for Check { stand_in, location, operands, is_compact } in self.pending.drain(..).rev() {
            let Some(block) = func.layout.inst_block(stand_in) else { continue };
            let fails = func.dfg.inst_args(stand_in)[0];
            if is_compact {
                let raise_if = callees.raise_if(func, 1 + operands.len());
                let mut cursor = FuncCursor::new(func).at_inst(stand_in).with_srcloc(location);
                let fails = cursor.ins().uextend(I64, fails);
                cursor.ins().call(raise_if, &[&[fails], &operands[..]].concat());
                cursor.remove_inst();
                continue;
            }
            let (failed, passed) = (func.dfg.make_block(), func.dfg.make_block());
            let next = func.layout.next_inst(stand_in).expect("a terminator follows");
            func.layout.split_block(passed, next);
            if func.layout.is_cold(block) {
                func.layout.set_cold(passed);
            }
            func.replace(stand_in).brif(fails, failed, &[], passed, &[]);

            func.layout.append_block(failed);
            func.layout.set_cold(failed);
            let raise = callees.raise(func, operands.len());
            let mut cursor = FuncCursor::new(func).at_bottom(failed).with_srcloc(location);
            cursor.ins().call(raise, &operands);
            cursor.ins().trap(UNREACHED);
        }
    }
}

impl Lowering<'_> {
    /// Makes what `emit` adds a stop point of the current instruction.
    pub(super) fn marked(&mut self, failure: Failure, emit: impl FnOnce(&mut Self) -> Inst) -> Inst {
        let location = self.out.checks.locate(Mark { instruction: self.index, failure });
        let call = emit(self);
        self.b.func.set_srcloc(call, location);
        call
    }

    /// `operands` are the value and the object that the failure speaks of, as far as it has them.
    pub(super) fn fail(&mut self, failure: Failure, operands: &[Value]) {
        let raise = self.callees.raise(self.b.func, operands.len());
        self.marked(failure, |this| this.b.ins().call(raise, operands));
        self.b.ins().trap(UNREACHED);
    }

    pub(super) fn fail_if(&mut self, fails: Value, failure: Failure, operands: &[Value]) {
        let location = self.out.checks.locate(Mark { instruction: self.index, failure });
        let stand_in = self.b.ins().trapnz(fails, UNREACHED);
        let check = Check { stand_in, location, operands: operands.into(), is_compact: self.is_compact() };
        self.out.checks.pending.push(check);
    }

    pub(super) fn fail_when(&mut self, value: Value, condition: IntCC, bound: i64, failure: Failure) {
        let fails = self.b.ins().icmp_imm_s(condition, value, bound);
        self.fail_if(fails, failure, &[]);
    }

    /// The reference in a register, which must not be null.
    pub(super) fn object(&mut self, reg: Reg) -> Value {
        let object = self.get(reg, Part::Word);
        if !self.is_in(self.facts.non_null, reg) {
            self.fail_when(object, IntCC::Equal, 0, Failure::Null);
        }
        object
    }
}
