//! After a stop, releases what every frame owns and records the trace. The engine finds the frames.
//!
//! The verifier's stack map of a site is asked for once, since a deep recursion has millions of frames
//! at only a few sites.

use std::hash::Hash;

use hashbrown::HashMap;
use zyn_bytecode::{FunctionId, Reg, SiteId, VerifiedModule};

use crate::{Heap, Ref, Trace, TraceBuilder};

/// Where in the bytecode a frame stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halt {
    pub function: FunctionId,
    pub instruction: u32,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The function has its arguments but has not reached its first instruction,
    /// so the trace leaves it out.
    Entering,
    /// The instruction failed, and has changed nothing.
    Failing,
    /// The instruction is a call whose callee has taken its arguments.
    Calling,
}

struct FrameMap {
    /// In bytes from the frame's address.
    owned: Vec<isize>,
    site: Option<SiteId>,
}

/// `Key` is the engine's name for a place in its code.
pub struct Unwinder<'m, Key> {
    module: &'m VerifiedModule,
    heap: &'m Heap,
    trace: TraceBuilder<'m>,
    known: HashMap<Key, FrameMap>,
}

impl<'m, Key: Hash + Eq> Unwinder<'m, Key> {
    pub fn new(module: &'m VerifiedModule, heap: &'m Heap) -> Self {
        Unwinder { module, heap, trace: TraceBuilder::new(module), known: HashMap::new() }
    }

    /// Unwinds the caller of the frame that was unwound last. For a new key, `describe` says where the
    /// frame stopped and how many bytes from `frame` each register lies.
    ///
    /// # Safety
    /// That description is true, and the frame has not been unwound before.
    pub unsafe fn unwind<Offset: Fn(Reg) -> isize>(
        &mut self,
        frame: *const u8,
        key: Key,
        describe: impl FnOnce() -> (Halt, Offset),
    ) {
        let module = self.module;
        let map = self.known.entry(key).or_insert_with(|| {
            let (Halt { function, instruction, stage }, offset) = describe();
            let owned = match stage {
                Stage::Entering | Stage::Failing => module.owned_at(function, instruction),
                Stage::Calling => module.owned_during_call(function, instruction),
            };
            let code = &module.functions[function.index()];
            // A poll stops anywhere, and is reported at the next place that has a site.
            let next = code.sites.partition_point(|site| site.0 < instruction);
            let near = code.sites.get(next).or(code.sites.last()).filter(|_| stage == Stage::Failing);
            let site = code.site_at(instruction).or(near.map(|site| site.1));
            FrameMap {
                owned: owned.into_iter().map(offset).collect(),
                site: site.filter(|_| stage != Stage::Entering),
            }
        });
        if let Some(site) = map.site {
            self.trace.push(site);
        }
        for &offset in &map.owned {
            // SAFETY: the stack map says that this register owns a count.
            unsafe { self.heap.release(Ref::from_bits(*frame.offset(offset).cast())) };
        }
    }

    pub fn finish(self) -> Trace {
        self.trace.finish()
    }
}
