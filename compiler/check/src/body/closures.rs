//! Closures, and the functions and variants that become closures when they are used as values.

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::tree::{ExprId, ExprKind, PatternId};

use super::calls::ready;
use super::draft::Frame;
use super::operands::Callable;
use super::{Expect, OpenKind, Origin, Reason};
use crate::checker::{Checker, counted};
use crate::declarations::Special;
use crate::terms::{Head, Term, TermList};

impl Checker<'_> {
    pub(super) fn closure(
        &mut self,
        params: &[ast::ClosureParam],
        result: Option<ast::TypeId>,
        body: ast::ExprId,
        span: Span,
        mut expect: Expect,
    ) -> ExprId {
        let ast = self.ast();
        if !self.closure_arity_fits(params.len(), span, expect) {
            expect = Expect::Type(Term::UNKNOWN, Reason::Plain);
        }
        let mut parts = (self.expected_parts(expect, Head::Function, params.len() + 1))
            .unwrap_or_else(|| self.terms.fresh_list(params.len() + 1));
        for (part, ty) in parts.iter_mut().zip(params.iter().map(|param| param.ty).chain([result])) {
            if let Some(ty) = ty {
                let stated = self.annotation(ty);
                // A difference is reported once, for the closure as a whole.
                self.terms.unify(*part, stated);
                *part = stated;
            }
        }
        let reason = Reason::Result(result.map(|result| ast[result].span));
        let frame = Frame::new(parts[params.len()], reason, self.draft.locals.len(), self.draft.loops.len());
        self.draft.frames.push(frame);
        let (patterns, body) = self.scoped(|checker| {
            let patterns =
                params.iter().zip(&parts).map(|(param, &term)| checker.closure_param(param.pattern, term));
            let patterns = patterns.collect();
            // A callback such as `|x| seen.insert(x)` need not end in `;`.
            if result.is_none() && checker.terms.resolve(parts[params.len()]) == Term::UNIT {
                return (patterns, checker.discard(body));
            }
            (patterns, checker.check(body, parts[params.len()], reason))
        });
        let captures = self.draft.frames.pop().map(|frame| frame.captures).unwrap_or_default();
        let term = self.terms.apply(Head::Function, &parts);
        self.add(ExprKind::Closure { params: patterns, captures, body }, term, span)
    }

    fn closure_param(&mut self, pattern: ast::PatternId, term: Term) -> PatternId {
        let span = self.context.ast[pattern].span;
        if let Some(&lesson) = self.round.lessons.get(&span) {
            self.terms.unify(term, lesson.into());
        }
        self.keep_open(term, span, OpenKind::ClosureParam);
        self.bind_certain(pattern, term, Origin::ClosureParam)
    }

    fn closure_arity_fits(&mut self, given: usize, span: Span, expect: Expect) -> bool {
        let Expect::Type(expected, reason) = expect else { return true };
        let parts = self.terms.arguments(expected);
        if self.terms.head(expected) != Head::Function || parts.len() == given + 1 {
            return true;
        }
        let callee = match reason {
            Reason::Argument(function, _) => Some(self.text(self.functions[function.index()].name)),
            _ => None,
        };
        let hint = match (callee.as_deref(), &parts[..]) {
            (Some("sort_by"), _) if given == 2 => {
                "`sort_by` takes a key, as in `|x| x.name`. To compare two elements, use `sort_with`."
                    .to_owned()
            }
            (_, &[only, _])
                if self.terms.head(only) == Head::Tuple && self.terms.arguments(only).len() == given =>
            {
                "Its one parameter is a tuple. Take it apart with parentheses: `|(a, b)| ...`.".to_owned()
            }
            _ => format!("It must be a `{}`.", self.describe(expected)),
        };
        let title = format!("this closure must take {}", counted(parts.len() - 1, "parameter"));
        self.error_with_hint(title, span, format!("it takes {given}"), hint);
        self.terms.taint(expected);
        false
    }

    pub(super) fn callable_value(&mut self, callable: Callable, span: Span, expect: Expect) -> ExprId {
        let expected_arity = match expect {
            Expect::Type(expected, _) if self.terms.head(expected) == Head::Function => {
                Some(self.terms.arguments(expected).len() - 1)
            }
            _ => None,
        };
        let params: TermList = match &callable {
            Callable::Function(applied) => {
                let signature = self.signature(applied.function);
                if signature.changes_any() {
                    let name = self.text(self.functions[applied.function.index()].name);
                    let hint = "Call it inside a closure.".to_owned();
                    self.error_with_hint(
                        format!("`{name}` cannot be a value"),
                        span,
                        "it has a `mut` parameter",
                        hint,
                    );
                    return self.invalid(span);
                }
                signature
                    .params
                    .iter()
                    .map(|param| self.terms.instantiate(param.ty, &applied.arguments))
                    .collect()
            }
            &Callable::Variant(id, term, position) => match self.variant_fields(id, term, position) {
                fields if fields.is_empty() => return self.call(callable, &[], span, expect),
                fields => fields.into(),
            },
            Callable::Special(Special::Range) => self.terms.fresh_list(expected_arity.unwrap_or(2)),
            Callable::Special(_) => self.terms.fresh_list(expected_arity.unwrap_or(1)),
        };
        let (patterns, arguments): (Vec<_>, Vec<_>) =
            params.iter().map(|&term| self.hidden_binding(term, span)).unzip();
        let body = self.call(callable, &ready(&arguments), span, Expect::Anything);
        let result = match self.term_of(body) {
            Term::NEVER => self.terms.variable(crate::terms::Class::Any, crate::terms::Excuse::Diverges),
            result => result,
        };
        let term =
            self.terms.apply(Head::Function, &params.into_iter().chain([result]).collect::<TermList>());
        self.add(ExprKind::Closure { params: patterns, captures: Vec::new(), body }, term, span)
    }
}
