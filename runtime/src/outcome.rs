//! Running a program from its start to its end, however that comes. Every engine does it this way.

use zyn_bytecode::{FunctionId, Module};

use crate::{Context, Panic, Stop, Trace};

/// Every destructor that runs after a panic may panic too. Later ones than these are not reported.
const MAX_PANICS: usize = 16;

/// A loaded program, and a way to run its code.
pub trait Engine {
    fn module(&self) -> &Module;

    fn context(&mut self) -> &mut Context;

    /// Runs the module's entry or its cleanup. If that is stopped, every frame is unwound.
    fn call(&mut self, function: FunctionId) -> Result<i64, (Stop, Trace)>;

    /// Runs the module's entry, and its cleanup after a panic. Then flushes the output.
    fn run(&mut self) -> Outcome {
        self.run_from(self.module().entry)
    }

    /// The same for any function that [`call`](Self::call) can run.
    fn run_from(&mut self, entry: FunctionId) -> Outcome {
        let cleanup = self.module().cleanup;
        let mut outcome = Outcome { status: 0, panics: Vec::new() };
        let mut stopped = self.call(entry).map(|status| outcome.status = status);
        while let Err((stop, trace)) = stopped
            && outcome.record(stop, trace)
            && let Some(cleanup) = cleanup
            && self.context().burn(1).is_ok()
        {
            self.context().heap().order_doomed();
            stopped = self.call(cleanup).map(drop);
        }
        if let Err(stop @ Stop::Panic(_)) = self.context().output().flush() {
            outcome.record(stop, Trace::default());
        }
        outcome
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// 1 after a panic. Otherwise what the program returned or exited with, and 0 if its output was closed.
    pub status: i64,
    /// The panic that ended the program, then those of the destructors that ran after it.
    pub panics: Vec<Panic>,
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
