//! The interpreter as its users see it.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use zyn_bytecode::{FunctionId, Module, VerifiedModule};
use zyn_plugin::{LoadError, Registry};
use zyn_runtime::{Context, Engine, NativeFn, Object, OutOfMemory, Outcome, Output, Ref, Stop, Terms, Trace};

use crate::machine::Machine;

/// A program that is ready to run. Dropping it frees all that the program still holds, which a process
/// that is about to exit can skip with [`std::mem::forget`].
pub struct Vm<'m> {
    pub(crate) machine: Machine<'m>,
}

impl<'m> Vm<'m> {
    /// `args` are the program's arguments, without its own name.
    pub fn new(
        module: &'m VerifiedModule,
        registry: &Registry,
        args: Vec<String>,
        output: Output,
    ) -> Result<Vm<'m>, LoadError> {
        let natives = registry.link(module).map_err(LoadError::Link)?;
        // SAFETY: the registry has checked each function against its import.
        unsafe { Vm::linked(module, natives.into(), args, output) }
    }

    /// # Safety
    /// `natives` has a function for each import, which keeps to that import's signature.
    pub unsafe fn linked(
        module: &'m VerifiedModule,
        natives: Box<[NativeFn]>,
        args: Vec<String>,
        output: Output,
    ) -> Result<Vm<'m>, LoadError> {
        // SAFETY: the caller vouches for the natives.
        let machine = unsafe { Machine::new(module, natives, args, output) };
        Ok(Vm { machine: machine.map_err(|OutOfMemory| LoadError::OutOfMemory)? })
    }

    /// Imposes terms on a program that has not run yet.
    pub fn confine(&mut self, terms: Terms) {
        self.machine.confine(terms);
    }

    /// See [`Engine::run`].
    pub fn run(&mut self) -> Outcome {
        Engine::run(self)
    }

    /// Calls a function that takes nothing and gives one reference. It may allocate `bytes`.
    pub fn evaluate(&mut self, function: FunctionId, bytes: usize) -> Result<Object<'_>, (Stop, Trace)> {
        let results = &self.machine.module.functions[function.index()].signature.results;
        assert!(matches!(results[..], [slot] if slot.is_ref()), "the function must give one reference");
        self.machine.context.forbid_threads();
        self.machine.context.heap().allow(bytes);
        let outcome = self.machine.run(function);
        if outcome.is_err() {
            // A panic may have left one half changed, and the next call must not see that.
            self.machine.context.forget_states();
        }
        let heap = self.machine.context.heap();
        heap.allow(usize::MAX);
        // SAFETY: the caller of a function owns the references among its results.
        outcome.map(|bits| unsafe { Object::owned(heap, Ref::from_bits(bits as u64)) })
    }

    /// Makes a program that has not run yet keep this word at the number of the site that it is running,
    /// or has called the library from. That costs a dispatch for each line.
    pub fn note_sites(&mut self) -> Arc<AtomicU32> {
        self.machine.site.get_or_insert_with(|| Arc::new(AtomicU32::new(u32::MAX))).clone()
    }

    pub fn output(&self) -> &Output {
        self.machine.context.output()
    }

    /// Releases the globals, and counts the objects that are still alive. None should be.
    pub fn count_leaks(&mut self) -> usize {
        self.machine.context.count_leaks()
    }
}

impl Engine for Vm<'_> {
    fn module(&self) -> &Module {
        self.machine.module
    }

    fn context(&mut self) -> &mut Context {
        &mut self.machine.context
    }

    fn call(&mut self, function: FunctionId) -> Result<i64, (Stop, Trace)> {
        self.machine.run(function)
    }
}
