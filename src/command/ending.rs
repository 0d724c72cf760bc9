//! Running a loaded program as a process. Built executables do it just as `zyn run` does.

use std::ffi::OsString;
use std::fmt::Display;
use std::mem::ManuallyDrop;

use zyn_plugin::LoadError;
use zyn_runtime::{Context, Engine};

use super::status::{FAILED, REFUSED, Step, error, tell};

pub fn program_arguments(words: impl Iterator<Item = OsString>) -> Step<Vec<String>> {
    let args = words.map(OsString::into_string).collect::<Result<_, _>>();
    args.map_err(|word| error(REFUSED, format_args!("the argument {word:?} is not valid UTF-8")))
}

/// What is done around a run.
pub trait Observer {
    fn before(&self, _context: &mut Context) {}

    fn after(&self, _context: &mut Context) -> Step<()> {
        Ok(())
    }
}

impl Observer for () {}

/// Gives the exit status.
pub fn run_to_end(loaded: Result<impl Engine, LoadError>, observer: &impl Observer) -> Step<u8> {
    let mut engine = ManuallyDrop::new(loaded.map_err(|reason| error(REFUSED, reason))?);
    observer.before(engine.context());
    let outcome = engine.run();
    for panic in &outcome.panics {
        tell(format_args!("{panic}\n"));
    }
    observer.after(engine.context())?;
    // The system keeps only the low byte of a status.
    Ok(outcome.status as u8)
}

pub fn cannot_start(reason: impl Display) -> u8 {
    error(REFUSED, format_args!("cannot start the program: {reason}"))
}

/// Reports the plugins that failed to unload, and gives the exit status.
pub fn after_unloading(status: u8, failures: Vec<impl Display>) -> u8 {
    failures.into_iter().fold(status, |status, failure| error(status.max(FAILED), failure))
}
