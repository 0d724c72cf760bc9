//! What the game allows, and from which of its builds.

pub const INSTRUCTIONS: usize = 1000;
pub const TOKENS: usize = 16;
/// In units of UTF-16.
pub const TEXT_BUFFER: usize = 400;
pub const CODE_BYTES: usize = 100 * 1024;

/// `select` and `printchar`.
pub const SELECT_BUILD: u32 = 150;
pub const OBJECTS_IN_MEMORY_BUILD: u32 = 160;

/// A program that is larger than this before optimisation is refused without trying.
pub const UNOPTIMISED_INSTRUCTIONS: usize = 6000;
