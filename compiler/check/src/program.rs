//! The entry points, and the answers to what the middle of the compiler asks.

use std::mem;
use std::rc::Rc;

use zyn_source::{Diagnostic, Sources, Span};
use zyn_types::{
    Builtin, Function, FunctionId, Global, GlobalId, Instance, InterfaceId, MethodSignature, Param, Program,
    Ty, TyKind, TypePool,
};

use crate::bounds::is_native;
use crate::checker::Checker;
use crate::declarations::{Owner, Source, State};
use crate::terms::Head;
use crate::{Files, Library};

/// A checked program. It may be compiled only if no diagnostic is an error.
pub struct Checked<'a>(pub(crate) Box<Checker<'a>>);

/// Checks the program that starts in the file `name`, whose text is given.
///
/// `lazy_arguments` are the calls, each with the position of an argument, that give a stream in place of an
/// array if that argument is a stream. Only a checked program shows which they are.
pub fn check<'a>(
    name: String,
    text: String,
    files: &'a dyn Files,
    library: &'a dyn Library,
    lazy_arguments: &[(Span, usize)],
) -> Checked<'a> {
    let mut checker = Box::new(Checker::new(library, false));
    checker.fetched = Some(Default::default());
    checker.check_program(name, text, files, lazy_arguments)
}

impl<'a> Checker<'a> {
    pub fn check_program(
        mut self: Box<Self>,
        name: String,
        text: String,
        files: &'a dyn Files,
        lazy_arguments: &[(Span, usize)],
    ) -> Checked<'a> {
        self.files = Some(files);
        self.lazy_arguments.extend(lazy_arguments);
        let file = self.parse(name, text.into(), false);
        self.load_core();
        self.check_module(file, String::new(), files);
        Checked(self)
    }
}

/// Checks every unit of a library, with every body.
pub fn check_library(library: &dyn Library) -> Checked<'_> {
    let mut checker = Box::new(Checker::new(library, true));
    checker.load_core();
    for key in library.keys() {
        checker.load(&key);
    }
    let mut next = 0;
    while next < checker.functions.len() {
        checker.finished(FunctionId::from_index(next));
        next += 1;
    }
    Checked(checker)
}

impl Checked<'_> {
    /// What has been found since the last call, syntax errors included, in source order. Library bodies
    /// are checked on demand, so ask again after compiling.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let mut diagnostics = mem::take(&mut self.0.diagnostics);
        self.0.leading_warnings = 0;
        diagnostics.sort_by_key(|diagnostic| (diagnostic.primary.span.file, diagnostic.primary.span.start));
        diagnostics.dedup();
        diagnostics
    }

    /// Whether it passes a stream to a function that is written to give an array.
    pub fn may_have_lazy_results(&self) -> bool {
        self.0.may_have_lazy_results
    }

    pub fn into_sources(self) -> Sources {
        self.0.sources
    }
}

impl Checker<'_> {
    fn finished(&mut self, id: FunctionId) -> Rc<Function> {
        loop {
            if let State::Done(function) = &self.functions[id.index()].state {
                return function.clone();
            }
            self.group.push(id);
            self.infer_group(self.globals.len());
        }
    }

    fn interface_method(&self, interface: Ty, method: u32) -> Option<FunctionId> {
        let TyKind::Interface(id, _) = self.terms.pool.kind(interface) else { return None };
        self.interfaces[id.index()].methods.get(method as usize).copied()
    }
}

impl Program for Checked<'_> {
    fn types(&mut self) -> &mut TypePool {
        &mut self.0.terms.pool
    }

    fn sources(&self) -> &Sources {
        &self.0.sources
    }

    fn top_level(&self) -> Vec<FunctionId> {
        self.0.top_level.clone()
    }

    fn main(&self) -> Option<FunctionId> {
        self.0.main
    }

    fn global_count(&self) -> usize {
        self.0.globals.len()
    }

    fn global(&self, id: GlobalId) -> Global {
        let global = &self.0.globals[id.index()];
        Global {
            name: self.0.text(global.name.symbol),
            ty: global.term.and_then(|term| term.pooled()).unwrap_or(Ty::UNKNOWN),
            is_shared: global.is_shared,
            home: global.home,
            is_mut: global.is_mut,
        }
    }

    fn function(&mut self, id: FunctionId) -> Rc<Function> {
        self.0.finished(id)
    }

    fn placement(&self) -> &zyn_types::placement::Placement {
        &self.0.heaps.placement
    }

    fn user_functions(&self) -> Vec<FunctionId> {
        let first = self.0.session.as_ref().map_or(0, |session| session.first_function);
        (first..self.0.functions.len())
            .map(FunctionId::from_index)
            .filter(|&id| !self.is_library_function(id))
            .collect()
    }

    fn tests(&self) -> Vec<FunctionId> {
        let main_file = self.0.top_level.last().map(|id| self.0.functions[id.index()].span.file);
        let is_test = |id: &FunctionId| {
            let function = &self.0.functions[id.index()];
            matches!(function.source, Source::Test(_)) && Some(function.span.file) == main_file
        };
        self.user_functions().into_iter().filter(is_test).collect()
    }

    fn public_functions(&mut self) -> Vec<FunctionId> {
        let main_file = self.0.top_level.last().map(|id| self.0.functions[id.index()].span.file);
        let mut functions = self.user_functions();
        functions.retain(|&id| {
            let function = &self.0.functions[id.index()];
            let entry = self.0.scopes[function.home.scope.index()].items.get(&function.name);
            matches!((function.source, function.owner), (Source::Written(_), Owner::Free))
                && entry.is_some_and(|entry| entry.is_pub)
                && Some(function.span.file) == main_file
                && self.0.signature(id).generics.names.is_empty()
        });
        functions
    }

    fn is_library_function(&self, id: FunctionId) -> bool {
        self.0.is_library(self.0.functions[id.index()].home)
    }

    fn builtin(&self, interface: InterfaceId) -> Option<Builtin> {
        self.0.interfaces[interface.index()].builtin
    }

    fn builtin_method(&mut self, builtin: Builtin, ty: Ty) -> Option<Instance> {
        if is_native(ty, builtin) {
            return None;
        }
        self.implementation(self.0.builtin_interface(builtin), 0, ty)
    }

    fn method_signature(&mut self, interface: Ty, method: u32, receiver: Ty) -> MethodSignature {
        let Some(id) = self.0.interface_method(interface, method) else {
            return MethodSignature { name: "".into(), params: Vec::new(), result: Ty::UNKNOWN };
        };
        let (signature, arguments) = (self.0.signature(id), self.0.interface_arguments(interface, receiver));
        let name = self.0.text(self.0.functions[id.index()].name);
        let mut fill = |ty| self.0.terms.pool.substitute(ty, &arguments);
        let params = signature.params.iter().map(|&param| Param { ty: fill(param.ty), ..param }).collect();
        MethodSignature { name, params, result: fill(signature.result.unwrap_or(Ty::UNIT)) }
    }

    fn implements(&mut self, interface: Ty, receiver: Ty) -> bool {
        self.0.obstacle(receiver, interface).is_none()
    }

    fn implementation(&mut self, interface: Ty, method: u32, receiver: Ty) -> Option<Instance> {
        let (id, arguments) = self.0.serving_impl(receiver, interface)?;
        Some(match *self.0.impls[id.index()].methods.get(method as usize)? {
            Some(function) => Instance { function, arguments: arguments.into() },
            None => Instance {
                function: self.0.interface_method(interface, method)?,
                arguments: self.0.interface_arguments(interface, receiver).into(),
            },
        })
    }

    fn has_weak(&self) -> bool {
        self.0.has_weak
    }

    fn has_destructors(&self) -> bool {
        self.0.has_destructors
    }

    fn destructor(&mut self, ty: Ty) -> Option<Instance> {
        let &TyKind::Adt(adt, _) = self.0.terms.pool.kind(ty) else { return None };
        self.0.adts[adt.index()].destructors.clone().into_iter().find_map(|(id, function)| {
            let arguments = self.0.fit(id, ty, None)?;
            self.0.bounds_hold(id, &arguments).then(|| Instance { function, arguments: arguments.into() })
        })
    }

    fn library_function(&mut self, name: &str) -> Option<FunctionId> {
        self.0.library_function(name)
    }

    fn library_method(&mut self, ty: Ty, name: &str) -> Option<Instance> {
        let checker = &mut *self.0;
        let head = checker.terms.head(ty.into());
        if head == Head::Tuple || !checker.is_library_type(head) {
            return None;
        }
        let name = checker.names.intern(name);
        checker.load_methods(head, Some(name));
        let candidates = checker.methods.get(&(head, name))?.iter().filter(|candidate| {
            checker.impls[candidate.owner.index()].is_library
                && checker.functions[candidate.function.index()].owner == Owner::Impl(candidate.owner)
        });
        let instances = candidates.filter_map(|candidate| {
            Some(Instance {
                function: candidate.function,
                arguments: checker.fit(candidate.owner, ty, None)?.into(),
            })
        });
        instances.min_by_key(|instance| instance.arguments.len())
    }
}
