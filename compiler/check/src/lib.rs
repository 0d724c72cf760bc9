//! Zyn's name resolution and type checker.
#![forbid(unsafe_code)]

mod host;

pub use host::{Files, Library, UnitId};

// The entry points, which land with the checker:
//
// pub fn check<'a>(name: String, text: String, files: &dyn Files, library: &'a dyn Library) -> Checked<'a>
// pub fn check_library(library: &dyn Library) -> Checked<'_>      every unit, with every body
//
// impl zyn_types::Program for Checked<'_>                         `sources()` is here
// impl Checked<'_> {
//     pub fn take_diagnostics(&mut self) -> Vec<Diagnostic>       syntax errors too; ask again after the middle
//     pub fn into_sources(self) -> Sources
// }
