//! Metered code burns a unit of fuel at each turn of a loop, and before a function's first call.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use zyn_bytecode::Function;
use zyn_native::abi::{Helper, Word};
use zyn_runtime::Failure;

use super::{Lowering, MEMORY};

/// By instruction, whether fuel is burnt just before it.
pub fn charges(function: &Function) -> Vec<bool> {
    let mut charges = function.tolls();
    for (at, instr) in (0..).zip(&function.code) {
        instr.for_each_target(|label| charges[label.0 as usize] |= label.0 <= at);
    }
    charges
}

impl Lowering<'_> {
    pub(super) fn burn_fuel(&mut self) {
        self.store_roots(|_| true);
        let (tank, table) = (self.table_word(Word::Tank), self.table());
        let left = self.b.ins().iadd_imm_s(tank, -1);
        self.b.ins().store(MEMORY, left, table, Word::Tank.offset());
        let (is_empty, filled) = (self.b.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0), self.new_block());
        self.leave_unless(is_empty, filled);
        self.rarely(|this| {
            let tank = this.call_helper(Helper::Refuel, &[left]);
            let table = this.table();
            this.b.ins().store(MEMORY, tank, table, Word::Tank.offset());
            this.fail_when(tank, IntCC::SignedLessThan, 0, Failure::Interrupted);
        });
        self.rejoin(filled);
    }
}
