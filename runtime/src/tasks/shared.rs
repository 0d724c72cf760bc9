//! The state behind a `Shared`. Reading takes the latest parcel and never waits for an update.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::family::Knot;
use super::waiting::Obstacle;
use super::{Parcel, Target, TaskHandle, lock};
use crate::{Context, Object, Stop};

/// A task that has looked this often without changing anything is taken to be waiting for another.
const LOOKS_OF_A_POLLER: u64 = 10_000;

pub(super) struct Shared {
    state: Mutex<State>,
    unlocked: Condvar,
}

struct State {
    /// Gone only when the program is over.
    value: Option<Arc<Parcel>>,
    /// The actor that is updating it.
    holder: Option<u64>,
    waiters: usize,
    is_knot: bool,
}

impl Shared {
    pub fn value(&self) -> Result<Arc<Parcel>, Stop> {
        lock(&self.state).value.clone().ok_or_else(Stop::null)
    }

    pub fn take_value(&self) -> Option<Arc<Parcel>> {
        lock(&self.state).value.take()
    }

    pub fn holder(&self) -> Option<u64> {
        lock(&self.state).holder
    }

    fn lock_within(&self, actor: u64, patience: Duration) -> Option<()> {
        let mut state = lock(&self.state);
        if state.holder.is_some() && !patience.is_zero() {
            state.waiters += 1;
            state = self.unlocked.wait_timeout(state, patience).unwrap_or_else(PoisonError::into_inner).0;
            state.waiters -= 1;
        }
        state.holder.is_none().then(|| state.holder = Some(actor))
    }

    /// Gives the value that it replaces.
    pub fn unlock(&self, value: Option<Arc<Parcel>>) -> Option<Arc<Parcel>> {
        let mut state = lock(&self.state);
        let old = value.and_then(|value| state.value.replace(value));
        state.holder = None;
        let has_waiters = state.waiters > 0;
        drop(state);
        if has_waiters {
            self.unlocked.notify_one();
        }
        old
    }
}

impl Knot for Shared {
    fn untie(&self) {
        self.take_value();
    }
}

impl Context {
    pub fn new_shared(&self, value: &Object) -> Result<TaskHandle, Stop> {
        let state = State { value: Some(self.pack(value)?), holder: None, waiters: 0, is_knot: false };
        Ok(TaskHandle(Target::Shared(Arc::new(Shared {
            state: Mutex::new(state),
            unlocked: Condvar::new(),
        }))))
    }

    /// Gives the value, and keeps other updates out until [`end_update`](Self::end_update) or a stop.
    pub fn begin_update(&self, handle: &TaskHandle) -> Result<Object<'_>, Stop> {
        let Target::Shared(shared) = &handle.0 else { return Err(Stop::wrong_type()) };
        self.check_interrupt()?;
        let (local, actor) = (self.local(), self.local().actor.get());
        if shared.lock_within(actor, Duration::ZERO).is_none() {
            if shared.holder() == Some(actor) {
                return Err(Stop::panic("a `Shared` was updated inside its own `update`"));
            }
            self.wait(Obstacle::Update(shared.clone()), |patience| shared.lock_within(actor, patience))?;
        }
        local.updating.borrow_mut().push(shared.clone());
        self.open(&shared.value()?)
    }

    /// Ends the update that began last.
    pub fn end_update(&self, value: &Object) -> Result<(), Stop> {
        let (local, value) = (self.local(), self.pack(value)?);
        let shared = local.updating.borrow_mut().pop().ok_or_else(Stop::null)?;
        if value.has_handles() && !std::mem::replace(&mut lock(&shared.state).is_knot, true) {
            local.family.add_knot(Arc::<Shared>::downgrade(&shared));
        }
        let is_unchanged = shared.unlock(Some(value.clone())).is_some_and(|old| old.has_same_words(&value));
        if is_unchanged { self.note_look() } else { Ok(()) }
    }

    /// A task that polls gives up its place in the pool, because what it waits for may not have begun.
    pub(super) fn note_look(&self) -> Result<(), Stop> {
        let local = self.local();
        local.looks.update(|looks| looks + 1);
        if local.looks.get() == LOOKS_OF_A_POLLER {
            self.step_aside();
        }
        self.check_interrupt()
    }

    pub(super) fn is_polling(&self) -> bool {
        self.local().looks.get() >= LOOKS_OF_A_POLLER
    }
}
