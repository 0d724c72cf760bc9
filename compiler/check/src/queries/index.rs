//! What each name in the user's files means. The checker notes it on its way, but only if there is an index.
//!
//! To complete a name, an editor writes [`CURSOR`] in its place. That is unknown wherever it stands, so the
//! checker notes its surroundings while it looks for it.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::Span;
use zyn_syntax::Symbol;
use zyn_syntax::ast::{ItemKind, Name};
use zyn_types::tree::Body;
use zyn_types::{AdtId, FunctionId, Ty};

use super::members::distinct;
use super::{Kind, Meaning, Named, Target};
use crate::body::{Draft, Origin};
use crate::checker::Checker;
use crate::declarations::{Generics, Item, ScopeId, Source};
use crate::scopes::Namespace;
use crate::terms::Term;
use crate::{Checked, Files, Library};

/// It is capitalised, so that it binds nothing in a `match` arm.
pub const CURSOR: &str = "ZynCursor_";

#[derive(Default)]
pub struct Index {
    uses: HashMap<Span, Meaning>,
    /// Apart from `uses`, because the `y` of `Point { y }` is in both.
    fields: HashMap<Span, Meaning>,
    pub(super) locals: HashMap<Span, Local>,
    /// What may stand at the cursor.
    offers: Vec<Named>,
}

pub(super) struct Local {
    pub name: Rc<str>,
    pub ty: Ty,
    pub is_mut: bool,
    pub generics: Rc<Generics>,
}

/// Where a name is sought.
#[derive(Clone, Copy)]
pub enum Surroundings {
    Scope(Namespace),
    Module(ScopeId),
    Value(Term),
    Type(Term),
    /// In a pattern.
    Variants(Term),
}

/// Like [`crate::check`], for a program that [`Checked::occurrences`] and [`Checked::offers`] are asked of.
pub fn check_with_index<'a>(
    name: String,
    text: String,
    files: &'a dyn Files,
    library: &'a dyn Library,
    lazy_arguments: &[(Span, usize)],
) -> Checked<'a> {
    let mut checker = Box::new(Checker::new(library, false));
    checker.index = Some(Box::default());
    checker.check_program(name, text, files, lazy_arguments)
}

impl Checked<'_> {
    /// Every name in the user's files whose meaning is known, declarations included, in source order.
    pub fn occurrences(&self) -> Vec<(Span, Target)> {
        let checker = &*self.0;
        let Some(index) = &checker.index else { return Vec::new() };
        let mut found: Vec<(Span, Meaning)> =
            index.uses.iter().chain(&index.fields).map(|(&span, &it)| (span, it)).collect();
        found.extend(index.locals.keys().map(|&span| (span, Meaning::Local(span))));
        checker.add_declarations(&mut found);
        found.retain(|(span, _)| !checker.sources.file(span.file).is_library && span.start < span.end);
        // A shorthand field is also a variable, which comes first.
        found.sort_by_key(|&(span, meaning)| (span, matches!(meaning, Meaning::Field(..))));
        found.dedup();
        found.into_iter().map(|(span, meaning)| (span, Target(meaning))).collect()
    }

    /// What may stand where [`CURSOR`] is written, sorted by name.
    pub fn offers(&self) -> Vec<Named> {
        let offers = self.0.index.iter().flat_map(|index| &index.offers);
        offers.filter(|offer| &*offer.name != CURSOR).cloned().collect()
    }

    /// See [`super::Documentation::declared_at`].
    pub fn declared_at(&self, target: Target) -> Option<Span> {
        self.0.declared_at(target.0)
    }

    pub fn kind_of(&self, target: Target) -> Kind {
        self.0.named("".into(), target.0).kind
    }
}

impl Checker<'_> {
    #[inline]
    pub fn note(&mut self, name: Name, meaning: Meaning) {
        if self.index.is_some() {
            self.note_use(name, meaning);
        }
    }

    #[cold]
    fn note_use(&mut self, name: Name, meaning: Meaning) {
        // A name that the checker has made up has the span of a whole expression.
        let text =
            self.sources.file(name.span.file).text.get(name.span.start as usize..name.span.end as usize);
        let is_written =
            text == Some(&**self.names.text(name.symbol)) && meaning != Meaning::Item(Item::Broken);
        if let Some(index) = self.index.as_mut().filter(|_| is_written && !self.context.is_library) {
            let is_field = matches!(meaning, Meaning::Field(..));
            if is_field { &mut index.fields } else { &mut index.uses }.insert(name.span, meaning);
        }
    }

    /// Notes the variables of a finished body.
    pub fn note_locals(&mut self, draft: &Draft, body: &Body) {
        let Some(index) = self.index.as_mut().filter(|_| !self.context.is_library) else { return };
        for (facts, local) in draft.facts.iter().zip(&body.locals).filter(|it| it.0.origin != Origin::Hidden)
        {
            let (name, ty, generics) =
                (local.name.clone(), body.types[local.ty.index()], self.context.generics.clone());
            index.locals.insert(facts.span, Local { name, ty, is_mut: local.is_mut, generics });
        }
    }

    #[inline]
    pub fn note_search(&mut self, name: Symbol, surroundings: Surroundings) {
        let Some(index) = self.index.as_ref().filter(|_| &**self.names.text(name) == CURSOR) else { return };
        // The name of an unknown field is also tried as a variable.
        if index.offers.is_empty() || !matches!(surroundings, Surroundings::Scope(_)) {
            let offers = distinct(self.offers(surroundings));
            self.index.get_or_insert_default().offers = offers;
        }
    }

    #[cold]
    fn offers(&mut self, surroundings: Surroundings) -> Vec<Named> {
        match surroundings {
            Surroundings::Module(scope) => self.scope_members(scope, true),
            Surroundings::Type(term) => {
                let head = self.terms.head(term);
                self.type_members(head)
            }
            Surroundings::Variants(term) => {
                let mut members = self.offers(Surroundings::Type(term));
                members.retain(|member| member.kind == Kind::Variant);
                members
            }
            Surroundings::Value(term) => {
                let ty = self.terms.approximate(term, &mut HashMap::new());
                self.value_members(ty, &self.context.generics.clone())
            }
            Surroundings::Scope(namespace) => {
                let locals = self.draft.visible_locals().filter(|&(name, _)| name != Symbol::UNDERSCORE);
                let mut names: Vec<Named> =
                    locals.map(|(name, span)| self.named(self.text(name), Meaning::Local(span))).collect();
                names.extend(self.names_in(self.context.home.scope));
                names.retain(|named| match named.target.0 {
                    Meaning::Item(Item::Global(id)) if namespace == Namespace::Values => {
                        self.globals[id.index()].term.is_some() || self.is_set_earlier(&named.name)
                    }
                    Meaning::Item(item) => namespace != Namespace::Types || !item.is_value(),
                    _ => namespace != Namespace::Types,
                });
                names
            }
        }
    }

    /// Whether top-level code has passed some `let` of this name.
    fn is_set_earlier(&self, name: &str) -> bool {
        let globals = &self.scopes[self.module_scope().index()].globals;
        let namesakes = self.names.find(name).and_then(|name| globals.get(&name));
        namesakes.is_some_and(|ids| ids.iter().any(|id| self.globals[id.index()].term.is_some()))
    }

    fn add_declarations(&self, found: &mut Vec<(Span, Meaning)>) {
        for scope in self.scopes.iter().filter(|scope| !scope.is_library) {
            let items = scope.items.values().filter(|entry| entry.item != Item::Broken);
            found.extend(items.map(|entry| (entry.span, Meaning::Item(entry.item))));
            let globals = scope.globals.values().flatten();
            found.extend(
                globals.map(|&id| (self.globals[id.index()].name.span, Meaning::Item(Item::Global(id)))),
            );
        }
        for (position, function) in self.functions.iter().enumerate() {
            if matches!(function.source, Source::Written(_)) {
                found.push((function.span, Meaning::Item(Item::Function(FunctionId::from_index(position)))));
            }
        }
        let mut enums = HashMap::new();
        for (position, (decl, adt)) in self.adts.iter().zip(&self.terms.pool.adts).enumerate() {
            let id = AdtId::from_index(position);
            // The fields of an inferred row are all declared at the call that reads it.
            let fields = (0..).zip(&decl.fields).filter(|(_, field)| field.span != adt.span);
            found.extend(fields.map(|(at, field)| (field.span, Meaning::Field(id, at))));
            enums.insert(adt.span, id);
        }
        for item in self.asts.iter().flat_map(|ast| &ast.items) {
            if let ItemKind::Enum(written) = &item.kind
                && let Some(&id) = enums.get(&written.name.span)
            {
                let variants = (0..).zip(&written.variants);
                found.extend(
                    variants.map(|(at, variant)| (variant.name.span, Meaning::Item(Item::Variant(id, at)))),
                );
            }
        }
    }
}
