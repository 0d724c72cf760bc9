//! Functions and calls.
//!
//! A `mut` parameter is an argument and one more result. The caller moves the value out of its place
//! and writes the new one back, so that the callee finds it unique.

use zyn_bytecode::{self as code, Condition, IntOp, Passing, Signature, Slot};
use zyn_source::Span;
use zyn_types::tree::{Callee, ExprId, ExprKind};
use zyn_types::{Definition, Function, Instance, Param, Ty, TyKind};

use super::Lowered;
use super::builder::{Builder, Frame};
use super::dispatch::Method;
use super::loans::Cover;
use super::place::{Access, Path, Spot};
use super::scope::Binding;
use crate::ir::{Loan, Op, Value, Values};

enum Argument {
    Plain(Values),
    Mut(Path),
}

/// What a call goes to, once type arguments are known.
enum Target {
    Static(Instance),
    Dynamic(Method),
}

impl Builder<'_, '_> {
    pub fn define_instance(&mut self, instance: &Instance) -> Lowered<()> {
        let function = self.cx.program.function(instance.function);
        let Definition::Body(body) = &function.definition else {
            return self.cx.internal_error("a function without a body");
        };
        self.function.name = function.name.clone();
        self.frame = Frame { in_place: function.in_place, ..Frame::of(instance, body.clone()) };
        let (params, result) = self.instance_signature(&function, instance);
        self.function.results = self.result_slots(&params, result, function.in_place)?;
        if let Some(step) = function.step {
            return self.define_generator(&function, instance, step);
        }
        for (param, &local) in params.iter().zip(&body.params) {
            let first = self.function.blocks[0].params.len();
            let values = self.add_param(param.ty)?;
            if !param.is_mut {
                if param.is_own && self.is_owned() {
                    self.function.moved_params.extend(first..first + values.len());
                }
                self.declare(local, values, 0)?;
            } else if function.in_place {
                self.frame.locals.insert(local, Binding::At(Spot::Values(values)));
            } else {
                self.function.moved_params.extend(first..first + values.len());
                self.frame.returned.push(local);
                self.bind(local, values)?;
            }
        }
        self.return_value(Some(body.value))
    }

    pub fn instance_signature(&mut self, function: &Function, instance: &Instance) -> (Vec<Param>, Ty) {
        let mut concrete = |ty| self.cx.program.types().substitute(ty, &instance.arguments);
        let params = function.params.iter().map(|param| Param { ty: concrete(param.ty), ..*param }).collect();
        (params, concrete(function.result))
    }

    pub fn result_slots(&mut self, params: &[Param], result: Ty, in_place: bool) -> Lowered<Vec<Slot>> {
        let mut slots = self.cx.layout(result)?.slots.clone();
        for param in params.iter().filter(|param| param.is_mut && !in_place) {
            slots.extend_from_slice(&self.cx.layout(param.ty)?.slots);
        }
        Ok(slots)
    }

    pub fn call(&mut self, callee: &Callee, args: &[ExprId], span: Span) -> Lowered<Values> {
        let target = match callee {
            Callee::Value(closure) => {
                let ty = self.type_of(*closure);
                let mut values = self.expr(*closure)?;
                values.extend(self.exprs(args)?);
                self.at(span);
                let results = self.call_closure(ty, &values)?;
                return self.drop_replaced(args).map(|()| results);
            }
            Callee::Function(function, arguments) => {
                let arguments = arguments.iter().map(|&argument| self.ty(argument)).collect();
                Target::Static(Instance { function: *function, arguments })
            }
            Callee::Method { interface, method, receiver, arguments } => {
                let (interface, receiver) = (self.ty(*interface), self.ty(*receiver));
                if let TyKind::Interface(id, _) = self.cx.kind(interface)
                    && let Some(builtin) = self.cx.program.builtin(id)
                    && receiver != interface
                {
                    let values = self.exprs(args)?;
                    self.at(span);
                    return self.call_builtin(builtin, receiver, &values);
                }
                let own: Vec<Ty> = arguments.iter().map(|&argument| self.ty(argument)).collect();
                if receiver == interface {
                    Target::Dynamic(Method::Declared(interface, *method))
                } else {
                    let found = self.implementation(interface, *method, receiver)?;
                    Target::Static(Instance {
                        arguments: [&found.arguments[..], &own].concat().into(),
                        ..found
                    })
                }
            }
        };
        let results = self.call_target(&target, args, span)?;
        if !matches!(&target, Target::Static(it) if self.cx.program.is_library_function(it.function)) {
            self.drop_replaced(args)?;
        }
        Ok(results)
    }

    /// A callee that replaces the place of an argument leaves its caller with the last reference.
    fn drop_replaced(&mut self, args: &[ExprId]) -> Lowered<()> {
        for &arg in args {
            let can_be_replaced = match self.frame.body.exprs[arg.index()].kind {
                ExprKind::Local(id) => self.frame.body.locals[id.index()].is_mut,
                ExprKind::Global(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Entry { .. } => {
                    true
                }
                _ => false,
            };
            let ty = self.type_of(arg);
            if can_be_replaced && self.cx.is_drop_observed(ty)? {
                self.run_destructors();
                break;
            }
        }
        Ok(())
    }

    fn call_target(&mut self, target: &Target, args: &[ExprId], span: Span) -> Lowered<Values> {
        let (params, in_place) = match target {
            Target::Static(instance) => {
                let function = self.cx.program.function(instance.function);
                (function.params.clone(), function.in_place)
            }
            Target::Dynamic(method) => (self.cx.method_types(*method).0, false),
        };
        let mut arguments = Vec::with_capacity(args.len());
        for (param, &arg) in params.iter().zip(args) {
            arguments.push(if param.is_mut {
                Argument::Mut(self.resolve(arg)?)
            } else {
                Argument::Plain(self.expr(arg)?)
            });
        }
        let paths: Vec<&Path> = arguments
            .iter()
            .filter_map(|arg| if let Argument::Mut(path) = arg { Some(path) } else { None })
            .collect();
        self.at(span);
        self.check_distinct(&paths)?;

        let holds_object = |arg: &Argument| match arg {
            Argument::Plain(values) => values
                .iter()
                .any(|&it| self.function.slot(it).is_ref() && self.function.slot(it) != Slot::STR),
            Argument::Mut(_) => true,
        };
        let is_alone = self.is_owned()
            && self.cx.unit.cleanup.is_none()
            && arguments.iter().filter(|arg| holds_object(arg)).count() == 1;
        let (mut values, mut covers) = (Values::new(), Vec::new());
        for argument in &arguments {
            match argument {
                Argument::Plain(plain) => values.extend_from_slice(plain),
                Argument::Mut(path) if in_place => {
                    let spot = self.walk(path, true)?.spot;
                    values.push(self.unique(&spot, path.ty)?);
                }
                Argument::Mut(path) => {
                    values.extend(self.lend(path, &paths, target, is_alone, &mut covers)?)
                }
            }
        }
        self.at(span);
        let mut results = match target {
            Target::Static(instance) => self.call_instance(instance, &values)?,
            Target::Dynamic(method) => self.call_method(*method, &values)?,
        };
        if in_place {
            return paths.iter().try_for_each(|path| self.run_destructors_of(path.ty)).map(|()| results);
        }
        for path in paths.iter().rev() {
            let start = results.len() - self.cx.layout(path.ty)?.slots.len();
            let spot = self.walk(path, true)?.spot;
            self.store(&spot, &results[start..])?;
            results.truncate(start);
        }
        covers.into_iter().try_for_each(|cover| self.end_loan(cover))?;
        paths.iter().try_for_each(|path| self.run_destructors_of(path.ty))?;
        Ok(results)
    }

    fn lend(
        &mut self,
        path: &Path,
        all: &[&Path],
        target: &Target,
        is_alone: bool,
        covers: &mut Vec<Cover>,
    ) -> Lowered<Values> {
        let (reached, cover) = self.begin_loan(path)?;
        covers.push(cover);
        if cover == Cover::Refused || all.iter().any(|other| self.may_meet_through_reference(path, other)) {
            return self.load(&reached.spot, path.ty);
        }
        let callee = match target {
            Target::Static(instance) => Op::Call(self.cx.instance(instance)?),
            Target::Dynamic(method) => Op::CallMethod(self.selector(*method)?),
        };
        self.fetch(&reached.spot, path.ty, |this, place| {
            let is_shared = place.operand_count() < 2;
            let Some(guard) = (if is_shared { Some(place) } else { reached.shared_holder }) else {
                return Op::Take(place);
            };
            this.cx.unit.loans.push(Loan { guard, callee, is_alone });
            Op::Lend(place, this.cx.unit.loans.len() as u32 - 1)
        })
    }

    /// Whether `other` goes through the same field of what could be the same instance, by another way.
    fn may_meet_through_reference(&mut self, path: &Path, other: &Path) -> bool {
        let Some(last) = path.steps.iter().rposition(|step| self.cx.is_reference(step.container)) else {
            return false;
        };
        let accesses = |path: &Path, len: usize| {
            path.steps[..len].iter().map(|step| step.access.clone()).collect::<Vec<_>>()
        };
        other.steps.iter().enumerate().any(|(position, step)| {
            step.container == path.steps[last].container
                && step.access == path.steps[last].access
                && !std::ptr::eq(path, other)
                && (path.root != other.root || accesses(path, last) != accesses(other, position))
        })
    }

    fn check_distinct(&mut self, paths: &[&Path]) -> Lowered<()> {
        for (position, a) in paths.iter().enumerate() {
            'pairs: for b in paths[..position].iter().filter(|b| b.root == a.root) {
                let mut same = self.int(1);
                for (x, y) in a.steps.iter().zip(&b.steps) {
                    let equal = match (&x.access, &y.access, self.cx.kind(x.container)) {
                        (Access::Index(i), Access::Index(j), _) => self.test(Condition::IntEq, *i, *j),
                        (Access::Key { key: i, .. }, Access::Key { key: j, .. }, TyKind::Map(key, _)) => {
                            self.equals(key, i, j)?
                        }
                        (x, y, _) if x == y => continue,
                        _ => continue 'pairs,
                    };
                    same = self.int_op(IntOp::And, same, equal);
                }
                let zero = self.int(0);
                self.panic_if(
                    Condition::IntNe,
                    same,
                    zero,
                    "two `mut` arguments overlap: they are the same place",
                );
            }
        }
        Ok(())
    }

    /// Gives the result, followed by the new values of `mut` parameters.
    pub fn call_instance(&mut self, instance: &Instance, args: &[Value]) -> Lowered<Values> {
        let function = self.cx.program.function(instance.function);
        let (params, result) = self.instance_signature(&function, instance);
        let slots = self.result_slots(&params, result, function.in_place)?;
        let op = match &function.definition {
            Definition::Intrinsic(intrinsic) => {
                return self.intrinsic(*intrinsic, &instance.arguments, &params, result, args);
            }
            Definition::Native { symbol, owned, is_pure } => {
                let signature =
                    Signature { params: self.native_params(&params, owned)?, results: slots.clone() };
                Op::CallImport(self.cx.import(symbol.clone(), signature, *is_pure))
            }
            Definition::Body(body) => {
                // Constants such as `math.PI` are functions, and globals made from them should fold.
                let mut value = &body.exprs[body.value.index()].kind;
                if let ExprKind::Block { statements, value: Some(inner) } = value
                    && statements.is_empty()
                {
                    value = &body.exprs[inner.index()].kind;
                }
                if let (ExprKind::Literal(literal), [], [_]) = (value, &params[..], &slots[..]) {
                    return Ok(Values::from_slice(&[self.literal(literal, result)]));
                }
                Op::Call(self.cx.instance(instance)?)
            }
        };
        let results = self.emit(op, args, &slots);
        if result == Ty::NEVER {
            return self.unreachable();
        }
        self.note_type(&results, result)?;
        Ok(results)
    }

    fn native_params(&mut self, params: &[Param], owned: &[usize]) -> Lowered<Vec<code::Param>> {
        let mut slots = Vec::new();
        for (position, param) in params.iter().enumerate() {
            let passing = match (param.is_mut, owned.contains(&position)) {
                (true, _) => Passing::Mutated,
                (_, true) => Passing::Owned,
                _ => Passing::Borrowed,
            };
            slots.extend(self.cx.slot_params(param.ty, passing)?);
        }
        Ok(slots)
    }

    /// For library functions that give one slot.
    pub fn call_library(&mut self, name: &'static str, args: &[Value]) -> Lowered<Value> {
        Ok(self.call_generic_library(name, &[], args)?[0])
    }

    pub fn call_generic_library(
        &mut self,
        name: &'static str,
        types: &[Ty],
        args: &[Value],
    ) -> Lowered<Values> {
        let instance = self.cx.library_function(name, types)?;
        self.call_instance(&instance, args)
    }

    pub fn call_library_method(&mut self, ty: Ty, name: &str, args: &[Value]) -> Lowered<Values> {
        let instance = self.cx.library_method(ty, name)?;
        self.call_instance(&instance, args)
    }
}
