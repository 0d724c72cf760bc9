//! `if`, `match`, loops and jumps.

use zyn_source::Diagnostic;

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

impl Parser<'_> {
    /// The expression between a keyword and its `{`.
    fn head(&mut self) -> ExprId {
        let outer = std::mem::replace(&mut self.context.in_head, true);
        let mut value = self.nested_expr(Self::expression);
        if self.is(Kind::Eq) && self.continues() {
            let error = Diagnostic::error(
                "`=` assigns, and cannot be a condition",
                self.span(),
                "write `==` to compare",
            );
            self.report(error.hint("to match a pattern, write `if let Some(x) = value`"));
            self.bump();
            self.nested_expr(Self::expression);
            value = self.expr(ExprKind::Error, self.ast[value].span);
        }
        self.context.in_head = outer;
        // A failed head still has a body worth reading.
        while self.failed
            && !self.token().starts_line
            && !self.kind().is_closer()
            && !self.is(Kind::OpenBrace)
        {
            self.skip();
        }
        value
    }

    fn condition(&mut self) -> Condition {
        let pattern = self.eat(Kind::Let).then(|| {
            let pattern = self.pattern();
            self.expect(Kind::Eq, "`=`");
            pattern
        });
        Condition { pattern, value: self.head() }
    }

    /// A whole chain of `else if`, which is read in a loop and built from its end.
    pub(super) fn if_chain(&mut self) -> ExprId {
        let indent = self.token().indent;
        let mut branches = Vec::new();
        let last = loop {
            let start = self.bump();
            let condition = self.condition();
            let has_braces = self.is(Kind::OpenBrace);
            branches.push((start, condition, self.block()));
            if !has_braces && self.token().indent < indent {
                break None;
            } else if self.is_foreign_else_if() {
                self.respell(Kind::If, "else if");
            } else if !self.eat(Kind::Else) {
                break None;
            } else if !self.is(Kind::If) {
                // In a chain without braces the first branch has said so already.
                let failed = self.failed;
                self.failed |= !has_braces;
                let block = self.block();
                self.failed = if has_braces { self.failed } else { failed };
                break Some(block);
            }
        };
        let chain = branches.into_iter().rev().fold(last, |otherwise, (start, condition, then)| {
            Some(self.expr(ExprKind::If { condition, then, otherwise }, start))
        });
        chain.expect("an `if` has a branch")
    }

    pub(super) fn match_arms(&mut self) -> ExprKind {
        self.bump();
        let subject = self.head();
        let mut arms = Vec::new();
        self.failed |= self.members(|p| arms.push(p.arm()));
        ExprKind::Match { subject, arms }
    }

    fn arm(&mut self) -> Arm {
        let has_case = self.word() == "case" && self.word_acts_as_keyword();
        if has_case {
            self.needless("an arm has no `case`", "write `pattern => value`, and `_ => value` for the rest");
        }
        if self.is(Kind::Else) {
            self.respell(Kind::Name, "_");
        }
        let pattern = self.pattern();
        let guard = self.eat(Kind::If).then(|| self.expression());
        if matches!(self.kind(), Kind::Arrow | Kind::Colon | Kind::Eq) {
            if !has_case {
                self.misspelt(&format!("`{}`", self.text_of(self.token())), "=>");
            }
            self.bump();
        } else if !self.eat(Kind::FatArrow) {
            let hint = self.is(Kind::Comma).then_some("several patterns are joined with `|`");
            self.expected_with("`=>`", hint);
            // The commas on this line do not end the arm.
            self.skip_element(Kind::FatArrow);
            if !self.eat(Kind::FatArrow) {
                return Arm { pattern, guard, body: self.expr(ExprKind::Error, self.span()) };
            }
        }
        Arm { pattern, guard, body: self.expression_statement() }
    }

    pub(super) fn labelled_loop(&mut self) -> ExprKind {
        let is_unquoted = self.is(Kind::Name);
        if is_unquoted {
            self.misspelt("a label without its quote", &format!("'{}", self.word()));
        }
        let label = self.label();
        if !self.eat(Kind::Colon) || !matches!(self.kind(), Kind::While | Kind::Loop | Kind::For) {
            self.expected("a loop");
            return ExprKind::Error;
        }
        let outer = self.unquoted_labels.len();
        self.unquoted_labels.extend(is_unquoted.then_some(label.symbol));
        let kind = self.any_loop(Some(label));
        self.unquoted_labels.truncate(outer);
        kind
    }

    fn label(&mut self) -> Name {
        let symbol = self.names.intern(self.text_of(self.token()).trim_start_matches('\''));
        Name { symbol, span: self.bump() }
    }

    pub(super) fn any_loop(&mut self, label: Option<Name>) -> ExprKind {
        let keyword = self.kind();
        self.bump();
        if keyword == Kind::Loop {
            return ExprKind::Loop { label, body: self.block() };
        }
        if keyword == Kind::While {
            return ExprKind::While { label, condition: self.condition(), body: self.block() };
        }
        let usage = "write `for i in 0..n { ... }` or `for (key, value) in map { ... }`";
        if self.is(Kind::OpenParen) && self.after_group(0).kind == Kind::OpenBrace {
            self.refuse("the head of a `for` has no parentheses", usage);
        }
        let (pattern, in_place) = self.binding_pattern(false);
        if self.word() == "of" || self.is(Kind::Colon) {
            self.respell(Kind::In, "in");
        }
        if !self.eat(Kind::In) {
            self.expected_with("`in`", Some(usage));
        }
        ExprKind::For { label, in_place, pattern, sequence: self.head(), body: self.block() }
    }

    pub(super) fn jump(&mut self) -> ExprKind {
        let keyword = self.kind();
        self.bump();
        let is_unquoted_label =
            |p: &Self| p.names.find(p.word()).is_some_and(|name| p.unquoted_labels.contains(&name));
        let has_label = matches!(keyword, Kind::Break | Kind::Continue)
            && self.continues()
            && (self.is(Kind::Label) || is_unquoted_label(self));
        let label = has_label.then(|| self.label());
        match keyword {
            Kind::Continue => ExprKind::Continue { label },
            Kind::Break => ExprKind::Break { label, value: self.jump_value() },
            Kind::Return => ExprKind::Return(self.jump_value()),
            _ => {
                self.has_yield = true;
                ExprKind::Yield(self.nested_expr(Self::expression))
            }
        }
    }

    fn jump_value(&mut self) -> Option<ExprId> {
        let opens_body = self.context.in_head && self.is(Kind::OpenBrace);
        let has_value = self.continues() && self.kind().starts_expression() && !opens_body;
        has_value.then(|| self.nested_expr(Self::expression))
    }
}
