//! Spells out the operators that the game, or an older build of it, lacks.

use crate::ir::{Builder, Calc, Op, Program, Val};

pub fn lower_selects(program: &mut Program) {
    Builder::rewrite(program, |out, inst| match (inst.op, inst.dst, &inst.args[..]) {
        (Op::Select(cond), Some(dst), &[a, b, yes, no]) => {
            out.either(cond, a, b, |out, holds| out.set(dst, if holds { yes } else { no }));
        }
        _ => out.push(inst),
    });
}

/// A bit operation cuts the fraction off. Below 2^53, no quotient is rounded up to a whole number before that.
pub fn lower_quotients(program: &mut Program) {
    Builder::rewrite(program, |out, inst| match (inst.op, inst.dst) {
        (Op::Int(Calc::Quotient), Some(dst)) => {
            let exact = out.value(Op::Float(Calc::Div), &inst.args);
            out.assign(dst, Op::Int(Calc::Or), &[exact, Val::ZERO]);
        }
        _ => out.push(inst),
    });
}
