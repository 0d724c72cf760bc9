//! Between byte offsets and the protocol's positions, whose columns count UTF-16 units.

use lsp_types::{Position, Range};
use zyn_source::Span;

pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl Lines<'_> {
    pub fn new(text: &str) -> Lines<'_> {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Lines { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = &self.text[self.starts[line]..offset];
        let column = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position::new(line as u32, column as u32)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A position past the end of its line or of the text means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let stop = self.text[start..].char_indices().find(|&(_, c)| {
            units += c.len_utf16();
            units > position.character as usize || c == '\n' || c == '\r'
        });
        stop.map_or(self.text.len(), |(at, _)| start + at)
    }
}

fn is_in_name(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

/// The letters and digits around an offset.
pub fn word_at(text: &str, offset: usize) -> std::ops::Range<usize> {
    text[..offset].trim_end_matches(is_in_name).len()
        ..text.len() - text[offset..].trim_start_matches(is_in_name).len()
}

#[test]
fn columns_count_utf16_units_with_any_line_end() {
    let text = "é😀x\r\nb\rc\n";
    let lines = Lines::new(text);
    for (offset, line, column) in
        [(0, 0, 0), (2, 0, 1), (6, 0, 3), (7, 0, 4), (9, 1, 0), (11, 2, 0), (13, 3, 0)]
    {
        assert_eq!(lines.position(offset), Position::new(line, column));
        assert_eq!(lines.offset(Position::new(line, column)), offset as usize);
    }
    let beyond = [(0, 2), (0, 99), (9, 0)].map(|(line, column)| lines.offset(Position::new(line, column)));
    assert_eq!(beyond, [2, 7, 13]);
}
