//! Expressions whose value is not used, and the warnings about those that were meant to be.

use zyn_source::Diagnostic;
use zyn_syntax::ast;
use zyn_types::FunctionId;
use zyn_types::tree::{BinaryOp, Callee, ExprId, ExprKind, Statement};

use super::Expect;
use crate::checker::Checker;
use crate::terms::{Head, Term};

impl Checker<'_> {
    pub(super) fn discarded(&mut self, id: ast::ExprId) -> ExprId {
        let expr = self.expr(id, Expect::Nothing);
        let warning = self.waste(expr);
        self.draft.warnings.extend(warning);
        expr
    }

    /// Like `discarded`, but the outcome has the type `()` unless it does not finish.
    pub(super) fn discard(&mut self, id: ast::ExprId) -> ExprId {
        let expr = self.discarded(id);
        if matches!(self.term_of(expr), Term::UNIT | Term::NEVER) { expr } else { self.without_value(expr) }
    }

    pub(super) fn without_value(&mut self, expr: ExprId) -> ExprId {
        let block = ExprKind::Block { statements: vec![Statement::Expr(expr)], value: None };
        self.add(block, Term::UNIT, self.span_of(expr))
    }

    fn called(&self, expr: ExprId) -> Option<FunctionId> {
        match *self.kind_of(expr) {
            ExprKind::Call(Callee::Function(function, _), _) => Some(function),
            _ => None,
        }
    }

    /// Whether this is a call that is made for the change that it makes, as `set.insert(x)` is.
    pub(super) fn is_by_product(&mut self, expr: ExprId) -> bool {
        let term = self.term_of(expr);
        !self.is_known(term, self.known.result)
            && self.called(expr).is_some_and(|it| self.signature(it).changes_any())
    }

    fn waste(&mut self, expr: ExprId) -> Option<Diagnostic> {
        let (term, span) = (self.term_of(expr), self.span_of(expr));
        if term == Term::UNIT {
            return None;
        }
        if self.is_known(term, self.known.result) {
            let warning = Diagnostic::warning("this `Result` is ignored", span, "it may be an `Err`");
            return Some(warning.hint("Handle it with `?`, `.unwrap()` or `match`, or write `let _ = ...`."));
        }
        let hint = match self.kind_of(expr) {
            ExprKind::Binary(BinaryOp::Eq, ..) => "`==` compares; `=` assigns.".to_owned(),
            ExprKind::Closure { .. } => "This is a function. Call it with `(...)`.".to_owned(),
            _ => self.unused_copy(expr, term)?,
        };
        Some(Diagnostic::advice("this value is not used", span, "it has no effect").hint(hint))
    }

    /// The hint for a method of the library that leaves its receiver alone and gives a changed copy.
    fn unused_copy(&mut self, expr: ExprId, term: Term) -> Option<String> {
        let function = self.called(expr).filter(|it| self.is_library(self.functions[it.index()].home))?;
        let signature = self.signature(function);
        let receiver = signature.params.first().filter(|it| signature.has_receiver && !it.is_mut)?.ty;
        let name = self.text(self.functions[function.index()].name);
        let head = self.terms.head(term);
        if self.terms.head(receiver.into()) != head {
            None
        } else if self.is_known(term, self.known.stream) {
            Some("A stream is lazy. Go over it with `for`, or end it with `.for_each(...)`.".to_owned())
        } else if term == Term::STR || head == Head::Array && &*name != "map" {
            Some(format!("`{name}` gives a new value, and leaves the old one as it is."))
        } else {
            None
        }
    }
}
