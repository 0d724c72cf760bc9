//! Tests on hand-built modules. Every run also checks that nothing leaks.

mod calls;
mod every_handler;
mod memory;
mod operators;
mod panics;
mod probe;
mod program;
