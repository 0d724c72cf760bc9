//! Pairs brackets, and repairs a file in which they do not balance.
//!
//! Counting tells which kinds of bracket are missing or in surplus, and indentation tells where. A
//! missing closer is inserted with no width, a wrong one changes its kind, and a surplus one becomes
//! [`Kind::Stray`]. The parser reports each when it gets there.

use crate::token::{Kind, Token};

pub fn pair(tokens: &mut Vec<Token>) {
    if !link(tokens) {
        *tokens = repair(tokens);
        let balanced = link(tokens);
        debug_assert!(balanced);
    }
}

fn link(tokens: &mut [Token]) -> bool {
    let mut open = Vec::new();
    for index in 0..tokens.len() - 1 {
        let kind = tokens[index].kind;
        if kind.closer().is_some() {
            open.push(index);
        } else if kind.is_closer() {
            match open.pop() {
                Some(opener) if tokens[opener].kind.closer() == Some(kind) => {
                    tokens[opener].partner = index as u32;
                }
                _ => return false,
            }
        }
    }
    open.is_empty()
}

#[derive(Clone, Copy)]
struct Open {
    closer: Kind,
    /// Of the line on which the opener's statement seems to start.
    indent: u16,
    index: usize,
    ends_line: bool,
}

#[derive(Default)]
struct Repair {
    out: Vec<Token>,
    open: Vec<Open>,
    /// For each kind of bracket, how many more openers than closers the file has.
    missing: [i64; 3],
    last_broken: Option<usize>,
    indent: u16,
    /// The line starts with a keyword whose head a `{` ends.
    in_head: bool,
}

fn family(closer: Kind) -> usize {
    match closer {
        Kind::CloseParen => 0,
        Kind::CloseBracket => 1,
        _ => 2,
    }
}

fn repair(tokens: &[Token]) -> Vec<Token> {
    let mut repair = Repair::default();
    for token in &tokens[..tokens.len() - 1] {
        if let Some(closer) = token.kind.closer() {
            repair.missing[family(closer)] += 1;
        } else if token.kind.is_closer() {
            repair.missing[family(token.kind)] -= 1;
        }
    }
    let mut index = 0;
    while tokens[index].kind != Kind::End {
        let token = tokens[index];
        if token.starts_line {
            repair.start_line(token);
        }
        if token.kind == Kind::FormatStart {
            // The lexer has seen to it that an f-string balances.
            let length = format_length(&tokens[index..]);
            repair.out.extend(&tokens[index..index + length]);
            index += length;
        } else {
            repair.add(token, tokens[index + 1].starts_line);
            index += 1;
        }
    }
    while !repair.open.is_empty() {
        repair.insert_closer();
    }
    repair.out.push(tokens[index]);
    repair.out
}

fn format_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += i32::from(token.kind == Kind::FormatStart) - i32::from(token.kind == Kind::FormatEnd);
        depth == 0
    });
    last.map_or(1, |last| last + 1)
}

impl Repair {
    /// The innermost open bracket, if the file lacks a closer of its kind.
    fn suspect(&self) -> Option<Open> {
        self.open.last().copied().filter(|open| self.missing[family(open.closer)] > 0)
    }

    fn previous(&self) -> Option<Kind> {
        self.out.last().map(|token| token.kind)
    }

    fn start_line(&mut self, token: Token) {
        use Kind::*;
        while self.suspect().is_some_and(|open| {
            token.indent < open.indent || token.indent == open.indent && !token.kind.is_closer()
        }) {
            self.insert_closer();
        }
        if token.kind != Dot && !matches!(self.previous(), Some(AmpAmp | PipePipe | Plus | EqEq)) {
            self.indent = token.indent;
            self.in_head = matches!(token.kind, If | While | For | Match | Def | Pub | CloseBrace);
        }
    }

    fn insert_closer(&mut self) {
        let (Some(open), Some(&last)) = (self.open.pop(), self.out.last()) else { return };
        self.missing[family(open.closer)] -= 1;
        let partner = if self.last_broken > Some(open.index) { Token::EXCUSED } else { 0 };
        self.out.push(Token { kind: open.closer, starts_line: false, start: last.end, partner, ..last });
    }

    fn add(&mut self, mut token: Token, ends_line: bool) {
        if let Some(closer) = token.kind.closer() {
            let opens_body = token.kind == Kind::OpenBrace && ends_line && self.in_head;
            if opens_body && !matches!(self.previous(), Some(Kind::Pipe | Kind::PipePipe)) {
                while self.suspect().is_some_and(|open| open.closer != Kind::CloseBrace) {
                    self.insert_closer();
                }
            }
            self.open.push(Open { closer, indent: self.indent, index: self.out.len(), ends_line });
        } else if token.kind.is_closer() {
            token = self.close(token);
        } else if token.kind == Kind::Broken {
            self.last_broken = Some(self.out.len());
        }
        self.out.push(token);
    }

    fn close(&mut self, token: Token) -> Token {
        while let Some(&open) = self.open.last() {
            let is_surplus = self.missing[family(token.kind)] < 0;
            if open.closer == token.kind {
                let is_misplaced = if token.starts_line {
                    token.indent > open.indent
                } else {
                    open.ends_line && token.kind == Kind::CloseBrace
                };
                if is_surplus && is_misplaced {
                    break;
                }
            } else if !is_surplus {
                self.insert_closer();
                continue;
            } else if self.suspect().is_some() {
                self.missing[family(open.closer)] -= 1;
                self.missing[family(token.kind)] += 1;
            } else {
                break;
            }
            self.open.pop();
            self.indent = self.indent.min(open.indent);
            return Token { kind: open.closer, ..token };
        }
        self.missing[family(token.kind)] += 1;
        Token { kind: Kind::Stray, partner: self.last_broken.map_or(0, |_| Token::EXCUSED), ..token }
    }
}
