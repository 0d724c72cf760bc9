//! Fields, calls, indexes and `?`.

use zyn_source::Diagnostic;

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn postfix(&mut self, mut base: ExprId) -> ExprId {
        let start = self.ast[base].span;
        loop {
            let kind = match self.kind() {
                Kind::Dot => self.member(base),
                _ if !self.continues() => return base,
                Kind::ColonColon => {
                    self.respell(Kind::Dot, ".");
                    self.member(base)
                }
                Kind::OpenParen => ExprKind::Call { callee: base, arguments: self.list(Self::argument) },
                Kind::OpenBracket => {
                    self.group(Self::index).map_or(ExprKind::Error, |index| ExprKind::Index { base, index })
                }
                Kind::Question => {
                    let next = self.ahead(1);
                    if next.kind.only_starts_operand() && !next.starts_line && !self.is_word_operator(1) {
                        self.refuse("Zyn has no `? :` operator", "write `if condition { a } else { b }`");
                    }
                    self.bump();
                    ExprKind::Try(base)
                }
                Kind::QuestionQuestion if self.at_double_try() => {
                    self.bump();
                    ExprKind::Try(self.expr(ExprKind::Try(base), start))
                }
                _ => return base,
            };
            base = self.expr(kind, start);
        }
    }

    /// `x??` with no default after it unwraps twice.
    fn at_double_try(&self) -> bool {
        let next = self.ahead(1);
        self.is_joined(0, Kind::QuestionQuestion) && (next.starts_line || !next.kind.starts_expression())
    }

    fn member(&mut self, base: ExprId) -> ExprKind {
        let after_int = matches!(self.ast[base].kind, ExprKind::Literal(Literal::Int(_)));
        let dot = self.bump();
        if after_int && (!self.is(Kind::Name) || self.token().starts_line) {
            self.fail(Diagnostic::error("a float needs a digit after its dot", dot, "write `.0`"));
            return ExprKind::Error;
        }
        if self.is(Kind::Int) {
            let Ok(index) = self.text_of(self.token()).parse() else {
                self.expected("a field's name or number");
                return ExprKind::Error;
            };
            return ExprKind::TupleField { base, index, index_span: self.bump() };
        }
        let name = self.member_name("a field or method name");
        let type_arguments = self.type_arguments_in_expression();
        if self.is(Kind::OpenParen) && self.continues() {
            let arguments = self.list(Self::argument);
            ExprKind::MethodCall(Box::new(MethodCall { receiver: base, name, type_arguments, arguments }))
        } else {
            ExprKind::Field { base, name, type_arguments }
        }
    }

    /// A method may be named like a keyword, since a `.` comes before each use.
    pub(super) fn member_name(&mut self, what: &str) -> Name {
        if self.kind().is_keyword() && !self.token().starts_line { self.take_name() } else { self.name(what) }
    }

    fn argument(&mut self) -> Argument {
        let start = self.span();
        if self.is(Kind::Amp) && self.ahead(1).kind == Kind::Mut {
            self.reference_operator();
        }
        let is_mut = self.eat(Kind::Mut);
        if self.is(Kind::Name) && matches!(self.ahead(1).kind, Kind::Eq | Kind::Colon) {
            self.refuse(
                "arguments have no names",
                "pass them in order; a struct is built with `Point { x: 1 }`",
            );
        }
        let value = self.expression();
        if self.is(Kind::FatArrow) {
            self.refuse("`=>` belongs to `match`", "write a closure as `|x| x + 1`");
        }
        Argument { is_mut, value, span: self.since(start) }
    }

    fn index(&mut self) -> ExprId {
        let at_colon = |p: &mut Self| {
            if matches!(p.kind(), Kind::Colon | Kind::ColonColon) {
                p.refuse("a slice is written with `..`", "write `xs[1..3]`, `xs[1..]` or `xs[..3]`");
            }
        };
        at_colon(self);
        let index = self.expression();
        at_colon(self);
        index
    }
}
