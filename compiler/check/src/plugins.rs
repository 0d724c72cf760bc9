//! Plugins that the host loads as a program asks for them. Each is declared whole, into the library's scopes.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use zyn_source::{FileId, Span};
use zyn_syntax::Symbol;
use zyn_syntax::ast::StmtKind;

use crate::Checked;
use crate::checker::Checker;
use crate::declarations::{Home, ImplId, Item, Scope, ScopeId};
use crate::declare::item_name;
use crate::terms::Head;

#[derive(Clone, PartialEq)]
pub struct PluginSource {
    /// As `import` spells it.
    pub name: String,
    /// Text by the name of its module. The empty name is for what needs no prefix.
    pub units: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Plugins {
    declared: HashMap<String, (PluginSource, Vec<FileId>)>,
    /// The modules that the library does not have of itself.
    pub modules: HashMap<String, ScopeId>,
}

impl Checker<'_> {
    /// The module or the plugin that `import NAME` means if no file does. An error has been reported.
    pub fn import_library(&mut self, name: &str, span: Span) -> Result<Option<ScopeId>, ()> {
        if let Some(scope) = self.load(&format!("module:{name}")) {
            return Ok(Some(scope));
        }
        let sources = self.library.import_plugin(&self.sources.file(span.file).name, name);
        let sources = sources.map_err(|reason| self.error(reason, span, "imported here"))?;
        let is_found = !sources.is_empty();
        sources.into_iter().for_each(|source| self.declare_plugin(source));
        Ok(is_found.then(|| self.plugin_module(name)))
    }

    pub fn declare_plugin(&mut self, source: PluginSource) {
        if self.plugins.declared.contains_key(&source.name) {
            return;
        }
        let mut homes = Vec::new();
        let mut files = Vec::new();
        for (module, text) in &source.units {
            let name = format!("<plugin:{}>", source.name);
            let (file, tree) = self.parse(name, text.clone().into(), true);
            let scope = if module.is_empty() { ScopeId::LIBRARY } else { self.plugin_module(module) };
            homes.push(Home { scope, tree });
            files.push(file);
        }
        for home in homes {
            let ast = self.ast_of(home);
            // What the library has of the same name must come first, to be reported and not hidden.
            for &stmt in ast.top_level.iter().filter(|_| home.scope == ScopeId::LIBRARY) {
                if let StmtKind::Item(item) = ast[stmt].kind
                    && let Some(name) = item_name(&ast, item)
                {
                    self.library_entry(name.symbol);
                }
            }
            self.within(home, self.no_generics.clone(), |checker| checker.declare(&ast.top_level));
        }
        self.plugins.declared.insert(source.name.clone(), (source, files));
    }

    fn plugin_module(&mut self, name: &str) -> ScopeId {
        self.load(&format!("module:{name}")).unwrap_or_else(|| {
            let scope = ScopeId::from_index(self.scopes.len());
            self.scopes.push(Scope { name: name.to_owned(), is_library: true, ..Scope::default() });
            self.plugins.modules.insert(name.to_owned(), scope);
            scope
        })
    }

    /// A plugin's name may stand before those of its public names that need no prefix.
    pub fn plugin_member(&mut self, module: ScopeId, name: Symbol) -> Option<Item> {
        let Scope { name: plugin, is_library: true, .. } = &self.scopes[module.index()] else { return None };
        let plugin = plugin.clone();
        let entry = self.library_entry(name).filter(|entry| entry.is_pub)?;
        let is_added = self.plugins.declared.get(&plugin).is_some_and(|it| it.1.contains(&entry.span.file));
        (is_added || self.library.is_declared_by(&plugin, &self.text(name))).then_some(entry.item)
    }

    /// Takes away the names that these files declare, and the methods that they give to others' types. Their own
    /// types keep theirs, for the values that remain.
    fn forget_files(&mut self, files: &[FileId]) -> Vec<(usize, Symbol, Item)> {
        let mut forgotten = Vec::new();
        for (at, scope) in self.scopes.iter_mut().enumerate().filter(|(_, scope)| scope.is_library) {
            let names = scope.items.extract_if(|_, entry| files.contains(&entry.span.file));
            forgotten.extend(names.map(|(name, entry)| (at, name, entry.item)));
        }
        let is_kept = |head: Head, id: ImplId| {
            !files.contains(&self.impls[id.index()].span.file)
                || matches!(head, Head::Adt(adt) if forgotten.iter().any(|it| it.2 == Item::Adt(adt)))
        };
        self.methods.retain(|&(head, _), candidates| {
            candidates.retain(|candidate| is_kept(head, candidate.owner));
            !candidates.is_empty()
        });
        self.implementations.retain(|&(_, head), ids| {
            ids.retain(|&mut id| is_kept(head, id));
            !ids.is_empty()
        });
        self.proven.clear();
        forgotten
    }
}

impl Checked<'_> {
    /// Has later entries of a session see a plugin as it now is, with those that it requires, which come first.
    pub fn renew_plugin(&mut self, mut sources: Vec<PluginSource>) {
        let checker = &mut *self.0;
        let Some(source) = sources.pop() else { return };
        let Some((old, files)) = checker.plugins.declared.get(&source.name).cloned() else { return };
        sources.into_iter().for_each(|required| checker.declare_plugin(required));
        if old == source {
            return;
        }
        checker.plugins.declared.remove(&source.name);
        let forgotten = checker.forget_files(&files);
        checker.declare_plugin(source);
        // What `from PLUGIN import NAME` has bound.
        let Some(session) = checker.session.as_ref().map(|session| session.scope.index()) else { return };
        for (scope, name, old) in forgotten {
            let Some(new) = checker.scopes[scope].items.get(&name).map(|entry| entry.item) else { continue };
            let bound = checker.scopes[session].items.values_mut().filter(|entry| entry.item == old);
            bound.for_each(|entry| entry.item = new);
        }
    }
}
