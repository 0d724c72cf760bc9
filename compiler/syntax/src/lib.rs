//! Zyn's lexer and parser.
//!
//! The lexer makes every token first and pairs the brackets, repairing them if it must. The parser
//! therefore meets only balanced input, and can step over a broken group at once.
#![forbid(unsafe_code)]

pub mod ast;
pub mod fragment;
mod lexer;
mod literals;
mod names;
mod parser;
mod token;

pub use ast::Ast;
use lexer::Extent;
pub use names::{Names, Symbol};
use zyn_source::{Diagnostic, FileId, Span, limits};

/// Parses one file. There is always a tree; the mistakes in it are added to `diagnostics`.
pub fn parse(file: FileId, text: &str, names: &mut Names, diagnostics: &mut Vec<Diagnostic>) -> Ast {
    parse_file(file, text, Extent::Whole, names, diagnostics)
}

/// Parses the declarations of a file, but of each function only the modifiers and the name. A program uses few
/// of a library's functions, and pays for no others.
pub fn parse_outline(file: FileId, text: &str, names: &mut Names, diagnostics: &mut Vec<Diagnostic>) -> Ast {
    parse_file(file, text, Extent::Outline, names, diagnostics)
}

/// Parses in full the function that has this span in the outline of `text`, into a tree of its own.
pub fn parse_function(
    span: Span,
    text: &str,
    names: &mut Names,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Ast, ast::FunctionId) {
    let text = &text[..span.end as usize];
    let lexed = lexer::lex(span.file, text, Extent::From(span.start as usize));
    let (ast, mut errors) = parser::function(span.file, text, lexed, names);
    diagnostics.append(&mut errors);
    let function = ast::FunctionId(ast.functions.len() as u32 - 1);
    (ast, function)
}

fn parse_file(
    file: FileId,
    text: &str,
    extent: Extent,
    names: &mut Names,
    diagnostics: &mut Vec<Diagnostic>,
) -> Ast {
    if text.len() > limits::SOURCE_BYTES {
        let label = format!("a source file holds at most {} MiB", limits::SOURCE_BYTES >> 20);
        diagnostics.push(Diagnostic::error("this file is too large", Span { file, start: 0, end: 0 }, label));
        return Ast::default();
    }
    let (ast, mut errors) = parser::file(file, text, lexer::lex(file, text, extent), names);
    errors.sort_by_key(|error| error.primary.span.start);
    diagnostics.append(&mut errors);
    ast
}

fn record(errors: &mut Vec<Diagnostic>, error: Diagnostic) {
    if errors.len() < limits::SYNTAX_ERRORS {
        errors.push(error);
    }
}

fn too_deep(span: Span) -> Diagnostic {
    let label = format!("nesting passes the limit of {} levels here", limits::NESTING);
    Diagnostic::error("this is nested too deeply", span, label)
        .hint("move the inner part into a `let` or a function of its own")
}
