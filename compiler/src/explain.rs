//! The text of `zyn explain`: each function's traits, and what became of each call that had a choice.

use std::fmt::Write;

use zyn_bytecode::{Instr, Module};
use zyn_middle::{Allocation, Fold};
use zyn_plan::{NoteKind, Plan};
use zyn_source::{Sources, Span};
use zyn_types::{FunctionId, Program, Trait};

pub fn explain(plan: &mut Plan, module: &Module, folds: &[Fold], allocations: &[Allocation]) -> String {
    let mut entries: Vec<(Span, String)> = Vec::new();
    let notes = std::mem::take(&mut plan.notes);
    for note in notes {
        let text = match note.kind {
            NoteKind::Consumed if !plan.is_compiled(note.function) => continue,
            NoteKind::Consumed if pulls_by_calls(module, plan.sources(), note.span) => {
                "stream, not fused: some stage is out of sight here, so each element is fetched by a call"
                    .to_owned()
            }
            NoteKind::Consumed => "stream, fused into one loop".to_owned(),
            NoteKind::Collected(reason) => format!("stream, collected: {reason}"),
            NoteKind::InPieces(name, false) => {
                format!("stream, `{name}` is compiled again to read it in pieces")
            }
            NoteKind::InPieces(name, true) => {
                format!("stream, `{name}` is compiled again to read it in pieces, and gives a stream")
            }
            NoteKind::Fused(name) => format!("`{name}` is fused with what follows, and makes no array"),
            NoteKind::NotFused(name, reason) => format!("`{name}` makes an array: {reason}"),
            NoteKind::NotFolded(reason) => format!("not folded: {reason}"),
        };
        entries.push((note.span, quoting(plan.sources(), note.span, &text)));
    }
    for fold in folds {
        let text = fold
            .obstacle
            .as_ref()
            .map_or("folded while compiling".to_owned(), |obstacle| format!("not folded: {obstacle}"));
        entries.push((fold.span, quoting(plan.sources(), fold.span, &text)));
    }
    for allocation in allocations.iter().filter(|allocation| allocation.is_instance) {
        let text = match &allocation.escape {
            None => "not allocated: it does not escape".to_owned(),
            Some((reason, None)) => format!("allocated: {reason}"),
            Some((reason, Some(at))) => {
                format!("allocated: {reason} ({})", place_from(plan.sources(), *at, allocation.span))
            }
        };
        entries.push((allocation.span, quoting(plan.sources(), allocation.span, &text)));
    }
    for id in plan.user_functions() {
        entries.extend(describe(plan, id));
    }
    entries.sort_by_key(|(span, _)| (span.file, span.start, span.end));
    entries.dedup();

    let (mut out, mut file) = (String::new(), None);
    for (span, text) in entries {
        if file.replace(span.file) != Some(span.file) {
            _ = writeln!(out, "{}", plan.sources().file(span.file).name);
        }
        _ = writeln!(out, "{:>8}  {}", place(plan.sources(), span), text.replace('\n', "\n            "));
    }
    out
}

/// `None` for code that is no function to the user.
fn describe(plan: &mut Plan, id: FunctionId) -> Option<(Span, String)> {
    let function = plan.function(id);
    if function.name.starts_with('<') {
        return None;
    }
    let traits = plan.traits(id);
    let mut text = format!("def {}: {traits}", function.name);
    for (lost, cause) in Trait::ALL.into_iter().filter_map(|each| Some((each, traits.fault(each)?))) {
        let place = place_from(plan.sources(), cause.span, function.span);
        _ = write!(text, "\nnot {}: it {} ({place})", lost.name(), cause.what);
    }
    Some((function.span, text))
}

fn place(sources: &Sources, span: Span) -> String {
    let position = sources.file(span.file).position(span.start);
    format!("{}:{}", position.line, position.column)
}

/// Names the file too, if that is not the one of `here`.
fn place_from(sources: &Sources, span: Span, here: Span) -> String {
    let place = place(sources, span);
    if span.file == here.file { place } else { format!("{}:{place}", sources.file(span.file).name) }
}

fn quoting(sources: &Sources, span: Span, text: &str) -> String {
    const SHOWN: usize = 60;
    let source = &sources.file(span.file).text[span.start as usize..span.end as usize];
    let line = source.lines().next().unwrap_or_default().trim_end();
    let shown: String = line.chars().take(SHOWN).collect();
    format!("{shown}{}\n{text}", if shown.len() < source.len() { " ..." } else { "" })
}

/// Whether the code for this place still calls a cursor, or a method of `Stream` that was not inlined.
fn pulls_by_calls(module: &Module, sources: &Sources, span: Span) -> bool {
    let (file, position) = (&sources.file(span.file).name, sources.file(span.file).position(span.start));
    module.functions.iter().any(|function| {
        function.sites.iter().any(|&(at, site)| {
            let pulls = match &function.code[at as usize] {
                Instr::CallMethod { selector, .. } => {
                    module.selectors[selector.index()].name.starts_with("def() -> ")
                }
                Instr::Call { function, .. } => {
                    module.functions[function.index()].name.starts_with("Stream.")
                }
                _ => false,
            };
            let site = &module.sites[site.index()];
            pulls
                && (site.line, site.column) == (position.line, position.column)
                && module.texts[site.file.index()] == *file
        })
    })
}
