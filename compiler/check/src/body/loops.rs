//! Loops, `break` and `continue`.

use zyn_source::Span;
use zyn_syntax::ast::{self, ExprKind as Written};
use zyn_syntax::{Ast, Symbol};
use zyn_types::Ty;
use zyn_types::tree::{Arm, ExprId, ExprKind, Iteration, Literal, LoopId, PatternKind};

use super::branches::{Join, Test};
use super::calls::{Slot, written};
use super::mismatch::{NO_VALUE, TAKE_OUT};
use super::places::Change;
use super::{Expect, Origin, Reason};
use crate::checker::Checker;
use crate::declarations::{Item, Special};
use crate::terms::{Excuse, Head, Term};

pub(super) struct Loop {
    id: LoopId,
    label: Option<Symbol>,
    /// Where its text starts.
    pub start: u32,
    /// Only `loop` gives a value.
    value: Option<Join>,
    has_break: bool,
}

fn without_parens(ast: &Ast, mut id: ast::ExprId) -> ast::ExprId {
    while let Written::Paren(inner) = ast[id].kind {
        id = inner;
    }
    id
}

impl Checker<'_> {
    fn enter_loop(&mut self, label: Option<ast::Name>, span: Span, value: Option<Join>) -> LoopId {
        let id = LoopId(self.draft.loop_count);
        self.draft.loop_count += 1;
        let label = label.map(|label| label.symbol);
        self.draft.loops.push(Loop { id, label, start: span.start, value, has_break: false });
        id
    }

    /// Ends the innermost loop, and gives its type if only `break` can leave it.
    fn leave_loop(&mut self) -> Term {
        match self.draft.loops.pop() {
            Some(Loop { value: Some(join), .. }) => join.term(),
            Some(Loop { has_break: false, .. }) => Term::NEVER,
            _ => Term::UNIT,
        }
    }

    pub(super) fn endless_loop(
        &mut self,
        label: Option<ast::Name>,
        body: ast::ExprId,
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let join = self.join(expect);
        let id = self.enter_loop(label, span, Some(join));
        let body = self.discard(body);
        let term = self.leave_loop();
        self.add(ExprKind::Loop { id, condition: None, body }, term, span)
    }

    pub(super) fn while_loop(
        &mut self,
        label: Option<ast::Name>,
        condition: ast::Condition,
        body: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let id = self.enter_loop(label, span, None);
        let (Test { subject, pattern, guard }, mut body) =
            self.scoped(|checker| (checker.condition(condition), checker.discard(body)));
        let left_by_break = self.leave_loop();
        let (condition, term) = match pattern {
            Some(pattern) => {
                let exit = self.add(ExprKind::Break(id, None), Term::NEVER, span);
                let step = self.two_way_match(subject, Arm { pattern, guard, body }, exit);
                body = self.add(step, Term::UNIT, span);
                (None, Term::UNIT)
            }
            None if matches!(self.kind_of(subject), ExprKind::Literal(Literal::Bool(true))) => {
                (None, left_by_break)
            }
            None => (Some(subject), Term::UNIT),
        };
        self.add(ExprKind::Loop { id, condition, body }, term, span)
    }

    pub(super) fn for_loop(
        &mut self,
        label: Option<ast::Name>,
        in_place: bool,
        pattern: ast::PatternId,
        sequence: ast::ExprId,
        body: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let iterated = self.draft.iterated.len();
        let (source, element) =
            if in_place { self.in_place_source(sequence) } else { self.iteration(sequence) };
        let element = self.terms.default_numbers(element, Excuse::Tainted);
        let pattern_span = self.context.ast[pattern].span;
        // The sequence is evaluated once, so it is not part of what repeats.
        let id = self.enter_loop(label, self.context.ast[body].span, None);
        let origin = if matches!(source, Iteration::Range { .. }) { Origin::Counter } else { Origin::For };
        let (pattern, body) =
            self.scoped(|checker| (checker.bind_certain(pattern, element, origin), checker.discard(body)));
        self.leave_loop();
        self.draft.iterated.truncate(iterated);
        if in_place && !matches!(self.draft.patterns[pattern.index()].kind, PatternKind::Local(_)) {
            let hint =
                "Bind the whole element, as in `for mut pair in pairs`, and change its fields.".to_owned();
            self.error_with_hint(
                "`for mut` takes one name",
                pattern_span,
                "this takes the element apart",
                hint,
            );
        }
        self.add(ExprKind::For { id, pattern, source, body }, Term::UNIT, span)
    }

    fn in_place_source(&mut self, sequence: ast::ExprId) -> (Iteration, Term) {
        let array = self.infer(sequence);
        let span = self.span_of(array);
        let element = match self.known(array) {
            Some((term, Head::Array)) => {
                self.change(array, Change::Iteration, span, false);
                let place = self.place(array);
                self.draft.iterated.push((place, span));
                self.terms.argument(term, 0)
            }
            Some((term, _)) => {
                let label = format!("this is `{}`", self.describe(term));
                let hint =
                    "For a changeable copy of each element, start the body with `let mut x = x`.".to_owned();
                self.error_with_hint("`for mut` goes over an array only", span, label, hint);
                None
            }
            None => None,
        };
        (Iteration::ArrayInPlace(array), element.unwrap_or(Term::UNKNOWN))
    }

    /// How to go over a sequence, with the type of its elements.
    fn iteration(&mut self, sequence: ast::ExprId) -> (Iteration, Term) {
        if let Some(range) = self.counting(sequence) {
            return (range, Term::INT);
        }
        let sequence = self.infer(sequence);
        let Some((term, head)) = self.known(sequence) else {
            return (Iteration::Array(sequence), Term::UNKNOWN);
        };
        if head == Head::Array {
            return (Iteration::Array(sequence), self.terms.argument(term, 0).unwrap_or(Term::UNKNOWN));
        }
        let Some(cursor) = self.cursor(sequence, term) else {
            self.not_iterable(term, self.span_of(sequence));
            return (Iteration::Array(sequence), Term::UNKNOWN);
        };
        let element = self.terms.fresh();
        let step = self.known_type(self.known.option, &[element]);
        let expected = self.terms.apply(Head::Function, &[step]);
        (Iteration::Cursor(self.coerce(cursor, expected, Reason::Plain)), element)
    }

    /// A written range, or a direct call of `range`.
    fn counting(&mut self, sequence: ast::ExprId) -> Option<Iteration> {
        let ast = self.ast();
        let sequence = &ast[without_parens(&ast, sequence)];
        match &sequence.kind {
            &Written::Range { start, end, inclusive } => {
                let [start, end] = self.range_bounds(start, end, sequence.span);
                Some(Iteration::Range { start, end, step: None, inclusive })
            }
            Written::Call { callee, arguments } if matches!(arguments.len(), 2 | 3) => {
                let Written::Name { name, type_arguments } = &ast[*callee].kind else { return None };
                let is_range = type_arguments.is_empty()
                    && !self.draft.visible.contains_key(&name.symbol)
                    && self.lookup(*name, self.namespace()) == Some(Item::Special(Special::Range));
                is_range.then(|| {
                    let exprs = self.arguments(&written(arguments), &[Slot::plain(Term::INT); 3]);
                    Iteration::Range {
                        start: exprs[0],
                        end: exprs[1],
                        step: exprs.get(2).copied(),
                        inclusive: false,
                    }
                })
            }
            _ => None,
        }
    }

    fn not_iterable(&mut self, term: Term, span: Span) {
        let hint = match self.terms.head(term) {
            Head::Leaf(Ty::STR) => "Go over `text.chars()`, `text.bytes()` or `text.lines()`.",
            Head::Leaf(Ty::INT) => "To count, go over `0..n`.",
            Head::Tuple if term == Term::UNIT => NO_VALUE,
            Head::Tuple => "The fields of a tuple may differ in type. An array is written `[a, b]`.",
            _ if self.is_fallible(term) => TAKE_OUT,
            _ => {
                "`for` goes over ranges, collections, streams and types with `def cursor(self) -> def() -> Option<T>`."
            }
        };
        let title = format!("cannot loop over `{}`", self.describe(term));
        self.error_with_hint(title, span, "this is not a sequence", hint.to_owned());
    }

    /// The position in `loops` of the loop that a `break` or `continue` means.
    fn target(&mut self, keyword: &str, label: Option<ast::Name>, span: Span) -> Option<usize> {
        let is_meant = |candidate: &Loop| label.is_none_or(|label| candidate.label == Some(label.symbol));
        match (self.draft.loops.iter().rposition(is_meant), label) {
            (Some(position), _) if position >= self.frame().first_loop => return Some(position),
            (Some(_), _) => {
                self.error(format!("`{keyword}` cannot leave a closure"), span, "its loop is outside")
            }
            (None, Some(label)) => {
                let text = self.text(label.symbol);
                let labels: Vec<_> =
                    self.draft.loops.iter().filter_map(|it| Some(self.text(it.label?))).collect();
                let hint = self.nearest(&text, labels.iter().map(|label| &**label));
                let hint = hint.map(|nearest| format!("Did you mean `'{nearest}`?"));
                self.error_with_hint(
                    format!("unknown label `'{text}`"),
                    label.span,
                    "no loop around this has it",
                    hint,
                );
            }
            (None, None) => {
                self.error(format!("`{keyword}` outside a loop"), span, "there is no loop around this")
            }
        }
        None
    }

    pub(super) fn break_expr(
        &mut self,
        label: Option<ast::Name>,
        value: Option<ast::ExprId>,
        span: Span,
    ) -> ExprId {
        let Some(position) = self.target("break", label, span) else {
            value.into_iter().for_each(|value| self.skip(value));
            return self.invalid(span);
        };
        let target = &mut self.draft.loops[position];
        target.has_break = true;
        let (id, join) = (target.id, target.value);
        let Some(mut join) = join else {
            if let Some(value) = value {
                self.error("only `loop` can break with a value", span, "`while` and `for` give none");
                self.skip(value);
            }
            return self.add(ExprKind::Break(id, None), Term::NEVER, span);
        };
        let checked = self.branch(&mut join, value, span);
        // A `break` inside the value may have finished the loop where this one does not.
        if join.term() != Term::NEVER {
            self.draft.loops[position].value = Some(join);
        }
        self.add(ExprKind::Break(id, value.map(|_| checked)), Term::NEVER, span)
    }

    pub(super) fn continue_expr(&mut self, label: Option<ast::Name>, span: Span) -> ExprId {
        match self.target("continue", label, span) {
            Some(position) => self.add(ExprKind::Continue(self.draft.loops[position].id), Term::NEVER, span),
            None => self.invalid(span),
        }
    }
}
