//! Unary and binary operators, and casts.

use zyn_source::Span;
use zyn_syntax::ast::{self, BinaryOp as Written};
use zyn_types::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};
use zyn_types::{Builtin, Ty};

use super::mismatch::{NO_VALUE, TAKE_OUT};
use super::{Expect, Need, Reason};
use crate::checker::Checker;
use crate::terms::{Class, Excuse, Head, Term};

/// What an operator asks of its operands.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    Arithmetic(Builtin),
    Comparison(Builtin),
    Remainder,
    Bitwise,
    Shift,
    Logical,
}

/// `None` for `??`, which is a match.
pub(super) fn classify(op: Written) -> Option<(BinaryOp, Rule)> {
    Some(match op {
        Written::Add => (BinaryOp::Add, Rule::Arithmetic(Builtin::Add)),
        Written::Sub => (BinaryOp::Sub, Rule::Arithmetic(Builtin::Sub)),
        Written::Mul => (BinaryOp::Mul, Rule::Arithmetic(Builtin::Mul)),
        Written::Div => (BinaryOp::Div, Rule::Arithmetic(Builtin::Div)),
        Written::Rem => (BinaryOp::Rem, Rule::Remainder),
        Written::Shl => (BinaryOp::Shl, Rule::Shift),
        Written::Shr => (BinaryOp::Shr, Rule::Shift),
        Written::BitAnd => (BinaryOp::BitAnd, Rule::Bitwise),
        Written::BitXor => (BinaryOp::BitXor, Rule::Bitwise),
        Written::BitOr => (BinaryOp::BitOr, Rule::Bitwise),
        Written::Eq => (BinaryOp::Eq, Rule::Comparison(Builtin::Eq)),
        Written::Ne => (BinaryOp::Ne, Rule::Comparison(Builtin::Eq)),
        Written::Lt => (BinaryOp::Lt, Rule::Comparison(Builtin::Ord)),
        Written::Le => (BinaryOp::Le, Rule::Comparison(Builtin::Ord)),
        Written::Gt => (BinaryOp::Gt, Rule::Comparison(Builtin::Ord)),
        Written::Ge => (BinaryOp::Ge, Rule::Comparison(Builtin::Ord)),
        Written::And => (BinaryOp::And, Rule::Logical),
        Written::Or => (BinaryOp::Or, Rule::Logical),
        Written::Coalesce => return None,
    })
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: ast::UnaryOp, operand: ast::ExprId, span: Span) -> ExprId {
        let (operand, term) = self.value(operand);
        if op == ast::UnaryOp::Neg {
            self.require_builtin(term, Builtin::Neg, span, Need::Operator("-"));
            return self.add(ExprKind::Unary(UnaryOp::Neg, operand), term, span);
        }
        if !self.has_bits(term, "!", span) {
            return self.invalid(span);
        }
        self.add(ExprKind::Unary(UnaryOp::Not, operand), term, span)
    }

    /// Whether a type is `bool` or an integer. Reports one that is neither.
    fn has_bits(&mut self, term: Term, operator: &str, span: Span) -> bool {
        match self.terms.as_variable(term) {
            Some((Class::Any, Excuse::Diverges)) => self.terms.unify(term, Term::BOOL),
            Some((Class::Any, _)) => self.known_head(term, span).is_some(),
            _ => {
                self.terms.resolve(term) == Term::BOOL
                    || self.is_of_class(term, Class::Integer, operator, span)
            }
        }
    }

    fn is_of_class(&mut self, term: Term, class: Class, operator: &str, span: Span) -> bool {
        let wanted = self.terms.variable(class, Excuse::None);
        if self.terms.unify(term, wanted) {
            return true;
        }
        let label = match (class, operator) {
            (Class::Number, _) => "it needs numbers",
            (_, "<<" | ">>") => "it needs integers",
            _ => "it needs `bool` or an integer",
        };
        let hint = self.operator_hint(operator, term);
        let title = format!("`{operator}` does not work on `{}`", self.describe(term));
        self.error_with_hint(title, span, label, hint);
        false
    }

    /// What to write in place of an operator that a type lacks.
    pub(super) fn operator_hint(&mut self, operator: &str, term: Term) -> Option<String> {
        let head = self.terms.head(term);
        let is_set = self.is_library_type(head) && self.head_name(head).is_some_and(|name| name == "Set");
        let hint = match (operator, self.terms.resolve(term)) {
            ("!", term) => self.condition_hint(term)?,
            ("^", Term::FLOAT) => "A power is `x.pow(y)`.",
            ("%", Term::STR) => "To format values, use an f-string: `f\"{x}\"`.",
            (_, Term::UNIT) => NO_VALUE,
            _ if is_set => "Sets have `union`, `intersection`, `difference` and `is_subset`.",
            ("==" | "!=" | "<" | "<=" | ">" | ">=", _) => return None,
            _ if self.is_fallible(term) => TAKE_OUT,
            _ => return None,
        };
        Some(hint.to_owned())
    }

    pub(super) fn binary(
        &mut self,
        op: Written,
        op_span: Span,
        left: ast::ExprId,
        right: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let Some((typed, rule)) = classify(op) else { return self.coalesce(left, right, span) };
        let (left, term) = match rule {
            Rule::Logical => {
                let left = self.expr(left, Expect::Type(Term::BOOL, Reason::Condition));
                let term = self.term_of(left);
                if op == Written::Or && self.is_fallible(term) {
                    let hint = "`value ?? default` gives a default for what is missing.".to_owned();
                    let title = format!("`||` does not work on `{}`", self.describe(term));
                    self.error_with_hint(title, op_span, "it needs `bool`", hint);
                    self.skip(right);
                    return self.invalid(span);
                }
                (self.coerce(left, Term::BOOL, Reason::Condition), Term::BOOL)
            }
            _ => self.value(left),
        };
        let right =
            self.right_operand(op, op_span, rule, (left, term), right, Reason::Operand(self.span_of(left)));
        let term = if matches!(rule, Rule::Comparison(_)) { Term::BOOL } else { term };
        match right {
            Some(right) => self.add(ExprKind::Binary(typed, left, right), term, span),
            None if matches!(rule, Rule::Comparison(_) | Rule::Logical) => {
                self.add(ExprKind::Invalid, term, span)
            }
            None => self.invalid(span),
        }
    }

    /// Checks the right operand, and that the operator works on the left.
    pub(super) fn right_operand(
        &mut self,
        op: Written,
        op_span: Span,
        rule: Rule,
        (left, term): (ExprId, Term),
        right: ast::ExprId,
        reason: Reason,
    ) -> Option<ExprId> {
        let operator = op.text();
        let left_fits = match rule {
            Rule::Remainder => self.is_of_class(term, Class::Number, operator, op_span),
            Rule::Shift => self.is_of_class(term, Class::Integer, operator, op_span),
            Rule::Arithmetic(Builtin::Mul) if self.is_repetition(left, term, op_span) => false,
            // The right side is not to blame where the left has no arithmetic at all.
            Rule::Arithmetic(builtin)
                if matches!(term, Term::CHAR | Term::UNIT) || self.is_fallible(term) =>
            {
                let (outline, interface) =
                    (self.terms.approximate(term, &mut Default::default()), self.builtin_interface(builtin));
                self.find_impl(outline, interface).is_some()
                    || self.check_need(outline, interface, op_span, Need::Operator(operator))
            }
            _ => true,
        };
        if !left_fits {
            self.skip(right);
            return None;
        }
        let right = match rule {
            Rule::Shift => {
                let count = self.terms.variable(Class::Integer, Excuse::None);
                self.check(right, count, Reason::Plain)
            }
            Rule::Logical => self.check(right, Term::BOOL, Reason::Condition),
            _ => self.check(right, term, reason),
        };
        if self.term_of(right) == Term::UNKNOWN {
            return None;
        }
        match rule {
            Rule::Arithmetic(builtin) | Rule::Comparison(builtin) => {
                self.require_builtin(term, builtin, op_span, Need::Operator(operator));
            }
            Rule::Bitwise if !self.has_bits(term, operator, op_span) => return None,
            _ => {}
        }
        Some(right)
    }

    /// Reports Python's `"-" * n` and `[0] * n`.
    fn is_repetition(&mut self, left: ExprId, term: Term, span: Span) -> bool {
        let hint = match self.terms.head(term) {
            Head::Leaf(Ty::STR) => "`text.repeat(n)` repeats a string.",
            Head::Array if matches!(self.kind_of(left), ExprKind::Array(_)) => {
                "`[value; n]` repeats a value."
            }
            _ => return false,
        };
        let key = self.terms.head(term);
        if let Head::Interface(mul) = self.terms.head(self.builtin_interface(Builtin::Mul).into())
            && self.implementations.contains_key(&(mul, key))
        {
            return false;
        }
        let title = format!("`*` does not work on `{}`", self.describe(term));
        self.error_with_hint(title, span, "it does not implement `Mul`", hint.to_owned());
        true
    }

    pub(super) fn cast(&mut self, operand: ast::ExprId, ty: ast::TypeId, span: Span) -> ExprId {
        let (operand, to) = (self.infer(operand), self.annotation(ty));
        let from = self.term_of(operand);
        if to == Term::CHAR
            && matches!(self.terms.as_variable(from), Some((Class::Number | Class::Integer, _)))
        {
            self.terms.unify(from, Term::BYTE);
        }
        let Some((from, head)) = self.known(operand).filter(|_| to != Term::UNKNOWN) else {
            return self.add(ExprKind::Invalid, to, span);
        };
        let is_number = |term| [Term::INT, Term::FLOAT, Term::BYTE].contains(&term);
        let is_plain_enum = matches!(head, Head::Adt(id) if self.adts[id.index()].is_plain_enum);
        let is_coded = from == Term::BOOL || from == Term::CHAR || is_plain_enum;
        let is_allowed = match to {
            Term::INT | Term::BYTE => is_number(from) || is_coded,
            Term::FLOAT => is_number(from),
            Term::CHAR => from == Term::BYTE || from == Term::CHAR,
            _ => to == Term::BOOL && from == Term::BOOL,
        };
        if !is_allowed && from != Term::NEVER {
            self.bad_cast(from, to, is_coded, span);
        }
        self.add(ExprKind::Cast(operand), to, span)
    }

    fn bad_cast(&mut self, from: Term, to: Term, is_coded: bool, span: Span) {
        let (from_name, to_name) = (self.describe(from), self.describe(to));
        let hint = match (from, to) {
            (_, Term::STR) => Some("`x.to_str()` gives any value as text.".to_owned()),
            (Term::STR, Term::INT | Term::FLOAT | Term::BYTE) => {
                Some(format!("`text.parse<{to_name}>()` reads a number."))
            }
            (Term::INT, Term::CHAR) => {
                Some("Only a `u8` is always a character: `n as u8 as char`.".to_owned())
            }
            (_, Term::BOOL) => Some("Compare it, as in `n != 0`.".to_owned()),
            (_, Term::FLOAT) if is_coded => Some("Go through an integer: `x as i64 as f64`.".to_owned()),
            _ => None,
        };
        self.error_with_hint(
            format!("cannot cast `{from_name}` to `{to_name}`"),
            span,
            "`as` does not do this",
            hint,
        );
        self.terms.taint(to);
    }
}
