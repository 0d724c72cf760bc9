//! The memory that frames live in. It is only reserved: a page costs nothing until a call reaches it.

use memmap2::{MmapMut, MmapOptions};
use zyn_bytecode::Module;
use zyn_runtime::OutOfMemory;

use crate::actions::Link;

/// The depth that the stack is sized for, if the limits below allow.
const CALLS: usize = 210_000;
/// Endless recursion touches all of the stack, so it is no larger than the program's frames call for.
const MIN_BYTES: usize = 256 << 20;
const MAX_BYTES: usize = 1 << 30;

pub struct Stack {
    limit: *mut u8,
    bottom: *mut u8,
    _memory: MmapMut,
}

impl Stack {
    pub fn new(module: &Module) -> Result<Stack, OutOfMemory> {
        let frame = |registers: u32| registers as usize * 8 + size_of::<Link>();
        let frames = || module.functions.iter().map(|function| frame(function.registers));
        let called = frames().enumerate().filter(|&(at, _)| at != module.entry.index());
        let wanted = called.map(|(_, bytes)| bytes).max().unwrap_or(0).saturating_mul(CALLS);

        // A call checks only where its frame starts. Beyond the limit there is room for any frame, and
        // for whatever that passes on.
        let signatures = (module.functions.iter().map(|function| &function.signature))
            .chain(module.imports.iter().map(|import| &import.signature))
            .chain(module.selectors.iter().map(|selector| &selector.signature));
        let passed = signatures.map(|signature| signature.params.len().max(signature.results.len())).max();
        let margin = frames().max().unwrap_or(0) + (1 + passed.unwrap_or(0)) * 8;

        // Under a cap on address space, a program that does not recurse deeply should still run.
        let mut sizes = (0..10).map(|halvings| wanted.clamp(MIN_BYTES, MAX_BYTES) >> halvings);
        let map =
            |bytes| Some((bytes, MmapOptions::new().len(bytes + margin).no_reserve_swap().map_anon().ok()?));
        let (bytes, mut memory) = sizes.find_map(map).ok_or(OutOfMemory)?;
        let bottom = memory.as_mut_ptr();
        Ok(Stack { limit: bottom.wrapping_add(bytes), bottom, _memory: memory })
    }

    pub fn bottom(&self) -> *mut u8 {
        self.bottom
    }

    /// The last address at which a frame may start.
    #[inline(always)]
    pub fn limit(&self) -> *mut u8 {
        self.limit
    }
}
