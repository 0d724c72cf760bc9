//! Calls from the host to any function, with arguments and results.

use zyn_bytecode::{FunctionId, Passing};
use zyn_runtime::{Context, Ref, Stop, Trace};

use crate::code::Code;
use crate::{Vm, translate};

/// The code that calls one function of one [`Vm`].
pub struct Launcher {
    code: Code,
    arguments: *mut u64,
    /// Under `gc`, the positions of the references that the host lends, which no frame owns.
    lent: Vec<usize>,
}

impl Launcher {
    /// Where the arguments go, just before each call.
    #[inline(always)]
    pub fn arguments(&self) -> *mut u64 {
        self.arguments
    }
}

impl Vm<'_> {
    #[inline(always)]
    pub fn shared_context(&self) -> &Context {
        &self.machine.context
    }

    /// `None` if the stack has no room for the function's arguments and results.
    pub fn launcher(&self, function: FunctionId) -> Option<Launcher> {
        let (code, offset) = translate::receiving_launcher(&self.machine, function);
        let arguments = self.machine.stack.bottom().wrapping_add(offset);
        let is_traced = self.machine.context.heap().roles().has_traced();
        let params = self.machine.module.functions[function.index()].signature.params.iter().enumerate();
        let lent = params
            .filter(|(_, param)| is_traced && param.slot.is_ref() && param.passing == Passing::Borrowed);
        let lent = lent.map(|(at, _)| at).collect();
        (arguments <= self.machine.stack.limit()).then(|| Launcher {
            code,
            arguments: arguments.cast(),
            lent,
        })
    }

    /// Gives the address of the results, which own their references and last until the next call. The
    /// arguments that the function owns are consumed even if it is stopped.
    ///
    /// # Safety
    /// The launcher is this machine's, which has not been confined since. Its arguments fit the function's
    /// signature, and the machine is not running.
    #[inline]
    pub unsafe fn launch(&self, launcher: &mut Launcher) -> Result<*const u64, (Stop, Trace)> {
        let heap = self.machine.context.heap();
        let (function, results) =
            (launcher.code.function, self.machine.stack.bottom().cast_const().cast::<u64>());
        // SAFETY: the caller's promise is the one that `enter` needs, and what it lends outlasts the call.
        unsafe {
            if !launcher.lent.is_empty() {
                heap.pin(launcher.lent.iter().map(|&at| Ref::from_bits(*launcher.arguments.add(at))));
            }
            let discard = || {
                let slots = self.machine.module.functions[function.index()].signature.results.iter();
                for (at, _) in slots.enumerate().filter(|(_, slot)| slot.is_ref()) {
                    heap.release(Ref::from_bits(*results.add(at)));
                }
            };
            let outcome = self.machine.enter(&mut launcher.code, discard);
            if !launcher.lent.is_empty() {
                heap.pin(std::iter::empty());
            }
            outcome.map(|_| results)
        }
    }
}
