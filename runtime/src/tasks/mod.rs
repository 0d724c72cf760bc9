//! Tasks. Each runs in a context of its own, so no object is ever seen by two threads and no count is
//! atomic. A value crosses as a [`Parcel`], which is a copy that belongs to no heap.
//!
//! This file is the part that a context holds, and what the library calls. Nothing is made, and no thread
//! starts, before the first of those calls.

mod family;
mod globals;
mod parcel;
mod pool;
mod shared;
mod task;
mod waiting;
mod worker;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use family::Family;
pub(crate) use family::Ledger;
use parcel::Parcel;
use pool::Pool;
use shared::Shared;
use task::{Ending, Task};
pub use worker::{Blueprint, Worker};

use crate::{Context, Heap, INTERRUPTED, Object, Ref, Stop, Trace};

/// How many of the large parcels that a context has read it keeps unpacked.
const KEPT_OPEN: usize = 16;

/// Gives the blueprint of the engine that is running.
pub type Origin<'e> = dyn Fn() -> Arc<dyn Blueprint> + 'e;

/// What a script holds of something that lies outside every heap. It is the one kind of hosted value that
/// can cross to another thread.
#[derive(Clone)]
pub struct TaskHandle(Target);

#[derive(Clone)]
enum Target {
    Task(Arc<Task>),
    Shared(Arc<Shared>),
    Packed(Arc<Parcel>),
}

impl TaskHandle {
    /// The same for every handle of one thing.
    pub fn identity(&self) -> usize {
        match &self.0 {
            Target::Task(task) => Arc::as_ptr(task).addr(),
            Target::Shared(shared) => Arc::as_ptr(shared).addr(),
            Target::Packed(parcel) => Arc::as_ptr(parcel).addr(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Tasks {
    /// Set while an engine runs code that may start threads.
    origin: Cell<Option<NonNull<Origin<'static>>>>,
    /// That of a session, in which a later run may await what this one started.
    interrupt: Option<Arc<AtomicBool>>,
    is_threadless: bool,
    local: OnceCell<Box<Local>>,
}

struct Local {
    family: Arc<Family>,
    /// From the first `async` of a run to its end.
    pool: RefCell<Option<Arc<Pool>>>,
    /// The number of the task that runs here, or [`MAIN`].
    actor: Cell<u64>,
    /// The closure of that task, which owns a count.
    job: Cell<Ref>,
    updating: RefCell<Vec<Arc<Shared>>>,
    /// How often the present task has looked at a `Shared` and left it as it was.
    looks: Cell<u64>,
    /// Each owns a count. The one that was read last comes first.
    opened: RefCell<VecDeque<(Weak<Parcel>, Ref)>>,
    globals: globals::Known,
    /// The frames of the task whose panic is being repeated.
    cause: Cell<Option<Trace>>,
}

/// The actor that is no task.
const MAIN: u64 = 0;

impl Local {
    fn new(family: Arc<Family>, pool: Option<Arc<Pool>>) -> Box<Local> {
        let (updating, looks, opened, globals, cause) = Default::default();
        let (pool, actor) = (RefCell::new(pool), Cell::new(MAIN));
        Box::new(Local {
            family,
            pool,
            actor,
            job: Cell::new(Ref::NULL),
            updating,
            looks,
            opened,
            globals,
            cause,
        })
    }

    fn pool(&self) -> Option<Arc<Pool>> {
        self.pool.borrow().clone()
    }

    fn is_task(&self) -> bool {
        self.actor.get() != MAIN
    }
}

/// No code that can panic runs under a lock, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Tasks {
    /// Why the program is ending, once one of its threads has ended it.
    pub(crate) fn ending(&self) -> Option<Stop> {
        self.local.get()?.pool.borrow().as_ref()?.ending.get().cloned()
    }

    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.interrupt.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed)) {
            return Err(Stop::panic(INTERRUPTED));
        }
        self.ending().map_or(Ok(()), Err)
    }

    pub(crate) fn is_task(&self) -> bool {
        self.local.get().is_some_and(|local| local.is_task())
    }

    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(Ref)) {
        let Some(local) = self.local.get() else { return };
        local.opened.borrow().iter().map(|entry| entry.1).chain([local.job.get()]).for_each(visit);
    }

    /// Gives up what the context holds for its tasks. The main one also breaks their cycles.
    pub(crate) fn release(&self, heap: &Heap) {
        let Some(local) = self.local.get() else { return };
        // SAFETY: each entry owned a count.
        local.opened.take().into_iter().for_each(|(_, object)| unsafe { heap.release(object) });
        if !local.is_task() {
            local.family.break_cycles();
        }
    }

    /// The objects that were still alive in the heaps of tasks when those were given up.
    pub(crate) fn leaks(&self) -> usize {
        self.local.get().filter(|local| !local.is_task()).map_or(0, |local| local.family.leaks())
    }
}

/// For engines.
impl Context {
    /// Lets the code that is about to run start threads.
    ///
    /// # Safety
    /// `origin` lives until [`finish_tasks`](Self::finish_tasks), and its blueprint is of this context's module.
    #[inline]
    pub unsafe fn allow_tasks(&self, origin: &Origin) {
        // SAFETY: only the lifetime changes, which the caller answers for.
        let origin =
            unsafe { std::mem::transmute::<NonNull<Origin>, NonNull<Origin<'static>>>(origin.into()) };
        self.tasks.origin.set(Some(origin));
    }

    /// Ends a run. One that went well waits for its tasks, and then fails if one of them panicked and was
    /// never awaited. One that was stopped cancels them.
    #[inline]
    pub fn finish_tasks(&self, outcome: Result<(), (Stop, Trace)>) -> Result<(), (Stop, Trace)> {
        self.tasks.origin.set(None);
        match self.tasks.local.get() {
            None => outcome,
            Some(local) => self.finish_with(local, outcome),
        }
    }

    /// Makes the library run each task where it is started, as it must while compiling.
    pub fn forbid_threads(&mut self) {
        self.tasks.is_threadless = true;
    }

    /// Leaves the panic of a task that can still be awaited to a later run, and lets the flag end a wait.
    pub fn serve_session(&mut self, interrupt: Arc<AtomicBool>) {
        self.tasks.interrupt = Some(interrupt);
    }

    fn finish_with(&self, local: &Local, outcome: Result<(), (Stop, Trace)>) -> Result<(), (Stop, Trace)> {
        local.updating.take().iter().for_each(|shared| _ = shared.unlock(None));
        let cause = local.cause.take();
        let outcome = outcome.map_err(|(stop, trace)| match cause {
            Some(cause) => (stop, cause.followed_by(trace)),
            None => (stop, trace),
        });
        let Some(pool) = local.pool().filter(|_| !local.is_task()) else { return outcome };
        let outcome = outcome
            .and_then(|()| pool.wait_for_all(self).map_err(|stop| (stop, Trace::default())))
            .and_then(|()| pool.unawaited_panic(self.tasks.interrupt.is_some()).map_or(Ok(()), Err));
        local.pool.take();
        local.globals.forget();
        pool.close(self.output());
        outcome
    }
}

/// For the library.
impl Context {
    pub fn can_start_tasks(&self) -> bool {
        self.tasks.origin.get().is_some() && !self.tasks.is_threadless
    }

    /// How many tasks run at once, unless some are waiting.
    pub fn task_threads(&self) -> Result<usize, Stop> {
        Ok(self.pool()?.threads)
    }

    /// Starts a closure that takes nothing and gives one reference. Nobody waits for a task that
    /// `is_speculative` or hears of its panic, unless by awaiting it.
    pub fn start_task(&self, job: &Object, is_speculative: bool) -> Result<TaskHandle, Stop> {
        self.check_interrupt()?;
        // A task that only starts others makes no call and has no loop.
        self.burn(1)?;
        let pool = self.pool()?;
        let function = worker::body_of(pool.blueprint.module(), job.require_type()?)?;
        let job = self.pack(job)?;
        let globals = globals::in_reach(self, &pool, function, &job)?;
        let task = Task::new(&self.local().family, is_speculative)?;
        pool.submit(worker::Work { task: task.clone(), function, job, globals })?;
        Ok(TaskHandle(Target::Task(task)))
    }

    /// A copy that any number of tasks can read, and that each thread unpacks once.
    pub fn pack_for_tasks(&self, value: &Object) -> Result<TaskHandle, Stop> {
        Ok(TaskHandle(Target::Packed(self.pack(value)?)))
    }

    /// Waits for a task. False if it was cancelled at the end of an earlier run.
    pub fn settle(&self, handle: &TaskHandle) -> Result<bool, Stop> {
        let Target::Task(task) = &handle.0 else { return Ok(true) };
        Ok(!matches!(self.ending_of(task)?, Ending::Cancelled))
    }

    /// The value that a handle stands for. It waits for a task, and repeats its panic.
    pub fn read_handle(&self, handle: &TaskHandle) -> Result<Object<'_>, Stop> {
        match &handle.0 {
            Target::Packed(parcel) => self.open(parcel),
            Target::Shared(shared) => {
                self.note_look()?;
                self.open(&shared.value()?)
            }
            Target::Task(task) => match self.ending_of(task)? {
                Ending::Value(parcel) if task.is_read_again() => self.open(&parcel),
                // Most results are read once, and keeping one would make its first change a copy.
                Ending::Value(parcel) => parcel.unpack(self.heap(), &self.local().family),
                Ending::Panic(stop, trace) => {
                    self.local().cause.set(Some(trace));
                    Err(stop)
                }
                Ending::Cancelled => Err(task::cancelled()),
            },
        }
    }

    fn local(&self) -> &Local {
        self.tasks.local.get_or_init(|| Local::new(Family::new(self), None))
    }

    fn pool(&self) -> Result<Arc<Pool>, Stop> {
        if let Some(pool) = self.local().pool() {
            return Ok(pool);
        }
        let origin = self.tasks.origin.get().filter(|_| self.can_start_tasks());
        let origin = origin.ok_or_else(|| Stop::panic("no task can be started here"))?;
        // SAFETY: it stays alive for as long as it is set.
        let pool = Pool::new(self, unsafe { origin.as_ref() }())?;
        Ok(self.local().pool.borrow_mut().insert(pool).clone())
    }

    fn pack(&self, value: &Object) -> Result<Arc<Parcel>, Stop> {
        Parcel::pack(value, &self.local().family).map(Arc::new)
    }

    fn open(&self, parcel: &Arc<Parcel>) -> Result<Object<'_>, Stop> {
        let (local, heap) = (self.local(), self.heap());
        if parcel.is_small() {
            return parcel.unpack(heap, &local.family);
        }
        let mut opened = local.opened.borrow_mut();
        let known = opened.iter().position(|entry| entry.0.as_ptr() == Arc::as_ptr(parcel));
        let entry = match known.and_then(|at| opened.remove(at)) {
            Some(entry) => entry,
            None => {
                let mut kept = 0;
                opened.retain(|(parcel, object)| {
                    let stays = parcel.strong_count() > 0 && kept + 1 < KEPT_OPEN;
                    kept += usize::from(stays);
                    if !stays {
                        // SAFETY: the entry owned a count.
                        unsafe { heap.release(*object) };
                    }
                    stays
                });
                (Arc::downgrade(parcel), parcel.unpack(heap, &local.family)?.into_raw())
            }
        };
        // SAFETY: the entry's count keeps the object alive while it is cloned.
        let object = unsafe { Object::borrowed(heap, entry.1) }.clone();
        opened.push_front(entry);
        Ok(object)
    }
}
