//! Running one task. An engine that has run one is kept for the next on its thread.

use std::cell::RefCell;
use std::sync::Arc;

use zyn_bytecode::{FunctionId, Module, Signature, TypeId};

use super::globals::Snapshot;
use super::task::{Ending, Task};
use super::{Local, Parcel, Pool};
use crate::{Engine, Object, OutOfMemory, Output, Permission, Ref, Stop, Terms, Trace};

/// The engines that a thread keeps for tasks to come.
const MOST_IDLE: usize = 32;
const STACKS_IN_LIMIT: usize = 128;

/// Makes engines for a program on any thread. It borrows nothing from the engine that it came from.
///
/// # Safety
/// Each worker is a new engine for `module`.
pub unsafe trait Blueprint: Send + Sync {
    fn module(&self) -> &Module;

    fn worker(
        self: Arc<Self>,
        args: Vec<String>,
        output: Output,
        terms: Terms,
    ) -> Result<Box<dyn Worker>, OutOfMemory>;
}

/// An engine that runs tasks.
///
/// # Safety
/// `call_method` gives what the function returned.
pub unsafe trait Worker {
    fn engine(&mut self) -> &mut dyn Engine;

    /// # Safety
    /// The function takes only a borrowed object of the receiver's type, which is alive in this engine's heap.
    unsafe fn call_method(&mut self, function: FunctionId, receiver: Ref) -> Result<i64, (Stop, Trace)>;
}

pub(super) struct Work {
    pub task: Arc<Task>,
    /// A method of the job.
    pub function: FunctionId,
    pub job: Arc<Parcel>,
    pub globals: Snapshot,
}

thread_local! {
    /// A thread serves one pool, so these are all for the same module.
    static IDLE: RefCell<Vec<Box<dyn Worker>>> = const { RefCell::new(Vec::new()) };
}

/// The method of a type that takes nothing and gives one reference.
pub(super) fn body_of(module: &Module, ty: TypeId) -> Result<FunctionId, Stop> {
    let fits = |Signature { params, results }: &Signature| {
        params.is_empty() && matches!(results[..], [slot] if slot.is_ref())
    };
    let mut methods = module.types[ty.index()].methods.iter();
    let method = methods.find(|method| fits(&module.selectors[method.0.index()].signature));
    method.map(|method| method.1).ok_or_else(Stop::wrong_type)
}

pub(super) fn run(pool: &Arc<Pool>, work: Work) {
    let hired = hire(pool, work.task.number).map_err(|stop| (stop, Trace::default()));
    let outcome = hired.and_then(|mut worker| {
        let outcome = attempt(&mut *worker, &work);
        let context = worker.engine().context();
        let outcome = outcome.map_err(|(stop, trace)| (context.name_limit(stop), trace));
        if context.is_polling() {
            context.step_back();
        }
        if !work.task.is_speculative {
            context.forget_states();
        }
        context.confinement.return_fuel();
        let most_idle = if pool.family.ledger.is_some() { 1 } else { MOST_IDLE };
        if outcome.is_ok() && IDLE.with_borrow(Vec::len) < most_idle {
            IDLE.with_borrow_mut(|idle| idle.push(worker));
        } else {
            retire(worker);
        }
        outcome
    });
    let Work { task, .. } = { work };
    let ending = match outcome {
        Ok(value) => Ending::Value(value),
        Err((stop @ Stop::Panic(_), trace)) if pool.ending.get().is_none() => Ending::Panic(stop, trace),
        Err((stop, _)) => {
            _ = pool.ending.set(stop);
            Ending::Cancelled
        }
    };
    pool.complete(task, ending);
}

fn hire(pool: &Arc<Pool>, task: u64) -> Result<Box<dyn Worker>, Stop> {
    if let Some(stop) = pool.ending.get() {
        return Err(stop.clone());
    }
    if let Some(idle) = IDLE.with_borrow_mut(Vec::pop) {
        return Ok(idle);
    }
    pool.check_room()?;
    // Input that one thread had read ahead would be lost to the others.
    let mut terms = pool.terms.clone();
    terms.permissions = terms.permissions.without(Permission::Stdin);
    // Under a limit on memory, a stack is a small share of that and is paid for in advance.
    let share = Terms { max_memory: terms.max_memory.map(|limit| limit / STACKS_IN_LIMIT), ..terms.clone() };
    let (stack_bytes, output) = (share.stack_bytes(), Output::through(&pool.outlet));
    let mut worker = pool.blueprint.clone().worker(pool.args.clone(), output, share)?;
    let context = worker.engine().context();
    context.confine(Terms { meter: context.terms().meter.clone(), ..terms });
    if pool.is_stressed {
        context.heap().stress();
    }
    _ = context.tasks.local.set(Local::new(pool.family.clone(), Some(pool.clone())));
    context.local().actor.set(task);
    if let Some(ledger) = &pool.family.ledger {
        ledger.admit(context.heap());
        context.heap().charge(stack_bytes).map_err(|refusal| context.name_limit(refusal.into()))?;
    }
    Ok(worker)
}

fn attempt(worker: &mut dyn Worker, work: &Work) -> Result<Arc<Parcel>, (Stop, Trace)> {
    let plain = |stop| (stop, Trace::default());
    let context = worker.engine().context();
    context.local().actor.set(work.task.number);
    context.local().looks.set(0);
    work.globals.install(context).map_err(plain)?;
    let job = work.job.unpack(context.heap(), &context.local().family).map_err(plain)?.into_raw();
    context.local().job.set(job);
    // SAFETY: the function is a method of the job's type that takes nothing more and gives one reference,
    // which its caller owns. The job has a count of its own until the call is over.
    let mut outcome = unsafe {
        let result = worker.call_method(work.function, job);
        let context = worker.engine().context();
        context.heap().release(context.local().job.replace(Ref::NULL));
        result.and_then(|bits| {
            context.pack(&Object::owned(context.heap(), Ref::from_bits(bits as u64))).map_err(plain)
        })
    };
    // The destructors that a panic or a cycle has left belong to this task.
    let engine = worker.engine();
    while let (Ok(_) | Err((Stop::Panic(_), _)), Some(cleanup)) = (&outcome, engine.module().cleanup) {
        let context = engine.context();
        if !context.doom_the_rest() || context.burn(1).is_err() {
            break;
        }
        if outcome.is_err() {
            context.heap().order_doomed();
        }
        if let Err(stopped) = engine.call(cleanup)
            && (outcome.is_ok() || !matches!(stopped.0, Stop::Panic(_)))
        {
            outcome = Err(stopped);
        }
    }
    outcome
}

fn retire(mut worker: Box<dyn Worker>) {
    let context = worker.engine().context();
    let leaks = context.count_leaks();
    context.local().family.add_leaks(leaks);
}

pub(super) fn retire_idle() {
    IDLE.take().into_iter().for_each(retire);
}
