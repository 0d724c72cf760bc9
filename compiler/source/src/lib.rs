//! Source files, diagnostics and limits of the Zyn compiler.
#![forbid(unsafe_code)]

mod diagnostic;
mod files;
pub mod limits;
mod nearest;
mod recursion;

pub use diagnostic::{Diagnostic, Label, Severity};
pub use files::{FileId, Position, SourceFile, Sources, Span};
pub use nearest::nearest;
pub use recursion::deeper;
