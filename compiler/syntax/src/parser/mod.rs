//! A recursive-descent parser over balanced tokens.
//!
//! A mistake is either *reported*, when its meaning is plain (`var x`) and parsing goes on as if it
//! were right, or it *fails* the statement, field or arm that it is in. Nothing more is said about
//! that element, its rest is skipped, and its value becomes an error node so that the checker stays
//! quiet too.

mod blocks;
mod control;
mod errors;
mod foreign;
mod format;
mod functions;
mod items;
mod operands;
mod operators;
mod patterns;
mod placement;
mod postfix;
mod types;

use zyn_source::{Diagnostic, FileId, Span, deeper, limits};

use crate::ast::{Ast, Expr, ExprId, ExprKind, Name};
use crate::lexer::Lexed;
use crate::token::{Kind, Token};
use crate::{Names, Symbol};

/// The tokens of a large file may make few expressions, as when it is refused for its nesting.
const MOST_RESERVED: usize = 1 << 16;

pub fn file(file: FileId, text: &str, lexed: Lexed, names: &mut Names) -> (Ast, Vec<Diagnostic>) {
    parse(file, text, lexed, names, |p| p.ast.top_level = p.statements(None))
}

/// The tokens start with the modifiers of a function, which becomes the tree's last.
pub fn function(file: FileId, text: &str, lexed: Lexed, names: &mut Names) -> (Ast, Vec<Diagnostic>) {
    parse(file, text, lexed, names, |p| {
        let start = p.span();
        let modifiers = p.modifiers();
        p.function(modifiers, start, true);
        if !p.is(Kind::End) {
            p.expected("the end of the function");
        }
    })
}

fn parse(
    file: FileId,
    text: &str,
    lexed: Lexed,
    names: &mut Names,
    read: fn(&mut Parser),
) -> (Ast, Vec<Diagnostic>) {
    // At start-up, each larger buffer that a growing arena moves to costs page faults.
    let count = |kind| lexed.tokens.iter().filter(|token| token.kind == kind).count();
    let functions = Vec::with_capacity(count(Kind::Def));
    let expected = if count(Kind::Skipped) > 0 { 0 } else { lexed.tokens.len() / 2 };
    let exprs = Vec::with_capacity(expected.min(MOST_RESERVED));
    let mut parser = Parser {
        file,
        text,
        tokens: lexed.tokens,
        at: 0,
        names,
        ast: Ast { comments: lexed.comments, functions, exprs, ..Ast::default() },
        errors: lexed.errors,
        context: Context { newlines_count: true, in_head: false },
        depth: 0,
        was_too_deep: false,
        failed: false,
        has_yield: false,
        element_start: 0,
        unquoted_labels: Vec::new(),
    };
    read(&mut parser);
    (parser.ast, parser.errors)
}

#[derive(Clone, Copy)]
struct Context {
    newlines_count: bool,
    /// In the head of an `if`, `while`, `for` or `match`, where `{` opens the body.
    in_head: bool,
}

struct Parser<'a> {
    file: FileId,
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    names: &'a mut Names,
    ast: Ast,
    errors: Vec<Diagnostic>,
    context: Context,
    depth: u32,
    was_too_deep: bool,
    /// The current element has failed.
    failed: bool,
    /// The current function has a `yield` so far.
    has_yield: bool,
    /// The first token of the current statement, field or arm.
    element_start: usize,
    /// Enclosing labels that were reported for lacking their quote.
    unquoted_labels: Vec<Symbol>,
}

impl<'a> Parser<'a> {
    fn token_at(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn ahead(&self, count: usize) -> Token {
        self.token_at(self.at + count)
    }

    fn previous(&self) -> Token {
        self.tokens[self.at.saturating_sub(1)]
    }

    fn kind(&self) -> Kind {
        self.token().kind
    }

    fn is(&self, kind: Kind) -> bool {
        self.kind() == kind
    }

    fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.start as usize..token.end as usize]
    }

    /// The current token's text, if it is a name.
    fn word(&self) -> &'a str {
        if self.is(Kind::Name) { self.text_of(self.token()) } else { "" }
    }

    /// No newline that ends a statement comes before the current token.
    fn continues(&self) -> bool {
        !(self.token().starts_line && self.context.newlines_count)
    }

    /// The token `count` ahead has this kind and touches the one before it.
    fn is_joined(&self, count: usize, kind: Kind) -> bool {
        self.ahead(count).kind == kind && self.ahead(count).start == self.token_at(self.at + count - 1).end
    }

    fn span_of(&self, token: Token) -> Span {
        Span { file: self.file, start: token.start, end: token.end }
    }

    fn span(&self) -> Span {
        self.span_of(self.token())
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        Span { end: self.previous().end.max(start.start), ..start }
    }

    /// Takes a token. Brackets are taken by [`Parser::group`] and [`Parser::skip`] alone.
    fn bump(&mut self) -> Span {
        debug_assert!(!self.kind().is_closer() && self.kind().closer().is_none());
        self.at += 1;
        self.span_of(self.previous())
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.is(kind);
        if found {
            self.bump();
        }
        found
    }

    fn eat_on_line(&mut self, kind: Kind) -> bool {
        self.continues() && self.eat(kind)
    }

    fn expect(&mut self, kind: Kind, what: &str) -> bool {
        let found = self.eat(kind);
        if !found {
            self.expected(what);
        }
        found
    }

    /// Steps over a token or a whole group, but never out of the enclosing group.
    fn skip(&mut self) {
        if self.kind().closer().is_some() {
            self.at = self.token().partner as usize + 1;
        } else if !self.kind().is_closer() {
            self.at += 1;
        }
    }

    /// The token after the group that opens `count` tokens ahead.
    fn after_group(&self, count: usize) -> Token {
        self.token_at(self.ahead(count).partner as usize + 1)
    }

    fn take_name(&mut self) -> Name {
        let symbol = self.names.intern(self.text_of(self.token()));
        Name { symbol, span: self.bump() }
    }

    fn name(&mut self, what: &str) -> Name {
        if self.is(Kind::Name) {
            return self.take_name();
        }
        let span = self.span();
        if self.kind().is_keyword() && !self.token().starts_line {
            self.keyword_as_name();
        } else {
            self.expected(what);
        }
        Name { symbol: Symbol::MISSING, span }
    }

    fn expr(&mut self, kind: ExprKind, start: Span) -> ExprId {
        self.ast.exprs.push(Expr { kind, span: self.since(start) });
        ExprId(self.ast.exprs.len() as u32 - 1)
    }

    /// Replaces an expression of a failed element with an error node.
    fn unless_failed(&mut self, value: ExprId) -> ExprId {
        if self.failed { self.expr(ExprKind::Error, self.ast[value].span) } else { value }
    }

    /// Parses one level further in, or fails at the limit.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= limits::NESTING {
            if !std::mem::replace(&mut self.was_too_deep, true) {
                self.report(crate::too_deep(self.span()));
            }
            self.failed = true;
            return None;
        }
        self.depth += 1;
        let result = deeper(|| parse(self));
        self.depth -= 1;
        Some(result)
    }

    fn nested_expr(&mut self, parse: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        self.nested(parse).unwrap_or_else(|| self.expr(ExprKind::Error, self.span()))
    }

    /// Parses what the current bracket holds, and ends after its closer whatever happens inside.
    fn group<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let opener = self.token();
        let closer = self.tokens[opener.partner as usize];
        self.check_closer(opener, closer);
        if closer.start == closer.end && !self.ahead(1).starts_line {
            // Indentation says nothing about where such a group was meant to end.
            self.failed = true;
            self.skip();
            return None;
        }
        let inner = Context { newlines_count: opener.kind == Kind::OpenBrace, in_head: false };
        let outer = std::mem::replace(&mut self.context, inner);
        let result = self.nested(|p| {
            p.at += 1;
            let result = parse(p);
            if p.at != opener.partner as usize {
                p.expected(&format!("`{}`", errors::closer_text(opener.kind)));
            }
            result
        });
        self.context = outer;
        self.at = opener.partner as usize + 1;
        result
    }

    /// The elements between commas, up to the end of the group.
    fn commas<T>(&mut self, mut element: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut elements = Vec::new();
        while !self.kind().is_closer() {
            elements.push(element(self));
            if !self.another_element() {
                break;
            }
        }
        elements
    }

    /// Takes the comma after an element, unless the list ends here.
    fn another_element(&mut self) -> bool {
        if self.eat(Kind::Comma) {
            return true;
        }
        if !self.kind().is_closer() {
            self.expected("`,` or a closing bracket");
        }
        false
    }

    /// A list in `( )` or `[ ]`.
    fn list<T>(&mut self, element: impl FnMut(&mut Self) -> T) -> Vec<T> {
        self.group(|p| p.commas(element)).unwrap_or_default()
    }

    /// A list in `( )`, and whether it is a tuple and not just one element in parentheses.
    fn tuple<T>(&mut self, element: impl FnMut(&mut Self) -> T) -> (Vec<T>, bool) {
        let elements = self.list(element);
        let is_tuple = elements.len() != 1 || self.tokens[self.at - 2].kind == Kind::Comma;
        (elements, is_tuple)
    }

    /// A list in `{ }`, between commas or newlines. Each element fails alone; the result says if any did.
    fn members(&mut self, mut element: impl FnMut(&mut Self)) -> bool {
        if !self.is(Kind::OpenBrace) {
            self.expected_braces();
            return true;
        }
        let any_failed = self.group(|p| {
            let outer = (p.failed, p.element_start);
            let mut any_failed = false;
            while !p.kind().is_closer() {
                (p.failed, p.element_start) = (false, p.at);
                element(p);
                p.end_member();
                any_failed |= p.failed;
            }
            (p.failed, p.element_start) = outer;
            any_failed
        });
        any_failed.unwrap_or(true)
    }

    fn end_member(&mut self) {
        let after_block = matches!(self.previous().kind, Kind::CloseBrace | Kind::Skipped);
        let is_separated = self.token().starts_line || matches!(self.kind(), Kind::Comma | Kind::Semicolon);
        if !(is_separated || after_block || self.kind().is_closer()) {
            self.expected("`,` or a new line");
        }
        if self.failed {
            self.skip_element(Kind::Comma);
        }
        if matches!(self.kind(), Kind::Comma | Kind::Semicolon) {
            self.bump();
        }
    }

    /// Skips what is left of a failed element, with the lines that continue it.
    fn skip_element(&mut self, separator: Kind) {
        let indent = self.tokens[self.element_start].indent;
        if self.at == self.element_start {
            self.skip();
        }
        loop {
            let token = self.token();
            let goes_on = !token.starts_line
                || token.indent > indent
                || matches!(token.kind, Kind::Dot | Kind::Else | Kind::OpenBrace | Kind::Stray);
            if token.kind.is_closer() || token.kind == separator || !goes_on {
                return;
            }
            self.skip();
        }
    }
}
