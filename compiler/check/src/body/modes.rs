//! The forms that decide when code runs: generators, `comptime`, `embed`, streams that stand for arrays,
//! and the questions `traits_of` and `mode_of`. Only their types are settled here; the plan does the rest.

use std::path::Path;

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::tree::{ExprId, ExprKind, Literal, Question};
use zyn_types::{FunctionId, Trait, Ty, TyKind};

use super::calls::{Argument, Slot};
use super::operands::{Callable, Operand};
use super::{Expect, Reason};
use crate::checker::Checker;
use crate::declarations::Special;
use crate::terms::{Head, Term};

impl Checker<'_> {
    pub(super) fn generator_body(
        &mut self,
        id: FunctionId,
        written: &ast::Function,
        body: ast::ExprId,
    ) -> ExprId {
        self.load("type:Stream");
        let mut element = self.terms.fresh();
        let stream = self.known_type(self.known.stream, &[element]);
        if !self.terms.unify(self.draft.result, stream) {
            let span = written.result.map_or(written.name.span, |result| self.context.ast[result].span);
            let hint = "A function that contains `yield` is a generator. Write `-> Stream<T>`.".to_owned();
            self.error_with_hint("a generator must return a `Stream`", span, "this is not one", hint);
            element = Term::UNKNOWN;
        }
        if self.signature(id).params.iter().any(|param| param.is_mut) {
            let hint =
                "It runs after its call has returned, when there is nothing to write back to.".to_owned();
            self.error_with_hint(
                "a generator cannot have a `mut` parameter",
                written.name.span,
                "this contains `yield`",
                hint,
            );
        }
        self.draft.element = Some(element);
        (self.draft.ends_program, self.draft.frames[0].result) = (false, Term::UNIT);
        self.draft.frames[0].reason = Reason::Plain;
        self.discard(body)
    }

    pub(super) fn yield_expr(&mut self, value: ast::ExprId, span: Span) -> ExprId {
        let (title, label) = match self.draft.element {
            Some(element) if self.draft.frames.len() == 1 => {
                let value = self.check(value, element, Reason::Plain);
                return self.add(ExprKind::Yield(value), Term::UNIT, span);
            }
            _ if self.draft.frames.len() > 1 => {
                ("`yield` inside a closure", "a closure cannot be a generator")
            }
            _ => ("`yield` outside a function", "there is no generator to give this"),
        };
        let hint = "Put it directly in a `def` that returns a `Stream`.".to_owned();
        self.error_with_hint(title, Span { end: span.start + "yield".len() as u32, ..span }, label, hint);
        self.skip(value);
        self.invalid(span)
    }

    /// The `Option` of the element of a generator's result.
    pub fn step_type(&mut self, stream: Ty) -> Option<Ty> {
        let element = self.terms.pool.kind(stream).children().next()?;
        Some(self.terms.pool.intern(TyKind::Adt(self.known.option?, [element].into())))
    }

    pub fn declared_traits(&self, written: &ast::Function) -> Vec<(Trait, Span)> {
        let named = |name: &ast::Name| {
            Trait::ALL.into_iter().find(|each| each.name() == &**self.names.text(name.symbol))
        };
        written.traits.iter().filter_map(|name| Some((named(name)?, name.span))).collect()
    }

    pub(super) fn comptime(&mut self, operand: ast::ExprId, span: Span, expect: Expect) -> ExprId {
        let value = match expect {
            Expect::Type(expected, reason) if self.terms.head(expected) == Head::Array => {
                self.check(operand, expected, reason)
            }
            Expect::Nothing => self.infer(operand),
            _ => self.expr(operand, expect),
        };
        let term = self.term_of(value);
        self.add(ExprKind::Comptime { value, is_required: true }, term, span)
    }

    pub(super) fn question(&mut self, special: Special, argument: Argument, span: Span) -> ExprId {
        let subject = match argument {
            Argument::Written(written) if !written.is_mut => match self.operand(written.value) {
                Operand::Callable(Callable::Function(applied)) if special == Special::TraitsOf => {
                    return self.add(
                        ExprKind::Ask(Question::TraitsOfFunction(applied.function)),
                        Term::STR,
                        span,
                    );
                }
                operand => self.operand_value(operand, written.span, Expect::Anything),
            },
            _ => self.free_argument(argument),
        };
        let question =
            if special == Special::TraitsOf { Question::Traits(subject) } else { Question::Mode(subject) };
        self.add(ExprKind::Ask(question), Term::STR, span)
    }

    /// Like an import, the file is looked for beside the one that names it.
    pub(super) fn embed(&mut self, argument: Argument, span: Span) -> ExprId {
        let path = self.arguments(&[argument], &[Slot::plain(Term::STR)])[0];
        let name = match self.kind_of(path) {
            ExprKind::Literal(Literal::Str(name)) => name.clone(),
            ExprKind::Global(global)
                if let Some(ast::Literal::Str(name)) = &self.globals[global.index()].literal =>
            {
                name.clone()
            }
            ExprKind::Invalid => return self.invalid(span),
            _ => {
                let hint = "Write a string literal, or a global `let` that is one.".to_owned();
                self.error_with_hint(
                    "`embed` needs a fixed path",
                    self.span_of(path),
                    "this is computed",
                    hint,
                );
                return self.invalid(span);
            }
        };
        let file = Path::new(&self.sources.file(span.file).name)
            .with_file_name(&*name)
            .to_string_lossy()
            .into_owned();
        match self.files.map(|files| files.embed(&file)) {
            Some(Ok(text)) => self.string(text.into(), span),
            failure => {
                let reason = failure.and_then(Result::err).map(|error| error.to_string()).unwrap_or_default();
                let hint = format!("It is looked for beside this file, as `{file}`.");
                self.error_with_hint(format!("cannot embed `{name}`"), self.span_of(path), reason, hint);
                self.invalid(span)
            }
        }
    }

    /// A stream where an array is expected.
    pub(super) fn gather(&mut self, stream: ExprId, array: Term, reason: Reason) -> ExprId {
        let span = self.span_of(stream);
        let may_stay_lazy = matches!(reason, Reason::Argument(callee, _)
            if !self.is_library(self.functions[callee.index()].home) || &*self.text(self.functions[callee.index()].name) == "zip");
        if !may_stay_lazy && self.draft.endless_ranges.contains(&stream) {
            let hint = "Give it an end, or `.take(n)` of it.".to_owned();
            self.error_with_hint("this range has no end", span, "an array is needed here", hint);
        }
        if self.context.is_library {
            return self.call_library_method(stream, "collect", &[], span);
        }
        self.add(ExprKind::Gather(stream), array, span)
    }

    /// The type of a call. A function that only chains lazy operations on a stream gives a stream.
    pub(super) fn result_given(
        &mut self,
        callee: FunctionId,
        arguments: &[ExprId],
        result: Term,
        span: Span,
    ) -> Term {
        let streams: Vec<usize> = (0..arguments.len())
            .filter(|&at| matches!(self.kind_of(arguments[at]), ExprKind::Gather(_)))
            .collect();
        if streams.is_empty()
            || self.terms.head(result) != Head::Array
            || self.is_library(self.functions[callee.index()].home)
        {
            return result;
        }
        self.may_have_lazy_results = true;
        if !streams.iter().any(|&position| self.lazy_arguments.contains(&(span, position))) {
            return result;
        }
        self.draft.lazy_results.insert(ExprId::from_index(self.draft.exprs.len()), result);
        let element = self.terms.arguments(result);
        self.known_type(self.known.stream, &element)
    }

    /// The array that a function was written to give, for a use that only an array has.
    pub(super) fn as_written(&mut self, expr: ExprId) -> ExprId {
        match self.draft.lazy_results.get(&expr) {
            Some(&array) => self.gather(expr, array, Reason::Plain),
            None => expr,
        }
    }
}
