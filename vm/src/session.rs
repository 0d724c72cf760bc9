//! A program that grows between runs, and keeps its heap and globals.
//!
//! Threaded code holds the addresses of globals and method tables, so each run translates afresh.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use zyn_bytecode::{Addition, Extent, FunctionId, GlobalId, VerifiedModule, verify};
use zyn_plugin::{LoadError, Registry};
use zyn_runtime::{Context, Engine, NativeFn, OutOfMemory, Outcome, Output, Terms};

use crate::Vm;
use crate::machine::Machine;
use crate::stack::{Needs, Stack};

/// The first of a run of globals is a flag, which has this value while the others are moved out for a call.
const ON_LOAN: u64 = 2;

#[derive(Default)]
pub struct Session {
    loaded: Option<Loaded>,
    /// Until the first run.
    output: Option<Output>,
    interrupt: Arc<AtomicBool>,
    terms: Terms,
}

struct Loaded {
    module: VerifiedModule,
    context: Context,
    natives: Vec<NativeFn>,
    needs: Needs,
    stack: Stack,
}

impl Session {
    /// Each entry has the whole of the fuel.
    pub fn new(output: Output, terms: Terms) -> Session {
        Session { output: Some(output), terms, ..Session::default() }
    }

    /// Forgets the program. The interrupt stays the same flag.
    pub fn reset(&mut self) {
        self.output = self.replace_output(Output::captured());
        self.loaded = None;
    }

    /// Setting it ends the current run with the panic `interrupted`, at its next call or turn of a loop.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    pub fn module(&self) -> Option<&VerifiedModule> {
        self.loaded.as_ref().map(|loaded| &loaded.module)
    }

    pub fn replace_output(&mut self, output: Output) -> Option<Output> {
        match &mut self.loaded {
            Some(loaded) => Some(loaded.context.replace_output(output)),
            None => self.output.replace(output),
        }
    }

    /// Verifies and links more code. After an error the session is empty.
    pub fn append(&mut self, addition: Addition, registry: &Registry) -> Result<(), String> {
        let (mut module, old, rest) = match self.loaded.take() {
            None => {
                (verify(addition.tables).map_err(|refusal| refusal.to_string())?, Extent::default(), None)
            }
            Some(Loaded { mut module, context, natives, needs, stack }) => {
                let old = module.extent();
                module.extend(addition).map_err(|(item, reason)| format!("{item:?}: {reason}"))?;
                (module, old, Some((context, natives, needs, stack)))
            }
        };
        let linked = registry.link_from(&module, old.imports).map_err(|error| error.to_string())?;
        let load = |module: &mut VerifiedModule| -> Result<_, OutOfMemory> {
            let Some((mut context, mut natives, needs, stack)) = rest else {
                let context = Context::growing(module, self.output.take().unwrap_or_else(Output::standard))?;
                let needs = Needs::default().with(module, old);
                return Ok((context, linked, needs, Stack::new(needs)?));
            };
            context.extend(module)?;
            natives.extend(linked);
            let more = needs.with(module, old);
            Ok((context, natives, more, if more == needs { stack } else { Stack::new(more)? }))
        };
        let (context, natives, needs, stack) =
            load(&mut module).map_err(|OutOfMemory| LoadError::OutOfMemory.to_string())?;
        self.loaded = Some(Loaded { module, context, natives, needs, stack });
        Ok(())
    }

    /// Has all its code call the plugins as they now are.
    pub fn relink(&mut self, registry: &Registry) -> Result<(), String> {
        let Some(loaded) = &mut self.loaded else { return Ok(()) };
        registry
            .link(&loaded.module)
            .map(|natives| loaded.natives = natives)
            .map_err(|error| error.to_string())
    }

    /// Runs the latest entry. Each of `lent` is a run of globals, which gets its present value back if the
    /// entry stops while it is on loan.
    pub fn run(&mut self, lent: &[Range<GlobalId>]) -> Outcome {
        self.run_with(lent, |vm, entry| vm.run_from(entry))
    }

    /// Runs an entry that only drops globals, and then the destructors of the cycles that nothing holds.
    pub fn run_drops(&mut self) -> Outcome {
        self.run_with(&[], |vm, entry| vm.run_last(entry, false))
    }

    fn run_with(&mut self, lent: &[Range<GlobalId>], run: fn(&mut Vm, FunctionId) -> Outcome) -> Outcome {
        let Some(Loaded { module, mut context, natives, needs, stack }) = self.loaded.take() else {
            return Outcome { status: 0, panics: Vec::new() };
        };
        context.serve_session(self.interrupt.clone());
        let saved: Vec<_> = lent.iter().map(|globals| context.save(globals.clone())).collect();
        // SAFETY: `append` has linked every import, and sized the context and the stack for this module.
        let machine =
            unsafe { Machine::resume(&module, natives, context, stack, Some(self.interrupt.clone())) };
        let mut vm = Vm { machine };
        vm.confine(self.terms.clone());
        vm.shared_context().renew_fuel();
        let outcome = run(&mut vm, module.entry);
        let Machine { mut context, natives, stack, .. } = vm.machine;
        context.settle_loans();
        for saved in saved {
            context.restore_if(saved, |flag| flag == ON_LOAN);
        }
        self.loaded = Some(Loaded { module, context, natives, needs, stack });
        outcome
    }

    /// Whether destructors are due, as they are if the copy of a lent global was the last to hold an instance.
    pub fn has_doomed(&self) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.context.heap().has_doomed())
    }

    /// Releases the globals, and counts the objects that are still alive.
    pub fn count_leaks(&mut self) -> usize {
        self.loaded.as_mut().map_or(0, |loaded| loaded.context.count_leaks())
    }
}
