//! Source files, diagnostics and limits of the Zyn compiler.
#![forbid(unsafe_code)]

mod diagnostic;
mod files;
pub mod limits;
mod nearest;
mod recursion;
mod render;

pub use diagnostic::{Diagnostic, Label, Severity};
pub use files::{FileId, Position, SourceFile, Sources, Span};
pub use nearest::nearest;
pub use recursion::deeper;
pub use render::render;
