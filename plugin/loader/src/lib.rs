//! The host's side of plugins: it finds and opens libraries, runs hooks, and serves the C ABI.
//!
//! A library is never closed, so a function or a value of a plugin stays safe to use whatever becomes of the
//! engine that loaded it. In the host's own process an engine calls a plugin's function directly, and the
//! plugin calls back through `host` for anything but a number.

mod error;
mod foreign;
mod hooks;
mod host;
mod isolation;
mod library;
mod loader;
mod manifest;
mod requirement;
mod script;
mod search;
mod shared_object;
mod signature;

pub use error::PluginError;
pub use isolation::serve_if_asked;
pub use library::{Library, Mode};
pub use loader::{Loader, Reloaded};
pub use search::{PATH_VARIABLE, file_name, installed, locate};
