//! Translates verified bytecode to machine code with Cranelift. `docs/native.md` describes it as a whole.
//!
//! Each function goes through `plan`, which finds what is known about its references, `lower`, which makes
//! Cranelift's IR of it, and `ranges`, which removes checks from that. `object_file` gathers the functions
//! into an object without undefined symbols, from which every other form of the program is made.
#![deny(unsafe_code)]

mod callees;
mod executable;
mod function;
mod image;
mod listing;
mod lower;
mod object_file;
mod plan;
mod ranges;
mod target;

use std::{error, fmt};

pub use image::Symbol;
pub use object_file::{Instruments, ObjectFile, compile, compile_with, disassemble};
pub use target::Cpu;

#[derive(Debug)]
pub enum Error {
    Platform,
    /// Names what is too large.
    TooLarge(String),
    /// Says why a file cannot serve as the runner.
    Runner(String),
    Internal(String),
}

impl Error {
    fn internal(cause: impl fmt::Debug) -> Error {
        Error::Internal(format!("{cause:?}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Platform => zyn_native::OpenError::Platform.fmt(f),
            Error::TooLarge(what) => write!(f, "{what} is too large for native code"),
            Error::Runner(reason) => f.write_str(reason),
            Error::Internal(cause) => write!(f, "internal error in making native code: {cause}"),
        }
    }
}

impl error::Error for Error {}
