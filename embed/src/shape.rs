//! The Zyn type of a Rust value, and the slots in which it crosses.

use std::fmt;

use zyn_bytecode::{Module, ObjectKind, Signature, Slot};

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// With its name and its zero, as Zyn spells them.
    Scalar(Slot, &'static str, &'static str),
    Array(Box<Shape>),
    Tuple(Vec<Shape>),
    /// A flag, then the value or zeros.
    Option(Box<Shape>),
    /// A flag, the value or zeros, and the message or null.
    Result(Box<Shape>),
}

pub const BOOL: Shape = Shape::Scalar(Slot::Int, "bool", "false");
pub const STR: Shape = Shape::Scalar(Slot::STR, "str", "\"\"");

impl Shape {
    /// The same slots without enums.
    pub fn flat(&self) -> Shape {
        match self {
            Shape::Option(value) => Shape::Tuple(vec![BOOL, value.flat()]),
            Shape::Result(value) => Shape::Tuple(vec![BOOL, value.flat(), STR]),
            Shape::Tuple(parts) => Shape::Tuple(parts.iter().map(Shape::flat).collect()),
            other => other.clone(),
        }
    }

    /// The layout of an enum inside an array is known only to the compiler.
    pub fn can_cross(&self) -> bool {
        match self {
            Shape::Scalar(..) => true,
            Shape::Array(element) => element.flat() == **element && element.can_cross(),
            Shape::Tuple(parts) => parts.iter().all(Shape::can_cross),
            Shape::Option(value) | Shape::Result(value) => value.can_cross(),
        }
    }

    fn fits(&self, module: &Module, slots: &[Slot]) -> bool {
        self.take(module, slots).is_some_and(<[Slot]>::is_empty)
    }

    /// Gives the slots after its own.
    fn take<'s>(&self, module: &Module, slots: &'s [Slot]) -> Option<&'s [Slot]> {
        match (self, slots) {
            (Shape::Scalar(wanted, ..), [slot, rest @ ..]) if slot == wanted => Some(rest),
            (Shape::Array(element), [Slot::Ref(ty), rest @ ..]) => {
                let is_byte = matches!(**element, Shape::Scalar(_, "u8" | "bool", _));
                let kind = if is_byte { ObjectKind::Bytes } else { ObjectKind::Array };
                let array = module.types.get(ty.index())?;
                (array.kind == kind && element.fits(module, &array.slots)).then_some(rest)
            }
            (Shape::Tuple(parts), _) => parts.iter().try_fold(slots, |slots, part| part.take(module, slots)),
            (Shape::Option(_) | Shape::Result(_), _) => self.flat().take(module, slots),
            _ => None,
        }
    }
}

/// The type of a function.
#[derive(Clone)]
pub struct Prototype {
    pub params: Vec<Shape>,
    pub result: Shape,
}

impl Prototype {
    pub fn can_cross(&self) -> bool {
        self.params.iter().chain([&self.result]).all(Shape::can_cross)
    }

    pub fn fits(&self, module: &Module, signature: &Signature) -> bool {
        let params: Vec<Slot> = signature.params.iter().map(|param| param.slot).collect();
        Shape::Tuple(self.params.clone()).fits(module, &params)
            && self.result.fits(module, &signature.results)
    }
}

pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Shape::Scalar(_, name, _) => f.write_str(name),
            Shape::Array(element) => write!(f, "Array<{element}>"),
            Shape::Tuple(parts) if parts.len() == 1 => parts[0].fmt(f),
            Shape::Tuple(parts) => write!(f, "({})", listed(parts)),
            Shape::Option(value) => write!(f, "Option<{value}>"),
            Shape::Result(value) => write!(f, "Result<{value}, Error>"),
        }
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "def({}) -> {}", listed(&self.params), self.result)
    }
}
