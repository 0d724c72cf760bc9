//! The order of each struct's fields in a bundle, and the number of each enum's variants.
//!
//! They are spelt out so that reordering a declaration cannot change the format, and adding to one
//! does not compile until it has a place here. Instructions are numbered where they are described.

use super::wire::narrow;
use super::{DecodeError, Decoded, Reader, Wire};
use crate::placement::{ArrayName, Declaration, Heap, Placement, Region, Stack, Storage};
use crate::{
    Condition, Constant, ConstantId, Exported, FloatOp, Function, FunctionId, GlobalId, Import, ImportId,
    IntOp, Label, ObjectKind, ObjectType, Operand, Param, Passing, Place, Reg, Selector, SelectorId,
    Signature, Site, SiteId, Slot, TextId, TypeId, UnaryOp, Writes,
};

macro_rules! structs {
    ($($type:ident { $($field:tt),* })*) => {$(
        impl Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            fn read(input: &mut Reader) -> Decoded<$type> {
                Ok($type { $($field: input.read()?),* })
            }
        }
    )*};
}

structs! {
    TypeId { 0 }
    FunctionId { 0 }
    ImportId { 0 }
    SelectorId { 0 }
    GlobalId { 0 }
    ConstantId { 0 }
    SiteId { 0 }
    TextId { 0 }
    Reg { 0 }
    Label { 0 }
    Writes { 0 }

    ObjectType { name, kind, slots, methods }
    Param { slot, passing }
    Signature { params, results }
    Selector { name, signature, writes }
    Import { symbol, signature }
    Exported { name, ty, function }
    Site { function, file, line, column, hidden, caller }
    Function { name, signature, writes, registers, code, sites }

    Placement { heaps, stack, declarations, array_names }
    Region { block, block_size, start, end }
    Heap { name, is_public, regions, site }
    Stack { regions, site }
    Declaration { name, storage, is_array, globals, site }
    ArrayName { name, site, constant }
}

/// A variant is its number and then its fields.
macro_rules! enums {
    ($(
        $type:ident as $what:literal {
            $($variant:ident $(($value:ident))? $({ $($field:ident),* })? = $number:literal),*
        }
    )*) => {$(
        impl Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                match self {$(
                    $type::$variant $(($value))? $({ $($field),* })? => {
                        u32::write(&$number, out);
                        $($value.write(out);)?
                        $($($field.write(out);)*)?
                    }
                )*}
            }

            #[deny(unreachable_patterns)]
            fn read(input: &mut Reader) -> Decoded<$type> {
                Ok(match input.read::<u32>()? {
                    $($number => {
                        $(let $value = input.read()?;)?
                        $type::$variant $(($value))? $({ $($field: input.read()?),* })?
                    })*
                    number => return Err(DecodeError::unknown($what, number)),
                })
            }
        }
    )*};
}

enums! {
    Slot as "kind of slot" { Int = 0, Float = 1, Ref(ty) = 2, Any = 3 }
    ObjectKind as "kind of object" {
        Str = 0, Record = 1, Instance = 2, Finalized = 3, Array = 4, Bytes = 5, Map = 6
    }
    Storage as "kind of storage" { Planned = 0, Internal = 1, External(heap) = 2 }
    Passing as "way of passing" { Borrowed = 0, Owned = 1, Mutated = 2 }
    Constant as "kind of constant" { Str(text) = 0, Unit(ty) = 1, Object { ty, len, slots } = 2 }
    Place as "kind of place" {
        Global(global) = 0, Field { object, ty, slot } = 1, Element { array, index, ty, slot } = 2
    }
    IntOp as "integer operator" {
        Add = 0, Sub = 1, Mul = 2, Div = 3, Rem = 4, Shl = 5, Shr = 6, WrappingAdd = 7, WrappingSub = 8,
        WrappingMul = 9, And = 10, Or = 11, Xor = 12, Min = 13, Max = 14
    }
    FloatOp as "float operator" { Add = 0, Sub = 1, Mul = 2, Div = 3, Rem = 4 }
    UnaryOp as "unary operator" {
        IntNeg = 0, IntAbs = 1, CountOnes = 2, CheckByte = 3, IntToFloat = 4, FloatToInt = 5, FloatNeg = 6,
        FloatAbs = 7, Sqrt = 8, Floor = 9, Ceil = 10
    }
    Condition as "condition" {
        IntEq = 0, IntNe = 1, IntLt = 2, IntLe = 3, FloatEq = 4, FloatNe = 5, FloatLt = 6, FloatLe = 7,
        FloatNotLt = 8, FloatNotLe = 9, RefEq = 10, RefNe = 11
    }
}

const NULL: u64 = 0;
const INT: u64 = 1;
const FLOAT: u64 = 2;
const CONSTANT: u64 = 3;
/// Registers are numbered on from the kinds of operand, so that most take one byte.
const FIRST_REGISTER: u64 = 8;

impl Wire for Operand {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Operand::Null => NULL.write(out),
            Operand::Int(value) => (INT, value).write(out),
            Operand::Float(bits) => {
                FLOAT.write(out);
                out.extend(bits.to_le_bytes());
            }
            Operand::Constant(id) => (CONSTANT, id).write(out),
            Operand::Reg(reg) => (FIRST_REGISTER + u64::from(reg.0)).write(out),
        }
    }

    fn read(input: &mut Reader) -> Decoded<Operand> {
        Ok(match input.read()? {
            NULL => Operand::Null,
            INT => Operand::Int(input.read()?),
            FLOAT => Operand::Float(u64::from_le_bytes(input.fixed()?)),
            CONSTANT => Operand::Constant(input.read()?),
            number @ FIRST_REGISTER.. => Operand::Reg(Reg(narrow(number - FIRST_REGISTER)?)),
            number => return Err(DecodeError::unknown("kind of operand", number)),
        })
    }
}
