//! The compiler's limits on the size and nesting of a program. `docs/limits.md` lists them for users.

/// Bytes in one source file.
pub const SOURCE_BYTES: usize = 64 << 20;

/// Brackets, blocks, closures, prefix operators, patterns and types inside one another.
/// Flat chains (`a + b + ...`, `else if`, `.f().g()`) do not nest.
pub const NESTING: u32 = 256;

/// Levels in one type, however it came about. This is what stops endless generic instantiation.
pub const TYPE_DEPTH: u32 = 256;

/// Instances of one generic function or type.
pub const INSTANCES: usize = 10_000;

/// 64-bit slots in one value that lies inline.
pub const VALUE_SLOTS: usize = 16_384;

/// 64-bit slots that the code of one function computes. Each could need a register.
pub const FUNCTION_SLOTS: usize = 1_000_000;

/// The values that the zero of a variable without an initialiser is made of. It also ends the walk of a type
/// that holds itself.
pub const ZERO_PARTS: u32 = 4096;

/// Passes over a file. Each settles one more link of a chain of variables whose types wait for later code.
pub const INFERENCE_ROUNDS: usize = 16;

/// Deciding coverage is NP-hard, so the work on one `match` is capped at this, plus a share for each arm.
pub const COVERAGE_STEPS: usize = 2_000_000;
pub const COVERAGE_STEPS_PER_ARM: usize = 200;

/// Syntax errors recorded for one file. The parser goes on past them in silence.
pub const SYNTAX_ERRORS: usize = 1000;

/// Diagnostics printed in one run.
pub const DIAGNOSTICS_SHOWN: usize = 100;

/// The calls and turns of loops that one `comptime` may take, unless `--comptime-fuel` says otherwise.
pub const COMPTIME_FUEL: u64 = 100_000_000;

/// The slots of 8 bytes in the value of one `comptime`.
pub const CONSTANT_SLOTS: usize = 1 << 24;

/// The memory blocks in one list of `allocate` or `linked`.
pub const BLOCKS: usize = 1_000;

/// A call that is not marked `comptime` is folded only within these steps, allocated bytes and slots of
/// result, and only while the calls of the whole program stay within the last two.
pub const FOLD_STEPS: i64 = 20_000;
pub const FOLD_BYTES: usize = 512 << 10;
pub const FOLDED_SLOTS: usize = 4096;
pub const FOLD_STEPS_IN_ALL: i64 = 100_000;
pub const FOLDED_SLOTS_IN_ALL: usize = 1 << 16;
