//! Finds the declaration that a name means.
//!
//! A name is sought in the blocks around it, then in its module, then in the language and the library.
//! Among the globals of one name, code sees the last that is set before it. A function may also use
//! one that is set later.

use zyn_source::Diagnostic;
use zyn_syntax::Symbol;
use zyn_syntax::ast::Name;
use zyn_types::GlobalId;

use crate::checker::Checker;
use crate::declarations::{Entry, Item, ScopeId};
use crate::queries::{Meaning, Surroundings};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    /// In an annotation or a pattern, where functions and variables hide nothing.
    Types,
    /// In top-level code.
    Values,
    /// In a function.
    LaterValues,
}

impl Checker<'_> {
    pub fn bind_item(&mut self, name: Name, item: Item, is_pub: bool) {
        let scope = self.context.home.scope;
        let entry = Entry { item, is_pub, span: name.span };
        let first = self.scopes[scope.index()].items.entry(name.symbol).or_insert(entry).span;
        if first != name.span {
            self.defined_twice("name", name.symbol, name.span, first);
        } else if scope == ScopeId::LIBRARY {
            self.recognise(name.symbol, item);
        }
    }

    pub fn lookup(&mut self, name: Name, namespace: Namespace) -> Option<Item> {
        if name.symbol == Symbol::MISSING {
            return Some(Item::Broken);
        }
        self.note_search(name.symbol, Surroundings::Scope(namespace));
        let item = self.lookup_private(name).or_else(|| self.lookup_own(name, namespace)).or_else(|| {
            let item = self.lookup_standard(name.symbol)?;
            (namespace != Namespace::Types || !item.is_value()).then_some(item)
        })?;
        self.note(name, Meaning::Item(item));
        Some(item)
    }

    /// The REPL's own code means the library's helper, whatever the user has given that name to.
    fn lookup_private(&mut self, name: Name) -> Option<Item> {
        let is_call = |checker: &Self| {
            checker.sources.file(name.span.file).text[name.span.end as usize..].starts_with('(')
        };
        if !self.is_internal_entry() || self.context.is_library || !is_call(self) {
            return None;
        }
        self.library_entry(name.symbol).filter(|entry| !entry.is_pub).map(|entry| entry.item)
    }

    fn lookup_own(&self, name: Name, namespace: Namespace) -> Option<Item> {
        let mut next = Some(self.context.home.scope);
        while let Some(id) = next.filter(|&id| id != ScopeId::LIBRARY) {
            let scope = &self.scopes[id.index()];
            let mut entry = scope.items.get(&name.symbol);
            let mut globals: &[GlobalId] = &[];
            if namespace == Namespace::Types {
                entry = entry.filter(|entry| !entry.item.is_value());
            } else if let Some(list) = scope.globals.get(&name.symbol) {
                globals = list;
            }
            let set_at = |global: &GlobalId| self.globals[global.index()].set_at;
            let (earlier, later) =
                globals.split_at(globals.partition_point(|g| set_at(g) <= name.span.start));
            let is_hidden = |global: &&GlobalId| {
                entry.is_some_and(|entry| (set_at(global)..=name.span.start).contains(&entry.span.start))
            };
            let global = |&id: &GlobalId| Item::Global(id);
            let found = (earlier.last().filter(|global| !is_hidden(global)).map(global))
                .or(entry.map(|entry| entry.item))
                .or(later.first().filter(|_| namespace == Namespace::LaterValues).map(global));
            if found.is_some() {
                return found;
            }
            next = scope.parent;
        }
        None
    }

    fn lookup_standard(&mut self, name: Symbol) -> Option<Item> {
        if let Some(&item) = self.prelude.get(&name) {
            return Some(item);
        }
        match self.library_entry(name) {
            Some(entry) if entry.is_pub || self.context.is_library || self.is_internal_entry() => {
                Some(entry.item)
            }
            _ => self.load(&format!("module:{}", self.names.text(name))).map(Item::Module),
        }
    }

    /// The scope of the file that is being looked at.
    pub fn module_scope(&self) -> ScopeId {
        let mut scope = self.context.home.scope;
        let session = self.session.as_ref().map(|session| session.scope);
        while let Some(parent) = self.scopes[scope.index()].parent.filter(|&parent| Some(parent) != session) {
            scope = parent;
        }
        scope
    }

    /// `module.name`. Reports one that is absent or private.
    pub fn module_member(&mut self, module: ScopeId, name: Name) -> Item {
        self.note_search(name.symbol, Surroundings::Module(module));
        let scope = &self.scopes[module.index()];
        let global = scope.globals.get(&name.symbol).and_then(|list| list.last()).map(|&id| {
            let global = &self.globals[id.index()];
            Entry { item: Item::Global(id), is_pub: global.is_pub, span: global.name.span }
        });
        let entries = [global, scope.items.get(&name.symbol).copied()];
        if let Some(entry) = entries.iter().flatten().find(|entry| entry.is_pub || self.context.is_library) {
            self.note(name, Meaning::Item(entry.item));
            return entry.item;
        }
        let (module_name, is_library, text) = (scope.name.clone(), scope.is_library, self.text(name.symbol));
        if let Some(item) = self.plugin_member(module, name.symbol) {
            self.note(name, Meaning::Item(item));
            return item;
        }
        if let Some(entry) = entries.iter().flatten().find(|_| !is_library) {
            let title = format!("`{text}` is private to the module `{module_name}`");
            let error =
                Diagnostic::error(title, name.span, "not visible here").label(entry.span, "declared here");
            self.report(error.hint("Put `pub` before its declaration."));
        } else if name.symbol != Symbol::MISSING {
            let hint = self.suggest_module_member(module, &text);
            self.error_with_hint(
                format!("the module `{module_name}` has no `{text}`"),
                name.span,
                "not found",
                hint,
            );
        }
        Item::Broken
    }

    /// Whether this is the first time that the name is missed in its file.
    pub fn is_newly_unknown(&mut self, name: Name) -> bool {
        let key = (name.span.file, name.symbol);
        if self.context.in_body {
            !self.unknown_names.contains(&key) && self.round.unknown_names.insert(key)
        } else {
            self.unknown_names.insert(key)
        }
    }
}
