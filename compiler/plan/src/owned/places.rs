//! What reading, moving from and assigning to a place do.

use zyn_source::{Span, deeper};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{Ty, TyKind, Variable};

use super::flow::{Flow, Want};
use super::paths::{Place, Root, Step};
use super::state::{Claim, Fate, Loan, Value};
use crate::tree::children;

impl Flow<'_, '_> {
    pub fn is_place(&mut self, id: ExprId) -> bool {
        use ExprKind as E;
        let kind = self.code.kind(id);
        matches!(kind, E::Local(_) | E::Global(_) | E::Field(..) | E::Index(..) | E::Entry { .. })
            || self.unwraps(kind)
    }

    /// Evaluates what is needed to find a place. Any other expression becomes a temporary.
    pub fn place(&mut self, id: ExprId) -> Place {
        let kind = self.code.kind(id);
        if !self.is_place(id) {
            let value = self.eval(id, Want::Borrow);
            return self.hold(id, value);
        }
        if let Some(variable) = Variable::named_by(kind) {
            if let Variable::Global(global) = variable {
                self.summary.globals.insert(global);
            }
            return Place::of(variable.into());
        }
        let operands = children(kind);
        let (whole, ty) = (deeper(|| self.place(operands[0])), self.type_of(operands[0]));
        let is_entry = matches!(kind, ExprKind::Entry { .. });
        self.combine(&operands[1..], if is_entry { Want::Own } else { Want::Borrow });
        if is_entry {
            self.fill(&whole, Value::owned(), self.code.span(id));
        }
        match *kind {
            ExprKind::Field(_, at) => self.field(whole, ty, at),
            ExprKind::Call(..) => {
                self.check_use(&whole, self.code.span(operands[0]));
                whole
            }
            _ => whole.step(Step::Element),
        }
    }

    pub fn field(&mut self, whole: Place, ty: Ty, at: u32) -> Place {
        match self.analysis.kind(ty) {
            TyKind::Tuple(parts) if parts.len() == 1 => whole,
            _ if self.analysis.is_reference(ty) => whole.step(Step::Through(at)),
            _ => whole.step(Step::Field(at)),
        }
    }

    pub fn check_use(&mut self, place: &Place, span: Span) {
        let Some(holder) = self.state.get(place.root) else {
            let is_gone =
                |gone: &&(Place, Span)| gone.0.root == place.root && gone.0.path.overlaps(&place.path);
            if let Some(&(_, moved)) = self.gone.iter().find(is_gone) {
                self.used_after_move(place.root, moved, span);
            }
            return;
        };
        self.summary.overlaps.extend(holder.overlaps.iter().cloned());
        if let Some(&(_, moved)) = holder.moved.iter().find(|moved| moved.0.overlaps(&place.path)) {
            self.used_after_move(place.root, moved, span);
        } else if let Some(ending) = holder.ended {
            self.used_after_end(place.root, ending, span);
        }
    }

    /// Whether the code here may move out of a variable.
    pub fn can_leave(&self, root: Root) -> bool {
        self.state.get(root).is_some()
            && !self.elements.contains(&root)
            && (self.floor == 0 || self.declared[self.floor..].contains(&root))
    }

    /// Also says whether that leaves nothing in the place's variable.
    pub fn read(&mut self, place: &Place, ty: Ty, want: Want, span: Span) -> (Value, bool) {
        let held = self.state.get(place.root).map(|holder| (holder.value.clone(), holder.ty));
        let is_part_of_temporary = matches!(place.root, Root::Temporary(_) | Root::Argument(..))
            && !place.path.enters_instance()
            && held.as_ref().is_some_and(|held| !held.0.is_borrowed());
        if !self.is_linear(ty) || want != Want::Own && !is_part_of_temporary {
            self.check_use(place, span);
            let value = self.state.borrow(place, span);
            return (self.fitted(value, ty), false);
        }
        let Some((held, whole)) = held.filter(|held| !held.0.is_borrowed()) else {
            self.refuse_move(place, span);
            return (Value::owned(), false);
        };
        self.check_use(place, span);
        if is_part_of_temporary {
            if let (Root::Temporary(expr), true) = (place.root, place.path.is_empty()) {
                self.moves.unheld.insert(expr);
            }
            return (held, false);
        }
        if !place.path.is_separable() || !self.can_leave(place.root) {
            self.refuse_move(place, span);
            return (held, false);
        }
        self.drop_at(place, ty, Fate::Moved, span);
        self.state
            .get_mut(place.root)
            .into_iter()
            .for_each(|holder| holder.moved.push((place.path.clone(), span)));
        // No part of an enum can be used once another has gone.
        (held, place.path.is_empty() || self.analysis.is_enum(whole))
    }

    /// A borrower of what could have been moved in the first place is made to take it in the next run.
    fn refuse_move(&mut self, place: &Place, span: Span) {
        let held = self.state.get(place.root).map(|holder| holder.value.clone()).unwrap_or_default();
        let can_take = |loan: &Loan| loan.place.root.variable().is_some() && loan.place.path.is_separable();
        if !place.path.is_separable() || !held.is_borrowed() || self.elements.contains(&place.root) {
            return self.cannot_move_out(place, span);
        }
        if held.borrows().all(can_take) || self.lessons.cursors.contains(&place.root) {
            self.lessons.takers.insert(place.root);
        }
        self.cannot_move_borrow(Some(place.root), &held, span);
    }

    /// Whether a change to the place reaches what something owns, and not only a copy of borrows.
    fn is_owned(&self, place: &Place) -> bool {
        place.path.enters_instance()
            || self.elements.contains(&place.root)
            || self.state.get(place.root).is_none_or(|holder| holder.value.owns)
    }

    /// What lies at the place goes, and with it every borrow of that.
    pub fn drop_at(&mut self, place: &Place, ty: Ty, fate: Fate, span: Span) {
        if self.is_linear(ty) && self.is_owned(place) {
            let mut target = self.state.borrow(place, span);
            if !place.path.enters_instance() && !self.elements.contains(&place.root) {
                target = Value {
                    loans: vec![Loan { place: place.clone(), claim: Claim::Borrows, span }],
                    ..Value::default()
                };
            }
            self.drop_value(&target, ty, fate, span, Some(place.root));
        }
    }

    pub fn drop_value(&mut self, target: &Value, ty: Ty, fate: Fate, span: Span, spared: Option<Root>) {
        self.writes.extend(target.borrows().map(|loan| (loan.place.clone(), ty)));
        let (facts, analysis) = (&mut *self.facts, &mut *self.analysis);
        for loan in target.borrows() {
            self.state.note_overlaps(&loan.place, ty, |holder| facts.may_drop(analysis, ty, holder));
        }
        let may_hold = |root, holder| Some(root) != spared && facts.may_drop(analysis, ty, holder);
        self.state.end_loans(target, fate, span, may_hold);
    }

    /// Puts an owned value into a part of a variable, or into one that belongs to other code.
    pub fn fill(&mut self, place: &Place, value: Value, span: Span) {
        let is_local = self
            .state
            .get(place.root)
            .is_some_and(|holder| !holder.value.is_borrowed() || !place.path.enters_instance())
            && self.mut_param(place.root).is_none();
        if let Some(holder) = self.state.get_mut(place.root).filter(|_| is_local) {
            holder.value.owns |= value.owns && !place.path.enters_instance();
            holder.value.add_loans(value.loans);
            let (value, ty) = (holder.value.clone(), holder.ty);
            return self.note_holding(place.root, &value, ty);
        }
        if let Some(holder) = self.state.get_mut(place.root).filter(|holder| !holder.value.is_borrowed()) {
            holder.value.owns = true;
        }
        for loan in value.loans.iter().filter(|loan| loan.claim == Claim::Captures) {
            match loan.place.root {
                Root::Param(position) if self.keeps_code(position) => _ = self.summary.keeps.insert(position),
                Root::Global(_) | Root::Elsewhere => {}
                _ => self.closure_outlives(loan.span, span),
            }
        }
    }

    fn keeps_code(&mut self, position: usize) -> bool {
        let ty = self.local_type(self.code.body.params[position]);
        self.code.function.params[position].is_own || !self.is_linear(ty)
    }

    /// How a variable of this function gets its values.
    pub fn want_of(&self, root: Root) -> Want {
        match (self.lessons.takers.contains(&root), self.lessons.cursors.contains(&root)) {
            (true, _) => Want::Own,
            (_, true) => Want::Borrow,
            _ => Want::Bind,
        }
    }

    /// The value of an expression for a variable.
    pub fn eval_for(&mut self, root: Root, expr: ExprId) -> Value {
        let want = self.want_of(root);
        let mut value = self.eval(expr, want);
        if want == Want::Borrow && std::mem::take(&mut value.owns) {
            value.add_loans(Value::lent(Root::Elsewhere, Claim::Borrows, self.code.span(expr)).loans);
        }
        value
    }

    pub fn assign(&mut self, target: ExprId, is_compound: bool, source: ExprId, span: Span) {
        let (place, ty) = (self.place(target), self.type_of(target));
        let is_variable = Variable::named_by(self.code.kind(target)).is_some();
        let is_free = is_variable
            && self.state.get(place.root).is_some()
            && self.mut_param(place.root).is_none()
            && !self.elements.contains(&place.root);
        if let (&ExprKind::Index(_, key), false) = (self.code.kind(target), is_compound)
            && self.is_place(key)
            && let key_type = self.type_of(key)
            && self.is_linear(key_type)
        {
            self.eval(key, Want::Own);
        }
        let value = match (is_compound, is_free) {
            (true, _) => Value { owns: true, ..self.eval(source, Want::Borrow).code_only() },
            (_, true) => self.eval_for(place.root, source),
            _ => self.eval(source, Want::Own),
        };
        let value = self.fitted(value, ty);
        // Assigning brings back what was moved from there.
        self.gone
            .retain(|gone| is_compound || !(gone.0 == place || is_variable && gone.0.root == place.root));
        let is_revived = !is_compound && place.path.is_separable() && self.is_linear(ty);
        if let Some(holder) = self.state.get_mut(place.root).filter(|_| is_revived) {
            holder.moved.retain(|moved| !(moved.0 == place.path || is_variable));
        }
        if is_compound || !is_variable {
            self.check_use(&place, self.code.span(target));
        }
        if is_free && value.borrows().any(|loan| loan.place.root == place.root) {
            self.lessons.cursors.insert(place.root);
        }
        let is_held = is_free && !value.loans.is_empty();
        if is_held {
            self.hold(source, value.clone());
        }
        self.drop_at(&place, ty, Fate::Replaced, span);
        if is_held {
            self.finish_with(source);
        }
        if is_free {
            self.note_holding(place.root, &value, ty);
            self.state.set(place.root, value, ty);
        } else {
            self.fill(&place, value, span);
        }
    }
}
