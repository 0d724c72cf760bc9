//! Threaded code: the cells that handlers read, and the names by which the translator asks for them.

use zyn_bytecode::FunctionId;

use crate::dispatch::Handler;

/// One step. Registers are byte offsets from the frame pointer.
#[repr(C, align(32))]
pub struct Cell {
    /// Runs this step, and perhaps some of those after it.
    pub handler: Handler,
    pub operands: Operands,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Operands {
    /// The register that gets the result.
    pub dst: u32,
    /// The register of a [`Via::Reg`] source.
    pub reg: u32,
    /// The value of a [`Via::Imm`] source, or the register of a [`Via::Reg2`] one.
    pub imm: u64,
    /// The action's own: a jump target, an offset, a stride.
    pub extra: u64,
}

/// Where a step finds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Nothing,
    Reg,
    /// The second register of a step that reads two.
    Reg2,
    Imm,
    /// The last integer or reference result.
    Acc,
    /// The last float result.
    FloatAcc,
}

/// What a step does. The action of the same name says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Move,
    Int,
    Float,
    Unary,
    Compare,
    ByConstant,

    Global,
    Field,
    Element,
    Append,
    Load,
    Store,
    Fetch,
    Replace,
    Take,
    LoadUnique,
    Len,
    Shorten,
    Truncate,

    Retain,
    Release,
    Tally,
    Barrier,
    MakeUnique,
    Cast,
    Allocate,
    AllocateSlowly,
    Adopt,
    NewArray,

    Poll,
    Toll,
    Lap,
    Note,
    Jump,
    Branch,
    Switch,
    Call,
    CallMethod,
    CallNative,
    Translate,
    Expose,
    Return,
    ReturnNothing,
    Panic,
    Halt,
}

/// The variants of `Load` and `Store`. A `Word` is an integer or a reference; a store takes a float as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Word,
    Float,
    Byte,
}

/// The variants of `Element` and `Append`: the size of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Word,
    Byte,
    /// The bytes are in the cell.
    Other,
}

/// The variants of `ByConstant`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Division {
    Div,
    Rem,
    DivPowerOfTwo,
    RemPowerOfTwo,
}

/// A family, and one of its at most 16 variants: an operator, a condition or one of the enums above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub Family, pub u8);

impl From<Family> for Kind {
    fn from(family: Family) -> Kind {
        Kind(family, 0)
    }
}

/// All that selects the code of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub kind: Kind,
    pub a: Via,
    pub b: Via,
}

impl Opcode {
    /// Different for each opcode, and never zero.
    pub const fn number(self) -> u16 {
        let Kind(family, variant) = self.kind;
        assert!((family as u8) < 63 && variant < 16);
        (family as u16 + 1) << 10 | (variant as u16) << 6 | (self.a as u16) << 3 | self.b as u16
    }
}

/// A translated function. Handlers patch its cells through raw pointers, so nothing else reads them.
pub struct Code {
    pub function: FunctionId,
    pub cells: Vec<Cell>,
    /// The instruction that each cell came from.
    pub origins: Vec<u32>,
}
