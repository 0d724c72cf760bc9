//! The operations. Most mirror a bytecode instruction, whose documentation applies.

use zyn_bytecode::{
    Condition, FloatOp, FunctionId, GlobalId, ImportId, IntOp, SelectorId, TypeId, UnaryOp, Writes,
};

use super::Var;

/// A slot of memory. Its operands come first: none, the object, or the array and the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Global(GlobalId),
    Field(TypeId, u32),
    /// Always follows a `CheckIndex`, so an unused load can go.
    Element(TypeId, u32),
}

impl Location {
    pub fn operand_count(self) -> usize {
        match self {
            Location::Global(_) => 0,
            Location::Field(..) => 1,
            Location::Element(..) => 2,
        }
    }

    /// The location `slots` further on in the same value.
    pub fn plus(self, slots: usize) -> Location {
        let slots = slots as u32;
        match self {
            Location::Global(global) => Location::Global(GlobalId(global.0 + slots)),
            Location::Field(ty, slot) => Location::Field(ty, slot + slots),
            Location::Element(ty, slot) => Location::Element(ty, slot + slots),
        }
    }

    pub fn bit(self) -> Writes {
        match self {
            Location::Global(global) => Writes::global(global),
            Location::Field(ty, slot) => Writes::field(ty, slot),
            Location::Element(ty, _) => Writes::elements(ty),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Int(IntOp),
    Float(FloatOp),
    Unary(UnaryOp),
    Compare(Condition),

    Load(Location),
    Store(Location),
    Take(Location),
    LoadUnique(Location),
    MakeUnique,
    Cast(TypeId),
    New(TypeId),
    NewArray(TypeId),
    Len(TypeId),
    CheckIndex(TypeId),
    Push(TypeId),
    Truncate(TypeId),

    Call(FunctionId),
    CallMethod(SelectorId),
    CallImport(ImportId),
    /// Two operands to test, and the message.
    PanicIf(Condition),

    /// Does nothing, but its operands may not be freed before it. This times destructors.
    KeepAlive,
    /// A `Take` or a `Load`, as [`super::Unit::loans`] will decide once effects are known.
    Lend(Location, u32),
    /// Stands for one of [`super::Unit::constant_sites`] until that has been evaluated.
    Constant(u32),
    /// A `Store` to a field that holds null, which ends no borrow. Only the last pass makes it.
    Fill(Location),
    /// Only while a generator is being lowered.
    Yield,
    /// Variables exist only between a pass that makes them and the conversion to SSA.
    Get(Var),
    Set(Var),
    /// Only during `emit`. Without a result, the operand itself turns from borrowed to owned.
    Retain,
    Release,
}

impl Op {
    pub fn is_script_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::CallMethod(_))
    }

    pub fn written_location(self) -> Option<Location> {
        match self {
            Op::Store(location)
            | Op::Fill(location)
            | Op::Take(location)
            | Op::LoadUnique(location)
            | Op::Lend(location, _) => Some(location),
            _ => None,
        }
    }

    pub fn location(self) -> Option<Location> {
        match self {
            Op::Load(location) => Some(location),
            _ => self.written_location(),
        }
    }
}
