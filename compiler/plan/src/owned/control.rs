//! Blocks, branches and loops.

use zyn_source::Span;
use zyn_types::tree::{Arm, BinaryOp, ExprId, ExprKind, Iteration, LoopId, PatternId, Statement};

use super::flow::{Flow, Want};
use super::paths::{Place, Root, Step};
use super::patterns::{Binding, Subject};
use super::state::{Claim, Fate, State, Value};
use crate::tree::{children, sole_variable};

/// The ways that control can arrive at one point.
#[derive(Default)]
pub struct Join {
    pub state: State,
    pub value: Value,
}

/// A loop or a closure that the code is in.
pub struct Exit {
    /// `None` for a closure.
    pub id: Option<LoopId>,
    /// How much was declared outside it.
    pub outside: usize,
    pub want: Want,
    pub next: Join,
    pub end: Join,
}

fn end_of(span: Span) -> Span {
    Span { start: span.end.saturating_sub(1).max(span.start), ..span }
}

impl Flow<'_, '_> {
    pub fn is_branching(&self, id: ExprId) -> bool {
        matches!(self.code.kind(id), ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..))
    }

    pub fn arrive(&mut self, join: &mut Join, value: Value) {
        let state = std::mem::take(&mut self.state);
        if state.is_reachable {
            join.state.join(&state);
            join.value.merge(value);
        }
    }

    pub fn resume(&mut self, join: Join) -> Value {
        self.state = join.state;
        join.value
    }

    pub fn control(&mut self, id: ExprId, want: Want) -> Value {
        let (code, span, mut join) = (self.code, self.code.span(id), Join::default());
        match *code.kind(id) {
            ExprKind::Block { ref statements, value } => {
                let outside = self.declared.len();
                statements.iter().for_each(|statement| self.statement(statement));
                let value = value.map_or_else(Value::default, |value| self.eval(value, want));
                return self.close(outside, id, value);
            }
            ExprKind::If { condition, then, otherwise } => {
                self.discard(condition);
                let skipping = self.state.clone();
                let value = self.eval(then, if otherwise.is_some() { want } else { Want::Borrow });
                self.arrive(&mut join, value);
                self.state = skipping;
                let value = otherwise.map_or_else(Value::default, |otherwise| self.eval(otherwise, want));
                self.arrive(&mut join, value);
            }
            ExprKind::Binary(_, left, right) => {
                self.discard(left);
                join.state = self.state.clone();
                self.discard(right);
                self.arrive(&mut join, Value::default());
            }
            ExprKind::Match(subject, ref arms) => {
                let subject = (self.subject(subject), code.span(subject));
                arms.iter().for_each(|arm| self.arm(arm, &subject, want, &mut join));
            }
            ExprKind::Loop { id: target, condition, body } => {
                return self.repeat(id, Some(target), want, |flow| {
                    if let Some(condition) = condition {
                        flow.discard(condition);
                        flow.may_stop();
                    }
                    flow.discard(body);
                });
            }
            ExprKind::For { id: target, pattern, ref source, body } => {
                self.for_each(id, target, pattern, source, body);
                return Value::default();
            }
            ExprKind::Break(target, value) => self.jump(id, Some(target), value, false),
            ExprKind::Continue(target) => self.jump(id, Some(target), None, true),
            ExprKind::Return(value) if self.exits.iter().any(|exit| exit.id.is_none()) => {
                self.jump(id, None, value, true)
            }
            ExprKind::Return(value) => {
                let value = value.map_or_else(Value::default, |value| self.eval(value, Want::Own));
                self.leave_function(value, span);
            }
            _ => {}
        }
        self.resume(join)
    }

    /// Evaluates an expression whose temporaries then go.
    fn discard(&mut self, id: ExprId) {
        let outside = self.declared.len();
        self.eval(id, Want::Borrow);
        self.close(outside, id, Value::default());
    }

    fn statement(&mut self, statement: &Statement) {
        let (pattern, value, otherwise) = match *statement {
            Statement::Expr(expr) => return self.discard(expr),
            Statement::Let { pattern, value, otherwise } => (pattern, value, otherwise),
        };
        let outside = self.declared.len();
        if let Some(variable) = sole_variable(&self.code.body, pattern) {
            let (bound, ty) = (self.eval_for(variable.into(), value), self.pattern_type(pattern));
            self.declare(variable.into(), bound, ty);
        } else {
            let subject = self.subject(value);
            if let Some(otherwise) = otherwise {
                let matching = self.state.clone();
                self.discard(otherwise);
                self.state = matching;
            }
            let vacated = Some(value).filter(|_| otherwise.is_none());
            self.bind(pattern, &subject, Binding::After(vacated), self.code.span(value));
        }
        let (temporaries, variables) = self
            .declared
            .split_off(outside)
            .into_iter()
            .partition::<Vec<_>, _>(|root| matches!(root, Root::Temporary(_)));
        self.declared.extend(variables);
        self.drop_all(temporaries, None, self.code.span(value));
    }

    /// Drops all that was declared since. What `value` borrows of that lasts to the end of the statement.
    pub fn close(&mut self, outside: usize, id: ExprId, mut value: Value) -> Value {
        let dying = self.declared.split_off(outside);
        let (mut is_extended, heir) = (false, Root::Temporary(id));
        value.anchors.retain(|anchor| !dying.contains(&anchor.root));
        value.loans.retain_mut(|loan| {
            if !dying.contains(&loan.place.root) || matches!(loan.claim, Claim::Shares | Claim::Replaces(_)) {
                return true;
            }
            let is_taken = loan.claim == Claim::Borrows && !loan.place.path.enters_instance();
            (value.owns, is_extended) = (value.owns || is_taken, is_extended || !is_taken);
            loan.place = Place::of(heir).step(Step::Deep);
            !is_taken
        });
        self.drop_all(dying, Some(heir), end_of(self.code.span(id)));
        self.declared.extend(is_extended.then_some(heir));
        value
    }

    fn drop_all(&mut self, dying: Vec<Root>, spared: Option<Root>, span: Span) {
        for root in dying.into_iter().rev() {
            let holder = self.state.forget(root);
            if let (Root::Global(_), Some(holder)) = (root, &holder) {
                self.summary.gone.extend(
                    holder.moved.iter().map(|(path, span)| (Place { root, path: path.clone() }, *span)),
                );
            }
            let is_owner = holder.is_none_or(|holder| holder.value.owns);
            if is_owner && Some(root) != spared && !matches!(root, Root::Global(_)) {
                self.state.end_loans(
                    &Value::lent(root, Claim::Borrows, span),
                    Fate::Dropped,
                    span,
                    |_, _| true,
                );
            }
        }
    }

    fn jump(&mut self, id: ExprId, target: Option<LoopId>, value: Option<ExprId>, is_next: bool) {
        let Some(at) = self.exits.iter().rposition(|exit| exit.id == target) else { return };
        let value = value.map_or_else(Value::default, |value| self.eval(value, self.exits[at].want));
        let inside = self.declared.clone();
        let value = self.close(self.exits[at].outside, id, value);
        self.declared = inside;
        let mut exit = self.exits.remove(at);
        self.arrive(if is_next { &mut exit.next } else { &mut exit.end }, value);
        self.exits.insert(at, exit);
    }

    /// The innermost loop may end here.
    pub fn may_stop(&mut self) {
        self.exits.last_mut().into_iter().for_each(|exit| exit.end.state.join(&self.state));
    }

    /// Runs the turn of a loop, or the call of a closure, until that changes nothing.
    pub fn repeat(
        &mut self,
        id: ExprId,
        target: Option<LoopId>,
        want: Want,
        mut turn: impl FnMut(&mut Self),
    ) -> Value {
        let mut start = std::mem::take(&mut self.state);
        if let Some(earlier) = self.loop_starts.get(&id).filter(|_| start.is_reachable) {
            start.join(earlier);
        }
        let outside = self.declared.len();
        loop {
            self.state = start.clone();
            self.exits.push(Exit { id: target, outside, want, next: Join::default(), end: Join::default() });
            turn(self);
            self.close(outside, id, Value::default());
            let Some(Exit { mut next, mut end, .. }) = self.exits.pop() else { return Value::default() };
            self.arrive(&mut next, Value::default());
            let mut again = start.clone();
            again.join(&next.state);
            if again == start {
                self.loop_starts.insert(id, start);
                end.value.merge(next.value);
                return self.resume(end);
            }
            start = again;
        }
    }

    fn for_each(&mut self, id: ExprId, target: LoopId, pattern: PatternId, source: &Iteration, body: ExprId) {
        let elements = match *source {
            Iteration::Range { .. } => {
                children(self.code.kind(id))
                    .into_iter()
                    .filter(|&part| part != body)
                    .for_each(|part| self.discard(part));
                None
            }
            Iteration::ArrayInPlace(array) => {
                self.elements.extend(sole_variable(&self.code.body, pattern).map(Root::from));
                Some((self.place(array).step(Step::Element), self.code.span(array)))
            }
            Iteration::Array(sequence) | Iteration::Cursor(sequence) => {
                let sequence = self.source_of_cursor(sequence);
                let (value, is_array) =
                    (self.eval(sequence, Want::Borrow), matches!(source, Iteration::Array(_)));
                let step = if is_array { Step::Element } else { Step::Loose };
                Some((self.hold(sequence, value).step(step), self.code.span(sequence)))
            }
        };
        self.repeat(id, Some(target), Want::Borrow, |flow| {
            elements.iter().for_each(|(place, span)| flow.check_use(place, *span));
            flow.may_stop();
            if let Some((place, span)) = &elements {
                flow.run_closures_in(&flow.state.borrow(place, *span), *span);
                flow.bind(pattern, &Subject::Place(place.clone()), Binding::Borrowing, *span);
            }
            flow.discard(body);
        });
    }

    /// Leaves the state in which the next arm is tried.
    fn arm(&mut self, arm: &Arm, &(ref subject, span): &(Subject, Span), want: Want, join: &mut Join) {
        let outside = self.declared.len();
        if let Some(guard) = arm.guard {
            let unmatched = self.state.clone();
            self.bind(arm.pattern, subject, Binding::Borrowing, span);
            self.discard(guard);
            self.close(outside, guard, Value::default());
            self.state.join(&unmatched);
        }
        let unmatched = self.state.clone();
        self.bind(arm.pattern, subject, Binding::Before(arm.body), span);
        let value = self.eval(arm.body, want);
        let value = self.close(outside, arm.body, value);
        self.arrive(join, value);
        self.state = unmatched;
    }
}
