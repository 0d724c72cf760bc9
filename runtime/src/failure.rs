//! The ways in which an instruction can fail, and what each of them says.

use zyn_bytecode::Fault;

use crate::{Context, Object, OutOfMemory, Ref, Stop, Str};

/// The message of the panic that an interrupt causes.
pub const INTERRUPTED: &str = "interrupted";
pub(crate) const OUT_OF_MEMORY: &str = "out of memory";
pub(crate) const STACK_OVERFLOW: &str = "stack overflow";

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Overflow,
    DivisionByZero,
    ShiftCount,
    Null,
    /// The value is the index, and the object is the array or null.
    OutOfRange,
    WrongType,
    OutOfMemory,
    NegativeCapacity,
    StackOverflow,
    NoMethod,
    /// The value is the string.
    Message,
    /// An import failed, and the context holds the reason.
    Native,
    /// By an interrupt, or for want of fuel.
    Interrupted,
}

impl Failure {
    /// In the order of their numbers.
    pub const ALL: [Failure; 13] = [
        Failure::Overflow,
        Failure::DivisionByZero,
        Failure::ShiftCount,
        Failure::Null,
        Failure::OutOfRange,
        Failure::WrongType,
        Failure::OutOfMemory,
        Failure::NegativeCapacity,
        Failure::StackOverflow,
        Failure::NoMethod,
        Failure::Message,
        Failure::Native,
        Failure::Interrupted,
    ];

    /// # Safety
    /// `value` and `object` are what the variant says, if it mentions them, and are alive.
    pub unsafe fn explain(self, context: &Context, value: u64, object: Ref) -> Stop {
        match self {
            Failure::Overflow => Fault::Overflow.into(),
            Failure::DivisionByZero => Fault::DivisionByZero.into(),
            Failure::ShiftCount => Fault::ShiftCount.into(),
            Failure::Null => Stop::null(),
            // SAFETY: the object is null or a live sequence.
            Failure::OutOfRange => match unsafe { object.sequence().as_ref() } {
                Some(array) => Stop::out_of_range(value as i64, array.len),
                None => Stop::null(),
            },
            Failure::WrongType => Stop::wrong_type(),
            Failure::OutOfMemory => OutOfMemory.into(),
            Failure::NegativeCapacity => Stop::panic("an array's capacity is negative"),
            Failure::StackOverflow => Stop::panic(STACK_OVERFLOW),
            Failure::NoMethod => Stop::panic("an object lacks the method that was called"),
            Failure::Message => {
                // SAFETY: the value is null or a live string.
                let message = unsafe { Object::borrowed(context.heap(), Ref::from_bits(value)) };
                Str::from_object(message).map_or_else(|stop| stop, |message| Stop::panic(message.as_str()))
            }
            Failure::Interrupted => context.failed_poll(),
            Failure::Native => context.take_stop().unwrap_or_else(|| Stop::panic("an import failed")),
        }
    }
}

impl From<Fault> for Failure {
    #[inline(always)]
    fn from(fault: Fault) -> Failure {
        match fault {
            Fault::Overflow => Failure::Overflow,
            Fault::DivisionByZero => Failure::DivisionByZero,
            Fault::ShiftCount => Failure::ShiftCount,
        }
    }
}
