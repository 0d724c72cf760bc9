//! Zyn inside a Rust program, and the limits that bind it there and on the command line.

mod builder;
mod calls;
mod closures;
mod flags;
mod limits;
mod permissions;

use zyn::{Arguments, Error, Instance, Output, ScriptValue, Zyn};

fn instance(zyn: &Zyn, text: &str) -> Instance {
    let script = zyn.compile_script("test.zyn", text).unwrap_or_else(|error| panic!("{error}"));
    zyn.instantiate(&script, Output::captured()).unwrap()
}

fn call<P: Arguments, R: ScriptValue>(
    instance: &mut Instance,
    name: &str,
    arguments: P::Lent<'_>,
) -> Result<R, Error> {
    instance.function::<P, R>(name)?.call(instance, arguments)
}

/// What the top-level code prints, or the text of its error.
fn run(zyn: &Zyn, text: &str) -> Result<String, String> {
    let run = || {
        let mut instance = zyn.instantiate(&zyn.compile_script("test.zyn", text)?, Output::captured())?;
        instance.run().map(|_| instance.output().take())
    };
    run().map_err(|error| error.to_string())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, impl ToString + std::fmt::Debug>, wanted: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(wanted), "{message}");
}
