//! The operators of `op`, and the conditions of `jump` and `select`.

use crate::Value;

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    StrictEqual,
    Always,
}

impl Condition {
    pub fn named(name: &str) -> Option<Condition> {
        Some(match name {
            "equal" => Condition::Equal,
            "notEqual" => Condition::NotEqual,
            "lessThan" => Condition::Less,
            "lessThanEq" => Condition::LessOrEqual,
            "greaterThan" => Condition::Greater,
            "greaterThanEq" => Condition::GreaterOrEqual,
            "strictEqual" => Condition::StrictEqual,
            "always" => Condition::Always,
            _ => return None,
        })
    }

    pub fn holds(self, a: &Value, b: &Value) -> bool {
        let (x, y) = (a.number(), b.number());
        let is_equal = || if a.is_object() && b.is_object() { a == b } else { (x - y).abs() < 1e-6 };
        match self {
            Condition::Equal => is_equal(),
            Condition::NotEqual => !is_equal(),
            Condition::Less => x < y,
            Condition::LessOrEqual => x <= y,
            Condition::Greater => x > y,
            Condition::GreaterOrEqual => x >= y,
            Condition::StrictEqual => a == b,
            Condition::Always => true,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    Test(Condition),
    Random,
}

impl Operator {
    pub fn named(name: &str) -> Option<Operator> {
        match name {
            "rand" => Some(Operator::Random),
            "always" => None,
            _ => (unary(name).map(Operator::Unary))
                .or(binary(name).map(Operator::Binary))
                .or(Condition::named(name).map(Operator::Test)),
        }
    }
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "not" => |a| !(a as i64) as f64,
        "abs" => f64::abs,
        "sign" => |a| if a == 0.0 { a } else { a.signum() },
        "log" => f64::ln,
        "log10" => f64::log10,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        // Java rounds halves upwards, to a 64-bit integer.
        "round" => |a| (a.floor() + f64::from(a - a.floor() >= 0.5)) as i64 as f64,
        "sqrt" => f64::sqrt,
        "sin" => |a| a.to_radians().sin(),
        "cos" => |a| a.to_radians().cos(),
        "tan" => |a| a.to_radians().tan(),
        "asin" => |a| a.asin().to_degrees(),
        "acos" => |a| a.acos().to_degrees(),
        "atan" => |a| a.atan().to_degrees(),
        _ => return None,
    })
}

fn binary(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "add" => |a, b| a + b,
        "sub" => |a, b| a - b,
        "mul" => |a, b| a * b,
        "div" => |a, b| a / b,
        "idiv" => |a, b| (a / b).floor(),
        "mod" => |a, b| a % b,
        "emod" => |a, b| (a % b + b) % b,
        "pow" => f64::powf,
        "logn" => |a, b| a.ln() / b.ln(),
        "land" => |a, b| f64::from(a != 0.0 && b != 0.0),
        "shl" => |a, b| (a as i64).wrapping_shl(b as i64 as u32) as f64,
        "shr" => |a, b| (a as i64).wrapping_shr(b as i64 as u32) as f64,
        "ushr" => |a, b| (a as i64 as u64).wrapping_shr(b as i64 as u32) as i64 as f64,
        "or" => |a, b| (a as i64 | b as i64) as f64,
        "and" => |a, b| (a as i64 & b as i64) as f64,
        "xor" => |a, b| (a as i64 ^ b as i64) as f64,
        "max" => f64::max,
        "min" => f64::min,
        // The game has only single precision for these three.
        "angle" | "atan2" => |x, y| (y as f32).atan2(x as f32).to_degrees().rem_euclid(360.0).into(),
        "angleDiff" => |a, b| {
            let turn = (a as f32 - b as f32).rem_euclid(360.0);
            turn.min(360.0 - turn).into()
        },
        "len" | "dst" => |x, y| (x as f32 * x as f32 + y as f32 * y as f32).sqrt().into(),
        _ => return None,
    })
}
