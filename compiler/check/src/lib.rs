//! Zyn's name resolution and type checker.
//!
//! A file is checked in three steps: its imports are checked (`modules`), its declarations are
//! registered and their types resolved (`declare`, `impls`, `signatures`), and then all its bodies are
//! inferred together (`rounds`, `body`), because a global may get its type from any of them. The
//! library is fetched unit by unit, and a library body is checked when the middle first asks for it.
#![forbid(unsafe_code)]

mod annotations;
mod body;
mod bounds;
mod checker;
mod declarations;
mod declare;
mod exhaustive;
mod finish;
mod foreign;
mod heaps;
mod host;
mod impls;
mod json;
mod library;
mod modules;
mod plugins;
mod program;
mod queries;
mod records;
mod rounds;
mod scopes;
mod session;
mod signatures;
mod suggest;
mod terms;
mod warnings;

pub use host::{Column, Files, Library, UnitId};
pub use library::is_language_name;
pub use plugins::PluginSource;
pub use program::{Checked, check, check_library};
pub use queries::{CURSOR, Documentation, Kind, Named, Target, check_with_index};
pub use session::{EntryFacts, EntryOptions, VALUE};
