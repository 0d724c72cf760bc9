//! Lets a pass recurse over a tree of any depth.

use std::cell::Cell;

const LEVELS_BETWEEN_CHECKS: u32 = 16;
const RED_ZONE: usize = 1 << 20;
const SEGMENT: usize = 8 << 20;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Runs one level of a recursion, on a new stack segment if the current one is nearly full.
/// Shallow programs never ask for the stack's bounds, which costs start-up time.
#[inline]
pub fn deeper<R>(level: impl FnOnce() -> R) -> R {
    let depth = DEPTH.get() + 1;
    DEPTH.set(depth);
    let result = if depth.is_multiple_of(LEVELS_BETWEEN_CHECKS) {
        stacker::maybe_grow(RED_ZONE, SEGMENT, level)
    } else {
        level()
    };
    DEPTH.set(depth - 1);
    result
}
