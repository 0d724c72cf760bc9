//! Rows in columns, for people. The first rows are held back to measure them; a wider cell after those
//! widens its column from there on.

use unicode_width::UnicodeWidthStr;

use crate::limits::ALIGNED_ROWS;

/// Rows of long texts are measured by fewer of them.
const HELD_BYTES: usize = 4 << 20;
/// One long cell does not pad every other row to its length.
const WIDEST: usize = 200;

pub struct Aligned {
    /// For each column.
    is_right: Vec<bool>,
    widths: Vec<usize>,
    /// Row after row, the header first.
    held: Vec<String>,
    held_bytes: usize,
    has_begun: bool,
}

impl Aligned {
    pub fn new(is_right: Vec<bool>) -> Aligned {
        Aligned {
            widths: vec![0; is_right.len()],
            is_right,
            held: Vec::new(),
            held_bytes: 0,
            has_begun: false,
        }
    }

    pub fn push(&mut self, text: &str) {
        let mut shown = String::with_capacity(text.len());
        for c in text.chars() {
            if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
        }
        let column = self.held.len() % self.widths.len();
        self.widths[column] = self.widths[column].max(shown.width().min(WIDEST));
        self.held_bytes += shown.len();
        self.held.push(shown);
    }

    pub fn is_due(&self) -> bool {
        self.has_begun || self.held.len() > ALIGNED_ROWS * self.widths.len() || self.held_bytes > HELD_BYTES
    }

    /// Whether anything but the header is held.
    pub fn holds_rows(&self) -> bool {
        self.held.len() / self.widths.len() > usize::from(!self.has_begun)
    }

    /// Appends the rows that are whole.
    pub fn release(&mut self, out: &mut String) {
        let whole = self.held.len() - self.held.len() % self.widths.len();
        let cells: Vec<String> = self.held.drain(..whole).collect();
        for row in cells.chunks(self.widths.len()) {
            self.write(row, out);
            if !std::mem::replace(&mut self.has_begun, true) {
                self.write(&self.widths.iter().map(|&width| "-".repeat(width)).collect::<Vec<_>>(), out);
            }
        }
    }

    fn write(&self, row: &[String], out: &mut String) {
        for (column, cell) in row.iter().enumerate() {
            let padding = " ".repeat(self.widths[column].saturating_sub(cell.width()));
            out.extend(
                if self.is_right[column] { [&padding, cell] } else { [cell, &padding] }.map(String::as_str),
            );
            out.push_str("  ");
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
}
