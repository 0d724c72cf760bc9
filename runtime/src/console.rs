//! Waiting for input in a process that shares its standard input with the script, as a REPL does.
//!
//! Standard input and signals belong to the whole process, and so does this.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::INTERRUPTED;

/// How long an interrupt may go unnoticed.
pub const GLANCE: Duration = Duration::from_millis(50);

pub trait Console: Sync {
    /// Whether the script is to stop. Asking clears it.
    fn take_interrupt(&self) -> bool;
    /// Takes no more than a line, and gives `None` if nothing arrives within a [`GLANCE`].
    fn read(&self, buffer: &mut [u8]) -> Option<io::Result<usize>>;
}

static CONSOLE: OnceLock<&'static dyn Console> = OnceLock::new();
static LIVE_READERS: AtomicUsize = AtomicUsize::new(0);

/// Only the first call counts.
pub fn install(console: &'static dyn Console) {
    _ = CONSOLE.set(console);
}

fn check(console: &dyn Console) -> io::Result<()> {
    if console.take_interrupt() { Err(io::Error::other(INTERRUPTED)) } else { Ok(()) }
}

/// Fails with the message [`INTERRUPTED`] if the console cuts it short.
pub fn sleep(duration: Duration) -> io::Result<()> {
    let Some(&console) = CONSOLE.get() else {
        std::thread::sleep(duration);
        return Ok(());
    };
    let start = Instant::now();
    while let Some(left) = duration.checked_sub(start.elapsed()) {
        std::thread::sleep(left.min(GLANCE));
        check(console)?;
    }
    Ok(())
}

/// Standard input. A read fails as [`sleep`] does.
pub struct Stdin;

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(&console) = CONSOLE.get() else { return io::stdin().read(buffer) };
        loop {
            check(console)?;
            if let Some(outcome) = console.read(buffer) {
                return outcome;
            }
        }
    }
}

/// Held by each stream's source that can keep its reader waiting.
pub struct LiveReader(());

impl LiveReader {
    pub fn count_in() -> LiveReader {
        LIVE_READERS.fetch_add(1, Ordering::Relaxed);
        LiveReader(())
    }

    pub fn any_is_open() -> bool {
        LIVE_READERS.load(Ordering::Relaxed) > 0
    }
}

impl Drop for LiveReader {
    fn drop(&mut self) {
        LIVE_READERS.fetch_sub(1, Ordering::Relaxed);
    }
}
