//! Every operator, with its operands in every kind of source, against the meaning in `zyn_bytecode`.

use super::program::*;

pub const INT_OPS: [IntOp; 15] = {
    use IntOp::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, WrappingAdd, WrappingSub, WrappingMul, And, Or, Xor, Min, Max]
};
pub const FLOAT_OPS: [FloatOp; 5] = [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div, FloatOp::Rem];
pub const UNARY_OPS: [UnaryOp; 11] = {
    use UnaryOp::*;
    [IntNeg, IntAbs, CountOnes, CheckByte, IntToFloat, FloatToInt, FloatNeg, FloatAbs, Sqrt, Floor, Ceil]
};
pub const CONDITIONS: [Condition; 10] = {
    use Condition::*;
    [IntEq, IntNe, IntLt, IntLe, FloatEq, FloatNe, FloatLt, FloatLe, FloatNotLt, FloatNotLe]
};

const INTS: [i64; 10] = [i64::MIN, -7, -1, 0, 1, 3, 64, u32::MAX as i64, 1 << 32, i64::MAX];
const FLOATS: [f64; 6] = [f64::NEG_INFINITY, -2.5, -0.0, 0.0, 7.25, f64::NAN];

fn values(floats: bool) -> Vec<Operand> {
    if floats { FLOATS.map(float).into() } else { INTS.map(Int).into() }
}

fn pairs(floats: bool) -> impl Iterator<Item = (Operand, Operand)> {
    values(floats).into_iter().flat_map(move |a| values(floats).into_iter().map(move |b| (a, b)))
}

fn bits(value: Operand) -> u64 {
    match value {
        Int(value) => value as u64,
        Operand::Float(bits) => bits,
        _ => unreachable!(),
    }
}

/// Puts the value in register 2, and in an accumulator.
fn computed(value: Operand) -> Instr {
    match value {
        Int(_) => int(IntOp::Or, 2, value, Int(0)),
        _ => Instr::Float { op: FloatOp::Mul, dst: Reg(2), a: value, b: float(1.0) },
    }
}

/// Runs the code, which starts at the given index and sets register 3, with each pair of sources.
fn check(
    a: Operand,
    b: Operand,
    expected: Result<Operand, Fault>,
    code: impl Fn(Operand, Operand, u32) -> Vec<Instr>,
) {
    let mut shapes = vec![(a, a, b), (a, r(0), r(1)), (a, r(0), b), (a, a, r(1))];
    shapes.extend([(a, r(2), r(1)), (a, r(2), b), (b, r(0), r(2)), (b, a, r(2))]);
    shapes.extend((a == b).then_some((a, r(2), r(2))));
    let add_shape = |entry: &mut Vec<Instr>, &(held, x, y): &(Operand, Operand, Operand)| {
        entry.extend([set(0, a), set(1, b), computed(held)]);
        entry.extend(code(x, y, entry.len() as u32));
    };
    match expected {
        Ok(value) => {
            let (slot, text) = match value {
                Int(value) => (Slot::Int, value.to_string()),
                _ => (Slot::Float, format!("{:?}", f64::from_bits(bits(value)))),
            };
            let mut entry = Vec::new();
            for shape in &shapes {
                add_shape(&mut entry, shape);
                entry.push(note(slot, r(3)));
            }
            let wanted = vec![text; shapes.len()].join(" ");
            assert_eq!(Program::new().run(entry).notes(), wanted, "{:?}", code(a, b, 0));
        }
        Err(fault) => {
            let zyn_runtime::Stop::Panic(message) = fault.into() else { unreachable!() };
            for shape in &shapes {
                let mut entry = Vec::new();
                add_shape(&mut entry, shape);
                assert_eq!(Program::new().run(entry).panics(), [format!("{message} @ f0:3")]);
            }
        }
    }
}

#[test]
fn integer_operators() {
    for op in INT_OPS {
        for (a, b) in pairs(false) {
            check(a, b, op.apply(bits(a) as i64, bits(b) as i64).map(Int), |a, b, _| vec![int(op, 3, a, b)]);
        }
    }
}

#[test]
fn float_operators() {
    for op in FLOAT_OPS {
        for (a, b) in pairs(true) {
            let expected = float(op.apply(f64::from_bits(bits(a)), f64::from_bits(bits(b))));
            check(a, b, Ok(expected), |a, b, _| vec![Instr::Float { op, dst: Reg(3), a, b }]);
        }
    }
}

#[test]
fn unary_operators() {
    for op in UNARY_OPS {
        for a in values(op.takes_float()) {
            let wrap = |bits| if op.gives_float() { Operand::Float(bits) } else { Int(bits as i64) };
            check(a, a, op.apply(bits(a)).map(wrap), |src, _, _| vec![Instr::Unary { op, dst: Reg(3), src }]);
        }
    }
}

#[test]
fn comparisons_and_branches() {
    for condition in CONDITIONS {
        for (a, b) in pairs(!condition.takes_ints()) {
            let expected = Ok(Int(condition.holds(bits(a), bits(b)).into()));
            check(a, b, expected, |a, b, _| vec![Instr::Compare { condition, dst: Reg(3), a, b }]);
            check(a, b, expected, |a, b, at| {
                vec![set(3, Int(1)), branch(condition, a, b, at + 3), set(3, Int(0))]
            });
        }
    }
}

#[test]
fn division_by_constants_is_exact() {
    let near_powers = (1..63).flat_map(|shift| [(1 << shift) - 1, 1 << shift, (1 << shift) + 1]);
    for divisor in (2..40).chain([641, 1_000_000_007, 10i64.pow(15), i64::MAX]).chain(near_powers) {
        let top = i64::MAX / divisor * divisor;
        let edges = [0, 1, divisor - 1, divisor, top - 1, top, i64::MAX, 0x1234_5678_9abc_def1];
        let dividends: Vec<i64> =
            edges.into_iter().flat_map(|edge| [edge, -edge]).chain([i64::MIN]).collect();
        let entry = dividends.iter().flat_map(|&dividend| {
            let by = |op, dst| int(op, dst, r(0), Int(divisor));
            [set(0, Int(dividend)), by(IntOp::Div, 1), by(IntOp::Rem, 2), note_int(1), note_int(2)]
        });
        let expected: Vec<_> = dividends.iter().map(|n| format!("{} {}", n / divisor, n % divisor)).collect();
        assert_eq!(Program::new().run(entry).notes(), expected.join(" "), "by {divisor}");
    }
}

#[test]
fn a_product_is_rounded_before_it_is_added() {
    let x = 1.0 + f64::EPSILON;
    let run = Program::new().run([
        set(0, float(x)),
        set(1, float(-(x * x))),
        Instr::Float { op: FloatOp::Mul, dst: Reg(2), a: r(0), b: r(0) },
        Instr::Float { op: FloatOp::Add, dst: Reg(2), a: r(2), b: r(1) },
        note(Slot::Float, r(2)),
    ]);
    assert_eq!(run.notes(), "0.0");
}

#[test]
fn a_result_is_stored_for_every_later_reader() {
    let add = |dst, a, b| int(IntOp::Add, dst, a, b);
    let run = Program::new().run([
        set(0, Int(0)),
        // Read only at a branch's target.
        add(1, r(0), Int(10)),
        branch(Condition::IntEq, r(1), Int(10), 4),
        set(1, Int(0)),
        note_int(1),
        // Read after something else has taken the accumulator, or after a call.
        add(1, r(0), Int(20)),
        add(2, r(1), Int(1)),
        add(3, r(2), r(1)),
        note_int(3),
        note_int(3),
        // Read only by the next turn of a loop.
        note_int(0),
        add(0, r(0), Int(1)),
        branch(Condition::IntLt, r(0), Int(3), 10),
        // Beyond the registers whose liveness is tracked.
        add(900, r(2), Int(1)),
        add(1, r(2), Int(2)),
        note_int(900),
    ]);
    assert_eq!(run.notes(), "10 41 41 0 1 2 22");
}

#[test]
fn a_switch_takes_its_case_or_the_default() {
    let cases =
        [(-1, -1, 1), (-1, 0, 2), (-1, 1, 3), (-1, -2, 3), (i64::MAX, i64::MAX, 1), (i64::MAX, i64::MIN, 3)];
    for (first, value, status) in cases {
        let switch =
            Instr::Switch { value: Reg(0), first, targets: [Label(2), Label(3)].into(), otherwise: Label(4) };
        let entry = [set(0, Int(value)), switch, ret(&[Int(1)]), ret(&[Int(2)]), ret(&[Int(3)])];
        assert_eq!(Program::new().run(entry).outcome.status, status, "{value} from {first}");
    }
}
