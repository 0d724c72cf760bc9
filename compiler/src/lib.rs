//! Compiles Zyn source to verified bytecode.
