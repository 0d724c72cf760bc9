//! How the parser words what it did not expect.

use zyn_source::{Diagnostic, Span};

use super::Parser;
use crate::ast::{ExprId, ExprKind};
use crate::literals::Decoded;
use crate::token::{Kind, Token};

const LONGEST_QUOTED: usize = 40;
const LONG_LINE: usize = 200;

pub fn closer_text(opener: Kind) -> &'static str {
    match opener {
        Kind::OpenParen => ")",
        Kind::OpenBracket => "]",
        Kind::OpenBrace => "}",
        _ => "\"",
    }
}

impl Parser<'_> {
    /// Records a mistake that parsing can go on from.
    pub(super) fn report(&mut self, error: Diagnostic) {
        if !self.failed {
            crate::record(&mut self.errors, error);
        }
    }

    /// Records a mistake that spoils the current element.
    pub(super) fn fail(&mut self, error: Diagnostic) {
        self.report(error);
        self.failed = true;
    }

    /// Fails at the current token.
    pub(super) fn refuse(&mut self, title: &str, hint: &str) {
        self.fail(Diagnostic::error(title, self.span(), "").hint(hint));
    }

    pub(super) fn refuse_expr(&mut self, title: &str, hint: &str) -> ExprId {
        self.refuse(title, hint);
        self.expr(ExprKind::Error, self.span())
    }

    pub(super) fn decoded<T>(&mut self, result: Decoded<T>) -> Option<T> {
        result.map_err(|error| self.fail(*error)).ok()
    }

    /// Reports that the current token is written `right` in Zyn.
    pub(super) fn misspelt(&mut self, wrong: &str, right: &str) {
        let title = format!("Zyn writes `{right}`, not {wrong}");
        self.report(Diagnostic::error(title, self.span(), format!("write `{right}` here")));
    }

    /// Reports the current token, and reads it as `kind` from now on.
    pub(super) fn respell(&mut self, kind: Kind, right: &str) {
        self.misspelt(&format!("`{}`", self.text_of(self.token())), right);
        self.tokens[self.at].kind = kind;
    }

    /// Reports and takes a token that has no place here.
    pub(super) fn needless(&mut self, title: &str, hint: &str) {
        self.report(Diagnostic::error(title, self.span(), "remove this").hint(hint));
        self.bump();
    }

    pub(super) fn after_previous(&self) -> Span {
        let end = self.previous().end;
        Span { file: self.file, start: end, end }
    }

    /// What is missing belongs at the end of the line before the current token.
    fn line_ended_early(&self) -> bool {
        self.token().starts_line && self.at != self.element_start
    }

    /// Where to point at something that should have come next.
    pub(super) fn gap(&self) -> Span {
        if self.line_ended_early() { self.after_previous() } else { self.span() }
    }

    pub(super) fn expected(&mut self, what: &str) {
        self.expected_with(what, None);
    }

    pub(super) fn expected_with(&mut self, what: &str, hint: Option<&str>) {
        let token = self.token();
        let is_excused =
            token.kind == Kind::Stray && (token.partner == Token::EXCUSED || self.line_has_error());
        if self.failed || is_excused || token.kind == Kind::Broken {
            self.failed = true;
            return;
        }
        let text = self.text_of(token);
        let error = match token.kind {
            Kind::Unknown => self.unknown_character(text),
            Kind::Stray => Diagnostic::error(format!("this `{text}` closes nothing"), self.span(), "")
                .hint("remove it, or add the bracket that it was meant to close"),
            _ => {
                let found = match token.kind {
                    Kind::End => "the end of the file".to_owned(),
                    _ if self.line_ended_early() => "the end of the line".to_owned(),
                    _ if text.is_empty() => "the end of the block".to_owned(),
                    Kind::Str | Kind::FormatStart | Kind::ForeignStr => "a string".to_owned(),
                    _ if text.len() > LONGEST_QUOTED => "something else".to_owned(),
                    _ => format!("`{text}`"),
                };
                let label = format!("expected {what} here");
                let error = Diagnostic::error(format!("expected {what}, found {found}"), self.gap(), label);
                Diagnostic { hint: hint.map(str::to_owned), ..error }
            }
        };
        self.fail(error);
    }

    /// The last error is shortly before the current token, on its line.
    fn line_has_error(&self) -> bool {
        let between = |error: &Diagnostic| {
            self.text.get(error.primary.span.start as usize..self.token().start as usize)
        };
        self.errors
            .last()
            .and_then(between)
            .is_some_and(|text| text.len() < LONG_LINE && !text.contains('\n'))
    }

    fn unknown_character(&self, text: &str) -> Diagnostic {
        let c = text.chars().next().unwrap_or_default();
        let shown = if c.is_ascii_graphic() { format!("`{c}`") } else { format!("U+{:04X}", u32::from(c)) };
        let error = Diagnostic::error(format!("unexpected character {shown}"), self.span(), "");
        error.hint(match c {
            '\\' => "a statement goes on to the next line after an operator, or inside `( )`",
            '$' => "names take no `$`, and values go into text as in `f\"{name}\"`",
            '−' | '–' | '—' => "it looks like a minus sign: write `-`",
            _ if c.is_whitespace() => "it looks like a space: replace it with a plain one",
            _ => "it has a meaning only in strings and comments",
        })
    }

    pub(super) fn keyword_as_name(&mut self) {
        let word = self.text_of(self.token());
        let title = format!("`{word}` is a keyword, so it cannot be a name");
        self.refuse(&title, &format!("choose another name, such as `{word}_`"));
    }

    pub(super) fn expected_braces(&mut self) {
        if self.is(Kind::Colon) && self.ahead(1).starts_line {
            let error = self.colon_block();
            self.fail(error);
        } else {
            self.expected("`{`");
        }
    }

    pub(super) fn colon_block(&self) -> Diagnostic {
        let title = format!("a block goes between `{{` and `}}`, not after `{}`", self.text_of(self.token()));
        Diagnostic::error(title, self.span(), "write `{` here")
            .hint("also put a `}` after the block's last line")
    }

    /// Reports a closer that the lexer had to insert or change.
    pub(super) fn check_closer(&mut self, opener: Token, closer: Token) {
        let (wanted, found) = (closer_text(opener.kind), self.text_of(closer));
        if found.starts_with(wanted) {
            return;
        }
        let (open, span) = (self.text_of(opener), self.span_of(opener));
        if !found.is_empty() {
            let title = format!("`{found}` cannot close `{open}`");
            let error = Diagnostic::error(title, self.span_of(closer), format!("expected `{wanted}` here"));
            self.report(error.label(span, "opened here"));
        } else if closer.partner != Token::EXCUSED {
            let error = Diagnostic::error(format!("this `{open}` is never closed"), span, "opened here");
            self.report(error.label(self.span_of(closer), format!("a `{wanted}` may be missing here")));
        }
        self.failed |= opener.kind != Kind::OpenBrace;
    }
}
