//! Checks an import against an export. The verifier has proved that calls keep to the import's
//! signature, so once that fits, an export gets numbers and references exactly where it expects them.

use std::{error, fmt};

use zyn_bytecode::{Import, Module, ObjectKind, ObjectType, Passing, Slot, printable};

use crate::signature::listed;
use crate::{Description, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    Missing { symbol: String },
    Mismatch { symbol: String, plugin: &'static str, imported: String, exported: String },
}

impl fmt::Display for LinkError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LinkError::Missing { symbol } => {
                write!(out, "the program needs `{}`, which no plugin exports", printable(symbol))
            }
            LinkError::Mismatch { symbol, plugin, imported, exported } => write!(
                out,
                "the program imports `{symbol}` as `{imported}`, but plugin `{plugin}` exports it as `{exported}`"
            ),
        }
    }
}

impl error::Error for LinkError {}

/// Why an engine cannot start a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    Link(LinkError),
    OutOfMemory,
    /// There is a limit on fuel, and the machine code burns none.
    NotMetered,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LoadError::Link(error) => error.fmt(f),
            LoadError::NotMetered => f.write_str("this machine code was built without a limit on fuel"),
            LoadError::OutOfMemory => f.write_str("there is not enough memory to start the program"),
        }
    }
}

impl error::Error for LoadError {}

/// A bundle may give an import any number of slots, of which a message shows no more than these.
const SHOWN_SLOTS: usize = 32;

pub(crate) fn check(
    module: &Module,
    import: &Import,
    plugin: &'static str,
    export: &Description,
) -> Result<(), LinkError> {
    if (Matcher { module, bindings: Vec::new() }).signature(import, export).is_some() {
        return Ok(());
    }
    let slot_name = |slot: &Slot| {
        printable(match *slot {
            Slot::Int => "i64",
            Slot::Float => "f64",
            Slot::Any => "any",
            Slot::Ref(ty) => module.types.get(ty.index()).map_or("?", |ty| &ty.name),
        })
    };
    let imported = import.signature.params.iter().map(|param| passed(param.passing, slot_name(&param.slot)));
    let exported = export.params.iter().map(|param| passed(param.passing, &param.ty));
    Err(LinkError::Mismatch {
        symbol: import.symbol.clone(),
        plugin,
        imported: format!(
            "({}) -> ({})",
            listed(imported.take(SHOWN_SLOTS)),
            listed(import.signature.results.iter().take(SHOWN_SLOTS).map(slot_name))
        ),
        exported: format!("({}) -> {}", listed(exported), export.result.without_enums()),
    })
}

fn passed(passing: Passing, ty: impl fmt::Display) -> String {
    match passing {
        Passing::Borrowed => ty.to_string(),
        Passing::Owned => format!("own {ty}"),
        Passing::Mutated => format!("mut {ty}"),
    }
}

/// The type of each slot of a value. `Never` and `()` have none.
fn leaves<'t>(ty: &'t Type, out: &mut Vec<&'t Type>) {
    match ty {
        Type::Tuple(parts) => parts.iter().for_each(|part| leaves(part, out)),
        Type::Never => {}
        leaf => out.push(leaf),
    }
}

fn flattened<'t>(types: impl IntoIterator<Item = &'t Type>) -> Vec<&'t Type> {
    let mut out = Vec::new();
    types.into_iter().for_each(|ty| leaves(ty, &mut out));
    out
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// Each method gives `None` for a mismatch.
struct Matcher<'m> {
    module: &'m Module,
    /// The type that each generic array or map type stands for in this import.
    bindings: Vec<(Type, &'m ObjectType)>,
}

impl<'m> Matcher<'m> {
    fn signature(&mut self, import: &Import, export: &Description) -> Option<()> {
        let mut imported = import.signature.params.iter();
        for param in &export.params {
            for leaf in flattened([&param.ty]) {
                let given = imported.next()?;
                require(given.passing == param.passing)?;
                self.slot(leaf, given.slot)?;
            }
        }
        require(imported.next().is_none())?;
        self.slots(&flattened([&export.result.without_enums()]), &import.signature.results)
    }

    fn slots(&mut self, leaves: &[&Type], slots: &[Slot]) -> Option<()> {
        require(leaves.len() == slots.len())?;
        leaves.iter().zip(slots).try_for_each(|(leaf, &slot)| self.slot(leaf, slot))
    }

    fn slot(&mut self, leaf: &Type, slot: Slot) -> Option<()> {
        match (leaf, slot) {
            (Type::Int | Type::Byte | Type::Bool | Type::Char, Slot::Int) | (Type::Float, Slot::Float) => {
                Some(())
            }
            (Type::Str, _) => require(slot == Slot::STR),
            (Type::Generic(_), _) => require(slot.is_ref()),
            (Type::Host(_), Slot::Ref(ty)) => {
                let object = self.module.types.get(ty.index())?;
                require(object.kind == ObjectKind::Finalized && object.slots.is_empty())
            }
            (Type::Array(element), Slot::Ref(ty)) => {
                let object = self.module.types.get(ty.index())?;
                require(match **element {
                    Type::Byte | Type::Bool => object.kind == ObjectKind::Bytes,
                    Type::Generic(_) => matches!(object.kind, ObjectKind::Array | ObjectKind::Bytes),
                    _ => object.kind == ObjectKind::Array,
                })?;
                self.elements(leaf, &flattened([&**element]), object)
            }
            (Type::Map(key, value), Slot::Ref(ty)) => {
                let object = self.module.types.get(ty.index())?;
                require(object.kind == ObjectKind::Map)?;
                self.elements(leaf, &flattened([&Type::Int, key, value]), object)
            }
            _ => None,
        }
    }

    /// A type parameter inside a collection has any number of slots, but the same wherever that type occurs.
    fn elements(&mut self, collection: &Type, leaves: &[&Type], object: &'m ObjectType) -> Option<()> {
        let Some(fixed) = leaves.iter().position(|leaf| matches!(leaf, Type::Generic(_))) else {
            return self.slots(leaves, &object.slots);
        };
        self.slots(&leaves[..fixed], object.slots.get(..fixed)?)?;
        match self.bindings.iter().find(|(ty, _)| ty == collection) {
            Some((_, bound)) => require(std::ptr::eq(*bound, object)),
            None => {
                self.bindings.push((collection.clone(), object));
                Some(())
            }
        }
    }
}
