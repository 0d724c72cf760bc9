//! Runs a job in a child process, with bounds on its time and memory.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{io, panic, ptr};

const MEMORY_BYTES: libc::rlim_t = 2 << 30;
/// Statuses that nothing else gives, be it Rust or Valgrind.
const GAVE_FALSE: i32 = 40;
const GAVE_TRUE: i32 = 41;
const PANICKED: i32 = 101;

/// Gives `None` if the time ran out, and for a crash how it came.
/// The process must have only one thread.
pub fn contain(processor_time: Duration, job: impl FnOnce() -> bool) -> Result<Option<bool>, String> {
    // SAFETY: with one thread no lock is held, so the child may do anything.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "{}", io::Error::last_os_error());
    if child == 0 {
        bound(processor_time);
        // The boundary of a plugin would turn a Rust panic into one of the script.
        panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            leave(PANICKED);
        }));
        give(job());
    }
    let mut status = 0;
    // SAFETY: the pointer is to a local.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    let status = ExitStatus::from_raw(status);
    match (status.code(), status.signal()) {
        (Some(code @ (GAVE_FALSE | GAVE_TRUE)), _) => Ok(Some(code == GAVE_TRUE)),
        (_, Some(libc::SIGPROF)) => Ok(None),
        _ => Err(status.to_string()),
    }
}

/// Ends a job with this answer.
pub fn give(answer: bool) -> ! {
    leave(if answer { GAVE_TRUE } else { GAVE_FALSE })
}

fn bound(time: Duration) {
    let it_value = libc::timeval { tv_sec: time.as_secs() as _, tv_usec: time.subsec_micros() as _ };
    let timer = libc::itimerval { it_value, it_interval: it_value };
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the pointers are to locals, or null where that is allowed.
    unsafe {
        assert_eq!(libc::setrlimit(libc::RLIMIT_DATA, &limit(MEMORY_BYTES)), 0);
        assert_eq!(libc::setrlimit(libc::RLIMIT_CORE, &limit(0)), 0);
        assert_eq!(libc::setitimer(libc::ITIMER_PROF, &timer, ptr::null_mut()), 0);
    }
}

/// Ends the child without flushing the buffers that it inherited.
fn leave(status: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}
