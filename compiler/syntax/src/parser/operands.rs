//! Literals, names, collections, struct literals and closures.

use zyn_source::Diagnostic;

use super::Parser;
use crate::ast::*;
use crate::literals::{self, Quoted};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> ExprId {
        let start = self.span();
        let kind = match self.kind() {
            Kind::Name => return self.named(),
            Kind::Int
            | Kind::Float
            | Kind::Str
            | Kind::Char
            | Kind::ForeignStr
            | Kind::True
            | Kind::False => self.literal().map_or(ExprKind::Error, ExprKind::Literal),
            Kind::FormatStart => self.format_string().map_or(ExprKind::Error, ExprKind::Format),
            Kind::OpenParen => match self.tuple(Self::expression) {
                (elements, true) => ExprKind::Tuple(elements),
                (elements, false) => ExprKind::Paren(elements[0]),
            },
            Kind::OpenBracket => self.group(Self::collection).unwrap_or(ExprKind::Error),
            Kind::OpenBrace if !self.failed && !self.at_missing_head() => {
                return self.foreign_braces().unwrap_or_else(|| self.block());
            }
            Kind::Pipe | Kind::PipePipe => self.nested(Self::closure).unwrap_or(ExprKind::Error),
            Kind::If => return self.if_chain(),
            Kind::Match => self.match_arms(),
            Kind::While | Kind::Loop | Kind::For => self.any_loop(None),
            Kind::Label => self.labelled_loop(),
            Kind::Break | Kind::Continue | Kind::Return | Kind::Yield => self.jump(),
            _ => return self.missing_operand(),
        };
        self.expr(kind, start)
    }

    /// At the body of an `if` or the like whose head is cut short, and not at a block inside the head.
    fn at_missing_head(&self) -> bool {
        let after = self.after_group(0);
        self.context.in_head && (after.starts_line || after.kind.is_closer() || after.kind == Kind::Else)
    }

    fn missing_operand(&mut self) -> ExprId {
        let start = self.gap();
        let is_first = self.at == self.element_start;
        let on_this_line = is_first || !self.token().starts_line;
        match self.kind() {
            Kind::Broken => {
                self.failed = true;
                self.bump();
            }
            Kind::Dot if self.is_joined(1, Kind::Int) => {
                self.refuse("a float needs a digit before its dot", "write `0.5`");
            }
            Kind::Else if is_first => {
                self.refuse("this `else` has no `if` before it", "it goes right after the `}` of an `if`");
            }
            Kind::Def if on_this_line => self.refuse("a closure has no keyword", "write it as `|x| x + 1`"),
            Kind::Let if on_this_line => {
                self.refuse(
                    "`let` cannot stand here",
                    "it starts a statement, or the condition of an `if` or `while`; after `&&`, nest another `if`",
                );
            }
            Kind::Mut if on_this_line => {
                self.refuse(
                    "`mut` cannot stand here",
                    "it marks a whole argument of a call, or a name being declared",
                );
            }
            Kind::PlusPlus => self.refuse_foreign_operator(),
            _ => self.expected(if is_first { "a statement" } else { "an expression" }),
        }
        self.expr(ExprKind::Error, start)
    }

    /// Takes a literal token, or a number with a `-` before it.
    pub(super) fn literal(&mut self) -> Option<Literal> {
        let start = self.span();
        let is_negative = self.eat(Kind::Minus);
        let token = self.token();
        self.bump();
        let (text, span) = (self.text_of(token), self.since(start));
        let foreign_quotes =
            || Diagnostic::error("a string goes between double quotes", span, "write `\"` at both ends");
        match token.kind {
            Kind::Int => self.decoded(literals::int(text, is_negative, span)).map(Literal::Int),
            Kind::Float => {
                let value = self.decoded(literals::float(text, span))?;
                Some(Literal::Float(if is_negative { -value } else { value }))
            }
            Kind::Str | Kind::Char => {
                let value = self.decoded(Quoted::new(self.text, span).and_then(|quoted| quoted.whole()))?;
                if token.kind == Kind::Char {
                    if let Ok(c) = value.parse() {
                        return Some(Literal::Char(c));
                    }
                    self.report(foreign_quotes().hint("single quotes hold exactly one character"));
                }
                Some(Literal::Str(value.into()))
            }
            Kind::ForeignStr => {
                self.fail(foreign_quotes().hint("values go into text as in `f\"{name}\"`"));
                None
            }
            _ => Some(Literal::Bool(token.kind == Kind::True)),
        }
    }

    fn named(&mut self) -> ExprId {
        let start = self.span();
        let kind = if let Some(foreign) = self.foreign_operand() {
            return foreign;
        } else if self.ahead(1).kind == Kind::Colon
            && matches!(self.ahead(2).kind, Kind::For | Kind::While | Kind::Loop)
        {
            self.labelled_loop()
        } else if self.at_struct_literal() {
            self.struct_literal()
        } else {
            ExprKind::Name { name: self.take_name(), type_arguments: self.type_arguments_in_expression() }
        };
        self.expr(kind, start)
    }

    fn at_struct_literal(&mut self) -> bool {
        let mut brace = self.at + 1;
        while self.tokens[brace].kind == Kind::Dot && self.tokens[brace + 1].kind == Kind::Name {
            brace += 2;
        }
        if self.tokens[brace].kind == Kind::Lt {
            let Some(closer) = self.closing_angle(brace) else { return false };
            brace = closer + 1;
        }
        let token = self.tokens[brace];
        if token.kind != Kind::OpenBrace || token.starts_line && self.context.newlines_count || self.failed {
            return false;
        }
        if !self.context.in_head {
            return true;
        }
        let [first, second, third] = [1, 2, 3].map(|count| self.token_at(brace + count).kind);
        let after = self.token_at(token.partner as usize + 1);
        let has_fields = first == Kind::Name
            && matches!(second, Kind::Colon | Kind::Comma)
            && !matches!(third, Kind::For | Kind::While | Kind::Loop)
            && !after.starts_line
            && !after.kind.is_closer()
            && after.kind != Kind::Else;
        if has_fields {
            let span = self.span().to(self.span_of(self.tokens[token.partner as usize]));
            let error =
                Diagnostic::error("a struct literal needs parentheses here", span, "put this in `( )`");
            self.report(error.hint("in the head of `if`, `while`, `for` or `match`, a `{` opens the body"));
        }
        has_fields
    }

    fn struct_literal(&mut self) -> ExprKind {
        let path = self.path();
        let (mut fields, mut base) = (Vec::new(), None);
        self.failed |= self.members(|p| {
            if base.is_some() {
                p.refuse("nothing can follow `..`", "the value that gives the other fields goes last");
            } else if p.eat(Kind::DotDot) {
                base = Some(p.expression());
            } else {
                let name = p.name("a field name");
                if p.is(Kind::Eq) {
                    p.respell(Kind::Colon, ":");
                }
                let value = if p.eat(Kind::Colon) {
                    p.expression()
                } else {
                    p.expr(ExprKind::Name { name, type_arguments: Vec::new() }, name.span)
                };
                fields.push((name, value));
            }
        });
        ExprKind::Struct(Box::new(StructLiteral { path, fields, base }))
    }

    /// What lies between `[` and `]`.
    fn collection(&mut self) -> ExprKind {
        if self.kind().is_closer() {
            return ExprKind::Array(Vec::new());
        }
        if self.eat(Kind::Colon) {
            return ExprKind::Map(Vec::new());
        }
        let first = self.expression();
        if self.is(Kind::For) {
            self.refuse("Zyn has no comprehensions", "write `xs.filter(|x| x > 0).map(|x| x * 2)`");
        }
        if self.eat(Kind::Semicolon) {
            return ExprKind::Repeat { value: first, count: self.expression() };
        }
        if self.eat(Kind::Colon) {
            let mut entries = vec![(first, self.expression())];
            while self.another_element() && !self.kind().is_closer() {
                let key = self.expression();
                self.expect(Kind::Colon, "`:` and this key's value");
                entries.push((key, self.expression()));
            }
            return ExprKind::Map(entries);
        }
        let mut elements = vec![first];
        while self.another_element() && !self.kind().is_closer() {
            elements.push(self.expression());
        }
        ExprKind::Array(elements)
    }

    fn closure(&mut self) -> ExprKind {
        let mut params = Vec::new();
        if !self.eat(Kind::PipePipe) {
            self.bump();
            while !self.is(Kind::Pipe) {
                let pattern = self.single_pattern();
                params.push(ClosureParam { pattern, ty: self.eat(Kind::Colon).then(|| self.ty()) });
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            if self.is(Kind::PipePipe) {
                // In `|a||b| a + b` the second bar opens the body.
                self.tokens[self.at].kind = Kind::Pipe;
                self.tokens[self.at].start += 1;
            } else {
                self.expect(Kind::Pipe, "`,` or the `|` that ends the closure's parameters");
            }
        }
        let result = self.eat(Kind::Arrow).then(|| self.ty());
        let body = if result.is_some() { self.block() } else { self.assignment() };
        ExprKind::Closure { params, result, body }
    }
}
