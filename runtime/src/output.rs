//! A program's standard output and standard error, either the process's own or captured.

use std::cell::{LazyCell, RefCell};
use std::io::{self, ErrorKind, IsTerminal, Write};

use crate::{OutOfMemory, Stop, status_line};

const BUFFER_BYTES: usize = 32 << 10;

pub struct Output {
    captures: bool,
    is_terminal: LazyCell<bool>,
    /// What has not been flushed yet, or everything if it is captured.
    text: RefCell<String>,
    errors: RefCell<String>,
}

impl Output {
    /// The process's streams. Output is buffered, by line on a terminal.
    pub fn standard() -> Output {
        Output {
            captures: false,
            is_terminal: LazyCell::new(|| io::stdout().is_terminal()),
            text: RefCell::default(),
            errors: RefCell::default(),
        }
    }

    pub fn captured() -> Output {
        Output { captures: true, ..Output::standard() }
    }

    pub fn write(&self, text: &str) -> Result<(), Stop> {
        if !self.captures && self.text.borrow().len() + text.len() > BUFFER_BYTES {
            self.flush()?;
            if text.len() > BUFFER_BYTES {
                return send(io::stdout(), text);
            }
        }
        keep(&self.text, text)?;
        if !self.captures && *self.is_terminal && text.contains('\n') { self.flush() } else { Ok(()) }
    }

    /// Writes to standard error, after whatever was written to standard output before.
    pub fn write_error(&self, text: &str) -> Result<(), Stop> {
        if self.captures {
            return keep(&self.errors, text);
        }
        self.flush()?;
        send(io::stderr(), text)
    }

    /// Engines flush when a program ends. An export does so before it waits, as for input.
    pub fn flush(&self) -> Result<(), Stop> {
        status_line::erase();
        let mut text = self.text.borrow_mut();
        if self.captures || text.is_empty() {
            return Ok(());
        }
        let sent = send(io::stdout(), &text);
        text.clear();
        sent
    }

    /// Shows a line of progress until the next flush, if standard error is a terminal.
    pub fn show_status(&self, text: &str) {
        if !self.captures && io::stderr().is_terminal() {
            status_line::show(text);
        }
    }

    /// Takes the captured standard output.
    pub fn take(&self) -> String {
        self.text.take()
    }

    /// Takes the captured standard error.
    pub fn take_errors(&self) -> String {
        self.errors.take()
    }
}

fn keep(buffer: &RefCell<String>, text: &str) -> Result<(), Stop> {
    let mut buffer = buffer.borrow_mut();
    buffer.try_reserve(text.len()).map_err(|_| OutOfMemory)?;
    buffer.push_str(text);
    Ok(())
}

fn send(mut stream: impl Write, text: &str) -> Result<(), Stop> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Stop::OutputClosed,
        _ => Stop::panic(format!("cannot write the output: {error}")),
    })
}
