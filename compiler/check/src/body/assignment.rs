//! `=` and `+=`, to one place or to a tuple of places.

use zyn_source::{Diagnostic, Span, deeper};
use zyn_syntax::Symbol;
use zyn_syntax::ast::{self, BinaryOp, ExprKind as Written};
use zyn_types::tree::{ExprId, ExprKind, PatternId, PatternKind, Statement};

use super::Reason;
use super::operators::classify;
use super::places::Change;
use crate::checker::Checker;
use crate::terms::{Head, Term, TermList};

impl Checker<'_> {
    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        op_span: Span,
        target: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> ExprId {
        if op.is_none() && matches!(self.context.ast[target].kind, Written::Tuple(_)) {
            return self.assign_tuple(target, value, span);
        }
        let (place, term) =
            self.assigned(target, if op.is_some() { Change::Update } else { Change::Assignment }, span);
        let reason = Reason::Assignment(self.span_of(place));
        let (op, value) = match op.zip(op.and_then(classify)) {
            None => (None, Some(self.check(value, term, reason))),
            Some((op, (typed, rule))) => {
                (Some(typed), self.right_operand(op, op_span, rule, (place, term), value, reason))
            }
        };
        value.into_iter().for_each(|value| self.check_floor_division(value));
        let kind = value.map_or(ExprKind::Invalid, |value| ExprKind::Assign { place, op, value });
        self.add(kind, Term::UNIT, span)
    }

    /// Warns of Python's `half = n // 2`, which is `n` and a comment.
    pub(super) fn check_floor_division(&mut self, value: ExprId) {
        if self.term_of(value) != Term::INT || matches!(self.kind_of(value), ExprKind::Literal(_)) {
            return;
        }
        let span = self.span_of(value);
        let after = self.sources.file(span.file).text.get(span.end as usize..).unwrap_or_default();
        let comment =
            after.trim_start_matches([' ', ')']).strip_prefix("//").and_then(|rest| rest.lines().next());
        if comment.is_some_and(|comment| matches!(comment.trim(), "2" | "10")) {
            let warning = Diagnostic::advice(
                "`//` starts a comment, and does not divide",
                span,
                "this is the whole value",
            );
            self.draft.warnings.push(warning.hint("`/` divides integers, and drops the remainder."));
        }
    }

    /// The place that an assignment changes, with its type.
    fn assigned(&mut self, target: ast::ExprId, change: Change, span: Span) -> (ExprId, Term) {
        if let Written::Name { name, .. } = self.context.ast[target].kind
            && name.symbol != Symbol::MISSING
            && self.is_unknown_name(name)
        {
            self.unknown_name(name, true);
        }
        let place = self.infer(target);
        let term = self.term_of(place);
        if self.change(place, change, span, true) {
            return (place, term);
        }
        self.terms.taint(term);
        (place, Term::UNKNOWN)
    }

    /// `(a, b) = value` is `let (x, y) = value; a = x; b = y`.
    fn assign_tuple(&mut self, target: ast::ExprId, value: ast::ExprId, span: Span) -> ExprId {
        let mut statements = Vec::new();
        let (pattern, term) = self.unpack(target, span, &mut statements);
        let value = self.check(value, term, Reason::Assignment(self.context.ast[target].span));
        statements.insert(0, Statement::Let { pattern, value, otherwise: None });
        self.add(ExprKind::Block { statements, value: None }, Term::UNIT, span)
    }

    /// The pattern that takes a value apart for `target`, whose assignments are added to `statements`.
    fn unpack(
        &mut self,
        target: ast::ExprId,
        span: Span,
        statements: &mut Vec<Statement>,
    ) -> (PatternId, Term) {
        let ast = self.ast();
        match &ast[target].kind {
            Written::Tuple(parts) => {
                let (patterns, terms): (Vec<_>, TermList) =
                    parts.iter().map(|&part| deeper(|| self.unpack(part, span, statements))).unzip();
                let term = self.terms.apply(Head::Tuple, &terms);
                (self.add_pattern(PatternKind::Fields((0..).zip(patterns).collect()), term), term)
            }
            Written::Name { name, .. } if name.symbol == Symbol::UNDERSCORE => {
                let term = self.terms.fresh();
                (self.add_pattern(PatternKind::Wildcard, term), term)
            }
            _ => {
                let (place, term) = self.assigned(target, Change::Assignment, span);
                let (pattern, value) = self.hidden_binding(term, span);
                let assignment = ExprKind::Assign { place, op: None, value };
                statements.push(Statement::Expr(self.add(assignment, Term::UNIT, ast[target].span)));
                (pattern, term)
            }
        }
    }
}
