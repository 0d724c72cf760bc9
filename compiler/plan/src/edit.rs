//! Small changes to a typed tree. An expression keeps its number when it is wrapped or replaced, so no
//! parent has to know.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_types::tree::{Body, Callee, Expr, ExprId, ExprKind, LocalId, PatternId, TypeRef};
use zyn_types::{Program, Ty};

pub struct Edit {
    /// Copied at the first change.
    pub body: Rc<Body>,
    pub moved: HashMap<ExprId, ExprId>,
}

/// The `Stream` of an array's elements.
pub fn stream_type(program: &mut dyn Program, array: Ty) -> Ty {
    result_of(program, array, "stream").unwrap_or(Ty::UNKNOWN)
}

fn result_of(program: &mut dyn Program, receiver: Ty, method: &str) -> Option<Ty> {
    let instance = program.library_method(receiver, method)?;
    let result = program.function(instance.function).result;
    Some(program.types().substitute(result, &instance.arguments))
}

impl Edit {
    pub fn new(body: Rc<Body>) -> Edit {
        Edit { body, moved: HashMap::new() }
    }

    pub fn ty(&self, id: ExprId) -> Ty {
        self.body.types[self.body.exprs[id.index()].ty.index()]
    }

    pub fn kind(&mut self, id: ExprId) -> &mut ExprKind {
        &mut Rc::make_mut(&mut self.body).exprs[id.index()].kind
    }

    fn type_ref(&mut self, ty: Ty) -> TypeRef {
        Rc::make_mut(&mut self.body).types.push(ty);
        TypeRef::from_index(self.body.types.len() - 1)
    }

    pub fn retype(&mut self, id: ExprId, ty: Ty) {
        Rc::make_mut(&mut self.body).exprs[id.index()].ty = self.type_ref(ty);
    }

    pub fn retype_local(&mut self, local: LocalId, pattern: Option<PatternId>, ty: Ty) {
        let ty = self.type_ref(ty);
        let body = Rc::make_mut(&mut self.body);
        body.locals[local.index()].ty = ty;
        pattern.into_iter().for_each(|pattern| body.patterns[pattern.index()].ty = ty);
    }

    /// Makes an expression the same as one of its operands.
    pub fn hoist(&mut self, id: ExprId, operand: ExprId) {
        let inner = self.body.exprs[operand.index()].clone();
        Rc::make_mut(&mut self.body).exprs[id.index()] = inner;
    }

    /// Puts an expression inside another, which `outer` makes from its new number.
    pub fn wrap(&mut self, id: ExprId, ty: Ty, outer: impl FnOnce(ExprId) -> ExprKind) {
        let (inner, ty) = (ExprId::from_index(self.body.exprs.len()), self.type_ref(ty));
        let exprs = &mut Rc::make_mut(&mut self.body).exprs;
        let wrapper = Expr { kind: outer(inner), ty, span: exprs[id.index()].span };
        let original = std::mem::replace(&mut exprs[id.index()], wrapper);
        exprs.push(original);
        self.moved.insert(inner, id);
    }

    /// The callee for a library method of `receiver`. `own` are the method's own type arguments.
    pub fn method(
        &mut self,
        program: &mut dyn Program,
        receiver: Ty,
        name: &str,
        own: &[TypeRef],
    ) -> Option<Callee> {
        let instance = program.library_method(receiver, name)?;
        let inherited: Vec<TypeRef> = instance.arguments.iter().map(|&ty| self.type_ref(ty)).collect();
        Some(Callee::Function(instance.function, [&inherited, own].concat()))
    }

    /// Calls a library method without arguments on the value of an expression.
    pub fn apply(&mut self, program: &mut dyn Program, id: ExprId, name: &str) {
        let receiver = self.ty(id);
        if let Some((callee, result)) =
            self.method(program, receiver, name, &[]).zip(result_of(program, receiver, name))
        {
            self.wrap(id, result, |inner| ExprKind::Call(callee, vec![inner]));
        }
    }
}
