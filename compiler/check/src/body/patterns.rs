//! Holds patterns against the type of what they match. One with an error gets the type `Unknown`.

use zyn_source::{Span, deeper};
use zyn_syntax::Symbol;
use zyn_syntax::ast::{self, PatternKind as Written};
use zyn_types::tree::{Literal, PatternId, PatternKind};
use zyn_types::{AdtId, AdtKind, Ty};

use super::destructure::Binder;
use crate::checker::{Checker, counted, listed};
use crate::declarations::Item;
use crate::queries::{Meaning, Surroundings};
use crate::scopes::Namespace;
use crate::terms::{Class, Head, Term};

impl Checker<'_> {
    pub(super) fn pattern(&mut self, id: ast::PatternId, term: Term, binder: &mut Binder) -> PatternId {
        let ast = self.ast();
        let span = ast[id].span;
        let kind = deeper(|| match &ast[id].kind {
            Written::Wildcard | Written::Rest(None) => Some(PatternKind::Wildcard),
            &Written::Binding { name, is_mut, inner: Some(inner) } => {
                let whole = self.binding(name, is_mut, term, binder);
                Some(PatternKind::All(vec![self.add_pattern(whole, term), self.pattern(inner, term, binder)]))
            }
            &Written::Binding { name, .. }
                if binder.is_refutable && self.is_variant_name(name.symbol, term) =>
            {
                self.variant_pattern(
                    &ast::Path { segments: vec![name], arguments: Vec::new(), span },
                    None,
                    term,
                    binder,
                )
            }
            &Written::Binding { name, is_mut, .. } => Some(self.binding(name, is_mut, term, binder)),
            Written::Literal(literal) => self.literal_pattern(literal, term, span).map(PatternKind::Literal),
            &Written::Range { start, end, inclusive } => {
                self.range_pattern([start, end], inclusive, term, span)
            }
            Written::Tuple(parts) => self.tuple_pattern(parts, term, span, binder),
            Written::Array(parts) => self.array_pattern(parts, term, span, binder),
            Written::Variant { path, fields } => self.variant_pattern(path, fields.as_deref(), term, binder),
            Written::Struct { path, fields, has_rest } => {
                self.struct_pattern(path, fields, *has_rest, term, binder)
            }
            Written::Or(alternatives) => Some(self.alternatives(alternatives, term, binder)),
            &Written::Rest(Some(name)) => self.broken_pattern(&[name], binder),
            Written::Error => {
                self.draft.has_lost_names = true;
                None
            }
        });
        match kind {
            Some(kind) => self.add_pattern(kind, term),
            None => self.add_pattern(PatternKind::Wildcard, Term::UNKNOWN),
        }
    }

    /// Declares the names inside a pattern that has an error.
    fn broken_pattern(&mut self, parts: &[ast::PatternId], binder: &mut Binder) -> Option<PatternKind> {
        parts.iter().for_each(|&part| _ = self.pattern(part, Term::UNKNOWN, binder));
        None
    }

    fn fits(&mut self, pattern: Term, subject: Term, span: Span) -> bool {
        if self.terms.unify(pattern, subject) {
            return subject != Term::UNKNOWN;
        }
        let (pattern_name, subject_name) = (self.describe(pattern), self.describe(subject));
        let hint = match (self.terms.head(pattern), self.terms.head(subject)) {
            _ if self.is_known(subject, self.known.option) => Some("Match `Some(...)` or `None`."),
            _ if self.is_known(subject, self.known.result) => Some("Match `Ok(...)` or `Err(...)`."),
            (Head::Tuple, Head::Array) => {
                Some("An array is taken apart with `let [a, b] = ... else { ... }`.")
            }
            (Head::Leaf(Ty::STR), Head::Leaf(Ty::CHAR)) => Some("A character has single quotes: `'a'`."),
            (Head::Leaf(Ty::CHAR), Head::Leaf(Ty::STR)) => Some("A string has double quotes: `\"a\"`."),
            (Head::Tuple, _) if !self.draft.loops.is_empty() => {
                Some("To have each element with its index, go over `xs.enumerate()`.")
            }
            _ => None,
        };
        let hint = hint.map(str::to_owned);
        self.draft.misfit = Some(subject);
        let title = format!("type mismatch: expected a pattern for `{subject_name}`");
        self.error_with_hint(title, span, format!("this matches `{pattern_name}`"), hint);
        self.terms.taint(subject);
        false
    }

    fn literal_pattern(&mut self, literal: &ast::Literal, subject: Term, span: Span) -> Option<Literal> {
        let (literal, term) = self.typed_literal(literal, span, Some(subject));
        self.fits(term, subject, span).then_some(literal)
    }

    fn range_pattern(
        &mut self,
        bounds: [Option<ast::PatternId>; 2],
        inclusive: bool,
        subject: Term,
        span: Span,
    ) -> Option<PatternKind> {
        let mut literals = [None, None];
        for (literal, bound) in literals.iter_mut().zip(bounds) {
            let Some(bound) = bound else { continue };
            let bound = self.pattern(bound, subject, &mut Binder::new(super::Origin::Hidden, true));
            let bound = &self.draft.patterns[bound.index()];
            match &bound.kind {
                PatternKind::Literal(value @ (Literal::Int(_) | Literal::Float(_) | Literal::Char(_))) => {
                    *literal = Some(value.clone());
                }
                _ if self.draft.types[bound.ty.index()] == Term::UNKNOWN => return None,
                _ => {
                    self.error("a range pattern needs numbers or characters", span, "these have no ranges");
                    return None;
                }
            }
        }
        let order = match &literals {
            [Some(Literal::Int(low)), Some(Literal::Int(high))] => Some(low.cmp(high)),
            [Some(Literal::Char(low)), Some(Literal::Char(high))] => Some(low.cmp(high)),
            [Some(Literal::Float(low)), Some(Literal::Float(high))] => low.partial_cmp(high),
            _ => None,
        };
        if order.is_some_and(|order| order.is_gt() || order.is_eq() && !inclusive) {
            self.error("this range is empty", span, "it matches nothing");
            return None;
        }
        let [low, high] = literals;
        Some(PatternKind::Range { low, high, inclusive })
    }

    fn rest_position(&self, parts: &[ast::PatternId]) -> Option<usize> {
        parts.iter().position(|&part| matches!(self.context.ast[part].kind, Written::Rest(_)))
    }

    /// Checks positional patterns, among which `..` stands for any number, if they suit `fields`. Gives those
    /// that are written, each with the position of its field.
    fn positional(
        &mut self,
        parts: &[ast::PatternId],
        fields: &[Term],
        binder: &mut Binder,
    ) -> Option<Vec<(u32, PatternId)>> {
        let rest = self.rest_position(parts);
        let skipped = (fields.len() + usize::from(rest.is_some())).checked_sub(parts.len())?;
        let rest = rest.or((skipped == 0).then_some(fields.len()))?;
        let patterns = (0..rest).chain(rest + skipped..fields.len()).map(|position| {
            let part = if position < rest { parts[position] } else { parts[position + 1 - skipped] };
            (position as u32, self.pattern(part, fields[position], binder))
        });
        Some(patterns.collect())
    }

    fn tuple_pattern(
        &mut self,
        parts: &[ast::PatternId],
        subject: Term,
        span: Span,
        binder: &mut Binder,
    ) -> Option<PatternKind> {
        if self.rest_position(parts).is_some() && self.known_head(subject, span).is_none() {
            return self.broken_pattern(parts, binder);
        }
        if self.terms.head(subject) != Head::Tuple {
            let fields = self.terms.fresh_list(parts.len());
            let tuple = self.terms.apply(Head::Tuple, &fields);
            if !self.fits(tuple, subject, span) {
                return self.broken_pattern(parts, binder);
            }
        }
        let fields = self.terms.arguments(subject);
        let Some(patterns) = self.positional(parts, &fields, binder) else {
            let title =
                format!("the tuple `{}` has {}", self.describe(subject), counted(fields.len(), "field"));
            self.error(title, span, format!("this pattern has {}", parts.len()));
            return self.broken_pattern(parts, binder);
        };
        Some(PatternKind::Fields(patterns))
    }

    fn array_pattern(
        &mut self,
        parts: &[ast::PatternId],
        subject: Term,
        span: Span,
        binder: &mut Binder,
    ) -> Option<PatternKind> {
        let element = self.terms.fresh();
        let array = self.terms.apply(Head::Array, &[element]);
        if !self.fits(array, subject, span) {
            return self.broken_pattern(parts, binder);
        }
        let (mut before, mut rest, mut after) = (Vec::new(), None, Vec::new());
        for &part in parts {
            match self.context.ast[part].kind {
                Written::Rest(name) => rest = Some(self.pattern(name.unwrap_or(part), subject, binder)),
                _ if rest.is_some() => after.push(self.pattern(part, element, binder)),
                _ => before.push(self.pattern(part, element, binder)),
            }
        }
        Some(PatternKind::Array { before, rest, after })
    }

    fn struct_pattern(
        &mut self,
        path: &ast::Path,
        fields: &[(ast::Name, ast::PatternId)],
        has_rest: bool,
        subject: Term,
        binder: &mut Binder,
    ) -> Option<PatternKind> {
        let Some((id, _)) = self.struct_path(path).filter(|&(_, term)| self.fits(term, subject, path.span))
        else {
            return self.broken_pattern(&fields.iter().map(|field| field.1).collect::<Vec<_>>(), binder);
        };
        let mut named: Vec<Option<Span>> = vec![None; self.adts[id.index()].fields.len()];
        let mut patterns = Vec::with_capacity(fields.len());
        for &(name, part) in fields {
            let Some((position, field)) = self.struct_field(id, subject, name) else {
                self.broken_pattern(&[part], binder);
                continue;
            };
            match named[position as usize].replace(name.span) {
                Some(first) => self.defined_twice("field", name.symbol, name.span, first),
                None => patterns.push((position, self.pattern(part, field, binder))),
            }
        }
        if patterns.len() < fields.len() {
            return None;
        }
        if !has_rest && patterns.len() < named.len() {
            let declared = self.terms.pool.adt(id).variants[0].fields.iter().zip(named);
            let missing: Vec<_> =
                declared.filter(|(_, named)| named.is_none()).map(|it| it.0.name.clone()).collect();
            let hint = "End the pattern with `..` to ignore the other fields.".to_owned();
            self.error_with_hint(
                format!("this pattern is missing {}", listed(&missing)),
                path.span,
                "not every field is named",
                hint,
            );
        }
        Some(PatternKind::Fields(patterns))
    }

    fn is_variant_name(&mut self, name: Symbol, subject: Term) -> bool {
        let head = self.terms.head(subject);
        self.is_capitalised(name) || self.variant_named(head, name).is_some()
    }

    fn variant_pattern(
        &mut self,
        path: &ast::Path,
        parts: Option<&[ast::PatternId]>,
        subject: Term,
        binder: &mut Binder,
    ) -> Option<PatternKind> {
        if parts.is_none()
            && let Some(literal) = self.constant(path, subject)
        {
            return self.literal_pattern(&literal, subject, path.span).map(PatternKind::Literal);
        }
        let written = parts.unwrap_or_default();
        let Some((id, position)) = self.variant_path(path, subject) else {
            return self.broken_pattern(written, binder);
        };
        let fields = self.variant_fields(id, subject, position);
        let Some(patterns) = self.positional(written, &fields, binder) else {
            let name = self.terms.pool.adt(id).variants[position as usize].name.clone();
            let hint = match fields.len() {
                0 => format!("Write `{name}`."),
                count => format!("Write `{name}({})`.", vec!["_"; count.min(8)].join(", ")),
            };
            let title = format!("the variant `{name}` has {}", counted(fields.len(), "field"));
            self.error_with_hint(title, path.span, format!("this pattern has {}", written.len()), hint);
            return self.broken_pattern(written, binder);
        };
        let mut patterns = patterns.into_iter().peekable();
        let all = (0..).zip(fields).map(|(at, field)| match patterns.next_if(|written| written.0 == at) {
            Some((_, pattern)) => pattern,
            None => self.add_pattern(PatternKind::Wildcard, field),
        });
        Some(PatternKind::Variant(position, all.collect()))
    }

    /// The value of `i64.MAX`, or of a global that is set to a literal and cannot change.
    fn constant(&mut self, path: &ast::Path, subject: Term) -> Option<ast::Literal> {
        if !matches!(self.terms.head(subject), Head::Leaf(_) | Head::Variable) {
            return None;
        }
        let first = self.lookup(path.segments[0], self.namespace())?;
        let function = match (first, &path.segments[1..]) {
            (Item::Global(global), []) if !self.draft.visible.contains_key(&path.segments[0].symbol) => {
                return self.globals[global.index()].literal.clone();
            }
            (Item::Module(module), [name]) => {
                let global =
                    &self.globals[self.scopes[module.index()].globals.get(&name.symbol)?.last()?.index()];
                return global.literal.clone().filter(|_| global.is_pub);
            }
            (Item::Primitive(ty), [name]) if self.terms.unify(ty.into(), subject) => {
                self.load_methods(Head::Leaf(ty), Some(name.symbol));
                self.methods.get(&(Head::Leaf(ty), name.symbol))?.first()?.function
            }
            _ => return None,
        };
        let (ast, written) =
            self.syntax_of(function).filter(|_| self.functions[function.index()].is_constant)?;
        let ast::ExprKind::Block { tail, .. } = ast[ast[written].body?].kind else { return None };
        let ast::ExprKind::Literal(literal) = &ast[tail?].kind else { return None };
        Some(literal.clone())
    }

    /// The variant that a pattern names. Its enum is the subject's, unless the path says otherwise.
    fn variant_path(&mut self, path: &ast::Path, subject: Term) -> Option<(AdtId, u32)> {
        let (&name, prefix) = path.segments.split_last()?;
        let head = self.terms.head(subject);
        let term = if !prefix.is_empty() {
            self.type_path(prefix, &path.arguments, path.span, true)
        } else if self.variant_named(head, name.symbol).is_none()
            && let Some(&Item::Variant(id, _)) = self.prelude.get(&name.symbol)
        {
            self.item_type(Item::Adt(id), name.symbol, &[], path.span, true)
        } else {
            subject
        };
        if matches!(self.terms.as_variable(term), Some((Class::Number | Class::Integer, _))) {
            self.terms.taint(term);
        }
        let head = self.known_head(term, path.span)?;
        self.note_search(name.symbol, Surroundings::Variants(term));
        let Some(variant) = self.variant_named(head, name.symbol) else {
            self.unknown_variant(term, name);
            return None;
        };
        self.note(name, Meaning::Item(Item::Variant(variant.0, variant.1)));
        self.fits(term, subject, path.span).then_some(variant)
    }

    fn unknown_variant(&mut self, term: Term, name: ast::Name) {
        if name.symbol == Symbol::MISSING {
            return;
        }
        let text = self.text(name.symbol);
        let variants: Vec<_> = match self.terms.head(term) {
            Head::Adt(id) if self.terms.pool.adt(id).kind == AdtKind::Enum && self.may_suggest() => {
                self.terms.pool.adt(id).variants.iter().map(|variant| variant.name.clone()).collect()
            }
            _ => Vec::new(),
        };
        let is_variable = self.draft.visible.contains_key(&name.symbol)
            || matches!(self.lookup(name, Namespace::LaterValues), Some(Item::Global(_)));
        let hint = match self.nearest(&text, variants.iter().map(|variant| &**variant)) {
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None if is_variable => format!("To compare with a variable, use a guard: `x if x == {text}`."),
            None if !variants.is_empty() => format!("Its variants are {}.", listed(&variants)),
            None if matches!(self.terms.head(term), Head::Adt(_)) => {
                "A struct is matched by its fields, as in `Point { x, y }`.".to_owned()
            }
            None => crate::foreign::name(&text)
                .unwrap_or(
                    "A capitalised name in a pattern never binds. Start a variable with a small letter.",
                )
                .to_owned(),
        };
        let title = format!("`{}` has no variant `{text}`", self.describe(term));
        self.error_with_hint(title, name.span, "unknown variant", hint);
        self.terms.taint(term);
    }
}
