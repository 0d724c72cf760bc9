//! Reads a large file on a second thread, a few batches ahead of the script.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::batch::Batch;
use super::rows::Batches;

const QUEUED_BATCHES: usize = 4;

struct Ahead {
    /// `None` only while it is dropped.
    running: Option<(Receiver<Batch>, JoinHandle<()>)>,
}

/// Without a second processor or a thread to be had, `source` goes on in this one.
pub fn read_ahead(source: Box<dyn Batches>) -> Box<dyn Batches> {
    if thread::available_parallelism().is_ok_and(|processors| processors.get() < 2) {
        return source;
    }
    let (source, (sender, batches)) = (Arc::new(Mutex::new(source)), mpsc::sync_channel(QUEUED_BATCHES));
    let mut shared = Shared(source.clone());
    let work = move || {
        loop {
            let batch = shared.next();
            if batch.is_last | sender.send(batch).is_err() {
                break;
            }
        }
    };
    match thread::Builder::new().spawn(work) {
        Ok(worker) => Box::new(Ahead { running: Some((batches, worker)) }),
        Err(_) => Box::new(Shared(source)),
    }
}

/// A thread that fails to start drops what it was given, so the source is only lent to it.
struct Shared(Arc<Mutex<Box<dyn Batches>>>);

impl Batches for Shared {
    fn next(&mut self) -> Batch {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).next()
    }
}

impl Batches for Ahead {
    fn next(&mut self) -> Batch {
        let received = self.running.as_ref().and_then(|(batches, _)| batches.recv().ok());
        received.unwrap_or_else(|| Batch::last(Some("the thread that was reading has failed".to_owned())))
    }
}

/// Waits for the thread, so that the file is closed when its stream is gone.
impl Drop for Ahead {
    fn drop(&mut self) {
        if let Some((batches, worker)) = self.running.take() {
            drop(batches);
            _ = worker.join();
        }
    }
}
