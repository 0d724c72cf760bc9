//! Registers `impl` blocks, and holds each against its interface.

use std::rc::Rc;

use zyn_source::{Diagnostic, Span};
use zyn_syntax::{Symbol, ast};
use zyn_types::{AdtKind, Builtin, FunctionId, InterfaceId, Param, Ty, TyKind};

use crate::bounds::is_native;
use crate::checker::{Checker, listed};
use crate::declarations::{Bound, Candidate, Generics, ImplDecl, ImplId, Owner};
use crate::terms::{Head, Term};

impl Checker<'_> {
    pub fn declare_impl(&mut self, written: &ast::Impl) {
        let (ast, home) = (self.ast(), self.context.home);
        let span = ast[written.target].span;
        let span = written.interface.map_or(span, |interface| ast[interface].span.to(span));
        let generics = self.extend_generics(&self.no_generics.clone(), &written.generics);
        let target = self.within(home, generics.clone(), |checker| checker.declared_type(written.target));
        let generics = Rc::new(Generics { self_type: Some(target), ..Generics::clone(&generics) });
        self.within(home, generics.clone(), |checker| {
            let interface = written.interface.map(|interface| checker.interface_reference(interface));
            let (id, is_library) = (ImplId::from_index(checker.impls.len()), checker.context.is_library);
            checker.impls.push(ImplDecl {
                generics,
                target,
                interface,
                span,
                is_library,
                methods: Vec::new(),
            });
            checker.check_constrained(id, &written.generics);
            let methods: Vec<_> =
                written.methods.iter().map(|&m| checker.add_written(m, Owner::Impl(id))).collect();
            let is_repeat = interface.is_some_and(|interface| !checker.implement(id, interface, &methods));
            for function in methods {
                if interface.is_some() {
                    checker.functions[function.index()].is_pub = true;
                } else if checker.is_destructor(id, function) {
                    continue;
                }
                if !is_repeat {
                    checker.add_method(Candidate { owner: id, function });
                }
            }
        });
    }

    /// The key under which the `impl`s for a type are listed.
    fn impl_head(&mut self, id: ImplId) -> Head {
        let target = self.impls[id.index()].target;
        match self.terms.pool.kind(target) {
            TyKind::Param(_) => Head::Variable,
            _ => self.terms.head(target.into()),
        }
    }

    fn check_constrained(&mut self, id: ImplId, written: &[ast::Generic]) {
        let ImplDecl { target, interface, .. } = self.impls[id.index()];
        if written.is_empty() || target == Ty::UNKNOWN || interface == Some(Ty::UNKNOWN) {
            return;
        }
        let used = self.params_in([target].into_iter().chain(interface));
        for (_, generic) in (0..).zip(written).filter(|(position, _)| !used.contains(position)) {
            let title = format!("nothing decides the type parameter `{}`", self.text(generic.name.symbol));
            let hint = "Declare it on the methods that use it.".to_owned();
            self.error_with_hint(title, generic.name.span, "the head of this `impl` does not use it", hint);
        }
    }

    /// Whether some type could be served by both.
    fn overlap(&mut self, first: ImplId, second: ImplId) -> bool {
        let targets = [first, second].map(|id| self.impls[id.index()].target);
        let interfaces = [first, second].map(|id| self.impls[id.index()].interface.unwrap_or(Ty::UNIT));
        let differ =
            |pair: [Ty; 2]| pair[0] != pair[1] && !pair.iter().any(|&ty| self.terms.pool.is_generic(ty));
        if differ(targets) || differ(interfaces) {
            return false;
        }
        self.terms.briefly(|terms| {
            let [first, second] = [first, second].map(|id| {
                let ImplDecl { target, interface, ref generics, .. } = self.impls[id.index()];
                let arguments = terms.fresh_list(generics.names.len());
                let parts =
                    [target, interface.unwrap_or(Ty::UNIT)].map(|ty| terms.instantiate(ty, &arguments));
                terms.apply(Head::Tuple, &parts)
            });
            first != Term::UNKNOWN && second != Term::UNKNOWN && terms.could_unify(first, second)
        })
    }

    fn add_method(&mut self, method: Candidate) {
        let (name, span) =
            (self.functions[method.function.index()].name, self.functions[method.function.index()].span);
        let key = (self.impl_head(method.owner), name);
        if !self.context.is_library {
            for other in self.methods.get(&key).cloned().unwrap_or_default() {
                let [first, second] = [other.owner, method.owner].map(|id| &self.impls[id.index()]);
                let are_rivals =
                    other.owner == method.owner || first.interface.or(second.interface).is_none();
                if are_rivals && !first.is_library && self.overlap(other.owner, method.owner) {
                    if self.is_replaceable(other.owner) {
                        self.methods.entry(key).or_default().retain(|known| known.function != other.function);
                        continue;
                    }
                    return self.defined_twice(
                        "method",
                        name,
                        span,
                        self.functions[other.function.index()].span,
                    );
                }
            }
        }
        let namesakes = self.methods.entry(key).or_default();
        namesakes.push(method);
        if self.context.is_library && namesakes.len() > 1 {
            self.check_library_rivals(key, method);
        }
    }

    /// One plugin must not take the place of another's method.
    fn check_library_rivals(&mut self, key: (Head, Symbol), method: Candidate) {
        for other in self.methods[&key].clone() {
            let [first, second] = [other.owner, method.owner].map(|id| &self.impls[id.index()]);
            let are_rivals = first.is_library && first.interface.or(second.interface).is_none();
            if are_rivals && other.function != method.function && self.overlap(other.owner, method.owner) {
                let [first, second] = [other, method].map(|it| self.functions[it.function.index()].span);
                return self.defined_twice("method", key.1, second, first);
            }
        }
    }

    /// Registers `function` as a destructor if it is named like one.
    fn is_destructor(&mut self, id: ImplId, function: FunctionId) -> bool {
        let (name, span) = (self.functions[function.index()].name, self.functions[function.index()].span);
        let target = self.impls[id.index()].target;
        if &**self.names.text(name) != "drop" || target == Ty::UNKNOWN {
            return false;
        }
        let adt = match self.impl_head(id) {
            Head::Adt(adt) if self.terms.pool.adt(adt).kind == AdtKind::Reference => adt,
            _ => {
                let label =
                    format!("`{}` is a value type, whose copies have no single end", self.describe(target));
                let hint = "Put `@reference` before the struct, or give the method another name.".to_owned();
                self.error_with_hint("only a `@reference` struct can have `drop`", span, label, hint);
                return false;
            }
        };
        let signature = self.signature(function);
        let is_plain = signature.has_receiver
            && matches!(signature.params[..], [Param { is_mut: false, is_own: false, .. }])
            && signature.generics.names.len() == signature.inherited
            && signature.result == Some(Ty::UNIT);
        if !is_plain && !signature.is_broken {
            self.error(
                "a destructor must be `def drop(self)`",
                span,
                "it can take nothing else, and give nothing",
            );
        }
        if let Some(&(other, first)) = self.adts[adt.index()].destructors.first()
            && self.overlap(other, id)
        {
            self.defined_twice("method", name, span, self.functions[first.index()].span);
        }
        self.adts[adt.index()].destructors.push((id, function));
        self.has_destructors = true;
        true
    }

    /// Registers an `impl` of an interface, unless the type has that interface already.
    fn implement(&mut self, id: ImplId, interface: Ty, methods: &[FunctionId]) -> bool {
        let Head::Interface(declared) = self.terms.head(interface.into()) else { return true };
        let key = (declared, self.impl_head(id));
        if !self.context.is_library && !self.is_first_impl(id, interface, key) {
            return false;
        }
        self.implementations.entry(key).or_default().push(id);
        self.proven.clear();
        let required = self.interfaces[declared.index()].methods.clone();
        let mut written = vec![None; required.len()];
        let mut strangers = Vec::new();
        for &function in methods {
            match self.interfaces[declared.index()].positions.get(&self.functions[function.index()].name) {
                Some(&position) => {
                    written[position as usize] = Some(function);
                    if !self.context.is_library || self.is_thorough {
                        self.check_conformance(id, interface, function, required[position as usize]);
                    }
                }
                None => strangers.push(function),
            }
        }
        let mut missing = Vec::new();
        for (&function, _) in required.iter().zip(&written).filter(|(_, written)| written.is_none()) {
            if self.syntax_of(function).is_none_or(|(ast, method)| ast[method].body.is_none()) {
                missing.push(function);
            }
            self.methods
                .entry((key.1, self.functions[function.index()].name))
                .or_default()
                .push(Candidate { owner: id, function });
        }
        self.impls[id.index()].methods = written;
        self.report_differences(id, interface, &strangers, missing);
        true
    }

    fn is_first_impl(&mut self, id: ImplId, interface: Ty, key: (InterfaceId, Head)) -> bool {
        let ImplDecl { target, span, .. } = self.impls[id.index()];
        let builtin = self.interfaces[key.0.index()].builtin;
        if builtin.is_some() && key.1 == Head::Variable {
            let title =
                format!("`{}` cannot be implemented for every type at once", self.describe(interface));
            self.error(title, span, "name a struct or an enum here");
            return false;
        }
        if self.is_library_type(Head::Interface(key.0)) {
            self.load_impls(key.1);
        }
        let earlier = self.implementations.get(&key).cloned().unwrap_or_default();
        let earlier = earlier.into_iter().find(|&other| self.overlap(other, id));
        if let Some(earlier) = earlier.filter(|&earlier| self.is_replaceable(earlier)) {
            self.remove_impl(earlier);
            return true;
        }
        let has_fixed_text = matches!(key.1, Head::Tuple | Head::Function | Head::Interface(_));
        let is_native = target != Ty::UNKNOWN
            && builtin.is_some_and(|builtin| {
                is_native(target, builtin) || builtin == Builtin::Show && has_fixed_text
            });
        if earlier.is_none() && !is_native {
            return true;
        }
        let title = format!("`{}` already implements `{}`", self.describe(target), self.describe(interface));
        self.report(match earlier.filter(|other| !self.impls[other.index()].is_library) {
            Some(other) => Diagnostic::error(title, span, "again here")
                .label(self.impls[other.index()].span, "first here"),
            None => Diagnostic::error(title, span, "that is built in")
                .hint("Wrap it in a struct, which can have its own."),
        });
        false
    }

    fn report_differences(
        &mut self,
        id: ImplId,
        interface: Ty,
        strangers: &[FunctionId],
        mut missing: Vec<FunctionId>,
    ) {
        let name_of =
            |checker: &Self, function: FunctionId| checker.text(checker.functions[function.index()].name);
        for &function in strangers {
            if self.functions[function.index()].name == Symbol::MISSING {
                return;
            }
            let name = name_of(self, function);
            let names: Vec<_> = missing.iter().map(|&other| name_of(self, other)).collect();
            let only = (strangers.len() == 1 && names.len() == 1).then(|| names[0].to_string());
            let meant = self.nearest(&name, names.iter().map(|name| &**name)).or(only);
            // A misspelt method is one mistake, and not also a missing one.
            missing.retain(|&other| Some(&*name_of(self, other)) != meant.as_deref());
            let hint = match meant {
                Some(meant) => format!("Did you mean `{meant}`?"),
                None => "Other methods go in an `impl` without an interface.".to_owned(),
            };
            let title = format!("`{name}` is not a method of `{}`", self.describe(interface));
            self.error_with_hint(title, self.functions[function.index()].span, "not in the interface", hint);
        }
        if let Some(&first) = missing.first() {
            let ImplDecl { target, span, .. } = self.impls[id.index()];
            let names: Vec<_> = missing.iter().map(|&function| name_of(self, function)).collect();
            let title = format!("this `impl` of `{}` lacks {}", self.describe(interface), listed(&names));
            let arguments = self.interface_arguments(interface, target);
            let hint = format!("Add `{}`.", self.spell_method(first, &arguments));
            self.error_with_hint(title, span, "every method without a default must be written", hint);
        }
    }

    fn check_conformance(&mut self, id: ImplId, interface: Ty, function: FunctionId, required: FunctionId) {
        let (given, wanted) = (self.signature(function), self.signature(required));
        let target = self.impls[id.index()].target;
        if given.is_broken || wanted.is_broken || target == Ty::UNKNOWN {
            return;
        }
        let own = given.inherited..given.generics.names.len();
        let mut arguments = self.interface_arguments(interface, target);
        arguments.extend(self.params(own.clone()));
        let pool = &mut self.terms.pool;
        let mut agree = |given: Ty, wanted: Ty| {
            let wanted = pool.substitute(wanted, &arguments);
            given == wanted || given == Ty::UNKNOWN || wanted == Ty::UNKNOWN
        };
        let inherited_bounds = self.impls[id.index()].generics.bounds.len();
        let conforms = own.len() == wanted.generics.names.len() - wanted.inherited
            && given.has_receiver == wanted.has_receiver
            && given.params.len() == wanted.params.len()
            && given
                .params
                .iter()
                .zip(&wanted.params)
                .all(|(a, b)| (a.is_mut, a.is_own) == (b.is_mut, b.is_own) && agree(a.ty, b.ty))
            && given.result.zip(wanted.result).is_none_or(|(given, wanted)| agree(given, wanted))
            && given.generics.bounds[inherited_bounds..].iter().all(|&Bound { param, interface }| {
                wanted.generics.bounds.iter().any(|b| agree(param, b.param) && agree(interface, b.interface))
            });
        if !conforms {
            let outer = std::mem::replace(&mut self.context.generics, given.generics.clone());
            let label = format!("expected `{}`", self.spell_method(required, &arguments));
            self.context.generics = outer;
            self.mismatched_method(function, required, interface, label);
        }
    }

    fn mismatched_method(
        &mut self,
        function: FunctionId,
        required: FunctionId,
        interface: Ty,
        label: String,
    ) {
        let span_of = |function: FunctionId| -> Span { self.functions[function.index()].span };
        let (span, declared) = (span_of(function), span_of(required));
        let name = self.text(self.functions[function.index()].name);
        let title = format!("`{name}` does not match its declaration in `{}`", self.describe(interface));
        let error = Diagnostic::error(title, span, label);
        let is_library = self.is_library(self.functions[required.index()].home);
        self.report(if is_library { error } else { error.label(declared, "declared here") });
    }

    /// The head of a method, as an `impl` with these type arguments must write it.
    fn spell_method(&mut self, id: FunctionId, arguments: &[Ty]) -> String {
        let (signature, name) = (self.signature(id), self.text(self.functions[id.index()].name));
        let Some((ast, written)) = self.syntax_of(id) else { return name.to_string() };
        let spell = |checker: &mut Self, ty: Ty| {
            let ty = checker.terms.pool.substitute(ty, arguments);
            checker.describe(ty)
        };
        let mut params = Vec::new();
        for (position, param) in signature.params.iter().enumerate() {
            let mark = if param.is_mut {
                "mut "
            } else if param.is_own {
                "own "
            } else {
                ""
            };
            params.push(match position.checked_sub(usize::from(signature.has_receiver)) {
                Some(at) => {
                    format!(
                        "{mark}{}: {}",
                        self.text(ast[written].params[at].name.symbol),
                        spell(self, param.ty)
                    )
                }
                None => format!("{mark}self"),
            });
        }
        let generics: Vec<_> = (ast[written].generics.iter())
            .filter_map(|g| {
                self.quote(g.bounds.last().map_or(g.name.span, |&last| g.name.span.to(ast[last].span)))
            })
            .collect();
        let generics = if generics.is_empty() { String::new() } else { format!("<{}>", generics.join(", ")) };
        let result =
            signature.result.filter(|&ty| ty != Ty::UNIT).map(|ty| format!(" -> {}", spell(self, ty)));
        format!("def {name}{generics}({}){}", params.join(", "), result.unwrap_or_default())
    }
}
