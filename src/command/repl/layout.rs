//! Fits values and tables to the window.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";
const CUT: &str = "…";
/// A column is left out sooner than made narrower than this.
const NARROWEST: usize = 12;

#[derive(Clone, Copy)]
pub struct Window {
    pub width: usize,
    pub height: usize,
    pub has_colour: bool,
}

pub struct Column {
    pub name: String,
    pub is_right: bool,
}

impl Window {
    /// The rows of a table that leave room for its entry, heading, last line and the next prompt.
    pub fn rows(self) -> usize {
        self.height.saturating_sub(6).clamp(3, 20)
    }

    pub fn dim(self, text: &str) -> String {
        if self.has_colour { format!("\x1b[2m{text}\x1b[0m") } else { text.to_owned() }
    }

    /// `cells` go row after row. Gives whole lines, and the number of columns that they leave out.
    pub fn table(self, columns: &[Column], cells: &[String]) -> (String, usize) {
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let cells: Vec<String> = cells.iter().map(|cell| cell.replace(char::is_control, " ")).collect();
        let rows = || cells.chunks_exact(columns.len());
        let width_of = |at: usize| rows().map(|row| row[at].width()).fold(names[at].width(), usize::max);
        let widths = fit((0..columns.len()).map(width_of).collect(), self.width);
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        let line = |row: &[String]| {
            let pad = |((cell, &width), column): ((&String, &usize), &Column)| {
                let cell = cut(cell, width);
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                if column.is_right { padding + &cell } else { cell + &padding }
            };
            let cells: Vec<String> = row.iter().zip(&widths).zip(columns).map(pad).collect();
            format!("{}\n", cells.join(GAP).trim_end())
        };
        ([&names[..], &rule].into_iter().chain(rows()).map(line).collect(), columns.len() - widths.len())
    }
}

/// Leaves out the last columns that find no room, and narrows the widest of the rest.
fn fit(mut widths: Vec<usize>, room: usize) -> Vec<usize> {
    let total = |widths: &[usize], most: usize| {
        widths.iter().map(|&width| width.min(most) + GAP.len()).sum::<usize>() - GAP.len()
    };
    widths.truncate(room.max(1));
    while widths.len() > 1 && total(&widths, NARROWEST) > room {
        widths.pop();
    }
    let most = (1..=room).rev().find(|&most| total(&widths, most) <= room).unwrap_or(1);
    widths.into_iter().map(|width| width.min(most)).collect()
}

pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = CUT.width();
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used <= width
    };
    text.chars().take_while(fits).chain(CUT.chars()).collect()
}

#[test]
fn a_table_is_cut_to_the_window() {
    let columns = ["n", "text", "more"].map(|name| Column { name: name.into(), is_right: name == "n" });
    let cells = ["10", "日本語の長い文章です", "left out for want of room"].map(String::from);
    let table = Window { width: 20, height: 24, has_colour: false }.table(&columns, &cells);
    assert_eq!(table, (" n  text\n--  ----------------\n10  日本語の長い文…\n".to_owned(), 1));
}
