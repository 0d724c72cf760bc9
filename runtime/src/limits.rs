//! The terms that a program runs under: its permissions, its fuel, its memory and its interrupt.
//!
//! Metered code burns fuel from its thread's tank, and calls [`Context::refuel`] when that is below zero.
//! Only then does it touch the [`Meter`] that all threads of the program share.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use crate::failure::{OUT_OF_MEMORY, STACK_OVERFLOW};
use crate::{Context, INTERRUPTED, OutOfMemory, Permission, Permissions, Stop, stack};

/// The most fuel that a thread takes ahead of its need, which is also how late it may see an interrupt.
const TANK: u64 = 1024;
const LEAST_STACK: usize = 64 << 10;

/// Each thread of a program gets a clone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Terms {
    pub permissions: Permissions,
    pub max_memory: Option<usize>,
    /// Without one, code is not metered.
    pub meter: Option<Arc<Meter>>,
    /// The functions of the host that the program imports, in a form that only their caller knows.
    pub closures: Option<Arc<dyn Any + Send + Sync>>,
}

impl Terms {
    /// The most that one thread's calls may take.
    pub fn stack_bytes(&self) -> usize {
        self.max_memory.map_or(usize::MAX, |bytes| bytes.max(LEAST_STACK))
    }
}

/// No limit, and every permission.
impl Default for Terms {
    fn default() -> Terms {
        Terms { permissions: Permissions::ALL, max_memory: None, meter: None, closures: None }
    }
}

/// What stopped a program from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    Fuel,
    Memory,
    Interrupt,
    Permission(Permission),
}

pub struct Meter {
    fuel: Option<u64>,
    left: AtomicU64,
    interrupt: AtomicBool,
    /// Kept apart from the panic's message, which a script could imitate.
    reached: Mutex<Option<Limit>>,
}

impl Meter {
    /// Without fuel it only watches for an interrupt.
    pub fn new(fuel: Option<u64>) -> Meter {
        let left = AtomicU64::new(fuel.unwrap_or(0));
        Meter { fuel, left, interrupt: AtomicBool::new(false), reached: Mutex::new(None) }
    }

    /// While it is set, every thread stops at its next poll.
    pub fn interrupt(&self) -> &AtomicBool {
        &self.interrupt
    }

    /// The first limit that was reached since this was last called.
    pub fn take_reached(&self) -> Option<Limit> {
        self.reached.lock().ok()?.take()
    }

    fn reach(&self, limit: Limit) {
        if let Ok(mut reached) = self.reached.lock() {
            reached.get_or_insert(limit);
        }
    }

    /// Pays a debt, and gives what was taken beyond it. That is a small share, so that no thread starves another.
    fn draw(&self, debt: u64) -> Option<u64> {
        let spare = |left: u64| Some((left.checked_sub(debt)? / 16).min(TANK));
        let before = self.left.fetch_update(Relaxed, Relaxed, |left| Some(left - spare(left)? - debt));
        before.inspect_err(|_| self.left.store(0, Relaxed)).ok().and_then(spare)
    }
}

/// One thread's part of the terms.
#[derive(Default)]
pub(crate) struct Confinement {
    tank: Cell<i64>,
    terms: Terms,
}

impl Drop for Confinement {
    fn drop(&mut self) {
        self.return_fuel();
    }
}

impl Confinement {
    pub(crate) fn return_fuel(&self) {
        if let Some(meter) = self.terms.meter.as_ref().filter(|meter| meter.fuel.is_some()) {
            let unused = self.tank.take().max(0) as u64;
            _ = meter.left.fetch_update(Relaxed, Relaxed, |left| left.checked_add(unused));
        }
    }
}

impl Context {
    #[inline]
    pub fn terms(&self) -> &Terms {
        &self.confinement.terms
    }

    /// The runtime's part of imposing terms. An engine must also meter its code and shorten its stack.
    pub fn confine(&mut self, terms: Terms) {
        if let Some(bytes) = terms.max_memory {
            self.heap().set_limit(bytes);
            self.output.limit = bytes;
        }
        self.confinement = Confinement { tank: Cell::new(0), terms };
    }

    #[inline]
    pub fn permissions(&self) -> Permissions {
        self.terms().permissions
    }

    /// Stops the program unless it has the permission. `what` is the subject of the message.
    #[inline]
    pub fn require(&self, permission: Permission, what: impl fmt::Display) -> Result<(), Stop> {
        if self.permissions().contains(permission) {
            return Ok(());
        }
        if permission == Permission::Stdin && self.tasks.is_task() {
            return Err(Stop::panic("a task cannot read standard input"));
        }
        Err(self.stop_at(Limit::Permission(permission), permission.refusal(what)))
    }

    /// An export that waits calls this now and then.
    pub fn check_interrupt(&self) -> Result<(), Stop> {
        self.tasks.check()?;
        if self.is_interrupted() { Err(self.stop_at(Limit::Interrupt, INTERRUPTED.into())) } else { Ok(()) }
    }

    fn is_interrupted(&self) -> bool {
        self.terms().meter.as_ref().is_some_and(|meter| meter.interrupt.load(Relaxed))
            || self.tasks.ending().is_some()
    }

    #[inline(always)]
    pub fn tank(&self) -> &Cell<i64> {
        &self.confinement.tank
    }

    /// Brings the tank back to zero or more, unless the program has to stop.
    pub fn refuel(&self) -> bool {
        let debt = self.tank().get().min(0).unsigned_abs();
        let drawn = match &self.terms().meter {
            _ if self.is_interrupted() => None,
            Some(_) if debt == 0 => return true,
            Some(meter) if meter.fuel.is_some() => meter.draw(debt),
            _ => Some(TANK),
        };
        drawn.map(|fuel| self.tank().set(fuel as i64)).is_some()
    }

    /// For work that no metered code counts.
    pub fn burn(&self, fuel: u32) -> Result<(), Stop> {
        self.tank().update(|tank| tank.saturating_sub(fuel.into()));
        if self.refuel() { Ok(()) } else { Err(self.failed_poll()) }
    }

    /// Gives the program all its fuel again.
    #[inline]
    pub fn renew_fuel(&self) {
        if let Some(meter) = &self.terms().meter
            && let Some(fuel) = meter.fuel
        {
            meter.left.store(fuel, Relaxed);
            self.tank().set(0);
        }
    }

    /// The fuel that this thread could still burn.
    pub fn fuel_left(&self) -> Option<u64> {
        let meter = self.terms().meter.as_ref().filter(|meter| meter.fuel.is_some())?;
        Some(meter.left.load(Relaxed).saturating_add_signed(self.tank().get()))
    }

    /// Why a poll failed.
    pub(crate) fn failed_poll(&self) -> Stop {
        if let Some(ending) = self.tasks.ending() {
            return ending;
        }
        match self.terms().meter.as_ref().and_then(|meter| meter.fuel) {
            Some(fuel) if self.tank().get() < 0 && !self.is_interrupted() => {
                self.stop_at(Limit::Fuel, format!("out of fuel: the limit is {fuel}"))
            }
            _ => self.stop_at(Limit::Interrupt, INTERRUPTED.into()),
        }
    }

    /// Refuses a buffer outside the heap that would pass the limit on memory by itself.
    pub fn check_room(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if self.terms().max_memory.is_some_and(|limit| bytes > limit) { Err(OutOfMemory) } else { Ok(()) }
    }

    /// Makes a stop for want of memory name the limit, if there is one.
    #[cold]
    pub fn name_limit(&self, stop: Stop) -> Stop {
        let (Some(limit), Stop::Panic(message)) = (self.terms().max_memory, &stop) else { return stop };
        let size =
            [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(|unit| limit.trailing_zeros() >= unit.0);
        let size = size
            .map_or_else(|| format!("{limit} bytes"), |(shift, unit)| format!("{} {unit}", limit >> shift));
        match &**message {
            OUT_OF_MEMORY => self.stop_at(Limit::Memory, format!("{message}: the limit is {size}")),
            STACK_OVERFLOW if limit < stack::MIN_BYTES => {
                self.stop_at(Limit::Memory, format!("{message}: the limit on memory is {size}"))
            }
            _ => stop,
        }
    }

    #[cold]
    fn stop_at(&self, limit: Limit, message: String) -> Stop {
        if let Some(meter) = &self.terms().meter {
            meter.reach(limit);
        }
        Stop::panic(message)
    }
}
