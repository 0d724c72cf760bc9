//! Zyn's lexer and parser.
#![forbid(unsafe_code)]

pub mod ast;
mod names;

pub use ast::Ast;
pub use names::{Names, Symbol};
use zyn_source::{Diagnostic, FileId, Span};

/// Parses one file. There is always a tree; the mistakes in it are added to `diagnostics`.
pub fn parse(file: FileId, _text: &str, _names: &mut Names, diagnostics: &mut Vec<Diagnostic>) -> Ast {
    diagnostics.push(Diagnostic::error("parsing is not available yet", Span { file, start: 0, end: 0 }, ""));
    Ast::default()
}
