//! The signatures of functions, resolved on first use so that unused library functions cost little.

use std::rc::Rc;

use zyn_source::Span;
use zyn_syntax::Ast;
use zyn_syntax::ast::{self, Passing};
use zyn_types::{FunctionId, Param, Ty};

use crate::checker::Checker;
use crate::declarations::{Owner, Signature, Source};
use crate::scopes::Namespace;
use crate::terms::Head;

impl Checker<'_> {
    pub fn signature(&mut self, id: FunctionId) -> Rc<Signature> {
        let function = &self.functions[id.index()];
        if let Some(signature) = &function.signature {
            return signature.clone();
        }
        let (home, owner) = (function.home, function.owner);
        let generics = match owner {
            Owner::Free => self.no_generics.clone(),
            Owner::Impl(owner) => self.impls[owner.index()].generics.clone(),
            Owner::Interface(owner, _) => self.interfaces[owner.index()].generics.clone(),
        };
        let signature = Rc::new(match function.source {
            Source::Written(written) => {
                self.within(home, generics, |checker| checker.written(written, owner))
            }
            Source::Unparsed(span) => {
                self.parse_function(id, span);
                return self.signature(id);
            }
            Source::FieldDefault(adt, position, _) => {
                let result = Some(self.terms.pool.adt(adt).variants[0].fields[position as usize].ty);
                let generics = self.adts[adt.index()].generics.clone();
                Signature { inherited: generics.names.len(), generics, result, ..Signature::default() }
            }
            Source::Test(_) | Source::TopLevel => {
                Signature { result: Some(Ty::UNIT), ..Signature::default() }
            }
            Source::MainCaller(_) => Signature::default(),
        });
        self.functions[id.index()].signature = Some(signature.clone());
        signature
    }

    fn parse_function(&mut self, id: FunctionId, span: Span) {
        let text = &self.sources.file(span.file).text;
        let (ast, written) = zyn_syntax::parse_function(span, text, &mut self.names, &mut self.diagnostics);
        self.functions[id.index()].home.tree = self.add_tree(ast);
        self.functions[id.index()].source = Source::Written(written);
    }

    /// How a function is written, unless the checker has made it.
    pub fn syntax_of(&mut self, id: FunctionId) -> Option<(Rc<Ast>, ast::FunctionId)> {
        if let Source::Unparsed(span) = self.functions[id.index()].source {
            self.parse_function(id, span);
        }
        let decl = &self.functions[id.index()];
        let Source::Written(written) = decl.source else { return None };
        Some((self.ast_of(decl.home), written))
    }

    fn written(&mut self, id: ast::FunctionId, owner: Owner) -> Signature {
        let ast = self.ast();
        let written = &ast[id];
        let outer = self.context.generics.clone();
        let generics = self.extend_generics(&outer, &written.generics);
        self.context.generics = generics.clone();
        let mut params = Vec::with_capacity(written.params.len() + 1);
        let mut has_fixed_receiver = false;
        if let Some(receiver) = written.receiver {
            if owner == Owner::Free {
                let hint = "Put the function inside `impl TypeName { ... }`.".to_owned();
                self.error_with_hint(
                    "only a method can take `self`",
                    receiver.span,
                    "not inside an `impl`",
                    hint,
                );
            }
            let ty = generics.self_type.unwrap_or(Ty::UNKNOWN);
            let is_mut = receiver.passing == Passing::Mut;
            has_fixed_receiver = !is_mut
                && self.is_reference(ty.into())
                && self.implemented(written, owner).is_some_and(|(_, _, method)| {
                    let wanted = self.signature(method);
                    wanted.has_receiver && wanted.params[0].is_mut
                });
            params.push(Param {
                ty,
                is_mut: is_mut || has_fixed_receiver,
                is_own: receiver.passing == Passing::Own,
            });
        }
        for param in &written.params {
            let (is_mut, is_own) = (param.passing == Passing::Mut, param.passing == Passing::Own);
            params.push(Param { ty: self.declared_type(param.ty), is_mut, is_own });
        }
        let result = match written.result {
            Some(result) if self.is_never(result) => Some(Ty::NEVER),
            Some(result) => Some(self.declared_type(result)),
            None => self.implied_result(written, owner, outer.names.len()),
        };
        Signature {
            generics,
            inherited: outer.names.len(),
            params,
            has_receiver: written.receiver.is_some(),
            has_fixed_receiver,
            result,
            is_broken: written.has_broken_signature || written.receiver.is_some() && owner == Owner::Free,
        }
    }

    /// The result of a function that states none, unless it is to be inferred.
    fn implied_result(&mut self, written: &ast::Function, owner: Owner, inherited: usize) -> Option<Ty> {
        if written.has_broken_signature {
            return Some(Ty::UNKNOWN);
        }
        if self.context.is_library || written.body.is_none() {
            return Some(Ty::UNIT);
        }
        match owner {
            Owner::Interface(..) => return Some(Ty::UNIT),
            Owner::Impl(id) if self.impls[id.index()].interface.is_none() => {
                return (&**self.names.text(written.name.symbol) == "drop").then_some(Ty::UNIT);
            }
            _ => {}
        }
        let (interface, target, method) = self.implemented(written, owner)?;
        let mut arguments = self.interface_arguments(interface, target);
        arguments.extend(self.params(inherited..inherited + written.generics.len()));
        let result = self.signature(method).result?;
        Some(self.terms.pool.substitute(result, &arguments))
    }

    /// The interface, the type and the interface's method, for a method of an `impl` of one.
    fn implemented(&mut self, written: &ast::Function, owner: Owner) -> Option<(Ty, Ty, FunctionId)> {
        let Owner::Impl(owner) = owner else { return None };
        let (target, interface) = (self.impls[owner.index()].target, self.impls[owner.index()].interface?);
        let Head::Interface(id) = self.terms.head(interface.into()) else { return None };
        let declared = &self.interfaces[id.index()];
        Some((interface, target, declared.methods[*declared.positions.get(&written.name.symbol)? as usize]))
    }

    /// Whether a result is written `Never`, which is no type anywhere else.
    fn is_never(&mut self, id: ast::TypeId) -> bool {
        let ast = self.ast();
        matches!(&ast[id].kind, ast::TypeKind::Path(ast::Path { segments, arguments, .. })
            if matches!(segments[..], [name] if arguments.is_empty()
                && &**self.names.text(name.symbol) == "Never"
                && self.type_variable(name.symbol).is_none()
                && self.lookup(name, Namespace::Types).is_none()))
    }

    /// The type arguments that an interface's methods inherit.
    pub fn interface_arguments(&self, interface: Ty, receiver: Ty) -> Vec<Ty> {
        std::iter::once(receiver).chain(self.terms.pool.kind(interface).children()).collect()
    }
}
