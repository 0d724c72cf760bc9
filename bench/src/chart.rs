//! The README's chart, drawn from the table of programs in `docs/performance.md`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use svg::node::element::{Group, Line, Rectangle, Text, Title};
use svg::{Document, Node};

use crate::workspace;

/// A column of ratios in the table, and the two lines above its bars.
struct Panel {
    column: &'static str,
    ours: &'static str,
    theirs: &'static str,
}

const PANELS: [Panel; 3] = [
    Panel { column: "`luajit -joff`", ours: "Zyn's interpreter", theirs: "against LuaJIT's interpreter" },
    Panel { column: "`luajit`", ours: "Zyn, native", theirs: "against LuaJIT with its JIT" },
    Panel { column: "Rust", ours: "Zyn, native", theirs: "against Rust" },
];

const CAPTION: &str = "Zyn's speed as a multiple of the other's, on a logarithmic scale. Under 1x is slower.";
const MEAN: &str = "Geometric mean";

// A page's background is unknown, so each colour stands out from white and from black.
const INK: &str = "#757c86";
const FASTER: &str = "#2f81d6";
const SLOWER: &str = "#d9650d";

const WIDTH: f64 = 830.0;
const NAMES_WIDTH: f64 = 140.0;
/// Room beside the longest bar of a panel, for its figure and a gap.
const FIGURE_WIDTH: f64 = 66.0;
const HEADINGS_HEIGHT: f64 = 46.0;
const ROW_HEIGHT: f64 = 20.0;
const BAR_HEIGHT: f64 = 13.0;

struct Row<'a> {
    name: &'a str,
    /// One for each panel.
    ratios: Vec<f64>,
}

fn in_manual(name: &str) -> PathBuf {
    workspace::bench_folder().with_file_name("docs").join(name)
}

/// Redraws the committed chart, and gives its path.
pub fn update() -> Result<PathBuf> {
    let (page, chart) = (in_manual("performance.md"), in_manual("performance.svg"));
    let text = std::fs::read_to_string(&page).with_context(|| format!("cannot read {}", page.display()))?;
    std::fs::write(&chart, draw(&read_table(&text)?))
        .with_context(|| format!("cannot write {}", chart.display()))?;
    Ok(chart)
}

fn cells(line: &str) -> Vec<&str> {
    line.trim().trim_matches('|').split('|').map(|cell| cell.trim().trim_matches('*')).collect()
}

/// Reads the first table that has a column for every panel.
fn read_table(page: &str) -> Result<Vec<Row<'_>>> {
    let mut lines = page.lines();
    let columns: Vec<usize> = lines
        .find_map(|line| {
            PANELS.iter().map(|panel| cells(line).iter().position(|&cell| cell == panel.column)).collect()
        })
        .with_context(|| format!("no table has the columns {}", PANELS.map(|p| p.column).join(", ")))?;
    let rows = lines.skip(1).take_while(|line| line.starts_with('|'));
    rows.map(|line| read_row(line, &columns).with_context(|| format!("expected ratios like 2.50x in {line}")))
        .collect()
}

fn read_row<'a>(line: &'a str, columns: &[usize]) -> Option<Row<'a>> {
    let cells = cells(line);
    let name = match cells[0].strip_prefix('`') {
        Some(command) => command.split([' ', '`']).next()?,
        None => cells[0],
    };
    let ratio = |&column: &usize| {
        cells.get(column)?.strip_suffix('x')?.parse().ok().filter(|&ratio: &f64| ratio > 0.0)
    };
    Some(Row { name, ratios: columns.iter().map(ratio).collect::<Option<_>>()? })
}

fn draw(rows: &[Row]) -> String {
    // How often the worst ratio of a panel halves 1x, and how often the best doubles it.
    let extent = |panel: usize| {
        let doublings = rows.iter().map(|row| row.ratios[panel].log2());
        doublings.fold((0.0, 0.0), |(losses, gains), next| ((-next).max(losses), next.max(gains)))
    };
    // All panels share one scale. Each is at least two doublings wide, which leaves room for its heading.
    let span = |panel| f64::max(extent(panel).0 + extent(panel).1, 2.0);
    let room = WIDTH - NAMES_WIDTH - FIGURE_WIDTH * PANELS.len() as f64;
    let doubling = room / (0..PANELS.len()).map(span).sum::<f64>();

    let height = top_of(rows.len()) + 30.0;
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, WIDTH, height))
        .set("width", WIDTH)
        .set("role", "img")
        .set("font-family", "Helvetica, Arial, 'DejaVu Sans', sans-serif")
        .set("font-size", 13)
        .set("fill", INK)
        .add(Title::new(CAPTION))
        .add(text(CAPTION, NAMES_WIDTH, height - 8.0));
    for (position, row) in rows.iter().enumerate() {
        chart.append(row_text(row, position, row.name, NAMES_WIDTH - 14.0).set("text-anchor", "end"));
    }
    let mut left = NAMES_WIDTH;
    for (index, panel) in PANELS.iter().enumerate() {
        chart.append(text(panel.ours, left, 16.0).set("font-weight", "bold"));
        chart.append(text(panel.theirs, left, 33.0));
        chart.append(bars(rows, index, left + extent(index).0 * doubling, doubling));
        left += span(index) * doubling + FIGURE_WIDTH;
    }
    format!("{chart}\n")
}

/// One panel's bars, which start from the line for 1x at `axis`.
fn bars(rows: &[Row], panel: usize, axis: f64, doubling: f64) -> Group {
    let mut group = Group::new();
    for (position, row) in rows.iter().enumerate() {
        let ratio = row.ratios[panel];
        let end = axis + ratio.log2() * doubling;
        let bar = Rectangle::new()
            .set("x", rounded(axis.min(end)))
            .set("y", top_of(position) + (ROW_HEIGHT - BAR_HEIGHT) / 2.0)
            .set("width", rounded((end - axis).abs()))
            .set("height", BAR_HEIGHT)
            .set("fill", if ratio < 1.0 { SLOWER } else { FASTER });
        group.append(bar);
        group.append(row_text(row, position, &format!("{ratio:.2}x"), axis.max(end) + 5.0));
    }
    let line = Line::new().set("x1", rounded(axis)).set("x2", rounded(axis)).set("stroke", INK);
    group.add(line.set("y1", top_of(0)).set("y2", top_of(rows.len())))
}

fn top_of(position: usize) -> f64 {
    HEADINGS_HEIGHT + ROW_HEIGHT * position as f64
}

fn row_text(row: &Row, position: usize, content: &str, x: f64) -> Text {
    let text = text(content, x, top_of(position) + 14.5);
    if row.name == MEAN { text.set("font-weight", "bold") } else { text }
}

fn text(content: &str, x: f64, y: f64) -> Text {
    Text::new(content).set("x", rounded(x)).set("y", y)
}

fn rounded(length: f64) -> String {
    format!("{length:.1}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "| Program | ms | `luajit -joff` | `luajit` | Rust |\n|---|--:|--:|--:|--:|\n";

    #[test]
    fn the_committed_chart_shows_the_committed_table() {
        let [page, chart] = ["performance.md", "performance.svg"]
            .map(|name| std::fs::read_to_string(in_manual(name)).unwrap());
        assert!(chart == draw(&read_table(&page).unwrap()), "run `cargo run -p zyn-bench -- --chart`");
    }

    #[test]
    fn a_loss_points_left_as_far_as_its_inverse_points_right() {
        let chart = draw(&read_table(&format!("{HEAD}| `a<b 1` | 9 | 4.00x | **4.00x** | 0.25x |")).unwrap());
        // Each panel has 164 units for its two doublings, and the last starts at 600.
        assert!(chart.contains(&format!(r#"fill="{FASTER}" height="13" width="164.0" x="140.0""#)));
        assert!(chart.contains(&format!(r#"fill="{SLOWER}" height="13" width="164.0" x="600.0""#)));
        assert!(chart.contains(r#"x1="764.0""#) && chart.contains("a&lt;b"));
    }

    #[test]
    fn a_missing_ratio_is_refused_and_not_left_out() {
        let problem = read_table(&format!("{HEAD}| `fib` | 9 | 4.00x | | 0.25x |")).err().unwrap();
        assert!(problem.to_string().ends_with("| `fib` | 9 | 4.00x | | 0.25x |"));
    }
}
