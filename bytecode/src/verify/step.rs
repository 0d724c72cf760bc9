//! The rule of each instruction: what it needs of the registers, and what it leaves in them.
//!
//! Every rule goes in the same order. It reads all operands in the state before the instruction.
//! Then it consumes some, and applies its writes; both end borrows. A borrowed operand that must
//! outlast either is simply looked at again afterwards. Destinations are written last.

use smallvec::SmallVec;

use super::store::{Filter, Root, Store};
use super::tables::{Lookup, Tables, require};
use super::{Loan, Reason, RefType, RegState};
use crate::{
    Condition, Function, Instr, Module, ObjectKind, Operand, Param, Passing, Place, Reg, Signature, Slot,
    TypeId, Writes,
};

type Outcome<T = ()> = Result<T, Reason>;

pub(super) struct Step<'a> {
    module: &'a Module,
    tables: &'a Tables,
    function: &'a Function,
    store: &'a mut Store,
    registers: &'a mut Root,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

/// A place whose operands have been checked.
struct Reached {
    slot: Slot,
    object: Option<Reg>,
    /// What overwriting it writes.
    writes: Writes,
    /// The terms on which its reference can be borrowed.
    loan: Loan,
}

impl<'a> Step<'a> {
    pub fn new(
        module: &'a Module,
        tables: &'a Tables,
        function: &'a Function,
        store: &'a mut Store,
        registers: &'a mut Root,
    ) -> Self {
        Step { module, tables, function, store, registers }
    }

    /// `block` is the instruction, and before it those of its block.
    pub fn run(&mut self, block: &[Instr]) -> Outcome {
        let Some((instr, before)) = block.split_last() else { return Ok(()) };
        match *instr {
            Instr::Move { dst, src } => {
                let state = self.operand(src)?;
                if state.is_owned() {
                    self.consume(src)?;
                }
                self.define(dst, state)
            }
            Instr::Borrow { dst, src } => {
                let (ty, loan) = self.lend(src, Slot::Any)?;
                self.define(dst, RegState::Borrowed(ty, loan))
            }
            Instr::Retain { dst, src } => {
                let (ty, _) = self.lend(src, Slot::Any)?;
                self.define(dst, RegState::Owned(ty))
            }
            Instr::Release { src } => self.give(&[Operand::Reg(src)], &[Slot::Any]),
            Instr::MakeUnique { dst, src } => {
                let ty = self.expect(src, Slot::Any)?.ref_type().unwrap_or(RefType::Any);
                self.consume(src)?;
                self.define(dst, RegState::Owned(ty))
            }
            Instr::Cast { dst, src, ty } => {
                ty.lookup(self.module)?;
                let (_, loan) = self.lend(src, Slot::Any)?;
                self.define(dst, RegState::Borrowed(RefType::Exact(ty), loan))
            }

            Instr::Int { dst, a, b, .. } => self.compute(dst, &[a, b], Slot::Int, Slot::Int),
            Instr::Float { dst, a, b, .. } => self.compute(dst, &[a, b], Slot::Float, Slot::Float),
            Instr::Unary { op, dst, src } => {
                let scalar = |is_float| if is_float { Slot::Float } else { Slot::Int };
                self.compute(dst, &[src], scalar(op.takes_float()), scalar(op.gives_float()))
            }
            Instr::Compare { condition, dst, a, b } => {
                self.test(condition, a, b)?;
                self.define(dst, RegState::Int)
            }

            Instr::Load { dst, place } => {
                let place = self.place(place, Access::Read)?;
                self.define(dst, RegState::of(place.slot, Some(place.loan)))
            }
            Instr::Store { place, src } => {
                let replaces_nothing = finds_null(before, place);
                let place = self.place(place, Access::Write)?;
                self.give(&[src], &[place.slot])?;
                place.object.map_or(Ok(()), |object| self.outlasts(object))?;
                if replaces_nothing { Ok(()) } else { self.overwrite(&place) }
            }
            Instr::Take { dst, place } => {
                let place = self.replace_reference(place)?;
                self.define(dst, RegState::of(place.slot, None))
            }
            Instr::LoadUnique { dst, place } => {
                let place = self.replace_reference(place)?;
                self.define(dst, RegState::of(place.slot, Some(place.loan)))
            }

            Instr::New { dst, ty, ref fields } => {
                self.give(fields, self.fields(ty)?)?;
                self.define(dst, RegState::Owned(RefType::Exact(ty)))
            }
            Instr::NewArray { dst, ty, capacity } => {
                self.element(ty, Access::Write)?;
                self.compute(dst, &[capacity], Slot::Int, Slot::Ref(ty))
            }
            Instr::Len { dst, array, ty } => {
                self.array(array, ty, Access::Read)?;
                self.define(dst, RegState::Int)
            }
            Instr::CheckIndex { array, index, ty } => {
                self.array(array, ty, Access::Read)?;
                self.expect(index, Slot::Int).map(drop)
            }
            Instr::Push { array, ty, ref slots } => {
                let (element, _) = self.array(array, ty, Access::Write)?;
                self.give(slots, element)?;
                self.outlasts(array)
            }
            Instr::Truncate { array, ty, len } => {
                self.array(array, ty, Access::Write)?;
                self.expect(len, Slot::Int)?;
                self.write(self.tables.element_writes(ty))?;
                self.outlasts(array)
            }

            Instr::Jump { .. } => Ok(()),
            Instr::Branch { condition, a, b, .. } => self.test(condition, a, b),
            Instr::Switch { value, .. } => self.expect(Operand::Reg(value), Slot::Int).map(drop),

            Instr::Call { function, ref args, ref results } => {
                let callee = function.lookup(self.module)?;
                self.call(None, &callee.signature, callee.writes, args, results)
            }
            Instr::CallMethod { selector, ref args, ref results } => {
                let selector = selector.lookup(self.module)?;
                let receiver = Param { slot: Slot::Any, passing: Passing::Borrowed };
                self.call(Some(receiver), &selector.signature, selector.writes, args, results)
            }
            Instr::CallImport { import, ref args, ref results } => {
                self.call(None, &import.lookup(self.module)?.signature, Writes::NONE, args, results)
            }
            Instr::Return { ref values } => {
                self.give(values, &self.function.signature.results)?;
                let mut rest = *self.registers;
                if self.store.unset(&mut rest, Filter::Owners) {
                    return Err(Reason::LeakAtReturn(self.store.owned(*self.registers)[0]));
                }
                Ok(())
            }
            Instr::Panic { message } => self.expect(message, Slot::STR).map(drop),
            Instr::PanicIf { condition, a, b, message } => {
                self.test(condition, a, b)?;
                self.expect(message, Slot::STR).map(drop)
            }
        }
    }

    fn compute(&mut self, dst: Reg, operands: &[Operand], takes: Slot, gives: Slot) -> Outcome {
        for &operand in operands {
            self.expect(operand, takes)?;
        }
        self.define(dst, RegState::of(gives, None))
    }

    fn test(&self, condition: Condition, a: Operand, b: Operand) -> Outcome {
        let slot = match (condition.takes_ints(), condition.takes_refs()) {
            (true, _) => Slot::Int,
            (_, true) => Slot::Any,
            _ => Slot::Float,
        };
        self.expect(a, slot)?;
        self.expect(b, slot).map(drop)
    }

    fn call(
        &mut self,
        receiver: Option<Param>,
        signature: &Signature,
        mut writes: Writes,
        args: &[Operand],
        results: &[Reg],
    ) -> Outcome {
        same_count(receiver.iter().len() + signature.params.len(), args.len())?;
        same_count(signature.results.len(), results.len())?;
        let passed = || receiver.iter().chain(&signature.params).zip(args);
        for (param, &arg) in passed() {
            self.expect(arg, param.slot)?;
        }
        for (param, &arg) in passed() {
            match (param.passing, param.slot) {
                (Passing::Owned, _) => self.consume(arg)?,
                (Passing::Mutated, Slot::Ref(ty)) => writes |= self.tables.element_writes(ty),
                _ => {}
            }
        }
        self.write(writes)?;
        for (param, &arg) in passed() {
            if let (Passing::Borrowed | Passing::Mutated, Operand::Reg(reg)) = (param.passing, arg) {
                self.outlasts(reg)?;
            }
        }

        if results.len() > 1 {
            let mut sorted = SmallVec::<[Reg; 16]>::from_slice(results);
            sorted.sort_unstable();
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(Reason::DuplicateResult(pair[0]));
            }
        }
        results
            .iter()
            .zip(&signature.results)
            .try_for_each(|(&reg, &slot)| self.define(reg, RegState::of(slot, None)))
    }

    fn fields(&self, id: TypeId) -> Outcome<&'a [Slot]> {
        let ty = id.lookup(self.module)?;
        require(ty.kind.has_fields(), Reason::WrongKind(id))?;
        Ok(&ty.slots)
    }

    fn element(&self, id: TypeId, access: Access) -> Outcome<&'a [Slot]> {
        let ty = id.lookup(self.module)?;
        require(!ty.kind.has_fields(), Reason::WrongKind(id))?;
        require(access == Access::Read || ty.kind != ObjectKind::Str, Reason::WritesStr)?;
        Ok(&ty.slots)
    }

    /// The slots of one element, and the terms on which the array is borrowed.
    fn array(&self, array: Reg, ty: TypeId, access: Access) -> Outcome<(&'a [Slot], Loan)> {
        Ok((self.element(ty, access)?, self.lend(array, Slot::Ref(ty))?.1))
    }

    fn place(&self, place: Place, access: Access) -> Outcome<Reached> {
        let pick =
            |slots: &[Slot], ty, slot| slots.get(slot as usize).copied().ok_or(Reason::NoSlot(ty, slot));
        let (slot, object, loan, bit) = match place {
            Place::Global(global) => {
                (*global.lookup(self.module)?, None, Loan::FRAME, Writes::global(global))
            }
            Place::Field { object, ty, slot } => {
                let field = pick(self.fields(ty)?, ty, slot)?;
                (field, Some(object), self.lend(object, Slot::Ref(ty))?.1, Writes::field(ty, slot))
            }
            Place::Element { array, index, ty, slot } => {
                let (element, loan) = self.array(array, ty, access)?;
                self.expect(index, Slot::Int)?;
                (pick(element, ty, slot)?, Some(array), loan, Writes::elements(ty))
            }
        };
        let writes = if slot.is_ref() { bit } else { Writes::NONE };
        Ok(Reached { slot, object, writes, loan: Loan { through: loan.through | writes, ..loan } })
    }

    fn replace_reference(&mut self, place: Place) -> Outcome<Reached> {
        let place = self.place(place, Access::Write)?;
        require(place.slot.is_ref(), Reason::ScalarPlace)?;
        self.overwrite(&place)?;
        Ok(place)
    }

    /// The object of the place stays, because the shortest path to it does not go through its own slots.
    fn overwrite(&mut self, place: &Reached) -> Outcome {
        let Some(object) = place.object else { return self.write(place.writes) };
        let held = self.state(object)?;
        self.write(place.writes)?;
        if self.state(object)? != held {
            self.store.set(self.registers, object, held);
        }
        Ok(())
    }

    fn state(&self, reg: Reg) -> Outcome<RegState> {
        self.store.get(*self.registers, reg).ok_or(Reason::NoRegister(reg))
    }

    fn operand(&self, operand: Operand) -> Outcome<RegState> {
        Ok(match operand {
            Operand::Reg(reg) => match self.state(reg)? {
                RegState::Unset => return Err(Reason::Unset(reg)),
                state => state,
            },
            Operand::Int(_) => RegState::Int,
            Operand::Float(_) => RegState::Float,
            Operand::Null => RegState::Immortal(RefType::Null),
            Operand::Constant(id) => RegState::Immortal(RefType::Exact(id.lookup(self.module)?.ty())),
        })
    }

    fn expect(&self, operand: Operand, expected: Slot) -> Outcome<RegState> {
        let found = self.operand(operand)?;
        require(found.fits(expected), Reason::Mismatch { expected, found })?;
        Ok(found)
    }

    /// The type of a reference, and the terms on which it can be borrowed.
    fn lend(&self, reg: Reg, expected: Slot) -> Outcome<(RefType, Loan)> {
        match self.expect(Operand::Reg(reg), expected)? {
            RegState::Owned(ty) => Ok((ty, Loan { owner: Some(reg), through: Writes::NONE })),
            RegState::Borrowed(ty, loan) => Ok((ty, loan)),
            RegState::Immortal(ty) => Ok((ty, Loan::FRAME)),
            found => Err(Reason::Mismatch { expected, found }),
        }
    }

    /// Reads operands into slots that own their references.
    fn give(&mut self, operands: &[Operand], slots: &[Slot]) -> Outcome {
        same_count(slots.len(), operands.len())?;
        for (&operand, &slot) in operands.iter().zip(slots) {
            self.expect(operand, slot)?;
        }
        operands
            .iter()
            .zip(slots)
            .filter(|(_, slot)| slot.is_ref())
            .try_for_each(|(&operand, _)| self.consume(operand))
    }

    /// Takes an operand that has been read already.
    fn consume(&mut self, operand: Operand) -> Outcome {
        let Operand::Reg(reg) = operand else { return Ok(()) };
        match self.state(reg)? {
            RegState::Immortal(_) => Ok(()),
            RegState::Owned(_) => {
                self.store.set(self.registers, reg, RegState::Unset);
                self.store.unset(self.registers, Filter::BorrowsFrom(reg));
                // One instruction can consume many registers, and each search can be long.
                self.store.check_work()
            }
            RegState::Unset => Err(Reason::ConsumedTwice(reg)),
            _ => Err(Reason::NotOwned(reg)),
        }
    }

    fn write(&mut self, writes: Writes) -> Outcome {
        let undeclared = Writes(writes.0 & !self.function.writes.0);
        require(undeclared == Writes::NONE, Reason::UndeclaredWrites(undeclared))?;
        self.store.unset(self.registers, Filter::BorrowsThrough(writes));
        Ok(())
    }

    /// Checks that an operand which was valid before the instruction still is.
    fn outlasts(&self, reg: Reg) -> Outcome {
        require(self.state(reg)? != RegState::Unset, Reason::BorrowEnds(reg))
    }

    fn define(&mut self, reg: Reg, state: RegState) -> Outcome {
        let old = self.state(reg)?;
        require(!old.is_owned(), Reason::Overwritten(reg))?;
        if old != state {
            self.store.set(self.registers, reg, state);
        }
        Ok(())
    }
}

/// Whether the code ends by loading a field, and panicking unless that is null.
fn finds_null(code: &[Instr], field: Place) -> bool {
    let [.., Instr::Load { dst, place }, Instr::PanicIf { condition: Condition::RefNe, a, b, .. }] = *code
    else {
        return false;
    };
    matches!(field, Place::Field { object, .. } if object != dst)
        && (place, a, b) == (field, Operand::Reg(dst), Operand::Null)
}

fn same_count(expected: usize, found: usize) -> Outcome {
    require(expected == found, Reason::Count { expected, found })
}
