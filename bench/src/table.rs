//! A Markdown table that also lines up in a terminal: labels on the left, figures on the right.

use std::fmt;

pub struct Table {
    title: String,
    /// The headings come first.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(title: &str, corner: &str, headings: impl IntoIterator<Item = &'a str>) -> Table {
        let mut table = Table { title: title.to_owned(), rows: Vec::new() };
        table.row(corner, headings.into_iter().map(str::to_owned));
        table
    }

    pub fn row(&mut self, label: &str, cells: impl IntoIterator<Item = String>) {
        self.rows.push([label.to_owned()].into_iter().chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].len()).fold(3, usize::max);
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let rule = |(column, &width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
        let rule: Vec<String> = widths.iter().enumerate().map(rule).collect();
        writeln!(f, "### {}\n", self.title)?;
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            write!(f, "| {:<1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up() {
        let mut table = Table::new("Time", "Program", ["zyn"]);
        table.row("fib", ["120.5".to_owned()]);
        let expected = "### Time\n\n| Program |   zyn |\n| ------- | ----: |\n| fib     | 120.5 |\n";
        assert_eq!(table.to_string(), expected);
    }
}
