//! How diagnostics are laid out.

use zyn_source::limits::DIAGNOSTICS_SHOWN;
use zyn_source::{Diagnostic, Sources, Span, render};

/// Adds a file, and gives the place of `word` in it.
fn add(sources: &mut Sources, name: &str, text: &str, word: &str) -> Span {
    let file = sources.add(name.to_owned(), text.to_owned().into(), false);
    let start = text.find(word).unwrap() as u32;
    Span { file, start, end: start + word.len() as u32 }
}

#[test]
fn labels_in_two_files() {
    let mut sources = Sources::default();
    let used = add(&mut sources, "main.zyn", "import util\r\n\tprint(\"é\", util.secret)\r\n", "secret");
    let declared = add(&mut sources, "util.zyn", "let secret = 1", "secret");
    let error = Diagnostic::error("this is private", used, "used here")
        .label(declared, "declared here")
        .hint("add `pub`");
    insta::assert_snapshot!(render(&[error], &sources, false));
}

#[test]
fn a_long_line_is_cut_and_keeps_its_column() {
    let mut sources = Sources::default();
    let span = add(&mut sources, "main.zyn", &format!("\n{0}culprit{0}", "é ".repeat(100_000)), "culprit");
    insta::assert_snapshot!(render(&[Diagnostic::error("wrong", span, "here")], &sources, false));
}

#[test]
fn warnings_never_crowd_out_an_error() {
    let mut sources = Sources::default();
    let span = add(&mut sources, "main.zyn", "x", "x");
    let mut diagnostics = vec![Diagnostic::warning("unused", span, ""); 5000];
    diagnostics.push(Diagnostic::error("wrong", span, ""));
    let rendered = render(&diagnostics, &sources, false);
    assert_eq!(rendered.matches("warning: unused").count(), DIAGNOSTICS_SHOWN - 1);
    assert_eq!(rendered.matches("error: wrong").count(), 1);
}

#[test]
fn colour_only_on_request() {
    let mut sources = Sources::default();
    let errors = [Diagnostic::error("wrong", add(&mut sources, "main.zyn", "\x1b[31mx", "x"), "")];
    assert!(render(&errors, &sources, true).starts_with('\x1b'));
    assert!(!render(&errors, &sources, false).contains('\x1b'));
}
