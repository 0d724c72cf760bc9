//! Prefix and binary operators, by precedence climbing. A chain at one level is a loop, never a recursion.

use zyn_source::{Diagnostic, Span};

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

const COMPARISON: u8 = 3;
const COALESCE: u8 = 4;

impl BinaryOp {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Or => 1,
            And => 2,
            Eq | Ne | Lt | Le | Gt | Ge => COMPARISON,
            Coalesce => COALESCE,
            BitOr => 5,
            BitXor => 6,
            BitAnd => 7,
            Shl | Shr => 8,
            Add | Sub => 9,
            Mul | Div | Rem => 10,
        }
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> ExprId {
        if matches!(self.kind(), Kind::DotDot | Kind::DotDotEq) {
            return self.range(None, self.span());
        }
        let first = self.prefixed();
        self.expression_after(first)
    }

    pub(super) fn expression_after(&mut self, first: ExprId) -> ExprId {
        let first = self.casts(first);
        let value = self.binary_after(first, 0);
        if !self.continues() {
            return value;
        }
        match self.kind() {
            Kind::DotDot | Kind::DotDotEq | Kind::ForeignRange => {
                return self.range(Some(value), self.ast[value].span);
            }
            Kind::PlusPlus if self.at_step() => {}
            _ => self.refuse_foreign_operator(),
        }
        value
    }

    /// Takes `..` or `..=`, and says whether it was the second.
    pub(super) fn range_operator(&mut self) -> bool {
        match self.text_of(self.token()) {
            "..." => self.respell(Kind::DotDotEq, "..="),
            "..<" => self.respell(Kind::DotDot, ".."),
            _ => {}
        }
        self.bump();
        self.previous().kind == Kind::DotDotEq
    }

    fn range(&mut self, start: Option<ExprId>, span: Span) -> ExprId {
        let inclusive = self.range_operator();
        let opens_body = self.context.in_head && self.is(Kind::OpenBrace);
        let has_end = inclusive || self.continues() && self.kind().starts_expression() && !opens_body;
        let end = has_end.then(|| self.binary(0));
        self.expr(ExprKind::Range { start, end, inclusive }, span)
    }

    fn binary(&mut self, above: u8) -> ExprId {
        let first = self.prefixed();
        let first = self.casts(first);
        self.binary_after(first, above)
    }

    fn binary_after(&mut self, mut left: ExprId, above: u8) -> ExprId {
        let mut last_comparison = None;
        while let Some((op, op_span)) = self.take_operator(above) {
            let level = op.precedence();
            if level == COMPARISON
                && let Some(first) = last_comparison.replace(op_span)
            {
                let error =
                    Diagnostic::error("comparisons cannot be chained", op_span, "a second comparison");
                self.fail(error.label(first, "the first").hint("write `a < b && b < c`"));
            }
            let right = self.binary(level);
            left = match op {
                BinaryOp::Coalesce => self.defaults(left, op_span, right),
                _ => self.expr(ExprKind::Binary { op, op_span, left, right }, self.ast[left].span),
            };
        }
        left
    }

    /// `a ?? b ?? c` is `a ?? (b ?? c)`.
    fn defaults(&mut self, first: ExprId, op_span: Span, mut right: ExprId) -> ExprId {
        let mut tried = vec![(first, op_span)];
        while let Some((_, op_span)) = self.take_operator(COALESCE - 1) {
            tried.push((right, op_span));
            right = self.binary(COALESCE);
        }
        tried.into_iter().rev().fold(right, |right, (left, op_span)| {
            self.expr(ExprKind::Binary { op: BinaryOp::Coalesce, op_span, left, right }, self.ast[left].span)
        })
    }

    fn take_operator(&mut self, above: u8) -> Option<(BinaryOp, Span)> {
        let (op, tokens) = self.peek_operator().filter(|&(op, _)| op.precedence() > above)?;
        let start = self.span();
        if !self.continues() {
            // `-x` starts a statement, but `- x`, or a deeper indent, is meant to go on with the last one.
            let first = self.tokens[self.element_start];
            let subtracts = self.is(Kind::Minus)
                && (!self.is_joined(1, self.ahead(1).kind)
                    || first.starts_line && self.token().indent > first.indent);
            if self.kind().starts_expression() && !self.is(Kind::Star) && !subtracts
                || self.ahead(1).starts_line
            {
                return None;
            }
            let error = Diagnostic::error(format!("a line cannot start with `{}`", op.text()), start, "");
            self.report(error.hint("end the line before with it, or put the whole expression in `( )`"));
        } else if matches!(self.kind(), Kind::Name | Kind::EqEqEq | Kind::ForeignNotEq) {
            self.respell(self.kind(), op.text());
        }
        self.at += tokens;
        Some((op, self.since(start)))
    }

    /// The operator and how many tokens it has.
    fn peek_operator(&self) -> Option<(BinaryOp, usize)> {
        let op = match self.kind() {
            Kind::Plus => BinaryOp::Add,
            Kind::Minus if !self.at_step() => BinaryOp::Sub,
            Kind::Star => BinaryOp::Mul,
            Kind::Slash => BinaryOp::Div,
            Kind::Percent => BinaryOp::Rem,
            Kind::Shl => BinaryOp::Shl,
            Kind::Amp => BinaryOp::BitAnd,
            Kind::Caret => BinaryOp::BitXor,
            Kind::Pipe => BinaryOp::BitOr,
            Kind::QuestionQuestion => BinaryOp::Coalesce,
            Kind::EqEq | Kind::EqEqEq => BinaryOp::Eq,
            Kind::NotEq | Kind::ForeignNotEq => BinaryOp::Ne,
            Kind::Lt => BinaryOp::Lt,
            Kind::LtEq => BinaryOp::Le,
            Kind::Gt if self.assignment_operator().is_some() => return None,
            Kind::Gt if self.is_joined(1, Kind::Gt) => return Some((BinaryOp::Shr, 2)),
            Kind::Gt if self.is_joined(1, Kind::Eq) => return Some((BinaryOp::Ge, 2)),
            Kind::Gt => BinaryOp::Gt,
            Kind::AmpAmp => BinaryOp::And,
            Kind::PipePipe => BinaryOp::Or,
            Kind::Name if self.continues() => match self.word() {
                "and" => BinaryOp::And,
                "or" => BinaryOp::Or,
                "xor" => BinaryOp::BitXor,
                "mod" => BinaryOp::Rem,
                _ => return None,
            },
            _ => return None,
        };
        Some((op, 1))
    }

    fn casts(&mut self, mut operand: ExprId) -> ExprId {
        while self.eat_on_line(Kind::As) {
            let ty = self.scalar_type();
            operand = self.expr(ExprKind::Cast { operand, ty }, self.ast[operand].span);
        }
        operand
    }

    fn prefixed(&mut self) -> ExprId {
        let start = self.span();
        let not = |operand| ExprKind::Unary { op: UnaryOp::Not, operand };
        let wrap: fn(ExprId) -> ExprKind = match self.kind() {
            Kind::Minus if self.at_negative_int() => {
                let kind = self.literal().map_or(ExprKind::Error, ExprKind::Literal);
                return self.expr(kind, start);
            }
            Kind::Minus => |operand| ExprKind::Unary { op: UnaryOp::Neg, operand },
            Kind::Bang => not,
            Kind::Comptime => ExprKind::Comptime,
            Kind::Async => ExprKind::Async,
            Kind::Await => ExprKind::Await,
            Kind::Tilde => {
                self.respell(Kind::Bang, "!");
                not
            }
            Kind::Name if self.word() == "not" && self.word_acts_as_keyword() => {
                self.respell(Kind::Bang, "!");
                self.bump();
                // The word binds more loosely than a comparison in the languages that have it.
                let operand = self.nested_expr(|p| p.binary(COMPARISON - 1));
                return self.expr(not(operand), start);
            }
            Kind::Amp | Kind::Star if self.is_joined(1, Kind::Name) || self.is_joined(1, Kind::Mut) => {
                self.reference_operator();
                self.eat(Kind::Mut);
                return self.nested_expr(Self::prefixed);
            }
            _ => {
                let operand = self.operand();
                return self.postfix(operand);
            }
        };
        self.bump();
        let operand = self.nested_expr(Self::prefixed);
        self.expr(wrap(operand), start)
    }

    /// Reports and takes the `&` or `*` of a language with references.
    pub(super) fn reference_operator(&mut self) {
        let title = format!("Zyn has no `{}` for references", self.text_of(self.token()));
        self.needless(
            &title,
            "passing a value copies nothing; to change the caller's, declare `mut x: T` and pass `mut x`",
        );
    }

    /// Zero keeps its `-` apart, because it may become the float `-0.0`.
    fn at_negative_int(&self) -> bool {
        let is_operand = matches!(self.ahead(2).kind, Kind::Dot | Kind::Question);
        let digits = self.text_of(self.ahead(1));
        self.ahead(1).kind == Kind::Int && !is_operand && digits.contains(|c| !matches!(c, '0' | '_'))
    }
}
