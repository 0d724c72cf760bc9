//! What each command does. The process ends right after one, so nothing large is dropped.

mod arguments;

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

pub use arguments::parse;
use arguments::{COMMANDS, Command, Run};
use zyn::{Failure, Options, Output, VerifiedModule, Zyn};

const FAILED: u8 = 1;
/// A compile error, a file that cannot be read, or bad usage.
const REFUSED: u8 = 2;
const LEAKED: u8 = 3;
/// `EX_SOFTWARE` of sysexits.h.
const INTERNAL_ERROR: u8 = 70;

/// An error is an exit status whose cause has been printed.
type Step<T> = Result<T, u8>;

/// Gives the exit status.
pub fn execute(command: Command) -> u8 {
    let zyn = ManuallyDrop::new(Zyn::new());
    let outcome = match command {
        Command::Run(request) => run(&zyn, request),
        Command::Check { files, compiler } => {
            let statuses = files.iter().filter_map(|file| compile_file(&zyn, file, compiler.options()).err());
            Ok(statuses.max().unwrap_or(0))
        }
        Command::Dis { file, compiler } => {
            compile_file(&zyn, &file, compiler.options()).and_then(|module| print(&zyn::disassemble(&module)))
        }
    };
    outcome.unwrap_or_else(|status| status)
}

fn run(zyn: &Zyn, request: Run) -> Step<u8> {
    let options = request.compiler.options();
    let mut words = request.code_and_args.into_iter();
    let (module, args) = if let Some(code) = words.next() {
        (compile(zyn, "<code>".to_owned(), code, options)?, words.collect())
    } else {
        let mut words = request.file_and_args.into_iter();
        let file = PathBuf::from(words.next().unwrap_or_default());
        let args = words.map(OsString::into_string).collect::<Result<_, _>>();
        let args =
            args.map_err(|word| error(REFUSED, format_args!("the argument {word:?} is not valid UTF-8")))?;
        (compile_file(zyn, &file, options)?, args)
    };
    let module = ManuallyDrop::new(module);
    let vm = zyn.load(&module, args, Output::standard()).map_err(|reason| error(REFUSED, reason))?;
    let mut vm = ManuallyDrop::new(vm);
    let outcome = vm.run();
    for panic in &outcome.panics {
        tell(format_args!("{panic}\n"));
    }
    let leaks = if request.check_leaks { vm.count_leaks() } else { 0 };
    if leaks > 0 {
        let objects = if leaks == 1 { "object is" } else { "objects are" };
        tell(format_args!("leak: {leaks} {objects} still live at exit\n"));
        return Err(LEAKED);
    }
    // The system keeps only the low byte of a status.
    Ok(outcome.status as u8)
}

fn compile_file(zyn: &Zyn, file: &Path, options: Options) -> Step<VerifiedModule> {
    let text = zyn::read_source(file).map_err(|reason| unreadable(file, &reason))?;
    compile(zyn, file.to_string_lossy().into_owned(), text, options)
}

fn compile(zyn: &Zyn, name: String, text: String, options: Options) -> Step<VerifiedModule> {
    let (module, report) = zyn.compile(name, text, options);
    let report = ManuallyDrop::new(report);
    if !report.diagnostics.is_empty() {
        let colour =
            io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        tell(report.render(colour));
    }
    module.map_err(|failure| match failure {
        Failure::Rejected => REFUSED,
        Failure::Internal(_) => error(INTERNAL_ERROR, failure),
    })
}

fn unreadable(file: &Path, reason: &io::Error) -> u8 {
    let reason = match reason.kind() {
        ErrorKind::NotFound => {
            let with_extension = file.with_added_extension("zyn");
            let meant = if with_extension.is_file() {
                Some(with_extension.display().to_string())
            } else {
                zyn_compiler::nearest(&file.to_string_lossy(), COMMANDS)
                    .map(|command| format!("zyn {command}"))
            };
            let hint = meant.map(|meant| format!("\n  = help: did you mean `{meant}`?"));
            format!("there is no such file{}", hint.unwrap_or_default())
        }
        ErrorKind::IsADirectory => "it is a directory".to_owned(),
        _ => reason.to_string(),
    };
    error(REFUSED, format_args!("cannot read `{}`: {reason}", file.display()))
}

fn print(text: &str) -> Step<u8> {
    let mut stdout = io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(reason) if reason.kind() != ErrorKind::BrokenPipe => {
            Err(error(FAILED, format_args!("cannot write the output: {reason}")))
        }
        _ => Ok(0),
    }
}

fn error(status: u8, message: impl Display) -> u8 {
    tell(format_args!("error: {message}\n"));
    status
}

/// Writes to standard error. If that fails there is nowhere left to say so.
fn tell(message: impl Display) {
    _ = io::stderr().write_all(message.to_string().as_bytes());
}
