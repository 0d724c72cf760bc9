//! Closures. Each is an object of its own type, which holds what it captured and has one method.

use smallvec::smallvec;
use zyn_bytecode::{Constant, ObjectKind, SelectorId, Slot, TypeId};
use zyn_types::tree::{ExprId, ExprKind, LocalId};
use zyn_types::{Ty, TyKind};

use super::builder::{Builder, Frame};
use super::dispatch::Method;
use super::layout::Object;
use super::place::Spot;
use super::scope::Binding;
use super::{Job, Lowered, Lowering};
use crate::ir::{Const, Location, Op, Value, Values};

pub struct Closure {
    frame: Frame,
    expr: ExprId,
    object: TypeId,
    selector: SelectorId,
}

impl Lowering<'_> {
    /// Whether it is the type of the parameter that the library gives the closure of a task.
    fn marks_task(&mut self, ty: Ty) -> bool {
        let TyKind::Adt(id, _) = self.kind(ty) else { return false };
        let adt = self.program.types().adt(id);
        let (is_named_so, file) = (&*adt.name == "InTask", adt.span.file);
        is_named_so && self.program.sources().file(file).is_library
    }
}

impl Builder<'_, '_> {
    pub fn closure(&mut self, expr: ExprId, ty: Ty, captures: &[LocalId]) -> Lowered<Value> {
        let (mut values, mut slots) = (Values::new(), Vec::new());
        for &local in captures {
            slots.extend(self.captured_slots(local)?);
            match self.binding(local)? {
                Binding::At(Spot::Values(held) | Spot::Memory(_, held)) => values.extend(held),
                _ => return self.cx.internal_error("a captured variable has no cell"),
            }
        }
        let object = self.cx.new_object_type("closure".into(), ObjectKind::Record, slots);
        let selector = self.selector(Method::Call(ty))?;
        let frame = self.frame.sibling();
        let function = self.cx.schedule(Job::Closure(Closure { frame, expr, object, selector }));
        self.cx.unit.types[object.index()].methods.push((selector, function));
        Ok(self.new_record(object, &values))
    }

    pub fn new_record(&mut self, object: TypeId, fields: &[Value]) -> Value {
        if fields.is_empty() {
            let constant = self.cx.constant(Constant::Unit(object));
            return self.function.constant(Const::Object(constant, Slot::Ref(object)));
        }
        self.value(Op::New(object), fields, Slot::Ref(object))
    }

    /// A `let` is copied, and a `let mut` is shared through its cell.
    fn captured_slots(&mut self, id: LocalId) -> Lowered<Vec<Slot>> {
        let local = &self.frame.body.locals[id.index()];
        let (is_mut, ty) = (local.is_mut, self.ty(local.ty));
        Ok(if is_mut {
            vec![Slot::Ref(self.cx.object_type(Object::Cell(ty)))]
        } else {
            self.cx.layout(ty)?.slots.clone()
        })
    }

    pub fn define_closure(&mut self, closure: Closure) -> Lowered<()> {
        let tree = closure.frame.body.clone();
        self.frame = closure.frame;
        let ty = self.type_of(closure.expr);
        let (ExprKind::Closure { params, captures, body }, TyKind::Function(param_types, result)) =
            (&tree.exprs[closure.expr.index()].kind, self.cx.kind(ty))
        else {
            return self.cx.internal_error("a closure that is no function");
        };
        let is_task = matches!(param_types[..], [marker] if self.cx.marks_task(marker));
        self.function.name = if is_task { "<task>" } else { "<closure>" }.into();
        self.function.selector = Some(closure.selector);
        self.function.results = self.cx.layout(result)?.slots.clone();
        self.at(tree.exprs[closure.expr.index()].span);

        let this = self.add_receiver(closure.object);
        self.temporary(None, &smallvec![this], ty)?;
        let slots = self.cx.unit.types[closure.object.index()].slots.clone();
        let mut fields = self.load_fields(closure.object, this, &slots).into_iter();
        for &local in captures {
            let slots = self.captured_slots(local)?;
            let held = fields.by_ref().take(slots.len()).collect();
            let spot = match slots[..] {
                [Slot::Ref(cell)] if tree.locals[local.index()].is_mut => {
                    Spot::Memory(Location::Field(cell, 0), held)
                }
                _ => Spot::Values(held),
            };
            self.frame.locals.insert(local, Binding::At(spot));
        }
        for (&pattern, &param) in params.iter().zip(&param_types[..]) {
            let values = self.add_param(param)?;
            self.temporary(None, &values, param)?;
            self.bind_pattern(pattern, &values, 0)?;
        }
        self.return_value(Some(*body))
    }

    /// The closure is the first of `args`.
    pub fn call_closure(&mut self, ty: Ty, args: &[Value]) -> Lowered<Values> {
        self.call_method(Method::Call(ty), args)
    }
}
