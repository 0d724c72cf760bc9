//! Zyn's name resolution and type checker.
