//! Hints for unknown names: Zyn's spelling of what other languages have, or else the nearest name.

use std::rc::Rc;

use zyn_syntax::Symbol;
use zyn_types::{AdtKind, TyKind};

use crate::body::NO_VALUE;
use crate::checker::{Checker, listed};
use crate::declarations::{Item, ScopeId};
use crate::foreign;
use crate::terms::{Head, Term};

/// A search costs as much as there are names, so a file full of errors gets only this many.
const SEARCHES: u32 = 50;

fn did_you_mean(name: String) -> String {
    format!("Did you mean `{name}`?")
}

impl Checker<'_> {
    pub fn may_suggest(&self) -> bool {
        self.suggestions_made < SEARCHES
    }

    /// Counts a search, if there may be one more.
    pub fn start_search(&mut self) -> bool {
        let may_suggest = self.may_suggest();
        self.suggestions_made += u32::from(may_suggest);
        may_suggest
    }

    pub fn nearest<'n>(
        &mut self,
        name: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        self.start_search().then(|| zyn_source::nearest(name, candidates).map(str::to_owned))?
    }

    /// Part of a search that has been started.
    pub fn nearest_symbol(&self, name: &str, candidates: impl IntoIterator<Item = Symbol>) -> Option<String> {
        let texts = candidates.into_iter().map(|symbol| &**self.names.text(symbol));
        zyn_source::nearest(name, texts).map(str::to_owned)
    }

    /// The user's names in scope.
    fn own_names(&self, with_values: bool) -> Vec<Symbol> {
        let mut names = self.context.generics.names.clone();
        let scopes =
            std::iter::successors(Some(self.context.home.scope), |scope| self.scopes[scope.index()].parent);
        for scope in scopes.map(|scope| &self.scopes[scope.index()]) {
            names
                .extend(scope.items.iter().filter(|it| with_values || !it.1.item.is_value()).map(|it| *it.0));
            names.extend(scope.globals.keys().filter(|_| with_values));
        }
        names
    }

    fn nearest_standard(&mut self, name: &str, with_values: bool) -> Option<String> {
        let keys = self.library.keys();
        let keyed =
            keys.iter().filter_map(|key| key.split_once(':')).filter(|it| with_values || it.0 == "type");
        let loaded = self.scopes[0].items.iter().map(|(&name, entry)| (name, entry.item));
        let known = self.prelude.iter().map(|(&name, &item)| (name, item)).chain(loaded);
        let known: Vec<_> =
            known.filter(|it| with_values || !it.1.is_value()).map(|it| self.text(it.0)).collect();
        let nearest =
            zyn_source::nearest(name, keyed.map(|it| it.1).chain(known.iter().map(|text| &**text)))?;
        let symbol = self.names.intern(nearest);
        let is_visible =
            self.prelude.contains_key(&symbol) || self.library_entry(symbol).is_none_or(|entry| entry.is_pub);
        is_visible.then(|| nearest.to_owned())
    }

    pub fn suggest_type(&mut self, name: &str) -> Option<String> {
        if let Some(hint) = foreign::type_name(name) {
            return Some(hint.to_owned());
        }
        if name.len() == 1 && name.starts_with(char::is_uppercase) {
            return Some(format!(
                "A type parameter is declared first: `def f<{name}>(...)`, `impl<{name}> Stack<{name}>`."
            ));
        }
        let own = self.start_search().then(|| self.own_names(false))?;
        self.nearest_symbol(name, own).or_else(|| self.nearest_standard(name, false)).map(did_you_mean)
    }

    pub fn suggest_name(&mut self, name: Symbol, locals: &[Symbol]) -> Option<String> {
        let (text, may_search) = (self.text(name), self.start_search());
        if let Some(hint) = may_search.then(|| self.qualify(name)).flatten() {
            return Some(hint);
        }
        if let Some(hint) = foreign::name(&text) {
            return Some(hint.to_owned());
        }
        let own = may_search.then(|| self.own_names(true))?;
        let nearest = self.nearest_symbol(&text, own.into_iter().chain(locals.iter().copied()));
        nearest.or_else(|| self.nearest_standard(&text, true)).map(did_you_mean)
    }

    /// The hint for a name that lacks its `self.`, its enum or its module.
    fn qualify(&mut self, name: Symbol) -> Option<String> {
        let text = self.text(name);
        if let Some(head) = self.context.generics.self_type.map(|ty| self.terms.head(ty.into())) {
            let is_field = matches!(head, Head::Adt(id)
                if self.terms.pool.adt(id).kind != AdtKind::Enum && self.adts[id.index()].members.contains_key(&name));
            let method = self.methods.get(&(head, name)).and_then(|list| list.first()).map(|it| it.function);
            if is_field || method.is_some() {
                let is_static =
                    !is_field && method.is_some_and(|method| !self.signature(method).has_receiver);
                return Some(did_you_mean(format!("{}.{text}", if is_static { "Self" } else { "self" })));
            }
        }
        let mut enums = self.adts.iter().zip(&self.terms.pool.adts).filter(|it| it.1.kind == AdtKind::Enum);
        if let Some((_, adt)) = enums.find(|(decl, _)| decl.members.contains_key(&name)) {
            return Some(format!("Outside a pattern, a variant needs its enum: `{}.{text}`.", adt.name));
        }
        let imports = self.scopes[self.module_scope().index()].items.iter().filter(|(_, entry)| {
            matches!(entry.item, Item::Module(module) if self.public_names(module).any(|public| public == name))
        });
        imports.map(|(&module, _)| format!("{}.{text}", self.text(module))).min().map(did_you_mean)
    }

    fn public_names(&self, module: ScopeId) -> impl Iterator<Item = Symbol> {
        let scope = &self.scopes[module.index()];
        let globals =
            scope.globals.iter().filter(|(_, ids)| ids.iter().any(|id| self.globals[id.index()].is_pub));
        scope.items.iter().filter(|it| it.1.is_pub).map(|it| *it.0).chain(globals.map(|it| *it.0))
    }

    pub fn suggest_module_member(&mut self, module: ScopeId, name: &str) -> Option<String> {
        let names: Vec<Symbol> = self.start_search().then(|| self.public_names(module).collect())?;
        if let Some(hint) = foreign::name(name).filter(|_| self.scopes[module.index()].is_library) {
            return Some(hint.to_owned());
        }
        let mut texts: Vec<Rc<str>> = names.iter().map(|&name| self.text(name)).collect();
        texts.sort();
        let all = (!texts.is_empty()).then(|| format!("It has {}.", listed(&texts)));
        self.nearest_symbol(name, names).map(did_you_mean).or(all)
    }

    fn method_names(&mut self, head: Head) -> Vec<Symbol> {
        self.load_methods(head, None);
        let own = self.methods.iter().filter(|(key, _)| key.0 == head);
        let own = own.filter(|(_, list)| list.iter().any(|it| self.functions[it.function.index()].is_pub));
        let mut names: Vec<Symbol> = own.map(|(key, _)| key.1).collect();
        let bounds = self.context.generics.bounds.iter().filter(|bound| head == Head::Leaf(bound.param));
        let interfaces: Vec<Head> =
            bounds.map(|bound| self.terms.head(bound.interface.into())).chain([head]).collect();
        for interface in interfaces {
            if let Head::Interface(id) = interface {
                names.extend(self.interfaces[id.index()].positions.keys());
            }
        }
        names.push(self.names.intern("to_str"));
        names
    }

    pub fn has_method(&mut self, head: Head, name: &str) -> bool {
        self.load_methods(head, None);
        let methods = self.names.find(name).and_then(|name| self.methods.get(&(head, name)));
        methods.is_some_and(|list| list.iter().any(|it| self.functions[it.function.index()].is_pub))
    }

    /// The hint for a field, or with `is_call` a method or variant, that a type lacks.
    pub fn suggest_member(&mut self, term: Term, name: Symbol, is_call: bool) -> Option<String> {
        let (text, head) = (self.text(name), self.terms.head(term));
        let methods = self.start_search().then(|| self.method_names(head))?;
        let has =
            |checker: &Self, name: &str| checker.names.find(name).is_some_and(|name| methods.contains(&name));
        if methods.contains(&name) {
            return Some(format!("`{text}` is a method: `.{text}()`."));
        }
        if let Some(spelling) = foreign::method(&text).iter().find(|spelling| has(self, spelling)) {
            return Some(format!("Zyn spells it `.{spelling}()`."));
        }
        if let Some(hint) = self.explain_absence(term, head, name, is_call) {
            return Some(hint);
        }
        let mut members = Vec::new();
        if let Head::Adt(id) = head {
            let decl = &self.adts[id.index()];
            let is_visible =
                |position: u32| decl.fields.get(position as usize).is_none_or(|field| field.is_pub);
            members.extend(decl.members.iter().filter(|it| is_visible(*it.1)).map(|(&name, &at)| (at, name)));
            members.sort_unstable();
        }
        let candidates = members.iter().map(|member| member.1).chain(methods.iter().copied());
        self.nearest_symbol(&text, candidates).map(did_you_mean).or_else(|| {
            let names: Vec<_> = members.iter().map(|member| self.text(member.1)).collect();
            let is_enum = matches!(head, Head::Adt(id) if self.terms.pool.adt(id).kind == AdtKind::Enum);
            match (is_enum, is_call) {
                (true, true) if self.is_capitalised(name) => {
                    Some(format!("Its variants are {}.", listed(&names)))
                }
                (true, false) => Some("An enum is taken apart with `match`.".to_owned()),
                (false, true) if members.iter().any(|member| member.1 == name) => {
                    Some(format!("`{text}` is a field, which each value has its own of."))
                }
                (false, true) if &*text == "new" && !names.is_empty() => {
                    Some("A struct has only the functions that its `impl` writes. Use a literal: `Point { x: 1 }`.".to_owned())
                }
                (false, false) if !names.is_empty() => Some(format!("It has {}.", listed(&names))),
                _ => None,
            }
        })
    }

    fn explain_absence(&mut self, term: Term, head: Head, name: Symbol, is_call: bool) -> Option<String> {
        let has_member = |checker: &mut Self, head: Head| {
            checker.method_names(head).contains(&name)
                || matches!(head, Head::Adt(id) if checker.adts[id.index()].members.contains_key(&name))
        };
        let owner = self.head_name(head).filter(|_| self.is_library_type(head)).unwrap_or_default();
        if let Some(idiom) = foreign::idiom(&owner, &self.text(name)) {
            return Some(idiom.to_owned());
        }
        let is_fallible = self.is_fallible(term);
        let inner = self.terms.argument(term, 0).filter(|_| is_fallible).map(|inner| self.terms.head(inner));
        let hint = match head {
            _ if term == Term::UNIT => NO_VALUE,
            Head::Map if !is_call => "The value of a key is `map[\"key\"]`. Named fields need a struct.",
            Head::Interface(_) if !is_call => "Of an interface, only its methods are known.",
            _ if inner.is_some_and(|inner| has_member(self, inner)) => {
                "The value inside has it. Get that out first, with `?`, `?? default`, `.unwrap()` or `match`."
            }
            _ if self.is_known(term, self.known.stream) && has_member(self, Head::Array) => {
                "An array has it, and `.collect()` makes one of a stream."
            }
            _ if self.has_method(head, "items") && has_member(self, Head::Array) => {
                "An array has it, and `.items()` gives the content as one."
            }
            _ if term == Term::STR && has_member(self, Head::Leaf(zyn_types::Ty::CHAR)) => {
                "A `char` has it. For a whole string, write `text.chars().all(|c| ...)`."
            }
            _ if term == Term::INT && has_member(self, Head::Leaf(zyn_types::Ty::FLOAT)) => {
                "`f64` has it. Convert first: `(n as f64)`."
            }
            _ if matches!(head, Head::Leaf(ty) if matches!(self.terms.pool.kind(ty), TyKind::Param(_))) => {
                let position = self.interfaces.iter().position(|it| it.positions.contains_key(&name))?;
                let interface = self.terms.pool.interface_names[position].clone();
                return Some(format!("Add the bound `{}: {interface}`.", self.describe(term)));
            }
            _ => return None,
        };
        Some(hint.to_owned())
    }
}
