//! The instruction set.
//!
//! A register that holds a reference either *owns* a count, *borrows* the object, or holds an
//! *immortal* (null or a constant). An operand that is *consumed* must be owned or immortal; an
//! owning register is unset by that. Every operand is read before any destination is written, and
//! a destination must not own anything by then.
//!
//! A borrow names the register that owns the root of its path, if any, and the places that the path
//! went through. It ends when that register is consumed, or at an instruction whose
//! [`Writes`](crate::Writes) overlap those places. No instruction runs script code except a call:
//! an object with a destructor is only queued when its last reference goes.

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

#[derive(Clone, Debug, PartialEq)]
pub enum Instr {
    /// Copies a scalar, a borrow or an immortal. An owned reference is consumed, and `dst` owns it.
    Move {
        dst: Reg,
        src: Operand,
    },
    /// `dst` borrows the reference in `src`.
    Borrow {
        dst: Reg,
        src: Reg,
    },
    /// `dst` owns a new count of the reference in `src`.
    Retain {
        dst: Reg,
        src: Reg,
    },
    /// Consumes `src`, and frees the object if that was its last count.
    Release {
        src: Reg,
    },
    /// Consumes `src`. `dst` owns the same object if it is null, has an identity or has no other
    /// holder, and a shallow copy otherwise.
    MakeUnique {
        dst: Reg,
        src: Operand,
    },
    /// `dst` borrows `src` as a `ty`. Null passes; an object of another type is a panic.
    Cast {
        dst: Reg,
        src: Reg,
        ty: TypeId,
    },

    Int {
        op: IntOp,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    Float {
        op: FloatOp,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    Unary {
        op: UnaryOp,
        dst: Reg,
        src: Operand,
    },
    /// `dst` is 1 if the condition holds, else 0.
    Compare {
        condition: Condition,
        dst: Reg,
        a: Operand,
        b: Operand,
    },

    /// `dst` gets a scalar, or borrows a reference.
    Load {
        dst: Reg,
        place: Place,
    },
    /// Consumes `src` if it is a reference, and then releases the one that it replaced.
    Store {
        place: Place,
        src: Operand,
    },
    /// `dst` owns the reference that was in the place, which becomes null.
    Take {
        dst: Reg,
        place: Place,
    },
    /// Applies `MakeUnique` to the reference in the place, and `dst` borrows the outcome. A borrowed
    /// object of the place must outlast this write.
    LoadUnique {
        dst: Reg,
        place: Place,
    },

    /// `dst` owns a new object with fields. Consumes the references among `fields`.
    New {
        dst: Reg,
        ty: TypeId,
        fields: Box<[Operand]>,
    },
    /// `dst` owns a new, empty `Array`, `Bytes` or `Map` with room for `capacity` elements.
    NewArray {
        dst: Reg,
        ty: TypeId,
        capacity: Operand,
    },
    /// The number of elements, or of bytes in a `Str`.
    Len {
        dst: Reg,
        array: Reg,
        ty: TypeId,
    },
    /// Panics as an element access would.
    CheckIndex {
        array: Reg,
        index: Operand,
        ty: TypeId,
    },
    /// Appends an element in place, and consumes the references among its slots.
    Push {
        array: Reg,
        ty: TypeId,
        slots: Box<[Operand]>,
    },
    /// Releases, in order, the elements from `len` on. A `len` outside the array changes nothing.
    Truncate {
        array: Reg,
        ty: TypeId,
        len: Operand,
    },

    Jump {
        target: Label,
    },
    /// Jumps if the condition holds.
    Branch {
        condition: Condition,
        a: Operand,
        b: Operand,
        target: Label,
    },
    /// Jumps to `targets[value - first]`, or to `otherwise` if there is none.
    Switch {
        value: Reg,
        first: i64,
        targets: Box<[Label]>,
        otherwise: Label,
    },

    /// Consumes the arguments that the callee owns. The borrowed ones must outlast that, and the
    /// callee's writes.
    Call {
        function: FunctionId,
        args: Box<[Operand]>,
        results: Box<[Reg]>,
    },
    /// Like `Call`. The first argument is the borrowed receiver; it is a panic if it has no such method.
    CallMethod {
        selector: SelectorId,
        args: Box<[Operand]>,
        results: Box<[Reg]>,
    },
    /// Like `Call`. It writes the elements of its `Mutated` arguments.
    CallImport {
        import: ImportId,
        args: Box<[Operand]>,
        results: Box<[Reg]>,
    },
    /// Consumes the references among `values`. No other register may own anything.
    Return {
        values: Box<[Operand]>,
    },
    /// Ends the program with a `Str`. Each frame releases what it owns.
    Panic {
        message: Operand,
    },
    /// A `Panic` if the condition holds.
    PanicIf {
        condition: Condition,
        a: Operand,
        b: Operand,
        message: Operand,
    },
}
