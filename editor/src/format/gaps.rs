//! What lies between the parts of the tree: comments and empty lines.
//!
//! A comment is printed at the first place after it where a line may end.

use zyn_source::Span;

use super::layout::Doc;
use super::{Printer, docs};

impl Printer<'_> {
    /// The line ends in the space before an offset.
    fn newlines_before(&self, offset: u32) -> usize {
        let before = &self.text[..offset as usize];
        before[before.trim_end().len()..].matches('\n').count()
    }

    pub(super) fn starts_line(&self, offset: u32) -> bool {
        self.newlines_before(offset) > 0
    }

    /// Where `word` starts, if it is the last thing before an offset, which the tree does not say.
    pub(super) fn back_over(&self, offset: u32, word: &str) -> u32 {
        let before = self.text[..offset as usize].trim_end_matches([' ', '\t']);
        before.strip_suffix(word).map_or(offset, |rest| rest.len() as u32)
    }

    pub(super) fn has_comment_before(&self, offset: u32) -> bool {
        self.comments.first().is_some_and(|comment| comment.span.start < offset)
    }

    /// The comments before an offset, without a line end after the last. `is_first` allows no empty line above.
    pub(super) fn comments_before(&mut self, offset: u32, is_first: bool) -> Option<Doc> {
        let mut parts = Vec::new();
        while self.has_comment_before(offset) {
            let span = self.comments[0].span;
            self.comments = &self.comments[1..];
            let newlines = self.newlines_before(span.start);
            if newlines > 0 || !parts.is_empty() {
                let has_empty_line = newlines > 1 && !(is_first && parts.is_empty());
                parts.extend(has_empty_line.then(|| self.layout.newline()));
                parts.push(self.layout.newline());
            } else {
                parts.push(self.layout.comment(" "));
            }
            parts.push(self.layout.comment(self.source(span).trim_end()));
        }
        (!parts.is_empty()).then(|| self.layout.join(parts))
    }

    /// The comments before an element, and then a new line. Without comments it is `separator`.
    pub(super) fn gap(&mut self, offset: u32, separator: Doc) -> Doc {
        match self.comments_before(offset, true) {
            Some(comments) => docs![self; comments, self.layout.newline()],
            None => separator,
        }
    }

    /// Likewise in a list, which keeps one empty line of those between its elements.
    pub(super) fn list_gap(&mut self, offset: u32, separator: Doc, is_first: bool) -> Doc {
        let comments = self.comments_before(offset, is_first);
        let has_empty_line = self.newlines_before(offset) > 1 && (comments.is_some() || !is_first);
        let separator = if comments.is_some() || has_empty_line { self.layout.newline() } else { separator };
        docs![self; comments, has_empty_line.then(|| self.layout.newline()), separator]
    }

    /// A piece of the source as it is, with any comments that it holds.
    pub(super) fn verbatim(&mut self, span: Span) -> Doc {
        // Earlier comments that still wait for a line end are rare, and come before those inside.
        if self.comments.first().is_some_and(|comment| comment.span.start >= span.start) {
            self.comments = &self.comments[self.comments.partition_point(|it| it.span.start < span.end)..];
        }
        self.layout.text(self.source(span))
    }
}
