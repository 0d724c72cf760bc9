//! Arithmetic, comparison operators and `as`.

use smallvec::smallvec;
use zyn_bytecode::{self as code, Condition, FloatOp, IntOp, Slot};
use zyn_source::Span;
use zyn_types::tree::{BinaryOp, ExprId, UnaryOp};
use zyn_types::{Builtin, Ty};

use super::Lowered;
use super::assign::is_scalar;
use super::builder::Builder;
use crate::ir::{Op, Value, Values};

impl Builder<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, operand: ExprId, span: Span) -> Lowered<Values> {
        let ty = self.type_of(operand);
        let values = self.expr(operand)?;
        self.at(span);
        let mask = match (op, ty) {
            (UnaryOp::Neg, _) => return self.negate(ty, &values),
            (UnaryOp::Not, Ty::BOOL) => {
                let zero = self.int(0);
                return Ok(smallvec![self.test(Condition::IntEq, values[0], zero)]);
            }
            (UnaryOp::Not, Ty::BYTE) => self.int(0xff),
            (UnaryOp::Not, _) => self.int(-1),
        };
        Ok(smallvec![self.int_op(IntOp::Xor, values[0], mask)])
    }

    pub fn negate(&mut self, ty: Ty, values: &[Value]) -> Lowered<Values> {
        let negated = match ty {
            Ty::FLOAT => self.unary_op(code::UnaryOp::FloatNeg, values[0]),
            Ty::INT => self.unary_op(code::UnaryOp::IntNeg, values[0]),
            Ty::BYTE => {
                let wide = self.unary_op(code::UnaryOp::IntNeg, values[0]);
                self.unary_op(code::UnaryOp::CheckByte, wide)
            }
            _ => return self.call_operator(Builtin::Neg, ty, values),
        };
        Ok(smallvec![negated])
    }

    pub fn unary_op(&mut self, op: code::UnaryOp, operand: Value) -> Value {
        self.value(Op::Unary(op), &[operand], if op.gives_float() { Slot::Float } else { Slot::Int })
    }

    pub fn binary(&mut self, whole: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Lowered<Values> {
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            return self.truth_value(whole);
        }
        let ty = self.type_of(left);
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        self.at(self.frame.body.exprs[whole.index()].span);
        self.operate(op, ty, &left, &right)
    }

    pub fn operate(&mut self, op: BinaryOp, ty: Ty, a: &[Value], b: &[Value]) -> Lowered<Values> {
        let (int_op, float_op, builtin) = match op {
            BinaryOp::Add => (IntOp::Add, FloatOp::Add, Builtin::Add),
            BinaryOp::Sub => (IntOp::Sub, FloatOp::Sub, Builtin::Sub),
            BinaryOp::Mul => (IntOp::Mul, FloatOp::Mul, Builtin::Mul),
            BinaryOp::Div => (IntOp::Div, FloatOp::Div, Builtin::Div),
            BinaryOp::Rem => (IntOp::Rem, FloatOp::Rem, Builtin::Div),
            BinaryOp::Shl => return Ok(smallvec![self.shift_left(ty, a[0], b[0])]),
            BinaryOp::Shr => return Ok(smallvec![self.int_op(IntOp::Shr, a[0], b[0])]),
            BinaryOp::BitAnd | BinaryOp::And => return Ok(smallvec![self.int_op(IntOp::And, a[0], b[0])]),
            BinaryOp::BitOr | BinaryOp::Or => return Ok(smallvec![self.int_op(IntOp::Or, a[0], b[0])]),
            BinaryOp::BitXor => return Ok(smallvec![self.int_op(IntOp::Xor, a[0], b[0])]),
            BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {
                let (condition, a, b) = self.comparison(op, ty, a, b)?;
                return Ok(smallvec![self.test(condition, a, b)]);
            }
        };
        let result = match ty {
            Ty::INT => self.int_op(int_op, a[0], b[0]),
            Ty::BYTE => {
                let wide = self.int_op(int_op, a[0], b[0]);
                self.unary_op(code::UnaryOp::CheckByte, wide)
            }
            Ty::FLOAT => self.value(Op::Float(float_op), &[a[0], b[0]], Slot::Float),
            Ty::STR if op == BinaryOp::Add => self.call_library("append_str", &[a[0], b[0]])?,
            _ => return self.call_operator(builtin, ty, &[a, b].concat()),
        };
        Ok(smallvec![result])
    }

    fn shift_left(&mut self, ty: Ty, value: Value, count: Value) -> Value {
        let shifted = self.int_op(IntOp::Shl, value, count);
        if ty == Ty::BYTE { self.low_byte(shifted) } else { shifted }
    }

    fn low_byte(&mut self, value: Value) -> Value {
        let mask = self.int(0xff);
        self.int_op(IntOp::And, value, mask)
    }

    fn call_operator(&mut self, builtin: Builtin, ty: Ty, args: &[Value]) -> Lowered<Values> {
        match self.cx.program.builtin_method(builtin, ty) {
            Some(method) => self.call_instance(&method, args),
            None => self.cx.internal_error(format!("no implementation of `{builtin:?}`")),
        }
    }

    /// Reduces a comparison of any two values to a test of two slots.
    pub fn comparison(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        a: &[Value],
        b: &[Value],
    ) -> Lowered<(Condition, Value, Value)> {
        use Condition::{FloatEq, FloatLe, FloatLt, IntEq, IntLe, IntLt};
        let [equal, less, at_most] =
            if ty == Ty::FLOAT { [FloatEq, FloatLt, FloatLe] } else { [IntEq, IntLt, IntLe] };
        let (a, b) = if matches!(op, BinaryOp::Gt | BinaryOp::Ge) { (b, a) } else { (a, b) };
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let (a, b) = if is_scalar(ty) {
            (a[0], b[0])
        } else if is_equality {
            let (flag, zero) = (self.equals(ty, a, b)?, self.int(0));
            return Ok((if op == BinaryOp::Eq { Condition::IntNe } else { IntEq }, flag, zero));
        } else {
            // Unordered is positive, so it fails both `<` and `<=`.
            (self.compare(ty, a, b)?, self.int(0))
        };
        Ok(match op {
            BinaryOp::Eq => (equal, a, b),
            BinaryOp::Ne => equal.negated(a, b),
            BinaryOp::Lt | BinaryOp::Gt => (less, a, b),
            _ => (at_most, a, b),
        })
    }

    pub fn cast(&mut self, operand: ExprId, to: Ty) -> Lowered<Value> {
        let from = self.type_of(operand);
        let values = self.expr(operand)?;
        let value = if is_scalar(from) { values[0] } else { self.tag(from, &values)? };
        Ok(match (from, to) {
            _ if from == to => value,
            (Ty::FLOAT, Ty::BYTE) => {
                let (int, low, high) =
                    (self.unary_op(code::UnaryOp::FloatToInt, value), self.int(0), self.int(255));
                let raised = self.int_op(IntOp::Max, int, low);
                self.int_op(IntOp::Min, raised, high)
            }
            (Ty::FLOAT, _) => self.unary_op(code::UnaryOp::FloatToInt, value),
            (_, Ty::FLOAT) => self.unary_op(code::UnaryOp::IntToFloat, value),
            (_, Ty::BYTE) => self.low_byte(value),
            _ => value,
        })
    }
}
