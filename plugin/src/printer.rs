//! The script's output, for static and dynamic plugins alike.

use zyn_runtime::{Context, Stop};

use crate::boundary::{Arguments, Lend};
use crate::{Param, abi, portable};

/// A parameter that scripts do not see. Unlike `println!` it keeps its place among what the script prints,
/// and is captured with it.
pub struct Printer<'c>(Target<'c>);

enum Target<'c> {
    Own(&'c Context),
    Across(abi::Context),
}

impl Printer<'_> {
    /// # Safety
    /// It does not outlast the call that got this context.
    pub(crate) unsafe fn across(context: abi::Context) -> Self {
        Printer(Target::Across(context))
    }

    /// Writes to standard output, without ending the line. An export passes a failure on.
    pub fn write(&self, text: &str) -> Result<(), Stop> {
        match self.0 {
            Target::Own(context) => context.output().write(text),
            // SAFETY: the call is still in progress.
            Target::Across(context) => unsafe { portable::write(context, false, text) },
        }
    }

    /// The same for standard error.
    pub fn write_error(&self, text: &str) -> Result<(), Stop> {
        match self.0 {
            Target::Own(context) => context.output().write_error(text),
            // SAFETY: the call is still in progress.
            Target::Across(context) => unsafe { portable::write(context, true, text) },
        }
    }
}

// SAFETY: it declares no parameter and reads no slot.
unsafe impl<'h> Lend<'h> for Printer<'h> {
    type Holder = Printer<'h>;

    fn declare(_: &'static str) -> Option<Param> {
        None
    }

    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Printer<'h>, Stop> {
        // SAFETY: a context has no slot either.
        unsafe { Context::read(arguments) }.map(|context| Printer(Target::Own(context)))
    }

    fn lend(holder: &Self::Holder) -> Result<&Self, Stop> {
        Ok(holder)
    }
}
