//! Finds the instances of functions that some code can reach, for the checks that depend on concrete types.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use zyn_source::{Span, limits};
use zyn_types::tree::{Callee, ExprId, ExprKind, TypeRef};
use zyn_types::{Builtin, FunctionId, GlobalId, Instance, Ty};

use crate::analysis::{Analysis, Code};
use crate::effects::Survey;
use crate::survey;
use crate::tree::descendants;

/// A body with its type arguments.
#[derive(Clone)]
pub struct Frame {
    pub code: Code,
    pub arguments: Rc<[Ty]>,
}

/// What an expression does itself that decides which code can run because of it.
#[derive(Default)]
pub struct Steps {
    pub calls: Vec<(Instance, Span)>,
    pub globals: Vec<(GlobalId, Span)>,
    /// The types that become interface values.
    boxed: Vec<Ty>,
    /// The methods that are called on interface values.
    dynamic: Vec<(Ty, u32)>,
}

impl Analysis<'_> {
    pub fn concrete(&mut self, frame: &Frame, ty: Ty) -> Ty {
        if frame.arguments.is_empty() { ty } else { self.program.types().substitute(ty, &frame.arguments) }
    }

    pub fn type_in(&mut self, frame: &Frame, expr: ExprId) -> Ty {
        self.concrete(frame, frame.code.ty(expr))
    }

    pub fn types_in(&mut self, frame: &Frame, types: &[TypeRef]) -> Rc<[Ty]> {
        types.iter().map(|ty| self.concrete(frame, frame.code.body.types[ty.index()])).collect()
    }

    /// What a call goes to, unless that is decided at run time.
    pub fn target(&mut self, frame: &Frame, callee: &Callee) -> Option<Instance> {
        match *callee {
            Callee::Function(function, ref types) => {
                Some(Instance { function, arguments: self.types_in(frame, types) })
            }
            Callee::Method { interface, method, receiver, ref arguments } => {
                let [interface, receiver] = self.types_in(frame, &[interface, receiver])[..] else {
                    return None;
                };
                let found = (interface != receiver)
                    .then(|| self.program.implementation(interface, method, receiver))??;
                let arguments = [found.arguments, self.types_in(frame, arguments)].concat().into();
                Some(Instance { function: found.function, arguments })
            }
            Callee::Value(_) => None,
        }
    }

    pub fn frame(&mut self, instance: &Instance) -> Option<Frame> {
        Some(Frame { code: self.code(instance.function)?, arguments: instance.arguments.clone() })
    }

    pub fn steps(&mut self, frame: &Frame, root: ExprId) -> Steps {
        let calls = survey::of_instance(self, &frame.code, root, &frame.arguments).calls;
        let mut steps = Steps { calls, ..Steps::default() };
        for id in descendants(&frame.code.body, root) {
            match *frame.code.kind(id) {
                ExprKind::Global(global) => steps.globals.push((global, frame.code.span(id))),
                ExprKind::ToInterface(value) => steps.boxed.push(self.type_in(frame, value)),
                ExprKind::Call(Callee::Method { interface, method, receiver, .. }, _) => {
                    let types = self.types_in(frame, &[interface, receiver]);
                    steps.dynamic.extend((types[0] == types[1]).then_some((types[0], method)));
                }
                _ => {}
            }
        }
        steps
    }
}

/// Goes over the instances that some code can reach.
#[derive(Default)]
pub struct Walk {
    /// Each with the call, in the code that the walk began at, that leads to it.
    pending: Vec<(Instance, Option<Span>)>,
    seen: HashSet<Instance>,
    instances: HashMap<FunctionId, usize>,
    pub boxed: Vec<Ty>,
    dynamic: Vec<(Ty, u32)>,
}

impl Walk {
    /// Generics that instantiate without end are refused later. Here they only have to be got past.
    pub fn add(&mut self, analysis: &mut Analysis, instance: &Instance, through: Option<Span>) {
        let types = analysis.program.types();
        let count = self.instances.entry(instance.function).or_default();
        let is_bounded = instance.arguments.iter().all(|&ty| types.depth(ty) <= limits::TYPE_DEPTH);
        if is_bounded && *count <= limits::INSTANCES && self.seen.insert(instance.clone()) {
            *count += 1;
            self.pending.push((instance.clone(), through));
        }
    }

    pub fn follow(&mut self, analysis: &mut Analysis, steps: &Steps, through: Option<Span>) {
        steps.calls.iter().for_each(|(callee, span)| self.add(analysis, callee, through.or(Some(*span))));
        steps.boxed.iter().for_each(|&ty| self.add_boxed(analysis, ty, through));
        for &method in &steps.dynamic {
            if !self.dynamic.contains(&method) {
                self.dynamic.push(method);
                self.boxed.clone().into_iter().for_each(|ty| self.add_method(analysis, method, ty, through));
            }
        }
    }

    pub fn add_boxed(&mut self, analysis: &mut Analysis, ty: Ty, through: Option<Span>) {
        if !self.boxed.contains(&ty) {
            self.boxed.push(ty);
            let mut shown = Survey::default();
            analysis.derived(&mut shown, Builtin::Show, ty, Span::default());
            shown.calls.iter().for_each(|(method, _)| self.add(analysis, method, through));
            self.dynamic
                .clone()
                .into_iter()
                .for_each(|method| self.add_method(analysis, method, ty, through));
        }
    }

    fn add_method(&mut self, analysis: &mut Analysis, method: (Ty, u32), ty: Ty, through: Option<Span>) {
        if let Some(instance) = analysis.program.implementation(method.0, method.1, ty) {
            self.add(analysis, &instance, through);
        }
    }

    pub fn next(&mut self) -> Option<(Instance, Option<Span>)> {
        self.pending.pop()
    }
}

/// Remembers the steps of instances, for all the walks of one plan.
#[derive(Default)]
pub struct Known(HashMap<Instance, Rc<Steps>>);

impl Known {
    pub fn steps(&mut self, analysis: &mut Analysis, instance: &Instance) -> Rc<Steps> {
        let find = || match analysis.frame(instance) {
            Some(frame) => analysis.steps(&frame, frame.code.body.value),
            None => Steps { calls: analysis.own_survey(instance).calls, ..Steps::default() },
        };
        self.0.entry(instance.clone()).or_insert_with(|| Rc::new({ find }())).clone()
    }
}
