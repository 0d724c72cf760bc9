//! One line at the foot of a terminal, on standard error, that shows progress and gives way to any output.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// There is one terminal however many programs run, so this belongs to the process.
static IS_SHOWN: AtomicBool = AtomicBool::new(false);

const ERASE_LINE: &str = "\r\x1b[K";

/// Wrapping is off while it is written, so that a narrow terminal cuts it and one erasure removes it.
pub(crate) fn show(text: &str) {
    IS_SHOWN.store(true, Relaxed);
    _ = io::stderr().write_all(format!("{ERASE_LINE}\x1b[?7l{text}\x1b[?7h").as_bytes());
}

pub(crate) fn erase() {
    // Every call from a host comes here, so the usual case only reads.
    if IS_SHOWN.load(Relaxed) && IS_SHOWN.swap(false, Relaxed) {
        _ = io::stderr().write_all(ERASE_LINE.as_bytes());
    }
}
