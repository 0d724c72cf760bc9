//! Checks one body and builds its typed tree in the same walk.
//!
//! Checking is bidirectional: an [`Expect`] goes down, and a type comes up. Checks that need final types
//! are [`Deferred`]. Code with an error becomes `Invalid` of type `Unknown`, which fits everywhere and
//! so draws no further errors.

mod assignment;
mod blocks;
mod branches;
mod calls;
mod closures;
mod coerce;
mod destructure;
mod discard;
mod draft;
mod failure;
mod fields;
mod format;
mod literals;
mod loops;
mod methods;
mod mismatch;
mod modes;
mod operands;
mod operators;
mod patterns;
mod placed;
mod places;
mod rows;
mod tasks;

use std::mem;

use zyn_source::{Span, deeper};
use zyn_syntax::Symbol;
use zyn_syntax::ast::{self, ExprKind as Written};
use zyn_types::FunctionId;
use zyn_types::tree::{ExprId, ExprKind};

pub use coerce::{Expect, Reason};
pub use draft::{Deferred, Draft, Need, Open, OpenKind, Origin};
pub use mismatch::NO_VALUE;

use crate::checker::Checker;
use crate::declarations::{Owner, Source, State};
use crate::terms::{Class, Excuse, Term};
use draft::Frame;

impl Checker<'_> {
    /// Checks a function's body, unless this round has begun it already.
    pub fn draft_function(&mut self, id: FunctionId) {
        if !matches!(self.functions[id.index()].state, State::Unchecked) {
            return;
        }
        let stated = self.signature(id).result;
        let result = stated.map_or_else(|| self.terms.fresh(), Term::from);
        self.functions[id.index()].state = State::InProgress { result, recursion: None };
        let outer = mem::take(&mut self.draft);
        self.draft.result = result;
        self.draft.frames.push(Frame::new(result, Reason::Result(None), 0, 0));
        self.in_body_of(id, |checker| {
            let value = deeper(|| checker.source(id));
            checker.draft.value = Some(value);
            if stated.is_none() {
                checker.conclude_result(id, value);
            }
        });
        self.functions[id.index()].state = State::Drafted { result };
        let draft = mem::replace(&mut self.draft, outer);
        self.round.drafts.push((id, draft));
    }

    fn source(&mut self, id: FunctionId) -> ExprId {
        let (source, span) = (self.functions[id.index()].source, self.functions[id.index()].span);
        self.draft.is_top_level = matches!(source, Source::TopLevel);
        self.draft.is_test = matches!(source, Source::Test(_));
        self.draft.ends_program = self.draft.is_top_level || self.draft.is_test;
        match source {
            Source::Written(written) => self.written_body(id, written),
            Source::Unparsed(_) => unreachable!("its signature has been read"),
            Source::FieldDefault(.., value) => self.check(value, self.draft.result, Reason::Plain),
            Source::Test(body) => self.discard(body),
            Source::TopLevel => self.top_level_code(span),
            Source::MainCaller(main) => self.call_main(main, span),
        }
    }

    fn written_body(&mut self, id: FunctionId, written: ast::FunctionId) -> ExprId {
        let (ast, signature) = (self.ast(), self.signature(id));
        let written = &ast[written];
        let receiver = written.receiver.map(|it| ast::Name { symbol: Symbol::SELF_VALUE, span: it.span });
        let names = receiver.into_iter().chain(written.params.iter().map(|param| param.name));
        for (name, param) in names.zip(&signature.params) {
            let is_fixed = signature.has_fixed_receiver && self.draft.params.is_empty();
            let origin = if is_fixed { Origin::FixedReceiver } else { Origin::Param };
            let local = self.add_local(name, param.ty.into(), param.is_mut, origin);
            if let Some(first) =
                self.reveal(name.symbol, Some(local)).filter(|_| name.symbol != Symbol::UNDERSCORE)
            {
                self.defined_twice("parameter", name.symbol, name.span, self.draft.facts[first.index()].span);
            }
            self.draft.params.push(local);
        }
        let Some(body) = written.body else {
            let is_excused = matches!(self.functions[id.index()].owner, Owner::Interface(..))
                || self.foreign_definition(written).is_some()
                || written.has_broken_signature;
            if !is_excused {
                let title = format!("`{}` has no body", self.text(written.name.symbol));
                self.error(title, written.name.span, "expected `{ ... }` after its signature");
            }
            return self.invalid(written.name.span);
        };
        self.draft.has_lost_names = written.has_broken_signature;
        self.draft.ends_program = written.result.is_none()
            && self.functions[id.index()].owner == Owner::Free
            && &**self.names.text(written.name.symbol) == "main";
        if written.is_generator {
            return self.generator_body(id, written, body);
        }
        let reason = Reason::Result(written.result.map(|result| ast[result].span));
        self.draft.frames[0].reason = reason;
        self.check(body, self.draft.result, reason)
    }

    /// Settles an inferred return type as far as its own body can.
    fn conclude_result(&mut self, id: FunctionId, value: ExprId) {
        let (result, span) = (self.draft.result, self.functions[id.index()].span);
        let State::InProgress { recursion, .. } = self.functions[id.index()].state else { return };
        let never_returns = self.term_of(value) == Term::NEVER && self.draft.frames[0].first_exit.is_none();
        if (never_returns || recursion.is_some())
            && self.terms.as_variable(result) == Some((Class::Any, Excuse::None))
        {
            self.terms.unify(result, Term::UNIT);
        }
        self.default_errors(result);
        let result = self.terms.default_numbers(result, Excuse::Diverges);
        self.check_depth(span);
        match recursion {
            Some(call) if result != Term::UNIT && self.terms.as_variable(result).is_none() => {
                self.unstated_recursion(id, call, result);
            }
            _ => self.keep_open(result, span, OpenKind::Result),
        }
    }

    fn unstated_recursion(&mut self, id: FunctionId, call: Span, result: Term) {
        let (name, span) = (self.text(self.functions[id.index()].name), self.functions[id.index()].span);
        let title = format!("the recursive function `{name}` must state its return type");
        let hint = format!("Write `-> {}` after its parameters.", self.describe(result));
        let error = zyn_source::Diagnostic::error(title, span, "it has none");
        self.report(error.label(call, "this call needs it").hint(hint));
        self.terms.taint(result);
    }

    /// Checks an expression, but leaves it to the caller to hold its type against `expect`.
    fn expr(&mut self, id: ast::ExprId, expect: Expect) -> ExprId {
        let ast = self.ast();
        let span = ast[id].span;
        let checked = deeper(|| self.expr_kind(id, &ast[id].kind, span, expect));
        self.check_depth(span);
        checked
    }

    fn expr_kind(&mut self, id: ast::ExprId, kind: &Written, span: Span, expect: Expect) -> ExprId {
        match kind {
            Written::Literal(literal) => self.literal(literal, span, expect),
            Written::Format(pieces) => self.format(pieces, span),
            Written::Name { .. } | Written::Field { .. } => {
                let operand = self.operand(id);
                self.operand_value(operand, span, expect)
            }
            &Written::Paren(inner) => self.expr(inner, expect),
            Written::Tuple(parts) => self.tuple(parts, span, expect),
            Written::Array(elements) => self.array(elements, span, expect),
            &Written::Repeat { value, count } => self.repeat(value, count, span, expect),
            Written::Map(entries) => self.map(entries, span, expect),
            Written::Struct(literal) => self.struct_literal(literal, span, expect),
            &Written::TupleField { base, index, index_span } => {
                self.tuple_field(base, index, index_span, span)
            }
            Written::Call { callee, arguments } => self.call_expr(*callee, arguments, span, expect),
            Written::MethodCall(call) => self.method_call(call, span, expect),
            &Written::Index { base, index } => self.index(base, index, span),
            &Written::Try(operand) => self.try_expr(operand, span),
            &Written::Unary { op, operand } => self.unary(op, operand, span),
            &Written::Cast { operand, ty } => self.cast(operand, ty, span),
            &Written::Binary { op, op_span, left, right } => self.binary(op, op_span, left, right, span),
            &Written::Range { start, end, inclusive } => self.range_value(start, end, inclusive, span),
            &Written::Assign { op, op_span, target, value } => self.assign(op, op_span, target, value, span),
            Written::Closure { params, result, body } => self.closure(params, *result, *body, span, expect),
            Written::Block { stmts, tail } => self.block(stmts, *tail, span, expect),
            &Written::If { condition, then, otherwise } => {
                self.if_expr(condition, then, otherwise, span, expect)
            }
            Written::Match { subject, arms } => self.match_expr(*subject, arms, span, expect),
            &Written::While { label, condition, body } => self.while_loop(label, condition, body, span),
            &Written::Loop { label, body } => self.endless_loop(label, body, span, expect),
            &Written::For { label, in_place, pattern, sequence, body } => {
                self.for_loop(label, in_place, pattern, sequence, body, span)
            }
            &Written::Break { label, value } => self.break_expr(label, value, span),
            &Written::Continue { label } => self.continue_expr(label, span),
            &Written::Return(value) => self.return_expr(value, span),
            &Written::Comptime(operand) => self.comptime(operand, span, expect),
            &Written::Async(operand) => self.async_call(operand, span),
            &Written::Await(operand) => self.await_task(operand, span),
            &Written::Yield(operand) => self.yield_expr(operand, span),
            Written::Unset | Written::Error => self.invalid(span),
        }
    }

    fn return_expr(&mut self, value: Option<ast::ExprId>, span: Span) -> ExprId {
        if self.draft.is_top_level && self.draft.frames.len() == 1 {
            let hint = "`os.exit(0)` ends the program.".to_owned();
            self.error_with_hint("`return` outside a function", span, "this is top-level code", hint);
            value.into_iter().for_each(|value| self.skip(value));
            return self.invalid(span);
        }
        let frame = self.frame();
        let (result, reason) = (frame.result, frame.reason);
        let value = value.map(|value| self.check(value, result, reason));
        if value.is_none() {
            let unit = self.unit(span);
            self.coerce(unit, result, reason);
        }
        self.frame().first_exit.get_or_insert(span);
        self.add(ExprKind::Return(value), Term::NEVER, span)
    }
}
