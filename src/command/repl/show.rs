//! Shows the value of an entry: bare to a pipe, and to a person with its type and no longer than is useful.

use zyn::{Ending, Output, VALUE, Value};
use zyn_compiler::{Program, Ty};

use super::layout::{Column, Window, cut};
use super::{INTERNAL, Repl, write_line};
use crate::command::status::Step;

/// Of a collection.
const ELEMENTS: usize = 100;
/// Of any value.
const CHARACTERS: usize = 2000;

/// What follows the elements that are shown.
#[derive(Clone, Copy)]
pub enum Rest {
    Counted(usize),
    Unknown,
}

impl Repl<'_> {
    pub(super) fn show(&mut self, value: &Value) -> Step<()> {
        if value.ty == Ty::UNIT || value.ty == Ty::NEVER {
            return self.release(value);
        }
        // To keep it would put off its destructor.
        let is_kept = !self.session.program().may_hold_destructor(value.ty);
        self.session.remember(is_kept.then_some(value));
        match (self.session.program().library_generic(value.ty), self.window) {
            (Some((name, element)), _) if name == "Stream" => self.show_stream(value, element)?,
            (generic, Some(window)) => self.show_typed(value.ty, generic, window)?,
            (_, None) => {
                let ending = self.generate(&format!("repl_print({VALUE});"), INTERNAL);
                self.settle(ending)?;
            }
        }
        self.has_fresh_value = is_kept;
        if !is_kept {
            return self.release(value);
        }
        self.session.program().rebind(VALUE, None);
        Ok(())
    }

    fn show_typed(&mut self, ty: Ty, generic: Option<(String, Ty)>, window: Window) -> Step<()> {
        let (name, element) = generic.unwrap_or((String::new(), Ty::UNIT));
        let is_collection = ["Array", "Deque", "Set", "Map"].contains(&&*name);
        let length = if is_collection { self.cells(&format!("repl_cell({VALUE}.len())"))? } else { None };
        let length: usize = length.and_then(|cells| cells.first()?.parse().ok()).unwrap_or(0);
        if let Some(columns) = self.columns(element).filter(|_| length > 0 && name != "Map") {
            let rest = Rest::Counted(length.saturating_sub(window.rows()));
            return self.show_table(VALUE, &columns, window, rest, ty);
        }
        if length <= ELEMENTS {
            let Some(cells) = self.cells(&format!("repl_cell({VALUE})"))? else { return Ok(()) };
            return self.write_value(&cut(&cells.concat(), CHARACTERS), ty);
        }
        let parts: &[&str] = if name == "Map" { &["it.0", "it.1"] } else { &["it"] };
        let Some(cells) = self.cells_of_first(VALUE, ELEMENTS, parts)? else { return Ok(()) };
        let elements: Vec<String> = cells.chunks(parts.len()).map(|parts| parts.join(": ")).collect();
        let text = self.list(&elements, Rest::Counted(length - ELEMENTS));
        self.write_value(&if name == "Set" { format!("{{{text}}}") } else { format!("[{text}]") }, ty)
    }

    pub(super) fn list(&self, elements: &[String], rest: Rest) -> String {
        let mut used = 0;
        let fits = |element: &&String| {
            used += element.len();
            self.window.is_none() || used <= CHARACTERS
        };
        let mut shown: Vec<String> = elements.iter().take_while(fits).cloned().collect();
        if let ([], [first, ..]) = (&shown[..], elements) {
            shown.push(cut(first, CHARACTERS));
        }
        shown.extend(match rest {
            Rest::Counted(count) if count + elements.len() == shown.len() => None,
            Rest::Counted(count) => Some(format!("... {} more", count + elements.len() - shown.len())),
            Rest::Unknown => Some("...".to_owned()),
        });
        shown.join(", ")
    }

    /// Each with the type of its field, if values of `row` are shown as the rows of a table.
    pub(super) fn columns(&mut self, row: Ty) -> Option<Vec<(String, Ty)>> {
        let program = self.session.program();
        Some(program.columns(row)?.into_iter().zip(program.types().fields(row, 0)).collect())
    }

    pub(super) fn show_table(
        &mut self,
        rows: &str,
        fields: &[(String, Ty)],
        window: Window,
        rest: Rest,
        ty: Ty,
    ) -> Step<()> {
        let parts: Vec<String> = fields.iter().map(|(name, _)| format!("it.{name}")).collect();
        let Some(mut cells) = self.cells_of_first(rows, window.rows(), &parts)? else { return Ok(()) };
        for (cell, _) in cells.iter_mut().zip(fields.iter().cycle()).filter(|it| it.1.1 == Ty::STR) {
            let bare = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            *cell = bare.unwrap_or(cell).replace("\\\"", "\"");
        }
        let column = |(name, ty): &(String, Ty)| Column {
            name: name.clone(),
            is_right: [Ty::INT, Ty::FLOAT, Ty::BYTE].contains(ty),
        };
        let (table, left_out) = window.table(&Vec::from_iter(fields.iter().map(column)), &cells);
        let counted = |count, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let shown = cells.len() / fields.len();
        let mut summary = match rest {
            Rest::Counted(0) => counted(shown, "row"),
            Rest::Counted(more) => format!("{shown} of {}", counted(shown + more, "row")),
            Rest::Unknown => format!("the first {}", counted(shown, "row")),
        };
        if left_out > 0 {
            summary += &format!(", {} of {}", fields.len() - left_out, counted(fields.len(), "column"));
        }
        self.write_value(&(table + &summary), ty)
    }

    pub(super) fn write_value(&mut self, text: &str, ty: Ty) -> Step<()> {
        let Some(window) = self.window else { return write_line(text) };
        let name = self.session.program().types().name(ty, &[]);
        write_line(&format!("{text} {}", window.dim(&format!(": {name}"))))
    }

    /// The `parts` of each of the first elements, which they call `it`.
    pub(super) fn cells_of_first(
        &mut self,
        collection: &str,
        count: usize,
        parts: &[impl AsRef<str>],
    ) -> Step<Option<Vec<String>>> {
        let cells: String = parts.iter().map(|part| format!("repl_cell({}); ", part.as_ref())).collect();
        self.cells(&format!(
            "{{ let mut left = {count}; for it in {collection} {{ {cells} left -= 1; if left == 0 {{ break }} }} }}"
        ))
    }

    /// What the code gives to `repl_cell`. `None` if it fails, which has then been reported.
    pub(super) fn cells(&mut self, code: &str) -> Step<Option<Vec<String>>> {
        let output = self.session.replace_output(Output::captured());
        let ending = self.generate(&format!("{code};"), INTERNAL);
        let text = self.session.replace_output(output).take();
        let is_done = matches!(ending, Ending::Done(_));
        self.settle(ending)?;
        Ok(is_done.then(|| text.split_terminator("\0\n").map(str::to_owned).collect()))
    }
}
