//! Generators. A call makes the state, which is also the closure that gives each element.

use zyn_bytecode::{Constant, ObjectKind, Slot, TypeId};
use zyn_types::tree::ExprId;
use zyn_types::{Function, Instance, Ty, TyKind};

use super::builder::Builder;
use super::dispatch::Method;
use super::suspend::{State, suspend};
use super::{Lowered, Stop, unless_diverged};
use crate::ir::{Const, Op, Values};

const NONE: u32 = 0;
const SOME: u32 = 1;

impl Builder<'_, '_> {
    /// `step` is the `Option` of its element.
    pub fn define_generator(&mut self, function: &Function, instance: &Instance, step: Ty) -> Lowered<()> {
        let (params, result) = self.instance_signature(function, instance);
        let step = self.cx.program.types().substitute(step, &instance.arguments);
        let cursor = self.cx.program.types().intern(TyKind::Function([].into(), step));
        let object =
            self.cx.new_object_type(format!("generator {}", function.name), ObjectKind::Instance, Vec::new());
        let selector = self.selector(Method::Call(cursor))?;

        let mut inner = Builder::new(self.cx);
        inner.function.name = function.name.clone();
        inner.frame = self.frame.sibling();
        inner.frame.step = Some(step);
        let state = inner.define_steps(function, instance, object, step)?;
        inner.function.selector = Some(selector);
        let method = inner.function;
        let method = self.cx.add_function(method);
        self.cx.unit.types[object.index()].methods.push((selector, method));
        self.cx.unit.types[object.index()].slots.clone_from(&state.slots);

        let mut given = Values::new();
        for param in &params {
            given.extend(self.add_param(param.ty)?);
        }
        let mut fields = self.zeros(&state.slots);
        for (field, param) in fields.iter_mut().zip(state.params) {
            *field = param.map_or(*field, |param| given[param]);
        }
        let pull = self.value(Op::New(object), &fields, Slot::Ref(object));
        let element: Vec<Ty> = self.cx.kind(result).children().collect();
        let stream = self.call_generic_library("single_use", &element, &[pull])?;
        self.give(&stream);
        Ok(())
    }

    fn define_steps(
        &mut self,
        function: &Function,
        instance: &Instance,
        object: TypeId,
        step: Ty,
    ) -> Lowered<State> {
        let body = self.frame.body.clone();
        self.function.results = self.cx.layout(step)?.slots.clone();
        let mut given = Vec::new();
        for param in self.instance_signature(function, instance).0 {
            given.push(self.add_param(param.ty)?);
        }
        self.effect(Op::Yield, &[]);
        for (values, &local) in given.into_iter().zip(&body.params) {
            self.declare(local, values, 0)?;
        }
        let none = self.make_variant(step, NONE, Values::new())?;
        let exhausted: Vec<Const> =
            none.iter().filter_map(|&value| self.function.as_constant(value)).collect();
        unless_diverged(self.return_value::<()>(Some(body.value)))?;
        let message = self.cx.constant(Constant::Str("a generator asked itself for an element".into()));
        Ok(suspend(&mut self.function, object, Const::Object(message, Slot::STR), &exhausted))
    }

    pub fn yield_value(&mut self, value: ExprId) -> Lowered<Values> {
        let Some(step) = self.frame.step else {
            return self.cx.internal_error("`yield` outside a generator");
        };
        let element = self.own_scope(value)?;
        let some = self.make_variant(step, SOME, element)?;
        self.effect(Op::Yield, &some);
        // The stream may be dropped here, and nothing in scope may go before that.
        self.hold_everything().map(|()| Values::new())
    }

    pub fn end_generator<T>(&mut self, step: Ty) -> Lowered<T> {
        let none = self.make_variant(step, NONE, Values::new())?;
        self.give(&none);
        Err(Stop::Diverged)
    }
}
