//! Lists what can be named: in a scope, after a value's dot, and after a type's or a module's.
//!
//! Each list is sorted by name, and has only what a script may use.

use zyn_syntax::Symbol;
use zyn_types::{AdtKind, FunctionId, InterfaceId, Ty, TyKind};

use super::{Meaning, Named, Target};
use crate::Checked;
use crate::bounds::{is_derivable, is_native};
use crate::checker::Checker;
use crate::declarations::{BUILTINS, Candidate, Generics, Item, Owner, ScopeId};
use crate::terms::Head;

impl Checked<'_> {
    /// What the end of the main file sees, the library included.
    pub fn names_in_scope(&mut self) -> Vec<Named> {
        distinct(self.0.names_in(self.0.outermost_scope()))
    }

    /// The fields and methods of a value.
    pub fn members_of_value(&mut self, ty: Ty) -> Vec<Named> {
        distinct(self.0.value_members(ty, &Generics::default()))
    }

    /// What may follow a dot after a module, a type, a global or a field. A method is listed once for each
    /// `impl` that has it, as `sum` is for `Array<i64>` and for `Array<f64>`.
    pub fn members(&mut self, target: Target) -> Vec<Named> {
        let mut members = self.0.members(target.0);
        members.sort_by(|a, b| a.name.cmp(&b.name));
        members
    }

    /// What a path such as `area`, `os.args` or `Array.map` means at the end of the main file.
    pub fn find(&mut self, path: &str) -> Vec<Named> {
        let mut segments = path.split('.').map(str::trim);
        let first = segments.next().unwrap_or_default();
        let mut found: Vec<Named> =
            self.names_in_scope().into_iter().filter(|it| &*it.name == first).collect();
        for segment in segments {
            found = found.first().map(|owner| self.members(owner.target)).unwrap_or_default();
            found.retain(|member| &*member.name == segment);
        }
        found
    }
}

/// Keeps the first of each name.
pub(super) fn distinct(mut list: Vec<Named>) -> Vec<Named> {
    list.sort_by(|a, b| a.name.cmp(&b.name));
    list.dedup_by(|a, b| a.name == b.name);
    list
}

impl Checker<'_> {
    fn outermost_scope(&self) -> ScopeId {
        let main = self.top_level.last().map(|id| self.functions[id.index()].home.scope);
        self.session.as_ref().map(|session| session.scope).or(main).unwrap_or(ScopeId::LIBRARY)
    }

    fn named_item(&self, name: Symbol, item: Item) -> Named {
        self.named(self.text(name), Meaning::Item(item))
    }

    /// A name comes before those that it hides.
    pub(super) fn names_in(&mut self, innermost: ScopeId) -> Vec<Named> {
        let scopes = std::iter::successors(Some(innermost), |scope| self.scopes[scope.index()].parent);
        let own = scopes.filter(|&scope| scope != ScopeId::LIBRARY);
        let mut names: Vec<Named> = own.flat_map(|scope| self.scope_members(scope, false)).collect();
        names.extend(self.prelude.iter().map(|(&name, &item)| self.named_item(name, item)));
        let mut modules = Vec::new();
        for key in self.library.keys() {
            if let Some((scope, name)) = self.load(&key).zip(key.strip_prefix("module:")) {
                modules.push(self.named(name.into(), Meaning::Item(Item::Module(scope))));
            }
        }
        let added = self.plugins.modules.iter();
        modules.extend(
            added.map(|(name, &scope)| self.named((**name).into(), Meaning::Item(Item::Module(scope)))),
        );
        names.extend(self.scope_members(ScopeId::LIBRARY, true));
        names.extend(modules);
        names
    }

    pub(super) fn scope_members(&self, scope: ScopeId, only_public: bool) -> Vec<Named> {
        let scope = &self.scopes[scope.index()];
        let globals = scope.globals.iter().filter_map(|(&name, ids)| {
            let id = *ids.last()?;
            Some((name, Item::Global(id), self.globals[id.index()].is_pub))
        });
        let items = scope.items.iter().map(|(&name, entry)| (name, entry.item, entry.is_pub));
        let is_name =
            |name| self.names.text(name).starts_with(|first: char| first.is_alphabetic() || first == '_');
        (globals.chain(items))
            .filter(|&(name, item, is_pub)| (is_pub || !only_public) && item != Item::Broken && is_name(name))
            .map(|(name, item, _)| self.named_item(name, item))
            .collect()
    }

    pub(super) fn value_type(&self, meaning: Meaning) -> Option<Ty> {
        match meaning {
            Meaning::Item(Item::Global(id)) => self.globals[id.index()].term?.pooled(),
            Meaning::Field(id, position) => {
                Some(self.terms.pool.adt(id).variants.first()?.fields.get(position as usize)?.ty)
            }
            Meaning::TupleField(_, ty) => Some(ty),
            Meaning::Local(declared) => Some(self.index.as_ref()?.locals.get(&declared)?.ty),
            _ => None,
        }
    }

    fn members(&mut self, meaning: Meaning) -> Vec<Named> {
        if let Some(ty) = self.value_type(meaning) {
            return distinct(self.value_members(ty, &Generics::default()));
        }
        let head = match meaning {
            Meaning::Item(Item::Module(scope)) => return self.scope_members(scope, true),
            Meaning::Item(Item::Primitive(ty)) => Head::Leaf(ty),
            Meaning::Item(Item::Array) => Head::Array,
            Meaning::Item(Item::Map) => Head::Map,
            Meaning::Item(Item::Adt(id)) => Head::Adt(id),
            Meaning::Item(Item::Interface(id)) => Head::Interface(id),
            Meaning::Item(Item::Alias(id)) => {
                let ty = self.alias_type(id);
                self.terms.head(ty.into())
            }
            _ => return Vec::new(),
        };
        let mut members = self.fields(head);
        members.extend(self.type_members(head));
        members
    }

    /// Variants, constants, functions and methods.
    pub(super) fn type_members(&mut self, head: Head) -> Vec<Named> {
        let mut members = Vec::new();
        match head {
            Head::Adt(id) if self.terms.pool.adt(id).kind == AdtKind::Enum => {
                let variants = self.adts[id.index()].members.iter();
                members.extend(variants.map(|(&name, &at)| self.named_item(name, Item::Variant(id, at))));
            }
            Head::Interface(id) => members.extend(self.interface_methods(id)),
            Head::Map => members.push(self.named("entry".into(), Meaning::MapEntry)),
            _ => {}
        }
        members
            .extend(self.public_methods(head).into_iter().map(|method| self.named_function(method.function)));
        members
    }

    pub(super) fn fields(&self, head: Head) -> Vec<Named> {
        let Head::Adt(id) = head else { return Vec::new() };
        let declared = self.terms.pool.adt(id).variants.iter().flat_map(|variant| &variant.fields);
        ((0..).zip(declared).zip(&self.adts[id.index()].fields))
            .filter(|(_, decl)| decl.is_pub)
            .map(|((position, field), _)| self.named(field.name.clone(), Meaning::Field(id, position)))
            .collect()
    }

    /// In the order that a call looks for them.
    pub(super) fn value_members(&mut self, ty: Ty, generics: &Generics) -> Vec<Named> {
        if ty == Ty::UNKNOWN {
            return Vec::new();
        }
        let head = self.terms.head(ty.into());
        let mut members = self.fields(head);
        if let TyKind::Tuple(parts) = self.terms.pool.kind(ty) {
            let field =
                |(at, &part): (u32, &Ty)| self.named(at.to_string().into(), Meaning::TupleField(at, part));
            members.extend((0..).zip(parts.iter()).map(field));
        }
        let bounds = generics.bounds.iter().filter(|bound| bound.param == ty).map(|bound| bound.interface);
        for interface in bounds.chain([ty]) {
            if let Head::Interface(id) = self.terms.head(interface.into()) {
                members.extend(self.interface_methods(id));
            }
        }
        for head in [head, Head::Variable] {
            for method in self.public_methods(head) {
                if self.serves(method, ty) {
                    members.push(self.named_function(method.function));
                }
            }
        }
        for (builtin, ..) in BUILTINS {
            let interface = self.builtin_interface(builtin);
            if (is_derivable(builtin) || is_native(ty, builtin))
                && self.obstacle(ty, interface).is_none()
                && let Head::Interface(id) = self.terms.head(interface.into())
            {
                members.extend(self.interface_methods(id));
            }
        }
        members.retain(|member| member.target.function().is_none_or(|id| self.signature(id).has_receiver));
        members.extend((head == Head::Map).then(|| self.named("entry".into(), Meaning::MapEntry)));
        members.push(self.named("to_str".into(), Meaning::ToStr));
        members
    }

    /// An unknown part of `ty` fits anything.
    fn serves(&mut self, method: Candidate, ty: Ty) -> bool {
        let is_open = self.terms.pool.kind(ty).children().any(|part| part == Ty::UNKNOWN);
        is_open || self.fit(method.owner, ty, None).is_some_and(|it| self.bounds_hold(method.owner, &it))
    }

    fn named_function(&self, id: FunctionId) -> Named {
        self.named_item(self.functions[id.index()].name, Item::Function(id))
    }

    fn interface_methods(&self, id: InterfaceId) -> Vec<Named> {
        self.interfaces[id.index()].methods.iter().map(|&method| self.named_function(method)).collect()
    }

    /// The user's come first.
    fn public_methods(&mut self, head: Head) -> Vec<Candidate> {
        self.load_methods(head, None);
        let lists =
            self.methods.iter().filter(|((owner, name), _)| *owner == head && *name != Symbol::MISSING);
        let mut methods: Vec<Candidate> = lists.flat_map(|(_, list)| list.iter().copied()).collect();
        methods.retain(|method| self.is_public_method(*method));
        methods.sort_by_key(|method| (self.impls[method.owner.index()].is_library, method.function));
        methods.dedup_by_key(|method| method.function);
        methods
    }

    /// The methods of the library's private interfaces are its own business.
    fn is_public_method(&self, method: Candidate) -> bool {
        let function = &self.functions[method.function.index()];
        let is_default = matches!(function.owner, Owner::Interface(..));
        match self.impls[method.owner.index()].interface.map(|interface| self.terms.pool.kind(interface)) {
            Some(&TyKind::Interface(id, _)) if self.is_library_type(Head::Interface(id)) => {
                (function.is_pub || is_default) && self.interface_entry(id).is_some_and(|entry| entry.is_pub)
            }
            _ => function.is_pub,
        }
    }
}
