//! Expressions and statements.

use zyn_source::{Span, deeper};
use zyn_syntax::ast::*;

use super::layout::Doc;
use super::lists::{Piece, Style};
use super::{Part, Printer, docs};

/// A list of literals no longer than this fills its lines.
const SHORT_LITERAL: u32 = 24;

impl<'s> Part<'s> for ExprId {
    fn doc(self, printer: &mut Printer<'s>) -> Doc {
        printer.piece(self).doc
    }
}

impl<'s> Printer<'s> {
    pub(super) fn file(&mut self) -> Doc {
        let mut parts = Vec::new();
        for &stmt in &self.ast.top_level {
            let line = self.layout.newline();
            parts.push(self.list_gap(self.ast[stmt].span.start, line, parts.is_empty()));
            parts.push(self.statement(stmt));
        }
        parts.extend(self.comments_before(u32::MAX, parts.is_empty()));
        parts.extend((!parts.is_empty()).then(|| self.layout.newline()));
        self.layout.join(parts)
    }

    fn statement(&mut self, id: StmtId) -> Doc {
        let stmt = &self.ast[id];
        match stmt.kind {
            StmtKind::Expr(expr) => expr.doc(self),
            StmtKind::Item(item) => self.item(item),
            StmtKind::Let { is_pub, storage, pattern, ty, value, otherwise } => docs![self;
                is_pub.then_some("pub "),
                storage,
                "let ",
                self.declared_pattern(pattern),
                ty.map(|ty| (": ", ty)),
                (!matches!(self.ast[value].kind, ExprKind::Unset)).then(|| (" =", self.value(value))),
                otherwise.map(|block| (" else ", block)),
            ],
        }
    }

    /// What follows `=` or `=>`.
    pub(super) fn value(&mut self, value: ExprId) -> Doc {
        let start = self.ast[value].span.start;
        let (has_comment, space) = (self.has_comment_before(start), " ".doc(self));
        let doc = docs![self; self.gap(start, space), value];
        if has_comment { self.layout.indent(doc) } else { doc }
    }

    /// A block that breaks with the group around it.
    pub(super) fn open_block(&mut self, id: ExprId) -> Doc {
        let ast = self.ast;
        let ExprKind::Block { ref stmts, tail } = ast[id].kind else { return id.doc(self) };
        let elements = stmts.iter().map(|&stmt| Ok(stmt)).chain(tail.map(Err));
        let start = |_: &Self, element: &Result<StmtId, ExprId>| match *element {
            Ok(stmt) => ast[stmt].span.start,
            Err(tail) => ast[tail].span.start,
        };
        self.open_list(Style::STATEMENTS, (elements, ast[id].span.end), start, |p, element| match element {
            // Without its `;` it would be the value of the block.
            Ok(stmt)
                if tail.is_none()
                    && stmts.last() == Some(&stmt)
                    && matches!(ast[stmt].kind, StmtKind::Expr(_)) =>
            {
                docs![p; p.statement(stmt), ";"]
            }
            Ok(stmt) => deeper(|| p.statement(stmt)),
            Err(tail) => tail.doc(p),
        })
    }

    pub(super) fn after(&mut self, head: Doc, piece: Piece) -> Piece {
        let opening = self.layout.flat_width(head).saturating_add(piece.opening);
        Piece { doc: docs![self; head, piece.doc], opening }
    }

    /// For a document whose first break is just inside its bracket.
    fn bracketed(&self, doc: Doc) -> Piece {
        Piece { doc, opening: self.layout.head_width(doc) }
    }

    pub(super) fn piece(&mut self, id: ExprId) -> Piece {
        deeper(|| self.bracketing(id).unwrap_or_else(|| self.plain(id).into()))
    }

    /// The expressions that may hug the brackets of a call.
    fn bracketing(&mut self, id: ExprId) -> Option<Piece> {
        let (ast, span) = (self.ast, self.ast[id].span);
        let doc = match &ast[id].kind {
            ExprKind::Field { .. }
            | ExprKind::TupleField { .. }
            | ExprKind::Call { .. }
            | ExprKind::MethodCall(_)
            | ExprKind::Index { .. }
            | ExprKind::Try(_) => return Some(self.postfix_chain(id)),
            ExprKind::Closure { params, result, body } => {
                let params = self.separated(params.iter().copied(), ", ");
                let head = docs![self; "|", params, "| ", result.map(|ty| (("-> ", ty), " "))];
                let body = self.piece(*body);
                return Some(self.after(head, body));
            }
            ExprKind::Match { subject, arms } => {
                let head = docs![self; "match ", *subject, " "];
                let start = |p: &Self, arm: &&Arm| p.pattern_start(arm.pattern);
                let arms = self.list(Style::MEMBERS, (arms, span.end), start, |p, arm| {
                    docs![p; arm.pattern, arm.guard.map(|guard| (" if ", guard)), " =>", p.value(arm.body)]
                });
                return Some(self.after(head, self.bracketed(arms)));
            }
            ExprKind::Literal(Literal::Str(_)) | ExprKind::Format(_) if self.source(span).contains('\n') => {
                self.verbatim(span)
            }
            ExprKind::Block { .. } => {
                let block = self.open_block(id);
                self.layout.group(block)
            }
            ExprKind::Array(elements) if !elements.is_empty() => {
                let style = if elements.iter().all(|&it| self.is_short_literal(it)) {
                    Style::TABLE
                } else {
                    Style::BRACKETS
                };
                self.expressions(style, elements, span)
            }
            ExprKind::Map(entries) if !entries.is_empty() => {
                let start = |_: &Self, entry: &&(ExprId, ExprId)| ast[entry.0].span.start;
                self.list(
                    Style::BRACKETS,
                    (entries, span.end),
                    start,
                    |p, &(key, value)| docs![p; key, ": ", value],
                )
            }
            ExprKind::Struct(literal) => self.struct_literal(literal, span),
            _ => return None,
        };
        Some(self.bracketed(doc))
    }

    pub(super) fn is_short_literal(&self, id: ExprId) -> bool {
        let Expr { kind, span } = &self.ast[id];
        let kind = if let &ExprKind::Unary { operand, .. } = kind { &self.ast[operand].kind } else { kind };
        matches!(kind, ExprKind::Literal(_)) && span.end - span.start <= SHORT_LITERAL
    }

    fn expressions(&mut self, style: Style, elements: &[ExprId], span: Span) -> Doc {
        self.list(
            style,
            (elements, span.end),
            |p, &&element| p.ast[element].span.start,
            |p, element| element.doc(p),
        )
    }

    fn struct_literal(&mut self, literal: &'s StructLiteral, span: Span) -> Doc {
        let path = docs![self; &literal.path, " "];
        let named = literal.fields.iter().map(|&(name, value)| (Some(name), value));
        let fields = named.chain(literal.base.map(|base| (None, base)));
        let start = |p: &Self, &(name, value): &(Option<Name>, ExprId)| {
            name.map_or_else(|| p.back_over(p.ast[value].span.start, ".."), |name| name.span.start)
        };
        let fields = self.list(Style::FIELDS, (fields, span.end), start, |p, (name, value)| match name {
            Some(name) if name.span.start == p.ast[value].span.start => name.doc(p),
            Some(name) => docs![p; name, ": ", value],
            None => docs![p; "..", value],
        });
        docs![self; path, fields]
    }

    fn plain(&mut self, id: ExprId) -> Doc {
        let span = self.ast[id].span;
        let spaced = |value: Option<ExprId>| value.map(|value| (" ", value));
        let spaced_label = |label: Option<Name>| label.map(|label| (" ", label));
        match self.ast[id].kind {
            ExprKind::Literal(_) => self.literal(span),
            ExprKind::Name { name, ref type_arguments } => docs![self; name, &type_arguments[..]],
            ExprKind::Paren(inner) => docs![self; "(", inner, ")"],
            ExprKind::Tuple(ref elements) => match elements[..] {
                [only] => {
                    let start = |p: &Self, _: &ExprId| p.ast[only].span.start;
                    self.list(Style::SINGLE, ([only], span.end), start, |p, only| docs![p; only, ","])
                }
                _ => self.expressions(Style::PARENS, elements, span),
            },
            ExprKind::Array(_) => self.expressions(Style::BRACKETS, &[], span),
            ExprKind::Map(_) => "[:]".doc(self),
            ExprKind::Repeat { value, count } => docs![self; "[", value, "; ", count, "]"],
            ExprKind::Unary { op: UnaryOp::Not, operand } => docs![self; "!", operand],
            ExprKind::Unary { op: UnaryOp::Neg, operand } => docs![self; "-", operand],
            ExprKind::Cast { operand, ty } => docs![self; operand, " as ", ty],
            ExprKind::Binary { op, .. } => self.binary_chain(id, op),
            ExprKind::Range { start, end, inclusive } => {
                docs![self; start, if inclusive { "..=" } else { ".." }, end]
            }
            ExprKind::Assign { op, target, value, .. } => {
                docs![self; target, " ", op.map(BinaryOp::text), "=", self.value(value)]
            }
            ExprKind::If { .. } => self.if_chain(id),
            ExprKind::While { label, condition, body } => {
                self.repeated(label, ("while ", (condition, " ")), body)
            }
            ExprKind::Loop { label, body } => self.repeated(label, "loop ", body),
            ExprKind::For { label, pattern, sequence, body, .. } => {
                let head = docs![self; "for ", self.declared_pattern(pattern), " in ", sequence, " "];
                self.repeated(label, head, body)
            }
            ExprKind::Break { label, value } => docs![self; "break", spaced_label(label), spaced(value)],
            ExprKind::Continue { label } => docs![self; "continue", spaced_label(label)],
            ExprKind::Return(value) => docs![self; "return", spaced(value)],
            ExprKind::Comptime(value) => docs![self; "comptime ", value],
            ExprKind::Async(value) => docs![self; "async ", value],
            ExprKind::Await(value) => docs![self; "await ", value],
            ExprKind::Yield(value) => docs![self; "yield ", value],
            _ => self.verbatim(span),
        }
    }

    fn repeated(&mut self, label: Option<Name>, head: impl Part<'s>, body: ExprId) -> Doc {
        let doc = docs![self; label.map(|label| (label, ": ")), head, self.open_block(body)];
        self.layout.group(doc)
    }

    pub(super) fn literal(&mut self, span: Span) -> Doc {
        match self.source(span).strip_prefix('-') {
            Some(rest) => docs![self; "-", rest.rsplit(char::is_whitespace).next()],
            None => self.source(span).doc(self),
        }
    }
}
