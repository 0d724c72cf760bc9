//! A program's dealings with its process: output, arguments and exit.

use zyn_plugin::{Context, Stop, export};

#[export]
fn print_line(context: &Context, text: &str) -> Result<(), Stop> {
    context.output().write_line(text)
}

/// Standard error has no buffer, and one write keeps the line whole.
#[export]
fn eprint_line(context: &Context, text: &str) -> Result<(), Stop> {
    context.output().write_error(&[text, "\n"].concat())
}

/// Writes `text` to standard output, without ending the line.
#[export(module = "io")]
pub fn write(context: &Context, text: &str) -> Result<(), Stop> {
    context.output().write(text)
}

/// Sends what standard output has buffered.
#[export(module = "io")]
pub fn flush(context: &Context) -> Result<(), Stop> {
    context.output().flush()
}

/// The program's arguments, without the script's name; empty if there are none.
#[export(module = "os")]
pub fn args(context: &Context) -> impl Iterator<Item = &str> {
    context.args().iter().map(String::as_str)
}

/// Ends the program at once with `status`. Output is flushed, and no destructor runs.
#[export(module = "os")]
pub fn exit(status: i64) -> Stop {
    Stop::Exit(status)
}
