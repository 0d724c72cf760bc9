//! Hashing, derived field by field where the type has no `impl` of its own.

use zyn_bytecode::{IntOp, Slot};
use zyn_types::{Builtin, Ty};

use super::assign::is_scalar;
use super::builder::Builder;
use super::{Lowered, Wanted};
use crate::ir::Value;

/// Odd, and without a pattern.
const MULTIPLIER: i64 = 0x2545_f491_4f6c_dd1d;

impl Builder<'_, '_> {
    pub fn hash(&mut self, state: Value, ty: Ty, values: &[Value]) -> Lowered<Value> {
        let word = if ty == Ty::FLOAT {
            return self.call_library("hash_float", &[state, values[0]]);
        } else if ty == Ty::STR {
            return self.call_library("hash_str", &[state, values[0]]);
        } else if is_scalar(ty) {
            values[0]
        } else if let Some(written) = self.cx.program.builtin_method(Builtin::Hash, ty) {
            self.call_instance(&written, values)?[0]
        } else if self.cx.is_reference(ty) {
            self.call_generic_library("identity", &[ty], values)?[0]
        } else if let Some(hook) = self.cx.program.library_method(ty, "derived_hash") {
            return Ok(self.call_instance(&hook, &[values, &[state]].concat())?[0]);
        } else {
            return Ok(self.call_derived(Wanted::Hash(ty), &[values, &[state]].concat(), Slot::Int));
        };
        // The map mixes the outcome, so this need only keep words apart, and costs no call.
        let (multiplier, one) = (self.int(MULTIPLIER), self.int(1));
        let next = self.int_op(IntOp::WrappingAdd, state, one);
        let shifted = self.int_op(IntOp::WrappingMul, next, multiplier);
        Ok(self.int_op(IntOp::WrappingAdd, shifted, word))
    }

    pub fn define_hash(&mut self, ty: Ty) -> Lowered<()> {
        self.start_derived("hash", ty, Slot::Int);
        let (values, mut state) = (self.add_param(ty)?, self.add_slot_param(Slot::Int));
        if self.cx.variant_count(ty) > 1 {
            let tag = self.tag(ty, &values)?;
            state = self.hash(state, Ty::INT, &[tag])?;
        }
        if !self.has_payloads(ty)? {
            self.give(&[state]);
            return Ok(());
        }
        self.for_each_variant(ty, &values, |this, variant| {
            let mut state = state;
            for (field, slots) in this.fields(ty, variant, &values)? {
                state = this.hash(state, field, &slots)?;
            }
            this.give(&[state]);
            Ok(())
        })
    }
}
