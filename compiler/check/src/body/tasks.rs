//! `async` and `await`, which become calls of the library. The plan checks what crosses to the task.

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::tree::{Callee, ExprId, ExprKind, Statement};

use super::Expect;
use crate::checker::Checker;
use crate::terms::{Class, Excuse, Head, Term};

impl Checker<'_> {
    /// `async f(a)` is `{ let x = a; start_task(|_| [f(x)]) }`.
    pub(super) fn async_call(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let call = self.expr(operand, Expect::Anything);
        let ast = self.ast();
        let mut written = &ast[operand].kind;
        while let &ast::ExprKind::Paren(inner) = written {
            written = &ast[inner].kind;
        }
        let is_call = matches!(written, ast::ExprKind::Call { .. } | ast::ExprKind::MethodCall(_));
        let (mut callee, mut arguments) = match self.kind_of(call).clone() {
            ExprKind::Call(callee, arguments) if is_call => (callee, arguments),
            ExprKind::Invalid => return call,
            _ => {
                let hint = "Put the work in a function, and write `async f(x)`.".to_owned();
                let at = self.span_of(call);
                self.error_with_hint("`async` needs a call of a function", at, "this is not one", hint);
                return self.invalid(span);
            }
        };
        let (mut statements, mut captures) = (Vec::new(), Vec::new());
        let called = if let Callee::Value(value) = &mut callee { Some(value) } else { None };
        for operand in called.into_iter().chain(&mut arguments) {
            let term = self.term_of(*operand);
            let (pattern, read) = self.hidden_binding(term, self.span_of(*operand));
            if let &ExprKind::Local(local) = self.kind_of(read) {
                self.draft.locals[local.index()].is_captured = true;
                captures.push(local);
            }
            statements.push(Statement::Let { pattern, value: *operand, otherwise: None });
            *operand = read;
        }
        self.draft.exprs[call.index()].kind = ExprKind::Call(callee, arguments);

        let result = match self.term_of(call) {
            Term::NEVER => self.terms.variable(Class::Any, Excuse::Diverges),
            result => result,
        };
        let (marker, array) = (self.terms.fresh(), self.terms.apply(Head::Array, &[result]));
        let (params, body) = (vec![self.hidden_binding(marker, span).0], ExprKind::Array(vec![call]));
        let (body, function) =
            (self.add(body, array, span), self.terms.apply(Head::Function, &[marker, array]));
        let job = self.add(ExprKind::Closure { params, captures, body }, function, span);
        let task = self.call_library("start_task", &[job], span);
        let term = self.term_of(task);
        self.add(ExprKind::Block { statements, value: Some(task) }, term, span)
    }

    pub(super) fn await_task(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let task = self.expr(operand, Expect::Anything);
        let (term, result) = (self.term_of(task), self.terms.fresh());
        self.load("type:Task");
        let expected = self.known_type(self.known.task, &[result]);
        if term == Term::UNKNOWN {
            return self.invalid(span);
        }
        if term == Term::NEVER || self.terms.unify(term, expected) {
            return self.call_library("await_task", &[task], span);
        }
        let is_array = self.terms.head(term) == Head::Array;
        let hint = match self.kind_of(task) {
            _ if is_array => "Await each element: `tasks.map(|task| await task)`.",
            ExprKind::Call(..) => {
                "To use the result of a task, write `(await task).method()`. A plain call needs no `await`."
            }
            _ => "`async f(x)` makes one.",
        };
        let label = format!("this is `{}`", self.describe(term));
        self.error_with_hint("`await` needs a `Task`", self.span_of(task), label, hint.to_owned());
        self.invalid(span)
    }
}
