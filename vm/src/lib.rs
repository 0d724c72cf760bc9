//! Zyn's interpreter.
