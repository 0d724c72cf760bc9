//! Assignment. The place's indexes are evaluated first, then the value, and then the place is walked.

use zyn_source::Span;
use zyn_types::Ty;
use zyn_types::tree::{BinaryOp, Body, ExprId, ExprKind};

use super::Lowered;
use super::builder::Builder;
use super::loans::Cover;
use super::place::{Access, Path, Reached};
use crate::ir::Op;

/// How much of a tree `changes_nothing` looks at before it gives up.
const PLAIN_NODES: u32 = 64;

impl Builder<'_, '_> {
    pub fn assign(&mut self, place: ExprId, op: Option<BinaryOp>, value: ExprId, span: Span) -> Lowered<()> {
        let mut path = self.resolve(place)?;
        if path.ty == Ty::STR
            && let Some(parts) = appended_parts(&self.frame.body, place, op, value)
        {
            return self.append_in_place(&path, &parts, span);
        }
        let Some(op) = op else {
            let values = self.expr(value)?;
            if let Some(last) = path.steps.pop_if(|step| matches!(step.access, Access::Key { .. })) {
                return self.set_key(Path { ty: last.container, ..path }, &last.access, &values, span);
            }
            return self.write(&path, &values);
        };
        if is_scalar(path.ty) && self.changes_nothing(value, &mut PLAIN_NODES.clone()) {
            let right = self.expr(value)?;
            let spot = self.walk(&path, true)?.spot;
            let left = self.load(&spot, path.ty)?;
            self.at(span);
            let result = self.operate(op, path.ty, &left, &right)?;
            return self.store(&spot, &result);
        }
        let left = self.read(&path)?;
        let right = self.expr(value)?;
        self.at(span);
        let result = self.operate(op, path.ty, &left, &right)?;
        self.write(&path, &result)
    }

    fn set_key(
        &mut self,
        map: Path,
        access: &Access,
        values: &[crate::ir::Value],
        span: Span,
    ) -> Lowered<()> {
        let Access::Key { key, .. } = access else { return self.cx.internal_error("a map without a key") };
        let spot = self.walk(&map, true)?.spot;
        self.at(span);
        let unique = self.unique(&spot, map.ty)?;
        self.call_library_method(map.ty, "set", &[&[unique], &key[..], values].concat())?;
        self.run_destructors_of(map.ty)
    }

    /// The place gives up its count of the string first, so that appending does not copy it.
    fn append_in_place(&mut self, path: &Path, parts: &[ExprId], span: Span) -> Lowered<()> {
        let is_plain = parts.iter().all(|&part| self.changes_nothing(part, &mut PLAIN_NODES.clone()));
        let before = if is_plain { None } else { Some(self.read(path)?) };
        let mut pieces = Vec::new();
        for &part in parts {
            self.evaluate_text(part, &mut pieces)?;
        }
        let (Reached { spot, .. }, cover) = self.begin_loan(path)?;
        self.at(span);
        let take = if cover == Cover::Refused { Op::Load } else { Op::Take };
        let taken = self.fetch(&spot, Ty::STR, |_, location| take(location))?;
        let text = self.append_pieces(before.unwrap_or(taken)[0], &pieces)?;
        self.store(&spot, &[text])?;
        self.end_loan(cover)
    }

    /// Whether evaluating it certainly runs no other code and assigns nothing.
    fn changes_nothing(&mut self, expr: ExprId, budget: &mut u32) -> bool {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        let body = self.frame.body.clone();
        match &body.exprs[expr.index()].kind {
            ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Global(_) => true,
            &ExprKind::Field(inner, _) | &ExprKind::Cast(inner) => self.changes_nothing(inner, budget),
            &ExprKind::Unary(_, inner) => self.is_plain_operand(inner, budget),
            &ExprKind::Index(base, index) => {
                self.changes_nothing(base, budget) && self.is_plain_operand(index, budget)
            }
            &ExprKind::Binary(_, a, b) => {
                self.is_plain_operand(a, budget) && self.is_plain_operand(b, budget)
            }
            ExprKind::Format(pieces) => {
                pieces.iter().all(|piece| piece.spec.is_none() && self.is_plain_operand(piece.value, budget))
            }
            _ => false,
        }
    }

    fn is_plain_operand(&mut self, expr: ExprId, budget: &mut u32) -> bool {
        let ty = self.type_of(expr);
        (is_scalar(ty) || ty == Ty::STR) && self.changes_nothing(expr, budget)
    }
}

pub fn is_scalar(ty: Ty) -> bool {
    matches!(ty, Ty::INT | Ty::FLOAT | Ty::BYTE | Ty::BOOL | Ty::CHAR)
}

/// What `s += a + b` or `s = s + a + b` adds to `s`.
fn appended_parts(body: &Body, place: ExprId, op: Option<BinaryOp>, value: ExprId) -> Option<Vec<ExprId>> {
    let mut parts = Vec::new();
    let mut first = value;
    while let ExprKind::Binary(BinaryOp::Add, left, right) = body.exprs[first.index()].kind {
        parts.push(right);
        first = left;
    }
    match op {
        Some(_) => parts.push(first),
        None if is_same_place(body, place, first) => {}
        None => return None,
    }
    parts.reverse();
    Some(parts)
}

fn is_same_place(body: &Body, a: ExprId, b: ExprId) -> bool {
    zyn_source::deeper(|| match (&body.exprs[a.index()].kind, &body.exprs[b.index()].kind) {
        (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
        (ExprKind::Global(a), ExprKind::Global(b)) => a == b,
        (ExprKind::Literal(a), ExprKind::Literal(b)) => a == b,
        (ExprKind::Field(a, x), ExprKind::Field(b, y)) => x == y && is_same_place(body, *a, *b),
        (ExprKind::Index(a, x), ExprKind::Index(b, y)) => {
            is_same_place(body, *x, *y) && is_same_place(body, *a, *b)
        }
        _ => false,
    })
}
