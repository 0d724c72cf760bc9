//! After a stop, releases what every frame owns and records the trace.
//!
//! The verifier's stack map of a site is asked for once, since a deep recursion has millions of frames
//! at only a few sites.

use hashbrown::HashMap;
use zyn_bytecode::{Reg, SiteId};
use zyn_runtime::{Ref, Trace, TraceBuilder};

use crate::actions::Link;
use crate::code::Cell;
use crate::machine::Machine;

#[derive(Clone, Copy)]
pub struct Position {
    pub ip: *mut Cell,
    pub fp: *mut u8,
    /// The step is a call whose callee has taken its arguments.
    pub in_call: bool,
}

struct FrameMap {
    owned: Vec<Reg>,
    site: Option<SiteId>,
}

fn describe(machine: &Machine, position: Position) -> FrameMap {
    let module = machine.module;
    let (function, instruction) = machine.origin(position.ip);
    let sites = &module.functions[function.index()].sites;
    FrameMap {
        owned: match position.in_call {
            true => module.owned_during_call(function, instruction),
            false => module.owned_at(function, instruction),
        },
        site: sites.binary_search_by_key(&instruction, |site| site.0).ok().map(|found| sites[found].1),
    }
}

/// # Safety
/// The machine stopped at this position, and has not run or been unwound since.
pub unsafe fn unwind(machine: &Machine, mut position: Position) -> Trace {
    let mut trace = TraceBuilder::new(machine.module);
    let mut known = HashMap::new();
    while position.fp != machine.stack.bottom() {
        let map = known.entry((position.ip, position.in_call)).or_insert_with(|| describe(machine, position));
        if let Some(site) = map.site {
            trace.push(site);
        }
        // SAFETY: the stack map says that these registers own counts, and a call wrote the link.
        unsafe {
            for reg in &map.owned {
                let object = *position.fp.cast::<u64>().add(reg.0 as usize);
                machine.context.heap().release(Ref::from_bits(object));
            }
            let Link { ip, fp } = *Link::of(position.fp);
            position = Position { ip, fp, in_call: true };
        }
    }
    trace.finish()
}
