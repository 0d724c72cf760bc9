//! Turns text into tokens and comments. Newlines are no tokens: each token knows if it starts a line.

mod brackets;
mod outline;
mod strings;

use logos::Logos;
use unicode_ident::{is_xid_continue, is_xid_start};
use zyn_source::{Diagnostic, FileId, Span};

use crate::ast::Comment;
use crate::token::{Kind, Token};

/// Past this, pairing the brackets is not worth its memory, and a file has only that error.
const HOPELESS_DEPTH: u32 = 1 << 16;

pub struct Lexed {
    /// Balanced, and closed by [`Kind::End`].
    pub tokens: Vec<Token>,
    pub comments: Vec<Comment>,
    pub errors: Vec<Diagnostic>,
}

/// How much of a text is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// No comments, and of each function only what precedes its name's end.
    Outline,
    /// From this offset on.
    From(usize),
}

pub fn lex(file: FileId, text: &str, extent: Extent) -> Lexed {
    let (at, expected_tokens) = match extent {
        Extent::Whole => (0, (text.len() / 4).min(1 << 20)),
        Extent::Outline => (0, text.len() / 24),
        Extent::From(start) => (start, (text.len() - start) / 3),
    };
    let out =
        Lexed { tokens: Vec::with_capacity(expected_tokens + 8), comments: Vec::new(), errors: Vec::new() };
    let mut lexer = Lexer { file, text, at, starts_line: true, indent: 0, foreign_comment_end: None, out };
    if at == 0 && text.starts_with("#!") {
        lexer.comment(0);
    }
    let mut depth = 0_u32;
    loop {
        lexer.skip_space();
        match lexer.byte(0) {
            Some(b'(' | b'[' | b'{') => depth += 1,
            Some(b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > HOPELESS_DEPTH {
            lexer.out.errors = vec![crate::too_deep(lexer.span(lexer.at, lexer.at + 1))];
            lexer.out.tokens.clear();
            lexer.at = text.len();
        }
        if lexer.at == text.len() {
            break;
        }
        if extent == Extent::Outline && lexer.rest().starts_with("//") {
            lexer.at = lexer.line_end();
            continue;
        }
        let (start, tokens) = (lexer.at, lexer.out.tokens.len());
        let line = (lexer.starts_line, lexer.indent);
        if let Err(error) = lexer.token(0) {
            lexer.out.tokens.truncate(tokens);
            (lexer.starts_line, lexer.indent) = line;
            lexer.at = lexer.line_end();
            lexer.push(Kind::Broken, start);
            crate::record(&mut lexer.out.errors, *error);
        } else if extent == Extent::Outline
            && matches!(lexer.out.tokens[..], [.., Token { kind: Kind::Def, .. }, _])
            && lexer.previous().is_some_and(|kind| kind == Kind::Name || kind.is_keyword())
        {
            lexer.skip_function();
        }
    }
    lexer.starts_line = true;
    lexer.indent = 0;
    lexer.push(Kind::End, text.len());
    brackets::pair(&mut lexer.out.tokens);
    lexer.out
}

/// An error leaves no telling where the token ends, and costs the rest of the line.
type Scan<T = ()> = Result<T, Box<Diagnostic>>;

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    starts_line: bool,
    indent: u16,
    foreign_comment_end: Option<usize>,
    out: Lexed,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn byte(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start: start as u32, end: end as u32 }
    }

    fn line_end(&self) -> usize {
        memchr::memchr(b'\n', self.rest().as_bytes()).map_or(self.text.len(), |length| self.at + length)
    }

    fn previous(&self) -> Option<Kind> {
        self.out.tokens.last().map(|token| token.kind)
    }

    fn push(&mut self, kind: Kind, start: usize) {
        let (starts_line, indent) = (std::mem::take(&mut self.starts_line), self.indent);
        let (start, end) = (start as u32, self.at as u32);
        self.out.tokens.push(Token { kind, starts_line, indent, start, end, partner: 0 });
    }

    fn skip_space(&mut self) {
        loop {
            match self.byte(0) {
                Some(b'\n') => (self.starts_line, self.indent) = (true, 0),
                Some(b' ') if self.starts_line => self.indent = self.indent.saturating_add(1),
                Some(b'\t') if self.starts_line => self.indent = self.indent.saturating_add(4),
                Some(b' ' | b'\t' | b'\r') => {}
                _ => return,
            }
            self.at += 1;
        }
    }

    /// Reads one token or comment, or a whole f-string, inside `depth` f-strings.
    fn token(&mut self, depth: u32) -> Scan {
        let start = self.at;
        let mut scanner = Kind::lexer(self.rest());
        let Some(Ok(kind)) = scanner.next() else {
            let first = self.rest().chars().next().unwrap_or_default();
            self.at += first.len_utf8();
            let kind = if is_xid_start(first) { self.name_tail() } else { Kind::Unknown };
            self.push(kind, start);
            return Ok(());
        };
        self.at += scanner.span().end;
        let kind = match kind {
            Kind::Int => self.number(start),
            Kind::Str => self.string(start)?,
            Kind::Char => self.char_or_label(start)?,
            Kind::ForeignStr => self.foreign_string(start)?,
            Kind::FormatStart => return self.format_string(start, depth),
            Kind::Comment | Kind::BlockComment | Kind::Hash => {
                self.any_comment(kind, start);
                return Ok(());
            }
            Kind::Minus if self.starts_line && self.rest().starts_with("- ") => {
                self.any_comment(kind, start);
                return Ok(());
            }
            _ if (kind == Kind::Name || kind.is_keyword()) && self.byte(0) > Some(0x7f) => {
                let ascii_end = self.at;
                self.name_tail();
                if self.at > ascii_end { Kind::Name } else { kind }
            }
            _ => kind,
        };
        self.push(kind, start);
        Ok(())
    }

    fn name_tail(&mut self) -> Kind {
        let rest = self.rest();
        self.at += rest.find(|c| !is_xid_continue(c)).unwrap_or(rest.len());
        Kind::Name
    }

    /// Takes any letters along, so that `12px` is one bad number.
    fn number(&mut self, start: usize) -> Kind {
        let is_digit = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_digit());
        self.name_tail();
        let has_radix = matches!(self.text.as_bytes()[start..], [b'0', b'x' | b'b' | b'o', ..]);
        if has_radix || self.previous() == Some(Kind::Dot) {
            return Kind::Int;
        }
        if self.byte(0) == Some(b'.') && is_digit(self.byte(1)) {
            self.at += 1;
            self.name_tail();
        }
        let at_exponent = self.text[..self.at].ends_with(['e', 'E']);
        if at_exponent && matches!(self.byte(0), Some(b'+' | b'-')) && is_digit(self.byte(1)) {
            self.at += 1;
            self.name_tail();
        }
        if self.text[start..self.at].contains(['.', 'e', 'E']) { Kind::Float } else { Kind::Int }
    }

    fn comment(&mut self, start: usize) {
        self.at = self.line_end();
        let text = self.text[start..self.at].trim_end_matches('\r');
        let is_doc = text.starts_with("///") && !text.starts_with("////");
        self.out.comments.push(Comment { span: self.span(start, start + text.len()), is_doc });
    }

    /// Skips a comment, and reports one in the style of another language.
    fn any_comment(&mut self, kind: Kind, start: usize) {
        if kind == Kind::Comment {
            return self.comment(start);
        }
        let mark = self.span(start, start + if kind == Kind::Hash { 1 } else { 2 });
        let error = Diagnostic::error("a comment starts with `//`", mark, "write `//` here");
        let error = if kind == Kind::BlockComment {
            self.at = self.rest().find("*/").map_or(self.text.len(), |length| self.at + length + 2);
            self.starts_line |= self.text[start..self.at].contains('\n');
            error.hint("Zyn has no block comments: start each line with `//`")
        } else {
            let is_attribute = self.rest().starts_with('[');
            self.at = self.line_end();
            let before = self.foreign_comment_end.replace(self.at);
            if before.is_some_and(|end| self.text[end..start].trim_start().is_empty()) {
                return;
            }
            if is_attribute {
                Diagnostic::error("an attribute starts with `@`", mark, "as in `@reference`")
                    .hint("`==`, ordering, hashing, printing and copying need no `derive`")
            } else {
                error
            }
        };
        crate::record(&mut self.out.errors, error);
    }
}
