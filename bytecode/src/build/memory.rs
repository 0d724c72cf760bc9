//! Globals, objects and arrays. An object is changed in place, so all who hold it see the change.

use super::{FunctionBuilder, Value};
use crate::{GlobalId, Instr, Operand, Place, Reg, Slot, TypeId};

impl FunctionBuilder<'_> {
    pub fn get_global(&mut self, global: GlobalId) -> Value {
        self.load(Place::Global(global), self.builder.module.globals[global.index()])
    }

    pub fn set_global(&mut self, global: GlobalId, value: impl Into<Value>) {
        self.store(Place::Global(global), value.into());
    }

    pub fn new_object(&mut self, ty: TypeId, fields: &[Value]) -> Value {
        let fields = fields.iter().map(|&field| self.given(field)).collect();
        self.compute(Slot::Ref(ty), |dst| Instr::New { dst, ty, fields })
    }

    pub fn get_field(&mut self, object: Value, slot: u32) -> Value {
        let (object, ty) = self.typed(object);
        self.load(Place::Field { object, ty, slot }, self.slot_of(ty, slot))
    }

    pub fn set_field(&mut self, object: Value, slot: u32, value: impl Into<Value>) {
        let (object, ty) = self.typed(object);
        self.store(Place::Field { object, ty, slot }, value.into());
    }

    pub fn new_array(&mut self, ty: TypeId) -> Value {
        self.compute(Slot::Ref(ty), |dst| Instr::NewArray { dst, ty, capacity: Operand::Int(0) })
    }

    /// The number of elements, or of bytes in a string.
    pub fn length(&mut self, array: Value) -> Value {
        let (array, ty) = self.typed(array);
        self.compute(Slot::Int, |dst| Instr::Len { dst, array, ty })
    }

    /// Appends one element, given as its slots.
    pub fn push(&mut self, array: Value, slots: &[Value]) {
        let ((array, ty), slots) = (self.typed(array), slots.iter().map(|&slot| self.given(slot)).collect());
        self.emit(Instr::Push { array, ty, slots });
    }

    pub fn truncate(&mut self, array: Value, len: impl Into<Value>) {
        let (array, ty) = self.typed(array);
        self.emit(Instr::Truncate { array, ty, len: len.into().operand });
    }

    pub fn get_element(&mut self, array: Value, index: impl Into<Value>, slot: u32) -> Value {
        let (array, ty) = self.typed(array);
        self.load(Place::Element { array, index: index.into().operand, ty, slot }, self.slot_of(ty, slot))
    }

    pub fn set_element(&mut self, array: Value, index: impl Into<Value>, slot: u32, value: impl Into<Value>) {
        let (array, ty) = self.typed(array);
        self.store(Place::Element { array, index: index.into().operand, ty, slot }, value.into());
    }

    /// The same object as a `ty`. Null passes; an object of another type is a panic.
    pub fn cast(&mut self, object: Value, ty: TypeId) -> Value {
        let (src, borrowed) = (self.in_register(object), self.scratch());
        self.emit(Instr::Cast { dst: borrowed, src, ty });
        self.compute(Slot::Ref(ty), |dst| Instr::Retain { dst, src: borrowed })
    }

    fn load(&mut self, place: Place, slot: Slot) -> Value {
        if !slot.is_ref() {
            return self.compute(slot, |dst| Instr::Load { dst, place });
        }
        let borrowed = self.scratch();
        self.emit(Instr::Load { dst: borrowed, place });
        self.compute(slot, |dst| Instr::Retain { dst, src: borrowed })
    }

    fn store(&mut self, place: Place, value: Value) {
        let src = self.given(value);
        self.emit(Instr::Store { place, src });
    }

    /// For a value that has no object type, and a slot that its type lacks, these two guess, and the verifier
    /// refuses the instruction.
    fn typed(&mut self, object: Value) -> (Reg, TypeId) {
        (self.in_register(object), if let Slot::Ref(ty) = object.slot { ty } else { TypeId::STR })
    }

    fn slot_of(&self, ty: TypeId, slot: u32) -> Slot {
        self.builder.module.types[ty.index()].slots.get(slot as usize).copied().unwrap_or(Slot::Int)
    }
}
