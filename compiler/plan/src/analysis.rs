//! The state that all analyses share. They read the program as it was checked, and remember their answers.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::Span;
use zyn_types::tree::{Body, Callee, ExprId, ExprKind, LocalId, Statement};
use zyn_types::{AdtKind, Definition, Function, FunctionId, GlobalId, Input, Program, Ty, TyKind};

use crate::tree::{Variable, for_each_bound};
use crate::{effects, modes, reach, sequences};

/// The operation that costs a trait.
#[derive(Clone, Debug)]
pub struct Cause {
    /// In the user's own code, where there is any.
    pub span: Span,
    /// Completes "it ...".
    pub what: Rc<str>,
    /// The call that leads there, in the function that was asked about.
    pub call: Option<Span>,
}

impl Cause {
    pub fn new(span: Span, what: impl Into<Rc<str>>) -> Cause {
        Cause { span, what: what.into(), call: None }
    }
}

/// A function with a body.
#[derive(Clone)]
pub struct Code {
    pub id: FunctionId,
    pub function: Rc<Function>,
    pub body: Rc<Body>,
}

impl Code {
    pub fn kind(&self, expr: ExprId) -> &ExprKind {
        &self.body.exprs[expr.index()].kind
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.body.exprs[expr.index()].span
    }

    pub fn ty(&self, expr: ExprId) -> Ty {
        self.body.types[self.body.exprs[expr.index()].ty.index()]
    }

    pub fn local_ty(&self, local: LocalId) -> Ty {
        self.body.types[self.body.locals[local.index()].ty.index()]
    }
}

pub struct Analysis<'p> {
    pub program: &'p mut dyn Program,
    pub top_level: Vec<FunctionId>,
    lets: HashMap<FunctionId, HashMap<Variable, Input>>,
    pub reach: reach::Memory,
    pub effects: effects::Memory,
    pub modes: modes::Memory,
    pub sequences: sequences::Memory,
}

impl<'p> Analysis<'p> {
    pub fn new(program: &'p mut dyn Program) -> Analysis<'p> {
        let top_level = program.top_level();
        let (lets, reach, effects, modes, sequences) = Default::default();
        Analysis { program, top_level, lets, reach, effects, modes, sequences }
    }

    pub fn code(&mut self, id: FunctionId) -> Option<Code> {
        let function = self.program.function(id);
        let Definition::Body(body) = &function.definition else { return None };
        Some(Code { id, body: body.clone(), function })
    }

    pub fn is_library(&self, span: Span) -> bool {
        self.program.sources().file(span.file).is_library
    }

    /// The function that an expression calls, if the user wrote it.
    pub fn user_callee(&mut self, kind: &ExprKind) -> Option<Code> {
        let &ExprKind::Call(Callee::Function(id, _), _) = kind else { return None };
        if self.program.is_library_function(id) { None } else { self.code(id) }
    }

    pub fn kind(&mut self, ty: Ty) -> TyKind {
        self.program.types().kind(ty).clone()
    }

    pub fn is_stream(&mut self, ty: Ty) -> bool {
        let types = self.program.types();
        let &TyKind::Adt(id, _) = types.kind(ty) else { return false };
        let (is_named_so, span) = (&*types.adt(id).name == "Stream", types.adt(id).span);
        is_named_so && self.is_library(span)
    }

    /// Of a struct or enum that the library declares.
    pub fn library_name(&mut self, ty: Ty) -> Option<Rc<str>> {
        let types = self.program.types();
        let &TyKind::Adt(id, _) = types.kind(ty) else { return None };
        let (name, span) = (types.adt(id).name.clone(), types.adt(id).span);
        self.is_library(span).then_some(name)
    }

    pub fn is_enum(&mut self, ty: Ty) -> bool {
        let types = self.program.types();
        matches!(*types.kind(ty), TyKind::Adt(id, _) if types.adt(id).kind == AdtKind::Enum)
    }

    pub fn is_array(&mut self, ty: Ty) -> bool {
        matches!(self.program.types().kind(ty), TyKind::Array(_))
    }

    pub fn is_sequence(&mut self, ty: Ty) -> bool {
        self.is_array(ty) || self.is_stream(ty)
    }

    pub fn is_function(&mut self, ty: Ty) -> bool {
        matches!(self.program.types().kind(ty), TyKind::Function(..))
    }

    pub fn variable(&self, code: &Code, variable: Variable) -> (Rc<str>, Ty, bool) {
        match variable {
            Variable::Local(id) => {
                let local = &code.body.locals[id.index()];
                (local.name.clone(), code.local_ty(id), local.is_mut)
            }
            Variable::Global(id) => {
                let global = self.program.global(id);
                (global.name, global.ty, global.is_mut)
            }
        }
    }

    /// The `let` that binds a variable which cannot change, with the code that it is in.
    pub fn binding(&mut self, code: &Code, variable: Variable) -> Option<(Code, Input)> {
        match variable {
            _ if self.variable(code, variable).2 => None,
            Variable::Local(_) => Some((code.clone(), self.let_in(code, variable)?)),
            Variable::Global(global) => self.global_binding(global),
        }
    }

    pub fn global_binding(&mut self, global: GlobalId) -> Option<(Code, Input)> {
        let code = self.code(self.program.global(global).home)?;
        let input = self.let_in(&code, Variable::Global(global))?;
        Some((code, input))
    }

    fn let_in(&mut self, code: &Code, variable: Variable) -> Option<Input> {
        let index = || {
            let mut lets = HashMap::new();
            for expr in &code.body.exprs {
                let ExprKind::Block { statements, .. } = &expr.kind else { continue };
                for statement in statements {
                    let &Statement::Let { pattern, value, otherwise: None } = statement else { continue };
                    for_each_bound(&code.body, pattern, &mut |bound| {
                        let is_global = matches!(bound, Variable::Global(_));
                        lets.insert(bound, Input { function: code.id, pattern, value, is_global });
                    });
                }
            }
            lets
        };
        self.lets.entry(code.id).or_insert_with(index).get(&variable).copied()
    }

    /// A callee's cause, as its caller sees it. Library code is never pointed at.
    pub fn through_call(&self, cause: &Cause, call: Span) -> Cause {
        match self.is_library(cause.span) {
            true => Cause::new(call, cause.what.clone()),
            false => Cause { call: Some(call), ..cause.clone() },
        }
    }
}
