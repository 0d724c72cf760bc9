//! Why a module was refused, and where.

use std::fmt;

use super::{MAX_REGISTERS, MAX_SLOTS, RegState};
use crate::disassemble::printable;
use crate::{
    ConstantId, FunctionId, GlobalId, ImportId, Label, Module, Reg, SelectorId, SiteId, Slot, TextId, TypeId,
    Writes,
};

/// An entry of one of a module's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Type(TypeId),
    Function(FunctionId),
    Import(ImportId),
    Selector(SelectorId),
    Global(GlobalId),
    Constant(ConstantId),
    Site(SiteId),
    Text(TextId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Missing(Item),
    StrType,
    SlotShape,
    TooManySlots,
    Passing,
    DuplicateMethod(SelectorId),
    MethodSignature(SelectorId),
    MethodWrites(SelectorId),
    UnitConstant,
    ObjectConstant,
    CallerOrder,
    EntrySignature,
    CleanupSignature,
    Placement,
    SiteOrder,
    TooManyRegisters,
    TooComplex,
    NoRegister(Reg),
    NoLabel(Label),
    FallsOffEnd,
    Count { expected: usize, found: usize },
    DuplicateResult(Reg),
    WrongKind(TypeId),
    NoSlot(TypeId, u32),
    WritesStr,
    ScalarPlace,
    Unset(Reg),
    Mismatch { expected: Slot, found: RegState },
    NotOwned(Reg),
    ConsumedTwice(Reg),
    BorrowEnds(Reg),
    UndeclaredWrites(Writes),
    Overwritten(Reg),
    LeakAtReturn(Reg),
    LeakAtJoin(Reg),
}

/// The first fault found in a module.
pub struct VerifyError {
    /// The table entry at fault.
    pub item: Item,
    /// The index of the instruction at fault, if `item` is a function and the fault is in its code.
    pub instruction: Option<u32>,
    pub reason: Reason,
    /// The module, handed back so that it can be shown.
    pub module: Box<Module>,
}

impl VerifyError {
    pub fn function(&self) -> Option<FunctionId> {
        match self.item {
            Item::Function(id) => Some(id),
            _ => None,
        }
    }
}

impl std::error::Error for VerifyError {}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let module = &self.module;
        let name = match self.item {
            Item::Type(id) => module.types.get(id.index()).map(|ty| &ty.name),
            Item::Function(id) => module.functions.get(id.index()).map(|function| &function.name),
            Item::Import(id) => module.imports.get(id.index()).map(|import| &import.symbol),
            Item::Selector(id) => module.selectors.get(id.index()).map(|selector| &selector.name),
            _ => None,
        };
        write!(f, "{}", self.item)?;
        if let Some(name) = name {
            write!(f, " `{}`", printable(name))?;
        }
        if let Some(index) = self.instruction {
            write!(f, ", instruction {index}")?;
        }
        write!(f, ": {}", self.reason)
    }
}

/// The message and the listing, which is what a failed `unwrap` should print.
impl fmt::Debug for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self}\n{}", self.listing())
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (table, index) = match *self {
            Item::Type(id) => ("type", id.0),
            Item::Function(id) => ("function", id.0),
            Item::Import(id) => ("import", id.0),
            Item::Selector(id) => ("selector", id.0),
            Item::Global(id) => ("global", id.0),
            Item::Constant(id) => ("constant", id.0),
            Item::Site(id) => ("site", id.0),
            Item::Text(id) => ("text", id.0),
        };
        write!(f, "{table} {index}")
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use Reason::*;
        match *self {
            Missing(item) => write!(f, "there is no {item}"),
            StrType => write!(f, "type 0, and no other, must be the string type"),
            SlotShape => write!(f, "its slots do not suit its kind"),
            TooManySlots => write!(f, "it has more than {MAX_SLOTS} slots"),
            Passing => write!(f, "only a reference can be owned, and only an import's array or map mutated"),
            DuplicateMethod(id) => write!(f, "it has two methods for selector {}", id.0),
            MethodSignature(id) => write!(f, "its method does not have the signature of selector {}", id.0),
            MethodWrites(id) => write!(f, "its method writes more than selector {} declares", id.0),
            UnitConstant => write!(f, "its type is not a record without fields"),
            ObjectConstant => {
                write!(f, "its slots are not immediates and earlier constants that fit a value of its type")
            }
            CallerOrder => write!(f, "its caller is not an earlier site"),
            EntrySignature => write!(f, "the entry must take nothing and return one integer"),
            CleanupSignature => write!(f, "the cleanup must take and return nothing"),
            Placement => write!(f, "its placement in the blocks of a processor is not a valid one"),
            SiteOrder => write!(f, "its sites do not name instructions in rising order"),
            TooManyRegisters => write!(f, "it has more than {MAX_REGISTERS} registers"),
            TooComplex => write!(f, "it takes too long to verify for its size"),
            NoRegister(reg) => write!(f, "r{} is beyond the function's registers", reg.0),
            NoLabel(label) => write!(f, "there is no instruction {} to jump to", label.0),
            FallsOffEnd => write!(f, "the code runs past its end"),
            Count { expected, found } => write!(f, "expected {expected} values, found {found}"),
            DuplicateResult(reg) => write!(f, "r{} receives two results", reg.0),
            WrongKind(ty) => write!(f, "type {} is of the wrong kind for this instruction", ty.0),
            NoSlot(ty, slot) => write!(f, "type {} has no slot {slot}", ty.0),
            WritesStr => write!(f, "no instruction may make or change a string"),
            ScalarPlace => write!(f, "the place does not hold a reference"),
            Unset(reg) => write!(f, "r{} is unset, consumed, or a borrow that has ended", reg.0),
            Mismatch { expected: Slot::Any, found } => write!(f, "expected a reference, found {found}"),
            Mismatch { expected, found } => {
                write!(f, "expected {}, found {found}", RegState::of(expected, None))
            }
            NotOwned(reg) => write!(f, "r{} is consumed but only borrowed", reg.0),
            ConsumedTwice(reg) => write!(f, "r{} is consumed twice", reg.0),
            BorrowEnds(reg) => write!(f, "the instruction borrows r{} and may also free it", reg.0),
            UndeclaredWrites(writes) => write!(f, "the function does not declare the writes {:#x}", writes.0),
            Overwritten(reg) => write!(f, "r{} is overwritten while it owns a reference", reg.0),
            LeakAtReturn(reg) => write!(f, "r{} still owns a reference at the return", reg.0),
            LeakAtJoin(reg) => {
                write!(f, "r{} owns a reference on only some of the paths that meet here", reg.0)
            }
        }
    }
}
