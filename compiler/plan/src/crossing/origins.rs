//! Follows a value that holds functions or interface values back to where those were made. Their captures
//! cross with them, and their code is in the task's reach.

use std::rc::Rc;

use hashbrown::HashSet;
use zyn_source::{Span, deeper, limits};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{FunctionId, GlobalId, Ty};

use super::Crossing;
use super::refusals::{Fault, Problem};
use crate::instances::Frame;
use crate::tree::{Variable, children, descendants};

#[derive(Default)]
pub struct Seen {
    pub types: HashSet<Ty>,
    values: HashSet<(FunctionId, Rc<[Ty]>, ExprId)>,
    /// The calls that are being looked into. Their arguments have been checked.
    entered: Vec<FunctionId>,
}

impl Crossing<'_, '_> {
    pub(super) fn result(&mut self, frame: &Frame, id: ExprId) -> Result<(), Fault> {
        self.value(frame, id).map_err(Fault::in_result)
    }

    pub(super) fn value(&mut self, frame: &Frame, id: ExprId) -> Result<(), Fault> {
        let (code, ty) = (&frame.code, self.analysis.type_in(frame, id));
        let (kind, span) = (code.kind(id), code.span(id));
        let name = Variable::named_by(kind).map(|variable| self.analysis.variable(code, variable).0);
        if !self.shape(ty, span).map_err(|fault| fault.named(name))?
            || !self.origins.values.insert((code.id, frame.arguments.clone(), id))
        {
            return Ok(());
        }
        let unknown = Err(Fault::new(Problem::Unknown(ty), span));
        deeper(|| match *kind {
            ExprKind::Local(local) => self.variable(frame, Variable::Local(local), span),
            ExprKind::Global(global) => self.variable(frame, Variable::Global(global), span),
            ExprKind::Closure { ref captures, body, .. } => {
                for &local in captures {
                    let is_use = |&id: &ExprId| matches!(code.kind(id), &ExprKind::Local(it) if it == local);
                    let used = descendants(&code.body, body).find(is_use).map_or(span, |id| code.span(id));
                    self.shared_variable(frame, Variable::Local(local), used)?;
                }
                self.code(frame, body)
            }
            ExprKind::ToInterface(value) => {
                let boxed = self.analysis.type_in(frame, value);
                self.walk.add_boxed(self.analysis, boxed, Some(span));
                self.value(frame, value)
            }
            ExprKind::Field(whole, _) | ExprKind::Index(whole, _) => self.value(frame, whole).or(unknown),
            ExprKind::Block { value, .. } => value.map_or(Ok(()), |value| self.value(frame, value)),
            ExprKind::Match(_, ref arms) => arms.iter().try_for_each(|arm| self.value(frame, arm.body)),
            ExprKind::Tuple(_)
            | ExprKind::Struct { .. }
            | ExprKind::Variant(..)
            | ExprKind::Array(_)
            | ExprKind::Map(_)
            | ExprKind::Comptime { .. }
            | ExprKind::If { .. } => children(kind).into_iter().try_for_each(|part| self.value(frame, part)),
            ExprKind::Call(ref callee, ref args) => {
                let callee = self.analysis.target(frame, callee).and_then(|it| self.analysis.frame(&it));
                let is_users = |callee: &Frame| !self.analysis.program.is_library_function(callee.code.id);
                match callee.filter(is_users) {
                    Some(callee) if self.origins.entered.len() < limits::TYPE_DEPTH as usize => {
                        self.returned(frame, args, &callee)
                    }
                    _ => unknown,
                }
            }
            _ => unknown,
        })
    }

    fn returned(&mut self, caller: &Frame, args: &[ExprId], callee: &Frame) -> Result<(), Fault> {
        for &arg in args {
            let ty = self.analysis.type_in(caller, arg);
            if self.analysis.reach(ty).code {
                self.value(caller, arg)?;
            }
        }
        let code = &callee.code;
        let returns = descendants(&code.body, code.body.value).filter_map(|id| match *code.kind(id) {
            ExprKind::Return(value) => value.filter(|&value| code.ty(value) == code.function.result),
            _ => None,
        });
        self.origins.entered.push(code.id);
        let outcome = returns.chain([code.body.value]).try_for_each(|value| self.value(callee, value));
        self.origins.entered.pop();
        outcome
    }

    pub(super) fn global(&mut self, global: GlobalId, span: Span) -> Result<(), Fault> {
        let Some(code) = self.analysis.code(self.analysis.program.global(global).home) else { return Ok(()) };
        self.shared_variable(&Frame { code, arguments: Rc::default() }, Variable::Global(global), span)
    }

    /// One that the task's code names, as against one whose value it is given.
    fn shared_variable(&mut self, frame: &Frame, variable: Variable, span: Span) -> Result<(), Fault> {
        match self.analysis.variable(&frame.code, variable) {
            (name, _, true) => Err(Fault::new(Problem::Changing, span).named(Some(name))),
            _ => self.variable(frame, variable, span),
        }
    }

    fn variable(&mut self, frame: &Frame, variable: Variable, span: Span) -> Result<(), Fault> {
        let (name, ty, is_mut) = self.analysis.variable(&frame.code, variable);
        let ty = self.analysis.concrete(frame, ty);
        if !self.shape(ty, span).map_err(|fault| fault.named(Some(name.clone())))? {
            return Ok(());
        }
        let is_checked = matches!(variable, Variable::Local(local) if frame.code.body.params.contains(&local))
            && self.origins.entered.last() == Some(&frame.code.id);
        match self.analysis.binding(&frame.code, variable) {
            None if is_checked && !is_mut => Ok(()),
            None => Err(Fault::new(Problem::Unknown(ty), span).named(Some(name))),
            Some((code, input)) => {
                let arguments = if input.is_global { Rc::default() } else { frame.arguments.clone() };
                self.value(&Frame { code, arguments }, input.value)
            }
        }
    }
}
