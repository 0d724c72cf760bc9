//! Patterns.

use zyn_source::{Diagnostic, Span};

use super::Parser;
use crate::Symbol;
use crate::ast::*;
use crate::token::Kind;

impl Parser<'_> {
    fn add_pattern(&mut self, kind: PatternKind, start: Span) -> PatternId {
        self.ast.patterns.push(Pattern { kind, span: self.since(start) });
        PatternId(self.ast.patterns.len() as u32 - 1)
    }

    /// The pattern of a `let` or `for`, and whether a leading `mut` makes all its names changeable.
    pub(super) fn binding_pattern(&mut self, is_mut: bool) -> (PatternId, bool) {
        let is_mut = self.eat(Kind::Mut) || is_mut;
        let first = self.ast.patterns.len();
        let pattern = self.pattern();
        if is_mut {
            for part in &mut self.ast.patterns[first..] {
                if let PatternKind::Binding { is_mut, .. } = &mut part.kind {
                    *is_mut = true;
                }
            }
        }
        (pattern, is_mut)
    }

    pub(super) fn pattern(&mut self) -> PatternId {
        self.eat(Kind::Pipe);
        let start = self.span();
        let first = self.single_pattern();
        let mut choices = Vec::new();
        while self.is(Kind::Pipe) || self.is(Kind::PipePipe) && self.continues() {
            if self.is(Kind::PipePipe) {
                self.respell(Kind::Pipe, "|");
            }
            self.bump();
            choices.push(self.single_pattern());
        }
        if choices.is_empty() {
            return first;
        }
        choices.insert(0, first);
        self.add_pattern(PatternKind::Or(choices), start)
    }

    /// A pattern with no `|` outside brackets.
    pub(super) fn single_pattern(&mut self) -> PatternId {
        let start = self.span();
        if self.is(Kind::Amp) || self.word() == "ref" && self.word_acts_as_keyword() {
            self.needless("Zyn has no references to match through", "a pattern binds the value itself");
        }
        if self.is(Kind::Dot) && self.ahead(1).kind == Kind::Name {
            self.needless("a variant's pattern has no leading dot", "write `Circle(r)` or `Shape.Circle(r)`");
        }
        let kind = match self.kind() {
            Kind::OpenParen => match self.tuple(Self::element_pattern) {
                (elements, false) if !self.is_rest(elements[0]) => return elements[0],
                (elements, _) => PatternKind::Tuple(self.check_rests(elements, false)),
            },
            Kind::OpenBracket => {
                let elements = self.list(Self::element_pattern);
                PatternKind::Array(self.check_rests(elements, true))
            }
            Kind::DotDot | Kind::DotDotEq => return self.range_pattern(None, start),
            Kind::Mut => {
                self.bump();
                self.binding(true)
            }
            Kind::Name if !self.at_path_pattern() => self.binding(false),
            _ => self.constant_or_variant(),
        };
        let pattern = self.add_pattern(kind, start);
        if self.continues() && matches!(self.kind(), Kind::DotDot | Kind::DotDotEq | Kind::ForeignRange) {
            return self.range_pattern(Some(pattern), start);
        }
        pattern
    }

    fn at_path_pattern(&self) -> bool {
        let next = self.ahead(1);
        !next.starts_line
            && matches!(
                next.kind,
                Kind::Dot | Kind::ColonColon | Kind::OpenParen | Kind::OpenBrace | Kind::Lt
            )
    }

    fn binding(&mut self, is_mut: bool) -> PatternKind {
        let is_else = self.word() == "else";
        let name = self.name("a name");
        if name.symbol == Symbol::UNDERSCORE || is_else {
            return PatternKind::Wildcard;
        }
        if name.symbol == Symbol::MISSING {
            return PatternKind::Error;
        }
        let inner = if self.eat_on_line(Kind::At) { self.nested(Self::single_pattern) } else { None };
        PatternKind::Binding { name, is_mut, inner }
    }

    fn at_literal_pattern(&self) -> bool {
        match self.kind() {
            Kind::Minus => matches!(self.ahead(1).kind, Kind::Int | Kind::Float),
            kind => {
                matches!(kind, Kind::Int | Kind::Float | Kind::Str | Kind::Char | Kind::True | Kind::False)
            }
        }
    }

    fn constant_or_variant(&mut self) -> PatternKind {
        if self.at_literal_pattern() {
            return self.literal().map_or(PatternKind::Error, PatternKind::Literal);
        }
        if !self.is(Kind::Name) {
            if self.kind().is_keyword() && matches!(self.ahead(1).kind, Kind::Eq | Kind::Colon | Kind::In) {
                self.keyword_as_name();
            }
            self.expected("a name or a pattern");
            return PatternKind::Error;
        }
        let path = self.path();
        match self.kind() {
            Kind::OpenParen if self.continues() => {
                let fields = self.list(Self::element_pattern);
                PatternKind::Variant { path, fields: Some(self.check_rests(fields, false)) }
            }
            Kind::OpenBrace if self.continues() => self.struct_pattern(path),
            _ => PatternKind::Variant { path, fields: None },
        }
    }

    fn range_pattern(&mut self, start: Option<PatternId>, span: Span) -> PatternId {
        let inclusive = self.range_operator();
        let has_end = inclusive || start.is_none() || self.at_literal_pattern() || self.is(Kind::Name);
        let end = has_end.then(|| {
            let span = self.span();
            let kind = self.constant_or_variant();
            self.add_pattern(kind, span)
        });
        for bound in start.into_iter().chain(end) {
            let is_constant = match &self.ast[bound].kind {
                PatternKind::Variant { path, fields } => fields.is_none() && path.segments.len() > 1,
                kind => matches!(kind, PatternKind::Literal(_)),
            };
            if !is_constant {
                let error =
                    Diagnostic::error("the bounds of a range pattern are literals", self.ast[bound].span, "");
                self.fail(error.hint("compare with a variable in a guard: `n if n < limit`"));
                return self.add_pattern(PatternKind::Error, span);
            }
        }
        self.add_pattern(PatternKind::Range { start, end, inclusive }, span)
    }

    /// A pattern in a list, where it may stand for the rest.
    fn element_pattern(&mut self) -> PatternId {
        let start = self.span();
        let ends_after = |count| self.ahead(count).kind == Kind::Comma || self.ahead(count).kind.is_closer();
        let name = match [0, 1, 2].map(|count| self.ahead(count).kind) {
            [Kind::DotDot, ..] if ends_after(1) => {
                self.bump();
                None
            }
            [Kind::DotDot, Kind::Name, _] if ends_after(2) => {
                self.bump();
                Some(self.take_name())
            }
            [Kind::Name, Kind::At, Kind::DotDot] if ends_after(3) => {
                let name = self.take_name();
                self.at += 2;
                Some(name)
            }
            _ => return self.pattern(),
        };
        let binding = name.filter(|name| name.symbol != Symbol::UNDERSCORE).map(|name| {
            self.add_pattern(PatternKind::Binding { name, is_mut: false, inner: None }, name.span)
        });
        self.add_pattern(PatternKind::Rest(binding), start)
    }

    fn is_rest(&self, pattern: PatternId) -> bool {
        matches!(self.ast[pattern].kind, PatternKind::Rest(_))
    }

    fn check_rests(&mut self, elements: Vec<PatternId>, is_array: bool) -> Vec<PatternId> {
        let mut has_rest = false;
        for &element in &elements {
            let Pattern { kind: PatternKind::Rest(name), span } = self.ast[element] else { continue };
            let title = if std::mem::replace(&mut has_rest, true) {
                "a pattern can have only one `..`"
            } else if name.is_some() && !is_array {
                "only the rest of an array can have a name"
            } else {
                continue;
            };
            self.fail(Diagnostic::error(title, span, ""));
            self.ast.patterns[element.index()].kind = PatternKind::Error;
        }
        elements
    }

    fn struct_pattern(&mut self, path: Path) -> PatternKind {
        let (mut fields, mut has_rest) = (Vec::new(), false);
        self.failed |= self.members(|p| {
            if p.eat(Kind::DotDot) {
                has_rest = true;
                return;
            }
            let start = p.span();
            let is_mut = p.eat(Kind::Mut);
            let name = p.name("a field name");
            let pattern = if !is_mut && p.eat(Kind::Colon) {
                p.pattern()
            } else {
                p.add_pattern(PatternKind::Binding { name, is_mut, inner: None }, start)
            };
            fields.push((name, pattern));
        });
        PatternKind::Struct { path, fields, has_rest: has_rest || self.failed }
    }
}
