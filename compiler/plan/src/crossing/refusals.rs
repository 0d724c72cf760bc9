//! Why something cannot cross to another thread, in words.

use std::rc::Rc;

use zyn_source::{Diagnostic, Span};
use zyn_types::Ty;

use super::Site;
use crate::analysis::Analysis;

pub enum Problem {
    /// A `let mut` that the task's code names.
    Changing,
    MutArgument,
    Reference {
        whole: Ty,
        part: Ty,
    },
    Stream {
        whole: Ty,
        part: Ty,
    },
    /// It holds a function or an interface value, which could hold anything.
    Unknown(Ty),
}

pub struct Fault {
    problem: Problem,
    span: Span,
    name: Option<Rc<str>>,
    is_result: bool,
}

impl Fault {
    pub fn new(problem: Problem, span: Span) -> Fault {
        Fault { problem, span, name: None, is_result: false }
    }

    pub fn named(self, name: Option<Rc<str>>) -> Fault {
        Fault { name: name.filter(|name| &**name != "_"), ..self }
    }

    pub fn in_result(self) -> Fault {
        Fault { is_result: true, ..self }
    }

    pub fn explain(self, analysis: &mut Analysis, site: Site, at: Span) -> Diagnostic {
        let types = analysis.program.types();
        let holding = |whole: Ty, part: Ty| match whole == part {
            true => format!("this is `{}`", types.name(whole, &[])),
            false => format!("this is `{}`, which holds `{}`", types.name(whole, &[]), types.name(part, &[])),
        };
        let (what, label, hint) = match self.problem {
            Problem::Changing => (
                "a `let mut` variable",
                "this can change".to_owned(),
                "Pass its value, or copy it into a `let`. To change it from several tasks, keep it in a `Shared`.",
            ),
            Problem::MutArgument => (
                "a `mut` argument",
                "the task would change this".to_owned(),
                "Pass a copy, and have the function return the new value.",
            ),
            Problem::Reference { whole, part } => (
                "a `@reference`",
                holding(whole, part),
                "Two threads could change it at once. Use a value type, in a `Shared` if it has to change.",
            ),
            Problem::Stream { whole, part } => (
                "a stream",
                holding(whole, part),
                "A stream changes as it is read. `.collect()` it, or make and read it inside one task.",
            ),
            Problem::Unknown(ty) => (
                "a function or interface value of unknown origin",
                format!("this is `{}`, which could hold anything", types.name(ty, &[])),
                match site {
                    Site::Share => {
                        "An `update` could put any function there. Share an enum that says what to do."
                    }
                    _ => "Write the function or value in place, or bind it with a plain `let`.",
                },
            ),
        };
        let subject = match (&self.name, self.is_result) {
            (Some(name), _) => format!("`{name}`"),
            (None, true) => "the result".to_owned(),
            (None, false) => "this value".to_owned(),
        };
        let (fate, role) = match site {
            Site::Async => ("cross to another thread", "the task starts here"),
            Site::ParMap => ("cross to another thread", "this runs on other threads"),
            Site::Share => ("be shared", "it is shared here"),
        };
        let verb =
            if matches!(self.problem, Problem::Changing | Problem::MutArgument) { "is" } else { "holds" };
        let title = format!("{subject} cannot {fate}: it {verb} {what}");
        let is_inside = self.span.file == at.file && at.start <= self.span.start && self.span.end <= at.end;
        let error = match is_inside {
            true => Diagnostic::error(title, self.span, label),
            false if analysis.is_library(self.span) => Diagnostic::error(title, at, role),
            false => Diagnostic::error(title, at, role).label(self.span, label),
        };
        error.hint(hint)
    }
}
