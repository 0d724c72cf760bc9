//! Under `--memory owned`: a variable that has been moved from is emptied, and one that only borrows is not
//! kept. An instance then goes when its owner does, and has no second holder that would need a count.

use std::rc::Rc;

use zyn_bytecode::Memory;
use zyn_types::tree::{ExprId, ExprKind, LocalId};
use zyn_types::{GlobalId, Moves, Ty, Variable};

use super::Lowered;
use super::builder::Builder;
use super::place::Spot;
use super::scope::Binding;
use crate::ir::Values;

impl Builder<'_, '_> {
    fn moves(&self) -> Option<Rc<Moves>> {
        self.cx.program.moves(&self.frame.instance().filter(|_| self.is_owned())?)
    }

    pub fn is_owned(&self) -> bool {
        self.cx.unit.memory == Memory::Owned
    }

    /// The library hands on or drops all that it is given, and never needs it to last.
    pub fn holds_nothing(&self) -> bool {
        self.is_owned() && self.frame.function.is_some_and(|id| self.cx.program.is_library_function(id))
    }

    /// Whether a value must last to the end of its scope. An owner does, so that what borrows from it can.
    pub fn is_kept(&mut self, ty: Ty) -> Lowered<bool> {
        Ok(self.cx.is_drop_observed(ty)? || self.moves().is_some_and(|moves| moves.linear.contains(&ty)))
    }

    pub fn only_borrows(&self, variable: Variable) -> bool {
        self.moves().is_some_and(|moves| moves.may_own.get(&variable) == Some(&false))
    }

    pub fn is_unheld(&self, expr: ExprId) -> bool {
        self.moves().is_some_and(|moves| moves.unheld.contains(&expr))
    }

    pub fn is_ever_vacated(&self, local: LocalId) -> bool {
        self.moves().is_some_and(|moves| moves.vacated.contains(&Variable::Local(local)))
    }

    /// Empties the variables that a pattern or an expression has moved from.
    pub fn vacate(&mut self, expr: ExprId, is_before: bool) -> Lowered<()> {
        let Some(moves) = self.moves() else { return Ok(()) };
        let all = (expr, Variable::Local(LocalId(0)))..=(expr, Variable::Global(GlobalId(u32::MAX)));
        let moved = if is_before { &moves.vacated_before } else { &moves.vacated_after };
        moved.range(all).try_for_each(|&(_, variable)| self.take_variable(variable).map(drop))
    }

    /// The value of a variable, or of a field of one, that the expression names and moves from.
    pub fn moved_value(&mut self, expr: ExprId) -> Lowered<Option<Values>> {
        if self.moves().is_some_and(|moves| moves.parts.contains_key(&expr)) {
            return self.take_part(expr);
        }
        let variable = Variable::named_by(&self.frame.body.exprs[expr.index()].kind);
        let is_moved =
            |&it: &Variable| self.moves().is_some_and(|moves| moves.vacated_after.contains(&(expr, it)));
        variable.filter(is_moved).map_or(Ok(None), |variable| self.take_variable(variable))
    }

    /// One that other code can name stays as it is, because the checker does not see all such code.
    fn take_variable(&mut self, variable: Variable) -> Lowered<Option<Values>> {
        let (spot, ty) = match variable {
            Variable::Global(id) => (self.private_global(id), self.cx.program.global(id).ty),
            Variable::Local(id) => {
                let spot = if let Binding::At(spot) = self.binding(id)? { Some(spot) } else { None };
                (spot, self.ty(self.frame.body.locals[id.index()].ty))
            }
        };
        let Some(spot @ Spot::Vars(_)) = spot else { return Ok(None) };
        self.take_from(&spot, ty).map(Some)
    }

    fn take_part(&mut self, expr: ExprId) -> Lowered<Option<Values>> {
        let ExprKind::Field(..) = self.frame.body.exprs[expr.index()].kind else { return Ok(None) };
        let path = self.resolve(expr)?;
        match self.walk(&path, false)?.spot {
            spot @ Spot::Vars(_) => self.take_from(&spot, path.ty).map(Some),
            spot => self.load(&spot, path.ty).map(Some),
        }
    }

    fn take_from(&mut self, spot: &Spot, ty: Ty) -> Lowered<Values> {
        let (values, layout) = (self.load(spot, ty)?, self.cx.layout(ty)?);
        let zeros = self.zeros(&layout.slots);
        self.store(spot, &zeros).map(|()| values)
    }
}
