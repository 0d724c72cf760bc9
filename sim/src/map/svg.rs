//! The map as a picture. Each block is a bar of its arrays, over a strip that is darker where slots were
//! used more.

use super::{Map, Run, accesses, free_slots};
use crate::Block;

const MARGIN: f64 = 24.0;
const BAR_WIDTH: f64 = 768.0;
const BAR_HEIGHT: f64 = 28.0;
const STRIP_HEIGHT: f64 = 8.0;
const LINE: f64 = 18.0;
/// Of a character in the monospaced font, with some to spare.
const CHARACTER: f64 = 7.5;
const NAME_COLUMN: usize = 36;

const COLOURS: [&str; 8] =
    ["#8fbfe8", "#f5b970", "#8fd3a8", "#d9a8dd", "#f2e07d", "#f0a0a0", "#8adada", "#c4b59a"];
const FREE: &str = "#f3f4f6";
const UNNAMED: &str = "#b8bec9";

/// Control characters are not allowed in XML, even escaped.
fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "?")
}

fn shorten(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.to_owned()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

fn colour(run: &Run) -> &'static str {
    match run.owners.last() {
        Some(owner) => COLOURS[owner % COLOURS.len()],
        None if run.is_free() && run.is_outside => "#ffffff",
        None if run.is_free() => FREE,
        None => UNNAMED,
    }
}

struct Canvas {
    elements: Vec<String>,
    /// Where the next row starts.
    y: f64,
}

impl Canvas {
    /// Places are measured from the left margin and the top of the row.
    fn text(&mut self, (x, down): (f64, f64), attributes: &str, text: &str) {
        let (x, y) = (MARGIN + x, self.y + down);
        self.elements.push(format!(r#"<text x="{x}" y="{y}"{attributes}>{}</text>"#, escape(text)));
    }

    fn rectangle(&mut self, (x, down): (f64, f64), (width, height): (f64, f64), attributes: &str) {
        let (x, y) = (MARGIN + x, self.y + down);
        self.elements
            .push(format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" {attributes}/>"#));
    }

    fn heading(&mut self, title: &str, note: &str) {
        self.text((0.0, 13.0), r#" font-weight="bold" font-size="14""#, &shorten(title, 60));
        self.text((BAR_WIDTH, 13.0), r#" text-anchor="end""#, note);
        self.y += LINE + 2.0;
    }

    fn strip(&mut self, block: &Block, busiest: u64) {
        let uses: Vec<u64> =
            block.reads.iter().zip(&block.writes).map(|(reads, writes)| reads + writes).collect();
        let (each, mut slot) = (BAR_WIDTH / uses.len() as f64, 0);
        for same in uses.chunk_by(|a, b| a == b) {
            if same[0] > 0 {
                let darkness = 0.1 + 0.9 * same[0] as f64 / busiest as f64;
                let style =
                    format!(r##"fill="#1f2937" fill-opacity="{darkness:.2}" shape-rendering="crispEdges""##);
                self.rectangle((slot as f64 * each, 2.0), (same.len() as f64 * each, STRIP_HEIGHT), &style);
            }
            slot += same.len();
        }
        self.y += STRIP_HEIGHT + 8.0;
    }
}

impl Map<'_> {
    pub fn svg(&self) -> String {
        let mut canvas = Canvas { elements: Vec::new(), y: MARGIN };
        let uses = self.blocks.iter().flat_map(|(block, _)| block.reads.iter().zip(&block.writes));
        let busiest = uses.map(|(reads, writes)| reads + writes).max().unwrap_or(0);
        self.blocks.iter().for_each(|(block, runs)| self.draw_block(&mut canvas, block, runs, busiest));
        if self.in_processor().next().is_some() {
            canvas.heading("in the processor", "");
            for area in self.in_processor() {
                canvas.text((0.0, 11.0), "", &format!("{}: {} slots", shorten(&area.name, 80), area.slots));
                canvas.y += LINE;
            }
            canvas.y += LINE;
        }
        let note = match busiest {
            0 => "No slot of memory was read or written.".to_owned(),
            _ => format!(
                "The strip under a block is darker where slots were used more; the most for one slot is {busiest}."
            ),
        };
        canvas.text((0.0, 8.0), r##" fill="#4b5563""##, &note);
        let (width, height) = (BAR_WIDTH + 2.0 * MARGIN, canvas.y + 8.0 + MARGIN);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"monospace\" font-size=\"12\" fill=\"#111827\">\n<title>Heap map</title>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{}\n</svg>\n",
            canvas.elements.join("\n")
        )
    }

    fn draw_block(&self, canvas: &mut Canvas, block: &Block, runs: &[Run], busiest: u64) {
        let style = |run: &Run| format!(r##"fill="{}" stroke="#6b7280" stroke-width="0.5""##, colour(run));
        let each = BAR_WIDTH / block.slots.len() as f64;
        canvas.heading(&block.name, &format!("{} of {} slots free", free_slots(runs), block.slots.len()));
        for run in runs {
            let (x, width) = (run.slots.start as f64 * each, run.slots.len() as f64 * each);
            canvas.rectangle((x, 0.0), (width, BAR_HEIGHT), &style(run));
            let name = self.describe(run).0;
            if (name.chars().count() + 1) as f64 * CHARACTER <= width {
                canvas.text((x + width / 2.0, BAR_HEIGHT / 2.0 + 4.0), r#" text-anchor="middle""#, &name);
            }
        }
        canvas.y += BAR_HEIGHT;
        canvas.strip(block, busiest);
        for run in runs {
            let (name, kind) = self.describe(run);
            canvas.rectangle((0.0, 1.0), (11.0, 11.0), &style(run));
            let columns =
                [(20.0, format!("{:?}", run.slots)), (100.0, shorten(&name, NAME_COLUMN)), (390.0, kind)];
            columns.iter().for_each(|(x, text)| canvas.text((*x, 11.0), "", text));
            canvas.text((BAR_WIDTH, 11.0), r#" text-anchor="end""#, &accesses(run));
            canvas.y += LINE;
        }
        canvas.y += LINE;
    }
}
