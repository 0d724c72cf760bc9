//! The threads of one run, and the tasks that wait for them.
//!
//! A *lane* is a thread that takes tasks from the queue until that is empty. Rayon's threads are the lanes.
//! For each that has stepped aside to wait, a spare thread runs while there is work, so waiting never keeps
//! a task from starting.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::task::{Ending, Task, cancelled};
use super::waiting::{Obstacle, Waits};
use super::worker::{self, Work};
use super::{Blueprint, Family, globals, lock};
use crate::console::GLANCE;
use crate::output::Outlet;
use crate::{Context, Output, Stop, Terms, Trace};

const MOST_SPARE_THREADS: usize = 1000;
/// Of tasks that have begun and not ended. Each has a heap and a stack.
const MOST_IN_PROGRESS: usize = 4000;
/// A thread's own stack holds a few frames for each task that runs inside the `await` of another.
const THREAD_STACK_BYTES: usize = 64 << 20;

pub(super) struct Pool {
    pub blueprint: Arc<dyn Blueprint>,
    pub family: Arc<Family>,
    pub args: Vec<String>,
    pub terms: Terms,
    pub is_stressed: bool,
    pub outlet: Arc<Outlet>,
    pub reach: globals::Reach,
    pub threads: usize,
    /// Once it is set, every thread stops with it at the first chance.
    pub ending: Arc<OnceLock<Stop>>,
    schedule: Mutex<Schedule>,
    progressed: Condvar,
}

#[derive(Default)]
struct Schedule {
    /// Until the pool is closed.
    rayon: Option<ThreadPool>,
    handles: Vec<JoinHandle<()>>,
    /// By task number, so the oldest comes first.
    queue: BTreeMap<u64, Work>,
    pooled_lanes: usize,
    spare_lanes: usize,
    aside: usize,
    in_progress: usize,
    /// The unfinished tasks that are not speculative.
    owed: usize,
    is_watched: bool,
    waits: Waits,
    panicked: Vec<Arc<Task>>,
}

impl Schedule {
    fn busy_lanes(&self) -> usize {
        (self.pooled_lanes + self.spare_lanes).saturating_sub(self.aside)
    }

    fn begin(&mut self, work: Option<Work>) -> Option<Work> {
        work.inspect(|_| self.in_progress += 1)
    }
}

fn start_thread(body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name("zyn-task".into()).stack_size(THREAD_STACK_BYTES).spawn(|| {
        body();
        worker::retire_idle();
    })
}

impl Pool {
    pub fn new(main: &Context, blueprint: Arc<dyn Blueprint>) -> Result<Arc<Pool>, Stop> {
        let mut handles = Vec::new();
        let rayon = ThreadPoolBuilder::new()
            .spawn_handler(|thread| start_thread(|| thread.run()).map(|handle| handles.push(handle)))
            .build()
            .map_err(|error| Stop::panic(format!("cannot start the threads for tasks: {error}")))?;
        let ending = Arc::new(OnceLock::new());
        Ok(Arc::new(Pool {
            blueprint,
            family: main.local().family.clone(),
            args: main.args().to_vec(),
            terms: main.terms().clone(),
            is_stressed: main.heap().pacing.is_stressed.get(),
            outlet: main.output().share(ending.clone()),
            reach: globals::Reach::default(),
            threads: rayon.current_num_threads(),
            ending,
            schedule: Mutex::new(Schedule { rayon: Some(rayon), handles, ..Schedule::default() }),
            progressed: Condvar::new(),
        }))
    }

    pub fn submit(self: &Arc<Pool>, work: Work) -> Result<(), Stop> {
        let mut schedule = lock(&self.schedule);
        if schedule.rayon.is_none() {
            return Err(cancelled());
        }
        schedule.owed += usize::from(!work.task.is_speculative);
        schedule.queue.insert(work.task.number, work);
        self.add_lane(&mut schedule);
        Ok(())
    }

    /// Does nothing unless there is work, and a core for it.
    fn add_lane(self: &Arc<Pool>, schedule: &mut Schedule) {
        let is_wanted = !schedule.queue.is_empty() && schedule.busy_lanes() < self.threads;
        let Some(rayon) = schedule.rayon.as_ref().filter(|_| is_wanted) else { return };
        let pool = self.clone();
        if schedule.pooled_lanes < self.threads {
            schedule.pooled_lanes += 1;
            rayon.spawn(move || pool.run_lane(false));
        } else if schedule.spare_lanes < MOST_SPARE_THREADS
            && let Ok(handle) = start_thread(move || pool.run_lane(true))
        {
            schedule.spare_lanes += 1;
            schedule.handles.retain(|handle| !handle.is_finished());
            schedule.handles.push(handle);
        }
    }

    fn run_lane(self: Arc<Pool>, is_spare: bool) {
        loop {
            let mut schedule = lock(&self.schedule);
            let is_needed = schedule.busy_lanes() <= self.threads;
            let oldest = is_needed.then(|| schedule.queue.pop_first()).flatten();
            let Some(work) = schedule.begin(oldest.map(|entry| entry.1)) else {
                *(if is_spare { &mut schedule.spare_lanes } else { &mut schedule.pooled_lanes }) -= 1;
                return;
            };
            drop(schedule);
            worker::run(&self, work);
        }
    }

    /// Takes a task out of the queue for the actor that awaits it, which then counts as waiting.
    pub fn claim(&self, number: u64, actor: u64) -> Option<Work> {
        let mut schedule = lock(&self.schedule);
        let work = schedule.queue.remove(&number)?;
        schedule.waits.0.insert(actor, Obstacle::Task(number));
        schedule.begin(Some(work))
    }

    pub fn check_room(&self) -> Result<(), Stop> {
        if lock(&self.schedule).in_progress > MOST_IN_PROGRESS {
            return Err(Stop::panic(format!(
                "more than {MOST_IN_PROGRESS} tasks are waiting for each other"
            )));
        }
        Ok(())
    }

    pub fn complete(&self, task: Arc<Task>, ending: Ending) {
        let is_reported = matches!(ending, Ending::Panic(..)) && !task.is_speculative;
        task.end(ending);
        let mut schedule = lock(&self.schedule);
        schedule.in_progress -= 1;
        schedule.owed -= usize::from(!task.is_speculative);
        if is_reported {
            schedule.panicked.push(task);
        } else {
            drop(task);
        }
        if schedule.is_watched {
            self.progressed.notify_all();
        }
    }

    pub fn step_aside(self: &Arc<Pool>) {
        let mut schedule = lock(&self.schedule);
        schedule.aside += 1;
        self.add_lane(&mut schedule);
    }

    pub fn step_back(&self) {
        lock(&self.schedule).aside -= 1;
    }

    pub fn start_waiting(&self, actor: u64, obstacle: Obstacle) -> Result<(), Stop> {
        let waits = &mut lock(&self.schedule).waits;
        if waits.leads_to(&obstacle, actor) {
            return Err(Stop::panic("deadlock: this waits for a task or an `update` that waits for it"));
        }
        waits.0.insert(actor, obstacle);
        Ok(())
    }

    pub fn stop_waiting(&self, actor: u64) {
        lock(&self.schedule).waits.0.remove(&actor);
    }

    /// Whether the schedule passes the test within a glance.
    fn glance(&self, is_done: impl Fn(&Schedule) -> bool) -> bool {
        let mut schedule = lock(&self.schedule);
        schedule.is_watched = true;
        let waited = self.progressed.wait_timeout_while(schedule, GLANCE, |schedule| !is_done(schedule));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    pub fn wait_for_all(&self, main: &Context) -> Result<(), Stop> {
        while !self.glance(|schedule| schedule.owed == 0) {
            main.check_interrupt()?;
        }
        main.check_interrupt()
    }

    /// That of the oldest task. With `spares_held`, a task that something still holds does not count.
    pub fn unawaited_panic(&self, spares_held: bool) -> Option<(Stop, Trace)> {
        let mut panicked = std::mem::take(&mut lock(&self.schedule).panicked);
        panicked.retain(|task| !spares_held || Arc::strong_count(task) == 1);
        panicked.sort_by_key(|task| task.number);
        panicked.iter().find_map(|task| task.unawaited_panic())
    }

    /// Cancels what is left. A task that does not stop soon is left to run on, which is safe because it
    /// shares no memory and owns its code, and harmless because it can no longer print or start another.
    pub fn close(&self, output: &Output) {
        _ = self.ending.set(cancelled());
        output.unshare();
        let mut schedule = lock(&self.schedule);
        let (rayon, queue) = (schedule.rayon.take(), std::mem::take(&mut schedule.queue));
        let handles = std::mem::take(&mut schedule.handles);
        drop(schedule);
        queue.into_values().for_each(|work| work.task.end(Ending::Cancelled));
        drop(rayon);
        if (0..2).any(|_| self.glance(|schedule| schedule.in_progress == 0)) {
            handles.into_iter().for_each(|handle| _ = handle.join());
        }
    }
}
