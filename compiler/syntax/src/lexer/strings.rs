//! Finds where quoted text ends. The expressions of an f-string become ordinary tokens.

use zyn_source::{Diagnostic, deeper, limits};

use super::{Lexer, Scan};
use crate::token::Kind;

const TRIPLE: &str = "\"\"\"";

impl Lexer<'_> {
    /// Reads the rest of an opening `"` or `"""`, and gives the quotes that close it.
    fn quotes(&mut self) -> &'static str {
        if self.rest().starts_with("\"\"") {
            self.at += 2;
            TRIPLE
        } else {
            "\""
        }
    }

    fn unclosed(&self, start: usize, closer: &str) -> Box<Diagnostic> {
        let label = format!("it starts here, and no `{closer}` ends it");
        let span = self.span(start, self.text.ceil_char_boundary(start + 1));
        let error = Diagnostic::error("this string is never closed", span, label);
        Box::new(if closer == "\"" {
            error.hint("a string of several lines goes between `\"\"\"`")
        } else {
            error
        })
    }

    /// Moves past a character of quoted text, or an escape. False at the end of the room for it.
    fn step_in_text(&mut self, has_escapes: bool, is_multiline: bool) -> bool {
        let mut chars = self.rest().chars();
        self.at += match chars.next() {
            None => return false,
            Some('\n') if !is_multiline => return false,
            Some('\\') if has_escapes => 1 + chars.next().filter(|&c| c != '\n').map_or(0, char::len_utf8),
            Some(c) => c.len_utf8(),
        };
        true
    }

    fn skip_through(&mut self, closer: &str, has_escapes: bool, is_multiline: bool) -> bool {
        while !self.rest().starts_with(closer) {
            if !self.step_in_text(has_escapes, is_multiline) {
                return false;
            }
        }
        self.at += closer.len();
        true
    }

    pub(super) fn string(&mut self, start: usize) -> Scan<Kind> {
        if self.text[start..].starts_with("r#") {
            return self.fenced_string(start);
        }
        let quotes = self.quotes();
        let has_escapes = !self.text[start..].starts_with('r');
        if self.skip_through(quotes, has_escapes, quotes == TRIPLE) {
            Ok(Kind::Str)
        } else {
            Err(self.unclosed(start, quotes))
        }
    }

    /// `r#"..."#`, which may hold quotes.
    fn fenced_string(&mut self, start: usize) -> Scan<Kind> {
        let inside = self.rest().trim_start_matches('#');
        if !inside.starts_with('"') {
            self.at = start + 1;
            return Ok(Kind::Name);
        }
        let quote = self.text.len() - inside.len();
        let closer = format!("\"{}", &self.text[start + 1..quote]);
        let length = inside[1..].find(&closer);
        self.at = length.map_or(self.text.len(), |length| quote + 1 + length + closer.len());
        length.map(|_| Kind::Str).ok_or_else(|| self.unclosed(start, "\"#"))
    }

    pub(super) fn foreign_string(&mut self, start: usize) -> Scan<Kind> {
        let closer = match &self.text[start..self.at] {
            "“" => "”",
            "‘" => "’",
            _ => "`",
        };
        if self.skip_through(closer, true, false) {
            return Ok(Kind::ForeignStr);
        }
        let span = self.span(start, self.text.ceil_char_boundary(start + 1));
        Err(Diagnostic::error("a string goes between double quotes", span, "write `\"` here").into())
    }

    pub(super) fn char_or_label(&mut self, start: usize) -> Scan<Kind> {
        if self.rest().starts_with(|c: char| c.is_alphabetic() || c == '_') {
            self.name_tail();
            let before_loop = self.rest().strip_prefix(':').is_some_and(|rest| {
                let rest = rest.trim_start();
                ["for ", "while ", "loop ", "loop{"].iter().any(|keyword| rest.starts_with(keyword))
            });
            let after_jump =
                !self.starts_line && matches!(self.previous(), Some(Kind::Break | Kind::Continue));
            if before_loop || after_jump && self.byte(0) != Some(b'\'') {
                return Ok(Kind::Label);
            }
        }
        if self.skip_through("'", true, false) {
            return Ok(Kind::Char);
        }
        let error =
            Diagnostic::error("this quote is never closed", self.span(start, start + 1), "no `'` ends it");
        Err(error.hint("a character is `'c'`, a string is `\"text\"`, and a label is `'name: loop`").into())
    }

    pub(super) fn format_string(&mut self, start: usize, depth: u32) -> Scan {
        let quotes = self.quotes();
        if depth >= limits::NESTING {
            return Err(crate::too_deep(self.span(start, self.at)).into());
        }
        self.push(Kind::FormatStart, start);
        loop {
            let rest = self.rest();
            if rest.starts_with(quotes) {
                self.push_next(Kind::FormatEnd, quotes.len());
                return Ok(());
            } else if rest.starts_with("{{") {
                self.at += 2;
            } else if let Some(digits) = rest.strip_prefix("\\u{") {
                self.at = self.text.len() - digits.len();
            } else if rest.starts_with('{') {
                deeper(|| self.hole(quotes == TRIPLE, depth + 1, true))?;
            } else if !self.step_in_text(true, quotes == TRIPLE) {
                return Err(self.unclosed(start, quotes));
            }
        }
    }

    fn push_next(&mut self, kind: Kind, length: usize) {
        self.at += length;
        self.push(kind, self.at - length);
    }

    /// `{expression}` or `{expression:spec}`. Its brackets must balance.
    fn hole(&mut self, is_multiline: bool, depth: u32, allows_spec: bool) -> Scan {
        let open = self.span(self.at, self.at + 1);
        let unclosed = || {
            let error = Diagnostic::error("this `{` in an f-string is never closed", open, "no `}` ends it");
            Box::new(error.hint("write `{{` for a brace that is only text"))
        };
        self.push_next(Kind::OpenBrace, 1);
        let mut inner: Vec<(Kind, usize)> = Vec::new();
        loop {
            while matches!(self.byte(0), Some(b' ' | b'\t' | b'\r')) {
                self.at += 1;
            }
            let start = self.at;
            match self.byte(0) {
                Some(b'\n') if is_multiline => self.skip_space(),
                None | Some(b'\n') => return Err(unclosed()),
                Some(b'\\') => {
                    let span = self.span(start, start + 1);
                    let error = Diagnostic::error("an f-string's braces hold code", span, "remove this `\\`");
                    return Err(error.hint("quotes need no escape there: `f\"{ages[\"ann\"]}\"`").into());
                }
                Some(b'#') => self.push_next(Kind::Unknown, 1),
                Some(b'}') if inner.is_empty() => break,
                Some(b':') if inner.is_empty() && allows_spec => {
                    self.push_next(Kind::FormatColon, 1);
                    while self.byte(0) != Some(b'}') {
                        if self.byte(0) == Some(b'{') {
                            self.hole(false, depth, false)?;
                        } else if self.byte(0) == Some(b'"') || !self.step_in_text(false, false) {
                            return Err(unclosed());
                        }
                    }
                }
                Some(first) => {
                    // A string without an end is most likely the f-string's own closing quote.
                    self.token(depth).map_err(|error| if first == b'"' { unclosed() } else { error })?;
                    match (first, self.previous().and_then(Kind::closer)) {
                        (b'(' | b'[' | b'{', Some(closer)) => inner.push((closer, start)),
                        (b')' | b']' | b'}', _) => self.close_in_hole(inner.pop(), start)?,
                        _ => {}
                    }
                }
            }
        }
        self.push_next(Kind::CloseBrace, 1);
        Ok(())
    }

    fn close_in_hole(&self, open: Option<(Kind, usize)>, closer: usize) -> Scan {
        let (at, problem, label) = match open {
            Some((kind, _)) if Some(kind) == self.previous() => return Ok(()),
            Some((_, opener)) => (opener, "is never closed", "the f-string's expression ends before it does"),
            None => (closer, "closes nothing", "the f-string's expression has no such bracket open"),
        };
        let title = format!("this `{}` {problem}", &self.text[at..=at]);
        Err(Diagnostic::error(title, self.span(at, at + 1), label).into())
    }
}
