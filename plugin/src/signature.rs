//! The Zyn signature of an export, derived from its Rust types.

use std::fmt;

use zyn_bytecode::Passing;
use zyn_runtime::{OutOfMemory, Permissions, Stop, Str};

/// A Zyn type that can cross the boundary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    Float,
    Byte,
    Bool,
    Char,
    Str,
    Never,
    /// A type parameter: any type inside an array or a map, and elsewhere one reference.
    Generic(&'static str),
    /// The struct of this name, which stands for a Rust value.
    Host(&'static str),
    Array(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Option(Box<Type>),
    /// With `Error` as its error.
    Result(Box<Type>),
}

impl Type {
    /// The same value without enums, whose layout is the compiler's business. `Option<X>` becomes
    /// `(bool, X)` and `Result<X, Error>` `(bool, X, str)`; the part that is absent is zeroed.
    pub fn without_enums(&self) -> Type {
        match self {
            Type::Option(value) => Type::Tuple(vec![Type::Bool, value.without_enums()]),
            Type::Result(value) => Type::Tuple(vec![Type::Bool, value.without_enums(), Type::Str]),
            Type::Tuple(parts) => Type::Tuple(parts.iter().map(Type::without_enums).collect()),
            other => other.clone(),
        }
    }

    /// Adds the type parameters in it that `names` lacks.
    pub(crate) fn add_generics(&self, names: &mut Vec<&'static str>) {
        match self {
            Type::Generic(name) if !names.contains(name) => names.push(name),
            Type::Array(part) | Type::Option(part) | Type::Result(part) => part.add_generics(names),
            Type::Map(key, value) => [key, value].iter().for_each(|part| part.add_generics(names)),
            Type::Tuple(parts) => parts.iter().for_each(|part| part.add_generics(names)),
            _ => {}
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int => out.write_str("i64"),
            Type::Float => out.write_str("f64"),
            Type::Byte => out.write_str("u8"),
            Type::Bool => out.write_str("bool"),
            Type::Char => out.write_str("char"),
            Type::Str => out.write_str("str"),
            Type::Never => out.write_str("Never"),
            Type::Generic(name) | Type::Host(name) => out.write_str(name),
            Type::Array(element) => write!(out, "Array<{element}>"),
            Type::Map(key, value) => write!(out, "Map<{key}, {value}>"),
            Type::Tuple(parts) => write!(out, "({})", listed(parts)),
            Type::Option(value) => write!(out, "Option<{value}>"),
            Type::Result(value) => write!(out, "Result<{value}, Error>"),
        }
    }
}

pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: &'static str,
    pub ty: Type,
    pub passing: Passing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub params: Vec<Param>,
    pub result: Type,
    pub doc: &'static str,
    /// Whether scripts see it, and not only the Zyn source of plugins.
    pub is_public: bool,
    /// It has no effect, and depends on its arguments alone.
    pub is_pure: bool,
    /// A call without all of these stops the script.
    pub needs: Permissions,
}

impl Description {
    /// As in `(text: str, mut out: Array<f64>) -> Option<i64>`.
    pub fn signature(&self) -> String {
        self.spelt(|param| format!("{}: {}", param.name, param.ty))
    }

    /// The same without names, which is all that compiled calls rely on. Bundles keep this text.
    pub(crate) fn types(&self) -> String {
        self.spelt(|param| param.ty.to_string())
    }

    fn spelt(&self, spell: fn(&Param) -> String) -> String {
        let mark = |param: &Param| if param.passing == Passing::Mutated { "mut " } else { "" };
        let params = listed(self.params.iter().map(|param| [mark(param), &spell(param)].concat()));
        let is_unit = self.result == Type::Tuple(Vec::new());
        if is_unit { format!("({params})") } else { format!("({params}) -> {}", self.result) }
    }
}

/// A Rust type that stands for a Zyn type.
pub trait Typed {
    fn zyn_type() -> Type;
}

macro_rules! typed {
    ($([$($generics:tt)*] $rust:ty => $zyn:expr,)*) => {$(
        impl<$($generics)*> Typed for $rust {
            fn zyn_type() -> Type {
                $zyn
            }
        }
    )*};
}

typed! {
    [] i64 => Type::Int,
    [] f64 => Type::Float,
    [] u8 => Type::Byte,
    [] bool => Type::Bool,
    [] char => Type::Char,
    [] str => Type::Str,
    [] String => Type::Str,
    [] Str<'_> => Type::Str,
    [] Stop => Type::Never,
    [X: Typed + ?Sized] &X => X::zyn_type(),
    [X: Typed] [X] => Type::Array(X::zyn_type().into()),
    [X: Typed] Vec<X> => Type::Array(X::zyn_type().into()),
    [X: Typed] Option<X> => Type::Option(X::zyn_type().into()),
    [X: Typed] Result<X, String> => Type::Result(X::zyn_type().into()),
    [X: Typed] Result<X, Stop> => X::zyn_type(),
    [X: Typed] Result<X, OutOfMemory> => X::zyn_type(),
    [] () => Type::Tuple(Vec::new()),
    [A: Typed, B: Typed] (A, B) => Type::Tuple(vec![A::zyn_type(), B::zyn_type()]),
    [A: Typed, B: Typed, C: Typed] (A, B, C) => Type::Tuple(vec![A::zyn_type(), B::zyn_type(), C::zyn_type()]),
    [A: Typed, B: Typed, C: Typed, D: Typed] (A, B, C, D) =>
        Type::Tuple(vec![A::zyn_type(), B::zyn_type(), C::zyn_type(), D::zyn_type()]),
}
