//! Compiles a program an entry at a time, as a REPL needs.

use std::collections::BTreeSet;

use zyn_bytecode::Extent;
use zyn_check::{Checked, EntryFacts, EntryOptions, VALUE};
use zyn_middle::{CompiledEntry, Entry, Evaluator};
use zyn_plan::Plan;
use zyn_source::Diagnostic;
use zyn_types::{GlobalId, Program, Ty};

use crate::{Files, Library, Options};

pub struct Session<'a> {
    /// All that has been checked, for questions about names and types.
    pub program: Checked<'a>,
    evaluator: &'a dyn Evaluator,
    options: Options,
    middle: zyn_middle::Session,
    /// The globals that can be named, oldest first, and those to drop at the end of the next entry.
    live: BTreeSet<GlobalId>,
    retired: Vec<GlobalId>,
    latest: EntryFacts,
    first_new_global: usize,
}

/// The value of an entry's last expression.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Ty,
    /// The variable, or the part of one, that the expression only names.
    pub variable: Option<String>,
    global: GlobalId,
}

impl<'a> Session<'a> {
    pub fn new(files: &'a dyn Files, host: &'a (impl Library + Evaluator), options: Options) -> Session<'a> {
        let (middle, live, retired, latest, first_new_global) = Default::default();
        Session {
            program: Checked::session(files, host),
            evaluator: host,
            options,
            middle,
            live,
            retired,
            latest,
            first_new_global,
        }
    }

    /// Gives no code if a diagnostic is an error. Code that is no trial must be added to the module that
    /// `base` measures, and then be [`accept`](Self::accept)ed or [`withdraw`](Self::withdraw)n.
    pub fn compile(
        &mut self,
        name: &str,
        text: &str,
        entry: EntryOptions,
        base: Extent,
    ) -> (Option<CompiledEntry>, Vec<Diagnostic>) {
        self.check(name, text, entry);
        let mut diagnostics = self.program.take_diagnostics();
        let compiled = self.generate(!entry.is_trial, base, &mut diagnostics);
        if compiled.is_none() || entry.is_trial {
            self.program.withdraw(false);
        }
        (compiled, diagnostics)
    }

    fn check(&mut self, name: &str, text: &str, entry: EntryOptions) {
        self.first_new_global = self.program.global_count();
        self.latest = self.program.check_entry(name.into(), text.into(), &[], entry);
        if self.program.may_have_lazy_results() {
            let lazy_arguments = Plan::lazy_arguments(&mut self.program);
            self.program.take_diagnostics();
            self.program.withdraw(false);
            self.first_new_global = self.program.global_count();
            self.latest = self.program.check_entry(name.into(), text.into(), &lazy_arguments, entry);
        }
    }

    fn generate(
        &mut self,
        is_kept: bool,
        base: Extent,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<CompiledEntry> {
        let has_errors = |diagnostics: &[Diagnostic]| diagnostics.iter().any(Diagnostic::is_error);
        if has_errors(diagnostics) {
            return None;
        }
        let Options { optimize, comptime_fuel, .. } = self.options;
        let mut plan = Plan::of(&mut self.program, optimize);
        diagnostics.append(&mut plan.diagnostics);
        if has_errors(diagnostics) {
            return None;
        }
        let retired = [&self.retired[..], &self.latest.shadowed].concat();
        let entry = Entry { retired: &retired, has_replaced_impl: self.latest.has_replaced_impl };
        let options = zyn_middle::Options { optimize, comptime_fuel, ..Default::default() };
        let compiled = self.middle.compile(&mut plan, entry, base, is_kept, options, self.evaluator);
        diagnostics.append(&mut self.program.take_diagnostics());
        compiled.map_err(|error| diagnostics.push(*error)).ok()
    }

    /// The latest entry ran to its end. Its value can be named as [`VALUE`] until it is retired.
    pub fn accept(&mut self) -> Option<Value> {
        self.program.accept();
        let retired = [&std::mem::take(&mut self.retired)[..], &self.latest.shadowed].concat();
        retired.iter().for_each(|global| _ = self.live.remove(global));
        self.live.extend((self.first_new_global..self.program.global_count()).map(GlobalId::from_index));
        let global = self.latest.value?;
        Some(Value { ty: self.program.global(global).ty, variable: self.latest.variable.take(), global })
    }

    /// The latest entry was stopped. Its globals go at the end of the next, unless its code may still use them.
    pub fn withdraw(&mut self) {
        self.program.withdraw(true);
        for global in (self.first_new_global..self.program.global_count()).map(GlobalId::from_index) {
            if self.program.global(global).is_shared {
                self.live.insert(global);
            } else {
                self.retired.push(global);
            }
        }
    }

    /// The next entry drops the value at its end.
    pub fn retire(&mut self, value: &Value) {
        self.program.rebind(VALUE, None);
        self.retired.push(value.global);
    }

    /// Names a value `_`, or leaves that name unset. The value that had it is retired, unless code uses it.
    pub fn remember(&mut self, value: Option<&Value>) {
        let earlier = self.program.rebind("_", value.map(|value| value.global));
        self.retired.extend(earlier.filter(|&global| !self.program.global(global).is_shared));
    }

    /// The type of an entry's last expression. The entry leaves nothing behind.
    pub fn type_of(&mut self, name: &str, text: &str) -> Result<Ty, Vec<Diagnostic>> {
        self.check(name, text, EntryOptions { is_trial: true, ..EntryOptions::default() });
        let diagnostics = self.program.take_diagnostics();
        self.program.withdraw(false);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics);
        }
        Ok(self.latest.value.map_or(Ty::UNIT, |global| self.program.global(global).ty))
    }

    /// The next entry drops every global at its end, and must be the last.
    pub fn retire_all(&mut self) {
        self.retired.extend(std::mem::take(&mut self.live).into_iter().rev());
    }
}
