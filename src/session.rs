//! Compiles and runs a program an entry at a time.
//!
//! ```
//! use zyn::{Ending, Options, Output, Zyn};
//!
//! let zyn = Zyn::new();
//! let mut session = zyn.session(Options::default(), Output::captured());
//! session.enter("first", "let mut xs = [1]");
//! assert!(matches!(session.enter("second", "xs.push(2); let n = xs[9]").ending, Ending::Panicked(_)));
//! session.enter("third", "print(xs)");
//! assert_eq!(session.replace_output(Output::captured()).take(), "[1, 2]\n");
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use zyn_compiler::{Checked, Diagnostic, EntryOptions, FINISHED, Options, Program, Ty, Value};
use zyn_loader::Reloaded;
use zyn_runtime::{INTERRUPTED, Output, Panic};

use crate::Zyn;

pub struct Session<'z> {
    zyn: &'z Zyn,
    options: Options,
    compiler: zyn_compiler::Session<'z>,
    vm: zyn_vm::Session,
}

pub struct Entered {
    /// Errors and warnings, which [`Session::render`] shows.
    pub diagnostics: Vec<Diagnostic>,
    pub ending: Ending,
}

/// Only an entry that is `Done` leaves its names. Any that ran leaves its changes to older variables.
#[derive(Debug)]
pub enum Ending {
    /// Later entries can name the value of its last expression as [`crate::VALUE`], until it is released.
    Done(Option<Value>),
    Rejected,
    Panicked(Vec<Panic>),
    Interrupted,
    /// By `os.exit`, or with 0 by a closed output.
    Exited(i64),
    /// A fault in Zyn. The session cannot go on.
    Broken(String),
}

impl Zyn {
    pub fn session(&self, options: Options, output: Output) -> Session<'_> {
        Session {
            zyn: self,
            options,
            compiler: zyn_compiler::Session::new(self, self, options),
            vm: zyn_vm::Session::new(output, self.terms()),
        }
    }
}

impl<'z> Session<'z> {
    /// Compiles `text` as the file `name`, and runs it.
    pub fn enter(&mut self, name: &str, text: &str) -> Entered {
        self.enter_with(name, text, EntryOptions::default())
    }

    pub fn enter_with(&mut self, name: &str, text: &str, options: EntryOptions) -> Entered {
        let (diagnostics, ending, _) = self.enter_reporting(name, text, options, |_, _| {});
        Entered { diagnostics, ending }
    }

    /// Hands the diagnostics to `report` before anything runs, and also tells how long the run took.
    pub fn enter_reporting(
        &mut self,
        name: &str,
        text: &str,
        options: EntryOptions,
        report: impl FnOnce(&Self, &[Diagnostic]),
    ) -> (Vec<Diagnostic>, Ending, Duration) {
        self.vm.interrupt().store(false, Ordering::Relaxed);
        let (compiled, diagnostics) = self.compiler.compile(name, text, options, self.base());
        report(self, &diagnostics);
        let Some(compiled) = compiled else { return (diagnostics, Ending::Rejected, Duration::ZERO) };
        if options.is_trial {
            return (diagnostics, Ending::Done(None), Duration::ZERO);
        }
        if let Err(fault) = self.vm.append(compiled.addition, &self.zyn.registry) {
            return (diagnostics, Ending::Broken(fault), Duration::ZERO);
        }
        let start = Instant::now();
        // An empty entry only drops, which a copy of a global would put off.
        let outcome = if text.is_empty() { self.vm.run_drops() } else { self.vm.run(&compiled.lent) };
        let running = start.elapsed();
        let ending = match outcome.panics.first() {
            None if outcome.status == FINISHED => Ending::Done(self.compiler.accept()),
            None => Ending::Exited(outcome.status),
            Some(first) if first.message == INTERRUPTED => Ending::Interrupted,
            Some(_) => Ending::Panicked(outcome.panics),
        };
        if !matches!(ending, Ending::Done(_)) {
            self.compiler.withdraw();
        }
        if matches!(ending, Ending::Done(_)) && self.vm.has_doomed() {
            let later = self.enter("", "").ending;
            if !matches!(later, Ending::Done(_)) {
                return (diagnostics, later, running);
            }
        }
        (diagnostics, ending, running)
    }

    fn base(&self) -> zyn_bytecode::Extent {
        self.vm.module().map(|module| module.extent()).unwrap_or_default()
    }

    /// The bytecode of an entry and of all that it calls, without running it.
    pub fn disassemble(&mut self, name: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
        let trial = EntryOptions { is_trial: true, ..EntryOptions::default() };
        let (compiled, diagnostics) =
            self.compiler.compile(name, text, trial, zyn_bytecode::Extent::default());
        let module = compiled.ok_or(diagnostics)?.addition.tables;
        let listing = zyn_bytecode::disassemble(&module);
        Ok(listing.split_once("\n\n").map_or(listing.clone(), |(_tables, functions)| functions.to_owned()))
    }

    /// Drops a value that has been shown, which may run destructors.
    pub fn release(&mut self, value: &Value) -> Ending {
        self.compiler.retire(value);
        self.run_destructors()
    }

    /// Keeps a value for later entries as `_`, in place of the one before.
    pub fn remember(&mut self, value: Option<&Value>) {
        self.compiler.remember(value);
    }

    /// The type of an entry's last expression, without running it.
    #[doc(hidden)]
    pub fn type_of(&mut self, name: &str, text: &str) -> Result<Ty, Vec<Diagnostic>> {
        self.compiler.type_of(name, text)
    }

    /// Forgets every name and value, and runs no destructor.
    pub fn reset(&mut self) {
        self.compiler = zyn_compiler::Session::new(self.zyn, self.zyn, self.options);
        self.vm.reset();
    }

    /// Swaps in the dynamic plugins whose files have changed. An error is a fault in Zyn.
    pub fn reload(&mut self) -> Result<Vec<Reloaded>, String> {
        let reloaded = self.zyn.loader().reload(&self.zyn.registry);
        for plugin in &reloaded {
            self.compiler.program.renew_plugin(self.zyn.plugin_sources(Some(plugin.name)));
        }
        self.vm.relink(&self.zyn.registry).map(|()| reloaded)
    }

    /// Drops every global, latest first, as the end of a program does.
    pub fn finish(&mut self) -> Ending {
        self.compiler.retire_all();
        self.run_destructors()
    }

    fn run_destructors(&mut self) -> Ending {
        // Without destructors nothing can tell that what is retired waits for the next entry.
        if self.compiler.program.has_destructors() { self.enter("", "").ending } else { Ending::Done(None) }
    }

    /// Setting it interrupts the entry that is running. It is safe to do so in a signal handler.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.vm.interrupt()
    }

    pub fn replace_output(&mut self, output: Output) -> Output {
        self.vm.replace_output(output).unwrap_or_else(Output::captured)
    }

    pub fn render(&self, diagnostics: &[Diagnostic], colour: bool) -> String {
        zyn_compiler::render(diagnostics, self.compiler.program.sources(), colour)
    }

    /// For questions about names and types.
    #[doc(hidden)]
    pub fn program(&mut self) -> &mut Checked<'z> {
        &mut self.compiler.program
    }

    /// Releases the globals without their destructors, and counts the objects that are still alive.
    pub fn count_leaks(&mut self) -> usize {
        self.vm.count_leaks()
    }
}
