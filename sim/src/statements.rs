//! Cuts mlog text into statements of tokens.

use std::ops::Range;

use crate::Problem;

const MOST_TOKENS: usize = 16;

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    pub offset: usize,
}

impl Token<'_> {
    pub fn span(self) -> Range<usize> {
        self.offset..self.offset + self.text.len()
    }
}

/// Gives each statement, which has at least one token, and ends after an error.
pub struct Statements<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Statements<'t> {
    pub fn of(text: &'t str) -> Statements<'t> {
        Statements { text, at: if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 } }
    }

    fn statement(&mut self) -> Result<Vec<Token<'t>>, Problem> {
        let mut tokens: Vec<Token> = Vec::new();
        while let Some(first) = self.text.as_bytes().get(self.at) {
            let rest = &self.text[self.at..];
            let len = match first {
                b'\n' | b'\r' | b';' if !tokens.is_empty() => break,
                b'\n' | b'\r' | b';' | b' ' | b'\t' => {
                    self.at += 1;
                    continue;
                }
                b'#' => {
                    self.at += line_of(rest).len();
                    continue;
                }
                b'"' => string_length(rest).ok_or_else(|| {
                    Problem::new("this string has no closing quote", self.at..self.at + line_of(rest).len())
                })?,
                _ => rest.find(['\n', '\r', ';', ' ', '\t', '#', '"']).unwrap_or(rest.len()),
            };
            let token = Token { text: &rest[..len], offset: self.at };
            if tokens.last().is_some_and(|last| last.span().end == self.at) {
                return Err(Problem::new("a space must come before this", token.span()));
            }
            let is_invisible =
                |c: &char| c.is_control() || c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
            if let Some(stray) = token.text.chars().find(is_invisible).filter(|_| *first != b'"') {
                let title = format!("this holds the invisible character U+{:04X}", u32::from(stray));
                return Err(
                    Problem::new(title, token.span()).hint("Only a plain space or a tab parts tokens.")
                );
            }
            if tokens.len() == MOST_TOKENS {
                return Err(Problem::new(format!("a line holds at most {MOST_TOKENS} tokens"), token.span()));
            }
            tokens.push(token);
            self.at += len;
        }
        Ok(tokens)
    }
}

impl<'t> Iterator for Statements<'t> {
    type Item = Result<Vec<Token<'t>>, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        let statement = self.statement().inspect_err(|_| self.at = self.text.len());
        Some(statement).filter(|statement| !statement.as_ref().is_ok_and(Vec::is_empty))
    }
}

fn line_of(text: &str) -> &str {
    &text[..text.find(['\n', '\r']).unwrap_or(text.len())]
}

/// With both quotes. If only an escaped quote could close it, that one does, as in older games.
fn string_length(text: &str) -> Option<usize> {
    let (mut is_escaped, mut first_quote) = (false, None);
    for (at, byte) in text.bytes().enumerate().skip(1).take_while(|(_, byte)| !b"\n\r".contains(byte)) {
        match byte {
            b'"' if !is_escaped => return Some(at + 1),
            b'"' => first_quote = first_quote.or(Some(at + 1)),
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    first_quote
}
