//! Goes over an expression and notes what it does itself, and whom it calls.

use hashbrown::HashSet;
use smallvec::SmallVec;
use zyn_source::Span;
use zyn_types::tree::{
    BinaryOp, Callee, ExprId, ExprKind, Iteration, Literal, PatternId, PatternKind, TypeRef, UnaryOp,
};
use zyn_types::{Builtin, Instance, Ty, TyKind};

use crate::analysis::{Analysis, Cause, Code};
use crate::effects::{Survey, unknown_method};
use crate::tree::{Variable, descendants, for_each_bound, patterns, root_of};

pub fn of_expr(analysis: &mut Analysis, code: &Code, root: ExprId) -> Survey {
    of_instance(analysis, code, root, &[])
}

pub fn of_instance(analysis: &mut Analysis, code: &Code, root: ExprId, arguments: &[Ty]) -> Survey {
    Surveyor { analysis, code, arguments, bound: HashSet::new(), survey: Survey::default() }.run(root)
}

pub fn of_body(analysis: &mut Analysis, code: &Code, arguments: &[Ty]) -> Survey {
    let bound = code.body.params.iter().copied().map(Variable::Local).collect();
    Surveyor { analysis, code, arguments, bound, survey: Survey::default() }.run(code.body.value)
}

struct Surveyor<'a, 'p> {
    analysis: &'a mut Analysis<'p>,
    code: &'a Code,
    /// Empty to leave type parameters as they are.
    arguments: &'a [Ty],
    bound: HashSet<Variable>,
    survey: Survey,
}

impl Surveyor<'_, '_> {
    fn run(mut self, root: ExprId) -> Survey {
        let body = self.code.body.clone();
        let mut loops = HashSet::new();
        // Expressions come in source order, so those inside a closure come before its end is passed.
        let mut closure_end = 0;
        for id in descendants(&body, root) {
            let (kind, span) = (self.code.kind(id), self.code.span(id));
            for pattern in patterns(kind) {
                for_each_bound(&body, pattern, &mut |variable| _ = self.bound.insert(variable));
                self.pattern(pattern, span);
            }
            let is_leaving = match *kind {
                ExprKind::Loop { id, .. } | ExprKind::For { id, .. } => !loops.insert(id),
                ExprKind::Break(target, _) | ExprKind::Continue(target) => !loops.contains(&target),
                ExprKind::Return(_) | ExprKind::Yield(_) => span.end > closure_end,
                ExprKind::Closure { .. } => {
                    closure_end = closure_end.max(span.end);
                    false
                }
                _ => false,
            };
            self.survey.leaves = self.survey.leaves.or(is_leaving.then_some(span));
            self.expr(id, span);
        }
        self.survey
    }

    fn ty(&mut self, reference: TypeRef) -> Ty {
        let ty = self.code.body.types[reference.index()];
        if self.arguments.is_empty() {
            ty
        } else {
            self.analysis.program.types().substitute(ty, self.arguments)
        }
    }

    fn type_of(&mut self, expr: ExprId) -> Ty {
        self.ty(self.code.body.exprs[expr.index()].ty)
    }

    fn impure(&mut self, span: Span, what: impl FnOnce() -> String) {
        self.survey.effects.impure.get_or_insert_with(|| Cause::new(span, what()));
    }

    /// The library's own instances belong to the streams that hold them.
    fn touch(&mut self, ty: Ty, span: Span) {
        if let TyKind::Adt(id, _) = self.analysis.kind(ty)
            && self.analysis.is_reference(ty)
            && let declared = self.analysis.program.types().adt(id).span
            && !self.analysis.is_library(declared)
        {
            self.survey.effects.touches_field.get_or_insert_with(|| {
                Cause::new(span, "uses a field of a `@reference` that comes from outside")
            });
        }
    }

    fn pattern(&mut self, root: PatternId, span: Span) {
        let (body, mut pending) = (self.code.body.clone(), SmallVec::<[_; 4]>::from_slice(&[root]));
        while let Some(id) = pending.pop() {
            match &body.patterns[id.index()].kind {
                PatternKind::Fields(fields) => {
                    let ty = self.ty(body.patterns[id.index()].ty);
                    self.touch(ty, span);
                    pending.extend(fields.iter().map(|field| field.1));
                }
                PatternKind::Variant(_, parts) | PatternKind::All(parts) | PatternKind::Or(parts) => {
                    pending.extend_from_slice(parts)
                }
                PatternKind::Array { before, after, .. } => {
                    pending.extend(before.iter().chain(after).copied())
                }
                _ => {}
            }
        }
    }

    fn change(&mut self, place: ExprId, span: Span) {
        if let Some(variable @ Variable::Local(id)) = root_of(&self.code.body, place)
            && let local = &self.code.body.locals[id.index()]
            && local.is_mut
            && !self.bound.contains(&variable)
        {
            self.impure(span, || format!("changes `{}`", local.name));
        }
    }

    fn derived(&mut self, builtin: Builtin, ty: Ty, span: Span) {
        self.analysis.derived(&mut self.survey, builtin, ty, span);
    }

    fn keyed(&mut self, map: Ty, span: Span) {
        if let TyKind::Map(key, _) = self.analysis.kind(map) {
            self.derived(Builtin::Eq, key, span);
            // A missing key is shown in the panic.
            self.derived(Builtin::Show, key, span);
        }
    }

    fn expr(&mut self, id: ExprId, span: Span) {
        let code = self.code;
        match *code.kind(id) {
            ExprKind::Local(local) if !self.bound.contains(&Variable::Local(local)) => {
                self.survey.free.push((local, span, false))
            }
            ExprKind::Global(global) if self.analysis.program.global(global).is_mut => {
                let name = self.analysis.program.global(global).name;
                self.impure(span, || format!("uses the global `{name}`, which can change"));
            }
            ExprKind::Global(global) => _ = self.survey.effects.globals.insert(global),
            ExprKind::Field(base, _) | ExprKind::Struct { base: Some(base), .. } => {
                let ty = self.type_of(base);
                self.touch(ty, span);
            }
            ExprKind::Index(base, _) | ExprKind::Entry { map: base, .. } => {
                let ty = self.type_of(base);
                self.keyed(ty, span);
                self.survey.effects.may_panic = true;
            }
            ExprKind::Map(_) => {
                let ty = self.type_of(id);
                self.keyed(ty, span);
            }
            ExprKind::Format(ref pieces) => {
                for piece in pieces {
                    let ty = self.type_of(piece.value);
                    self.derived(Builtin::Show, ty, span);
                    self.survey.effects.may_panic |= piece.spec.is_some();
                }
            }
            ExprKind::Closure { ref captures, .. } => {
                for &captured in captures {
                    let local = &code.body.locals[captured.index()];
                    let ty = self.ty(local.ty);
                    let reach = self.analysis.reach(ty);
                    self.survey.effects.makes_state |= local.is_mut || reach.reference || reach.stream;
                    if !self.bound.contains(&Variable::Local(captured)) {
                        self.survey.free.push((captured, span, true));
                    }
                }
            }
            ExprKind::Unary(UnaryOp::Neg, operand) => {
                let ty = self.type_of(operand);
                self.derived(Builtin::Neg, ty, span);
                self.survey.effects.may_panic |=
                    ty != Ty::FLOAT && !matches!(code.kind(operand), ExprKind::Literal(_));
            }
            ExprKind::Binary(op, left, right) => self.operator(op, left, right, span),
            ExprKind::Assign { place, op, value } => {
                self.change(place, span);
                op.into_iter().for_each(|op| self.operator(op, place, value, span));
            }
            ExprKind::For { source: Iteration::ArrayInPlace(place), .. } => self.change(place, span),
            ExprKind::For {
                source: Iteration::Cursor(_) | Iteration::Range { step: Some(_), .. }, ..
            }
            | ExprKind::Loop { .. }
            | ExprKind::Cast(_)
            | ExprKind::Gather(_) => {
                self.survey.effects.may_panic |=
                    !matches!(code.kind(id), ExprKind::Cast(_)) || self.type_of(id) == Ty::CHAR;
            }
            ExprKind::Call(ref callee, ref args) => self.call(callee, args, span),
            _ => {}
        }
        if let ExprKind::Struct { .. } = code.kind(id)
            && self.analysis.program.has_destructors()
        {
            let ty = self.type_of(id);
            self.survey
                .calls
                .extend(self.analysis.program.destructor(ty).map(|destructor| (destructor, span)));
        }
    }

    fn operator(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) {
        use BinaryOp as B;
        let ty = self.type_of(left);
        let builtin = match op {
            B::Add => Some(Builtin::Add),
            B::Sub => Some(Builtin::Sub),
            B::Mul => Some(Builtin::Mul),
            B::Div => Some(Builtin::Div),
            B::Eq | B::Ne => Some(Builtin::Eq),
            B::Lt | B::Le | B::Gt | B::Ge => Some(Builtin::Ord),
            _ => None,
        };
        builtin.into_iter().for_each(|builtin| self.derived(builtin, ty, span));
        let literal = match self.code.kind(right) {
            &ExprKind::Literal(Literal::Int(int)) => Some(int),
            _ => None,
        };
        self.survey.effects.may_panic |= matches!(ty, Ty::INT | Ty::BYTE)
            && match op {
                B::Add | B::Sub | B::Mul => true,
                B::Div | B::Rem => literal.is_none_or(|divisor| divisor <= 0),
                B::Shl | B::Shr => literal.is_none_or(|count| !(0..8).contains(&count)),
                _ => false,
            };
    }

    fn call(&mut self, callee: &Callee, args: &[ExprId], span: Span) {
        let instance = match *callee {
            Callee::Value(_) => {
                self.survey
                    .effects
                    .calls_value
                    .get_or_insert_with(|| Cause::new(span, "calls a function value of unknown origin"));
                return;
            }
            Callee::Function(function, ref arguments) => Instance {
                function,
                arguments: arguments.iter().map(|&argument| self.ty(argument)).collect(),
            },
            Callee::Method { interface, method, receiver, ref arguments } => {
                let (interface, receiver) = (self.ty(interface), self.ty(receiver));
                if let TyKind::Interface(id, _) = self.analysis.kind(interface)
                    && let Some(builtin) = self.analysis.program.builtin(id)
                {
                    self.survey.effects.may_panic = true;
                    return self.derived(builtin, receiver, span);
                }
                if receiver == interface {
                    self.survey.effects.impure.get_or_insert_with(|| unknown_method(span));
                    return;
                }
                let Some(found) = self.analysis.program.implementation(interface, method, receiver) else {
                    self.survey.effects.is_generic = true;
                    return;
                };
                let own: Vec<Ty> = arguments.iter().map(|&argument| self.ty(argument)).collect();
                Instance { arguments: [&found.arguments[..], &own].concat().into(), ..found }
            }
        };
        // Only a `let mut` from outside can be what a call changes, and only then is the callee needed.
        let is_outer = |arg: &ExprId| {
            matches!(root_of(&self.code.body, *arg), Some(variable @ Variable::Local(id))
                if self.code.body.locals[id.index()].is_mut && !self.bound.contains(&variable))
        };
        if args.iter().any(is_outer) {
            let function = self.analysis.program.function(instance.function);
            args.iter()
                .zip(&function.params)
                .filter(|pair| pair.1.is_mut)
                .for_each(|(&arg, _)| self.change(arg, span));
        }
        self.survey.calls.push((instance, span));
    }
}
