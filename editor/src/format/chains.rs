//! Chains of calls, of binary operators and of `else if`. Each is walked in a loop, however long it is.

use zyn_syntax::ast::{Argument, BinaryOp, Condition, ExprId, ExprKind};

use super::layout::{Doc, ENDLESS};
use super::lists::{Piece, Style};
use super::{Part, Printer, docs};

/// What a postfix expression applies to.
fn base(kind: &ExprKind) -> Option<ExprId> {
    match *kind {
        ExprKind::MethodCall(ref call) => Some(call.receiver),
        ExprKind::Field { base, .. }
        | ExprKind::TupleField { base, .. }
        | ExprKind::Index { base, .. }
        | ExprKind::Call { callee: base, .. }
        | ExprKind::Try(base) => Some(base),
        _ => None,
    }
}

impl<'s> Printer<'s> {
    /// On one line if it fits or only its last argument breaks, and otherwise a method call to a line.
    pub(super) fn postfix_chain(&mut self, last: ExprId) -> Piece {
        let ast = self.ast;
        let mut links: Vec<ExprId> = std::iter::successors(Some(last), |&id| base(&ast[id].kind)).collect();
        let root = links.pop().unwrap_or(last);
        let is_call =
            |id: &&ExprId| matches!(ast[**id].kind, ExprKind::Call { .. } | ExprKind::MethodCall(_));
        let has_several_calls = links.iter().filter(is_call).count() > 1;
        let root_text = self.source(ast[root].span);
        let is_short = matches!(ast[root].kind, ExprKind::Name { .. })
            && (root_text.len() <= 4 || root_text.starts_with(char::is_uppercase));

        let root = docs![self; root];
        let (mut one_line, mut broken, mut first_break) = (vec![root], vec![root], None);
        let (mut width, mut opening, mut is_forced) = (self.layout.flat_width(root), ENDLESS, false);
        for (position, &link) in links.iter().rev().enumerate() {
            let dot = match &ast[link].kind {
                ExprKind::MethodCall(call) => Some((self.back_over(call.name.span.start, "."), true)),
                ExprKind::Field { name, .. } => Some((self.back_over(name.span.start, "."), false)),
                _ => None,
            };
            if let Some((dot, is_call)) = dot {
                let is_kept = self.starts_line(dot);
                if is_kept || is_call && has_several_calls && !(position == 0 && is_short) {
                    is_forced |= is_kept || self.has_comment_before(dot);
                    let line = if is_kept { self.layout.newline() } else { self.layout.line_or("") };
                    first_break.get_or_insert(broken.len());
                    broken.push(self.gap(dot, line));
                }
            }
            let piece = self.link(link);
            if !matches!(ast[link].kind, ExprKind::Try(_)) {
                opening = width.saturating_add(piece.opening);
            }
            width = width.saturating_add(self.layout.flat_width(piece.doc));
            one_line.push(piece.doc);
            broken.push(piece.doc);
        }
        let one_line = self.layout.join(one_line);
        let Some(first_break) = first_break else { return Piece { doc: one_line, opening } };
        let rest = self.layout.join(broken.split_off(first_break));
        let broken = docs![self; self.layout.join(broken), self.layout.indent(rest)];
        if is_forced {
            return self.layout.group(broken).into();
        }
        Piece { doc: self.layout.choice(one_line, opening, broken), opening }
    }

    fn link(&mut self, id: ExprId) -> Piece {
        let expr = &self.ast[id];
        match &expr.kind {
            ExprKind::MethodCall(call) => {
                let name = docs![self; ".", call.name, &call.type_arguments[..]];
                let arguments = self.arguments(&call.arguments, expr.span.end);
                self.after(name, arguments)
            }
            ExprKind::Call { arguments, .. } => self.arguments(arguments, expr.span.end),
            ExprKind::Field { name, type_arguments, .. } => {
                docs![self; ".", *name, &type_arguments[..]].into()
            }
            &ExprKind::TupleField { index_span, .. } => docs![self; ".", self.source(index_span)].into(),
            &ExprKind::Index { index, .. } => docs![self; "[", index, "]"].into(),
            _ => "?".doc(self).into(),
        }
    }

    fn arguments(&mut self, arguments: &'s [Argument], end: u32) -> Piece {
        let is_row = arguments.iter().all(|argument| self.is_short_literal(argument.value));
        self.hugging_list(
            if is_row { Style::ROW } else { Style::PARENS },
            (arguments, end),
            |_, argument| argument.span.start,
            |p, argument| {
                let value = p.piece(argument.value);
                if argument.is_mut { docs![p; "mut ", value.doc].into() } else { value }
            },
        )
    }

    /// The operators of one precedence, which end the lines.
    pub(super) fn binary_chain(&mut self, whole: ExprId, op: BinaryOp) -> Doc {
        let (ast, mut rest, mut first) = (self.ast, Vec::new(), whole);
        while let ExprKind::Binary { op: inner, left, right, .. } = ast[first].kind
            && inner.precedence() == op.precedence()
        {
            rest.push((inner, right));
            first = left;
        }
        rest.reverse();
        // `??` groups to the right.
        while let Some(&(BinaryOp::Coalesce, last)) = rest.last()
            && let ExprKind::Binary { op: BinaryOp::Coalesce, left, right, .. } = ast[last].kind
        {
            rest.pop();
            rest.extend([(op, left), (op, right)]);
        }
        let first = first.doc(self);
        let (mut parts, mut last) = (Vec::new(), Piece::from(first));
        let is_single = rest.len() == 1 && !self.has_comment_before(ast[rest[0].1].span.start);
        let is_comparison = op.precedence() == BinaryOp::Eq.precedence();
        for (op, operand) in rest {
            let line = self.layout.line_or(" ");
            let gap = self.gap(ast[operand].span.start, line);
            last = self.piece(operand);
            parts.push(docs![self; " ", op.text(), gap, last.doc]);
        }
        let rest = self.layout.join(parts);
        let broken = docs![self; first, self.layout.indent(rest)];
        if !is_single || !(is_comparison || op == BinaryOp::Coalesce) {
            return self.layout.group(broken);
        }
        let head = docs![self; first, " ", op.text(), " "];
        let one_line = self.after(head, last);
        self.layout.choice(one_line.doc, one_line.opening, broken)
    }

    /// All its blocks are on one line, or none is.
    pub(super) fn if_chain(&mut self, first: ExprId) -> Doc {
        let (ast, mut parts, mut next) = (self.ast, Vec::new(), Some(first));
        while let Some(id) = next.take() {
            if id != first {
                let space = " ".doc(self);
                parts.push(docs![self; self.gap(ast[id].span.start, space), "else "]);
            }
            parts.push(match ast[id].kind {
                ExprKind::If { condition, then, otherwise } => {
                    next = otherwise;
                    docs![self; "if ", condition, " ", self.open_block(then)]
                }
                _ => self.open_block(id),
            });
        }
        let chain = self.layout.join(parts);
        self.layout.group(chain)
    }
}

impl<'s> Part<'s> for Condition {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        let pattern = self.pattern.map(|pattern| docs![p; "let ", pattern, " = "]);
        let value = self.value.doc(p);
        // Its further lines must not look like those of the body.
        let is_chain =
            matches!(p.ast[self.value].kind, ExprKind::Binary { op: BinaryOp::And | BinaryOp::Or, .. });
        docs![p; pattern, if is_chain { p.layout.indent(value) } else { value }]
    }
}
