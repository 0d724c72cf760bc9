//! The map for a terminal.

use super::{Map, Run, accesses, free_slots};

const BAR_WIDTH: usize = 64;
const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const ANSI_COLOURS: [u8; 6] = [34, 33, 32, 35, 36, 31];

fn mark(run: &Run, count: usize, has_colour: bool) -> String {
    if run.is_outside && run.is_free() {
        return "-".repeat(count);
    }
    let Some(&owner) = run.owners.last() else { return if run.is_free() { "." } else { "#" }.repeat(count) };
    let letters = char::from(LETTERS[owner % LETTERS.len()]).to_string().repeat(count);
    if has_colour {
        format!("\x1b[7;{}m{letters}\x1b[0m", ANSI_COLOURS[owner % ANSI_COLOURS.len()])
    } else {
        letters
    }
}

/// Each character stands for the first slot in it that is not free, or else for free ones.
fn bar(runs: &[Run], slots: usize, has_colour: bool) -> String {
    let each = slots.div_ceil(BAR_WIDTH);
    let shown = |first: usize| {
        let overlaps = |&at: &usize| runs[at].slots.start < first + each && first < runs[at].slots.end;
        (0..runs.len()).filter(overlaps).min_by_key(|&at| runs[at].is_free())
    };
    let shown: Vec<usize> = (0..slots).step_by(each).filter_map(shown).collect();
    shown.chunk_by(|a, b| a == b).map(|same| mark(&runs[same[0]], same.len(), has_colour)).collect()
}

impl Map<'_> {
    pub fn text(&self, has_colour: bool) -> String {
        let printable = |name: &str| name.replace(char::is_control, "?");
        let names = self.blocks.iter().flat_map(|(_, runs)| runs).map(|run| self.describe(run).0);
        let width = names.map(|name| name.chars().count()).max().unwrap_or(0).min(40);
        let mut lines = Vec::new();
        for (block, runs) in &self.blocks {
            let slots = block.slots.len();
            lines.push(format!("{}: {} of {slots} slots free", printable(&block.name), free_slots(runs)));
            lines.push(format!("  {}", bar(runs, slots, has_colour)));
            for run in runs {
                let ((name, kind), slots) = (self.describe(run), format!("{:?}", run.slots));
                let (mark, name) = (mark(run, 1, has_colour), printable(&name));
                lines.push(format!("  {mark} {slots:<8}  {name:<width$}  {kind:<14}  {}", accesses(run)));
            }
        }
        if self.in_processor().next().is_some() {
            lines.push("in the processor".to_owned());
            lines.extend(
                self.in_processor().map(|area| format!("  {}: {} slots", printable(&area.name), area.slots)),
            );
        }
        if lines.is_empty() {
            lines.push("no memory is in use".to_owned());
        }
        lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}
