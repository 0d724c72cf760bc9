//! F-strings. The lexer has made tokens of their expressions; text and specs are read from between those.

use zyn_source::{Diagnostic, Span};

use super::Parser;
use crate::ast::*;
use crate::literals::{self, Quoted};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn format_string(&mut self) -> Option<Vec<FormatPiece>> {
        let literal = self.span().to(self.span_of(self.tokens[self.token().partner as usize]));
        let Some(quoted) = self.decoded(Quoted::new(self.text, literal)) else {
            self.skip();
            return None;
        };
        let mut pieces = Vec::new();
        self.at += 1;
        loop {
            let text = self.decoded(quoted.part(self.previous().end as usize..self.token().start as usize));
            pieces.extend(text.filter(|text| !text.is_empty()).map(|text| FormatPiece::Text(text.into())));
            if self.is(Kind::FormatEnd) {
                self.at += 1;
                return Some(pieces);
            }
            let closer = self.tokens[self.token().partner as usize].start as usize;
            pieces.extend(self.group(|p| {
                let value = p.hole_value();
                let spec = p.eat(Kind::FormatColon).then(|| p.spec(closer));
                FormatPiece::Value { value, spec }
            }));
        }
    }

    fn hole_value(&mut self) -> ExprId {
        self.context.newlines_count = false;
        if matches!(self.kind(), Kind::CloseBrace | Kind::FormatColon) {
            let hint = "write the value inside, as in `f\"{total}\"`; a brace that is only text is doubled";
            return self.refuse_expr("these braces hold no expression", hint);
        }
        self.expression()
    }

    /// `[[fill]align][+][#][0][width][.precision][style]`, up to the byte `end`.
    fn spec(&mut self, end: usize) -> FormatSpec {
        let start = self.previous().end;
        let span = Span { file: self.file, start, end: end as u32 };
        let mut rest = &self.text[start as usize..end];
        let (mut fill, mut options) = (' ', String::new());
        let mut chars = rest.chars();
        if let (Some(first), Some('<' | '^' | '>')) = (chars.next(), chars.next())
            && first != '{'
        {
            fill = first;
            rest = &rest[first.len_utf8()..];
        }
        let mut option = |rest: &mut &str, choices: &str| {
            if let Some(after) = rest.strip_prefix(|c| choices.contains(c)) {
                options.push_str(&rest[..1]);
                *rest = after;
            }
        };
        for choices in ["<^>", "+", "#", "0"] {
            option(&mut rest, choices);
        }
        let width = self.count(&mut rest, span);
        let mut precision = None;
        if let Some(mut after) = rest.strip_prefix('.') {
            precision = self.count(&mut after, span);
            if precision.is_some() {
                rest = after;
            }
        }
        option(&mut rest, "xXboeE?");
        if !rest.is_empty() {
            let hint = match rest {
                "f" | "d" | "s" => "the value's type needs no letter: write `{x:.2}` or `{n:5}`",
                _ => "a spec is `[[fill]<^>][+][#][0][width][.precision][x X b o e E ?]`, as in `{x:>8.2}`",
            };
            let unread = Span { start: span.end - rest.len() as u32, ..span };
            self.fail(
                Diagnostic::error("this is not a valid format spec", unread, "not understood").hint(hint),
            );
        }
        FormatSpec { fill, options: options.into(), width, precision, span }
    }

    /// A width or precision at the start of `rest`, which is an end of the spec: `8`, `name$` or `{value}`.
    fn count(&mut self, rest: &mut &str, spec: Span) -> Option<ExprId> {
        let start = spec.end - rest.len() as u32;
        if rest.starts_with('{') {
            let value = self.group(Self::hole_value);
            *rest = &rest[(self.previous().end - start) as usize..];
            return value;
        }
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let belongs =
            |c: char| if is_number { c.is_ascii_digit() } else { unicode_ident::is_xid_continue(c) };
        let (word, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        let span = Span { start, end: start + word.len() as u32, ..spec };
        let kind = if is_number {
            *rest = after;
            ExprKind::Literal(Literal::Int(self.decoded(literals::int(word, false, span))?))
        } else {
            *rest = after.strip_prefix('$').filter(|_| !word.is_empty())?;
            ExprKind::Name {
                name: Name { symbol: self.names.intern(word), span },
                type_arguments: Vec::new(),
            }
        };
        let value = self.expr(kind, span);
        self.ast.exprs[value.index()].span = span;
        Some(value)
    }
}
