//! Elements between brackets: all on one line, or each on its own.

use super::layout::{Doc, ENDLESS};
use super::{Printer, docs};

#[derive(Clone, Copy)]
pub struct Style {
    open: &'static str,
    close: &'static str,
    /// Inside each bracket, on one line.
    padding: &'static str,
    /// Between the elements, on one line.
    separator: &'static str,
    /// Whether lines end in commas.
    has_commas: bool,
    /// Whether a line takes as many elements as fit, and ends where the source's does.
    fills: bool,
}

impl Style {
    pub const PARENS: Style =
        Style { open: "(", close: ")", padding: "", separator: " ", has_commas: true, fills: false };
    /// A tuple of one element has its comma on one line too.
    pub const SINGLE: Style = Style { has_commas: false, ..Style::PARENS };
    pub const BRACKETS: Style = Style { open: "[", close: "]", ..Style::PARENS };
    pub const TABLE: Style = Style { fills: true, ..Style::BRACKETS };
    pub const ROW: Style = Style { fills: true, ..Style::PARENS };
    pub const FIELDS: Style = Style { open: "{", close: "}", padding: " ", ..Style::PARENS };
    pub const MEMBERS: Style = Style { separator: ", ", has_commas: false, ..Style::FIELDS };
    pub const STATEMENTS: Style = Style { separator: "; ", ..Style::MEMBERS };
}

/// A document that may start on the line of a call and end on the line of its `)`, as a closure with a block does.
#[derive(Clone, Copy)]
pub struct Piece {
    pub doc: Doc,
    /// The width of its first line in that case, or [`ENDLESS`].
    pub opening: u32,
}

impl From<Doc> for Piece {
    fn from(doc: Doc) -> Piece {
        Piece { doc, opening: ENDLESS }
    }
}

impl<'s> Printer<'s> {
    /// A list that breaks with the group around it. `start` gives the offset of an element.
    pub(super) fn open_list<T>(
        &mut self,
        style: Style,
        (elements, end): (impl IntoIterator<Item = T>, u32),
        start: impl Fn(&Self, &T) -> u32,
        mut print: impl FnMut(&mut Self, T) -> Doc,
    ) -> Doc {
        let mut parts = Vec::new();
        for element in elements {
            let (offset, is_first) = (start(self, &element), parts.is_empty());
            parts.extend((style.has_commas && !is_first).then(|| self.layout.text(",")));
            let separator = if (is_first || style.fills) && self.starts_line(offset) {
                self.layout.newline()
            } else {
                let line = self.layout.line_or(if is_first { style.padding } else { style.separator });
                if style.fills && !is_first { self.layout.group(line) } else { line }
            };
            parts.push(self.list_gap(offset, separator, is_first));
            parts.push(print(self, element));
        }
        let is_empty = parts.is_empty();
        parts.extend((style.has_commas && !is_empty).then(|| self.layout.if_broken(",")));
        parts.extend(self.comments_before(end, is_empty));
        let last_line = (!parts.is_empty()).then(|| self.layout.line_or(style.padding));
        let inner = self.layout.join(parts);
        docs![self; style.open, self.layout.indent(inner), last_line, style.close]
    }

    pub(super) fn list<T>(
        &mut self,
        style: Style,
        elements: (impl IntoIterator<Item = T>, u32),
        start: impl Fn(&Self, &T) -> u32,
        print: impl FnMut(&mut Self, T) -> Doc,
    ) -> Doc {
        let list = self.open_list(style, elements, start, print);
        self.layout.group(list)
    }

    /// A list in `( )` that stays on one line if its last element can break by itself.
    pub(super) fn hugging_list<T>(
        &mut self,
        style: Style,
        (elements, end): (&'s [T], u32),
        start: impl Fn(&Self, &T) -> u32,
        mut print: impl FnMut(&mut Self, &'s T) -> Piece,
    ) -> Piece {
        let is_broken = elements.first().is_some_and(|first| self.starts_line(start(self, first)));
        let (mut pieces, mut comments_inside, comments) = (Vec::new(), 0, self.comments.len());
        let list = self.list(
            style,
            (elements, end),
            |p, element| start(p, element),
            |p, element| {
                let before = p.comments.len();
                let piece = print(p, element);
                comments_inside += before - p.comments.len();
                pieces.push(piece);
                piece.doc
            },
        );
        let has_comments = comments - self.comments.len() > comments_inside;
        let Some((last, others)) = pieces.split_last().filter(|it| it.0.opening != ENDLESS) else {
            return list.into();
        };
        if is_broken || has_comments {
            return list.into();
        }
        let others = self.separated(others.iter().map(|piece| (piece.doc, ", ")), "");
        let opening = self.layout.flat_width(others).saturating_add(last.opening).saturating_add(1);
        let hugged = docs![self; "(", others, last.doc, ")"];
        Piece { doc: self.layout.choice(hugged, opening, list), opening }
    }
}
