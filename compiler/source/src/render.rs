//! Lays diagnostics out with annotate-snippets.
//!
//! The library is handed only an excerpt around the labels, so the cost of a diagnostic does not grow
//! with its file or its line.

use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Label, Severity, SourceFile, Sources, limits};

/// Bytes quoted on each side of a label, where its line is that long.
const CONTEXT: usize = 200;
/// Bytes of one label that are marked, and between labels that share an excerpt.
const REACH: usize = 4000;

/// Errors go before warnings where there are too many to show all.
pub fn render(diagnostics: &[Diagnostic], sources: &Sources, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let errors_shown = errors.min(limits::DIAGNOSTICS_SHOWN);
    let mut room = [limits::DIAGNOSTICS_SHOWN - errors_shown, errors_shown];
    let mut out = String::new();
    for diagnostic in diagnostics {
        let room = &mut room[usize::from(diagnostic.is_error())];
        if *room > 0 {
            *room -= 1;
            _ = writeln!(out, "{}\n", renderer.render(&[group(diagnostic, sources)]));
        }
    }
    if diagnostics.len() > limits::DIAGNOSTICS_SHOWN {
        _ = writeln!(out, "note: only {} diagnostics are shown", limits::DIAGNOSTICS_SHOWN);
    }
    out
}

fn group<'a>(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let primary = diagnostic.primary.span;
    let (near, far): (Vec<_>, Vec<_>) = diagnostic.secondary.iter().partition(|label| {
        label.span.file == primary.file && label.span.start.abs_diff(primary.start) as usize <= REACH
    });
    let mut elements = excerpt(sources, &diagnostic.primary, AnnotationKind::Primary, &near);
    for label in far {
        elements.extend(excerpt(sources, label, AnnotationKind::Context, &[]));
    }
    elements.extend(diagnostic.hint.as_ref().map(|hint| Level::HELP.message(sentence(hint)).into()));
    level.primary_title(&diagnostic.title).elements(elements)
}

/// Hints are put together from clauses, and all are shown as sentences.
fn sentence(hint: &str) -> String {
    let mut text = hint.to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if !text.ends_with(['.', '?']) {
        text.push('.');
    }
    text
}

fn marked(file: &SourceFile, label: &Label) -> Range<usize> {
    let start = file.text.floor_char_boundary(label.span.start as usize);
    start..file.text.floor_char_boundary((label.span.end as usize).clamp(start, start + REACH))
}

fn excerpt<'a>(
    sources: &'a Sources,
    main: &'a Label,
    kind: AnnotationKind,
    others: &[&'a Label],
) -> Vec<Element<'a>> {
    let file = sources.file(main.span.file);
    let text = &*file.text;
    let covered = others
        .iter()
        .map(|label| marked(file, label))
        .fold(marked(file, main), |all, one| all.start.min(one.start)..all.end.max(one.end));
    let earliest = text.floor_char_boundary(covered.start.saturating_sub(CONTEXT));
    let latest = text.floor_char_boundary(covered.end + CONTEXT);
    let line_start = text[earliest..covered.start].rfind('\n').map(|at| earliest + at + 1);
    let start = line_start.unwrap_or(earliest);
    let end = text[covered.end..latest].find('\n').map_or(latest, |at| covered.end + at + 1);

    let annotate = |kind: AnnotationKind, label: &'a Label| {
        let range = marked(file, label);
        kind.span(range.start - start..range.end - start)
            .label(Some(&*label.text).filter(|text| !text.is_empty()))
    };
    let snippet = Snippet::source(&text[start..end])
        .line_start(file.position(start as u32).line as usize)
        .annotation(annotate(kind, main))
        .annotations(others.iter().map(|label| annotate(AnnotationKind::Context, label)));
    if line_start.is_some() || start == 0 {
        return vec![snippet.path(&file.name).into()];
    }
    // The excerpt starts in the middle of a line, so the library would count the column wrongly.
    let position = file.position(marked(file, main).start as u32);
    let origin = Origin::path(&file.name).line(position.line as usize).char_column(position.column as usize);
    vec![origin.into(), snippet.into()]
}
