//! One task, as those who await it see it.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::family::{Family, Knot};
use super::waiting::Obstacle;
use super::{Parcel, lock, worker};
use crate::{Context, Stop, Trace};

/// What is charged for a task beside its parcels.
const OVERHEAD: usize = 512;

#[derive(Clone)]
pub(super) enum Ending {
    Value(Arc<Parcel>),
    Panic(Stop, Trace),
    Cancelled,
}

pub(super) fn cancelled() -> Stop {
    Stop::panic("the task was cancelled")
}

pub(super) struct Task {
    pub number: u64,
    pub is_speculative: bool,
    family: Arc<Family>,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    ending: Option<Ending>,
    is_awaited: bool,
    is_read: bool,
    waiters: usize,
}

impl Task {
    pub fn new(family: &Arc<Family>, is_speculative: bool) -> Result<Arc<Task>, Stop> {
        family.charge(OVERHEAD)?;
        let (state, ended) = Default::default();
        Ok(Arc::new(Task {
            number: family.new_task_number(),
            is_speculative,
            family: family.clone(),
            state,
            ended,
        }))
    }

    pub fn end(self: &Arc<Task>, ending: Ending) {
        if matches!(&ending, Ending::Value(parcel) if parcel.has_handles()) {
            self.family.add_knot(Arc::<Task>::downgrade(self));
        }
        let mut state = lock(&self.state);
        state.ending = Some(ending);
        let has_waiters = state.waiters > 0;
        drop(state);
        if has_waiters {
            self.ended.notify_all();
        }
    }

    pub fn unawaited_panic(&self) -> Option<(Stop, Trace)> {
        match &*lock(&self.state) {
            State { ending: Some(Ending::Panic(stop, trace)), is_awaited: false, .. } => {
                Some((stop.clone(), trace.clone()))
            }
            _ => None,
        }
    }

    /// Notes that its result is being read, and says whether that has happened before.
    pub fn is_read_again(&self) -> bool {
        std::mem::replace(&mut lock(&self.state).is_read, true)
    }

    pub fn take_value(&self) -> Option<Arc<Parcel>> {
        match lock(&self.state).ending.replace(Ending::Cancelled) {
            Some(Ending::Value(parcel)) => Some(parcel),
            _ => None,
        }
    }

    fn ending_within(&self, patience: Duration) -> Option<Ending> {
        let mut state = lock(&self.state);
        if state.ending.is_none() && !patience.is_zero() {
            state.waiters += 1;
            state = self.ended.wait_timeout(state, patience).unwrap_or_else(PoisonError::into_inner).0;
            state.waiters -= 1;
        }
        state.is_awaited |= state.ending.is_some();
        state.ending.clone()
    }
}

impl Knot for Task {
    fn untie(&self) {
        self.take_value();
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.family.refund(OVERHEAD);
    }
}

impl Context {
    /// A task that awaits one which has not begun runs it there and then.
    pub(super) fn ending_of(&self, task: &Arc<Task>) -> Result<Ending, Stop> {
        let obstacle = Obstacle::Task(task.number);
        if let Some(pool) = self.local().pool().filter(|_| self.local().is_task())
            && let Some(work) = pool.claim(task.number, self.local().actor.get())
        {
            worker::run(&pool, work);
            pool.stop_waiting(self.local().actor.get());
        }
        let ending = match task.ending_within(Duration::ZERO) {
            Some(ending) => ending,
            None => self.wait(obstacle, |patience| task.ending_within(patience))?,
        };
        self.check_interrupt().map(|()| ending)
    }
}
