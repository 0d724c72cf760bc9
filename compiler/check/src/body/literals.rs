//! Literals: scalars, tuples, collections, ranges and structs.

use zyn_source::Span;
use zyn_syntax::ast;
use zyn_types::tree::{Callee, ExprId, ExprKind, Literal};
use zyn_types::{AdtId, AdtKind, Builtin};

use super::{Deferred, Expect, Need, Reason};
use crate::checker::{Checker, listed};
use crate::terms::{Class, Excuse, Head, Term, TermList};

impl Checker<'_> {
    pub(super) fn literal(&mut self, literal: &ast::Literal, span: Span, expect: Expect) -> ExprId {
        let expected = if let Expect::Type(expected, _) = expect { Some(expected) } else { None };
        let (literal, term) = self.typed_literal(literal, span, expected);
        self.add(ExprKind::Literal(literal), term, span)
    }

    pub(super) fn typed_literal(
        &mut self,
        literal: &ast::Literal,
        span: Span,
        expected: Option<Term>,
    ) -> (Literal, Term) {
        match *literal {
            ast::Literal::Int(value) => {
                let term = match expected.map(|expected| self.terms.resolve(expected)) {
                    Some(term @ (Term::INT | Term::FLOAT)) => return (Literal::Int(value), term),
                    _ => self.terms.variable(Class::Number, Excuse::None),
                };
                if u8::try_from(value).is_err() {
                    self.draft.deferred.push(Deferred::Integer { term, value, span });
                }
                (Literal::Int(value), term)
            }
            ast::Literal::Float(value) => (Literal::Float(value), Term::FLOAT),
            ast::Literal::Bool(value) => (Literal::Bool(value), Term::BOOL),
            ast::Literal::Char(value) => (Literal::Char(value), Term::CHAR),
            ast::Literal::Str(ref value) => (Literal::Str(value.clone()), Term::STR),
        }
    }

    pub(super) fn tuple(&mut self, parts: &[ast::ExprId], span: Span, expect: Expect) -> ExprId {
        let (exprs, terms): (Vec<ExprId>, TermList) =
            match self.expected_parts(expect, Head::Tuple, parts.len()) {
                Some(terms) => {
                    parts.iter().zip(terms).map(|(&part, t)| (self.check(part, t, Reason::Plain), t)).unzip()
                }
                None => parts.iter().map(|&part| self.value(part)).unzip(),
            };
        let term = self.terms.apply(Head::Tuple, &terms);
        self.add(ExprKind::Tuple(exprs), term, span)
    }

    fn expected_element(&mut self, expect: Expect) -> Term {
        let heads = [Head::Array].into_iter().chain(self.known.stream.map(Head::Adt));
        let parts = heads.into_iter().find_map(|head| self.expected_parts(expect, head, 1));
        parts.map_or_else(|| self.terms.fresh(), |parts| parts[0])
    }

    /// Checks one of several elements that share a type, of which the first may decide it.
    fn element(&mut self, id: ast::ExprId, term: Term, reason: &mut Reason) -> ExprId {
        let decides = matches!(reason, Reason::Plain) && self.terms.head(term) == Head::Variable;
        let expr = self.check(id, term, *reason);
        if decides {
            *reason = Reason::Element(self.span_of(expr));
        }
        expr
    }

    pub(super) fn array(&mut self, elements: &[ast::ExprId], span: Span, expect: Expect) -> ExprId {
        let (element, mut reason) = (self.expected_element(expect), Reason::Plain);
        let exprs = elements.iter().map(|&id| self.element(id, element, &mut reason)).collect();
        let term = self.terms.apply(Head::Array, &[element]);
        self.add(ExprKind::Array(exprs), term, span)
    }

    pub(super) fn repeat(
        &mut self,
        value: ast::ExprId,
        count: ast::ExprId,
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let element = self.expected_element(expect);
        let arguments =
            [self.check(value, element, Reason::Plain), self.check(count, Term::INT, Reason::Plain)];
        let array = self.terms.apply(Head::Array, &[element]);
        self.call_library_static(array, "filled", &arguments, span)
    }

    pub(super) fn map(
        &mut self,
        entries: &[(ast::ExprId, ast::ExprId)],
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let parts = self.expected_parts(expect, Head::Map, 2).unwrap_or_else(|| self.terms.fresh_list(2));
        let mut reasons = [Reason::Plain; 2];
        let mut exprs = Vec::with_capacity(entries.len());
        for &(key, value) in entries {
            exprs.push((
                self.element(key, parts[0], &mut reasons[0]),
                self.element(value, parts[1], &mut reasons[1]),
            ));
        }
        if let Some(&(key, _)) = exprs.first() {
            self.require_builtin(parts[0], Builtin::Hash, self.span_of(key), Need::MapKey);
        }
        let term = self.terms.apply(Head::Map, &parts);
        self.add(ExprKind::Map(exprs), term, span)
    }

    /// The start and end of a range that is counted through. One without an end goes on to `i64.MAX`.
    pub(super) fn range_bounds(
        &mut self,
        start: Option<ast::ExprId>,
        end: Option<ast::ExprId>,
        span: Span,
    ) -> [ExprId; 2] {
        if start.is_none() {
            let hint = "Start it at `0`.".to_owned();
            self.error_with_hint("this range has no start", span, "only a slice may leave it out", hint);
        }
        let start = match start {
            Some(start) => self.range_start(start),
            None => self.invalid(span),
        };
        let expected = if self.term_of(start) == Term::UNKNOWN { Term::UNKNOWN } else { Term::INT };
        let end = end.map(|end| self.check(end, expected, Reason::Plain));
        [start, end.unwrap_or_else(|| self.integer(i64::MAX, span))]
    }

    fn range_start(&mut self, id: ast::ExprId) -> ExprId {
        let start = self.expr(id, Expect::Type(Term::INT, Reason::Plain));
        let (term @ (Term::CHAR | Term::STR), span) = (self.term_of(start), self.span_of(start)) else {
            return self.coerce(start, Term::INT, Reason::Plain);
        };
        let hint = match term {
            Term::CHAR => "Count through the codes: `('a' as i64..='z' as i64).map(|n| n as u8 as char)`.",
            _ => "Strings are joined with `+`.",
        };
        let label = format!("this is `{}`", self.describe(term));
        self.error_with_hint("a range counts integers only", span, label, hint.to_owned());
        self.invalid(span)
    }

    pub(super) fn range_value(
        &mut self,
        start: Option<ast::ExprId>,
        end: Option<ast::ExprId>,
        inclusive: bool,
        span: Span,
    ) -> ExprId {
        let bounds = self.range_bounds(start, end, span);
        if bounds.iter().any(|&bound| self.term_of(bound) == Term::UNKNOWN) {
            return self.invalid(span);
        }
        let range = self.call_library(if inclusive { "range_through" } else { "range" }, &bounds, span);
        if end.is_none() {
            self.draft.endless_ranges.insert(range);
        }
        range
    }

    /// The struct that a literal or pattern names.
    pub(super) fn struct_path(&mut self, path: &ast::Path) -> Option<(AdtId, Term)> {
        let term = self.type_path(&path.segments, &path.arguments, path.span, true);
        match self.terms.head(term) {
            Head::Adt(id) if self.terms.pool.adt(id).kind != AdtKind::Enum => return Some((id, term)),
            _ if term == Term::UNKNOWN => {}
            _ => {
                let title = format!("`{}` is not a struct", self.describe(term));
                self.error(title, path.span, "it has no named fields");
            }
        }
        None
    }

    pub(super) fn struct_literal(
        &mut self,
        literal: &ast::StructLiteral,
        span: Span,
        expect: Expect,
    ) -> ExprId {
        let Some((id, term)) = self.struct_path(&literal.path) else {
            literal.fields.iter().map(|field| field.1).chain(literal.base).for_each(|value| self.skip(value));
            return self.invalid(span);
        };
        if let Expect::Type(expected, _) = expect
            && self.terms.head(expected) == Head::Adt(id)
        {
            self.terms.unify(term, expected);
        }
        let arguments = self.terms.arguments(term);
        let mut given: Vec<Option<Span>> = vec![None; self.adts[id.index()].fields.len()];
        let (mut fields, mut is_broken) = (Vec::with_capacity(given.len()), false);
        for &(name, value) in &literal.fields {
            let Some((position, field)) = self.struct_field(id, term, name) else {
                is_broken = true;
                self.skip(value);
                continue;
            };
            if let Some(first) = given[position as usize].replace(name.span) {
                self.defined_twice("field", name.symbol, name.span, first);
            }
            let reason = match self.is_library_type(Head::Adt(id)) {
                true => Reason::Plain,
                false => Reason::Annotation(self.adts[id.index()].fields[position as usize].span),
            };
            fields.push((position, self.check(value, field, reason)));
        }
        let base = literal.base.map(|base| self.check(base, term, Reason::Plain));
        if is_broken {
            self.terms.taint(term);
        } else if base.is_none() {
            let absent = (0..).zip(given).filter(|(_, given)| given.is_none()).map(|(position, _)| position);
            fields.extend(self.default_fields(id, term, absent.collect(), literal.path.span));
        }
        self.require_adt_bounds(id, &arguments, literal.path.span);
        self.add(ExprKind::Struct { fields, base }, term, span)
    }

    fn default_fields(&mut self, id: AdtId, term: Term, absent: Vec<u32>, span: Span) -> Vec<(u32, ExprId)> {
        let arguments = self.terms.arguments(term);
        let (mut fields, mut missing) = (Vec::new(), Vec::new());
        for position in absent {
            let field = self.terms.pool.adt(id).variants[0].fields[position as usize].clone();
            if let Some(default) = self.adts[id.index()].fields[position as usize].default {
                let types = arguments.iter().map(|&argument| self.type_ref(argument)).collect();
                let term = self.terms.instantiate(field.ty, &arguments);
                fields.push((
                    position,
                    self.add(ExprKind::Call(Callee::Function(default, types), Vec::new()), term, span),
                ));
            } else if !field.name.is_empty() {
                missing.push(field.name);
            }
        }
        if !missing.is_empty() {
            let name = self.terms.pool.adt(id).name.clone();
            if self.adts[id.index()].fields.iter().all(|field| field.is_pub) || self.context.is_library {
                let noun = if missing.len() == 1 { "field" } else { "fields" };
                let title = format!("this `{name}` is missing the {noun} {}", listed(&missing));
                self.error(title, span, "every field without a default must be given");
            } else {
                let hint = format!("Use one of its functions, such as `{name}.new()`.");
                self.error_with_hint(
                    format!("`{name}` has no literal"),
                    span,
                    "its fields are private",
                    hint,
                );
            }
            self.terms.taint(term);
        }
        fields
    }

    pub(super) fn require_adt_bounds(&mut self, id: AdtId, arguments: &[Term], span: Span) {
        for bound in &self.adts[id.index()].generics.clone().bounds {
            let [subject, interface] =
                [bound.param, bound.interface].map(|ty| self.terms.instantiate(ty, arguments));
            self.require(subject, interface, span, Need::Construction(id));
        }
    }
}
