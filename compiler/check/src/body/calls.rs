//! Calls of functions, variants and values.
//!
//! Type arguments are inferred first from the expected result, then from the plain arguments, and last
//! from closures, whose parameters thus have types when their bodies are checked.

use zyn_source::{Diagnostic, Span};
use zyn_syntax::ast;
use zyn_types::tree::{Callee, ExprId, ExprKind};
use zyn_types::{AdtId, FunctionId};

use super::operands::{Applied, Callable, Operand};
use super::places::Change;
use super::{Deferred, Expect, Need, OpenKind, Reason};
use crate::checker::{Checker, counted};
use crate::declarations::{Owner, Special, State};
use crate::foreign;
use crate::rounds::Stuck;
use crate::terms::{Class, Head, Term};

#[derive(Clone, Copy)]
pub(super) enum Argument {
    Written(ast::Argument),
    /// Supplied by the checker.
    Ready(ExprId),
}

type Arguments = smallvec::SmallVec<[Argument; 4]>;

pub(super) fn written(arguments: &[ast::Argument]) -> Arguments {
    arguments.iter().copied().map(Argument::Written).collect()
}

pub(super) fn ready(arguments: &[ExprId]) -> Arguments {
    arguments.iter().copied().map(Argument::Ready).collect()
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub term: Term,
    pub is_mut: bool,
    pub reason: Reason,
}

impl Slot {
    pub fn plain(term: Term) -> Slot {
        Slot { term, is_mut: false, reason: Reason::Plain }
    }
}

impl Checker<'_> {
    pub(super) fn call_expr(
        &mut self,
        callee: ast::ExprId,
        arguments: &[ast::Argument],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let operand = self.operand(callee);
        self.call_operand(operand, self.context.ast[callee].span, &written(arguments), span, expect)
    }

    pub(super) fn call_operand(
        &mut self,
        operand: Operand,
        callee: Span,
        arguments: &[Argument],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        match operand {
            Operand::Callable(callable) => self.call(callable, arguments, span, expect),
            Operand::Type(term) if self.is_known(term, self.known.error) => {
                self.call_special(Special::Error, arguments, span)
            }
            Operand::Type(term) => {
                self.misused_type(term, callee, "a function");
                self.failed_call(arguments, span)
            }
            operand => {
                let value = self.operand_value(operand, callee, Expect::Anything);
                self.call_value(value, arguments, span)
            }
        }
    }

    pub(super) fn call(
        &mut self,
        callable: Callable,
        arguments: &[Argument],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        match callable {
            Callable::Function(applied) => self.call_function(applied, None, arguments, span, expect),
            Callable::Variant(id, term, position) => {
                self.call_variant(id, term, position, arguments, span, expect)
            }
            Callable::Special(special) => self.call_special(special, arguments, span),
        }
    }

    pub(super) fn failed_call(&mut self, arguments: &[Argument], span: Span) -> ExprId {
        for argument in arguments {
            match *argument {
                Argument::Written(argument) => self.skip(argument.value),
                Argument::Ready(expr) => _ = self.coerce(expr, Term::UNKNOWN, Reason::Plain),
            }
        }
        self.invalid(span)
    }

    pub(super) fn wrong_arity(&mut self, name: &str, wanted: usize, given: usize, span: Span) -> Diagnostic {
        let title = format!("{name} takes {}", counted(wanted, "argument"));
        Diagnostic::error(title, span, format!("given {given}"))
    }

    /// Checks arguments against as many slots, closures last.
    pub(super) fn arguments(&mut self, arguments: &[Argument], slots: &[Slot]) -> Vec<ExprId> {
        let ast = self.ast();
        let is_closure = |argument: &Argument| matches!(argument, Argument::Written(it) if matches!(ast[it.value].kind, ast::ExprKind::Closure { .. }));
        let mut exprs = vec![ExprId(0); arguments.len()];
        for closures in [false, true] {
            for (position, argument) in arguments.iter().enumerate().filter(|it| is_closure(it.1) == closures)
            {
                exprs[position] = self.argument(*argument, slots[position]);
            }
        }
        exprs
    }

    fn argument(&mut self, argument: Argument, slot: Slot) -> ExprId {
        let argument = match argument {
            Argument::Ready(expr) => return self.coerce(expr, slot.term, slot.reason),
            Argument::Written(argument) => argument,
        };
        if argument.is_mut != slot.is_mut {
            self.wrong_mark(argument, slot);
        }
        if !slot.is_mut {
            return self.check(argument.value, slot.term, slot.reason);
        }
        // A place is written back, so it cannot be converted on the way in.
        let (expr, found) = self.value(argument.value);
        if !self.terms.unify(found, slot.term) {
            self.mismatch(self.span_of(expr), slot.term, found, slot.reason, None);
        } else if argument.is_mut {
            return expr;
        }
        self.invalid(argument.span)
    }

    fn wrong_mark(&mut self, argument: ast::Argument, slot: Slot) {
        let error = if slot.is_mut {
            let text = self.quote(argument.span).unwrap_or_else(|| "...".to_owned());
            Diagnostic::error("this argument must be marked `mut`", argument.span, "the function changes it")
                .hint(format!("Write `mut {text}`."))
        } else {
            Diagnostic::error("this parameter is not `mut`", argument.span, "the function gets a copy")
                .hint("Remove the `mut`, or add it to the parameter.")
        };
        let declared = match slot.reason {
            Reason::Argument(function, position) => self.param_span(function, position),
            _ => None,
        };
        self.report(
            declared.into_iter().fold(error, |error, at| error.label(at, "the parameter is declared here")),
        );
    }

    /// Lets the expected type of a call guide its arguments, unless the result might be converted to it.
    fn anticipate(&mut self, result: Term, expect: Expect) {
        let Expect::Type(expected, _) = expect else { return };
        let may_convert = matches!(self.terms.head(expected), Head::Interface(_))
            || self.is_known(expected, self.known.stream);
        if result != Term::NEVER
            && expected != Term::NEVER
            && !(may_convert && self.terms.head(result) == Head::Variable)
        {
            self.terms.unify(result, expected);
        }
    }

    /// The result of a function that states none, for which its body is checked now.
    fn inferred_result(&mut self, applied: &Applied, span: Span) -> Term {
        self.draft_function(applied.function);
        let result = match &mut self.functions[applied.function.index()].state {
            State::InProgress { result, recursion } => {
                recursion.get_or_insert(span);
                return *result;
            }
            State::Drafted { result } => *result,
            State::Done(function) => function.result.into(),
            State::Unchecked => Term::UNKNOWN,
        };
        match self.terms.ground(result) {
            Some(ty) => self.terms.instantiate(ty, &applied.arguments),
            None if applied.arguments.is_empty() => result,
            None => {
                self.round.stuck.push(Stuck { span, term: Some(result) });
                Term::UNKNOWN
            }
        }
    }

    pub(super) fn call_function(
        &mut self,
        applied: Applied,
        receiver: Option<ExprId>,
        arguments: &[Argument],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let mut applied = self.with_options(applied, arguments.len());
        let (function, signature) = (applied.function, self.signature(applied.function));
        let skipped = usize::from(receiver.is_some());
        if signature.is_broken || signature.params.len() != arguments.len() + skipped {
            if !signature.is_broken {
                self.wrong_function_arity(function, signature.params.len() - skipped, arguments.len(), span);
            }
            applied.arguments.iter().for_each(|&argument| self.terms.taint(argument));
            return self.failed_call(arguments, span);
        }
        let result = match signature.result {
            Some(result) => self.terms.instantiate(result, &applied.arguments),
            None => self.inferred_result(&applied, span),
        };
        if !(0..signature.params.len()).any(|position| self.lazy_arguments.contains(&(span, position))) {
            self.anticipate(result, expect);
        }
        let slots: smallvec::SmallVec<[Slot; 4]> = ((0..).zip(&signature.params).skip(skipped))
            .map(|(position, param)| Slot {
                term: self.terms.instantiate(param.ty, &applied.arguments),
                is_mut: signature.changes(position as usize),
                reason: Reason::Argument(function, position),
            })
            .collect();
        let mut exprs = self.arguments(arguments, &slots);
        exprs.splice(0..0, receiver);
        self.call_on_rows(&mut applied, &mut exprs, expect);
        if signature.has_fixed_receiver {
            // A block is no place, so nothing is written back.
            let (value, term) = (Some(exprs[0]), self.term_of(exprs[0]));
            exprs[0] = self.add(ExprKind::Block { statements: Vec::new(), value }, term, span);
        }
        if signature.changes_any() {
            let is_only_change = self.terms.resolve(result) == Term::UNIT;
            let changed = exprs.iter().enumerate().filter(|&(position, _)| signature.changes(position));
            let how =
                |position| if position < skipped { Change::Receiver(function) } else { Change::Argument };
            let changed: Vec<_> = changed.map(|(position, &expr)| (expr, how(position))).collect();
            self.change_all(&changed, span, is_only_change);
        }
        for bound in &signature.generics.bounds {
            let [subject, interface] =
                [bound.param, bound.interface].map(|ty| self.terms.instantiate(ty, &applied.arguments));
            self.require(subject, interface, span, Need::Call(function));
        }
        let is_interface = matches!(self.functions[function.index()].owner, Owner::Interface(..));
        let first_open = if receiver.is_some() && !is_interface { signature.inherited } else { 0 };
        for (&term, &param) in applied.arguments.iter().zip(&signature.generics.names).skip(first_open) {
            let function = self.functions[function.index()].name;
            self.keep_open(term, span, OpenKind::TypeArgument { function, param });
        }
        let callee = self.callee(&applied, signature.inherited);
        let result = self.result_given(function, &exprs, result, span);
        self.add(ExprKind::Call(callee, exprs), result, span)
    }

    fn wrong_function_arity(&mut self, function: FunctionId, wanted: usize, given: usize, span: Span) {
        let (signature, decl) = (self.signature(function), &self.functions[function.index()]);
        let (name, declared, is_library) = (self.text(decl.name), decl.span, self.is_library(decl.home));
        let mut error = self.wrong_arity(&format!("`{name}`"), wanted, given, span);
        error.hint = if signature.has_receiver && wanted == signature.params.len() && given + 1 == wanted {
            Some(format!("It is a method. Call it on a value: `value.{name}(...)`."))
        } else if let Some(idiom) = foreign::arity(&name, given).filter(|_| is_library) {
            Some(idiom.to_owned())
        } else {
            self.spell_parameters(function).map(|params| format!("It is `{name}({params})`."))
        };
        self.report(if is_library { error } else { error.label(declared, "declared here") });
    }

    fn spell_parameters(&mut self, function: FunctionId) -> Option<String> {
        let (ast, written) = self.syntax_of(function)?;
        let params =
            ast[written].params.iter().map(|param| self.quote(param.name.span.to(ast[param.ty].span)));
        Some(params.collect::<Option<Vec<_>>>()?.join(", ")).filter(|params| !params.is_empty())
    }

    fn callee(&mut self, applied: &Applied, inherited: usize) -> Callee {
        let refs =
            |checker: &mut Self, terms: &[Term]| terms.iter().map(|&term| checker.type_ref(term)).collect();
        let Owner::Interface(id, method) = self.functions[applied.function.index()].owner else {
            return Callee::Function(applied.function, refs(self, &applied.arguments));
        };
        let interface = self.terms.apply(Head::Interface(id), &applied.arguments[1..inherited]);
        Callee::Method {
            interface: self.type_ref(interface),
            method,
            receiver: self.type_ref(applied.arguments[0]),
            arguments: refs(self, &applied.arguments[inherited..]),
        }
    }

    pub(super) fn variant_fields(&mut self, id: AdtId, term: Term, position: u32) -> Vec<Term> {
        let arguments = self.terms.arguments(term);
        let fields = &self.terms.pool.adt(id).variants[position as usize].fields;
        let declared: Vec<_> = fields.iter().map(|field| field.ty).collect();
        declared.into_iter().map(|ty| self.terms.instantiate(ty, &arguments)).collect()
    }

    fn call_variant(
        &mut self,
        id: AdtId,
        term: Term,
        position: u32,
        arguments: &[Argument],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        self.anticipate(term, expect);
        let slots: Vec<Slot> = self.variant_fields(id, term, position).into_iter().map(Slot::plain).collect();
        if slots.len() != arguments.len() {
            let name = format!("`{}`", self.terms.pool.adt(id).variants[position as usize].name);
            let error = self.wrong_arity(&name, slots.len(), arguments.len(), span);
            self.report(error);
            self.terms.taint(term);
            return self.failed_call(arguments, span);
        }
        let fields = self.arguments(arguments, &slots);
        let type_arguments = self.terms.arguments(term);
        self.require_adt_bounds(id, &type_arguments, span);
        self.add(ExprKind::Variant(position, fields), term, span)
    }

    pub(super) fn call_value(&mut self, callee: ExprId, arguments: &[Argument], span: Span) -> ExprId {
        let term = self.term_of(callee);
        if matches!(self.terms.as_variable(term), Some((Class::Any, _))) {
            let parts = self.terms.fresh_list(arguments.len() + 1);
            let function = self.terms.apply(Head::Function, &parts);
            self.terms.unify(term, function);
        }
        let parts = self.terms.arguments(term);
        match (self.known(callee), parts.split_last()) {
            (Some((_, Head::Function)), Some((&result, params))) if params.len() == arguments.len() => {
                let slots: Vec<Slot> = params.iter().copied().map(Slot::plain).collect();
                let exprs = self.arguments(arguments, &slots);
                return self.add(ExprKind::Call(Callee::Value(callee), exprs), result, span);
            }
            (Some((_, Head::Function)), _) => {
                let error = self.wrong_arity("this function", parts.len() - 1, arguments.len(), span);
                self.report(error);
                self.terms.taint(term);
            }
            (Some((_, head)), _) => {
                let label = format!("this is `{}`, not a function", self.describe(term));
                let hint = match (self.kind_of(callee), head, arguments.len()) {
                    (ExprKind::Field(..), _, 0) => Some("A field is read without `()`.".to_owned()),
                    (_, Head::Array | Head::Map, 1) => Some("An index goes in square brackets.".to_owned()),
                    _ => None,
                };
                self.error_with_hint("this cannot be called", self.span_of(callee), label, hint);
            }
            (None, _) => {}
        }
        self.failed_call(arguments, span)
    }

    fn call_special(&mut self, special: Special, arguments: &[Argument], span: Span) -> ExprId {
        let (name, wanted) = match (special, arguments.len()) {
            (Special::Print, _) => return self.print("print_line", arguments, span),
            (Special::PrintError, _) => return self.print("eprint_line", arguments, span),
            (Special::Range, 3) => return self.call_library_with("range_step", arguments, span),
            (Special::Range, 2) => return self.call_library_with("range", arguments, span),
            (Special::Assert, 2) => return self.call_library_with("assert_with", arguments, span),
            (Special::Assert, 1) => return self.call_library_with("assert", arguments, span),
            (Special::Error, 1) => {
                let message = self.argument(arguments[0], Slot::plain(Term::STR));
                return self.error_value(message, span);
            }
            (Special::TypeOf, 1) => {
                let term = self.terms.fresh();
                self.argument(arguments[0], Slot::plain(term));
                let literal = self.string("".into(), span);
                self.draft.deferred.push(Deferred::TypeName { literal, term });
                return literal;
            }
            (Special::TraitsOf | Special::ModeOf, 1) => return self.question(special, arguments[0], span),
            (Special::Embed, 1) => return self.embed(arguments[0], span),
            (Special::TraitsOf, _) => ("`traits_of`", 1),
            (Special::ModeOf, _) => ("`mode_of`", 1),
            (Special::Embed, _) => ("`embed`", 1),
            (Special::Range, _) => ("`range`", 2),
            (Special::Assert, _) => ("`assert`", 1),
            (Special::Error, _) => ("`Error`", 1),
            (Special::TypeOf, _) => ("`type_of`", 1),
        };
        let error = self.wrong_arity(name, wanted, arguments.len(), span);
        let hint = (special == Special::Range)
            .then(|| "Write `0..n`, `range(0, n)` or `range(0, n, step)`.".to_owned());
        self.report(Diagnostic { hint, ..error });
        self.failed_call(arguments, span)
    }

    /// An argument of any type, with that type.
    pub(super) fn free_argument(&mut self, argument: Argument) -> ExprId {
        match argument {
            Argument::Written(written) if !written.is_mut => self.infer(written.value),
            _ => {
                let slot = Slot::plain(self.terms.fresh());
                self.argument(argument, slot)
            }
        }
    }

    pub(super) fn call_library(&mut self, name: &str, arguments: &[ExprId], span: Span) -> ExprId {
        self.call_library_with(name, &ready(arguments), span)
    }

    fn call_library_with(&mut self, name: &str, arguments: &[Argument], span: Span) -> ExprId {
        let Some(function) = self.library_function(name) else {
            return self.library_lacks(name, arguments, span);
        };
        let arity = self.signature(function).generics.names.len();
        let applied = Applied { function, arguments: self.terms.fresh_list(arity) };
        self.call_function(applied, None, arguments, span, Expect::Anything)
    }

    pub(super) fn library_lacks(&mut self, name: &str, arguments: &[Argument], span: Span) -> ExprId {
        self.error(format!("the library has no `{name}`"), span, "this needs it");
        self.failed_call(arguments, span)
    }
}
