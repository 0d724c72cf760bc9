//! Fields, indexes and slices.

use zyn_source::Span;
use zyn_syntax::{Symbol, ast};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{AdtId, AdtKind, Builtin, Ty};

use super::mismatch::{NO_VALUE, TAKE_OUT};
use super::{Need, Reason};
use crate::checker::{Checker, counted};
use crate::queries::{Meaning, Surroundings};
use crate::terms::{Head, Term};

impl Checker<'_> {
    pub(super) fn visible_field(&self, head: Head, name: Symbol) -> Option<u32> {
        let Head::Adt(id) = head else { return None };
        let decl = &self.adts[id.index()];
        let &position = decl.members.get(&name)?;
        decl.fields
            .get(position as usize)
            .filter(|field| field.is_pub || self.context.is_library)
            .map(|_| position)
    }

    /// The position and type of a field of the struct type `term`. Reports one that it lacks.
    pub(super) fn struct_field(&mut self, id: AdtId, term: Term, name: ast::Name) -> Option<(u32, Term)> {
        let Some(position) = self.visible_field(Head::Adt(id), name.symbol) else {
            self.no_field(term, name);
            return None;
        };
        self.note(name, Meaning::Field(id, position));
        let ty = self.terms.pool.adt(id).variants[0].fields[position as usize].ty;
        if let Some(row) = self.terms.resolve(term).pooled() {
            self.terms.pool.name_field(row, position as usize);
        }
        let arguments = self.terms.arguments(term);
        Some((position, self.terms.instantiate(ty, &arguments)))
    }

    fn no_field(&mut self, term: Term, name: ast::Name) {
        self.note_search(name.symbol, Surroundings::Value(term));
        if name.symbol != Symbol::MISSING {
            let hint = self.suggest_member(term, name.symbol, false);
            let title = format!("`{}` has no field `{}`", self.describe(term), self.text(name.symbol));
            self.error_with_hint(title, name.span, "unknown field", hint);
            self.terms.taint(term);
        }
    }

    pub(super) fn field(&mut self, base: ExprId, name: ast::Name, span: Span) -> ExprId {
        match self.known(base) {
            Some((term, Head::Adt(id))) if self.terms.pool.adt(id).kind != AdtKind::Enum => {
                if let Some((position, field)) = self.struct_field(id, term, name) {
                    return self.add(ExprKind::Field(base, position), field, span);
                }
            }
            Some((term, _)) => self.no_field(term, name),
            None => {}
        }
        self.invalid(span)
    }

    pub(super) fn tuple_field(
        &mut self,
        base: ast::ExprId,
        index: u32,
        index_span: Span,
        span: Span,
    ) -> ExprId {
        let base = self.infer(base);
        let Some((term, head)) = self.known(base) else { return self.invalid(span) };
        if let Some(field) = self.terms.argument(term, index as usize).filter(|_| head == Head::Tuple) {
            return self.add(ExprKind::Field(base, index), field, span);
        }
        let label = match head {
            Head::Tuple => {
                format!("it has {}, counted from 0", counted(self.terms.arguments(term).len(), "field"))
            }
            _ => "only a tuple has numbered fields".to_owned(),
        };
        let hint = (head == Head::Array).then(|| format!("An element is `xs[{index}]`."));
        let title = format!("`{}` has no field `{index}`", self.describe(term));
        self.error_with_hint(title, index_span, label, hint);
        self.invalid(span)
    }

    pub(super) fn index(&mut self, base: ast::ExprId, index: ast::ExprId, span: Span) -> ExprId {
        let ast = self.ast();
        let base = self.infer(base);
        let known = self.known(base);
        if let ast::ExprKind::Range { start, end, inclusive } = ast[index].kind {
            let [start, end] =
                [start, end].map(|bound| bound.map(|bound| self.check(bound, Term::INT, Reason::Plain)));
            return match known {
                Some((_, Head::Array | Head::Leaf(Ty::STR))) => self.slice(base, start, end, inclusive, span),
                Some((term, _)) => {
                    let title = format!("`{}` cannot be sliced", self.describe(term));
                    self.error(title, span, "only an array or a `str` can");
                    self.invalid(span)
                }
                None => self.invalid(span),
            };
        }
        let parts = known.map(|(term, head)| (term, head, self.terms.arguments(term)));
        let (key, element) = match parts {
            Some((_, Head::Array, parts)) => (Term::INT, parts[0]),
            Some((_, Head::Map, parts)) => {
                self.require_builtin(parts[0], Builtin::Hash, ast[index].span, Need::MapKey);
                (parts[0], parts[1])
            }
            other => {
                other.into_iter().for_each(|(term, head, _)| self.not_indexable(term, head, span));
                self.skip(index);
                return self.invalid(span);
            }
        };
        let index = self.check(index, key, Reason::Plain);
        self.add(ExprKind::Index(base, index), element, span)
    }

    fn slice(
        &mut self,
        base: ExprId,
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
        span: Span,
    ) -> ExprId {
        let start = start.unwrap_or_else(|| self.integer(0, span));
        match end {
            Some(end) if inclusive => self.call_library_method(base, "slice_through", &[start, end], span),
            Some(end) => self.call_library_method(base, "slice", &[start, end], span),
            None => self.call_library_method(base, "slice_from", &[start], span),
        }
    }

    fn not_indexable(&mut self, term: Term, head: Head, span: Span) {
        let hint = match head {
            Head::Leaf(Ty::STR) => {
                Some("Use `s[i..i + 1]` for text, `s.bytes()[i]` for a byte, or `s.chars()`.")
            }
            Head::Tuple if term == Term::UNIT => Some(NO_VALUE),
            Head::Tuple => Some("The fields of a tuple are `t.0`, `t.1` and so on."),
            _ if self.is_known(term, self.known.stream) => Some("`.collect()` makes an array of a stream."),
            _ if self.is_fallible(term) => Some(TAKE_OUT),
            _ if self.has_method(head, "get") => Some("`.get(index)` gives an element, as an `Option`."),
            _ => None,
        };
        let title = format!("`{}` cannot be indexed", self.describe(term));
        self.error_with_hint(title, span, "only an array or a map can", hint.map(str::to_owned));
    }
}
