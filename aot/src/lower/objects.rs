//! Places, and objects with fields.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};
use zyn_bytecode::{ObjectKind, Operand, Place, Reg, Slot, TypeId};
use zyn_native::abi::{Helper, Word};
use zyn_runtime::{Failure, Header, SMALL_BYTES};

use super::counts::Known;
use super::{Lowering, MEMORY, Part, machine_type};

/// A slot in memory.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub base: Value,
    pub offset: i32,
    pub slot: Slot,
    pub is_byte: bool,
}

impl Lowering<'_> {
    /// Makes the checks that a place needs.
    pub(super) fn locate(&mut self, place: Place) -> Location {
        match place {
            Place::Global(global) => Location {
                base: self.table_word(Word::Globals),
                offset: global.0 as i32 * 8,
                slot: self.module.globals[global.index()],
                is_byte: false,
            },
            Place::Field { object, ty, slot } => {
                let object = self.object(object);
                self.field(object, ty, slot as usize)
            }
            Place::Element { array, index, ty, slot } => {
                let element = self.checked_element(array, index, ty);
                self.element_slot(element, ty, slot as usize)
            }
        }
    }

    fn field(&self, object: Value, ty: TypeId, slot: usize) -> Location {
        let offset = (size_of::<Header>() + slot * 8) as i32;
        Location { base: object, offset, slot: self.module.types[ty.index()].slots[slot], is_byte: false }
    }

    pub(super) fn read(&mut self, Location { base, offset, slot, is_byte }: Location) -> Value {
        match is_byte {
            true => self.b.ins().uload8(I64, MEMORY, base, offset),
            false => self.b.ins().load(machine_type(slot), MEMORY, base, offset),
        }
    }

    pub(super) fn write(&mut self, Location { base, offset, is_byte, .. }: Location, value: Value) {
        match is_byte {
            true => self.b.ins().istore8(MEMORY, value, base, offset),
            false => self.b.ins().store(MEMORY, value, base, offset),
        };
    }

    pub(super) fn load(&mut self, dst: Reg, place: Place) {
        let location = self.locate(place);
        let value = self.read(location);
        self.set(dst, value);
    }

    pub(super) fn store(&mut self, place: Place, src: Operand) {
        let location = self.locate(place);
        let value = self.operand(src);
        let replaced = location.slot.is_ref().then(|| self.read(location));
        self.write(location, value);
        if let Some(replaced) = replaced {
            self.release(replaced, Known::from_slot(location.slot));
        }
    }

    pub(super) fn take(&mut self, dst: Reg, place: Place) {
        let location = self.locate(place);
        let (object, null) = (self.read(location), self.int_constant(0));
        self.write(location, null);
        self.set(dst, object);
    }

    pub(super) fn type_of(&mut self, object: Value) -> Value {
        self.b.ins().uload32(MEMORY, object, offset_of!(Header, ty) as i32)
    }

    pub(super) fn check_type(&mut self, reg: Reg, ty: TypeId) {
        let known = self.known(reg);
        if known.ty == Some(ty) {
            return;
        }
        let (object, done) = (self.get(reg, Part::Word), self.new_block());
        if !known.non_null {
            self.leave_unless(object, done);
        }
        let actual = self.type_of(object);
        self.fail_when(actual, IntCC::NotEqual, ty.0.into(), Failure::WrongType);
        self.rejoin(done);
    }

    /// The size of a type's objects, if they come from a free list and need nothing but their fields set.
    fn plain_size(&self, ty: TypeId) -> Option<i32> {
        let ty = &self.module.types[ty.index()];
        let size = size_of::<Header>() + ty.slots.len() * 8;
        (matches!(ty.kind, ObjectKind::Record | ObjectKind::Instance) && size <= SMALL_BYTES)
            .then_some(size as i32)
    }

    pub(super) fn new_object(&mut self, dst: Reg, ty: TypeId, fields: &[Operand]) {
        let allocate = |this: &mut Self| {
            let ty = this.int_constant(ty.0.into());
            let object = this.call_helper(Helper::NewObject, &[ty]);
            this.fail_when(object, IntCC::Equal, 0, Failure::OutOfMemory);
            object
        };
        let object = match self.plain_size(ty).filter(|_| !self.is_compact()) {
            Some(size) => self.take_block(ty, size, allocate),
            None => allocate(self),
        };
        for (slot, &field) in fields.iter().enumerate() {
            let value = self.operand(field);
            self.write(self.field(object, ty, slot), value);
        }
        self.set(dst, object);
    }

    /// Takes a block from the free list of this size and gives it a header, unless the list is empty.
    fn take_block(&mut self, ty: TypeId, size: i32, otherwise: impl FnOnce(&mut Self) -> Value) -> Value {
        let ([listed, empty], (done, object)) = ([(); 2].map(|()| self.new_block()), self.new_join());
        let lists = self.table_word(Word::FreeLists);
        let block = self.b.ins().load(I64, MEMORY, lists, size);
        self.b.ins().brif(block, listed, &[], empty, &[]);

        self.continue_in(listed);
        let next = self.b.ins().load(I64, MEMORY, block, 0);
        self.b.ins().store(MEMORY, next, lists, size);
        let Header { count, ty } = Header::new(ty);
        let header = i64::from(count) << (8 * offset_of!(Header, count))
            | i64::from(ty) << (8 * offset_of!(Header, ty));
        let header = self.int_constant(header);
        self.b.ins().store(MEMORY, header, block, 0);
        self.b.ins().jump(done, &[BlockArg::Value(block)]);

        self.continue_in(empty);
        let fresh = self.rarely(otherwise);
        self.jump_with(done, fresh);
        self.continue_in(done);
        object
    }

    /// Frees an object inline, if its type holds no references.
    pub(super) fn try_free(&mut self, object: Value, ty: TypeId) -> bool {
        let is_flat = !self.module.types[ty.index()].slots.iter().any(|slot| slot.is_ref());
        let Some(size) = self.plain_size(ty).filter(|_| is_flat) else { return false };
        let lists = self.table_word(Word::FreeLists);
        let next = self.b.ins().load(I64, MEMORY, lists, size);
        self.b.ins().store(MEMORY, next, object, 0);
        self.b.ins().store(MEMORY, object, lists, size);
        true
    }
}
