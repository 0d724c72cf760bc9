//! Turns written types into terms.

use std::rc::Rc;

use hashbrown::HashSet;
use zyn_source::{Diagnostic, Span, deeper};
use zyn_syntax::Symbol;
use zyn_syntax::ast::{self, ItemKind, TypeKind};
use zyn_types::{Builtin, FunctionId, InterfaceId, Ty, TyKind};

use crate::checker::{Checker, counted};
use crate::declarations::{AliasId, Bound, Generics, Item};
use crate::scopes::Namespace;
use crate::terms::{Head, Term, TermList};

/// A written type that can be judged only once the `impl`s around it are known.
pub struct Mention {
    ty: Ty,
    span: Span,
}

impl Checker<'_> {
    /// A type in a declaration, where nothing is inferred.
    pub fn declared_type(&mut self, id: ast::TypeId) -> Ty {
        let term = self.annotation(id);
        self.terms.ground(term).unwrap_or(Ty::UNKNOWN)
    }

    pub fn annotation(&mut self, id: ast::TypeId) -> Term {
        let ast = self.ast();
        let span = ast[id].span;
        let term = deeper(|| match &ast[id].kind {
            TypeKind::Path(path) => {
                let term = self.type_path(&path.segments, &path.arguments, span, false);
                self.mention(term, span);
                term
            }
            TypeKind::Tuple(parts) => {
                let parts = self.annotations(parts);
                self.terms.apply(Head::Tuple, &parts)
            }
            TypeKind::Function { params, result } => {
                let mut parts = self.annotations(params);
                parts.push(result.map_or(Term::UNIT, |result| self.annotation(result)));
                self.terms.apply(Head::Function, &parts)
            }
            &TypeKind::FixedArray { element, len } => {
                if !self.context.in_body {
                    self.check_declared_length(len);
                }
                let element = self.annotation(element);
                self.terms.apply(Head::Array, &[element])
            }
            TypeKind::Infer if self.context.in_body => self.terms.fresh(),
            TypeKind::Infer => {
                self.error(
                    "a declaration must state its types",
                    span,
                    "`_` is inferred only inside a function",
                );
                Term::UNKNOWN
            }
            TypeKind::Error => Term::UNKNOWN,
        });
        self.check_depth(span);
        term
    }

    /// The `N` of a parameter or a field tells the reader the length, and binds no caller.
    fn check_declared_length(&mut self, len: ast::ExprId) {
        let ast = self.ast();
        let is_length = match ast[len].kind {
            ast::ExprKind::Literal(ref literal) => matches!(literal, ast::Literal::Int(0..)),
            ast::ExprKind::Name { name, .. } => self.lookup(name, Namespace::LaterValues).is_some(),
            _ => true,
        };
        if !is_length {
            self.error(
                "this is not a length",
                ast[len].span,
                "expected a whole number, or a global `let` that is one",
            );
        }
    }

    pub fn annotations(&mut self, ids: &[ast::TypeId]) -> TermList {
        ids.iter().map(|&id| self.annotation(id)).collect()
    }

    /// `Self`, or a type parameter.
    pub fn type_variable(&mut self, name: Symbol) -> Option<Ty> {
        if name == Symbol::SELF_TYPE {
            return self.context.generics.self_type;
        }
        let position = self.context.generics.names.iter().rposition(|&param| param == name)?;
        Some(self.param(position))
    }

    /// The type that a path names. With `may_omit`, absent type arguments are inferred.
    pub fn type_path(
        &mut self,
        path: &[ast::Name],
        arguments: &[ast::TypeId],
        span: Span,
        may_omit: bool,
    ) -> Term {
        let Some((&first, rest)) = path.split_first() else { return Term::UNKNOWN };
        let found = self.type_variable(first.symbol).map(Item::Primitive);
        let Some(mut item) = found.or_else(|| self.lookup(first, Namespace::Types)) else {
            self.unknown_type(first);
            return Term::UNKNOWN;
        };
        let mut last = first;
        for &name in rest {
            item = match item {
                Item::Module(module) => self.module_member(module, name),
                Item::Broken => Item::Broken,
                _ => {
                    let title = format!("`{}` is not a type", self.text(name.symbol));
                    let owner = self.text(last.symbol);
                    let hint = matches!(item, Item::Adt(id) if self.variant_named(Head::Adt(id), name.symbol).is_some())
                        .then(|| format!("It is a variant, whose type is `{owner}`."));
                    self.error_with_hint(title, span, format!("`{owner}` is not a module"), hint);
                    Item::Broken
                }
            };
            last = name;
        }
        self.item_type(item, last.symbol, arguments, span, may_omit)
    }

    pub fn item_type(
        &mut self,
        item: Item,
        name: Symbol,
        written: &[ast::TypeId],
        span: Span,
        may_omit: bool,
    ) -> Term {
        let mut arguments = self.annotations(written);
        let (head, arity) = match item {
            Item::Primitive(ty) => (Head::Leaf(ty), 0),
            Item::Array => (Head::Array, 1),
            Item::Map => (Head::Map, 2),
            Item::Adt(id) => (Head::Adt(id), self.adts[id.index()].arity),
            Item::Interface(id) => (Head::Interface(id), self.interfaces[id.index()].arity),
            Item::Alias(id) => (Head::Variable, self.aliases[id.index()].arity),
            Item::Broken => return Term::UNKNOWN,
            _ => {
                let label = if item.is_value() { "this is a value" } else { "this is a module" };
                self.error(format!("`{}` is not a type", self.text(name)), span, label);
                return Term::UNKNOWN;
            }
        };
        if arguments.is_empty() && may_omit {
            arguments = self.terms.fresh_list(arity);
        } else if arguments.len() != arity {
            self.wrong_type_arguments(name, arity, arguments.len(), span);
            return Term::UNKNOWN;
        }
        let Item::Alias(id) = item else { return self.terms.apply(head, &arguments) };
        let ty = self.alias_type(id);
        self.terms.instantiate(ty, &arguments)
    }

    pub fn wrong_type_arguments(&mut self, name: Symbol, wanted: usize, given: usize, span: Span) {
        let title = format!("`{}` takes {}", self.text(name), counted(wanted, "type argument"));
        let hint = match (&*self.text(name), given) {
            ("Result", 1) => {
                Some("The second is the type of the error, as in `Result<T, Error>`.".to_owned())
            }
            (name, 0) => Some(format!(
                "Write them in angle brackets, as in `{name}<{}>`.",
                vec!["i64"; wanted.min(8)].join(", ")
            )),
            _ => None,
        };
        self.error_with_hint(title, span, format!("given {given}"), hint);
    }

    fn unknown_type(&mut self, name: ast::Name) {
        let text = self.text(name.symbol);
        if name.symbol == Symbol::SELF_TYPE {
            self.error("`Self` means nothing here", name.span, "not inside an `impl` or an `interface`");
        } else if self.lookup(name, Namespace::LaterValues).is_some() {
            self.error(format!("`{text}` is not a type"), name.span, "this is a value");
        } else if self.is_newly_unknown(name) {
            let hint = self.suggest_type(&text);
            self.error_with_hint(format!("unknown type `{text}`"), name.span, "not declared", hint);
        }
    }

    pub fn alias_type(&mut self, id: AliasId) -> Ty {
        let alias = &self.aliases[id.index()];
        if let Some(ty) = alias.ty {
            return ty;
        }
        let (home, ast, is_resolving) = (alias.home, self.ast_of(alias.home), alias.is_resolving);
        let ItemKind::Alias(written) = &ast[alias.item].kind else { return Ty::UNKNOWN };
        self.aliases[id.index()].is_resolving = true;
        let ty = self.within(home, self.no_generics.clone(), |checker| {
            if is_resolving {
                let title = format!("the alias `{}` refers to itself", checker.text(written.name.symbol));
                let hint = "A recursive type must be a struct or an enum.".to_owned();
                checker.error_with_hint(title, written.name.span, "this cycle never ends", hint);
                return Ty::UNKNOWN;
            }
            checker.context.generics =
                checker.extend_generics(&checker.no_generics.clone(), &written.generics);
            checker.declared_type(written.ty)
        });
        self.aliases[id.index()].ty = Some(ty);
        ty
    }

    /// The type parameters of a declaration inside one that has `outer`.
    pub fn extend_generics(&mut self, outer: &Rc<Generics>, written: &[ast::Generic]) -> Rc<Generics> {
        if written.is_empty() {
            return outer.clone();
        }
        let mut generics = Generics::clone(outer);
        for ast::Generic { name, .. } in written {
            if generics.names.contains(&name.symbol) && name.symbol != Symbol::MISSING {
                let title = format!("the type parameter `{}` is defined twice", self.text(name.symbol));
                self.error(title, name.span, "this name is in use already");
            }
            generics.names.push(name.symbol);
        }
        self.within(self.context.home, Rc::new(generics.clone()), |checker| {
            for (position, generic) in (outer.names.len()..).zip(written) {
                let param = checker.param(position);
                for &bound in &generic.bounds {
                    generics.bounds.push(Bound { param, interface: checker.interface_reference(bound) });
                }
            }
        });
        Rc::new(generics)
    }

    /// An interface as a bound or in the head of an `impl`, where it need not be fit to be a type.
    pub fn interface_reference(&mut self, id: ast::TypeId) -> Ty {
        let ast = self.ast();
        let term = match &ast[id].kind {
            TypeKind::Path(path) => self.type_path(&path.segments, &path.arguments, path.span, false),
            _ => self.annotation(id),
        };
        if term != Term::UNKNOWN && !matches!(self.terms.head(term), Head::Interface(_)) {
            let title = format!("`{}` is not an interface", self.describe(term));
            self.error(title, ast[id].span, "an interface is needed here");
            return Ty::UNKNOWN;
        }
        self.terms.ground(term).unwrap_or(Ty::UNKNOWN)
    }

    fn mention(&mut self, term: Term, span: Span) {
        if !self.context.is_library
            && matches!(self.terms.head(term), Head::Interface(_) | Head::Adt(_))
            && let Some(ty) = self.terms.ground(term)
        {
            self.mentions.push(Mention { ty, span });
            if self.context.in_body {
                self.check_mentions(self.mentions.len() - 1);
            }
        }
    }

    pub fn check_mentions(&mut self, first: usize) {
        for Mention { ty, span } in self.mentions.split_off(first) {
            match self.terms.pool.kind(ty).clone() {
                TyKind::Interface(id, _) => self.check_usable_as_type(id, span),
                TyKind::Adt(id, arguments) if !self.terms.pool.is_generic(ty) => {
                    for bound in &self.adts[id.index()].generics.clone().bounds {
                        let subject = self.terms.pool.substitute(bound.param, &arguments);
                        let interface = self.terms.pool.substitute(bound.interface, &arguments);
                        let name = self.terms.pool.adt(id).name.clone();
                        self.demand(subject, interface, span, || format!("`{name}` needs it"));
                    }
                }
                _ => {}
            }
        }
    }

    fn check_usable_as_type(&mut self, id: InterfaceId, span: Span) {
        let name = self.terms.pool.interface_names[id.index()].clone();
        let obstacle = self.interfaces[id.index()].obstacle.unwrap_or_else(|| {
            let methods = self.interfaces[id.index()].methods.clone();
            methods.into_iter().find_map(|method| Some((method, self.dispatch_obstacle(method)?)))
        });
        self.interfaces[id.index()].obstacle = Some(obstacle);
        let title = format!("the interface `{name}` cannot be used as a type");
        let hint = format!("Take a type parameter with a bound instead: `<T: {name}>`.");
        if let Some((method, obstacle)) = obstacle {
            let label = format!("its method `{}` {obstacle}", self.text(self.functions[method.index()].name));
            self.report(Diagnostic::error(title, span, label).hint(hint));
        } else if self.interfaces[id.index()].builtin == Some(Builtin::Hash) {
            self.report(
                Diagnostic::error(title, span, "it includes `Eq`, which compares like with like").hint(hint),
            );
        }
    }

    /// Why a method cannot be called when only the interface is known.
    fn dispatch_obstacle(&mut self, method: FunctionId) -> Option<&'static str> {
        let signature = self.signature(method);
        if !signature.has_receiver {
            return Some("takes no `self`");
        }
        if signature.generics.names.len() > signature.inherited {
            return Some("has type parameters");
        }
        let others = signature.params[1..].iter().map(|param| param.ty).chain(signature.result);
        self.params_in(others).contains(&0).then_some("uses `Self` as a type")
    }

    pub fn params_in(&self, types: impl IntoIterator<Item = Ty>) -> Vec<u32> {
        let (mut pending, mut seen, mut params) = (Vec::from_iter(types), HashSet::new(), Vec::new());
        while let Some(ty) = pending.pop() {
            if self.terms.pool.is_generic(ty) && seen.insert(ty) {
                match self.terms.pool.kind(ty) {
                    &TyKind::Param(position) => params.push(position),
                    kind => pending.extend(kind.children()),
                }
            }
        }
        params
    }
}
