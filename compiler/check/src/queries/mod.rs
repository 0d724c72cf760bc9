//! What an editor or a REPL asks of a checked program, which may have errors.
//!
//! Every answer is a [`Target`], the thing that a name means. `members` lists targets, `index` finds them by
//! their place in the source, and `documentation` describes one.

mod built_in;
mod documentation;
mod index;
mod members;

use std::rc::Rc;

pub use documentation::Documentation;
pub use index::{CURSOR, Index, Surroundings, check_with_index};
use zyn_source::Span;
use zyn_types::{AdtId, AdtKind, FunctionId};

use crate::checker::Checker;
use crate::declarations::{Item, Owner};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(Meaning);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Item(Item),
    Field(AdtId, u32),
    /// With its position and type.
    TupleField(u32, zyn_types::Ty),
    /// By the place where it is declared.
    Local(Span),
    MapEntry,
    ToStr,
}

impl Target {
    pub fn function(self) -> Option<FunctionId> {
        if let Meaning::Item(Item::Function(id)) = self.0 { Some(id) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Method,
    Variable,
    Constant,
    Field,
    Variant,
    Struct,
    Enum,
    Interface,
    /// An alias, or a type that is built in.
    Type,
    Module,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: Rc<str>,
    pub kind: Kind,
    pub target: Target,
}

impl Checker<'_> {
    fn named(&self, name: Rc<str>, meaning: Meaning) -> Named {
        let kind = match meaning {
            Meaning::Field(..) | Meaning::TupleField(..) => Kind::Field,
            Meaning::Local(_) | Meaning::Item(Item::Global(_) | Item::Broken) => Kind::Variable,
            Meaning::MapEntry | Meaning::ToStr => Kind::Method,
            Meaning::Item(Item::Function(id)) => match &self.functions[id.index()] {
                function if function.is_constant => Kind::Constant,
                function if function.owner == Owner::Free => Kind::Function,
                _ => Kind::Method,
            },
            Meaning::Item(Item::Special(_)) => Kind::Function,
            Meaning::Item(Item::Variant(..)) => Kind::Variant,
            Meaning::Item(Item::Module(_)) => Kind::Module,
            Meaning::Item(Item::Adt(id)) if self.terms.pool.adt(id).kind == AdtKind::Enum => Kind::Enum,
            Meaning::Item(Item::Adt(_)) => Kind::Struct,
            Meaning::Item(Item::Interface(_)) => Kind::Interface,
            Meaning::Item(Item::Alias(_) | Item::Primitive(_) | Item::Array | Item::Map) => Kind::Type,
        };
        Named { name, kind, target: Target(meaning) }
    }
}
