//! `?` and `??`, which become matches on an `Option` or a `Result`.

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::FunctionId;
use zyn_types::tree::{Arm, ExprId, ExprKind, PatternId, PatternKind};

use super::operands::Applied;
use super::{Expect, Reason};
use crate::checker::Checker;
use crate::terms::{Head, Term, TermList};

const NONE: u32 = 0;
const SOME: u32 = 1;
const OK: u32 = 0;
const ERR: u32 = 1;

/// An `Option` or a `Result`.
#[derive(Clone, Copy)]
struct Fallible {
    term: Term,
    value: Term,
    /// `None` for an `Option`.
    error: Option<Term>,
}

impl Checker<'_> {
    fn fallible(&mut self, operand: ExprId, operator: &str) -> Option<Fallible> {
        let (term, _) = self.known(operand)?;
        if !self.is_fallible(term) {
            let label = format!("this is `{}`, which cannot fail", self.describe(term));
            self.error(format!("`{operator}` needs an `Option` or a `Result`"), self.span_of(operand), label);
            return None;
        }
        Some(Fallible { term, value: self.terms.argument(term, 0)?, error: self.terms.argument(term, 1) })
    }

    /// The pattern for success, and the value that it binds.
    fn success(&mut self, fallible: Fallible, span: Span) -> (PatternId, ExprId) {
        let (binding, value) = self.hidden_binding(fallible.value, span);
        let variant = if fallible.error.is_some() { OK } else { SOME };
        (self.add_pattern(PatternKind::Variant(variant, vec![binding]), fallible.term), value)
    }

    pub(super) fn coalesce(&mut self, left: ast::ExprId, default: ast::ExprId, span: Span) -> ExprId {
        let left = self.infer(left);
        let Some(fallible) = self.fallible(left, "??") else {
            self.skip(default);
            return self.invalid(span);
        };
        let default = self.check(default, fallible.value, Reason::Plain);
        let (pattern, value) = self.success(fallible, span);
        let kind = self.two_way_match(left, Arm { pattern, guard: None, body: value }, default);
        self.add(kind, fallible.value, span)
    }

    pub(super) fn try_expr(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let operand = self.infer(operand);
        self.propagate(operand, span)
    }

    pub(super) fn call_main(&mut self, main: FunctionId, span: Span) -> ExprId {
        self.draft.ends_program = true;
        let applied = Applied { function: main, arguments: TermList::new() };
        let outcome = self.call_function(applied, None, &[], span, Expect::Anything);
        let status = self.propagate(outcome, span);
        self.coerce(status, self.draft.result, Reason::Plain)
    }

    fn propagate(&mut self, operand: ExprId, span: Span) -> ExprId {
        let Some(fallible) = self.fallible(operand, "?") else { return self.invalid(span) };
        let (binding, error) = fallible.error.map(|error| self.hidden_binding(error, span)).unzip();
        let failure =
            PatternKind::Variant(if error.is_some() { ERR } else { NONE }, binding.into_iter().collect());
        let failure = self.add_pattern(failure, fallible.term);
        let exit = if self.draft.ends_program && self.draft.frames.len() == 1 {
            let text = match error {
                Some(error) => self.show(error, span),
                None => self.string("`?` on `None`".into(), span),
            };
            self.call_library("unhandled", &[text], span)
        } else {
            self.early_return(fallible, error, span)
        };
        let arms = [self.success(fallible, span), (failure, exit)];
        let arms = arms.map(|(pattern, body)| Arm { pattern, guard: None, body });
        self.add(ExprKind::Match(operand, arms.into()), fallible.value, span)
    }

    fn early_return(&mut self, fallible: Fallible, error: Option<ExprId>, span: Span) -> ExprId {
        let frame = self.frame();
        frame.first_exit.get_or_insert(span);
        let result = frame.result;
        let adt = if error.is_some() { self.known.result } else { self.known.option };
        let parts = self.terms.fresh_list(1 + usize::from(error.is_some()));
        let shape = self.known_type(adt, &parts);
        if !self.terms.unify(result, shape) {
            self.cannot_return(fallible, result, span);
            return self.invalid(span);
        }
        let failure = match error {
            Some(error) => ExprKind::Variant(ERR, vec![self.convert_error(error, parts[1], span)]),
            None => ExprKind::Variant(NONE, Vec::new()),
        };
        let failure = self.add(failure, result, span);
        self.add(ExprKind::Return(Some(failure)), Term::NEVER, span)
    }

    fn convert_error(&mut self, error: ExprId, wanted: Term, span: Span) -> ExprId {
        let found = self.term_of(error);
        if self.is_known(wanted, self.known.error) && !self.terms.unify(found, wanted) {
            let message = self.show(error, span);
            return self.error_value(message, span);
        }
        let is_interface = matches!(self.terms.head(wanted), Head::Interface(_));
        if is_interface || self.terms.could_unify(found, wanted) {
            return self.coerce(error, wanted, Reason::Plain);
        }
        let (from, to) = (self.describe(found), self.describe(wanted));
        let hint = "Convert it with `.map_err(...)`, or return `Result<_, Error>`, which takes any error."
            .to_owned();
        let label = format!("this fails with `{from}`, and the function with `{to}`");
        self.error_with_hint(format!("`?` cannot turn `{from}` into `{to}`"), span, label, hint);
        self.invalid(span)
    }

    pub(super) fn error_value(&mut self, message: ExprId, span: Span) -> ExprId {
        let term = self.known_type(self.known.error, &[]);
        self.add(ExprKind::Struct { fields: vec![(0, message)], base: None }, term, span)
    }

    fn cannot_return(&mut self, fallible: Fallible, result: Term, span: Span) {
        let (needed, failure) =
            if fallible.error.is_some() { ("a `Result`", "Err") } else { ("an `Option`", "None") };
        let hint = if self.is_known(result, self.known.result) {
            "Give it an error first: `.ok_or(Error(\"...\"))?`.".to_owned()
        } else if self.is_known(result, self.known.option) {
            "Drop the error first: `.ok()?`.".to_owned()
        } else {
            format!("Make the function return {needed}, or use `?? default`, `.unwrap()` or `match`.")
        };
        let returned = self.describe(result);
        let label = format!("this may return `{failure}`, but the function returns `{returned}`");
        self.error_with_hint(format!("`?` needs a function that returns {needed}"), span, label, hint);
    }
}
