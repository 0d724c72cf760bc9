//! `if` and `match`.

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::tree::{Arm, BinaryOp, ExprId, ExprKind, PatternId, PatternKind};

use super::destructure::Binder;
use super::{Deferred, Expect, Origin, Reason};
use crate::checker::Checker;
use crate::exhaustive::{Coverage, CoveredArm};
use crate::terms::{Head, Term};

/// The one type of several branches.
#[derive(Clone, Copy)]
pub(super) struct Join {
    /// `None` if their values are discarded.
    expected: Option<(Term, Reason)>,
    /// Nothing was expected, so the first branch that finishes decides.
    is_open: bool,
    finishes: bool,
}

/// The head of an `if` or `while`: `subject`, or `let pattern = subject && guard`.
pub(super) struct Test {
    pub subject: ExprId,
    pub pattern: Option<PatternId>,
    pub guard: Option<ExprId>,
}

impl Join {
    pub fn term(&self) -> Term {
        if self.finishes { self.expected.map_or(Term::UNIT, |(term, _)| term) } else { Term::NEVER }
    }
}

impl Checker<'_> {
    pub(super) fn join(&mut self, expect: Expect) -> Join {
        let expected = match expect {
            Expect::Nothing => None,
            Expect::Anything => Some((self.terms.fresh(), Reason::Plain)),
            Expect::Type(term, reason) => Some((term, reason)),
        };
        let is_open = expected.is_some_and(|(term, _)| self.terms.head(term) == Head::Variable);
        Join { expected, is_open, finishes: false }
    }

    /// Checks a branch, or with `None` one that gives `()`.
    pub(super) fn branch(&mut self, join: &mut Join, id: Option<ast::ExprId>, span: Span) -> ExprId {
        let expr = match (id, join.expected) {
            (Some(id), Some((term, reason))) => self.check(id, term, reason),
            (Some(id), None) => self.discard(id),
            (None, expected) => {
                let unit = self.unit(span);
                expected.map_or(unit, |(term, reason)| self.coerce(unit, term, reason))
            }
        };
        if self.term_of(expr) != Term::NEVER {
            if let Some((_, reason)) = join.expected.as_mut().filter(|_| join.is_open && !join.finishes) {
                *reason = Reason::Branch(self.last_span(expr));
            }
            join.finishes = true;
        }
        expr
    }

    /// The span of the expression that gives a block its value.
    fn last_span(&self, mut expr: ExprId) -> Span {
        while let ExprKind::Block { value: Some(value), .. } = *self.kind_of(expr) {
            expr = value;
        }
        self.span_of(expr)
    }

    pub(super) fn if_expr(
        &mut self,
        condition: ast::Condition,
        then: ast::ExprId,
        otherwise: Option<ast::ExprId>,
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let mut join = self.join(if otherwise.is_some() { expect } else { Expect::Nothing });
        let (Test { subject, pattern, guard }, then) = self
            .scoped(|checker| (checker.condition(condition), checker.branch(&mut join, Some(then), span)));
        if otherwise.is_none()
            && let Expect::Type(expected, reason) = expect
            && self.frame().result != Term::UNKNOWN
            && !self.terms.unify(Term::UNIT, expected)
        {
            let head = Span { end: self.span_of(subject).end, ..span };
            let hint =
                "An `if` without `else` gives no value. Add an `else`, or a value after it.".to_owned();
            self.mismatch(head, expected, Term::UNIT, reason, Some(hint));
            return self.invalid(span);
        }
        let kind = match pattern {
            Some(pattern) => {
                let otherwise = self.branch(&mut join, otherwise, span);
                self.two_way_match(subject, Arm { pattern, guard, body: then }, otherwise)
            }
            None => {
                join.finishes |= otherwise.is_none();
                let otherwise = otherwise.map(|otherwise| self.branch(&mut join, Some(otherwise), span));
                ExprKind::If { condition: subject, then, otherwise }
            }
        };
        self.add(kind, join.term(), span)
    }

    /// Checks the head of an `if` or `while`, and declares what its pattern binds.
    pub(super) fn condition(&mut self, condition: ast::Condition) -> Test {
        let Some(pattern) = condition.pattern else {
            let subject = self.check(condition.value, Term::BOOL, Reason::Condition);
            return Test { subject, pattern: None, guard: None };
        };
        let (mut value, mut guards) = (condition.value, Vec::new());
        while let ast::ExprKind::Binary { op: ast::BinaryOp::And, left, right, .. } =
            self.context.ast[value].kind
        {
            guards.push(right);
            value = left;
        }
        let (subject, term) = self.value(value);
        let pattern = Some(self.bind(pattern, term, Binder::new(Origin::Arm, true)));
        let guard = guards.into_iter().rev().fold(None, |before, guard| {
            let guard = self.check(guard, Term::BOOL, Reason::Condition);
            let both = |before| {
                self.add(ExprKind::Binary(BinaryOp::And, before, guard), Term::BOOL, self.span_of(guard))
            };
            Some(before.map_or(guard, both))
        });
        Test { subject, pattern, guard }
    }

    pub(super) fn two_way_match(&mut self, subject: ExprId, first: Arm, otherwise: ExprId) -> ExprKind {
        let term = self.draft.types[self.draft.patterns[first.pattern.index()].ty.index()];
        let pattern = self.add_pattern(PatternKind::Wildcard, term);
        ExprKind::Match(subject, vec![first, Arm { pattern, guard: None, body: otherwise }])
    }

    pub(super) fn match_expr(
        &mut self,
        subject: ast::ExprId,
        arms: &[ast::Arm],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let ast = self.ast();
        let (subject, mut term) = self.value(subject);
        let mut join = self.join(expect);
        let (mut typed, mut covered) = (Vec::with_capacity(arms.len()), Vec::with_capacity(arms.len()));
        for arm in arms {
            self.scoped(|checker| {
                let pattern = checker.bind(arm.pattern, term, Binder::new(Origin::Arm, true));
                // Arms that are written for another type are one mistake.
                if std::mem::take(&mut checker.draft.misfit) == Some(term) {
                    term = Term::UNKNOWN;
                }
                let guard = arm.guard.map(|guard| checker.check(guard, Term::BOOL, Reason::Condition));
                typed.push(Arm { pattern, guard, body: checker.branch(&mut join, Some(arm.body), span) });
                covered.push(CoveredArm {
                    pattern,
                    is_guarded: guard.is_some(),
                    span: ast[arm.pattern].span,
                });
            });
        }
        let (ty, head) = (self.type_ref(term), Span { end: self.span_of(subject).end, ..span });
        self.draft.deferred.push(Deferred::Coverage(Coverage {
            ty,
            arms: covered,
            span: head,
            origin: Origin::Arm,
        }));
        self.add(ExprKind::Match(subject, typed), join.term(), span)
    }
}
