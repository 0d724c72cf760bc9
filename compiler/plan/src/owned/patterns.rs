//! What the bindings of a pattern borrow or take.

use zyn_source::{Span, deeper};
use zyn_types::Ty;
use zyn_types::tree::{ExprId, ExprKind, PatternId, PatternKind};

use super::control::Join;
use super::flow::{Flow, Want};
use super::paths::{Place, Root, Step};
use super::state::Value;
use crate::tree::sole_variable;

/// What a pattern is matched against. The parts of a tuple that is written there are kept apart.
pub enum Subject {
    Place(Place),
    Parts(Vec<Subject>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// For a guard, or the variable of a loop over what something else owns.
    Borrowing,
    /// Notes the variables that are left empty under this key.
    Before(ExprId),
    After(Option<ExprId>),
}

impl Flow<'_, '_> {
    pub fn subject(&mut self, id: ExprId) -> Subject {
        match self.code.kind(id) {
            ExprKind::Tuple(parts) if parts.len() > 1 => {
                Subject::Parts(parts.iter().map(|&part| deeper(|| self.subject(part))).collect())
            }
            _ => {
                let place = self.place(id);
                self.check_use(&place, self.code.span(id));
                Subject::Place(place)
            }
        }
    }

    pub fn pattern_type(&mut self, pattern: PatternId) -> Ty {
        let body = &self.code.body;
        self.analysis.concrete(self.frame, body.types[body.patterns[pattern.index()].ty.index()])
    }

    /// Binds the parameter of a closure.
    pub fn bind_param(&mut self, pattern: PatternId, value: Value, root: Root, span: Span) {
        let ty = self.pattern_type(pattern);
        self.declare(root, value, ty);
        self.bind(pattern, &Subject::Place(Place::of(root)), Binding::After(None), span);
    }

    pub fn bind(&mut self, pattern: PatternId, subject: &Subject, binding: Binding, span: Span) {
        let (kind, ty) = (&self.code.body.patterns[pattern.index()].kind, self.pattern_type(pattern));
        if !self.state.is_reachable || !self.is_linear(ty) && !self.has_code(ty) {
            return;
        }
        if let Some(variable) = sole_variable(&self.code.body, pattern) {
            let takes = binding != Binding::Borrowing && self.lessons.takers.contains(&Root::from(variable));
            let value = self.take(subject, ty, if takes { Want::Own } else { Want::Borrow }, binding, span);
            return self.declare(variable.into(), value, ty);
        }
        let inner =
            |flow: &mut Self, part, subject: &Subject| deeper(|| flow.bind(part, subject, binding, span));
        match (kind, subject) {
            (PatternKind::All(parts), _) => parts.iter().for_each(|&part| inner(self, part, subject)),
            (PatternKind::Or(parts), _) => {
                let (before, mut join) = (self.state.clone(), Join::default());
                for &part in parts {
                    self.state = before.clone();
                    inner(self, part, subject);
                    self.arrive(&mut join, Value::default());
                }
                self.resume(join);
            }
            (PatternKind::Fields(fields), Subject::Parts(parts)) => {
                fields.iter().for_each(|&(at, part)| inner(self, part, &parts[at as usize]))
            }
            (PatternKind::Fields(fields), Subject::Place(whole)) => {
                for &(at, part) in fields {
                    let place = self.field(whole.clone(), ty, at);
                    inner(self, part, &Subject::Place(place));
                }
            }
            (PatternKind::Variant(_, parts), Subject::Place(whole)) => {
                for (at, &part) in (0..).zip(parts) {
                    let place =
                        if parts.len() > 1 { whole.clone().step(Step::Field(at)) } else { whole.clone() };
                    inner(self, part, &Subject::Place(place));
                }
            }
            (PatternKind::Array { before, rest, after }, Subject::Place(whole)) => {
                let elements = Subject::Place(whole.clone().step(Step::Element).step(Step::Loose));
                before.iter().chain(rest).chain(after).for_each(|&part| inner(self, part, &elements));
            }
            _ => {}
        }
    }

    fn take(&mut self, subject: &Subject, ty: Ty, want: Want, binding: Binding, span: Span) -> Value {
        let place = match subject {
            Subject::Place(place) => place,
            Subject::Parts(parts) => {
                let mut all = Value::default();
                for (part, ty) in parts.iter().zip(self.analysis.program.types().fields(ty, 0)) {
                    all.merge(deeper(|| self.take(part, ty, want, binding, span)));
                }
                return all.step(Step::Loose);
            }
        };
        let (value, is_vacated) = self.read(place, ty, want, span);
        // Of the bindings of one pattern, only those that take have a say.
        match binding {
            Binding::Before(body) if want == Want::Own => {
                self.note_vacated(place.root, body, true, is_vacated)
            }
            Binding::After(Some(expr)) if want == Want::Own => {
                self.note_vacated(place.root, expr, false, is_vacated)
            }
            _ => {}
        }
        value
    }
}
