//! Exports Rust functions to Zyn.
