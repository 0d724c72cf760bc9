//! Ways through a typed tree.

use smallvec::{SmallVec, smallvec};
use zyn_source::deeper;
pub use zyn_types::Variable;
use zyn_types::tree::{Body, Callee, ExprId, ExprKind, Iteration, PatternId, PatternKind, Statement};

/// The operands of an expression, in the order that they are evaluated.
pub fn children(kind: &ExprKind) -> SmallVec<[ExprId; 4]> {
    use ExprKind as E;
    match *kind {
        E::Literal(_) | E::Local(_) | E::Global(_) | E::Continue(_) | E::Ask(_) | E::Invalid => smallvec![],
        E::Field(a, _) | E::Unary(_, a) | E::Cast(a) | E::ToInterface(a) | E::Yield(a) | E::Gather(a) => {
            smallvec![a]
        }
        E::Closure { body: a, .. } | E::Comptime { value: a, .. } => smallvec![a],
        E::Index(a, b) | E::Binary(_, a, b) | E::Assign { place: a, value: b, .. } => smallvec![a, b],
        E::Entry { map, key, default } => smallvec![map, key, default],
        E::Tuple(ref parts) | E::Variant(_, ref parts) | E::Array(ref parts) => parts[..].into(),
        E::Struct { ref fields, base } => fields.iter().map(|field| field.1).chain(base).collect(),
        E::Map(ref entries) => entries.iter().flat_map(|&(key, value)| [key, value]).collect(),
        E::Format(ref pieces) => (pieces.iter())
            .flat_map(|piece| {
                let counts = piece.spec.iter().flat_map(|spec| [spec.width, spec.precision]).flatten();
                std::iter::once(piece.value).chain(counts)
            })
            .collect(),
        E::Call(Callee::Value(callee), ref args) => {
            std::iter::once(callee).chain(args.iter().copied()).collect()
        }
        E::Call(_, ref args) => args[..].into(),
        E::Block { ref statements, value } => {
            let parts = statements.iter().flat_map(|statement| match *statement {
                Statement::Let { value, otherwise, .. } => [Some(value), otherwise],
                Statement::Expr(expr) => [Some(expr), None],
            });
            parts.chain([value]).flatten().collect()
        }
        E::If { condition, then, otherwise } => [condition, then].into_iter().chain(otherwise).collect(),
        E::Match(subject, ref arms) => {
            let arms = arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body]));
            std::iter::once(subject).chain(arms).collect()
        }
        E::Loop { condition, body, .. } => condition.into_iter().chain([body]).collect(),
        E::For { ref source, body, .. } => match *source {
            Iteration::Range { start, end, step, .. } => {
                [start, end].into_iter().chain(step).chain([body]).collect()
            }
            Iteration::Array(a) | Iteration::ArrayInPlace(a) | Iteration::Cursor(a) => smallvec![a, body],
        },
        E::Break(_, value) | E::Return(value) => value.into_iter().collect(),
    }
}

/// The patterns that an expression itself binds.
pub fn patterns(kind: &ExprKind) -> SmallVec<[PatternId; 4]> {
    match kind {
        ExprKind::Closure { params, .. } => params[..].into(),
        ExprKind::For { pattern, .. } => smallvec![*pattern],
        ExprKind::Match(_, arms) => arms.iter().map(|arm| arm.pattern).collect(),
        ExprKind::Block { statements, .. } => (statements.iter())
            .filter_map(|statement| match *statement {
                Statement::Let { pattern, .. } => Some(pattern),
                Statement::Expr(_) => None,
            })
            .collect(),
        _ => smallvec![],
    }
}

pub fn for_each_bound(body: &Body, pattern: PatternId, visit: &mut impl FnMut(Variable)) {
    let mut inner = |pattern: PatternId| deeper(|| for_each_bound(body, pattern, visit));
    match &body.patterns[pattern.index()].kind {
        PatternKind::Wildcard | PatternKind::Literal(_) | PatternKind::Range { .. } => {}
        PatternKind::Local(local) => visit(Variable::Local(*local)),
        PatternKind::Global(global) => visit(Variable::Global(*global)),
        PatternKind::Fields(fields) => fields.iter().for_each(|field| inner(field.1)),
        PatternKind::Variant(_, parts) | PatternKind::All(parts) | PatternKind::Or(parts) => {
            parts.iter().copied().for_each(inner)
        }
        PatternKind::Array { before, rest, after } => {
            before.iter().chain(rest).chain(after).copied().for_each(inner)
        }
    }
}

/// The variable of a pattern that is just a name.
pub fn sole_variable(body: &Body, pattern: PatternId) -> Option<Variable> {
    match body.patterns[pattern.index()].kind {
        PatternKind::Local(local) => Some(Variable::Local(local)),
        PatternKind::Global(global) => Some(Variable::Global(global)),
        _ => None,
    }
}

/// An expression and all inside it, each before its operands.
pub fn descendants(body: &Body, root: ExprId) -> impl Iterator<Item = ExprId> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let id = pending.pop()?;
        pending.extend(children(&body.exprs[id.index()].kind).into_iter().rev());
        Some(id)
    })
}

/// The variable that a place starts at.
pub fn root_of(body: &Body, mut place: ExprId) -> Option<Variable> {
    while let ExprKind::Field(inner, _) | ExprKind::Index(inner, _) | ExprKind::Entry { map: inner, .. } =
        body.exprs[place.index()].kind
    {
        place = inner;
    }
    Variable::named_by(&body.exprs[place.index()].kind)
}
