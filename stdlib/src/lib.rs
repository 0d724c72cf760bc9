//! Zyn's standard library.
