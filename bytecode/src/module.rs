//! A whole program: its functions and the tables that their instructions index.

use crate::{Instr, Operand, Placement, Writes};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// Indexes [`Module::types`].
    TypeId,
    /// Indexes [`Module::functions`].
    FunctionId,
    /// Indexes [`Module::imports`].
    ImportId,
    /// Indexes [`Module::selectors`].
    SelectorId,
    /// Indexes [`Module::globals`].
    GlobalId,
    /// Indexes [`Module::constants`].
    ConstantId,
    /// Indexes [`Module::sites`].
    SiteId,
    /// Indexes [`Module::texts`].
    TextId,
}

impl TypeId {
    /// The first type of every module, and its only one of kind [`ObjectKind::Str`].
    pub const STR: TypeId = TypeId(0);
}

/// What one 64-bit word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Int,
    Float,
    /// Null, or an object of exactly this type.
    Ref(TypeId),
    /// Null, or an object of any type.
    Any,
}

impl Slot {
    pub const STR: Slot = Slot::Ref(TypeId::STR);

    pub const fn is_ref(self) -> bool {
        matches!(self, Slot::Ref(_) | Slot::Any)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    /// UTF-8 text. Its bytes read like the elements of `Bytes`; no instruction changes it.
    Str,
    /// Fields that behave as a value: making a shared one unique copies it.
    Record,
    /// Fields with an identity: never copied.
    Instance,
    /// An `Instance` that, when its last reference goes, is queued once for its destructor.
    Finalized,
    /// A growable run of elements, each of the type's slots.
    Array,
    /// An `Array` of one `Int` slot, of which only the low byte is stored.
    Bytes,
    /// An `Array` with a hash index beside it. The first slot of an element is an `Int`, its hash.
    Map,
}

impl ObjectKind {
    #[inline]
    pub const fn has_fields(self) -> bool {
        matches!(self, ObjectKind::Record | ObjectKind::Instance | ObjectKind::Finalized)
    }

    #[inline]
    pub const fn has_identity(self) -> bool {
        matches!(self, ObjectKind::Instance | ObjectKind::Finalized)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectType {
    pub name: String,
    pub kind: ObjectKind,
    /// The fields, or the slots of one element (`[Int]` for `Str` and `Bytes`). May be empty.
    pub slots: Vec<Slot>,
    /// Each function takes a borrowed reference to this type, then the selector's parameters.
    pub methods: Vec<(SelectorId, FunctionId)>,
}

/// Who holds the count of a reference argument. Scalars are always `Borrowed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    /// The caller keeps it alive until the call returns.
    Borrowed,
    /// The callee takes it over.
    Owned,
    /// Imports only: borrowed, and the callee may change its elements and its length in place.
    Mutated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub slot: Slot,
    pub passing: Passing,
}

/// References among the results are owned by the caller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Param>,
    pub results: Vec<Slot>,
}

/// A method that is looked up in the type of its receiver. Closures and destructors are methods too.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    pub name: String,
    /// Without the receiver.
    pub signature: Signature,
    /// Covers the writes of every function that implements it.
    pub writes: Writes,
}

/// A function of a plugin. A generic one is imported once for each signature in use.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub symbol: String,
    pub signature: Signature,
}

/// An immortal object, made when the module is loaded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Str(String),
    /// A `Record` without fields, such as a closure that captures nothing.
    Unit(TypeId),
    /// A `Record`, whose `len` is 1, or an `Array`, `Bytes` or `Map` of `len` elements. Its slots lie end
    /// to end, and are immediates or earlier constants. A map indexes the entries whose hash is not 0.
    Object {
        ty: TypeId,
        len: u32,
        slots: Vec<Operand>,
    },
}

impl Constant {
    pub const fn ty(&self) -> TypeId {
        match *self {
            Constant::Str(_) => TypeId::STR,
            Constant::Unit(ty) | Constant::Object { ty, .. } => ty,
        }
    }

    /// The constants that it holds.
    pub fn parts(&self) -> impl Iterator<Item = ConstantId> {
        let slots = if let Constant::Object { slots, .. } = self { &slots[..] } else { &[] };
        slots.iter().filter_map(|slot| if let Operand::Constant(id) = *slot { Some(id) } else { None })
    }

    pub fn renumber_parts(&mut self, mut number: impl FnMut(ConstantId) -> ConstantId) {
        let Constant::Object { slots, .. } = self else { return };
        for slot in slots {
            if let Operand::Constant(id) = slot {
                *id = number(*id);
            }
        }
    }
}

/// A place in the source, and the chain of inlined calls that led to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: TextId,
    pub file: TextId,
    pub line: u32,
    pub column: u32,
    /// Library code, which a trace leaves out.
    pub hidden: bool,
    /// The call that `function` was inlined at. Always an earlier site.
    pub caller: Option<SiteId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The parameters arrive in the first registers.
    pub signature: Signature,
    /// Covers every instruction, callees included.
    pub writes: Writes,
    pub registers: u32,
    pub code: Vec<Instr>,
    /// The site of each instruction that can panic or call, by rising instruction index.
    pub sites: Vec<(u32, SiteId)>,
}

impl Function {
    pub fn site_at(&self, instruction: u32) -> Option<SiteId> {
        self.sites.binary_search_by_key(&instruction, |site| site.0).ok().map(|found| self.sites[found].1)
    }
}

/// How instances are reclaimed. The code is the same for each, so any verified module is safe under any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    /// By their counts, and by a collector for cycles.
    #[default]
    Drop,
    /// By tracing. Instructions that would count them only say which registers are roots.
    Gc,
    /// As with `Drop`, after the compiler has checked that each has one owner.
    Owned,
}

/// A function that a host may call. Its options and results cross as they do for an import: a flag, and then
/// the slots of each case.
#[derive(Clone, Debug, PartialEq)]
pub struct Exported {
    pub name: String,
    /// Such as `def(str, Array<i64>) -> Option<f64>`. A host trusts only the function's signature.
    pub ty: String,
    pub function: FunctionId,
}

impl Exported {
    /// Takes and returns nothing. After a stop it runs the destructors that are due, and unsets the globals
    /// that were left incomplete.
    pub const RECOVER: &str = "<recover>";
}

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub memory: Memory,
    pub types: Vec<ObjectType>,
    pub functions: Vec<Function>,
    pub imports: Vec<Import>,
    pub selectors: Vec<Selector>,
    /// All start as zero or null.
    pub globals: Vec<Slot>,
    pub constants: Vec<Constant>,
    pub sites: Vec<Site>,
    pub texts: Vec<String>,
    /// If there are any, the entry leaves the globals for them, and the cleanup ends the program.
    pub exports: Vec<Exported>,
    /// Takes nothing and returns one `Int`, the exit status.
    pub entry: FunctionId,
    /// Takes and returns nothing. It runs the destructors that a panic left queued, and those of globals.
    pub cleanup: Option<FunctionId>,
    pub placement: Placement,
}
