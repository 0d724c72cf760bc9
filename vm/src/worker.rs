//! Interpreters for tasks.

use std::sync::Arc;

use zyn_bytecode::{FunctionId, Module, VerifiedModule};
use zyn_runtime::{Blueprint, Engine, Meter, NativeFn, OutOfMemory, Output, Ref, Stop, Terms, Trace, Worker};

use crate::Vm;
use crate::calling::Launcher;
use crate::machine::Machine;

pub struct VmBlueprint {
    module: VerifiedModule,
    natives: Vec<NativeFn>,
    can_be_interrupted: bool,
}

impl VmBlueprint {
    pub fn of(machine: &Machine) -> Arc<dyn Blueprint> {
        let (module, natives) = (machine.module.clone(), machine.natives.clone());
        Arc::new(VmBlueprint { module, natives, can_be_interrupted: machine.interrupt.is_some() })
    }
}

struct VmWorker {
    latest: Option<(FunctionId, Launcher)>,
    vm: Vm<'static>,
    /// Owns what `vm` borrows, and is dropped after it.
    _blueprint: Arc<VmBlueprint>,
}

// SAFETY: each worker is a new machine for this module.
unsafe impl Blueprint for VmBlueprint {
    fn module(&self) -> &Module {
        &self.module
    }

    fn worker(
        self: Arc<Self>,
        args: Vec<String>,
        output: Output,
        mut terms: Terms,
    ) -> Result<Box<dyn Worker>, OutOfMemory> {
        // SAFETY: the worker keeps the module alive, and the natives were linked for the one that it copies.
        let mut machine = unsafe {
            Machine::new(&*std::ptr::from_ref(&self.module), self.natives.as_slice().into(), args, output)?
        };
        // Only metered code notices that it has been cancelled.
        terms.meter = terms.meter.or_else(|| self.can_be_interrupted.then(|| Arc::new(Meter::new(None))));
        machine.confine(terms);
        Ok(Box::new(VmWorker { latest: None, vm: Vm { machine }, _blueprint: self }))
    }
}

// SAFETY: `call_method` gives the function's first result.
unsafe impl Worker for VmWorker {
    fn engine(&mut self) -> &mut dyn Engine {
        &mut self.vm
    }

    unsafe fn call_method(&mut self, function: FunctionId, receiver: Ref) -> Result<i64, (Stop, Trace)> {
        let known = self.latest.take().filter(|latest| latest.0 == function).map(|latest| latest.1);
        let launcher = known.or_else(|| self.vm.launcher(function));
        let launcher = launcher.ok_or_else(|| (Stop::panic("stack overflow"), Trace::default()))?;
        let launcher = &mut self.latest.insert((function, launcher)).1;
        // SAFETY: the receiver is the function's only argument, and the machine is idle.
        unsafe {
            launcher.arguments().write(receiver.bits());
            self.vm.launch(launcher).map(|results| *results as i64)
        }
    }
}
