//! One copy of a running script: its globals, its heap and its stack.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use zyn_bytecode::{Exported, FunctionId, VerifiedModule};
use zyn_plugin::Registry;
use zyn_runtime::{Engine, Limit, Meter, NativeFn, Output, Panic, Stop, Terms, Trace};
use zyn_vm::Vm;

use crate::closures::link;
use crate::function::Callee;
use crate::{Closures, Error};

/// Stops the script of one [`Instance`], from any thread.
#[derive(Clone)]
pub struct InterruptHandle(Arc<Meter>);

impl InterruptHandle {
    /// Stops the call that is running, or else the next one. It is safe to call in a signal handler.
    pub fn interrupt(&self) {
        self.0.interrupt().store(true, Ordering::Relaxed);
    }

    /// Takes back an interrupt that has stopped nothing yet.
    pub fn clear(&self) {
        self.0.interrupt().store(false, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Fresh,
    Ready,
    /// A call was stopped, and the module's recovery has yet to finish.
    Shaken,
    Ended,
}

/// A script with its own globals. It stays on the thread that made it.
///
/// Dropping it frees all that it holds and runs no script code; [`finish`](Self::finish) runs destructors.
pub struct Instance {
    /// These two borrow `module`, and so are dropped before it.
    vm: Vm<'static>,
    callees: Vec<Callee>,
    pub(crate) module: Arc<VerifiedModule>,
    pub(crate) identity: u64,
    natives: Box<[NativeFn]>,
    meter: Arc<Meter>,
    state: State,
}

impl Instance {
    /// Links a module. Terms without a meter get one, for the interrupt.
    #[doc(hidden)]
    pub fn new(
        module: Arc<VerifiedModule>,
        registry: &Registry,
        closures: &Closures,
        mut terms: Terms,
        output: Output,
    ) -> Result<Instance, Error> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let linked = link(&module, registry, closures)?;
        let meter = terms.meter.get_or_insert_with(|| Meter::new(None).into()).clone();
        terms.closures = Some(linked.closures);
        // SAFETY: the natives were linked for this module and these closures, and the instance keeps the module.
        let vm = unsafe { load(&module, linked.natives.clone(), terms, output) }?;
        let identity = MADE.fetch_add(1, Ordering::Relaxed);
        Ok(Instance {
            vm,
            callees: Vec::new(),
            module,
            identity,
            natives: linked.natives,
            meter,
            state: State::Fresh,
        })
    }

    /// Runs the top-level code and `main`, and gives the status. Running again starts from nothing, and keeps
    /// handles and output.
    pub fn run(&mut self) -> Result<i64, Error> {
        if self.state != State::Fresh {
            self.reload()?;
        }
        self.start_call()?;
        self.state = State::Ended;
        let status = self.run_function(self.module.entry);
        match status {
            Ok(_) if self.module.exports.is_empty() => self.clean_up()?,
            Ok(_) => self.state = State::Ready,
            Err(Error::Panic(_)) => _ = self.clean_up(),
            Err(_) => {}
        }
        status
    }

    /// Drops the globals as the end of a program does, which runs their destructors.
    pub fn finish(&mut self) -> Result<(), Error> {
        if !matches!(self.state, State::Ready | State::Shaken) {
            return Ok(());
        }
        self.prepare()?;
        self.state = State::Ended;
        self.clean_up()
    }

    pub fn interrupt_handle(&self) -> InterruptHandle {
        InterruptHandle(self.meter.clone())
    }

    /// What the latest call left of its fuel, if there is a limit.
    pub fn fuel_left(&self) -> Option<u64> {
        self.vm.shared_context().fuel_left()
    }

    /// The bytes that count against the limit on memory.
    pub fn memory_used(&self) -> usize {
        self.vm.shared_context().heap().held()
    }

    /// Captured text is taken from here.
    pub fn output(&self) -> &Output {
        self.vm.output()
    }

    /// The name and the type of each function that [`function`](Self::function) can give.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &str)> {
        let exports = self.module.exports.iter().filter(|export| export.name != Exported::RECOVER);
        exports.map(|export| (export.name.as_str(), export.ty.as_str()))
    }

    #[inline(always)]
    pub(crate) fn parts(&mut self) -> (&Vm<'static>, &mut [Callee]) {
        (&self.vm, &mut self.callees)
    }

    /// Its position among the callees.
    pub(crate) fn callee(&mut self, function: FunctionId) -> Result<usize, Error> {
        if let Some(known) = self.callees.iter().position(|callee| callee.function == function) {
            return Ok(known);
        }
        self.callees.push(Callee::new(&self.vm, function)?);
        Ok(self.callees.len() - 1)
    }

    #[inline]
    pub(crate) fn prepare(&mut self) -> Result<(), Error> {
        if self.state != State::Ready {
            self.become_ready()?;
        }
        self.start_call()
    }

    #[inline]
    pub(crate) fn conclude<T>(&mut self, outcome: Result<T, (Stop, Trace)>) -> Result<T, Error> {
        self.settle(outcome).inspect_err(|error| self.after_failure(error))
    }

    #[inline]
    fn start_call(&mut self) -> Result<(), Error> {
        let context = self.vm.shared_context();
        context.renew_fuel();
        if self.meter.interrupt().load(Ordering::Relaxed) {
            return context.check_interrupt().map_err(|stop| self.error(stop, Trace::default()));
        }
        Ok(())
    }

    #[cold]
    fn become_ready(&mut self) -> Result<(), Error> {
        match self.state {
            State::Fresh => self.run().map(drop)?,
            State::Shaken => self.start_call().and_then(|()| self.recover())?,
            State::Ready | State::Ended => {}
        }
        if self.state == State::Ready { Ok(()) } else { Err(Error::NotRunning) }
    }

    /// After a limit no more code may run, so recovery waits for the next call.
    #[cold]
    fn after_failure(&mut self, error: &Error) {
        self.state = State::Shaken;
        match error {
            Error::Panic(_) => _ = self.recover(),
            Error::Limit(Limit::Memory, _) => self.vm.context().collect_all(),
            _ => {}
        }
    }

    fn recover(&mut self) -> Result<(), Error> {
        let is_recovery = |export: &&Exported| {
            export.name == Exported::RECOVER
                && self.module.functions[export.function.index()].signature == Default::default()
        };
        let recovery = self.module.exports.iter().find(is_recovery).map(|export| export.function);
        self.vm.shared_context().heap().order_doomed();
        self.drain(recovery).map(|()| self.state = State::Ready)
    }

    fn clean_up(&mut self) -> Result<(), Error> {
        let Some(cleanup) = self.module.cleanup else { return Ok(()) };
        self.vm.context().doom_the_rest();
        loop {
            self.drain(Some(cleanup))?;
            if !self.vm.context().doom_the_rest() {
                return Ok(());
            }
            self.pay_for_repeat()?;
        }
    }

    /// A damaged module could otherwise be run again for ever without burning any fuel.
    fn pay_for_repeat(&self) -> Result<(), Error> {
        self.vm.shared_context().burn(1).map_err(|stop| self.error(stop, Trace::default()))
    }

    /// Runs a function that runs destructors. Each that panics is gone afterwards, so it starts again.
    fn drain(&mut self, function: Option<FunctionId>) -> Result<(), Error> {
        let mut first_panic = Ok(());
        while let Some(Err(error)) = function.map(|function| self.run_function(function)) {
            if !matches!(error, Error::Panic(_)) {
                return Err(error);
            }
            first_panic = first_panic.and(Err(error));
            self.pay_for_repeat()?;
            self.vm.shared_context().heap().order_doomed();
        }
        first_panic
    }

    fn run_function(&mut self, function: FunctionId) -> Result<i64, Error> {
        let outcome = self.vm.call(function);
        self.settle(outcome)
    }

    #[inline]
    fn settle<T>(&mut self, outcome: Result<T, (Stop, Trace)>) -> Result<T, Error> {
        let flushed = self.vm.output().flush().map_err(|stop| (stop, Trace::default()));
        outcome.and_then(|value| flushed.map(|()| value)).map_err(|(stop, trace)| self.error(stop, trace))
    }

    #[cold]
    fn error(&self, stop: Stop, trace: Trace) -> Error {
        let stop = self.vm.shared_context().name_limit(stop);
        let limit = self.meter.take_reached();
        if limit == Some(Limit::Interrupt) {
            self.interrupt_handle().clear();
        }
        match (stop, limit) {
            (Stop::Exit(status), _) => Error::Exit(status),
            (Stop::OutputClosed, _) => Error::Exit(0),
            (Stop::Panic(message), None) => Error::Panic(Panic { message: message.into(), trace }),
            (Stop::Panic(message), Some(limit)) => {
                Error::Limit(limit, Panic { message: message.into(), trace })
            }
        }
    }

    fn reload(&mut self) -> Result<(), Error> {
        let terms = self.vm.shared_context().terms().clone();
        // SAFETY: as in `new`.
        let mut vm = unsafe { load(&self.module, self.natives.clone(), terms, Output::captured()) }?;
        let callees = self.callees.iter().map(|callee| Callee::new(&vm, callee.function));
        self.callees = callees.collect::<Result<_, _>>()?;
        vm.context().replace_output(self.vm.context().replace_output(Output::captured()));
        (self.vm, self.state) = (vm, State::Fresh);
        Ok(())
    }
}

/// # Safety
/// The natives are safe to call as the module's imports under these terms, and the module outlives the machine.
unsafe fn load(
    module: &Arc<VerifiedModule>,
    natives: Box<[NativeFn]>,
    terms: Terms,
    output: Output,
) -> Result<Vm<'static>, Error> {
    // SAFETY: the caller's promise. What an `Arc` holds does not move.
    let vm = unsafe { Vm::linked(&*Arc::as_ptr(module), natives, Vec::new(), output) };
    let mut vm = vm.map_err(|error| Error::Load(error.to_string()))?;
    vm.confine(terms);
    Ok(vm)
}
