//! Grows random code inside a function, a few instructions at a time, keeping what the verifier accepts.
//!
//! Operands are chosen by the type that a register had last, whether or not it is still valid. So the
//! code tries every stale borrow and spent owner, and only the verifier keeps those from running.

use std::collections::BTreeMap;

use fastrand::Rng;
use zyn_bytecode::*;

use crate::corpus::{Corpus, add_constant, add_type, any_kind, any_type, pick};
use crate::edits::{any_function, tweaked, verify_with_repairs};

const NEW_REGISTERS: u32 = 24;
const STOP: Instr = Instr::Panic { message: Operand::Null };
const INTEGERS: [i64; 16] = [0, 0, 0, 0, 1, 1, 1, 2, 3, 40, 300, -1, 0xd800, 1 << 40, i64::MAX, i64::MIN];
const FLOATS: [f64; 5] = [0.0, -1.5, 1e300, f64::NAN, f64::INFINITY];

/// Takes and gives a valid module.
pub fn insert(mut module: Module, corpus: &Corpus, rng: &mut Rng) -> Module {
    let id = any_function(&module, rng);
    let mut types = vec![any_type(&module, rng)];
    types.push(add_type(&mut module, any_kind(rng), rng));
    let global = GlobalId(module.globals.len() as u32);
    let holds = *pick(&[Slot::Any, Slot::Ref(types[1]), Slot::Ref(types[1])], rng);
    module.globals.push(holds);
    let constant = add_constant(&mut module, types[1], rng);
    module.constants.push(Constant::Str("añb ".into()));

    // The code goes at the end, and is reached by a jump in place of one instruction.
    let function = &mut module.functions[id.index()];
    let (at, start) = (rng.usize(..function.code.len()), function.code.len() as u32);
    let displaced = std::mem::replace(&mut function.code[at], Instr::Jump { target: Label(start) });
    let first_new = function.registers.min(MAX_REGISTERS - NEW_REGISTERS);
    function.registers = first_new + NEW_REGISTERS;
    function.code.push(STOP);
    let end = [displaced, Instr::Jump { target: Label(at as u32 + 1) }];

    let mut writer =
        Writer { module, id, types, first_new, known: BTreeMap::new(), pending: Vec::new(), rng };
    writer.pending.extend(constant.map(|src| Instr::Move { dst: Reg(first_new + 1), src }));
    writer.try_pending(corpus);
    let src = writer.value(holds, true);
    writer.pending.push(Instr::Store { place: Place::Global(global), src });
    writer.try_pending(corpus);
    for _ in 0..writer.rng.usize(2..40) {
        writer.write_step(corpus);
        writer.try_pending(corpus);
        writer.probe_borrows();
        writer.try_pending(corpus);
    }
    writer.finish(end, corpus)
}

struct Writer<'r> {
    /// Its function `id` ends in the snippet so far, and then [`STOP`].
    module: Module,
    id: FunctionId,
    /// The few types that the snippet works on, so that its instructions meet.
    types: Vec<TypeId>,
    first_new: u32,
    /// The state that each register had when it was last set, and whether it still is.
    known: BTreeMap<Reg, (RegState, bool)>,
    pending: Vec<Instr>,
    rng: &'r mut Rng,
}

impl Writer<'_> {
    /// Adds the pending instructions if the module stays valid.
    fn try_pending(&mut self, corpus: &Corpus) {
        if self.pending.is_empty() {
            return;
        }
        let mut module = self.module.clone();
        let code = &mut module.functions[self.id.index()].code;
        code.splice(code.len() - 1..code.len() - 1, self.pending.drain(..));
        let last = code.len() as u32 - 1;
        let verified = verify_with_repairs(module).ok();
        let Some(verified) = verified.filter(|module| corpus.zyn.check_imports(module).is_ok()) else {
            return;
        };
        if let Some(registers) = verified.states(self.id).before(last) {
            let new = self.first_new..self.first_new + NEW_REGISTERS;
            for reg in (0..self.first_new.min(32)).chain(new).map(Reg) {
                match registers.get(reg) {
                    RegState::Unset => _ = self.known.entry(reg).and_modify(|known| known.1 = false),
                    state => _ = self.known.insert(reg, (state, true)),
                }
            }
        }
        self.module = verified.into_module();
    }

    /// Copies each object that the verifier takes to be borrowed. That reads its type, so one that has
    /// been freed is likely to crash even without Valgrind.
    fn probe_borrows(&mut self) {
        let spare = Reg(self.first_new);
        for (&src, known) in &self.known {
            if matches!(known, (RegState::Borrowed(..), true)) {
                let copy = Instr::MakeUnique { dst: spare, src: Operand::Reg(spare) };
                self.pending.extend([Instr::Retain { dst: spare, src }, copy, Instr::Release { src: spare }]);
            }
        }
    }

    /// Goes back to the function's own code if it can, and otherwise leaves the counts to the panic.
    fn finish(mut self, end: [Instr; 2], corpus: &Corpus) -> Module {
        let new = self.known.range(Reg(self.first_new)..);
        let owners = new.filter(|(_, known)| matches!(known, (RegState::Owned(_), true)));
        self.pending = owners.map(|(&src, _)| Instr::Release { src }).chain(end).collect();
        self.try_pending(corpus);
        self.module
    }

    /// Mostly the one that was used last.
    fn next_type(&mut self) -> TypeId {
        if self.rng.u8(..4) == 0 {
            self.rng.shuffle(&mut self.types);
        }
        self.types[self.types.len() - 1]
    }

    fn here(&self) -> Label {
        Label((self.module.functions[self.id.index()].code.len() - 1 + self.pending.len()) as u32)
    }

    fn write_step(&mut self, corpus: &Corpus) {
        let (counter, condition) = (Reg(self.first_new), Condition::IntLt);
        match self.rng.u8(..10) {
            0 => {
                let (a, b) = (self.integer(), self.integer());
                let branch = self.pending.len();
                self.pending.push(STOP);
                let borrows =
                    self.known.iter().filter(|(_, known)| matches!(known, (RegState::Borrowed(..), true)));
                match self.rng.choice(borrows.map(|(&reg, _)| reg).collect::<Vec<_>>()) {
                    // After this the register has one of two lenders.
                    Some(dst) if self.rng.bool() => {
                        let place = Place::Global(GlobalId(self.module.globals.len() as u32 - 1));
                        self.pending.push(Instr::Load { dst, place });
                    }
                    _ => self.write_instruction(corpus),
                }
                self.pending[branch] = Instr::Branch { condition, a, b, target: self.here() };
            }
            1 => {
                self.pending.push(Instr::Move { dst: counter, src: Operand::Int(0) });
                let (a, target) = (Operand::Reg(counter), self.here());
                (0..self.rng.u8(1..4)).for_each(|_| self.write_instruction(corpus));
                self.pending.push(Instr::Int { op: IntOp::Add, dst: counter, a, b: Operand::Int(1) });
                self.pending.push(Instr::Branch {
                    condition,
                    a,
                    b: Operand::Int(*pick(&[2, 40], self.rng)),
                    target,
                });
            }
            _ => self.write_instruction(corpus),
        }
    }

    fn write_instruction(&mut self, corpus: &Corpus) {
        let ty = self.next_type();
        let slots = self.module.types[ty.index()].slots.clone();
        let has_fields = self.module.types[ty.index()].kind.has_fields();
        let instr = match self.rng.u8(..29) {
            0 => Instr::Move { src: Operand::Reg(self.object(Slot::Any)), dst: self.destination() },
            1 => Instr::Borrow { src: self.object(Slot::Any), dst: self.destination() },
            2 => Instr::Retain { src: self.object(Slot::Any), dst: self.destination() },
            3 | 4 => Instr::Release { src: self.object(Slot::Any) },
            5 => Instr::MakeUnique { src: self.value(Slot::Any, true), dst: self.destination() },
            6 => Instr::Cast { src: self.object(Slot::Ref(ty)), ty, dst: self.destination() },
            7..=9 | 20..=22 => Instr::Load { place: self.place(ty).0, dst: self.destination() },
            10..=12 => {
                let (place, slot) = self.place(ty);
                Instr::Store { place, src: self.value(slot, true) }
            }
            13 => {
                let ((place, slot), dst) = (self.place(ty), self.destination());
                self.pending.push(Instr::Take { place, dst });
                Instr::Store { place, src: self.value(slot, true) }
            }
            14 => Instr::LoadUnique { place: self.place(ty).0, dst: self.destination() },
            15 | 24 if !has_fields => {
                Instr::Truncate { array: self.object(Slot::Ref(ty)), ty, len: self.integer() }
            }
            16 if !has_fields => {
                Instr::Push { slots: self.values(&slots), array: self.object(Slot::Ref(ty)), ty }
            }
            17 => {
                let (a, b, dst) = (self.integer(), self.integer(), self.destination());
                tweaked(Instr::Int { op: IntOp::Min, dst, a, b }, self.rng)
            }
            23 if !slots.is_empty() => self.call_that_clears(ty),
            18 => {
                let function = FunctionId(self.rng.u32(..self.module.functions.len() as u32));
                let (args, results) = self.call(&self.module.functions[function.index()].signature.clone());
                Instr::Call { function, args, results }
            }
            19 if let Some(&(selector, _)) = self.rng.choice(&self.module.types[ty.index()].methods) => {
                let receiver = self.value(Slot::Ref(ty), false);
                let (args, results) = self.call(&self.module.selectors[selector.index()].signature.clone());
                Instr::CallMethod { selector, args: [receiver].into_iter().chain(args).collect(), results }
            }
            _ => {
                let import = self.import(corpus);
                let (args, results) = self.call(&self.module.imports[import.index()].signature.clone());
                Instr::CallImport { import, args, results }
            }
        };
        self.pending.push(instr);
    }

    /// Calls a new function, which overwrites the first element or a field of its argument.
    fn call_that_clears(&mut self, ty: TypeId) -> Instr {
        let ObjectType { kind, ref slots, .. } = self.module.types[ty.index()];
        let Some(slot) = (0..).zip(slots).find(|(_, slot)| slot.is_ref()).map(|(at, _)| at) else {
            return Instr::Load { place: self.place(ty).0, dst: self.destination() };
        };
        let place = place_in(Reg(0), kind, ty, slot, Operand::Int(0));
        let params = vec![Param { slot: Slot::Ref(ty), passing: Passing::Borrowed }];
        self.module.functions.push(Function {
            name: "clear".into(),
            signature: Signature { params, results: Vec::new() },
            writes: if kind.has_fields() { Writes::field(ty, slot) } else { Writes::elements(ty) },
            registers: 1,
            code: vec![Instr::Store { place, src: Operand::Null }, Instr::Return { values: [].into() }],
            sites: Vec::new(),
        });
        let function = FunctionId(self.module.functions.len() as u32 - 1);
        Instr::Call { function, args: [Operand::Reg(self.object(Slot::Ref(ty)))].into(), results: [].into() }
    }

    /// One that links. The snippet goes on to use the types that it takes.
    fn import(&mut self, corpus: &Corpus) -> ImportId {
        if self.rng.bool() && !self.module.imports.is_empty() {
            return ImportId(self.rng.u32(..self.module.imports.len() as u32));
        }
        loop {
            let mut module = self.module.clone();
            let import = corpus.lend_import(&mut module, self.rng);
            if let Ok(verified) = verify(module)
                && corpus.zyn.check_imports(&verified).is_ok()
            {
                self.module = verified.into_module();
                for param in &self.module.imports[import.index()].signature.params {
                    if let Slot::Ref(ty) = param.slot {
                        self.types.push(ty);
                    }
                }
                return import;
            }
        }
    }

    fn call(&mut self, signature: &Signature) -> (Box<[Operand]>, Box<[Reg]>) {
        let args =
            signature.params.iter().map(|param| self.value(param.slot, param.passing == Passing::Owned));
        (args.collect(), signature.results.iter().map(|_| self.destination()).collect())
    }

    fn place(&mut self, ty: TypeId) -> (Place, Slot) {
        let ObjectType { kind, ref slots, .. } = self.module.types[ty.index()];
        if slots.is_empty() || self.rng.u8(..4) == 0 {
            let last = self.module.globals.len() - 1;
            let global = if self.rng.u8(..8) > 0 { last } else { self.rng.usize(..=last) };
            return (Place::Global(GlobalId(global as u32)), self.module.globals[global]);
        }
        let slot = self.rng.u32(..slots.len() as u32);
        let (holds, object) = (slots[slot as usize], self.object(Slot::Ref(ty)));
        let index = if self.rng.u8(..16) == 0 { self.integer() } else { Operand::Int(0) };
        if let Slot::Ref(inner) = holds
            && !self.types.contains(&inner)
        {
            self.types.insert(0, inner);
        }
        (place_in(object, kind, ty, slot, index), holds)
    }

    /// One of the snippet's own registers that does not seem to own anything. The first is kept spare.
    fn destination(&mut self) -> Reg {
        let mut taken: Vec<Reg> = Vec::new();
        self.pending.iter().for_each(|instr| instr.for_each_written(|reg| taken.push(reg)));
        let new = (self.first_new + 1..self.first_new + NEW_REGISTERS).map(Reg);
        let is_owner = |reg| matches!(self.known.get(reg), Some((RegState::Owned(_), true)));
        let new: Vec<_> = new.collect();
        let free: Vec<_> = new.iter().filter(|reg| !is_owner(*reg) && !taken.contains(reg)).collect();
        *self.rng.choice(free).unwrap_or(&new[0])
    }

    /// Most of the time, a register that holds such a value or once did.
    fn remembered(&mut self, slot: Slot) -> Option<Reg> {
        let fits = |state: RegState| match slot {
            Slot::Int => state == RegState::Int,
            Slot::Float => state == RegState::Float,
            Slot::Ref(ty) => state.ref_type() == Some(RefType::Exact(ty)),
            Slot::Any => state.ref_type().is_some(),
        };
        let found: Vec<_> =
            self.known.iter().filter(|(_, known)| fits(known.0)).map(|(&reg, _)| reg).collect();
        self.rng.choice(found).filter(|_| self.rng.u8(..10) > 0)
    }

    fn object(&mut self, slot: Slot) -> Reg {
        self.remembered(slot).unwrap_or_else(|| self.make(slot))
    }

    fn make(&mut self, slot: Slot) -> Reg {
        let ty = if let Slot::Ref(ty) = slot { ty } else { *pick(&[TypeId::STR, self.types[0]], self.rng) };
        let ObjectType { kind, slots, .. } = self.module.types[ty.index()].clone();
        // A placeholder stands for the object while its parts are made, which also ends the recursion.
        let dst = self.destination();
        self.pending.push(Instr::Move { dst, src: Operand::Null });
        if kind == ObjectKind::Str {
            self.pending.push(Instr::MakeUnique { dst, src: self.text() });
        } else if kind.has_fields() {
            let fields = self.values(&slots);
            self.pending.push(Instr::New { dst, ty, fields });
        } else {
            self.pending.push(Instr::NewArray { dst, ty, capacity: Operand::Int(self.rng.i64(0..3)) });
            for _ in 0..self.rng.u8(1..3) {
                let slots = self.values(&slots);
                self.pending.push(Instr::Push { array: dst, ty, slots });
            }
        }
        dst
    }

    fn text(&self) -> Operand {
        Operand::Constant(ConstantId(self.module.constants.len() as u32 - 1))
    }

    fn integer(&mut self) -> Operand {
        self.value(Slot::Int, false)
    }

    fn values(&mut self, slots: &[Slot]) -> Box<[Operand]> {
        slots.iter().map(|&slot| self.value(slot, true)).collect()
    }

    fn value(&mut self, slot: Slot, is_consumed: bool) -> Operand {
        let remembered = self.remembered(slot).filter(|_| self.rng.bool()).map(Operand::Reg);
        match slot {
            Slot::Int => remembered.unwrap_or_else(|| Operand::Int(*pick(&INTEGERS, self.rng))),
            Slot::Float => remembered.unwrap_or_else(|| Operand::Float(pick(&FLOATS, self.rng).to_bits())),
            Slot::STR if self.rng.u8(..3) == 0 => self.text(),
            _ if self.pending.len() > 12 || self.rng.u8(..40) == 0 => Operand::Null,
            // An object with one holder, which a later write frees.
            _ if is_consumed && self.rng.bool() => Operand::Reg(self.make(slot)),
            _ => {
                let src = self.object(slot);
                if !is_consumed || !self.known.contains_key(&src) || self.rng.u8(..3) == 0 {
                    return Operand::Reg(src);
                }
                let dst = self.destination();
                self.pending.push(Instr::Retain { dst, src });
                Operand::Reg(dst)
            }
        }
    }
}

fn place_in(object: Reg, kind: ObjectKind, ty: TypeId, slot: u32, index: Operand) -> Place {
    match kind.has_fields() {
        true => Place::Field { object, ty, slot },
        false => Place::Element { array: object, index, ty, slot },
    }
}
