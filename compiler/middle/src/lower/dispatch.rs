//! Calls that are decided at run time: closures, interface values and destructors.
//!
//! An interface value is the `@reference` instance itself, or a box around any other value. A type
//! gets a method only if it becomes that interface somewhere and the method is called somewhere.

use hashbrown::HashMap;
use smallvec::smallvec;
use zyn_bytecode::{self as code, Passing, Selector, SelectorId, Signature, Slot, TypeId, Writes};
use zyn_types::tree::ExprId;
use zyn_types::{Instance, Param, Ty, TyKind};

use super::builder::Builder;
use super::layout::Object;
use super::place::Spot;
use super::{Lowered, Lowering, Wanted};
use crate::ir::{Location, Op, Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// Of a closure of this function type.
    Call(Ty),
    /// Of this interface, by position.
    Declared(Ty, u32),
    /// Appends a value of this interface to a string, as it prints inside another value or by itself.
    Show {
        interface: Ty,
        is_nested: bool,
    },
    Drop,
}

#[derive(Clone, Default)]
pub struct Tables {
    selectors: HashMap<Method, SelectorId>,
    interfaces: HashMap<Ty, InterfaceUse>,
}

#[derive(Clone, Default)]
struct InterfaceUse {
    methods: Vec<Method>,
    implementers: Vec<Ty>,
}

impl Lowering<'_> {
    /// The parameters, receiver first, and the result.
    pub fn method_types(&mut self, method: Method) -> (Vec<Param>, Ty) {
        let plain = |ty| Param { ty, is_mut: false, is_own: false };
        match (method, if let Method::Call(ty) = method { Some(self.kind(ty)) } else { None }) {
            (Method::Call(ty), Some(TyKind::Function(params, result))) => {
                (std::iter::once(ty).chain(params.iter().copied()).map(plain).collect(), result)
            }
            (Method::Declared(interface, position), _) => {
                let signature = self.program.method_signature(interface, position, interface);
                (signature.params, signature.result)
            }
            (Method::Show { interface, .. }, _) => {
                (vec![plain(interface), Param { is_mut: true, ..plain(Ty::STR) }], Ty::UNIT)
            }
            _ => (vec![plain(Ty::UNIT)], Ty::UNIT),
        }
    }

    pub fn slot_params(&mut self, ty: Ty, passing: Passing) -> Lowered<Vec<code::Param>> {
        let param = |&slot: &Slot| code::Param {
            slot,
            passing: if slot.is_ref() { passing } else { Passing::Borrowed },
        };
        Ok(self.layout(ty)?.slots.iter().map(param).collect())
    }

    fn new_selector(&mut self, method: Method, name: String, signature: Signature) -> SelectorId {
        let id = SelectorId(self.unit.selectors.len() as u32);
        self.unit.selectors.push(Selector { name, signature, writes: Writes::NONE });
        self.dispatch.selectors.insert(method, id);
        id
    }

    fn drop_selector(&mut self) -> SelectorId {
        let known = self.dispatch.selectors.get(&Method::Drop).copied();
        known.unwrap_or_else(|| self.new_selector(Method::Drop, "drop".into(), Signature::default()))
    }

    pub fn add_destructor(&mut self, ty: Ty, object: TypeId) {
        let entry = (self.drop_selector(), self.want(Wanted::Adapter(Method::Drop, ty)));
        self.unit.types[object.index()].methods.push(entry);
    }

    fn receiver_object(&mut self, ty: Ty) -> TypeId {
        let object = if self.is_reference(ty) { Object::Of(ty) } else { Object::Boxed(ty) };
        self.object_type(object)
    }

    pub fn remake_methods(&mut self) {
        for used in self.dispatch.interfaces.clone().into_values() {
            for method in used.methods {
                used.implementers.iter().for_each(|&ty| self.add_method(method, ty));
            }
        }
    }

    fn add_method(&mut self, method: Method, ty: Ty) {
        let entry = (self.dispatch.selectors[&method], self.want(Wanted::Adapter(method, ty)));
        let object = self.receiver_object(ty);
        self.unit.types[object.index()].methods.push(entry);
    }
}

impl Builder<'_, '_> {
    pub fn selector(&mut self, method: Method) -> Lowered<SelectorId> {
        if let Some(&id) = self.cx.dispatch.selectors.get(&method) {
            return Ok(id);
        }
        let name = match method {
            Method::Drop => return Ok(self.cx.drop_selector()),
            Method::Call(ty) => self.cx.type_name(ty),
            Method::Show { interface, .. } => format!("{}.show", self.cx.type_name(interface)),
            Method::Declared(interface, position) => {
                let method = self.cx.program.method_signature(interface, position, interface).name;
                format!("{}.{method}", self.cx.type_name(interface))
            }
        };
        let (params, result) = self.cx.method_types(method);
        let mut signature =
            Signature { params: Vec::new(), results: self.result_slots(&params[1..], result, false)? };
        for param in &params[1..] {
            let passing = if param.is_mut || param.is_own { Passing::Owned } else { Passing::Borrowed };
            signature.params.extend(self.cx.slot_params(param.ty, passing)?);
        }
        let id = self.cx.new_selector(method, name, signature);
        if let Method::Declared(interface, _) | Method::Show { interface, .. } = method {
            let used = self.cx.dispatch.interfaces.entry(interface).or_default();
            used.methods.push(method);
            used.implementers.clone().into_iter().for_each(|ty| self.cx.add_method(method, ty));
        }
        Ok(id)
    }

    pub fn wrap_in_interface(&mut self, operand: ExprId, interface: Ty) -> Lowered<Value> {
        let ty = self.type_of(operand);
        let values = self.expr(operand)?;
        if ty == interface {
            return Ok(values[0]);
        }
        let used = self.cx.dispatch.interfaces.entry(interface).or_default();
        if !used.implementers.contains(&ty) {
            used.implementers.push(ty);
            used.methods.clone().into_iter().for_each(|method| self.cx.add_method(method, ty));
        }
        let object = self.cx.receiver_object(ty);
        Ok(if self.cx.is_reference(ty) { values[0] } else { self.new_record(object, &values) })
    }

    /// Gives what a direct call would: the result, then the new values of `mut` parameters.
    pub fn call_method(&mut self, method: Method, args: &[Value]) -> Lowered<Values> {
        let selector = self.selector(method)?;
        let (params, result) = self.cx.method_types(method);
        let mut args = Values::from_slice(args);
        if params[0].is_mut {
            args[0] = self.value(Op::MakeUnique, &args[..1], Slot::Any);
        }
        let slots = self.cx.unit.selectors[selector.index()].signature.results.clone();
        let mut results = self.emit(Op::CallMethod(selector), &args, &slots);
        if params[0].is_mut {
            results.insert(self.cx.layout(result)?.slots.len(), args[0]);
        }
        Ok(results)
    }

    pub fn implementation(&mut self, interface: Ty, method: u32, receiver: Ty) -> Lowered<Instance> {
        match self.cx.program.implementation(interface, method, receiver) {
            Some(instance) => Ok(instance),
            None => self.cx.internal_error("a method has no implementation"),
        }
    }

    pub fn add_receiver(&mut self, object: TypeId) -> Value {
        let receiver = self.add_slot_param(Slot::Ref(object));
        self.function.values[receiver.index()].never_null = true;
        receiver
    }

    /// The function in a type's method table. It unboxes the receiver and calls the real method.
    pub fn define_adapter(&mut self, method: Method, ty: Ty) -> Lowered<()> {
        let selector = self.selector(method)?;
        let Selector { name, signature, .. } = self.cx.unit.selectors[selector.index()].clone();
        self.function.name = format!("{name} for {}", self.cx.type_name(ty)).into();
        self.function.selector = Some(selector);
        self.function.results = signature.results;
        let object = self.cx.receiver_object(ty);
        let receiver: Values = smallvec![self.add_receiver(object)];
        let rest: Values = signature.params.iter().map(|param| self.add_slot_param(param.slot)).collect();
        let spot = if self.cx.is_reference(ty) {
            Spot::Values(receiver)
        } else {
            Spot::Memory(Location::Field(object, 0), receiver)
        };

        let instance = match method {
            Method::Declared(interface, position) => {
                if let TyKind::Interface(id, _) = self.cx.kind(interface)
                    && let Some(builtin) = self.cx.program.builtin(id)
                {
                    let values = self.load(&spot, ty)?;
                    let results = self.call_builtin(builtin, ty, &[&values[..], &rest].concat())?;
                    self.give(&results);
                    return Ok(());
                }
                Some(self.implementation(interface, position, ty)?)
            }
            Method::Drop => self.cx.program.destructor(ty),
            Method::Show { .. } | Method::Call(_) => None,
        };
        let Some(instance) = instance else {
            let values = self.load(&spot, ty)?;
            let text =
                self.show(rest[0], ty, &values, matches!(method, Method::Show { is_nested: true, .. }))?;
            self.give(&[text]);
            return Ok(());
        };
        let function = self.cx.program.function(instance.function);
        let changes_receiver = function.params[0].is_mut;
        let mut args =
            self.fetch(&spot, ty, |_, at| if changes_receiver { Op::Take(at) } else { Op::Load(at) })?;
        let receiver_len = args.len();
        args.extend(rest);
        let mut results = self.call_instance(&instance, &args)?;
        if changes_receiver {
            let result = self.instance_signature(&function, &instance).1;
            let start = self.cx.layout(result)?.slots.len();
            let changed: Values = results.drain(start..start + receiver_len).collect();
            if let Spot::Memory(..) = spot {
                self.store(&spot, &changed)?;
            }
        }
        self.give(&results);
        Ok(())
    }
}
