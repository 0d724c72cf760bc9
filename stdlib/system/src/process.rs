//! The capability `process`: running other programs.

use std::io::{self, ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread;

use zyn_plugin::{Array, Context, Stop, export};

use crate::failure::attempt;

/// The status, and what was written to standard output and standard error.
type Ending = (i64, String, String);

fn words<'a>(array: &'a Array<String>) -> Result<Vec<&'a str>, Stop> {
    (0..array.len()).map(|at| array.str_at(at, 0)).collect()
}

/// Options are words, a name before its values, so that a new one changes no signature that a bundle imports.
#[export(module = "os", needs = "process")]
fn run_command(
    context: &Context,
    command: &Array<String>,
    options: &Array<String>,
) -> Result<Result<(i64, String, String), String>, Stop> {
    let (words, options) = (words(command)?, words(options)?);
    let [program, arguments @ ..] = &words[..] else {
        return Ok(Err("cannot run an empty command: its first word is the program".to_owned()));
    };
    // What the script has printed comes before what the program prints.
    context.output().flush()?;
    Ok(context.blocking(|| attempt("run", program, || run(program, arguments, &options))))
}

fn run(program: &str, arguments: &[&str], mut options: &[&str]) -> io::Result<Ending> {
    let mut command = Command::new(program);
    command.args(arguments);
    let (mut input, mut captures) = ("", true);
    while !options.is_empty() {
        options = match options {
            ["input", text, rest @ ..] => {
                input = text;
                rest
            }
            ["capture", answer, rest @ ..] => {
                captures = *answer == "true";
                rest
            }
            ["dir", path, rest @ ..] if Path::new(path).is_dir() => {
                command.current_dir(path);
                rest
            }
            ["dir", path, ..] => return Err(io::Error::other(format!("there is no directory `{path}`"))),
            ["env", name, value, rest @ ..] if !name.is_empty() && !name.contains('=') => {
                command.env(name, value);
                rest
            }
            ["env", name, ..] => return Err(io::Error::other(format!("{name:?} cannot name a variable"))),
            _ => return Err(io::Error::other(format!("there is no option `{}`", options[0]))),
        };
    }
    if captures {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    }
    if !input.is_empty() {
        command.stdin(Stdio::piped());
    }
    let Output { status, stdout, stderr } = converse(&mut command, input).map_err(|error| {
        let hint = if program.contains(' ') { "; give each argument as a word of its own" } else { "" };
        let is_missing = error.kind() == ErrorKind::NotFound;
        if is_missing { io::Error::other(format!("there is no such program{hint}")) } else { error }
    })?;
    let status = status.code().or(status.signal().map(|signal| -signal)).unwrap_or(-1);
    let text = |bytes| {
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
    };
    Ok((status.into(), text(stdout), text(stderr)))
}

/// The input has a thread of its own, because the program may fill its output before it reads on.
fn converse(command: &mut Command, input: &str) -> io::Result<Output> {
    let mut child = command.spawn()?;
    thread::scope(|scope| {
        if let Some(mut pipe) = child.stdin.take() {
            // A program need not read all of its input.
            thread::Builder::new().spawn_scoped(scope, move || _ = pipe.write_all(input.as_bytes()))?;
        }
        child.wait_with_output()
    })
}
