//! Running a program from its start to its end, however that comes. Every engine does it this way.

use zyn_bytecode::{FunctionId, Memory, Module};

use crate::{Context, Panic, Stop, Trace};

/// Every destructor that runs after a panic may panic too. Later ones than these are not reported.
const MAX_PANICS: usize = 16;

/// A loaded program, and a way to run its code.
pub trait Engine {
    fn module(&self) -> &Module;

    fn context(&mut self) -> &mut Context;

    /// Runs the module's entry or its cleanup, or on the interpreter a test. If that is stopped, every frame
    /// is unwound.
    fn call(&mut self, function: FunctionId) -> Result<i64, (Stop, Trace)>;

    /// Runs the program to its end, which includes the destructors of what only a collection can free.
    fn run(&mut self) -> Outcome {
        // Under `gc`, or with exports, the entry leaves the globals to the cleanup.
        let keeps_globals = self.module().memory == Memory::Gc || !self.module().exports.is_empty();
        self.run_last(self.module().entry, keeps_globals)
    }

    /// Runs a function that [`call`](Self::call) can run, and the cleanup after a panic. Then flushes the output.
    fn run_from(&mut self, entry: FunctionId) -> Outcome {
        run_and(self, entry, |_| false)
    }

    /// The same, and then ends the program as [`run`](Self::run) does. With `keeps_globals`, the function leaves
    /// them for the cleanup to drop.
    fn run_last(&mut self, function: FunctionId, mut keeps_globals: bool) -> Outcome {
        run_and(self, function, |context| context.doom_the_rest() | std::mem::take(&mut keeps_globals))
    }
}

/// Runs the function, and then the cleanup after each panic and for as long as `dooms_more` says so.
fn run_and(
    engine: &mut (impl Engine + ?Sized),
    entry: FunctionId,
    mut dooms_more: impl FnMut(&mut Context) -> bool,
) -> Outcome {
    let cleanup = engine.module().cleanup;
    let mut outcome = Outcome { status: 0, panics: Vec::new() };
    let mut stopped = engine.call(entry).map(|status| outcome.status = status);
    loop {
        let has_panicked = stopped.is_err();
        let may_go_on = stopped.map_or_else(|(stop, trace)| outcome.record(stop, trace), |()| true);
        let Some(cleanup) = cleanup.filter(|_| may_go_on) else {
            break;
        };
        if !dooms_more(engine.context()) && !has_panicked {
            break;
        }
        if let Err(stop) = engine.context().burn(1) {
            if !has_panicked {
                outcome.record(stop, Trace::default());
            }
            break;
        }
        if has_panicked {
            engine.context().heap().order_doomed();
        }
        stopped = engine.call(cleanup).map(drop);
    }
    if let Err(stop @ Stop::Panic(_)) = engine.context().output().flush() {
        outcome.record(stop, Trace::default());
    }
    outcome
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
