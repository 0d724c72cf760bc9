//! Reads a large file on a second thread, a few batches ahead of the script.

use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use super::batch::Batch;
use super::rows::Batches;

const QUEUED_BATCHES: usize = 4;

struct Ahead {
    /// `None` only while it is dropped.
    running: Option<(Receiver<Batch>, JoinHandle<()>)>,
}

/// Gives `source` back if there is no second processor or no thread to be had.
pub fn read_ahead(source: Box<dyn Batches>) -> Box<dyn Batches> {
    if thread::available_parallelism().is_ok_and(|processors| processors.get() < 2) {
        return source;
    }
    let (handover, handed) = mpsc::sync_channel::<Box<dyn Batches>>(1);
    let (sender, batches) = mpsc::sync_channel(QUEUED_BATCHES);
    let work = move || {
        let Ok(mut source) = handed.recv() else { return };
        loop {
            let batch = source.next();
            if batch.is_last | sender.send(batch).is_err() {
                break;
            }
        }
    };
    let Ok(worker) = thread::Builder::new().spawn(work) else { return source };
    match handover.send(source) {
        Ok(()) => Box::new(Ahead { running: Some((batches, worker)) }),
        Err(unsent) => unsent.0,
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
