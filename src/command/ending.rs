//! Running a loaded program as a process. Built executables do it just as `zyn run` does.

use std::ffi::OsString;
use std::mem::ManuallyDrop;

use zyn_plugin::LoadError;
use zyn_runtime::Engine;

use super::status::{LEAKED, REFUSED, Step, error, tell};

pub fn program_arguments(words: impl Iterator<Item = OsString>) -> Step<Vec<String>> {
    let args = words.map(OsString::into_string).collect::<Result<_, _>>();
    args.map_err(|word| error(REFUSED, format_args!("the argument {word:?} is not valid UTF-8")))
}

/// Gives the exit status.
pub fn run_to_end(loaded: Result<impl Engine, LoadError>, check_leaks: bool) -> Step<u8> {
    let mut engine = ManuallyDrop::new(loaded.map_err(|reason| error(REFUSED, reason))?);
    let outcome = engine.run();
    for panic in &outcome.panics {
        tell(format_args!("{panic}\n"));
    }
    let leaks = if check_leaks { engine.context().count_leaks() } else { 0 };
    if leaks > 0 {
        let objects = if leaks == 1 { "object is" } else { "objects are" };
        tell(format_args!("leak: {leaks} {objects} still live at exit\n"));
        return Err(LEAKED);
    }
    // The system keeps only the low byte of a status.
    Ok(outcome.status as u8)
}
