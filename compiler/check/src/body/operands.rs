//! Names and dotted paths. `a.b` is a module's member, a type's, or a field, depending on what `a` is.

use zyn_source::{Diagnostic, Span, deeper};
use zyn_syntax::Symbol;
use zyn_syntax::ast::{self, ExprKind as Written};
use zyn_types::tree::{ExprId, ExprKind, LocalId};
use zyn_types::{AdtId, AdtKind, FunctionId, GlobalId};

use super::Expect;
use crate::checker::Checker;
use crate::declarations::{Item, ScopeId, Special};
use crate::queries::{Meaning, Surroundings};
use crate::rounds::Stuck;
use crate::scopes::Namespace;
use crate::terms::{Head, Term, TermList};

pub(super) enum Operand {
    Value(ExprId),
    Module(ScopeId),
    Type(Term),
    Callable(Callable),
}

pub(super) enum Callable {
    Function(Applied),
    /// Of the enum type that is given.
    Variant(AdtId, Term, u32),
    Special(Special),
}

/// A function or an interface's method, with all its type arguments.
pub(super) struct Applied {
    pub function: FunctionId,
    pub arguments: TermList,
}

impl Checker<'_> {
    pub(super) fn operand(&mut self, id: ast::ExprId) -> Operand {
        let ast = self.ast();
        let span = ast[id].span;
        match &ast[id].kind {
            Written::Name { name, type_arguments } => self.name(*name, type_arguments, span),
            Written::Field { base, name, type_arguments } => {
                let base = deeper(|| self.operand(*base));
                self.member(base, *name, type_arguments, span)
            }
            _ => Operand::Value(self.infer(id)),
        }
    }

    fn broken(&mut self, span: Span) -> Operand {
        Operand::Value(self.invalid(span))
    }

    pub(super) fn namespace(&self) -> Namespace {
        if self.draft.is_top_level { Namespace::Values } else { Namespace::LaterValues }
    }

    fn name(&mut self, name: ast::Name, type_arguments: &[ast::TypeId], span: Span) -> Operand {
        if let Some(&local) =
            self.draft.visible.get(&name.symbol).filter(|_| name.symbol != Symbol::UNDERSCORE)
        {
            self.note(name, Meaning::Local(self.draft.facts[local.index()].span));
            let value = self.local(local, span);
            return self.variable_operand(value, name, type_arguments);
        }
        let found = self.type_variable(name.symbol).map(Item::Primitive);
        match found.or_else(|| self.lookup(name, self.namespace())) {
            Some(item) => self.item_operand(item, name, type_arguments, span),
            None => {
                self.unknown_name(name, false);
                self.broken(span)
            }
        }
    }

    fn variable_operand(
        &mut self,
        value: ExprId,
        name: ast::Name,
        type_arguments: &[ast::TypeId],
    ) -> Operand {
        if type_arguments.is_empty() {
            return Operand::Value(value);
        }
        let title = format!("the variable `{}` takes no type arguments", self.text(name.symbol));
        let hint = "If `<` compares here, put the comparison in parentheses.".to_owned();
        self.error_with_hint(title, self.span_of(value), "this reads as `name<Types>`", hint);
        self.broken(name.span)
    }

    pub(super) fn is_unknown_name(&mut self, name: ast::Name) -> bool {
        !self.draft.visible.contains_key(&name.symbol)
            && self.type_variable(name.symbol).is_none()
            && self.lookup(name, self.namespace()).is_none()
    }

    pub(super) fn unknown_name(&mut self, name: ast::Name, is_assigned: bool) {
        if self.draft.has_lost_names || !self.is_newly_unknown(name) {
            return;
        }
        let text = self.text(name.symbol);
        if self.draft.pending_closures.contains(&name.symbol) {
            let hint = "A `def` can, and may be written inside another function.".to_owned();
            let title = format!("the closure `{text}` cannot call itself");
            return self.error_with_hint(title, name.span, "its `let` is not finished here", hint);
        }
        if let Some(Item::Global(global)) = self.lookup(name, Namespace::LaterValues) {
            let error =
                Diagnostic::error(format!("`{text}` is used before it is set"), name.span, "used here")
                    .label(self.globals[global.index()].name.span, "set here");
            return self.report(
                error.hint("Top-level code runs in order. Only a `def` may be used before it is written."),
            );
        }
        let hint = match name.symbol {
            Symbol::SELF_VALUE => Some("Only a method whose first parameter is `self` has one.".to_owned()),
            Symbol::SELF_TYPE => {
                Some("`Self` has a meaning only inside an `impl` or an `interface`.".to_owned())
            }
            _ => {
                let locals: Vec<Symbol> = if self.may_suggest() {
                    self.draft.visible.keys().copied().collect()
                } else {
                    Vec::new()
                };
                let declare = || is_assigned.then(|| format!("Declare it first: `let mut {text} = ...`."));
                self.suggest_name(name.symbol, &locals)
                    .or_else(declare)
                    .or_else(|| self.explain_scope(name.symbol))
            }
        };
        self.error_with_hint(format!("unknown name `{text}`"), name.span, "not declared", hint);
    }

    fn explain_scope(&mut self, name: Symbol) -> Option<String> {
        let text = self.text(name);
        if self.may_suggest() && self.draft.locals.iter().any(|local| local.name == text) {
            return Some(format!("The `{text}` above ended with its block."));
        }
        let is_nested = self.module_scope() != self.context.home.scope && !self.draft.is_top_level;
        is_nested.then(|| "A nested `def` does not see the variables around it; a closure does.".to_owned())
    }

    pub(super) fn refuse_type_arguments(&mut self, name: ast::Name, written: &[ast::TypeId]) {
        if !written.is_empty() {
            self.wrong_type_arguments(name.symbol, 0, written.len(), name.span);
        }
    }

    fn local(&mut self, local: LocalId, span: Span) -> ExprId {
        for frame in self.draft.frames.iter_mut().rev().take_while(|frame| local.index() < frame.first_local)
        {
            if !frame.captured.insert(local) {
                break;
            }
            frame.captures.push(local);
            self.draft.locals[local.index()].is_captured = true;
        }
        let term = self.draft.types[self.draft.locals[local.index()].ty.index()];
        self.add(ExprKind::Local(local), term, span)
    }

    fn global(&mut self, id: GlobalId, span: Span) -> ExprId {
        let global = &mut self.globals[id.index()];
        let is_at_home = self.draft.is_top_level
            && self.draft.frames.len() == 1
            && (span.file == global.name.span.file || self.session.is_some());
        global.is_shared |= !is_at_home && !self.draft.is_test;
        match global.term.or_else(|| self.round.lessons.get(&global.name.span).map(|&ty| ty.into())) {
            Some(term) => self.add(ExprKind::Global(id), term, span),
            None => {
                self.round.stuck.push(Stuck { span, term: None });
                self.invalid(span)
            }
        }
    }

    fn item_operand(
        &mut self,
        item: Item,
        name: ast::Name,
        type_arguments: &[ast::TypeId],
        span: Span,
    ) -> Operand {
        let operand = match item {
            Item::Function(function) => {
                let applied = Applied { function, arguments: TermList::new() };
                return self.function_operand(applied, name, type_arguments, span);
            }
            Item::Variant(id, position) => {
                let term = self.item_type(Item::Adt(id), name.symbol, type_arguments, span, true);
                return self.variant_operand(id, term, position, span);
            }
            Item::Global(id) => {
                let value = self.global(id, span);
                return self.variable_operand(value, name, type_arguments);
            }
            Item::Special(special) => Operand::Callable(Callable::Special(special)),
            Item::Module(module) => Operand::Module(module),
            _ => {
                return match self.item_type(item, name.symbol, type_arguments, span, true) {
                    Term::UNKNOWN => self.broken(span),
                    term => Operand::Type(term),
                };
            }
        };
        self.refuse_type_arguments(name, type_arguments);
        operand
    }

    fn variant_operand(&mut self, id: AdtId, term: Term, position: u32, span: Span) -> Operand {
        match term {
            Term::UNKNOWN => self.broken(span),
            _ => Operand::Callable(Callable::Variant(id, term, position)),
        }
    }

    /// Adds a function's own type arguments, written or to be inferred, to those of its owner.
    pub(super) fn complete(
        &mut self,
        mut applied: Applied,
        name: ast::Name,
        written: &[ast::TypeId],
    ) -> Applied {
        self.note(name, Meaning::Item(Item::Function(applied.function)));
        let signature = self.signature(applied.function);
        let own = signature.generics.names.len() - signature.inherited;
        let arguments = match written.len() {
            0 => self.terms.fresh_list(own),
            given if given == own => self.annotations(written),
            given => {
                self.wrong_type_arguments(name.symbol, own, given, name.span);
                TermList::from_elem(Term::UNKNOWN, own)
            }
        };
        applied.arguments.extend(arguments);
        applied
    }

    fn function_operand(
        &mut self,
        applied: Applied,
        name: ast::Name,
        written: &[ast::TypeId],
        span: Span,
    ) -> Operand {
        let applied = self.complete(applied, name, written);
        if self.functions[applied.function.index()].is_constant {
            return Operand::Value(self.call_function(applied, None, &[], span, Expect::Anything));
        }
        Operand::Callable(Callable::Function(applied))
    }

    pub(super) fn member(
        &mut self,
        base: Operand,
        name: ast::Name,
        type_arguments: &[ast::TypeId],
        span: Span,
    ) -> Operand {
        match base {
            Operand::Module(module) => {
                let item = self.module_member(module, name);
                self.item_operand(item, name, type_arguments, span)
            }
            Operand::Type(term) => self.type_member(term, name, type_arguments, span),
            base => {
                self.refuse_type_arguments(name, type_arguments);
                let base = self.operand_value(
                    base,
                    Span { end: name.span.start.saturating_sub(1), ..span },
                    Expect::Anything,
                );
                Operand::Value(self.field(base, name, span))
            }
        }
    }

    pub fn variant_named(&self, head: Head, name: Symbol) -> Option<(AdtId, u32)> {
        let Head::Adt(id) = head else { return None };
        let position = self.adts[id.index()].members.get(&name)?;
        (self.terms.pool.adt(id).kind == AdtKind::Enum).then_some((id, *position))
    }

    fn type_member(
        &mut self,
        term: Term,
        name: ast::Name,
        type_arguments: &[ast::TypeId],
        span: Span,
    ) -> Operand {
        self.note_search(name.symbol, Surroundings::Type(term));
        let head = self.terms.head(term);
        if let Some((id, position)) = self.variant_named(head, name.symbol) {
            self.note(name, Meaning::Item(Item::Variant(id, position)));
            self.refuse_type_arguments(name, type_arguments);
            return self.variant_operand(id, term, position, span);
        }
        match self.static_method(term, name) {
            Some(applied) => self.function_operand(applied, name, type_arguments, span),
            None => self.broken(span),
        }
    }

    pub(super) fn operand_value(&mut self, operand: Operand, span: Span, expect: Expect) -> ExprId {
        match operand {
            Operand::Value(expr) => return expr,
            Operand::Callable(callable) => return self.callable_value(callable, span, expect),
            Operand::Type(term) if self.is_known(term, self.known.error) => {
                return self.callable_value(Callable::Special(Special::Error), span, expect);
            }
            Operand::Type(_) if matches!(expect, Expect::Type(Term::UNKNOWN, _)) => {}
            Operand::Type(term) => self.misused_type(term, span, "a value"),
            Operand::Module(module) => {
                let name = self.scopes[module.index()].name.clone();
                let hint = format!("Name one of its members: `{name}.member`.");
                self.error_with_hint(
                    format!("`{name}` is a module, not a value"),
                    span,
                    "expected a value",
                    hint,
                );
            }
        }
        self.invalid(span)
    }

    pub(super) fn misused_type(&mut self, term: Term, span: Span, wanted: &str) {
        let head = self.terms.head(term);
        let name = self.head_name(head).unwrap_or_else(|| self.describe(term));
        let hint = match (head, term) {
            (_, Term::STR) => Some("`x.to_str()` or `f\"{x}\"` gives any value as text.".to_owned()),
            (_, Term::INT | Term::FLOAT | Term::BYTE) => {
                Some(format!("`x as {name}` converts a number, and `text.parse<{name}>()` reads one."))
            }
            (Head::Array, _) => Some("An empty array is `[]`.".to_owned()),
            (Head::Map, _) => Some("An empty map is `[:]`.".to_owned()),
            (Head::Adt(id), _) => {
                let adt = self.terms.pool.adt(id);
                match adt.variants.first() {
                    Some(first) if adt.kind == AdtKind::Enum => {
                        Some(format!("Name a variant: `{name}.{}`.", first.name))
                    }
                    _ if self.is_library_type(head) => {
                        Some(format!("Use one of its functions, such as `{name}.new()`."))
                    }
                    first => {
                        let fields = first.into_iter().flat_map(|it| &it.fields).take(8);
                        let fields: Vec<_> = fields.map(|field| format!(" {}: ...", field.name)).collect();
                        Some(format!(
                            "A struct is built with its fields: `{name} {{{} }}`.",
                            fields.join(",")
                        ))
                    }
                }
            }
            _ => None,
        };
        self.error_with_hint(
            format!("`{name}` is a type, not {wanted}"),
            span,
            format!("expected {wanted}"),
            hint,
        );
    }
}
