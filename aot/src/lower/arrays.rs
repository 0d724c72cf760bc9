//! Strings, arrays and maps. A register's length and data pointer stay in variables for as long as the
//! plan says that they are current.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use zyn_bytecode::{ObjectKind, Operand, Reg, TypeId};
use zyn_native::abi::{Helper, Word};
use zyn_runtime::{Failure, SMALL_BYTES, Sequence, Shape};

use super::objects::Location;
use super::{Lowering, MEMORY, Part};
use crate::plan::Facts;

const LEN: i32 = offset_of!(Sequence, len) as i32;
const CAPACITY: i32 = offset_of!(Sequence, capacity) as i32;
const DATA: i32 = offset_of!(Sequence, data) as i32;

impl Lowering<'_> {
    fn holds_bytes(&self, ty: TypeId) -> bool {
        matches!(self.module.types[ty.index()].kind, ObjectKind::Str | ObjectKind::Bytes)
    }

    fn stride(&self, ty: TypeId) -> i64 {
        if self.holds_bytes(ty) { 1 } else { self.module.types[ty.index()].slots.len() as i64 * 8 }
    }

    fn read_len(&mut self, reg: Reg, array: Value, ty: TypeId) -> Value {
        let len = self.b.ins().load(I64, MEMORY, array, LEN);
        if self.stride(ty) > 0 {
            self.out.lengths.push(len);
        }
        self.define(reg, Part::Len, len);
        len
    }

    pub(super) fn read_data(&mut self, reg: Reg, array: Value) -> Value {
        let data = self.b.ins().load(I64, MEMORY, array, DATA);
        self.define(reg, Part::Data, data);
        data
    }

    /// Reads what the current instruction expects to be in variables and is not.
    pub(super) fn preload(&mut self, known: Facts, wanted: Facts) {
        let (lens, pointers) = (wanted.len & !known.len, wanted.data & !known.data);
        for reg in self.plan.tracker.registers(lens | pointers) {
            let ty = self.known(reg).ty.expect("only a sequence is preloaded");
            let mut array = self.get(reg, Part::Word);
            if !self.is_in(known.non_null, reg) {
                let empty = self.table_word(Word::EmptySequence);
                array = self.b.ins().select(array, array, empty);
            }
            if self.is_in(lens, reg) {
                self.read_len(reg, array, ty);
            }
            if self.is_in(pointers, reg) {
                self.read_data(reg, array);
            }
        }
    }

    /// The length of a sequence that must not be null.
    pub(super) fn checked_len(&mut self, reg: Reg, ty: TypeId) -> Value {
        let array = self.object(reg);
        if self.is_in(self.facts.len, reg) { self.get(reg, Part::Len) } else { self.read_len(reg, array, ty) }
    }

    /// The sequence has been found not to be null.
    fn data(&mut self, reg: Reg) -> Value {
        if self.is_in(self.facts.data, reg) {
            return self.get(reg, Part::Data);
        }
        let array = self.get(reg, Part::Word);
        self.read_data(reg, array)
    }

    /// No index fits the length that is kept for null, so that needs no check of its own.
    pub(super) fn checked_index(&mut self, reg: Reg, index: Operand, ty: TypeId) -> Value {
        let len = if self.is_in(self.facts.len, reg) {
            self.get(reg, Part::Len)
        } else {
            self.checked_len(reg, ty)
        };
        let (index, array) = (self.operand(index), self.get(reg, Part::Word));
        let is_outside = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, len);
        self.fail_if(is_outside, Failure::OutOfRange, &[index, array]);
        index
    }

    pub(super) fn checked_element(&mut self, reg: Reg, index: Operand, ty: TypeId) -> Value {
        let index = self.checked_index(reg, index, ty);
        let data = self.data(reg);
        self.element(data, index, ty)
    }

    fn element(&mut self, data: Value, index: Value, ty: TypeId) -> Value {
        let distance = match self.stride(ty) {
            1 => index,
            stride if stride.count_ones() == 1 => self.b.ins().ishl_imm_u(index, i64::from(stride.ilog2())),
            stride => self.b.ins().imul_imm_s(index, stride),
        };
        self.b.ins().iadd(data, distance)
    }

    pub(super) fn element_slot(&self, element: Value, ty: TypeId, slot: usize) -> Location {
        let (offset, slot) = (slot as i32 * 8, self.module.types[ty.index()].slots[slot]);
        Location { base: element, offset, slot, is_byte: self.holds_bytes(ty) }
    }

    /// That of an array which is one block of a free list, if the code should take that itself.
    fn small_shape(&self, ty: TypeId, capacity: Operand) -> Option<Shape> {
        let (Operand::Int(capacity), kind) = (capacity, self.module.types[ty.index()].kind) else {
            return None;
        };
        let capacity =
            usize::try_from(capacity).ok().filter(|_| kind != ObjectKind::Map && self.allocates_inline())?;
        let shape = Shape::of(kind, self.stride(ty) as usize, capacity).ok()?;
        (shape.block <= SMALL_BYTES && shape.capacity >= capacity).then_some(shape)
    }

    pub(super) fn new_array(&mut self, dst: Reg, ty: TypeId, capacity: Operand) {
        let allocate = |this: &mut Self| {
            let (ty, capacity) = (this.int_constant(ty.0.into()), this.operand(capacity));
            this.fail_when(capacity, IntCC::SignedLessThan, 0, Failure::NegativeCapacity);
            let array = this.call_helper(Helper::NewArray, &[ty, capacity]);
            this.fail_when(array, IntCC::Equal, 0, Failure::OutOfMemory);
            array
        };
        let array = match self.small_shape(ty, capacity) {
            None => allocate(self),
            Some(shape) => {
                let array = self.take_block(ty, shape.block as i32, allocate);
                let (len, capacity) = (self.int_constant(0), self.int_constant(shape.capacity as i64));
                let data = self.b.ins().iadd_imm_s(array, size_of::<Sequence>() as i64);
                for (value, offset) in [(len, LEN), (capacity, CAPACITY), (data, DATA)] {
                    self.b.ins().store(MEMORY, value, array, offset);
                }
                array
            }
        };
        self.set(dst, array);
        let len = self.int_constant(0);
        self.define(dst, Part::Len, len);
    }

    pub(super) fn push(&mut self, reg: Reg, ty: TypeId, slots: &[Operand]) {
        let (len, array) = (self.checked_len(reg, ty), self.get(reg, Part::Word));
        let grow = |this: &mut Self| {
            let has_room = this.call_helper(Helper::Grow, &[array]);
            this.fail_when(has_room, IntCC::Equal, 0, Failure::OutOfMemory);
            if this.is_in(this.facts.data, reg) {
                this.read_data(reg, array);
            }
        };
        if self.is_compact() {
            grow(self);
        } else {
            let (capacity, roomy) = (self.b.ins().load(I64, MEMORY, array, CAPACITY), self.new_block());
            let is_full = self.b.ins().icmp(IntCC::Equal, len, capacity);
            self.leave_unless(is_full, roomy);
            self.rarely(grow);
            self.rejoin(roomy);
        }

        let data = self.data(reg);
        let element = self.element(data, len, ty);
        for (slot, &operand) in slots.iter().enumerate() {
            let value = self.operand(operand);
            self.write(self.element_slot(element, ty, slot), value);
        }
        let longer = self.b.ins().iadd_imm_s(len, 1);
        if self.stride(ty) > 0 {
            self.out.lengths.push(longer);
        }
        self.b.ins().store(MEMORY, longer, array, LEN);
        self.define(reg, Part::Len, longer);
    }

    /// A negative length reads as a huge one.
    pub(super) fn truncate(&mut self, reg: Reg, ty: TypeId, len: Operand) {
        let (old, wanted) = (self.checked_len(reg, ty), self.operand(len));
        let (array, len) = (self.get(reg, Part::Word), self.b.ins().umin(old, wanted));
        if self.module.types[ty.index()].slots.iter().any(|slot| slot.is_ref()) {
            self.call_helper(Helper::Truncate, &[array, len]);
        } else {
            self.b.ins().store(MEMORY, len, array, LEN);
        }
        if self.stride(ty) > 0 {
            self.out.lengths.push(len);
        }
        self.define(reg, Part::Len, len);
    }
}
