//! The verifier and the bundle format, tried on modules that no compiler made.

mod borrows;
mod bounds;
mod code;
mod format;
mod ownership;
mod sample;
mod tables;
