//! The stack of frames, which grows upwards.

use memmap2::MmapMut;
use zyn_bytecode::Module;
use zyn_runtime::{OutOfMemory, map_stack};

use crate::actions::Link;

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
        let largest = called.map(|(_, bytes)| bytes).max().unwrap_or(0);

        // A call checks only where its frame starts. Beyond the limit there is room for any frame, and
        // for whatever that passes on.
        let signatures = (module.functions.iter().map(|function| &function.signature))
            .chain(module.imports.iter().map(|import| &import.signature))
            .chain(module.selectors.iter().map(|selector| &selector.signature));
        let passed = signatures.map(|signature| signature.params.len().max(signature.results.len())).max();
        let margin = frames().max().unwrap_or(0) + (1 + passed.unwrap_or(0)) * 8;

        let mut memory = map_stack(largest, margin)?;
        let bottom = memory.as_mut_ptr();
        Ok(Stack { limit: bottom.wrapping_add(memory.len() - margin), bottom, _memory: memory })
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
