//! Zyn's instruction set, verifier, bundle format and disassembler.
//!
//! A value is a run of 64-bit *slots*, each an integer, a float or a reference. Registers, globals,
//! fields and array elements all hold slots, and nothing at run time says which kind: the verifier
//! proves it. Any reference may be null; reaching through null is a panic.
#![deny(unsafe_code)]

pub mod build;
mod bundle;
mod disassemble;
mod field;
mod instruction;
mod metering;
mod module;
mod operators;
pub mod placement;
mod verify;
mod writes;

pub use bundle::{DecodeError, FORMAT_VERSION, MAGIC, decode, decode_file, encode};
pub use disassemble::{disassemble, disassemble_function, printable};
pub use instruction::{Instr, Label, Operand, Place, Reg};
pub use module::{
    Constant, ConstantId, Exported, Function, FunctionId, GlobalId, Import, ImportId, Memory, Module,
    ObjectKind, ObjectType, Param, Passing, Selector, SelectorId, Signature, Site, SiteId, Slot, TextId,
    TypeId,
};
pub use operators::{Condition, Fault, FloatOp, IntOp, UnaryOp};
pub use placement::Placement;
pub use verify::{
    Addition, Extent, FunctionStates, Item, Loan, MAX_REGISTERS, MAX_SLOTS, Reason, RefType, RegState,
    Registers, VerifiedModule, VerifyError, verify,
};
pub use writes::Writes;
