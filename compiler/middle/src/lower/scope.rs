//! Variables, and the moments at which values with destructors are dropped.
//!
//! Most values are freed after their last use. One whose drop can be observed gets a last use of its
//! own, a `KeepAlive` where the language says that it goes, and after it a call that runs whatever
//! destructors became due.

use std::rc::Rc;

use hashbrown::HashSet;
use smallvec::smallvec;
use zyn_bytecode::Slot;
use zyn_types::tree::{ExprId, LocalId};
use zyn_types::{GlobalId, Ty, Variable};

use super::builder::Builder;
use super::layout::Object;
use super::place::{Path, Spot};
use super::{Lowered, Wanted};
use crate::ir::{Location, Op, Values, Var};

#[derive(Clone)]
pub enum Binding {
    At(Spot),
    /// The variable of a `for mut` loop.
    Alias(Rc<Path>),
}

/// What must happen when a scope is left.
#[derive(Clone)]
pub enum Duty {
    Drop(Spot, Ty),
    /// With the expression that it is the value of, if any.
    Temporary(Option<ExprId>, Values, Ty),
    DropGlobal(GlobalId),
    /// Copies a `for mut` variable that a closure shares back to its element.
    WriteBack(Spot, Rc<Path>),
}

pub type Scope = Vec<Duty>;

impl Builder<'_, '_> {
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.scopes.push(Scope::new());
        let result = inside(self).and_then(|value| self.leave_scopes(self.scopes.len() - 1).map(|()| value));
        self.scopes.pop();
        result
    }

    /// Does the duties of all scopes from this depth on, latest first.
    pub fn leave_scopes(&mut self, depth: usize) -> Lowered<()> {
        let duties: Vec<Duty> = self.scopes[depth..].iter().flatten().rev().cloned().collect();
        let mut duties = duties.into_iter().peekable();
        while let Some(duty) = duties.next() {
            match duty {
                // Temporaries go together, so that one inside another is dropped as its field.
                Duty::Temporary(_, values, ty) => {
                    self.hold(&Spot::Values(values), ty)?;
                    if !matches!(duties.peek(), Some(Duty::Temporary(..))) {
                        self.run_destructors();
                    }
                }
                Duty::Drop(spot, ty) => {
                    self.hold(&spot, ty)?;
                    self.run_destructors();
                }
                Duty::DropGlobal(global) => self.drop_global(global)?,
                Duty::WriteBack(spot, path) => {
                    let values = self.load(&spot, path.ty)?;
                    self.write(&path, &values)?;
                }
            }
        }
        Ok(())
    }

    /// Keeps all that is in scope alive up to here, for code that may never reach the end of its scopes.
    pub fn hold_everything(&mut self) -> Lowered<()> {
        let duties: Vec<Duty> = self.scopes.iter().flatten().cloned().collect();
        for duty in duties {
            match duty {
                Duty::Drop(spot, ty) => self.hold(&spot, ty)?,
                Duty::Temporary(_, values, ty) => self.hold(&Spot::Values(values), ty)?,
                Duty::DropGlobal(_) | Duty::WriteBack(..) => {}
            }
        }
        Ok(())
    }

    pub fn hold(&mut self, spot: &Spot, ty: Ty) -> Lowered<()> {
        if self.holds_nothing() {
            return Ok(());
        }
        let mut held = match spot {
            Spot::Memory(_, cell) => cell.clone(),
            _ => self.load(spot, ty)?,
        };
        held.retain(|value| self.function.is_counted(*value));
        self.effect(Op::KeepAlive, &held);
        Ok(())
    }

    pub fn run_destructors(&mut self) {
        if !self.frame.in_place && self.cx.program.has_destructors() {
            let function = self.cx.want(Wanted::RunDestructors);
            self.effect(Op::Call(function), &[]);
        }
    }

    pub fn run_destructors_of(&mut self, ty: Ty) -> Lowered<()> {
        if self.cx.is_drop_observed(ty)? {
            self.run_destructors();
        }
        Ok(())
    }

    pub fn drop_with_scope(&mut self, depth: usize, spot: Spot, ty: Ty) -> Lowered<()> {
        if self.is_kept(ty)? {
            self.scopes[depth].push(Duty::Drop(spot, ty));
        }
        Ok(())
    }

    /// Makes values last to the end of the innermost scope.
    pub fn temporary(&mut self, of: Option<ExprId>, values: &Values, ty: Ty) -> Lowered<()> {
        if self.is_kept(ty)? && values.iter().any(|&value| self.function.is_counted(value)) {
            let depth = self.scopes.len() - 1;
            let held =
                if of.is_some_and(|expr| self.is_unheld(expr)) { Values::new() } else { values.clone() };
            self.scopes[depth].push(Duty::Temporary(of, held, ty));
        }
        Ok(())
    }

    /// These parts of a literal are no longer temporaries: the whole decides when they go. `since` is
    /// the number of duties that the innermost scope had before the first of them.
    pub fn absorb(&mut self, since: usize, parts: impl Iterator<Item = ExprId>) {
        let Some(scope) = self.scopes.last_mut().filter(|scope| scope.len() > since) else { return };
        let parts: HashSet<ExprId> = parts.collect();
        let mut later = scope.split_off(since);
        later.retain(|duty| !matches!(duty, Duty::Temporary(Some(of), ..) if parts.contains(of)));
        scope.append(&mut later);
    }

    pub fn new_variable(&mut self, values: &Values, ty: Ty) -> Lowered<Spot> {
        let spot = Spot::Vars(Var::from_index(self.function.vars.len()));
        self.function.vars.extend_from_slice(&self.cx.layout(ty)?.slots);
        self.store(&spot, values)?;
        Ok(spot)
    }

    /// Gives a local its first value, without making any scope drop it.
    pub fn bind(&mut self, id: LocalId, values: Values) -> Lowered<(Spot, Ty)> {
        let local = &self.frame.body.locals[id.index()];
        let (is_mut, is_captured) = (local.is_mut, local.is_captured);
        let ty = self.ty(local.ty);
        let spot = if is_mut && is_captured {
            let cell_type = self.cx.object_type(Object::Cell(ty));
            let cell = self.value(Op::New(cell_type), &values, Slot::Ref(cell_type));
            Spot::Memory(Location::Field(cell_type, 0), smallvec![cell])
        } else if is_mut || !is_captured && self.is_ever_vacated(id) {
            self.new_variable(&values, ty)?
        } else {
            Spot::Values(values)
        };
        self.frame.locals.insert(id, Binding::At(spot.clone()));
        Ok((spot, ty))
    }

    pub fn declare(&mut self, id: LocalId, values: Values, depth: usize) -> Lowered<()> {
        let (spot, ty) = self.bind(id, values)?;
        if self.only_borrows(Variable::Local(id)) { Ok(()) } else { self.drop_with_scope(depth, spot, ty) }
    }

    pub fn binding(&self, id: LocalId) -> Lowered<Binding> {
        match self.frame.locals.get(&id) {
            Some(binding) => Ok(binding.clone()),
            None => self.cx.internal_error("a local is used outside its scope"),
        }
    }
}
