//! The programs that are compared. `programs/NAME/` holds `NAME.zyn`, `NAME.lua` and `NAME.rs`, which
//! follow one algorithm and print the same text.

use std::path::PathBuf;

use crate::workspace;

pub struct Program {
    pub name: &'static str,
    /// Arguments that keep `luajit -joff` busy for about a second.
    pub full: &'static [&'static str],
    /// Arguments for a run of a few milliseconds.
    pub quick: &'static [&'static str],
}

pub const PROGRAMS: &[Program] = &[
    Program { name: "fib", full: &["36"], quick: &["22"] },
    Program { name: "nbody", full: &["400000"], quick: &["1000"] },
    Program { name: "nbody_reference", full: &["400000"], quick: &["1000"] },
    Program { name: "mandelbrot", full: &["750"], quick: &["60"] },
    Program { name: "sieve", full: &["1000000", "8"], quick: &["20000", "2"] },
    Program { name: "spectral_norm", full: &["600"], quick: &["40"] },
    Program { name: "fannkuch", full: &["10", "1200000"], quick: &["7", "5040"] },
    Program { name: "binary_trees", full: &["15"], quick: &["8"] },
    Program { name: "queens", full: &["13"], quick: &["8"] },
    Program { name: "quicksort", full: &["1000000"], quick: &["5000"] },
    Program { name: "word_count", full: &["20000", "10"], quick: &["300", "2"] },
    Program { name: "string_building", full: &["10000", "120"], quick: &["1000", "3"] },
    Program { name: "scheduler", full: &["1000000"], quick: &["3000"] },
    Program { name: "json_parser", full: &["2000", "25"], quick: &["100", "2"] },
    Program { name: "ray_tracer", full: &["220"], quick: &["16"] },
    Program { name: "graph_search", full: &["150", "30"], quick: &["24", "4"] },
    Program { name: "constraint_solver", full: &["10", "140"], quick: &["7", "3"] },
    Program { name: "interpreter", full: &["1300", "100"], quick: &["10", "10"] },
    Program { name: "text_processing", full: &["20000"], quick: &["300"] },
];

/// The source of the program `name` in the language that `extension` stands for.
pub fn source(name: &str, extension: &str) -> PathBuf {
    workspace::bench_folder().join("programs").join(name).join(name).with_extension(extension)
}
