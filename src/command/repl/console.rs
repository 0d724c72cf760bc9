//! Standard input, which entries and the scripts in them take from in turns, a line at a time.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use zyn_runtime::INTERRUPTED;
use zyn_runtime::console::{self, Console, GLANCE};

static INPUT: Mutex<Input> =
    Mutex::new(Input { unread: VecDeque::new(), has_ended: false, is_withheld: false });

pub struct Input {
    pub unread: VecDeque<u8>,
    pub has_ended: bool,
    /// A script that reads it is interrupted.
    pub is_withheld: bool,
}

pub fn input() -> MutexGuard<'static, Input> {
    INPUT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Input {
    /// Adds what arrives within the time. False if nothing did, and the input has not ended.
    pub fn fill(&mut self, patience: PollTimeout) -> io::Result<bool> {
        let stdin = io::stdin();
        match poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], patience) {
            Ok(0) | Err(Errno::EINTR) => return Ok(false),
            outcome => outcome?,
        };
        let mut buffer = [0; 8 << 10];
        let count = nix::unistd::read(&stdin, &mut buffer)?;
        self.unread.extend(&buffer[..count]);
        self.has_ended = count == 0;
        Ok(true)
    }
}

/// Whether standard output is a pipe that has lost its reader.
pub fn is_output_closed() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
    poll(&mut watched, PollTimeout::ZERO).is_ok_and(|events| events > 0)
        && watched[0].revents().is_some_and(|events| events.contains(PollFlags::POLLERR))
}

struct Shared {
    interrupt: Arc<AtomicBool>,
}

pub fn install(interrupt: Arc<AtomicBool>) {
    console::install(Box::leak(Box::new(Shared { interrupt })));
}

impl Console for Shared {
    fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Ordering::Relaxed)
    }

    fn read(&self, buffer: &mut [u8]) -> Option<io::Result<usize>> {
        let mut input = input();
        if input.is_withheld {
            return Some(Err(io::Error::other(INTERRUPTED)));
        }
        if input.unread.is_empty() {
            match input.fill(PollTimeout::try_from(GLANCE).unwrap_or(PollTimeout::MAX)) {
                Ok(has_arrived) => has_arrived.then_some(())?,
                Err(error) => return Some(Err(error)),
            }
        }
        let line = input.unread.iter().take(buffer.len()).position(|&byte| byte == b'\n');
        let length = line.map_or(buffer.len(), |end| end + 1);
        Some(input.unread.read(&mut buffer[..length]))
    }
}
