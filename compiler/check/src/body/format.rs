//! F-strings, `print` and `to_str`.

use zyn_source::{Diagnostic, Span};
use zyn_syntax::ast::{self, FormatPiece, FormatSpec};
use zyn_types::tree::{ExprId, ExprKind, Literal, Piece, Spec};
use zyn_types::{Builtin, Ty};

use super::calls::Argument;
use super::mismatch::TAKE_OUT;
use super::{Deferred, Need, Reason};
use crate::checker::Checker;
use crate::terms::{Head, Term};

impl Checker<'_> {
    fn piece(&mut self, value: ExprId) -> Piece {
        let value = self.as_written(value);
        let term = self.term_of(value);
        if self.is_known(term, self.known.stream) {
            let warning =
                Diagnostic::advice("this prints as `<stream>`", self.span_of(value), "a stream is lazy");
            self.draft.warnings.push(warning.hint("`.collect()` makes an array of its elements."));
        }
        self.require_builtin(term, Builtin::Show, self.span_of(value), Need::Printing);
        Piece { value, spec: None }
    }

    pub(super) fn show(&mut self, value: ExprId, span: Span) -> ExprId {
        let piece = self.piece(value);
        self.add(ExprKind::Format(vec![piece]), Term::STR, span)
    }

    pub(super) fn print(&mut self, function: &str, arguments: &[Argument], span: Span) -> ExprId {
        let mut pieces = Vec::with_capacity(2 * arguments.len());
        for &argument in arguments {
            if !pieces.is_empty() {
                pieces.push(Piece { value: self.string(" ".into(), span), spec: None });
            }
            let value = self.free_argument(argument);
            self.check_forgotten_prefix(value);
            pieces.push(self.piece(value));
        }
        let line = match pieces[..] {
            [Piece { value, .. }] if self.term_of(value) == Term::STR => value,
            _ => self.add(ExprKind::Format(pieces), Term::STR, span),
        };
        self.call_library(function, &[line], span)
    }

    pub(super) fn format(&mut self, written: &[FormatPiece], span: Span) -> ExprId {
        let pieces = written.iter().map(|piece| match piece {
            FormatPiece::Text(text) => Piece { value: self.string(text.clone(), span), spec: None },
            FormatPiece::Value { value, spec } => {
                let value = self.infer(*value);
                Piece { spec: spec.as_ref().map(|spec| self.spec(spec, value)), ..self.piece(value) }
            }
        });
        let pieces = pieces.collect();
        self.add(ExprKind::Format(pieces), Term::STR, span)
    }

    fn spec(&mut self, spec: &FormatSpec, value: ExprId) -> Spec {
        let [width, precision] =
            [spec.width, spec.precision].map(|count| count.map(|count| self.count(count)));
        let (term, options, has_precision) = (self.term_of(value), spec.options.clone(), precision.is_some());
        self.draft.deferred.push(Deferred::Spec { term, options, has_precision, span: spec.span });
        Spec { fill: spec.fill, options: spec.options.clone(), width, precision }
    }

    /// A width or precision. The library takes -1 for one that is absent, so a computed one is checked first.
    fn count(&mut self, id: ast::ExprId) -> ExprId {
        let count = self.check(id, Term::INT, Reason::Plain);
        match self.kind_of(count) {
            ExprKind::Literal(Literal::Int(0..)) => count,
            _ => self.call_library("format_count", &[count], self.span_of(count)),
        }
    }

    /// Warns of `print("{name}")`, where `name` is a variable.
    fn check_forgotten_prefix(&mut self, value: ExprId) {
        let ExprKind::Literal(Literal::Str(text)) = self.kind_of(value) else { return };
        let span = self.span_of(value);
        let holes = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once(['}', ':', '.'])?.0));
        let globals = &self.scopes[self.module_scope().index()].globals;
        let is_variable = |name| self.draft.visible.contains_key(&name) || globals.contains_key(&name);
        if holes.filter_map(|name| self.names.find(name)).any(is_variable)
            && self.sources.file(span.file).text[span.start as usize..].starts_with('"')
        {
            let warning =
                Diagnostic::advice("this string is not an f-string", span, "its braces print as they are");
            self.draft
                .warnings
                .push(warning.hint("To fill them in, put `f` before it. To keep them, put `r`."));
        }
    }

    pub fn check_spec(&mut self, ty: Ty, options: &str, has_precision: bool, span: Span) {
        let is_integer = ty == Ty::INT || ty == Ty::BYTE;
        let misfit = options.chars().find_map(|option| match option {
            'x' | 'X' | 'b' | 'o' | '#' if !is_integer => Some((format!("`{option}`"), "integers")),
            'e' | 'E' if ty != Ty::FLOAT => Some((format!("`{option}`"), "`f64`")),
            '+' | '0' if !is_integer && ty != Ty::FLOAT => Some((format!("`{option}`"), "numbers")),
            _ => None,
        });
        let lacks_precision = has_precision && ty != Ty::FLOAT && ty != Ty::STR;
        let misfit =
            misfit.or_else(|| lacks_precision.then(|| ("a precision".to_owned(), "`f64` and `str`")));
        if let Some((option, users)) = misfit.filter(|_| ty != Ty::UNKNOWN && ty != Ty::NEVER) {
            let hint = match self.terms.head(ty.into()) {
                _ if is_integer => Some("Convert it first: `{n as f64:.2}`."),
                Head::Array => Some("Format each element: `xs.map(|x| f\"{x:.2}\").join(\", \")`."),
                _ if self.is_fallible(ty.into()) => Some(TAKE_OUT),
                _ => None,
            };
            let hint = hint.map(str::to_owned);
            let title = format!("this format spec does not suit `{}`", self.describe(ty));
            self.error_with_hint(title, span, format!("{option} is only for {users}"), hint);
        }
    }
}
