//! Equality and ordering, derived field by field where the type has no `impl` of its own.
//! They are ordinary functions, so a deep value uses the script's stack and not the native one.

use smallvec::smallvec;
use zyn_bytecode::{Condition, IntOp, Slot};
use zyn_types::tree::BinaryOp;
use zyn_types::{Builtin, Ty};

use super::assign::is_scalar;
use super::builder::Builder;
use super::{Lowered, Wanted, unless_diverged};
use crate::ir::{Op, Value, Values};

/// What `compare` gives when a NaN leaves two values without an order.
const UNORDERED: i64 = 2;

impl Builder<'_, '_> {
    /// The method of a built-in interface, called by name.
    pub fn call_builtin(&mut self, builtin: Builtin, ty: Ty, args: &[Value]) -> Lowered<Values> {
        if let Some(written) = self.cx.program.builtin_method(builtin, ty) {
            return self.call_instance(&written, args);
        }
        let (a, b) = args.split_at(args.len() / 2);
        let value = match builtin {
            Builtin::Add => return self.operate(BinaryOp::Add, ty, a, b),
            Builtin::Sub => return self.operate(BinaryOp::Sub, ty, a, b),
            Builtin::Mul => return self.operate(BinaryOp::Mul, ty, a, b),
            Builtin::Div => return self.operate(BinaryOp::Div, ty, a, b),
            Builtin::Neg => return self.negate(ty, args),
            Builtin::Eq => self.equals(ty, a, b)?,
            Builtin::Ord => {
                // The tags of `Ordering` are 0 to 2, and what has no order counts as greater.
                let (order, one) = (self.compare(ty, a, b)?, self.int(1));
                let bounded = self.int_op(IntOp::Min, order, one);
                self.int_op(IntOp::WrappingAdd, bounded, one)
            }
            Builtin::Hash => {
                let state = self.int(0);
                let word = self.hash(state, ty, args)?;
                self.call_library("hash_word", &[state, word])?
            }
            Builtin::Show => {
                let empty = self.text("");
                self.show(empty, ty, args, false)?
            }
        };
        Ok(smallvec![value])
    }

    pub fn call_derived(&mut self, wanted: Wanted, args: &[Value], result: Slot) -> Value {
        let function = self.cx.want(wanted);
        self.value(Op::Call(function), args, result)
    }

    pub fn equals(&mut self, ty: Ty, a: &[Value], b: &[Value]) -> Lowered<Value> {
        let args = [a, b].concat();
        Ok(if is_scalar(ty) {
            self.test(if ty == Ty::FLOAT { Condition::FloatEq } else { Condition::IntEq }, a[0], b[0])
        } else if ty == Ty::STR {
            self.call_library("str_eq", &args)?
        } else if let Some(written) = self.cx.program.builtin_method(Builtin::Eq, ty) {
            self.call_instance(&written, &args)?[0]
        } else if self.cx.is_reference(ty) {
            self.test(Condition::RefEq, a[0], b[0])
        } else if let Some(hook) = self.cx.program.library_method(ty, "derived_eq") {
            self.call_instance(&hook, &args)?[0]
        } else {
            self.call_derived(Wanted::Equals(ty), &args, Slot::Int)
        })
    }

    /// -1, 0, 1 or [`UNORDERED`].
    pub fn compare(&mut self, ty: Ty, a: &[Value], b: &[Value]) -> Lowered<Value> {
        let args = [a, b].concat();
        Ok(if is_scalar(ty) {
            self.call_derived(Wanted::Compare(if ty == Ty::FLOAT { ty } else { Ty::INT }), &args, Slot::Int)
        } else if ty == Ty::STR {
            self.call_library("str_compare", &args)?
        } else if let Some(written) = self.cx.program.builtin_method(Builtin::Ord, ty) {
            let (tag, one) = (self.call_instance(&written, &args)?[0], self.int(1));
            self.int_op(IntOp::WrappingSub, tag, one)
        } else if let Some(hook) = self.cx.program.library_method(ty, "derived_compare") {
            self.call_instance(&hook, &args)?[0]
        } else {
            self.call_derived(Wanted::Compare(ty), &args, Slot::Int)
        })
    }

    pub fn start_derived(&mut self, name: &str, ty: Ty, result: Slot) {
        self.function.name = format!("{name} {}", self.cx.type_name(ty)).into();
        self.function.results = vec![result];
    }

    fn give_int(&mut self, int: i64) {
        let value = self.int(int);
        self.give(&[value]);
    }

    pub fn define_equals(&mut self, ty: Ty) -> Lowered<()> {
        self.start_derived("equals", ty, Slot::Int);
        let (a, b, different) = (self.add_param(ty)?, self.add_param(ty)?, self.new_block());
        let (tag_a, tag_b) = (self.tag(ty, &a)?, self.tag(ty, &b)?);
        self.require(Condition::IntEq, tag_a, tag_b, different)?;
        if self.has_payloads(ty)? {
            unless_diverged(self.for_each_variant(ty, &a, |this, variant| {
                for ((field, x), (_, y)) in
                    this.fields(ty, variant, &a)?.into_iter().zip(this.fields(ty, variant, &b)?)
                {
                    let equal = this.equals(field, &x, &y)?;
                    this.require_true(equal, different)?;
                }
                this.give_int(1);
                Ok(())
            }))?;
        } else {
            self.give_int(1);
        }
        self.enter(different)?;
        self.give_int(0);
        Ok(())
    }

    /// False for an enum that is nothing but its tag.
    pub fn has_payloads(&mut self, ty: Ty) -> Lowered<bool> {
        let layout = self.cx.layout(ty)?;
        Ok(layout.variants.is_empty() || layout.variants.iter().any(|variant| !variant.positions.is_empty()))
    }

    pub fn define_compare(&mut self, ty: Ty) -> Lowered<()> {
        self.start_derived("compare", ty, Slot::Int);
        let (a, b) = (self.add_param(ty)?, self.add_param(ty)?);
        if is_scalar(ty) {
            return self.define_scalar_compare(ty == Ty::FLOAT, a[0], b[0]);
        }
        let (tag_a, tag_b) = (self.tag(ty, &a)?, self.tag(ty, &b)?);
        if self.cx.variant_count(ty) > 1 {
            self.give_unless_equal(Ty::INT, &[tag_a], &[tag_b])?;
        }
        if !self.has_payloads(ty)? {
            self.give_int(0);
            return Ok(());
        }
        self.for_each_variant(ty, &a, |this, variant| {
            for ((field, x), (_, y)) in
                this.fields(ty, variant, &a)?.into_iter().zip(this.fields(ty, variant, &b)?)
            {
                this.give_unless_equal(field, &x, &y)?;
            }
            this.give_int(0);
            Ok(())
        })
    }

    fn give_unless_equal(&mut self, ty: Ty, a: &[Value], b: &[Value]) -> Lowered<()> {
        let (order, zero) = (self.compare(ty, a, b)?, self.int(0));
        self.give_if(Condition::IntNe, order, zero, order)
    }

    fn give_if(&mut self, condition: Condition, a: Value, b: Value, result: Value) -> Lowered<()> {
        let undecided = self.new_block();
        if self.require(condition, a, b, undecided).is_ok() {
            self.give(&[result]);
        }
        self.enter(undecided).map(drop)
    }

    fn define_scalar_compare(&mut self, is_float: bool, a: Value, b: Value) -> Lowered<()> {
        let less = if is_float { Condition::FloatLt } else { Condition::IntLt };
        let (before, after, unordered) = (self.int(-1), self.int(1), self.int(UNORDERED));
        self.give_if(less, a, b, before)?;
        self.give_if(less, b, a, after)?;
        if is_float {
            self.give_if(Condition::FloatNe, a, b, unordered)?;
        }
        self.give_int(0);
        Ok(())
    }
}
