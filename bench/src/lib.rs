//! Benchmarks of Zyn beside its peers. Everything is measured from outside, as whole processes.
#![forbid(unsafe_code)]

pub mod chart;
pub mod data;
pub mod engines;
pub mod generate;
pub mod measure;
mod memory;
pub mod programs;
pub mod repl;
pub mod suites;
pub mod table;
pub mod workspace;
