//! Lowers, optimises and emits checked Zyn programs.
