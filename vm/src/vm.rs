//! Running a program from its start to its end, however that comes.

use std::{error, fmt};

use zyn_bytecode::VerifiedModule;
use zyn_plugin::{LinkError, Registry};
use zyn_runtime::{OutOfMemory, Output, Panic, Stop, Trace};

use crate::machine::Machine;

/// Every destructor that runs after a panic may panic too. Later ones than these are not reported.
const MAX_PANICS: usize = 16;

/// A program that is ready to run. Dropping it frees all that the program still holds, which a process
/// that is about to exit can skip with [`std::mem::forget`].
pub struct Vm<'m> {
    pub(crate) machine: Machine<'m>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// 1 after a panic. Otherwise what the program returned or exited with, and 0 if its output was closed.
    pub status: i64,
    /// The panic that ended the program, then those of the destructors that ran after it.
    pub panics: Vec<Panic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    Link(LinkError),
    OutOfMemory,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LoadError::Link(error) => error.fmt(f),
            LoadError::OutOfMemory => f.write_str("there is not enough memory to start the program"),
        }
    }
}

impl error::Error for LoadError {}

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
        let machine = unsafe { Machine::new(module, natives.into(), args, output) };
        Ok(Vm { machine: machine.map_err(|OutOfMemory| LoadError::OutOfMemory)? })
    }

    /// Runs the module's entry, and its cleanup after a panic. Then flushes the output.
    pub fn run(&mut self) -> Outcome {
        let module = self.machine.module;
        let mut outcome = Outcome { status: 0, panics: Vec::new() };
        let mut stopped = self.machine.run(module.entry).map(|status| outcome.status = status);
        while let Err((stop, trace)) = stopped
            && outcome.record(stop, trace)
            && let Some(cleanup) = module.cleanup
        {
            self.machine.context.heap().order_doomed();
            stopped = self.machine.run(cleanup).map(drop);
        }
        if let Err(stop @ Stop::Panic(_)) = self.output().flush() {
            outcome.record(stop, Trace::default());
        }
        outcome
    }

    pub fn output(&self) -> &Output {
        self.machine.context.output()
    }

    /// Releases the globals, and counts the objects that are still alive. Only cycles should be.
    pub fn count_leaks(&mut self) -> usize {
        self.machine.context.count_leaks()
    }
}

impl Outcome {
    /// Says whether destructors are still to run.
    fn record(&mut self, stop: Stop, trace: Trace) -> bool {
        let Stop::Panic(message) = stop else {
            if self.panics.is_empty() {
                self.status = if let Stop::Exit(status) = stop { status } else { 0 };
            }
            return false;
        };
        self.status = 1;
        if self.panics.len() < MAX_PANICS {
            self.panics.push(Panic { message: message.into(), trace });
        }
        true
    }
}
