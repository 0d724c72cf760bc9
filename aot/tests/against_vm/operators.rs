//! Every operator on the values at which it is most likely to go wrong, as variables and as constants.

use zyn_aot::Cpu;
use zyn_bytecode::{Condition, FloatOp, GlobalId, Instr, IntOp, Label, Operand, Place, Reg, Slot, UnaryOp};

use crate::assembler::{Assembler, module, r};
use crate::compare;

pub const INTS: [i64; 16] = [
    i64::MIN,
    i64::MIN + 1,
    -(1 << 32),
    -7,
    -1,
    0,
    1,
    2,
    7,
    63,
    64,
    255,
    256,
    1 << 32,
    i64::MAX - 1,
    i64::MAX,
];
const FLOATS: [f64; 12] = [
    0.0,
    5e-324,
    0.3,
    0.5,
    1.0,
    1.5,
    2.5,
    4503599627370495.5,
    4503599627370497.0,
    9.3e18,
    f64::INFINITY,
    f64::NAN,
];
pub const INT_OPS: [IntOp; 15] = {
    use IntOp::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, WrappingAdd, WrappingSub, WrappingMul, And, Or, Xor, Min, Max]
};

const RESULT: Reg = Reg(2);

fn values(slot: Slot) -> Vec<u64> {
    match slot {
        Slot::Float => FLOATS.iter().flat_map(|value| [value.to_bits(), (-value).to_bits()]).collect(),
        _ => INTS.iter().map(|&value| value as u64).collect(),
    }
}

fn global(index: u32) -> Place {
    Place::Global(GlobalId(index))
}

/// A float result is compared with the third global, which holds the right one, since only an integer can be
/// returned. Dividing by both tells the two zeros apart.
fn check(
    takes: Slot,
    instr: impl Fn(Operand, Operand) -> Instr,
    right_float: Option<&dyn Fn(u64, u64) -> u64>,
) {
    let constant = |bits| if takes == Slot::Float { Operand::Float(bits) } else { Operand::Int(bits as i64) };
    for fixed in [None].into_iter().chain(values(takes).into_iter().map(Some)) {
        let mut code = Assembler::default();
        [0, 1].into_iter().for_each(|at| code.add(Instr::Load { dst: Reg(at), place: global(at) }));
        code.add(instr(r(0), fixed.map_or(r(1), constant)));
        if right_float.is_some() {
            same_float(&mut code);
        }
        code.add(Instr::Return { values: [r(2)].into() });
        let mut program = module(&[takes, takes, Slot::Float]);
        code.finish_entry(&mut program);

        let seconds = fixed.map_or(values(takes), |fixed| vec![fixed]);
        let pairs = values(takes).into_iter().flat_map(|a| seconds.iter().map(move |&b| (a, b)));
        let inputs = pairs.map(|(a, b)| vec![a, b, right_float.map_or(0, |right| right(a, b))]);
        for cpu in [Cpu::Portable, Cpu::Native] {
            let outcomes = compare(program.clone(), cpu, inputs.clone());
            assert!(right_float.is_none() || outcomes.iter().all(|outcome| outcome.status == 1));
        }
        if instr(r(0), r(1)) == instr(r(0), r(0)) {
            return;
        }
    }
}

/// Replaces the result by whether it is the third global. All NaNs count as one.
fn same_float(code: &mut Assembler) {
    code.add(Instr::Load { dst: Reg(3), place: global(2) });
    for (dst, src) in [(4, 2), (5, 3)] {
        code.add(Instr::Float {
            op: FloatOp::Div,
            dst: Reg(dst),
            a: Operand::Float(1f64.to_bits()),
            b: r(src),
        });
    }
    let tests = [
        (Condition::FloatEq, 2, 3),
        (Condition::FloatEq, 4, 5),
        (Condition::FloatNe, 2, 2),
        (Condition::FloatNe, 3, 3),
    ];
    for (dst, (condition, a, b)) in (6..).map(Reg).zip(tests) {
        code.add(Instr::Compare { condition, dst, a: r(a), b: r(b) });
    }
    for (op, dst, a, b) in [(IntOp::And, 6, 6, 7), (IntOp::And, 8, 8, 9), (IntOp::Or, 2, 6, 8)] {
        code.add(Instr::Int { op, dst: Reg(dst), a: r(a), b: r(b) });
    }
}

#[test]
fn integer_operators() {
    for op in INT_OPS {
        check(Slot::Int, |a, b| Instr::Int { op, dst: RESULT, a, b }, None);
    }
}

#[test]
fn float_operators() {
    for op in [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div, FloatOp::Rem] {
        let right = |a, b| op.apply(f64::from_bits(a), f64::from_bits(b)).to_bits();
        check(Slot::Float, |a, b| Instr::Float { op, dst: RESULT, a, b }, Some(&right));
    }
}

#[test]
fn unary_operators() {
    use UnaryOp::*;
    for op in
        [IntNeg, IntAbs, CountOnes, CheckByte, IntToFloat, FloatToInt, FloatNeg, FloatAbs, Sqrt, Floor, Ceil]
    {
        let right = |a, _| op.apply(a).unwrap();
        let takes = if op.takes_float() { Slot::Float } else { Slot::Int };
        check(takes, |src, _| Instr::Unary { op, dst: RESULT, src }, op.gives_float().then_some(&right));
    }
}

#[test]
fn comparisons() {
    use Condition::*;
    for condition in [IntEq, IntNe, IntLt, IntLe, FloatEq, FloatNe, FloatLt, FloatLe, FloatNotLt, FloatNotLe]
    {
        let takes = if condition.takes_ints() { Slot::Int } else { Slot::Float };
        check(takes, |a, b| Instr::Compare { condition, dst: RESULT, a, b }, None);
    }
}

#[test]
fn switches_reach_to_the_ends_of_the_integers() {
    for (first, cases) in [i64::MIN, -2, 0, i64::MAX - 4, i64::MAX]
        .into_iter()
        .flat_map(|first| [0, 2, 9].map(|cases| (first, cases)))
    {
        let mut code = Assembler::default();
        code.add(Instr::Load { dst: Reg(0), place: global(0) });
        code.add(Instr::Switch {
            value: Reg(0),
            first,
            targets: (3..3 + cases).map(Label).collect(),
            otherwise: Label(2),
        });
        (0..=cases).for_each(|case| code.add(Instr::Return { values: [Operand::Int(case.into())].into() }));
        let mut program = module(&[Slot::Int]);
        code.finish_entry(&mut program);
        let near = (-2..12).chain([1 << 32]).map(|step| first.wrapping_add(step));
        compare(program, Cpu::Portable, near.chain(INTS).map(|value| vec![value as u64]));
    }
}
