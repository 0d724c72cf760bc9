//! Waiting. A task that waits for long lets another take its place in the pool, and a wait that could never
//! end is a panic.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::Shared;
use crate::console::{self, GLANCE};
use crate::{Context, Stop};

/// A shorter wait is not worth a thread.
const MOMENT: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(super) enum Obstacle {
    Task(u64),
    Update(Arc<Shared>),
}

/// What each actor that has waited for more than a moment is waiting for.
#[derive(Default)]
pub(super) struct Waits(pub HashMap<u64, Obstacle>);

impl Waits {
    /// Whether the obstacle is, through others, waiting for this actor. An actor cannot leave the table
    /// while it is being read, so it still holds what it was seen to hold.
    pub fn leads_to(&self, obstacle: &Obstacle, actor: u64) -> bool {
        let blamed = |obstacle: &Obstacle| match obstacle {
            Obstacle::Task(number) => Some(*number),
            Obstacle::Update(shared) => shared.holder(),
        };
        let chain = std::iter::successors(blamed(obstacle), |other| blamed(self.0.get(other)?));
        chain.take(self.0.len() + 1).any(|other| other == actor)
    }
}

impl Context {
    /// Runs an operation that may block. Meanwhile another task takes the place of this one.
    pub fn blocking<R>(&self, operation: impl FnOnce() -> R) -> R {
        let is_in_pool = self.tasks.is_task() && !self.is_polling();
        if is_in_pool {
            self.step_aside();
        }
        let result = operation();
        if is_in_pool {
            self.step_back();
        }
        result
    }

    /// Sends what has been printed, and waits. An interrupt, Ctrl-C in the REPL and an exit end the wait.
    pub fn sleep(&self, duration: Duration) -> Result<(), Stop> {
        self.output().flush()?;
        let start = Instant::now();
        self.blocking(|| {
            while let Some(left) = duration.checked_sub(start.elapsed()) {
                self.check_interrupt()?;
                console::sleep(left.min(GLANCE)).map_err(|error| Stop::panic(error.to_string()))?;
            }
            Ok(())
        })
    }

    pub(super) fn step_aside(&self) {
        self.local().pool().filter(|_| self.tasks.is_task()).inspect(|pool| pool.step_aside());
    }

    pub(super) fn step_back(&self) {
        self.local().pool().inspect(|pool| pool.step_back());
    }

    /// Repeats an attempt, which waits no longer than it is told, until it succeeds.
    pub(super) fn wait<R>(
        &self,
        obstacle: Obstacle,
        mut attempt: impl FnMut(Duration) -> Option<R>,
    ) -> Result<R, Stop> {
        if let Some(result) = attempt(MOMENT) {
            return Ok(result);
        }
        let (pool, actor) = (self.local().pool(), self.local().actor.get());
        pool.iter().try_for_each(|pool| pool.start_waiting(actor, obstacle.clone()))?;
        let result = self.blocking(|| {
            loop {
                self.check_interrupt()?;
                if let Some(result) = attempt(GLANCE) {
                    return Ok(result);
                }
            }
        });
        pool.inspect(|pool| pool.stop_waiting(actor));
        result
    }
}
