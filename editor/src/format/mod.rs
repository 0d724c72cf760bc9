//! The formatter. It prints the syntax tree, and takes from the source only literals, comments, empty lines,
//! and whether a bracket or a chain of calls was broken over lines.

mod chains;
mod expressions;
mod fingerprint;
mod gaps;
mod items;
mod layout;
mod lists;
mod patterns;
mod placement;

use layout::{Doc, Layout};
use zyn_source::{Diagnostic, Sources, Span};
use zyn_syntax::ast::{Comment, Name};
use zyn_syntax::{Ast, Names};

/// Why a file is left as it is.
#[derive(Debug)]
pub enum Refusal {
    Syntax(Vec<Diagnostic>, Sources),
    /// The result would be another program, which is a fault of the formatter.
    Unfaithful,
}

impl Refusal {
    pub const UNFAITHFUL: &str =
        "formatting would change the program, so it is left as it is. This is a bug in Zyn.";
}

/// `name` is for messages.
pub fn format(name: &str, text: &str) -> Result<String, Refusal> {
    let (mut sources, mut errors) = (Sources::default(), Vec::new());
    let file = sources.add(name.to_owned(), text.to_owned().into(), false);
    let source = sources.file(file).clone();
    let (text, mut names) = (&*source.text, Names::default());
    let ast = zyn_syntax::parse(file, text, &mut names, &mut errors);
    if errors.iter().any(Diagnostic::is_error) {
        return Err(Refusal::Syntax(errors, sources));
    }
    let mut printer = Printer { text, ast: &ast, comments: &ast.comments, layout: Layout::default() };
    let doc = printer.file();
    let has_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let formatted = printer.layout.render(doc, if has_crlf { "\r\n" } else { "\n" });
    // The first statement starts a line as the others do.
    let formatted = formatted.trim_start().to_owned();
    drop(printer);
    if formatted != text {
        let reread = zyn_syntax::parse(file, &formatted, &mut names, &mut errors);
        if errors.iter().any(Diagnostic::is_error)
            || fingerprint::of(&ast, text) != fingerprint::of(&reread, &formatted)
        {
            return Err(Refusal::Unfaithful);
        }
    }
    Ok(formatted)
}

/// Its methods must be called in source order, because they use up the comments.
struct Printer<'s> {
    text: &'s str,
    ast: &'s Ast,
    /// Those that are not printed yet.
    comments: &'s [Comment],
    layout: Layout<'s>,
}

/// What can stand in a document.
trait Part<'s> {
    fn doc(self, printer: &mut Printer<'s>) -> Doc;
}

impl<'s> Part<'s> for Doc {
    fn doc(self, _: &mut Printer<'s>) -> Doc {
        self
    }
}

impl<'s> Part<'s> for &'s str {
    fn doc(self, printer: &mut Printer<'s>) -> Doc {
        printer.layout.text(self)
    }
}

impl<'s> Part<'s> for Name {
    fn doc(self, printer: &mut Printer<'s>) -> Doc {
        printer.source(self.span).doc(printer)
    }
}

impl<'s, P: Part<'s>> Part<'s> for Option<P> {
    fn doc(self, printer: &mut Printer<'s>) -> Doc {
        match self {
            Some(part) => part.doc(printer),
            None => "".doc(printer),
        }
    }
}

impl<'s, A: Part<'s>, B: Part<'s>> Part<'s> for (A, B) {
    fn doc(self, printer: &mut Printer<'s>) -> Doc {
        docs![printer; self.0, self.1]
    }
}

/// Joins parts, from left to right.
macro_rules! docs {
    ($printer:ident; $($part:expr),+ $(,)?) => {{
        let parts = [$({ let part = $part; $crate::format::Part::doc(part, $printer) }),+];
        $printer.layout.join(parts)
    }};
}
use docs;

impl<'s> Printer<'s> {
    fn source(&self, span: Span) -> &'s str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// On one line, with a separator.
    fn separated<P: Part<'s>>(&mut self, parts: impl IntoIterator<Item = P>, separator: &'s str) -> Doc {
        let mut docs = Vec::new();
        for part in parts {
            docs.extend((!docs.is_empty()).then(|| separator.doc(self)));
            docs.push(part.doc(self));
        }
        self.layout.join(docs)
    }
}
