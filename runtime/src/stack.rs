//! The memory that frames live in. It is only reserved: a page costs nothing until a call reaches it.

use memmap2::{MmapMut, MmapOptions};

use crate::OutOfMemory;

/// The depth that a stack is sized for, if the limits below allow.
const CALLS: usize = 210_000;
/// Endless recursion touches all of the stack, so it is no larger than the program's frames call for.
pub const MIN_BYTES: usize = 256 << 20;
const MAX_BYTES: usize = 1 << 30;

/// Maps room for frames of up to `frame_bytes` each, and `margin` bytes more.
pub fn map_stack(frame_bytes: usize, margin: usize) -> Result<MmapMut, OutOfMemory> {
    let wanted = frame_bytes.saturating_mul(CALLS).clamp(MIN_BYTES, MAX_BYTES);
    // Under a cap on address space, a program that does not recurse deeply should still run.
    let mut sizes = (0..10).map(|halvings| (wanted >> halvings) + margin);
    sizes.find_map(|bytes| MmapOptions::new().len(bytes).no_reserve_swap().map_anon().ok()).ok_or(OutOfMemory)
}
