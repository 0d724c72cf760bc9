//! The stack of frames, which grows upwards.

use memmap2::MmapMut;
use zyn_bytecode::{Extent, Module};
use zyn_runtime::{OutOfMemory, map_stack};

use crate::actions::Link;

pub struct Stack {
    limit: *mut u8,
    bottom: *mut u8,
    _memory: MmapMut,
}

/// What a module's frames call for, in bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Needs {
    largest_called: usize,
    largest: usize,
    passed: usize,
}

impl Needs {
    /// Takes account of what lies beyond `old`.
    pub fn with(mut self, module: &Module, old: Extent) -> Needs {
        for (at, function) in module.functions.iter().enumerate().skip(old.functions) {
            let frame = function.registers as usize * 8 + size_of::<Link>();
            self.largest = self.largest.max(frame);
            self.largest_called = self.largest_called.max(if at == module.entry.index() { 0 } else { frame });
        }
        let signatures = (module.functions[old.functions..].iter().map(|function| &function.signature))
            .chain(module.imports[old.imports..].iter().map(|import| &import.signature))
            .chain(module.selectors[old.selectors..].iter().map(|selector| &selector.signature));
        let slots = signatures.map(|signature| signature.params.len().max(signature.results.len())).max();
        self.passed = self.passed.max((1 + slots.unwrap_or(0)) * 8);
        self
    }
}

impl Stack {
    pub fn new(needs: Needs) -> Result<Stack, OutOfMemory> {
        // A call checks only where its frame starts. Beyond the limit there is room for any frame, and
        // for whatever that passes on.
        let margin = needs.largest + needs.passed;
        let mut memory = map_stack(needs.largest_called, margin)?;
        let bottom = memory.as_mut_ptr();
        Ok(Stack { limit: bottom.wrapping_add(memory.len() - margin), bottom, _memory: memory })
    }

    pub fn shorten(&mut self, bytes: usize) {
        self.limit = self.bottom.wrapping_add(bytes.min(self.limit.addr() - self.bottom.addr()));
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
