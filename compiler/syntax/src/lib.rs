//! Zyn's lexer and parser.
