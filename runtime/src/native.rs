//! How an engine calls a function of a plugin, and how either of them stops the program.

use zyn_bytecode::{Fault, Import};

use crate::{Context, OutOfMemory};

/// A function of a plugin.
///
/// `slots` holds the arguments in the order of the import's signature, and has room for the results,
/// which are written over them from the first slot on. The callee consumes its `Owned` arguments even
/// when it fails; it then leaves no results, and returns what [`Context::stop`] gave it.
pub type NativeFn = unsafe extern "C" fn(context: &Context, slots: *mut u64, import: &Import) -> Status;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Status {
    Ok,
    /// The context holds the reason.
    Stopped,
}

/// Why a program cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Panic(Box<str>),
    /// Ends the program with this status at once: no destructor runs.
    Exit(i64),
    /// Nobody reads the output any more. Ends the program like `Exit(0)`.
    OutputClosed,
}

impl Stop {
    #[cold]
    pub fn panic(message: impl Into<Box<str>>) -> Stop {
        Stop::Panic(message.into())
    }

    #[cold]
    pub fn out_of_range(index: i64, len: usize) -> Stop {
        Stop::panic(format!("index {index} is out of range for length {len}"))
    }

    #[inline(always)]
    pub fn null() -> Stop {
        Stop::Panic(message("a value was used before it was set"))
    }

    #[inline(always)]
    pub fn wrong_type() -> Stop {
        Stop::Panic(message("an object is not of the expected type"))
    }
}

/// Its callers are inlined, so that the optimiser sees that what they make is a failure.
#[cold]
#[inline(never)]
fn message(text: &str) -> Box<str> {
    text.into()
}

impl From<OutOfMemory> for Stop {
    #[inline(always)]
    fn from(OutOfMemory: OutOfMemory) -> Stop {
        Stop::Panic(message(crate::failure::OUT_OF_MEMORY))
    }
}

impl From<Fault> for Stop {
    #[cold]
    fn from(fault: Fault) -> Stop {
        Stop::panic(match fault {
            Fault::Overflow => "integer overflow",
            Fault::DivisionByZero => "division by zero",
            Fault::ShiftCount => "shift count is outside 0..=63",
        })
    }
}
