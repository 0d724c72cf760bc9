//! The `logic` module away from a processor. Compiling to mlog turns each call into its instruction.

use std::time::Duration;

use zyn_plugin::{Context, Stop, export};

/// Shows what has been printed on a message block, and empties the text buffer. Elsewhere it flushes
/// standard output.
#[export(module = "logic")]
pub fn flush(context: &Context, block: &str) -> Result<(), Stop> {
    _ = block;
    context.output().flush()
}

/// Reads a property of a linked block: `logic.sensor("container1", "@copper")`.
#[export(module = "logic")]
pub fn sensor(block: &str, property: &str) -> f64 {
    _ = (block, property);
    0.0
}

#[export]
fn logic_control(block: &str, setting: &str, value: f64) {
    _ = (block, setting, value);
}

/// Pauses for `seconds`.
#[export(module = "logic")]
pub fn wait(context: &Context, seconds: f64) -> Result<(), Stop> {
    context.sleep(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
}

/// Runs one mlog instruction. The values in an f-string are its operands: `logic.raw(f"op rand r {limit}")`.
#[export(module = "logic")]
pub fn raw(line: &str) {
    _ = line;
}

/// Reads an mlog variable, such as `@time` or one that `logic.raw` has set.
#[export(module = "logic")]
pub fn get(name: &str) -> f64 {
    _ = name;
    0.0
}
