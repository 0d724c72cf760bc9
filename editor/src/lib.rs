//! Zyn's tools for editors: the formatter, the language server, and diagnostics as JSON.
#![forbid(unsafe_code)]

mod format;
mod json;
mod server;

pub use format::{Refusal, format};
pub use json::json_lines;
pub use server::serve;
