//! Arithmetic whose outcome is known without running it. What would panic is left for run time.

use zyn_bytecode::{Condition, Constant, FloatOp, IntOp, Operand};

use crate::ir::{Const, Function, Location, Op, Unit, Value};

pub fn scalar(function: &mut Function, op: Op, args: &[Value]) -> Option<Value> {
    let bits = |position: usize| function.as_constant(args[position]).map(Const::bits);
    let constant = match op {
        Op::Int(op) => return integer(function, op, args[0], args[1]),
        Op::Float(op) => match (bits(0).map(f64::from_bits), bits(1).map(f64::from_bits)) {
            (Some(a), Some(b)) => Const::Float(op.apply(a, b).to_bits()),
            (_, Some(1.0)) if matches!(op, FloatOp::Mul | FloatOp::Div) => return Some(args[0]),
            _ => return None,
        },
        Op::Unary(op) => {
            let result = op.apply(bits(0)?).ok()?;
            if op.gives_float() { Const::Float(result) } else { Const::Int(result as i64) }
        }
        Op::Compare(test) => Const::Int(condition(function, test, args[0], args[1])?.into()),
        _ => return None,
    };
    Some(function.constant(constant))
}

/// The length or a slot of a constant object, which nothing changes.
pub fn from_constant(function: &mut Function, unit: &Unit, op: Op, args: &[Value]) -> Option<Value> {
    let Const::Object(id, _) = function.as_constant(*args.first()?)? else { return None };
    let slot = match (op, &unit.constants[id.index()]) {
        (Op::Len(_), Constant::Str(text)) => Operand::Int(text.len() as i64),
        (Op::Len(_), Constant::Object { len, .. }) => Operand::Int((*len).into()),
        (Op::Load(Location::Field(ty, slot)), Constant::Object { ty: own, slots, .. }) if ty == *own => {
            slots[slot as usize]
        }
        (Op::Load(Location::Element(ty, slot)), Constant::Object { ty: own, slots, .. }) if ty == *own => {
            let index = usize::try_from(function.as_int(args[1])?).ok()?;
            *slots.get(index.checked_mul(unit.types[ty.index()].slots.len())?.checked_add(slot as usize)?)?
        }
        _ => return None,
    };
    Some(function.constant(unit.immediate(slot)))
}

fn integer(function: &mut Function, op: IntOp, a: Value, b: Value) -> Option<Value> {
    use IntOp::{
        Add, And, Div, Max, Min, Mul, Or, Shl, Shr, Sub, WrappingAdd, WrappingMul, WrappingSub, Xor,
    };
    let (other, known) = match (function.as_int(a), function.as_int(b)) {
        (Some(a), Some(b)) => return Some(function.int(op.apply(a, b).ok()?)),
        (None, Some(known)) => (a, known),
        (Some(known), None) if op.commutes() => (b, known),
        _ => return (a == b && matches!(op, And | Or | Min | Max)).then_some(a),
    };
    match (op, known) {
        (Add | Sub | WrappingAdd | WrappingSub | Or | Xor | Shl | Shr, 0)
        | (Mul | WrappingMul | Div, 1)
        | (And, -1) => Some(other),
        (Mul | WrappingMul | And, 0) => Some(function.int(0)),
        _ => None,
    }
}

pub fn condition(function: &Function, test: Condition, a: Value, b: Value) -> Option<bool> {
    let (x, y) = (function.values[a.index()], function.values[b.index()]);
    if let (Some(x), Some(y)) = (x.constant, y.constant) {
        return Some(test.holds(x.bits(), y.bits()));
    }
    if a == b && (test.takes_ints() || test.takes_refs()) {
        return Some(test.holds(0, 0));
    }
    let is_null = |constant| constant == Some(Const::Null);
    (x.never_null && is_null(y.constant) || y.never_null && is_null(x.constant)).then(|| test.holds(0, 1))
}

/// The same operation in the form that value numbering and the engines expect.
pub fn canonical(function: &mut Function, op: &mut Op, args: &mut [Value]) {
    let commutes = match *op {
        Op::Int(op) => op.commutes(),
        Op::Float(op) => matches!(op, FloatOp::Add | FloatOp::Mul),
        Op::Compare(test) | Op::PanicIf(test) => is_symmetric(test),
        _ => false,
    };
    if commutes && function.as_constant(args[0]).is_some() {
        args.swap(0, 1);
    }
    // The reciprocal of a power of two is exact, so the product has the same bits as the quotient.
    if *op == Op::Float(FloatOp::Div)
        && let Some(Const::Float(bits)) = function.as_constant(args[1])
        && bits << 12 == 0
        && let reciprocal = 1.0 / f64::from_bits(bits)
        && reciprocal.is_normal()
    {
        (*op, args[1]) = (Op::Float(FloatOp::Mul), function.constant(Const::Float(reciprocal.to_bits())));
    }
}

pub fn is_symmetric(test: Condition) -> bool {
    test.takes_refs()
        || matches!(test, Condition::IntEq | Condition::IntNe | Condition::FloatEq | Condition::FloatNe)
}
