//! `zyn run`: finds the program and its arguments, and hands them to an engine.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use zyn::{Output, VerifiedModule, Zyn};

use super::arguments::Run;
use super::input;
use super::status::{LEAKED, REFUSED, Step, error, tell};

pub fn run(zyn: &Zyn, request: Run) -> Step<u8> {
    let options = request.compiler.options();
    let mut words = request.code_and_args.into_iter();
    let (module, args) = if let Some(code) = words.next() {
        (input::compile(zyn, "<code>".to_owned(), code, options)?, words.collect())
    } else {
        let mut words = request.file_and_args.into_iter();
        let file = PathBuf::from(words.next().unwrap_or_default());
        let args = words.map(OsString::into_string).collect::<Result<_, _>>();
        let args =
            args.map_err(|word| error(REFUSED, format_args!("the argument {word:?} is not valid UTF-8")))?;
        (input::load(zyn, &file, options)?, args)
    };
    interpret(zyn, &ManuallyDrop::new(module), args, request.check_leaks)
}

fn interpret(zyn: &Zyn, module: &VerifiedModule, args: Vec<String>, check_leaks: bool) -> Step<u8> {
    let vm = zyn.load(module, args, Output::standard()).map_err(|reason| error(REFUSED, reason))?;
    let mut vm = ManuallyDrop::new(vm);
    let outcome = vm.run();
    for panic in &outcome.panics {
        tell(format_args!("{panic}\n"));
    }
    let leaks = if check_leaks { vm.count_leaks() } else { 0 };
    if leaks > 0 {
        let objects = if leaks == 1 { "object is" } else { "objects are" };
        tell(format_args!("leak: {leaks} {objects} still live at exit\n"));
        return Err(LEAKED);
    }
    // The system keeps only the low byte of a status.
    Ok(outcome.status as u8)
}
