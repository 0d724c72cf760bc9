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
        self.header_bits(object, Header::TYPE)
    }

    pub(super) fn header_bits(&mut self, object: Value, mask: u32) -> Value {
        let all = self.b.ins().uload32(MEMORY, object, offset_of!(Header, ty) as i32);
        self.b.ins().band_imm_u(all, i64::from(mask))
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

    /// The free list of a type's objects, if they come from one and need nothing but their fields set.
    fn free_list(&self, ty: TypeId) -> Option<i32> {
        let (role, ty) = (self.unit.roles.get(ty), &self.module.types[ty.index()]);
        let size = size_of::<Header>() + ty.slots.len() * 8;
        (matches!(ty.kind, ObjectKind::Record | ObjectKind::Instance) && size <= SMALL_BYTES)
            .then_some(role.free_list(size) as i32)
    }

    pub(super) fn allocates_inline(&self) -> bool {
        !self.is_compact() && !self.unit.tallies
    }

    pub(super) fn new_object(&mut self, dst: Reg, ty: TypeId, fields: &[Operand]) {
        let allocate = |this: &mut Self| {
            let object = if this.unit.roles.get(ty).is_listed() {
                let (place, table) =
                    (this.int_constant(i64::from(this.id.0) << 32 | i64::from(this.index)), this.table());
                this.b.ins().store(MEMORY, place, table, Word::Allocation.offset());
                let (engine, frame) = (this.table_word(Word::Engine), this.b.ins().get_frame_pointer(I64));
                this.call_helper(Helper::NewListed, &[engine, frame])
            } else {
                let ty = this.int_constant(ty.0.into());
                this.call_helper(Helper::NewObject, &[ty])
            };
            this.fail_when(object, IntCC::Equal, 0, Failure::OutOfMemory);
            object
        };
        let object = match self.free_list(ty).filter(|_| self.allocates_inline()) {
            Some(list) => self.take_block(ty, list, allocate),
            None => allocate(self),
        };
        for (slot, &field) in fields.iter().enumerate() {
            let value = self.operand(field);
            self.write(self.field(object, ty, slot), value);
        }
        self.set(dst, object);
    }

    /// Takes a block from a free list and gives it a header, unless the list is empty.
    pub(super) fn take_block(
        &mut self,
        ty: TypeId,
        list: i32,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let ([listed, empty], (done, object)) = ([(); 2].map(|()| self.new_block()), self.new_join());
        let lists = self.table_word(Word::FreeLists);
        let block = self.b.ins().load(I64, MEMORY, lists, list);
        self.b.ins().brif(block, listed, &[], empty, &[]);

        self.continue_in(listed);
        let next = self.b.ins().load(I64, MEMORY, block, 0);
        self.b.ins().store(MEMORY, next, lists, list);
        let header = self.int_constant(self.unit.roles.get(ty).header(ty).bits() as i64);
        self.b.ins().store(MEMORY, header, block, 0);
        self.b.ins().jump(done, &[BlockArg::Value(block)]);

        self.continue_in(empty);
        let fresh = self.rarely(otherwise);
        self.jump_with(done, fresh);
        self.continue_in(done);
        object
    }

    /// Frees an object that has one count: inline if its type holds no references and it has no weak one.
    pub(super) fn destroy(&mut self, object: Value, ty: Option<TypeId>) {
        let is_flat = |ty: &TypeId| !self.module.types[ty.index()].slots.iter().any(|slot| slot.is_ref());
        let Some((ty, list)) = ty.filter(is_flat).and_then(|ty| Some((ty, self.free_list(ty)?))) else {
            self.call_helper(Helper::Destroy, &[object]);
            return;
        };
        let done = self.new_block();
        if self.module.types[ty.index()].kind == ObjectKind::Instance {
            let [weakly_held, alone] = [(); 2].map(|()| self.new_block());
            let flag = self.header_bits(object, Header::WEAKLY_HELD);
            self.b.ins().brif(flag, weakly_held, &[], alone, &[]);
            self.continue_in(weakly_held);
            self.rarely(|this| this.call_helper(Helper::Destroy, &[object]));
            self.b.ins().jump(done, &[]);
            self.continue_in(alone);
        }
        let lists = self.table_word(Word::FreeLists);
        let next = self.b.ins().load(I64, MEMORY, lists, list);
        self.b.ins().store(MEMORY, next, object, 0);
        self.b.ins().store(MEMORY, object, lists, list);
        self.rejoin(done);
    }
}
