//! Exit statuses, and the messages that go with them.

use std::fmt::Display;
use std::io::{self, Write};

pub const FAILED: u8 = 1;
/// A compile error, a file that cannot be read, or bad usage.
pub const REFUSED: u8 = 2;
pub const LEAKED: u8 = 3;
/// `EX_SOFTWARE` of sysexits.h.
pub const INTERNAL_ERROR: u8 = 70;

/// An error is an exit status whose cause has been printed.
pub type Step<T> = Result<T, u8>;

pub fn error(status: u8, message: impl Display) -> u8 {
    tell(format_args!("error: {message}\n"));
    status
}

/// Writes to standard error. If that fails there is nowhere left to say so.
pub fn tell(message: impl Display) {
    _ = io::stderr().write_all(message.to_string().as_bytes());
}
