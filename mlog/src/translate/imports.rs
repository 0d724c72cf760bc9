//! The library functions that have a meaning on a processor.

use std::f64::consts::{E, LN_2, PI};

use zyn_bytecode::{Import, ImportId, Operand, Reg};

use super::flow::Translator;
use crate::Problem;
use crate::ir::{Builder, Calc, Command, Cond, Exit, Op, Piece, Val};

const POW: Calc = Calc::Named("pow");
const LOG: Calc = Calc::Named("log");
const DEGREES: f64 = 180.0 / PI;

impl Translator<'_, '_> {
    pub fn import(&mut self, import: ImportId, args: &[Operand], results: &[Reg]) -> Result<(), Problem> {
        let Import { symbol, signature } = &self.unit.module.imports[import.index()];
        let (owner, name) =
            symbol.strip_prefix('$').and_then(|rest| rest.split_once('$')).unwrap_or(("", symbol));
        match (owner, name, args, results) {
            ("", "array_declare", &[array, len, index], []) => return self.declare(array, len, index),
            ("", "array_repeat_last", &[array, len], []) => return self.repeat_last(array, len),
            ("", "array_move", &[array, source, target], []) => {
                return self.move_element(array, source, target);
            }
            ("", "array_sort", &[array], []) => return self.sort(array),
            ("", "array_sorted_indexes", &[keys], &[dst])
                if let Some(ty) = self.unit.shapes.array_type(signature.results[0]) =>
            {
                return self.sorted_indexes(dst, ty, keys);
            }
            ("Array", "reverse", &[array], []) => return self.reverse(array),
            ("Array", "extend", &[array, other], []) => return self.extend(array, other),
            ("Array", "slice", &[array, start, end], &[dst]) => return self.slice(dst, array, start, end),
            // The text of a constant is known here, even if no processor could hold its value.
            ("", "append_int" | "append_float", &[text, value], &[dst]) if let Some(shown) = show(value) => {
                let args = [self.scalar(text)?, self.out.program.text(&shown)];
                let value = self.out.value(Op::Append(Piece::Text), &args);
                self.set(dst, value);
                return Ok(());
            }
            _ => {}
        }
        let mut values = Vec::new();
        for &arg in args {
            if self.array(arg)?.is_some() {
                return Err(missing(owner, name));
            }
            values.push(self.scalar(arg)?);
        }
        let out = &mut self.out;
        let is_done = match *results {
            [] => effect(out, owner, name, &values).is_some(),
            [dst] => function(out, owner, name, &values).map(|value| self.set(dst, value)).is_some(),
            _ => false,
        };
        if is_done { Ok(()) } else { Err(missing(owner, name)) }
    }
}

fn show(value: Operand) -> Option<String> {
    match value {
        Operand::Int(int) => Some(int.to_string()),
        Operand::Float(bits) => Some(format!("{:?}", f64::from_bits(bits))),
        _ => None,
    }
}

fn effect(out: &mut Builder, owner: &str, name: &str, args: &[Val]) -> Option<()> {
    match (owner, name, args) {
        ("", "print_line" | "eprint_line", &[text]) => {
            let newline = out.program.text("\n");
            [text, newline].into_iter().for_each(|text| out.effect(Op::Print, &[text]));
        }
        ("io", "write", [_]) => out.effect(Op::Print, args),
        ("io", "flush", []) => {}
        ("os", "exit", [_]) => {
            out.end(Exit::Stop);
            out.block = out.new_block();
        }
        ("logic", "wait", [_]) => out.raw("wait", args),
        ("logic", "flush", [_]) => out.effect(Op::Command(Command::Flush), args),
        ("logic", "raw", [_]) => out.effect(Op::Command(Command::Line), args),
        ("", "logic_control", [_, _, _]) => out.effect(Op::Command(Command::Control), args),
        _ => return None,
    }
    Some(())
}

fn function(out: &mut Builder, owner: &str, name: &str, args: &[Val]) -> Option<Val> {
    let op = match (owner, name, args) {
        ("f64", ..) => return float_method(out, name, args),
        ("i64", ..) => return int_method(out, name, args),
        ("", "range_stop", &[start, end, step]) => {
            let short = out.int(Calc::Sub, start, end);
            let turns = out.int(Calc::Idiv, short, step);
            let back = out.int(Calc::Mul, turns, step);
            return Some(out.int(Calc::Sub, start, back));
        }
        ("", "append_str", [_, _]) => Op::Append(Piece::Text),
        ("", "append_int", [_, _]) => Op::Append(Piece::Int),
        ("", "append_float", [_, _]) => Op::Append(Piece::Float),
        ("", "append_char", [_, _]) => Op::Append(Piece::Char),
        ("", "append_quoted_str", [_, _]) => Op::Append(Piece::QuotedText),
        ("", "append_quoted_char", [_, _]) => Op::Append(Piece::QuotedChar),
        ("", "str_eq", [_, _]) => Op::Test(Cond::Same),
        ("logic", "sensor", [_, _]) => Op::Command(Command::Sensor),
        ("logic", "get", [_]) => Op::Command(Command::Variable),
        _ => return None,
    };
    Some(out.value(op, args))
}

fn int_method(out: &mut Builder, name: &str, args: &[Val]) -> Option<Val> {
    Some(match (name, args) {
        ("pow", &[base, exponent]) => {
            out.check_within(exponent, 0.0, f64::MAX, "an integer cannot be raised to a negative power");
            out.int(POW, base, exponent)
        }
        ("isqrt", &[square]) => {
            out.check_within(square, 0.0, f64::MAX, "a negative number has no square root");
            let root = out.float(Calc::Sqrt, square, Val::ZERO);
            let root = out.float(Calc::Floor, root, Val::ZERO);
            // Near 2^53 the root may have been rounded up to a whole number.
            let again = out.float(Calc::Mul, root, root);
            let excess = out.value(Op::Test(Cond::Lt), &[square, again]);
            out.int(Calc::Sub, root, excess)
        }
        // No integer of a processor comes near the ends of `i64`.
        ("saturating_add", &[a, b]) => out.int(Calc::Add, a, b),
        ("saturating_sub", &[a, b]) => out.int(Calc::Sub, a, b),
        ("saturating_mul", &[a, b]) => out.int(Calc::Mul, a, b),
        _ => return None,
    })
}

fn float_method(out: &mut Builder, name: &str, args: &[Val]) -> Option<Val> {
    let unary = |out: &mut Builder, calc, value| out.float(calc, value, Val::ZERO);
    let by = |out: &mut Builder, calc, value, constant: f64| out.float(calc, value, Val::num(constant));
    let angle = ["sin", "cos", "tan", "asin", "acos", "atan"].into_iter().find(|known| *known == name);
    Some(match (name, args, angle.map(Calc::Named)) {
        // The game's angles are in degrees.
        ("sin" | "cos" | "tan", &[x], Some(calc)) => {
            let degrees = by(out, Calc::Mul, x, DEGREES);
            unary(out, calc, degrees)
        }
        (_, &[x], Some(calc)) => {
            let degrees = unary(out, calc, x);
            by(out, Calc::Div, degrees, DEGREES)
        }
        ("to_degrees", &[x], _) => by(out, Calc::Mul, x, DEGREES),
        ("to_radians", &[x], _) => by(out, Calc::Mul, x, PI / 180.0),
        ("fract", &[x], _) => by(out, Calc::Mod, x, 1.0),
        ("trunc" | "round", &[x], _) => {
            let fraction = by(out, Calc::Mod, x, 1.0);
            let whole = out.float(Calc::Sub, x, fraction);
            if name == "trunc" {
                return Some(whole);
            }
            let doubled = by(out, Calc::Mul, fraction, 2.0);
            let carry = unary(out, Calc::Or, doubled);
            out.float(Calc::Add, whole, carry)
        }
        ("signum", &[x], _) => {
            out.value(Op::Select(Cond::FloatLt), &[x, Val::ZERO, Val::num(-1), Val::num(1)])
        }
        ("rem_euclid", &[x, divisor], _) => {
            let (rest, size) = (out.float(Calc::Mod, x, divisor), unary(out, Calc::Abs, divisor));
            let raised = out.float(Calc::Add, rest, size);
            out.value(Op::Select(Cond::FloatLt), &[rest, Val::ZERO, raised, rest])
        }
        ("pow" | "powf" | "powi", &[x, exponent], _) => out.float(POW, x, exponent),
        ("exp", &[x], _) => out.float(POW, Val::num(E), x),
        ("exp2", &[x], _) => out.float(POW, Val::num(2), x),
        ("ln", &[x], _) => unary(out, LOG, x),
        ("log10", &[x], _) => unary(out, Calc::Named("log10"), x),
        ("log2", &[x], _) => {
            let natural = unary(out, LOG, x);
            by(out, Calc::Div, natural, LN_2)
        }
        ("log", &[x, base], _) => {
            let (x, base) = (unary(out, LOG, x), unary(out, LOG, base));
            out.float(Calc::Div, x, base)
        }
        // The game's own `len` has only the precision of 32 bits.
        ("hypot", &[x, y], _) => {
            let (x, y) = (out.float(Calc::Mul, x, x), out.float(Calc::Mul, y, y));
            let sum = out.float(Calc::Add, x, y);
            unary(out, Calc::Sqrt, sum)
        }
        _ => return None,
    })
}

fn missing(owner: &str, name: &str) -> Problem {
    let (title, hint) = match (owner, name) {
        ("", _) if name.starts_with("format_") => (
            "a processor cannot format to a width or precision".to_owned(),
            "print the plain value, after rounding it if need be",
        ),
        ("random" | "Rng", _) => (
            "`random` needs integers of 64 bits, which a processor lacks".to_owned(),
            "use the game's own: `logic.raw(\"op rand r 10\")`, and then `logic.get(\"r\")`",
        ),
        ("TaskHandle", _) => {
            ("a processor cannot start tasks".to_owned(), "run several processors on a public heap")
        }
        _ => {
            let dot = if owner.is_empty() { "" } else { "." };
            let title =
                format!("this needs the library's `{owner}{dot}{name}`, which a processor does not have");
            (title, "work it out with `comptime`, or write it with numbers and arrays of fixed length")
        }
    };
    Problem::new(title, None).hint(hint)
}
