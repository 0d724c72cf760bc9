//! After a stop and for a collection, walks the links between frames.

use zyn_bytecode::Reg;
use zyn_runtime::{Halt, Ref, Stage, Trace, Unwinder};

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

/// # Safety
/// The machine stopped at this position, and has not run or been unwound since.
pub unsafe fn unwind(machine: &Machine, position: Position) -> Trace {
    let mut unwinder = Unwinder::new(machine.module, machine.context.heap());
    // SAFETY: the same promise.
    unsafe { walk(machine, position, &mut unwinder) };
    unwinder.finish()
}

/// Shows a collector what the frames own, and returns their number.
///
/// # Safety
/// The machine is at this position, in a step that has changed nothing yet.
pub unsafe fn visit_frames(machine: &Machine, position: Position, visit: &mut dyn FnMut(Ref)) -> usize {
    let mut reader = Unwinder::reading(machine.module, visit);
    // SAFETY: the frames are as they would be if the step had failed.
    unsafe { walk(machine, position, &mut reader) };
    reader.frames()
}

unsafe fn walk(machine: &Machine, mut position: Position, unwinder: &mut Unwinder<(*mut Cell, bool)>) {
    while position.fp != machine.stack.bottom() {
        let describe = || {
            let (function, instruction) = machine.origin(position.ip);
            let stage = if position.in_call { Stage::Calling } else { Stage::Failing };
            (Halt { function, instruction, stage }, |reg: Reg| reg.0 as isize * 8)
        };
        // SAFETY: a frame is its function's registers, and a call wrote the link below it.
        unsafe {
            unwinder.unwind(position.fp, (position.ip, position.in_call), describe);
            let Link { ip, fp } = *Link::of(position.fp);
            position = Position { ip, fp, in_call: true };
        }
    }
}
