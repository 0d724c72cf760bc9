//! A whole program in the intermediate form.

use std::ops::Range;
use std::rc::Rc;

use zyn_bytecode::{
    Constant, FunctionId, GlobalId, Import, ImportId, Memory, ObjectType, Operand, Selector, SelectorId,
    Slot, TypeId,
};
use zyn_source::Span;

use super::{Const, Function, Location, Op};
use crate::Purpose;

/// Indexes [`Unit::origins`]. The default is [`Origin::Generated`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OriginId(pub u32);

/// Where an instruction came from. Inlining adds one node however long the chains are.
#[derive(Clone, Debug)]
pub enum Origin {
    Generated,
    Source { span: Span, function: Rc<str> },
    Inlined { inner: OriginId, call: OriginId },
}

/// A reference in a `mut` argument. It is moved out for the call unless `callee` can reach `guard`,
/// the global or field that its path last went through.
#[derive(Clone, Copy, Debug)]
pub struct Loan {
    pub guard: Location,
    pub callee: Op,
    /// Each instance has one owner and no `Weak` or destructor, and no other argument could lead to one.
    pub is_alone: bool,
}

/// A global that says whether another has been set yet. Functions test it before they use the other.
#[derive(Clone, Copy, Debug)]
pub struct SetFlag {
    pub flag: GlobalId,
    /// How many of [`Unit::top_level_calls`] run before it is raised.
    pub calls_before: usize,
}

/// An expression that is evaluated while compiling. Its `Op::Constant` gives its value, and before that,
/// unless it is required, a flag that says whether there is one.
#[derive(Clone, Copy, Debug)]
pub struct ConstantSite {
    pub thunk: FunctionId,
    /// Has the slots of its value.
    pub record: TypeId,
    pub span: Span,
    pub is_required: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The first is the entry.
    pub functions: Vec<Function>,
    pub types: Vec<ObjectType>,
    pub purpose: Purpose,
    pub memory: Memory,
    /// Functions that the host calls, beside the entry and the cleanup. Emission gives them their new numbers.
    pub roots: Vec<FunctionId>,
    /// The name and the type of each root, for [`Purpose::Embed`].
    pub exports: Vec<(String, String)>,
    pub imports: Vec<Import>,
    pub impure_imports: Vec<ImportId>,
    pub constant_sites: Vec<ConstantSite>,
    pub selectors: Vec<Selector>,
    pub globals: Vec<Slot>,
    pub constants: Vec<Constant>,
    pub origins: Vec<Origin>,
    /// Present exactly if the program has destructors or weak references, and so times its drops.
    pub cleanup: Option<FunctionId>,
    /// It is an entry of a session: code that it cannot see shares its globals and objects, and runs as
    /// their methods. It may also be stopped at any point, and those must then be up to date.
    pub is_open: bool,
    /// In an open unit, the globals that may be moved out for a call, each run with its flag first.
    pub lent_globals: Vec<Range<GlobalId>>,
    /// Those that code other than its entry lends, which may still run in a later entry.
    pub lent_later: Vec<Range<GlobalId>>,
    pub placement: super::Placement,
    pub loans: Vec<Loan>,
    pub set_flags: Vec<SetFlag>,
    /// In the order of the source.
    pub top_level_calls: Vec<Op>,
}

impl Unit {
    pub const ENTRY: FunctionId = FunctionId(0);

    /// Whether code may run after a stop, and find the globals as that left them.
    pub fn outlives_stops(&self) -> bool {
        self.is_open || self.purpose == Purpose::Embed
    }

    pub fn new_origin(&mut self, origin: Origin) -> OriginId {
        self.origins.push(origin);
        OriginId(self.origins.len() as u32 - 1)
    }

    /// A slot of a constant object.
    pub fn immediate(&self, slot: Operand) -> Const {
        match slot {
            Operand::Int(int) => Const::Int(int),
            Operand::Float(bits) => Const::Float(bits),
            Operand::Constant(id) => Const::Object(id, Slot::Ref(self.constants[id.index()].ty())),
            Operand::Null | Operand::Reg(_) => Const::Null,
        }
    }

    pub fn may_have_fields(&self, slot: Slot) -> bool {
        slot == Slot::Any || matches!(slot, Slot::Ref(ty) if self.types[ty.index()].kind.has_fields())
    }

    pub fn method(&self, ty: TypeId, selector: SelectorId) -> Option<FunctionId> {
        self.types[ty.index()].methods.iter().find(|method| method.0 == selector).map(|method| method.1)
    }
}
