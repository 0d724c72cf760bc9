//! A program's standard output and standard error, either the process's own or captured.

use std::cell::{LazyCell, RefCell};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Arc, Mutex, OnceLock};

use crate::tasks::lock;
use crate::{OutOfMemory, Stop, status_line};

const BUFFER_BYTES: usize = 32 << 10;

pub struct Output {
    captures: bool,
    is_terminal: LazyCell<bool>,
    /// What has not been flushed yet, or everything if it is captured.
    text: RefCell<String>,
    errors: RefCell<String>,
    /// The most that may be captured and not yet taken.
    pub(crate) limit: usize,
    /// Where everything goes instead while there are tasks.
    outlet: RefCell<Option<Arc<Outlet>>>,
}

/// The output of all the threads of a run. It refuses text once the run is ending.
pub(crate) struct Outlet {
    output: Mutex<Output>,
    ending: Arc<OnceLock<Stop>>,
}

impl Output {
    /// The process's streams. Output is buffered, by line on a terminal.
    pub fn standard() -> Output {
        Output {
            captures: false,
            is_terminal: LazyCell::new(|| io::stdout().is_terminal()),
            text: RefCell::default(),
            errors: RefCell::default(),
            limit: usize::MAX,
            outlet: RefCell::default(),
        }
    }

    pub fn captured() -> Output {
        Output { captures: true, ..Output::standard() }
    }

    pub(crate) fn through(outlet: &Arc<Outlet>) -> Output {
        Output { outlet: RefCell::new(Some(outlet.clone())), ..Output::captured() }
    }

    pub(crate) fn share(&self, ending: Arc<OnceLock<Stop>>) -> Arc<Outlet> {
        let output = Output { captures: self.captures, limit: self.limit, ..Output::standard() };
        output.trade_text(self);
        self.outlet.borrow_mut().insert(Arc::new(Outlet { output: Mutex::new(output), ending })).clone()
    }

    pub(crate) fn unshare(&self) {
        self.outlet.take().inspect(|outlet| lock(&outlet.output).trade_text(self));
    }

    fn trade_text(&self, other: &Output) {
        self.text.swap(&other.text);
        self.errors.swap(&other.errors);
    }

    /// `None` unless there are tasks.
    #[inline]
    fn forward(&self, write: impl FnOnce(&Output) -> Result<(), Stop>) -> Option<Result<(), Stop>> {
        let outlet = self.outlet.borrow();
        let Outlet { output, ending } = &**outlet.as_ref()?;
        let output = lock(output);
        Some(ending.get().map_or_else(|| write(&output), |stop| Err(stop.clone())))
    }

    /// No other thread's text can come between the two.
    pub fn write_line(&self, text: &str) -> Result<(), Stop> {
        self.forward(|output| output.write_line(text)).unwrap_or_else(|| {
            self.write_own(text)?;
            self.write_own("\n")
        })
    }

    pub fn write(&self, text: &str) -> Result<(), Stop> {
        self.forward(|output| output.write_own(text)).unwrap_or_else(|| self.write_own(text))
    }

    fn write_own(&self, text: &str) -> Result<(), Stop> {
        if !self.captures && self.text.borrow().len() + text.len() > BUFFER_BYTES {
            self.flush()?;
            if text.len() > BUFFER_BYTES {
                return send(io::stdout(), text);
            }
        }
        self.keep(&self.text, text)?;
        if !self.captures && *self.is_terminal && text.contains('\n') { self.flush() } else { Ok(()) }
    }

    /// Writes to standard error, after whatever was written to standard output before.
    pub fn write_error(&self, text: &str) -> Result<(), Stop> {
        if let Some(written) = self.forward(|output| output.write_error(text)) {
            return written;
        }
        if self.captures {
            return self.keep(&self.errors, text);
        }
        self.flush()?;
        send(io::stderr(), text)
    }

    /// Engines flush when a program ends. An export does so before it waits, as for input.
    pub fn flush(&self) -> Result<(), Stop> {
        if let Some(flushed) = self.forward(Output::flush) {
            return flushed;
        }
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

    fn keep(&self, buffer: &RefCell<String>, text: &str) -> Result<(), Stop> {
        let mut buffer = buffer.borrow_mut();
        if self.captures && buffer.len() + text.len() > self.limit {
            return Err(OutOfMemory.into());
        }
        buffer.try_reserve(text.len()).map_err(|_| OutOfMemory)?;
        buffer.push_str(text);
        Ok(())
    }
}

fn send(mut stream: impl Write, text: &str) -> Result<(), Stop> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Stop::OutputClosed,
        _ => Stop::panic(format!("cannot write the output: {error}")),
    })
}
