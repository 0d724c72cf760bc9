//! After a stop, walks the links between frames.

use zyn_bytecode::Reg;
use zyn_runtime::{Halt, Stage, Trace, Unwinder};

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
pub unsafe fn unwind(machine: &Machine, mut position: Position) -> Trace {
    let mut unwinder = Unwinder::new(machine.module, machine.context.heap());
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
    unwinder.finish()
}
