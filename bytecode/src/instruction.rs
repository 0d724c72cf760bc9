//! The instruction set.
//!
//! A register that holds a reference either *owns* a count, *borrows* the object, or holds an
//! *immortal* (null or a constant). An operand that is *consumed* must be owned or immortal; an
//! owning register is unset by that. Every operand is read before any destination is written, and
//! a destination must not own anything by then.
//!
//! A borrow names the register that owns the root of its path, if any, and the places that the path
//! went through. It ends when that register is consumed, or at an instruction whose
//! [`Writes`](crate::Writes) overlap those places, unless it is the object that is written.
//! No instruction runs script code except a call: an object with a destructor is only queued when its last reference goes.
//!
//! Each instruction is described once, below: its fields, its number, its disassembly, and `Stops` if
//! the next instruction does not follow it. Bundles hold the number and then the fields in this order,
//! so neither may ever change.

use crate::field::instructions;
use crate::{
    Condition, ConstantId, FloatOp, FunctionId, GlobalId, ImportId, IntOp, SelectorId, TypeId, UnaryOp,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

/// The index of an instruction in the same function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    Null,
    Constant(ConstantId),
}

/// One slot of memory. Using it panics if its object is null or its index is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Global(GlobalId),
    Field { object: Reg, ty: TypeId, slot: u32 },
    Element { array: Reg, index: Operand, ty: TypeId, slot: u32 },
}

instructions! {
    /// Copies a scalar, a borrow or an immortal. An owned reference is consumed, and `dst` owns it.
    Move { dst: Reg as Written, src: Operand }
        = 1, "{dst}{src}";
    /// `dst` borrows the reference in `src`.
    Borrow { dst: Reg as Written, src: Reg }
        = 2, "{dst}borrow {src}";
    /// `dst` owns a new count of the reference in `src`.
    Retain { dst: Reg as Written, src: Reg }
        = 3, "{dst}retain {src}";
    /// Consumes `src`, and frees the object if that was its last count.
    Release { src: Reg }
        = 4, "release {src}";
    /// Consumes `src`. `dst` owns the same object if it is null, has an identity or has no other
    /// holder, and a shallow copy otherwise.
    MakeUnique { dst: Reg as Written, src: Operand }
        = 5, "{dst}make_unique {src}";
    /// `dst` borrows `src` as a `ty`. Null passes; an object of another type is a panic.
    Cast { dst: Reg as Written, src: Reg, ty: TypeId }
        = 6, "{dst}cast {src} as {ty}";

    Int { op: IntOp, dst: Reg as Written, a: Operand, b: Operand }
        = 7, "{dst}{op} {a}, {b}";
    Float { op: FloatOp, dst: Reg as Written, a: Operand, b: Operand }
        = 8, "{dst}{op} {a}, {b}";
    Unary { op: UnaryOp, dst: Reg as Written, src: Operand }
        = 9, "{dst}{op} {src}";
    /// `dst` is 1 if the condition holds, else 0.
    Compare { condition: Condition, dst: Reg as Written, a: Operand, b: Operand }
        = 10, "{dst}{condition} {a}, {b}";

    /// `dst` gets a scalar, or borrows a reference.
    Load { dst: Reg as Written, place: Place }
        = 11, "{dst}load {place}";
    /// Consumes `src` if it is a reference, and then releases the one that it replaced. Right after a `Load`
    /// of the same field and a `PanicIf` that is not null, it replaces nothing and so has no `Writes`.
    Store { place: Place, src: Operand }
        = 12, "store {place}, {src}";
    /// `dst` owns the reference that was in the place, which becomes null.
    Take { dst: Reg as Written, place: Place }
        = 13, "{dst}take {place}";
    /// Applies `MakeUnique` to the reference in the place, and `dst` borrows the outcome.
    LoadUnique { dst: Reg as Written, place: Place }
        = 14, "{dst}load_unique {place}";

    /// `dst` owns a new object with fields. Consumes the references among `fields`.
    New { dst: Reg as Written, ty: TypeId, fields: Box<[Operand]> }
        = 15, "{dst}new {ty}({fields})";
    /// `dst` owns a new, empty `Array`, `Bytes` or `Map` with room for `capacity` elements.
    NewArray { dst: Reg as Written, ty: TypeId, capacity: Operand }
        = 16, "{dst}new_array {ty}, {capacity}";
    /// The number of elements, or of bytes in a `Str`.
    Len { dst: Reg as Written, array: Reg, ty: TypeId }
        = 17, "{dst}len {array}:{ty}";
    /// Panics as an element access would.
    CheckIndex { array: Reg, index: Operand, ty: TypeId }
        = 18, "check_index {array}:{ty}[{index}]";
    /// Appends an element in place, and consumes the references among its slots.
    Push { array: Reg, ty: TypeId, slots: Box<[Operand]> }
        = 19, "push {array}:{ty}, ({slots})";
    /// Releases, in order, the elements from `len` on. A `len` outside the array changes nothing.
    Truncate { array: Reg, ty: TypeId, len: Operand }
        = 20, "truncate {array}:{ty}, {len}";

    Jump { target: Label }
        = 21, "jump {target}", Stops;
    /// Jumps if the condition holds.
    Branch { condition: Condition, a: Operand, b: Operand, target: Label }
        = 22, "if {condition} {a}, {b} jump {target}";
    /// Jumps to `targets[value - first]`, or to `otherwise` if there is none.
    Switch { value: Reg, first: i64, targets: Box<[Label]>, otherwise: Label }
        = 23, "switch {value} from {first} [{targets}] else {otherwise}", Stops;

    /// Consumes the arguments that the callee owns. The borrowed ones must outlast that, and the
    /// callee's writes.
    Call { function: FunctionId, args: Box<[Operand]>, results: Box<[Reg]> as Written }
        = 24, "{results}call {function}({args})";
    /// Like `Call`. The first argument is the borrowed receiver; it is a panic if it has no such method.
    CallMethod { selector: SelectorId, args: Box<[Operand]>, results: Box<[Reg]> as Written }
        = 25, "{results}call_method {selector}({args})";
    /// Like `Call`. It writes the elements of its `Mutated` arguments.
    CallImport { import: ImportId, args: Box<[Operand]>, results: Box<[Reg]> as Written }
        = 26, "{results}call_import {import}({args})";
    /// Consumes the references among `values`. No other register may own anything.
    Return { values: Box<[Operand]> }
        = 27, "return {values}", Stops;
    /// Ends the program with a `Str`. Each frame releases what it owns.
    Panic { message: Operand }
        = 28, "panic {message}", Stops;
    /// A `Panic` if the condition holds.
    PanicIf { condition: Condition, a: Operand, b: Operand, message: Operand }
        = 29, "if {condition} {a}, {b} panic {message}";
}
