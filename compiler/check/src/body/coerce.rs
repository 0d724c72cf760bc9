//! Holds an expression against the type that its context expects, and converts it where it may.

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::tree::{ExprId, ExprKind, Literal};
use zyn_types::{Builtin, FunctionId, Ty};

use super::Need;
use crate::checker::Checker;
use crate::declarations::Owner;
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
        if self.terms.resolve(expected) == Term::UNIT
            && matches!(reason, Reason::Result(_) | Reason::Branch(_))
            && self.is_by_product(expr)
        {
            return self.without_value(expr);
        }
        if found == Term::CHAR && self.takes_any_text(expected, reason) {
            return self.char_as_text(expr, span);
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
            if method == "collect" {
                return self.gather(expr, expected, reason);
            }
            return self.call_library_method(expr, method, &[], span);
        }
        let hint = self.mismatch_hint(expr, expected, found, reason);
        self.mismatch(span, expected, found, reason, hint);
        self.invalid(span)
    }

    /// Whether this is a `str` parameter of one of the library's methods of `str`, where a `char` will do.
    fn takes_any_text(&mut self, expected: Term, reason: Reason) -> bool {
        let Reason::Argument(function, 1..) = reason else { return false };
        let Owner::Impl(owner) = self.functions[function.index()].owner else { return false };
        let owner = &self.impls[owner.index()];
        owner.is_library && owner.target == Ty::STR && self.terms.resolve(expected) == Term::STR
    }

    fn char_as_text(&mut self, expr: ExprId, span: Span) -> ExprId {
        match *self.kind_of(expr) {
            ExprKind::Literal(Literal::Char(value)) => self.string(value.to_string().into(), span),
            _ => self.show(expr, span),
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
                    (Some(Builtin::Add), Head::Array) => Some(
                        "`xs.chain(ys)` joins two arrays, and `xs.extend(ys)` appends to one.".to_owned(),
                    ),
                    (Some(Builtin::Add | Builtin::Sub), Head::Leaf(Ty::CHAR)) => {
                        Some("`c as i64` is its code point, and `c.to_str()` its text.".to_owned())
                    }
                    _ => self
                        .operator_hint(operator, subject.into())
                        .or_else(|| self.advise_impl(subject, part, lacking)),
                };
                self.error_with_hint(format!("`{operator}` does not work on `{name}`"), span, label, hint);
                return false;
            }
        };
        self.demand(subject, interface, span, || reason)
    }
}
