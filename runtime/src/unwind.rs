//! After a stop, releases what every frame owns and records the trace. A collector reads its roots in the
//! same way. The engine finds the frames.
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

enum Action<'m> {
    Release(&'m Heap),
    Visit(&'m mut dyn FnMut(Ref)),
}

/// `Key` is the engine's name for a place in its code.
pub struct Unwinder<'m, Key> {
    module: &'m VerifiedModule,
    action: Action<'m>,
    frames: usize,
    trace: TraceBuilder<'m>,
    known: HashMap<Key, FrameMap>,
}

impl<'m, Key: Hash + Eq> Unwinder<'m, Key> {
    pub fn new(module: &'m VerifiedModule, heap: &'m Heap) -> Self {
        Unwinder::with(module, Action::Release(heap))
    }

    /// One that leaves the frames as they are, and only shows a collector what they own.
    pub fn reading(module: &'m VerifiedModule, visit: &'m mut dyn FnMut(Ref)) -> Self {
        Unwinder::with(module, Action::Visit(visit))
    }

    fn with(module: &'m VerifiedModule, action: Action<'m>) -> Self {
        Unwinder { module, action, frames: 0, trace: TraceBuilder::new(module), known: HashMap::new() }
    }

    pub fn frames(&self) -> usize {
        self.frames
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
        self.frames += 1;
        // SAFETY: the stack map says that these registers hold references.
        let owned = map.owned.iter().map(|&offset| Ref::from_bits(unsafe { *frame.offset(offset).cast() }));
        match &mut self.action {
            Action::Visit(visit) => owned.for_each(visit),
            Action::Release(heap) => {
                map.site.into_iter().for_each(|site| self.trace.push(site));
                // SAFETY: each of them owns a count.
                owned.for_each(|object| unsafe { heap.release(object) });
            }
        }
    }

    pub fn finish(self) -> Trace {
        self.trace.finish()
    }
}
