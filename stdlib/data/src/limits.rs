//! Every limit on data. `docs/limits.md` lists them for users.

/// Bytes in one line, or in one row with all its lines.
pub const ROW_BYTES: usize = 16 << 20;

/// Columns in a file.
pub const COLUMNS: usize = 65_536;

/// Columns in a row type that is inferred.
pub const INFERRED_COLUMNS: usize = 2_000;

/// The header is among this many rows, not counting empty ones.
pub const HEADER_ROWS: usize = 100;

/// How much of a file is looked at to infer its row type, or to settle an ambiguous value.
pub const SAMPLE_BYTES: usize = 1 << 20;

/// Text turns a column of numbers or dates into one of text only within this many rows. Later it is a mistake.
pub const DECIDING_ROWS: usize = 500;

/// Rows that `print_table` holds back to measure its columns.
pub const ALIGNED_ROWS: usize = 1_000;

pub fn too_long() -> String {
    format!("longer than the limit of {} MiB", ROW_BYTES >> 20)
}
