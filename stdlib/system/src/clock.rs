//! The monotonic clock.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use zyn_plugin::{Context, Stop, export};

/// Nanoseconds since the first call.
#[export(on = "Instant")]
fn ticks() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as i64
}

#[export(module = "time")]
fn pause(context: &Context, nanos: i64) -> Result<(), Stop> {
    context.sleep(Duration::from_nanos(nanos.max(0) as u64))
}
