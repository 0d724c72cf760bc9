//! Holds an expression against the type that its context expects, and words the mismatches.

use zyn_source::{Diagnostic, Span};
use zyn_syntax::ast;
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{Builtin, FunctionId, Ty};

use super::Need;
use crate::checker::Checker;
use crate::declarations::Source;
use crate::rounds::Stuck;
use crate::terms::{Class, Excuse, Head, Term, TermList};

#[derive(Clone, Copy)]
pub enum Expect {
    Anything,
    /// The value is discarded.
    Nothing,
    Type(Term, Reason),
}

/// Where an expectation comes from.
#[derive(Clone, Copy)]
pub enum Reason {
    Plain,
    Annotation(Span),
    /// With the return type, if one is written.
    Result(Option<Span>),
    Argument(FunctionId, u32),
    /// With the first branch, element or operand.
    Branch(Span),
    Element(Span),
    Operand(Span),
    Assignment(Span),
    Condition,
}

impl Checker<'_> {
    pub(super) fn infer(&mut self, id: ast::ExprId) -> ExprId {
        self.expr(id, Expect::Anything)
    }

    /// An expression with the type of its value. What does not finish takes any type.
    pub(super) fn value(&mut self, id: ast::ExprId) -> (ExprId, Term) {
        let expr = self.infer(id);
        match self.term_of(expr) {
            Term::NEVER => (expr, self.terms.variable(Class::Any, Excuse::Diverges)),
            term => (expr, term),
        }
    }

    pub(super) fn check(&mut self, id: ast::ExprId, expected: Term, reason: Reason) -> ExprId {
        let expr = self.expr(id, Expect::Type(expected, reason));
        self.coerce(expr, expected, reason)
    }

    /// Checks an expression whose context has an error.
    pub(super) fn skip(&mut self, id: ast::ExprId) {
        self.check(id, Term::UNKNOWN, Reason::Plain);
    }

    /// The arguments of the expected type, if that is a `head` of this arity.
    pub(super) fn expected_parts(&mut self, expect: Expect, head: Head, arity: usize) -> Option<TermList> {
        let Expect::Type(expected, _) = expect else { return None };
        match self.terms.head(expected) {
            Head::Leaf(Ty::UNKNOWN) => Some(TermList::from_elem(Term::UNKNOWN, arity)),
            found if found == head => {
                Some(self.terms.arguments(expected)).filter(|parts| parts.len() == arity)
            }
            _ => None,
        }
    }

    /// The head of a type that has to be known at this point. `None` has been, or will be, reported.
    pub(super) fn known_head(&mut self, term: Term, span: Span) -> Option<Head> {
        match self.terms.as_variable(term) {
            Some((Class::Any, _)) => {
                self.round.stuck.push(Stuck { span, term: Some(term) });
                return None;
            }
            Some(_) => _ = self.terms.unify(term, Term::INT),
            None => {}
        }
        Some(self.terms.head(term)).filter(|&head| head != Head::Leaf(Ty::UNKNOWN))
    }

    pub(super) fn known(&mut self, expr: ExprId) -> Option<(Term, Head)> {
        let term = self.term_of(expr);
        let head = self.known_head(term, self.span_of(expr))?;
        Some((self.terms.resolve(term), head))
    }

    pub(super) fn coerce(&mut self, expr: ExprId, expected: Term, reason: Reason) -> ExprId {
        let (found, span) = (self.term_of(expr), self.span_of(expr));
        if found == Term::NEVER {
            if self.terms.as_variable(expected).is_some() {
                self.terms.excuse(expected, Excuse::Diverges);
            }
            return expr;
        }
        if self.terms.unify(found, expected) {
            return expr;
        }
        let stream = self.known.stream.map(Head::Adt);
        let conversion = match (self.terms.head(found), self.terms.head(expected)) {
            (from, to) if from == to => None,
            (_, Head::Interface(_)) => {
                self.require(found, expected, span, Need::Conversion);
                return self.add(ExprKind::ToInterface(expr), expected, span);
            }
            (Head::Array, to) if Some(to) == stream => Some("stream"),
            (from, Head::Array) if Some(from) == stream => Some("collect"),
            _ => None,
        };
        if let Some(method) = conversion
            && let (Some(from), Some(to)) = (self.terms.argument(found, 0), self.terms.argument(expected, 0))
            && self.terms.unify(from, to)
        {
            return self.call_library_method(expr, method, &[], span);
        }
        let hint = self.mismatch_hint(expr, expected, found, reason);
        self.mismatch(span, expected, found, reason, hint);
        self.invalid(span)
    }

    pub(super) fn mismatch(
        &mut self,
        span: Span,
        expected: Term,
        found: Term,
        reason: Reason,
        hint: Option<String>,
    ) {
        let (wanted, given) = (self.describe(expected), self.describe(found));
        let label = match reason {
            _ if wanted == given => "these are different types of one name".to_owned(),
            Reason::Condition => "a condition must be a `bool`".to_owned(),
            _ => format!("this is `{given}`"),
        };
        let title = format!("type mismatch: expected `{wanted}`, found `{given}`");
        let error = Diagnostic { hint, ..Diagnostic::error(title, span, label) };
        let cause = match reason {
            Reason::Annotation(at) => Some((at, "expected because of this".to_owned())),
            Reason::Result(at) => at.map(|at| (at, "the return type is stated here".to_owned())),
            Reason::Argument(function, position) => self
                .param_span(function, position)
                .map(|at| (at, "the parameter is declared here".to_owned())),
            Reason::Branch(at) => Some((at, format!("an earlier branch gives `{wanted}`"))),
            Reason::Element(at) => Some((at, format!("the first is `{wanted}`"))),
            Reason::Operand(at) | Reason::Assignment(at) => Some((at, format!("this is `{wanted}`"))),
            Reason::Plain | Reason::Condition => None,
        };
        self.report(cause.into_iter().fold(error, |error, (at, text)| error.label(at, text)));
        self.terms.taint(expected);
        self.terms.taint(found);
    }

    pub(super) fn param_span(&mut self, function: FunctionId, position: u32) -> Option<Span> {
        let decl = &self.functions[function.index()];
        let (Source::Written(written), false) = (decl.source, self.is_library(decl.home)) else {
            return None;
        };
        let ast = self.ast_of(decl.home);
        let position = position.checked_sub(ast[written].receiver.is_some().into())?;
        ast[written].params.get(position as usize).map(|param| param.name.span.to(ast[param.ty].span))
    }

    fn mismatch_hint(&mut self, expr: ExprId, expected: Term, found: Term, reason: Reason) -> Option<String> {
        let expected = self.terms.resolve(expected);
        let is_number = |checker: &mut Self, term: Term| {
            [Term::INT, Term::FLOAT, Term::BYTE].contains(&term)
                || checker.terms.as_variable(term).is_some_and(|(class, _)| class != Class::Any)
        };
        let holds = |checker: &mut Self, outer: Term, adt, inner: Term| {
            checker.is_known(outer, adt)
                && checker.terms.argument(outer, 0).is_some_and(|held| checker.terms.could_unify(held, inner))
        };
        let is_callable = self.terms.head(found) == Head::Function
            && self
                .terms
                .arguments(found)
                .last()
                .is_some_and(|&result| self.terms.could_unify(result, expected));
        let hint = if self.terms.head(expected) == Head::Variable && !is_number(self, expected)
            || self.terms.head(found) == Head::Variable && !is_number(self, found)
        {
            "A type cannot contain itself, except through a struct or an enum."
        } else if matches!(self.kind_of(expr), ExprKind::Assign { op: None, .. }) && expected == Term::BOOL {
            "`=` assigns; `==` compares."
        } else if is_number(self, expected) && is_number(self, found) {
            return Some(self.conversion_hint(expected, found, reason));
        } else if expected == Term::BOOL && is_number(self, found) {
            "Compare it, as in `n != 0`."
        } else if expected == Term::BOOL && self.is_known(found, self.known.option) {
            "Ask `.is_some()`, or use `if let Some(x) = ...`."
        } else if expected == Term::BOOL && (found == Term::STR || self.terms.head(found) == Head::Array) {
            "To ask whether it has any content, write `!x.is_empty()`."
        } else if holds(self, found, self.known.option, expected) {
            "It may be `None`. Use `?? default`, `?`, `.unwrap()` or `match`."
        } else if holds(self, found, self.known.result, expected) {
            "It may be an `Err`. Use `?`, `?? default`, `.unwrap()` or `match`."
        } else if holds(self, expected, self.known.option, found) {
            "Wrap it: `Some(...)`."
        } else if holds(self, expected, self.known.result, found) {
            "Wrap it: `Ok(...)`."
        } else if expected == Term::UNIT && !matches!(reason, Reason::Argument(..)) {
            "To discard the value, put `;` after it."
        } else if is_callable {
            "This is a function. Call it with `(...)`."
        } else if found == Term::STR && expected == Term::CHAR {
            "A character has single quotes: `'a'`."
        } else if found == Term::STR && is_number(self, expected) && !matches!(reason, Reason::Operand(_)) {
            "`text.parse<i64>()` reads a number from a string."
        } else if found == Term::STR && self.is_known(expected, self.known.error) {
            "Write `Error(\"...\")`."
        } else if expected == Term::STR && (found == Term::CHAR || is_number(self, found)) {
            "Make it text with `.to_str()`, or use an f-string: `f\"{x}\"`."
        } else if matches!(reason, Reason::Element(_)) {
            "All elements have one type. To mix types, annotate the collection with an enum or an interface."
        } else {
            return None;
        };
        Some(hint.to_owned())
    }

    fn conversion_hint(&mut self, expected: Term, found: Term, reason: Reason) -> String {
        match reason {
            Reason::Operand(_) if found == Term::FLOAT => {
                "Numbers do not convert by themselves. Convert the left side with `as f64`.".to_owned()
            }
            Reason::Assignment(_) if found == Term::FLOAT => {
                "Start the variable as a float, such as `0.0`, or convert this with `as`.".to_owned()
            }
            _ => format!(
                "Numbers do not convert by themselves. Convert this with `as {}`.",
                self.describe(expected)
            ),
        }
    }

    /// Runs a deferred check that a type has an interface.
    pub fn check_need(&mut self, subject: Ty, interface: Ty, span: Span, need: Need) -> bool {
        let Some((part, lacking)) = self.obstacle(subject, interface) else { return true };
        let reason = match need {
            Need::Call(function) => {
                format!("`{}` needs it", self.text(self.functions[function.index()].name))
            }
            Need::Construction(adt) => format!("`{}` needs it", self.terms.pool.adt(adt).name),
            Need::Conversion => format!("a value of `{}` is expected here", self.describe(interface)),
            Need::Printing => "printing needs it".to_owned(),
            Need::MapKey => "the keys of a map need it".to_owned(),
            Need::Operator(operator) => {
                let name = self.describe(subject);
                let label = format!("`{name}` does not implement `{}`", self.describe(interface));
                let hint = match (self.builtin_of(interface), self.terms.head(subject.into())) {
                    (Some(Builtin::Add), Head::Array) => Some("`xs.extend(ys)` appends an array.".to_owned()),
                    (Some(Builtin::Add | Builtin::Sub), Head::Leaf(Ty::CHAR)) => {
                        Some("`c as i64` is its code point, and `c.to_str()` its text.".to_owned())
                    }
                    _ => self.advise_impl(subject, part, lacking),
                };
                self.error_with_hint(format!("`{operator}` does not work on `{name}`"), span, label, hint);
                return false;
            }
        };
        self.demand(subject, interface, span, || reason)
    }
}
