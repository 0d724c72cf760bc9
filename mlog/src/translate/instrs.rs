//! One bytecode instruction at a time.

use zyn_bytecode::{self as code, Instr, Label, Operand, Place, Reg, Slot};

use super::arrays::{Cell, View};
use super::flow::{Held, Translator};
use super::{Home, refuse_type};
use crate::Problem;
use crate::ir::{Calc, Cond, Exit, MAIN, Op, Val};

/// A `switch` with up to this many cases is quicker as a chain of tests.
const MOST_TESTED: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Borrow,
    Take,
}

impl Translator<'_, '_> {
    pub fn instr(&mut self, instr: &Instr) -> Result<(), Problem> {
        let (dst, value) = match *instr {
            Instr::Int { op, dst, a, b } => (dst, self.int(op, a, b)?),
            Instr::Float { op, dst, a, b } => (dst, self.float(op, a, b)?),
            Instr::Unary { op, dst, src } => (dst, self.unary(op, src)?),
            Instr::Compare { condition, dst, a, b } => {
                (dst, self.test(condition, a, b)?.value(&mut self.out))
            }
            Instr::Len { dst, array, .. } => (dst, self.readable(Operand::Reg(array))?.len().into()),
            _ => return self.statement(instr),
        };
        self.set(dst, value);
        Ok(())
    }

    fn statement(&mut self, instr: &Instr) -> Result<(), Problem> {
        match *instr {
            Instr::Move { dst, src } => {
                let is_owner = match (src, self.array(src)?) {
                    (Operand::Reg(reg), Some(view)) => view == View::whole(&self.own_array(reg, view.row.ty)),
                    _ => false,
                };
                self.transfer(dst, src, is_owner)?;
            }
            Instr::Borrow { dst, src } | Instr::Cast { dst, src, .. } => {
                self.transfer(dst, Operand::Reg(src), false)?
            }
            Instr::Retain { dst, src } => self.transfer(dst, Operand::Reg(src), true)?,
            Instr::MakeUnique { dst, src } => self.transfer(dst, src, true)?,
            Instr::Load { dst, place } | Instr::LoadUnique { dst, place } => {
                self.load(dst, place, Reading::Borrow)?
            }
            Instr::Take { dst, place } => self.load(dst, place, Reading::Take)?,
            Instr::Store { place, src } => self.store(place, src)?,
            Instr::New { dst, ty, ref fields } => {
                if !fields.is_empty() || self.unit.module.types[ty.index()].kind != code::ObjectKind::Record {
                    return Err(refuse_type(self.unit.module, ty));
                }
                self.set(dst, Val::num(ty.0));
            }
            Instr::NewArray { dst, ty, .. } => {
                self.unit
                    .shapes
                    .array_type(Slot::Ref(ty))
                    .ok_or_else(|| refuse_type(self.unit.module, ty))?;
                let view = View::whole(&self.own_array(dst, ty));
                self.make_empty(&view);
                self.borrow(dst, &view);
            }
            Instr::CheckIndex { array, index, .. } => {
                let (view, index) = (self.readable(Operand::Reg(array))?, self.scalar(index)?);
                self.check_index(&view, index);
            }
            Instr::Push { array, ref slots, .. } => self.push(array, slots)?,
            Instr::Truncate { array, len, .. } => self.truncate(array, len)?,
            Instr::Jump { target } => {
                let target = self.edge_to(target);
                self.out.end(Exit::Jump(target));
            }
            Instr::Branch { condition, a, b, target } => {
                let (test, taken, next) =
                    (self.test(condition, a, b)?, self.edge_to(target), self.out.new_block());
                self.out.end(test.branch(taken, next));
                self.out.block = next;
            }
            Instr::Switch { value, first, ref targets, otherwise } => {
                self.switch(value, first, targets, otherwise)?
            }
            Instr::Call { function, ref args, ref results } => self.call(function, args, results)?,
            Instr::CallMethod { selector, ref args, ref results } => {
                self.call_method(selector, args, results)?
            }
            Instr::CallImport { import, ref args, ref results } => self.import(import, args, results)?,
            Instr::Return { .. } if self.out.function == MAIN => self.out.end(Exit::Stop),
            Instr::Return { ref values } => {
                self.callee
                    .results
                    .iter()
                    .zip(values)
                    .try_for_each(|(home, &value)| self.hand_over(home, value))?;
                self.give_back_parameters();
                self.out.end(Exit::Return);
            }
            Instr::Panic { message } => self.panic(message)?,
            Instr::PanicIf { condition, a, b, message } => {
                let (test, failed, next) =
                    (self.test(condition, a, b)?, self.out.new_block(), self.out.new_block());
                self.out.end(test.branch(failed, next));
                self.out.block = failed;
                self.panic(message)?;
                self.out.block = next;
            }
            _ => {}
        }
        Ok(())
    }

    fn panic(&mut self, message: Operand) -> Result<(), Problem> {
        let message = self.scalar(message)?;
        self.out.effect(Op::Panic, &[message]);
        self.out.current().is_rare = true;
        self.out.end(Exit::Stop);
        Ok(())
    }

    fn transfer(&mut self, dst: Reg, src: Operand, owns: bool) -> Result<(), Problem> {
        match self.array(src)? {
            Some(view) if owns => self.own(dst, &view),
            Some(view) => self.borrow(dst, &view),
            None => {
                let is_null = matches!(src, Operand::Reg(reg) if self.state.get(&reg) == Some(&Held::Null));
                let value = if is_null { Val::Null } else { self.scalar(src)? };
                self.set(dst, value);
            }
        }
        Ok(())
    }

    fn load(&mut self, dst: Reg, place: Place, reading: Reading) -> Result<(), Problem> {
        match place {
            Place::Global(global) => {
                let home = self.unit.global(self.out.program, global);
                self.receive(dst, &home, reading);
                if reading == Reading::Take && !matches!(home, Home::External(..)) {
                    self.hand_over(&home, Operand::Null)?;
                }
            }
            Place::Field { ty, .. } => return Err(refuse_type(self.unit.module, ty)),
            Place::Element { array, index, slot, .. } => {
                let (view, index) = (self.readable(Operand::Reg(array))?, self.scalar(index)?);
                self.check_index(&view, index);
                match self.cell(&view, index, slot as usize) {
                    Cell::Row(row) if reading == Reading::Take => self.own(dst, &row),
                    Cell::Row(row) => self.borrow(dst, &row),
                    Cell::Scalar(column) => {
                        let value = view.get(&mut self.out, column, &[index]);
                        if reading == Reading::Take {
                            view.put(&mut self.out, column, &[index], Val::Null);
                        }
                        self.set(dst, value);
                    }
                }
            }
        }
        Ok(())
    }

    fn store(&mut self, place: Place, src: Operand) -> Result<(), Problem> {
        match place {
            Place::Global(global) => {
                let home = self.unit.global(self.out.program, global);
                self.hand_over(&home, src)
            }
            Place::Field { ty, .. } => Err(refuse_type(self.unit.module, ty)),
            Place::Element { array, index, slot, .. } => {
                let (view, index) = (self.writable(Operand::Reg(array))?, self.scalar(index)?);
                self.check_index(&view, index);
                self.store_element(&view, index, slot as usize, src)
            }
        }
    }

    fn receive(&mut self, dst: Reg, home: &Home, reading: Reading) {
        match *home {
            Home::Scalar(var) => self.set(dst, var.into()),
            Home::Array(ref array) if reading == Reading::Take => self.own(dst, &View::whole(array)),
            Home::Array(ref array) => self.borrow(dst, &View::whole(array)),
            Home::External(var, column) => {
                let value = self.out.value(Op::Get(column), &[var.into(), Val::ZERO]);
                self.set(dst, value);
            }
        }
    }

    fn hand_over(&mut self, home: &Home, src: Operand) -> Result<(), Problem> {
        match *home {
            Home::Scalar(var) => {
                let value = self.scalar(src)?;
                self.out.set(var, value);
            }
            Home::Array(ref array) => match self.array(src)? {
                Some(view) => self.copy(&View::whole(array), &view),
                None => self.make_null(&View::whole(array)),
            },
            Home::External(var, column) => {
                let value = self.scalar(src)?;
                self.out.effect(Op::Put(column), &[var.into(), value, Val::ZERO]);
            }
        }
        Ok(())
    }

    fn call(&mut self, function: code::FunctionId, args: &[Operand], results: &[Reg]) -> Result<(), Problem> {
        let callee = match function == self.callee.source {
            true => self.callee.clone(),
            false => self.unit.callee(self.out.program, function, Some((self.callee.source, self.at))),
        };
        if callee.id == MAIN {
            return Err(Problem::new("on a processor, the top level cannot be called", None));
        }
        callee.params.iter().zip(args).try_for_each(|(home, &arg)| self.hand_over(home, arg))?;
        let mut lent = Vec::new();
        for (at, home) in self.changed_arrays(&callee) {
            let view = self.writable(args[at])?;
            if view.is_whole() {
                self.make_null(&view);
            }
            lent.push((view, home));
        }
        self.out.effect(Op::Call(callee.id), &[]);
        lent.iter().for_each(|(view, home)| self.copy(view, home));
        callee.results.iter().zip(results).for_each(|(home, &dst)| self.receive(dst, home, Reading::Take));
        Ok(())
    }

    /// Only what has no fields can exist, so the receiver is the number of its type.
    fn call_method(
        &mut self,
        selector: code::SelectorId,
        args: &[Operand],
        results: &[Reg],
    ) -> Result<(), Problem> {
        let (receiver, before, done) = (self.scalar(args[0])?, self.state.clone(), self.out.new_block());
        for (id, ty) in (0u32..).zip(&self.unit.module.types).filter(|(_, ty)| ty.slots.is_empty()) {
            let Some(&(_, function)) = ty.methods.iter().find(|method| method.0 == selector) else {
                continue;
            };
            let next = self.out.new_block();
            self.state.clone_from(&before);
            self.out.require(Cond::Eq, receiver, Val::num(id), next);
            self.call(function, args, results)?;
            self.out.jump(done, next);
        }
        self.out.block = done;
        Ok(())
    }

    fn switch(&mut self, value: Reg, first: i64, targets: &[Label], otherwise: Label) -> Result<(), Problem> {
        let (value, first) = (self.scalar(Operand::Reg(value))?, self.scalar(Operand::Int(first))?);
        let fallback = self.edge_to(otherwise);
        if targets.iter().filter(|&&target| target != otherwise).count() <= MOST_TESTED {
            for (at, &target) in targets.iter().enumerate().filter(|(_, target)| **target != otherwise) {
                let (case, edge) = (self.out.int(Calc::Add, first, Val::count(at)), self.edge_to(target));
                self.out.require(Cond::Ne, value, case, edge);
            }
            self.out.end(Exit::Jump(fallback));
        } else {
            let index = self.out.int(Calc::Sub, value, first);
            self.out.require(Cond::Le, Val::ZERO, index, fallback);
            self.out.require(Cond::Lt, index, Val::count(targets.len()), fallback);
            let edges = targets.iter().map(|&target| self.edge_to(target)).collect();
            self.out.end(Exit::Switch(index, edges));
        }
        Ok(())
    }
}
