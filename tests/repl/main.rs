//! `zyn` without arguments, on a pipe and on a pseudo-terminal.

mod pipe;
mod screen;
mod terminal;

const ZYN: &str = env!("CARGO_BIN_EXE_zyn");
