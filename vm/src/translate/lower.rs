//! The steps of each instruction.
//!
//! Whatever can fail comes before whatever consumes a reference or overwrites a register that owns
//! one, so a panic in any step finds the frame as the instruction's stack map describes it.

use zyn_bytecode::{
    Condition, FloatOp, FunctionId, Instr, IntOp, Label, ObjectKind, Operand, Place, RefType, Reg, RegState,
    Slot, TypeId,
};
use zyn_runtime::{Header, SMALL_BYTES};

use super::emitter::{Class, Input, Located, offset};
use super::{Stub, Target, Translator};
use crate::actions::plan_division;
use crate::code::{Family, Kind, Stride, Unit};
use crate::dispatch::address;

const FIELDS: u64 = size_of::<Header>() as u64;

fn class_of(slot: Slot) -> Class {
    if slot == Slot::Float { Class::Float } else { Class::Word }
}

impl Translator<'_> {
    pub(super) fn lower(&mut self, instr: &Instr) {
        let (module, heap) = (self.machine.module, self.machine.context.heap());
        for holder in heap.roles().barriers(module, instr) {
            let holder = self.out.stored(Operand::Reg(holder));
            self.out.emit_one(Family::Barrier, holder);
        }
        match *instr {
            Instr::Move { dst, src } => self.copy(dst, src),
            Instr::Borrow { dst, src } => self.copy(dst, Operand::Reg(src)),
            Instr::Retain { dst, src } => {
                self.copy(dst, Operand::Reg(src));
                // From here on `dst` owns a count, so it must be in the frame.
                let stored = self.out.stored(Operand::Reg(dst));
                if self.is_uncounted(src) {
                    return;
                }
                if heap.is_counting() {
                    self.out.emit_one(Family::Tally, stored);
                }
                let object = self.out.input(Operand::Reg(src));
                self.out.emit_one(Family::Retain, object);
            }
            Instr::Release { src } if self.is_uncounted(src) => {}
            Instr::Release { src } => {
                let object = self.out.stored(Operand::Reg(src));
                self.out.emit_one(Family::Release, object);
            }
            Instr::MakeUnique { dst, src } => {
                self.copy(dst, src);
                self.out.stored(Operand::Reg(dst));
                self.out.emit_bare(Family::MakeUnique);
                self.out.gives_stored(Class::Word, dst);
            }
            Instr::Cast { dst, src, ty } => {
                let object = self.out.input(Operand::Reg(src));
                self.out.emit_one(Family::Cast, object).extra = ty.0.into();
                self.out.gives(Class::Word, dst);
            }

            Instr::Int { op, dst, a, b } => {
                self.int(op, a, b);
                self.out.gives(Class::Word, dst);
            }
            Instr::Float { op, dst, a, b } => {
                self.binary(Kind(Family::Float, op as u8), matches!(op, FloatOp::Add | FloatOp::Mul), a, b);
                self.out.gives(Class::Float, dst);
            }
            Instr::Unary { op, dst, src } => {
                let src = self.computed(src);
                self.out.emit_one(Kind(Family::Unary, op as u8), src);
                self.out.gives(if op.gives_float() { Class::Float } else { Class::Word }, dst);
            }
            Instr::Compare { condition, dst, a, b } => {
                self.test(Family::Compare, condition, a, b);
                self.out.gives(Class::Word, dst);
            }

            Instr::Load { dst, place } => {
                let (slot, unit, at) = self.locate(place);
                self.out.emit_bare(Kind(Family::Load, unit as u8)).extra = at;
                self.out.gives(class_of(slot), dst);
            }
            Instr::Store { place, src } => {
                let (slot, unit, at) = self.locate(place);
                let src = self.out.input(src);
                let kind = if slot.is_ref() && !heap.roles().is_uncounted(slot) {
                    Family::Replace.into()
                } else {
                    store(unit)
                };
                self.out.emit_one(kind, src).extra = at;
            }
            Instr::Take { dst, place } => {
                let (_, _, at) = self.locate(place);
                self.out.emit_bare(Family::Take).extra = at;
                self.out.gives_stored(Class::Word, dst);
            }
            Instr::LoadUnique { dst, place } => {
                let (_, _, at) = self.locate(place);
                self.out.emit_bare(Family::LoadUnique).extra = at;
                self.out.gives(Class::Word, dst);
            }

            Instr::New { dst, ty, ref fields } => self.new_object(dst, ty, fields),
            Instr::NewArray { dst, ty, capacity } => {
                let capacity = self.out.input(capacity);
                self.out.emit_one(Family::NewArray, capacity).extra = ty.0.into();
                self.out.gives_stored(Class::Word, dst);
            }
            Instr::Len { dst, array, .. } => {
                let array = self.out.input(Operand::Reg(array));
                self.out.emit_one(Family::Len, array);
                self.out.gives(Class::Word, dst);
            }
            Instr::CheckIndex { array, index, ty } => self.locate_element(array, index, ty),
            Instr::Push { array, ty, ref slots } => {
                let (stride, bytes) = self.stride(ty);
                let array = self.out.input(Operand::Reg(array));
                self.out.emit_one(Kind(Family::Append, stride as u8), array).extra = bytes;
                self.out.place = None;
                for (at, &value) in (0..).step_by(8).zip(slots) {
                    let value = self.out.input(value);
                    let unit = if stride == Stride::Byte { Unit::Byte } else { Unit::Word };
                    self.out.emit_one(store(unit), value).extra = at;
                }
            }
            Instr::Truncate { array, ty, len } => {
                let has_refs = !self.machine.context.heap().type_info(ty).refs.is_empty();
                let family = if has_refs { Family::Truncate } else { Family::Shorten };
                self.binary(family.into(), false, Operand::Reg(array), len);
                self.out.place = None;
            }

            Instr::Jump { target } => self.jump(target),
            Instr::Branch { condition, a, b, target } => {
                self.test(Family::Branch, condition, a, b);
                self.aim_at(target);
            }
            Instr::Switch { value, first, ref targets, otherwise } => {
                let value = self.out.input(Operand::Reg(value));
                let cell = self.out.emit_one(Family::Switch, value);
                (cell.imm, cell.extra) = (first as u64, targets.len() as u64);
                targets.iter().chain([&otherwise]).for_each(|&target| self.jump(target));
            }

            Instr::Call { function, ref args, ref results } => self.call(function, args, results),
            Instr::CallMethod { selector, ref args, ref results } => {
                let receiver = match self.out.stored(args[0]) {
                    constant if constant.is_immediate() => Input::frame(self.next_frame),
                    register => register,
                };
                self.pass(args, 0);
                let cell = self.out.emit_one(Family::CallMethod, receiver.second());
                cell.imm |= u64::from(selector.0) << 32;
                cell.extra = self.machine.method_table(selector);
                self.receive(results, &module.selectors[selector.index()].signature.results);
            }
            Instr::CallImport { import, ref args, ref results } => {
                let declared = &module.imports[import.index()];
                self.pass(args, 0);
                let cell = self.out.emit_bare(Family::CallNative);
                cell.imm = address(self.machine.natives[import.index()] as *const ());
                cell.extra = address(declared);
                self.receive(results, &declared.signature.results);
            }
            Instr::Return { ref values } => {
                let Some(&first) = values.first() else {
                    self.out.emit_bare(Family::ReturnNothing);
                    return;
                };
                if values.len() > 1 {
                    self.pass(values, 1);
                    self.out.emit_bare(Family::Expose).dst = self.next_frame;
                }
                let first = self.out.input(first);
                self.out.emit_one(Family::Return, first);
            }
            Instr::Panic { message } => {
                let message = self.out.stored(message);
                self.out.emit_one(Family::Panic, message);
            }
            Instr::PanicIf { condition, a, b, message } => {
                let message = self.out.stored(message);
                self.test(Family::Branch, condition, a, b);
                self.lead_to(Stub::Panic(message));
            }
        }
    }

    /// Whether the register is known to hold an instance that is traced.
    fn is_uncounted(&self, reg: Reg) -> bool {
        let state =
            self.states.and_then(|states| states.before(self.out.origin)).map(|registers| registers.get(reg));
        let roles = self.machine.context.heap().roles();
        matches!(state.and_then(RegState::ref_type), Some(RefType::Exact(ty)) if roles.is_uncounted(Slot::Ref(ty)))
    }

    fn copy(&mut self, dst: Reg, src: Operand) {
        if src != Operand::Reg(dst) {
            let src = self.out.input(src);
            self.out.emit_one(Family::Move, src);
            self.out.writes(dst);
        }
    }

    /// The operand from anywhere but an immediate. Only unoptimised code needs the scratch slot.
    fn computed(&mut self, operand: Operand) -> Input {
        let input = self.out.input(operand);
        if !input.is_immediate() {
            return input;
        }
        self.out.emit_one(Family::Move, input).dst = self.next_frame;
        Input::frame(self.next_frame)
    }

    fn binary(&mut self, kind: Kind, commutes: bool, a: Operand, b: Operand) {
        let (a, b) = if commutes && self.out.rank(b) < self.out.rank(a) { (b, a) } else { (a, b) };
        let b = self.out.input(b);
        let a = if b.is_immediate() { self.computed(a) } else { self.out.input(a) };
        self.out.emit(kind, a, b);
    }

    fn int(&mut self, op: IntOp, a: Operand, b: Operand) {
        if let Operand::Int(divisor) = b
            && let Some((division, plan)) = plan_division(op, divisor)
        {
            let dividend = self.computed(a);
            let cell = self.out.emit_one(Kind(Family::ByConstant, division as u8), dividend);
            (cell.imm, cell.extra) = (plan.imm, plan.extra);
        } else {
            self.binary(Kind(Family::Int, op as u8), op.commutes(), a, b);
        }
    }

    fn test(&mut self, family: Family, condition: Condition, a: Operand, b: Operand) {
        use Condition::{FloatEq, FloatNe, IntEq, IntNe, RefEq, RefNe};
        let condition = match condition {
            RefEq => IntEq,
            RefNe => IntNe,
            other => other,
        };
        self.binary(
            Kind(family, condition as u8),
            matches!(condition, IntEq | IntNe | FloatEq | FloatNe),
            a,
            b,
        );
    }

    fn jump(&mut self, target: Label) {
        self.out.emit_bare(Family::Jump);
        self.aim_at(target);
    }

    fn aim_at(&mut self, target: Label) {
        self.out.may_reach(target);
        let step = self.out.last();
        step.target = Some(Target::Label(target));
        step.usually_leaves |= target.0 <= step.origin;
    }

    fn stride(&self, ty: TypeId) -> (Stride, u64) {
        match self.machine.context.heap().type_info(ty).size as u64 {
            1 => (Stride::Byte, 1),
            8 => (Stride::Word, 8),
            bytes => (Stride::Other, bytes),
        }
    }

    /// Makes it the place, unless it still is. Returns the slot's type, how to access it, and its offset.
    fn locate(&mut self, place: Place) -> (Slot, Unit, u64) {
        let module = self.machine.module;
        let (slot, at) = match place {
            Place::Global(global) => {
                if self.moves_to(Located::Global(global)) {
                    self.out.emit_bare(Family::Global).extra = address(self.machine.context.global(global));
                }
                (module.globals[global.index()], 0)
            }
            Place::Field { object, ty, slot } => {
                if self.moves_to(Located::Object(object)) {
                    let object = self.out.input(Operand::Reg(object));
                    self.out.emit_one(Family::Field, object);
                }
                (module.types[ty.index()].slots[slot as usize], FIELDS + u64::from(slot) * 8)
            }
            Place::Element { array, index, ty, slot } => {
                self.locate_element(array, index, ty);
                if self.stride(ty).0 == Stride::Byte {
                    return (Slot::Int, Unit::Byte, 0);
                }
                (module.types[ty.index()].slots[slot as usize], u64::from(slot) * 8)
            }
        };
        (slot, if slot == Slot::Float { Unit::Float } else { Unit::Word }, at)
    }

    fn locate_element(&mut self, array: Reg, index: Operand, ty: TypeId) {
        if self.moves_to(Located::Element(array, index)) {
            let (stride, bytes) = self.stride(ty);
            self.binary(Kind(Family::Element, stride as u8), false, Operand::Reg(array), index);
            self.out.last().operands.extra = bytes;
        }
    }

    fn moves_to(&mut self, place: Located) -> bool {
        self.out.place.replace(place) != Some(place)
    }

    fn new_object(&mut self, dst: Reg, ty: TypeId, fields: &[Operand]) {
        let heap = self.machine.context.heap();
        let info = heap.type_info(ty);
        let is_small = (1..=SMALL_BYTES).contains(&info.size);
        let is_quick = info.kind != ObjectKind::Finalized && is_small && !heap.is_counting();
        let cell = self.out.emit_bare(if is_quick { Family::Allocate } else { Family::AllocateSlowly });
        (cell.imm, cell.extra) = (info.role.free_list(info.size) as u64, info.role.header(ty).bits());
        for (at, &value) in (FIELDS..).step_by(8).zip(fields) {
            let value = self.out.stored(value);
            self.out.emit_one(store(Unit::Word), value).extra = at;
        }
        self.out.emit_bare(Family::Adopt);
        self.out.gives_stored(Class::Word, dst);
        self.out.place = Some(Located::Object(dst));
    }

    pub(super) fn call(&mut self, function: FunctionId, args: &[Operand], results: &[Reg]) {
        self.pass(args, 0);
        self.out.emit_bare(Family::Call);
        self.lead_to(Stub::Translate(function));
        self.receive(results, &self.machine.module.functions[function.index()].signature.results);
    }

    /// Moves the values from `skip` on to the next frame. They are sorted by source, and only the first
    /// comes from an accumulator, so that a few fusions cover most calls.
    fn pass(&mut self, values: &[Operand], skip: usize) {
        let mut moves: Vec<_> = (0..).zip(values).skip(skip).map(|(at, &value)| (Reg(at), value)).collect();
        moves.sort_by_key(|&(_, value)| self.out.rank(value));
        for (position, (slot, value)) in moves.into_iter().enumerate() {
            let value = if position == 0 { self.out.input(value) } else { self.out.stored(value) };
            self.out.emit_one(Family::Move, value).dst = self.next_frame + offset(slot);
        }
    }

    /// Completes the call that was just emitted.
    fn receive(&mut self, results: &[Reg], slots: &[Slot]) {
        let call = &mut self.out.last().operands;
        (call.reg, call.dst) = (self.next_frame, self.next_frame);
        self.out.forget();
        let Some((&first, others)) = results.split_first() else { return };
        self.out.gives_stored(class_of(slots[0]), first);
        for (at, &result) in (8..).step_by(8).zip(others) {
            self.out.emit_bare(Family::Fetch).extra = at;
            self.out.writes(result);
        }
    }
}

fn store(unit: Unit) -> Kind {
    Kind(Family::Store, if unit == Unit::Byte { Unit::Byte } else { Unit::Word } as u8)
}
