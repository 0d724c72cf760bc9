//! Closures. One borrows what it captures, unless it is written where it is returned or stored: then it
//! takes that. Its body is checked where it is written, as if it ran there any number of times.

use zyn_source::Span;
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{Ty, Variable};

use super::flow::{Flow, Want};
use super::paths::{Place, Root};
use super::state::{Claim, Fate, Loan, Value};
use super::{Called, Outside, Summary};
use crate::tree::descendants;

impl Flow<'_, '_> {
    /// Gives what the calls of a closure give, if it is called with these arguments.
    pub fn run_closure(&mut self, id: ExprId, arguments: &[Value], want: Want) -> Value {
        let ExprKind::Closure { ref params, body, .. } = *self.code.kind(id) else { return Value::default() };
        let (span, ty) = (self.code.span(id), self.type_of(id));
        let gives_nothing = self.analysis.kind(ty).children().last() == Some(Ty::UNIT);
        let want = if gives_nothing { Want::Borrow } else { want };
        let floor = std::mem::replace(&mut self.floor, self.declared.len() + 1);
        // It marks the floor, which is never 0 inside a closure.
        self.declared.push(Root::Elsewhere);
        let result = self.repeat(id, None, want, |flow| {
            flow.may_stop();
            let outside = flow.declared.len();
            for (at, (&pattern, argument)) in params.iter().zip(arguments).enumerate() {
                flow.bind_param(pattern, argument.clone(), Root::Argument(id, at), span);
            }
            let value = flow.eval(body, want);
            let value = flow.close(outside, body, value);
            flow.exits.last_mut().into_iter().for_each(|exit| exit.next.value.merge(value.clone()));
        });
        self.declared.truncate(self.floor - 1);
        self.floor = floor;
        result
    }

    /// What a closure needs of the variables that it names.
    pub fn capture(&mut self, id: ExprId, want: Want) -> Value {
        let (code, mut value) = (self.code, Value::default());
        let ExprKind::Closure { ref captures, body, .. } = *code.kind(id) else { return value };
        let globals = descendants(&code.body, body).filter_map(|id| match *code.kind(id) {
            ExprKind::Global(global) => Some(Variable::Global(global)),
            _ => None,
        });
        for variable in captures.iter().copied().map(Variable::Local).chain(globals) {
            let (place, span) = (Place::of(variable.into()), code.span(id));
            let Some(holder) = self.state.get(place.root) else { continue };
            let (ty, is_owner) = (holder.ty, !holder.value.is_borrowed());
            let can_take = is_owner && matches!(variable, Variable::Local(_)) && self.can_leave(place.root);
            if self.analysis.variable(code, variable).2 && is_owner {
                // Its body may fill it.
                self.fill(&place, Value::owned(), span);
                value.add_loans(Value::lent(place.root, Claim::Shares, span).loans);
            } else {
                let want = if want == Want::Own && can_take { want } else { Want::Borrow };
                let held = self.read(&place, ty, want, span).0;
                value.add_loans(held.captured().loans);
            }
        }
        value
    }

    /// For a closure whose callers are not known. They lend its arguments and own its result.
    pub fn closure_value(&mut self, id: ExprId, want: Want) -> Value {
        let (ty, span) = (self.type_of(id), self.code.span(id));
        let lend = |at| Value::lent(Root::ClosureParam(id, at), Claim::Borrows, span);
        let arguments: Vec<Value> = (0..self.analysis.kind(ty).children().count() - 1).map(lend).collect();
        let (before, first_write) = (self.state.clone(), self.writes.len());
        self.run_closure(id, &arguments, Want::Own);
        self.state = before;

        let (mut value, mut summary) = (self.capture(id, want), Summary::default());
        for (place, ty) in self.writes[first_write..].iter().cloned() {
            match place.root {
                Root::ClosureParam(closure, at) if closure == id => {
                    summary.writes.insert((Outside::Param(at), place.path, ty));
                }
                _ => value.add_loans([Loan { place, claim: Claim::Replaces(ty), span }]),
            }
        }
        self.facts.extend(Called::Closures(ty), summary);
        value
    }

    /// Does what calling the closures in a value may do to what they capture.
    pub fn run_closures_in(&mut self, value: &Value, span: Span) {
        for loan in &value.loans {
            if let Claim::Replaces(ty) = loan.claim {
                let target =
                    Value { loans: vec![Loan { claim: Claim::Borrows, ..loan.clone() }], ..Value::default() };
                self.drop_value(&target, ty, Fate::Changed, span, None);
            }
        }
    }
}
