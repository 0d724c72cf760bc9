//! Tells someone at a terminal how far a long read has come.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use zyn_plugin::{Context, Stop};

const QUIET_START: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);
/// Input that has brought less is not long, but slow.
const LEAST_BYTES: u64 = 1 << 20;

pub struct Progress {
    name: String,
    size: Option<u64>,
    bytes_taken: Arc<AtomicU64>,
    began: Option<Instant>,
    shown: Option<Instant>,
}

impl Progress {
    pub fn new(name: &str, size: Option<u64>, bytes_taken: Arc<AtomicU64>) -> Progress {
        Progress { name: name.replace(char::is_control, "?"), size, bytes_taken, began: None, shown: None }
    }

    pub fn advance(&mut self, context: &Context) {
        if let Some(text) = self.text_at(Instant::now()) {
            context.output().show_status(&text);
        }
    }

    pub fn finish(&mut self, context: &Context) -> Result<(), Stop> {
        self.shown.take().map_or(Ok(()), |_| context.output().flush())
    }

    /// `None` unless there is news to show.
    fn text_at(&mut self, now: Instant) -> Option<String> {
        let (elapsed, taken) = (now - *self.began.get_or_insert(now), self.bytes_taken.load(Relaxed));
        if elapsed < QUIET_START
            || taken < LEAST_BYTES
            || self.shown.is_some_and(|shown| now - shown < REFRESH)
        {
            return None;
        }
        self.shown = Some(now);
        let name = &self.name;
        Some(match self.size.filter(|&size| size >= taken) {
            Some(size) => {
                let left = elapsed.as_secs_f64() * (size - taken) as f64 / taken as f64;
                let percent = u128::from(taken) * 100 / u128::from(size);
                format!("reading {name}: {percent}% of {} MiB, {} s left", size >> 20, left.ceil() as u64)
            }
            None => format!("reading {name}: {} MiB", taken >> 20),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(size: Option<u64>, taken: u64, moments: &[u64]) -> Vec<Option<String>> {
        let (mut progress, start) = (Progress::new("a.csv", size, Arc::new(taken.into())), Instant::now());
        moments.iter().map(|&ms| progress.text_at(start + Duration::from_millis(ms))).collect()
    }

    #[test]
    fn it_starts_late_and_is_refreshed_seldom() {
        let text = |seconds| Some(format!("reading a.csv: 25% of 40 MiB, {seconds} s left"));
        let shown = texts(Some(40 << 20), 10 << 20, &[0, 999, 1000, 1100, 2000]);
        assert_eq!(shown, [None, None, text(3), None, text(6)]);
    }

    #[test]
    fn a_pipe_shows_its_bytes_unless_it_only_trickles() {
        assert_eq!(texts(None, 3 << 20, &[0, 5000])[1].as_deref(), Some("reading a.csv: 3 MiB"));
        assert_eq!(texts(None, 3000, &[0, 5000])[1], None);
    }
}
