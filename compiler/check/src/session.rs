//! Checking a program an entry at a time.
//!
//! Each entry is a module inside the session's scope, which holds the latest meaning of every name that has
//! been accepted. Nothing is ever deleted, so old code and old values keep the declarations that they had.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use zyn_source::{FileId, Span, limits};
use zyn_syntax::ast::{self, StmtKind};
use zyn_syntax::{Ast, Symbol};
use zyn_types::{AdtKind, Builtin, GlobalId, InterfaceId, Program, Ty, TyKind};

use crate::checker::Checker;
use crate::declarations::{Candidate, Entry, GlobalDecl, ImplId, Item, Scope, ScopeId};
use crate::terms::Head;
use crate::{CURSOR, Checked, Files, Library, Named};

/// The name of the global that holds the value of an entry's last expression.
pub const VALUE: &str = "_value";

type Methods = HashMap<(Head, Symbol), SmallVec<[Candidate; 1]>>;
type Implementations = HashMap<(InterfaceId, Head), SmallVec<[ImplId; 1]>>;

pub struct Session {
    pub scope: ScopeId,
    /// Of the latest entry.
    entry: ScopeId,
    pub first_function: usize,
    first_impl: usize,
    /// With the statement that gives it.
    pub value: Option<(GlobalId, Span)>,
    /// The tables as they were, if the entry may have changed them.
    impls_before: Option<(Methods, Implementations)>,
    has_replaced_impl: bool,
    options: EntryOptions,
}

#[derive(Clone, Copy, Default)]
pub struct EntryOptions {
    /// It may assign to a `let` that is not `mut`.
    pub all_mutable: bool,
    /// It may call the library's private functions.
    pub is_internal: bool,
    /// It is only looked at, and will not run.
    pub is_trial: bool,
}

/// What a checked entry means for the values of earlier ones.
#[derive(Default)]
pub struct EntryFacts {
    pub value: Option<GlobalId>,
    /// The variable, or the part of one, that its last expression only names.
    pub variable: Option<String>,
    /// Globals that nothing can name once it has been accepted.
    pub shadowed: Vec<GlobalId>,
    pub has_replaced_impl: bool,
}

impl<'a> Checked<'a> {
    pub fn session(files: &'a dyn Files, library: &'a dyn Library) -> Checked<'a> {
        let mut checker = Box::new(Checker::new(library, false));
        checker.files = Some(files);
        checker.parse(String::new(), "".into(), false);
        checker.load_core();
        let scope = ScopeId::from_index(checker.scopes.len());
        checker.scopes.push(Scope::default());
        let (first_function, first_impl, value, impls_before, has_replaced_impl, options) =
            Default::default();
        checker.session = Some(Session {
            scope,
            entry: scope,
            first_function,
            first_impl,
            value,
            impls_before,
            has_replaced_impl,
            options,
        });
        Checked(checker)
    }

    /// Its names count for later entries only after [`accept`](Self::accept). `lazy_arguments` are as for
    /// [`crate::check`], from an earlier check of the same text.
    pub fn check_entry(
        &mut self,
        name: String,
        text: String,
        lazy_arguments: &[(Span, usize)],
        options: EntryOptions,
    ) -> EntryFacts {
        let checker = &mut *self.0;
        let (Some(files), Some(mut session)) = (checker.files, checker.session.take()) else {
            return EntryFacts::default();
        };
        let earlier_file = checker.top_level.last().map(|id| checker.functions[id.index()].span.file);
        (checker.leading_warnings, checker.suggestions_made, checker.may_have_lazy_results) = (0, 0, false);
        checker.top_level.clear();
        let (file, tree) = checker.parse(name.clone(), text.into(), false);
        let moved = |&(span, position): &(Span, usize)| (Span { file, ..span }, position);
        checker.lazy_arguments =
            lazy_arguments.iter().filter(|it| Some(it.0.file) == earlier_file).map(moved).collect();

        (session.first_function, session.first_impl) = (checker.functions.len(), checker.impls.len());
        (session.entry, session.value) = (ScopeId::from_index(checker.scopes.len()), None);
        let text = &checker.sources.file(file).text;
        let may_have_impls = text.contains("impl") || text.contains("import");
        session.impls_before =
            may_have_impls.then(|| (checker.methods.clone(), checker.implementations.clone()));
        (session.has_replaced_impl, session.options) = (false, options);
        checker.session = Some(session);

        let count = if options.all_mutable { checker.globals.len() } else { 0 };
        let fixed: Vec<usize> = (0..count).filter(|&id| !checker.globals[id].is_mut).collect();
        fixed.iter().for_each(|&id| checker.globals[id].is_mut = true);
        let scope = checker.check_module((file, tree), String::new(), files);
        fixed.iter().for_each(|&id| checker.globals[id].is_mut = false);
        checker.modules.remove(&name);
        checker.entry_facts(scope, file)
    }

    /// Makes the latest entry's names those of the session.
    pub fn accept(&mut self) {
        let checker = &mut *self.0;
        let Some(Session { scope, entry, .. }) = checker.session else { return };
        let mut names: Vec<(Symbol, Entry)> =
            checker.scopes[entry.index()].items.iter().map(|(&name, &entry)| (name, entry)).collect();
        for (&name, namesakes) in &checker.scopes[entry.index()].globals {
            let global = |&id: &GlobalId| Entry {
                item: Item::Global(id),
                is_pub: true,
                span: checker.globals[id.index()].name.span,
            };
            names.extend(namesakes.last().map(|id| (name, global(id))));
        }
        names.sort_by_key(|(_, entry)| entry.span.start);
        checker.scopes[scope.index()].items.extend(names);
    }

    /// Takes back what the latest entry has imported, and unless it has run, its `impl`s.
    pub fn withdraw(&mut self, has_run: bool) {
        let checker = &mut *self.0;
        let Some(session) = &mut checker.session else { return };
        checker.modules.retain(|_, scope| scope.is_some_and(|scope| scope.index() < session.entry.index()));
        let Some((mut methods, mut implementations)) = session.impls_before.take().filter(|_| !has_run)
        else {
            return;
        };
        // The library's units stay loaded.
        let is_new_in_library =
            |id: ImplId| id.index() >= session.first_impl && checker.impls[id.index()].is_library;
        for (key, candidates) in checker.methods.drain() {
            methods
                .entry(key)
                .or_default()
                .extend(candidates.into_iter().filter(|it| is_new_in_library(it.owner)));
        }
        for (key, ids) in checker.implementations.drain() {
            implementations
                .entry(key)
                .or_default()
                .extend(ids.into_iter().filter(|&id| is_new_in_library(id)));
        }
        methods.retain(|_, candidates| !candidates.is_empty());
        implementations.retain(|_, ids| !ids.is_empty());
        (checker.methods, checker.implementations) = (methods, implementations);
        checker
            .adts
            .iter_mut()
            .for_each(|adt| adt.destructors.retain(|it| it.0.index() < session.first_impl));
        checker.proven.clear();
    }

    /// The names that may stand between two parts of an entry, which leaves nothing behind.
    pub fn offers_between(&mut self, before: &str, after: &str) -> Vec<Named> {
        self.0.index = Some(Box::default());
        self.check_entry(String::new(), [before, CURSOR, after].concat(), &[], EntryOptions::default());
        let offers = self.offers();
        self.0.index = None;
        self.take_diagnostics();
        self.withdraw(false);
        offers
    }

    /// Gives a global a name for later entries, or takes the name away. Tells which global had it.
    pub fn rebind(&mut self, name: &str, global: Option<GlobalId>) -> Option<GlobalId> {
        let checker = &mut *self.0;
        let (name, scope) = (checker.names.intern(name), checker.session.as_ref()?.scope);
        let items = &mut checker.scopes[scope.index()].items;
        let earlier = match global {
            Some(id) => {
                let span = checker.globals[id.index()].name.span;
                items.insert(name, Entry { item: Item::Global(id), is_pub: true, span })
            }
            None => items.remove(&name),
        };
        if let Item::Global(id) = earlier?.item { Some(id) } else { None }
    }

    /// The names of the fields, if the type is a struct of the user's that prints field by field.
    pub fn columns(&mut self, ty: Ty) -> Option<Vec<String>> {
        let &TyKind::Adt(id, _) = self.0.terms.pool.kind(ty) else { return None };
        let is_plain =
            !self.0.is_library_type(Head::Adt(id)) && self.builtin_method(Builtin::Show, ty).is_none();
        let adt = self.0.terms.pool.adt(id);
        let fields = &adt.variants.first().filter(|_| is_plain && adt.kind != AdtKind::Enum)?.fields;
        (!fields.is_empty()).then(|| fields.iter().map(|field| field.name.to_string()).collect())
    }

    /// The name of one of the library's generic types, with its first argument.
    pub fn library_generic(&mut self, ty: Ty) -> Option<(String, Ty)> {
        let head = self.0.terms.head(ty.into());
        let first = self.0.terms.pool.kind(ty).children().next()?;
        Some((self.0.head_name(head).filter(|_| self.0.is_library_type(head))?, first))
    }

    /// Whether dropping a value of the type could run a destructor.
    pub fn may_hold_destructor(&mut self, ty: Ty) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(self.has_destructors().then_some(ty)), HashSet::new());
        while let Some(ty) = pending.pop() {
            match self.0.terms.pool.kind(ty).clone() {
                _ if !seen.insert(ty) => {}
                TyKind::Function(..) | TyKind::Interface(..) => return true,
                TyKind::Adt(..)
                    if self.destructor(ty).is_some() || self.types().depth(ty) > limits::TYPE_DEPTH =>
                {
                    return true;
                }
                TyKind::Adt(id, _) => {
                    let variants = 0..self.types().adt(id).variants.len();
                    pending.extend(variants.flat_map(|variant| self.types().fields(ty, variant)));
                }
                kind => pending.extend(kind.children()),
            }
        }
        false
    }
}

impl Checker<'_> {
    /// Gives the last statement of an entry a global, unless it is no expression or `;` follows it.
    pub fn declare_entry_value(&mut self, ast: &Ast) {
        let Some(last) = ast.top_level.last().map(|&stmt| &ast[stmt]) else { return };
        let rest = &self.sources.file(last.span.file).text[last.span.end as usize..];
        if matches!(last.kind, StmtKind::Expr(_)) && !rest.trim_start().starts_with(';') {
            let name = ast::Name {
                symbol: self.names.intern(VALUE),
                span: Span { start: last.span.end, ..last.span },
            };
            let id = GlobalId::from_index(self.globals.len());
            let home = self.next_function();
            self.add_global(GlobalDecl {
                name,
                home,
                set_at: last.span.end,
                is_mut: true,
                is_pub: false,
                is_shared: false,
                literal: None,
                term: None,
            });
            self.session.iter_mut().for_each(|session| session.value = Some((id, last.span)));
        }
    }

    fn entry_facts(&mut self, scope: ScopeId, file: FileId) -> EntryFacts {
        let Some(session) = &self.session else { return EntryFacts::default() };
        let (entry, earlier) = (&self.scopes[scope.index()], &self.scopes[session.scope.index()].items);
        let names =
            entry.items.keys().chain(entry.globals.keys()).filter(|&&name| &**self.names.text(name) != VALUE);
        // A global that a module exports keeps its name there.
        let is_own = |id: GlobalId| {
            self.scopes[self.functions[self.globals[id.index()].home.index()].home.scope.index()]
                .parent
                .is_some()
        };
        let mut shadowed: Vec<GlobalId> = names
            .filter_map(|name| match earlier.get(name)?.item {
                Item::Global(id) if !self.globals[id.index()].is_shared && is_own(id) => Some(id),
                _ => None,
            })
            .collect();
        shadowed.sort_unstable_by(|a, b| b.cmp(a));
        shadowed.dedup();
        let written = session
            .value
            .map(|(_, span)| self.sources.file(file).text[span.start as usize..span.end as usize].to_owned());
        let is_variable = |path: &String| {
            let is_path =
                path.chars().all(|c| c.is_alphanumeric() || "_.[]\"".contains(c)) && !path.contains("..");
            let root = path.split(['.', '[']).next().filter(|&root| is_path && root != "_");
            root.and_then(|root| self.names.find(root)).is_some_and(|name| {
                entry.globals.contains_key(&name)
                    || earlier.get(&name).is_some_and(|it| matches!(it.item, Item::Global(_)))
            })
        };
        EntryFacts {
            value: session.value.map(|value| value.0),
            variable: written.filter(is_variable),
            shadowed,
            has_replaced_impl: session.has_replaced_impl,
        }
    }

    pub fn is_internal_entry(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.options.is_internal)
    }

    /// Whether an `impl` is from an earlier entry, so that a rival takes its place.
    pub fn is_replaceable(&self, id: ImplId) -> bool {
        self.session.as_ref().is_some_and(|session| id.index() < session.first_impl)
            && !self.impls[id.index()].is_library
    }

    pub fn remove_impl(&mut self, id: ImplId) {
        self.methods.values_mut().for_each(|candidates| candidates.retain(|candidate| candidate.owner != id));
        self.implementations.values_mut().for_each(|ids| ids.retain(|other| *other != id));
        self.session.iter_mut().for_each(|session| session.has_replaced_impl = true);
    }
}
