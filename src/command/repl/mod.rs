//! The REPL. `terminal` and `pipe` gather entries, and a [`Repl`] answers them.
//!
//! A value is shown by entering a little generated code, which calls the functions of `show.zyn`.

mod commands;
mod completion;
mod console;
mod editing;
mod layout;
mod pipe;
mod preview;
mod show;
mod terminal;

use std::io::{self, IsTerminal};
use std::time::Duration;

use zyn::{Diagnostic, Ending, EntryOptions, Options, Output, Session, Stop, Value, Zyn};

use super::status::{FAILED, INTERNAL_ERROR, Step, error, tell};
use layout::Window;

zyn_plugin::plugin! {
    pub static REPL = {
        name: "repl",
        version: env!("CARGO_PKG_VERSION"),
        units: { "repl": ["src/command/repl/show.zyn"] },
    }
}

/// The file name of generated entries.
const GENERATED: &str = "<repl>";
const INTERNAL: EntryOptions = EntryOptions { is_internal: true, all_mutable: false, is_trial: false };

/// Its methods fail with the status that the process is to end with.
struct Repl<'z> {
    session: Session<'z>,
    /// If values are shown to a person.
    window: Option<Window>,
    entries: usize,
    /// The entries that ran to their end, for `:save`.
    accepted: Vec<String>,
    /// Whether `_` is the value of the latest entry.
    has_fresh_value: bool,
}

pub fn run(zyn: &Zyn, options: Options) -> Step<u8> {
    let session = zyn.session(options, Output::standard());
    console::install(session.interrupt());
    let repl = Repl { session, window: None, entries: 0, accepted: Vec::new(), has_fresh_value: false };
    if io::stdin().is_terminal() { terminal::converse(repl) } else { pipe::converse(repl) }.map(|()| 0)
}

impl Repl<'_> {
    fn answer(&mut self, text: &str) -> Step<()> {
        let trimmed = text.trim();
        match trimmed.strip_prefix(':') {
            Some(command) => self.command(command),
            None if trimmed.is_empty() => Ok(()),
            None if self.is_habit(trimmed) => self.command(trimmed.trim_end_matches("()")),
            None if self.has_fresh_value && trimmed.starts_with('.') && !trimmed.starts_with("..") => {
                self.evaluate(&format!("_{trimmed}"))
            }
            None => self.evaluate(text),
        }
    }

    /// What people type in other shells, unless it has a meaning here.
    fn is_habit(&mut self, text: &str) -> bool {
        ["exit", "quit", "help"].contains(&text.trim_end_matches("()"))
            && self.session.type_of(GENERATED, text).is_err()
    }

    fn next_name(&mut self) -> String {
        self.entries += 1;
        format!("<entry {}>", self.entries)
    }

    fn evaluate(&mut self, text: &str) -> Step<()> {
        let name = self.next_name();
        let (ending, _) = self.enter(&name, text);
        self.conclude(ending).map(drop)
    }

    /// Runs the user's code, and tells how long that took without compiling.
    fn enter(&mut self, name: &str, text: &str) -> (Ending, Duration) {
        let (_, ending, running) = self.session.enter_reporting(name, text, EntryOptions::default(), report);
        if matches!(ending, Ending::Done(_)) {
            self.accepted.push(text.to_owned());
        }
        (ending, running)
    }

    /// Shows an entry's value, or why it has none. Tells whether it ran to its end.
    fn conclude(&mut self, ending: Ending) -> Step<bool> {
        self.start_line()?;
        self.has_fresh_value = false;
        let is_done = matches!(ending, Ending::Done(_));
        if let Some(value) = self.settle(ending)? {
            self.show(&value)?;
        }
        Ok(is_done)
    }

    /// Reports a failure.
    fn settle(&mut self, ending: Ending) -> Step<Option<Value>> {
        match ending {
            Ending::Done(value) => return Ok(value),
            Ending::Rejected => return Ok(None),
            // The system keeps only the low byte of a status.
            Ending::Exited(status) => return Err(status as u8),
            Ending::Broken(fault) => {
                return Err(error(INTERNAL_ERROR, format_args!("internal error: {fault}")));
            }
            Ending::Interrupted => tell("interrupted\n"),
            Ending::Panicked(panics) => {
                for mut panic in panics {
                    panic.trace.innermost.retain(|frame| frame.file != GENERATED);
                    panic.trace.outermost.retain(|frame| frame.file != GENERATED);
                    tell(format_args!("{panic}\n"));
                }
            }
        }
        // It also drops the variables of the failed entry. A destructor that fails is not tried again.
        if let Ending::Exited(status) = self.generate("show_forget();", INTERNAL) {
            return Err(status as u8);
        }
        Ok(None)
    }

    fn generate(&mut self, code: &str, options: EntryOptions) -> Ending {
        let entered = self.session.enter_with(GENERATED, code, options);
        if matches!(entered.ending, Ending::Rejected) {
            self.report(&entered.diagnostics);
        }
        entered.ending
    }

    fn release(&mut self, value: &Value) -> Step<()> {
        let ending = self.session.release(value);
        self.settle(ending).map(drop)
    }

    /// Runs the destructors of the globals.
    fn finish(&mut self) -> Step<()> {
        let ending = self.session.finish();
        self.settle(ending).map(drop)
    }

    fn report(&self, diagnostics: &[Diagnostic]) {
        report(&self.session, diagnostics);
    }

    /// Keeps the prompt from overwriting output that did not end its line. A line's worth of spaces wraps
    /// only if the cursor has left the margin.
    fn start_line(&self) -> Step<()> {
        self.window.map_or(Ok(()), |window| write(&format!("{:1$}\r", "", window.width)))
    }
}

fn report(session: &Session, diagnostics: &[Diagnostic]) {
    if !diagnostics.is_empty() {
        tell(session.render(diagnostics, super::input::has_colour(&io::stderr())));
    }
}

/// A closed output ends the session quietly.
fn write(text: &str) -> Step<()> {
    let output = Output::standard();
    output.write(text).and_then(|()| output.flush()).map_err(|stop| match stop {
        Stop::Panic(reason) => error(FAILED, reason),
        _ => 0,
    })
}

fn write_line(text: &str) -> Step<()> {
    write(&format!("{}\n", text.trim_end_matches('\n')))
}
