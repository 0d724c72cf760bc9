//! Finds the method that a name means for a type.
//!
//! The order is: the bounds of a type parameter or the methods of an interface; the user's `impl`s; the
//! library's; `impl`s for every type; the built-in interfaces. Where several `impl`s fit, the one without
//! an interface wins, and then the one with the fewest type parameters.

use smallvec::SmallVec;
use zyn_source::{Diagnostic, Span};
use zyn_syntax::{Symbol, ast};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{Builtin, Ty, TyKind};

use super::calls::{Argument, Slot, ready, written};
use super::operands::{Applied, Operand};
use super::places::Change;
use super::{Expect, Need};
use crate::bounds::{is_derivable, is_native};
use crate::checker::Checker;
use crate::declarations::{BUILTINS, Candidate, ImplDecl, Owner};
use crate::queries::{Meaning, Surroundings};
use crate::rounds::Stuck;
use crate::terms::{Class, Excuse, Head, Term};

enum Found {
    Method(Applied),
    Nothing,
    /// Something is wrong that needs no further word.
    Error,
}

/// Whose `impl`s to look in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    User,
    PublicLibrary,
    Library,
}

type Candidates = SmallVec<[Candidate; 2]>;

impl Checker<'_> {
    pub(super) fn method_call(&mut self, call: &ast::MethodCall, span: Span, expect: Expect) -> ExprId {
        let (name, mut arguments) = (call.name, written(&call.arguments));
        let callee = Span { end: name.span.end, ..span };
        let receiver = match self.operand(call.receiver) {
            base @ (Operand::Module(_) | Operand::Type(_)) => {
                let member = self.member(base, name, &call.type_arguments, callee);
                return self.call_operand(member, callee, &arguments, span, expect);
            }
            base => self.operand_value(base, self.context.ast[call.receiver].span, Expect::Anything),
        };
        let text = self.text(name.symbol);
        self.type_number(receiver, name, &mut arguments);
        let Some((term, head)) = self.known(receiver) else { return self.failed_call(&arguments, span) };
        self.note_search(name.symbol, Surroundings::Value(term));
        if head == Head::Map && &*text == "entry" {
            self.note(name, Meaning::MapEntry);
            self.refuse_type_arguments(name, &call.type_arguments);
            return self.entry(receiver, term, &arguments, span);
        }
        match self.find_method(term, name) {
            Found::Method(applied) if self.signature(applied.function).has_receiver => {
                let applied = self.complete(applied, name, &call.type_arguments);
                return self.call_function(applied, Some(receiver), &arguments, span, expect);
            }
            Found::Method(applied) if !self.signature(applied.function).is_broken => {
                let owner = self.head_name(head).unwrap_or_else(|| self.describe(term));
                let hint =
                    format!("Call it on the type, `{owner}.{text}(...)`, or give it `self` as a parameter.");
                self.error_with_hint(
                    format!("`{text}` is not a method"),
                    name.span,
                    "it takes no `self`",
                    hint,
                );
            }
            Found::Nothing if &*text == "to_str" && arguments.is_empty() => {
                self.note(name, Meaning::ToStr);
                return self.show(receiver, span);
            }
            Found::Nothing if self.visible_field(head, name.symbol).is_some() => {
                let field = self.field(receiver, name, callee);
                return self.call_value(field, &arguments, span);
            }
            Found::Nothing => self.no_method(term, name, "method"),
            Found::Method(_) | Found::Error => {}
        }
        self.terms.taint(term);
        self.failed_call(&arguments, span)
    }

    /// Gives a literal the numeric type that a method needs of it, as in `0.max(x)` and `2.sqrt()`.
    fn type_number(&mut self, receiver: ExprId, name: ast::Name, arguments: &mut [Argument]) {
        let (term, text) = (self.term_of(receiver), self.text(name.symbol));
        if !matches!(self.terms.as_variable(term), Some((Class::Number, _))) {
            return;
        }
        if !matches!(&*text, "min" | "max" | "clamp" | "pow") {
            if !self.has_method(Head::Leaf(Ty::INT), &text) && self.has_method(Head::Leaf(Ty::FLOAT), &text) {
                self.terms.unify(term, Term::FLOAT);
            }
            return;
        }
        for argument in arguments.iter_mut().filter(|it| matches!(it, Argument::Written(it) if !it.is_mut)) {
            let value = self.free_argument(*argument);
            *argument = Argument::Ready(value);
            if self.term_of(value) == Term::FLOAT {
                self.terms.unify(term, Term::FLOAT);
            }
        }
    }

    fn entry(&mut self, map: ExprId, term: Term, arguments: &[Argument], span: Span) -> ExprId {
        if arguments.len() != 2 {
            let error = self.wrong_arity("`entry`", 2, arguments.len(), span);
            self.report(error.hint("It is `entry(key, default)`, as in `counts.entry(word, 0) += 1`."));
            self.terms.taint(term);
            return self.failed_call(arguments, span);
        }
        let parts = self.terms.arguments(term);
        let exprs = self.arguments(arguments, &[Slot::plain(parts[0]), Slot::plain(parts[1])]);
        self.require_builtin(parts[0], Builtin::Hash, self.span_of(exprs[0]), Need::MapKey);
        self.change(map, Change::Entry, span, false);
        self.add(ExprKind::Entry { map, key: exprs[0], default: exprs[1] }, parts[1], span)
    }

    /// `Type.name`. For an interface, the type that implements it is left to inference.
    pub(super) fn static_method(&mut self, term: Term, name: ast::Name) -> Option<Applied> {
        if let Some(mut applied) = self.method_through_interface(term, term, name.symbol) {
            applied.arguments[0] = self.terms.fresh();
            return Some(applied);
        }
        match self.find_method(term, name) {
            Found::Method(applied) => return Some(applied),
            Found::Nothing => {
                let head = self.terms.head(term);
                let is_enum =
                    matches!(head, Head::Adt(id) if self.terms.pool.adt(id).kind == zyn_types::AdtKind::Enum);
                self.no_method(
                    term,
                    name,
                    if is_enum && self.is_capitalised(name.symbol) { "variant" } else { "function" },
                );
            }
            Found::Error => {}
        }
        None
    }

    fn no_method(&mut self, term: Term, name: ast::Name, noun: &str) {
        let (text, owner) = (self.text(name.symbol), self.describe(term));
        let head = self.terms.head(term);
        if &*text == "drop" && matches!(head, Head::Adt(id) if !self.adts[id.index()].destructors.is_empty())
        {
            let hint = "It runs by itself, when the last reference goes.".to_owned();
            return self.error_with_hint("`drop` cannot be called", name.span, "this is a destructor", hint);
        }
        let others =
            [Author::User, Author::PublicLibrary].map(|author| self.candidates(head, name.symbol, author));
        let targets: Vec<String> = (others.iter().flatten())
            .map(|candidate| {
                let decl = &self.impls[candidate.owner.index()];
                let names: Vec<_> = decl.generics.names.iter().map(|&name| self.text(name)).collect();
                self.terms.pool.name(decl.target, &names)
            })
            .collect();
        let hint = match targets.is_empty() {
            true => self.suggest_member(term, name.symbol, true),
            false => Some(format!("It exists for {}.", crate::checker::listed(&targets))),
        };
        self.error_with_hint(
            format!("`{owner}` has no {noun} `{text}`"),
            name.span,
            format!("unknown {noun}"),
            hint,
        );
    }

    fn find_method(&mut self, receiver: Term, name: ast::Name) -> Found {
        if name.symbol == Symbol::MISSING {
            return Found::Error;
        }
        let head = self.terms.head(receiver);
        if let Some(applied) = self.method_through_interface(receiver, receiver, name.symbol) {
            return Found::Method(applied);
        }
        let generics = self.context.generics.clone();
        for bound in generics.bounds.iter().filter(|bound| head == Head::Leaf(bound.param)) {
            if bound.interface == Ty::UNKNOWN {
                return Found::Error;
            }
            if let Some(applied) =
                self.method_through_interface(bound.interface.into(), receiver, name.symbol)
            {
                return Found::Method(applied);
            }
        }
        let authors: &[Author] =
            if self.context.is_library { &[Author::Library] } else { &[Author::User, Author::PublicLibrary] };
        for head in [head, Head::Variable] {
            for &author in authors {
                let candidates = self.candidates(head, name.symbol, author);
                match self.choose(candidates, receiver, name) {
                    Found::Nothing => {}
                    found => return found,
                }
            }
        }
        self.builtin_method(receiver, name.symbol).map_or(Found::Nothing, Found::Method)
    }

    fn method_through_interface(&mut self, interface: Term, receiver: Term, name: Symbol) -> Option<Applied> {
        let Head::Interface(id) = self.terms.head(interface) else { return None };
        let decl = &self.interfaces[id.index()];
        let function = decl.methods[*decl.positions.get(&name)? as usize];
        Some(Applied {
            function,
            arguments: [receiver].into_iter().chain(self.terms.arguments(interface)).collect(),
        })
    }

    fn builtin_method(&mut self, receiver: Term, name: Symbol) -> Option<Applied> {
        let &(builtin, ..) = BUILTINS.iter().find(|builtin| builtin.2 == &**self.names.text(name))?;
        let is_plausible = is_derivable(builtin)
            || matches!(self.terms.head(receiver), Head::Leaf(ty)
                if is_native(ty, builtin) || matches!(self.terms.pool.kind(ty), TyKind::Param(_)));
        self.method_through_interface(self.builtin_interface(builtin).into(), receiver, name)
            .filter(|_| is_plausible)
    }

    fn candidates(&mut self, head: Head, name: Symbol, author: Author) -> Candidates {
        if author != Author::User {
            self.load_methods(head, Some(name));
        }
        let all = self.methods.get(&(head, name)).into_iter().flatten().copied();
        all.filter(|candidate| match (author, self.impls[candidate.owner.index()].is_library) {
            (Author::PublicLibrary, true) => self.functions[candidate.function.index()].is_pub,
            (author, is_library) => is_library == (author != Author::User),
        })
        .collect()
    }

    fn choose(&mut self, mut candidates: Candidates, receiver: Term, name: ast::Name) -> Found {
        if candidates.len() > 1 {
            self.keep_fitting(&mut candidates, receiver);
        }
        if candidates.len() > 1 {
            let receiver = self.terms.default_numbers(receiver, Excuse::Tainted);
            self.keep_fitting(&mut candidates, receiver);
        }
        if let Some(interface) = self.common_interface(&candidates) {
            return self
                .method_through_interface(interface, receiver, name.symbol)
                .map_or(Found::Error, Found::Method);
        }
        if candidates.len() > 1 {
            let Some(ty) = self.terms.ground(receiver) else {
                self.round.stuck.push(Stuck { span: name.span, term: Some(receiver) });
                return Found::Error;
            };
            let Some(best) = self.most_particular(candidates, ty, name) else { return Found::Error };
            candidates = SmallVec::from_slice(&[best]);
        }
        let Some(&candidate) = candidates.first() else { return Found::Nothing };
        let decl = &self.impls[candidate.owner.index()];
        let mut arguments = self.terms.fresh_list(decl.generics.names.len());
        let target = self.terms.instantiate(decl.target, &arguments);
        if !self.terms.unify(target, receiver) {
            return Found::Nothing;
        }
        // Once the receiver's type is known, a more particular `impl` may replace one for every type.
        let is_open = matches!(self.functions[candidate.function.index()].owner, Owner::Interface(..))
            || matches!(self.terms.pool.kind(decl.target), TyKind::Param(_));
        if let Some(interface) = decl.interface.filter(|_| is_open) {
            let interface = self.terms.instantiate(interface, &arguments);
            return self
                .method_through_interface(interface, receiver, name.symbol)
                .map_or(Found::Error, Found::Method);
        }
        arguments.iter_mut().for_each(|argument| *argument = self.terms.resolve(*argument));
        Found::Method(Applied { function: candidate.function, arguments })
    }

    /// If several candidates implement one generic interface, that interface with its arguments left to inference.
    fn common_interface(&mut self, candidates: &[Candidate]) -> Option<Term> {
        let id_of = |candidate: &Candidate| match self
            .terms
            .pool
            .kind(self.impls[candidate.owner.index()].interface?)
        {
            &TyKind::Interface(id, _) => Some(id),
            _ => None,
        };
        let id = id_of(candidates.get(1)?).filter(|&id| candidates.iter().all(|it| id_of(it) == Some(id)))?;
        let arguments = self.terms.fresh_list(self.interfaces[id.index()].arity);
        Some(self.terms.apply(Head::Interface(id), &arguments))
    }

    fn keep_fitting(&mut self, candidates: &mut Candidates, receiver: Term) {
        let ground = self.terms.ground(receiver).filter(|&ty| ty != Ty::UNKNOWN);
        candidates.retain(|&mut candidate| {
            let ImplDecl { target, ref generics, .. } = self.impls[candidate.owner.index()];
            if let Some(ty) = ground.filter(|_| target != Ty::UNKNOWN && !self.terms.pool.is_generic(target))
            {
                return ty == target;
            }
            self.terms.briefly(|terms| {
                let arguments = terms.fresh_list(generics.names.len());
                let target = terms.instantiate(target, &arguments);
                terms.could_unify(target, receiver)
            })
        });
    }

    fn most_particular(&mut self, candidates: Candidates, ty: Ty, name: ast::Name) -> Option<Candidate> {
        let mut ranked: Vec<_> = (candidates.into_iter())
            .map(|candidate| {
                let holds = self
                    .fit(candidate.owner, ty, None)
                    .is_some_and(|it| self.bounds_hold(candidate.owner, &it));
                let decl = &self.impls[candidate.owner.index()];
                ((!holds, decl.interface.is_some(), decl.generics.names.len()), candidate)
            })
            .collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        let [(rank, first), (second_rank, second), ..] = ranked[..] else { return None };
        if rank != second_rank || rank.0 {
            return Some(first);
        }
        let (text, owner) = (self.text(name.symbol), self.describe(ty));
        let [first, second] = [first, second].map(|candidate| self.impls[candidate.owner.index()].span);
        let error = Diagnostic::error(
            format!("`{owner}` has several methods named `{text}`"),
            name.span,
            "ambiguous",
        );
        let hint = format!("Name the interface: `Interface.{text}(value)`.");
        self.report(error.label(first, "one is here").label(second, "another is here").hint(hint));
        None
    }

    fn desugared_name(&mut self, name: &str, span: Span) -> ast::Name {
        ast::Name { symbol: self.names.intern(name), span }
    }

    fn library_method(&mut self, term: Term, name: ast::Name) -> Found {
        let head = self.terms.head(term);
        let candidates = self.candidates(head, name.symbol, Author::Library);
        match self.choose(candidates, term, name) {
            Found::Method(applied) => Found::Method(self.complete(applied, name, &[])),
            _ if term == Term::UNKNOWN => Found::Error,
            other => other,
        }
    }

    pub(super) fn call_library_method(
        &mut self,
        receiver: ExprId,
        name: &str,
        arguments: &[ExprId],
        span: Span,
    ) -> ExprId {
        let term = self.term_of(receiver);
        self.call_desugared(term, Some(receiver), name, arguments, span)
    }

    pub(super) fn call_library_static(
        &mut self,
        term: Term,
        name: &str,
        arguments: &[ExprId],
        span: Span,
    ) -> ExprId {
        self.call_desugared(term, None, name, arguments, span)
    }

    fn call_desugared(
        &mut self,
        term: Term,
        receiver: Option<ExprId>,
        name: &str,
        arguments: &[ExprId],
        span: Span,
    ) -> ExprId {
        let symbol = self.desugared_name(name, span);
        match self.library_method(term, symbol) {
            Found::Method(applied) => {
                self.call_function(applied, receiver, &ready(arguments), span, Expect::Anything)
            }
            Found::Nothing => self.library_lacks(name, &ready(arguments), span),
            Found::Error => self.invalid(span),
        }
    }

    /// The call of a sequence's `cursor`, if its type has one.
    pub(super) fn cursor(&mut self, sequence: ExprId, term: Term) -> Option<ExprId> {
        let span = self.span_of(sequence);
        let name = self.desugared_name("cursor", span);
        let found = match self.find_method(term, name) {
            Found::Method(applied) => Found::Method(self.complete(applied, name, &[])),
            Found::Nothing => self.library_method(term, name),
            Found::Error => Found::Error,
        };
        match found {
            Found::Method(applied) if self.signature(applied.function).has_receiver => {
                Some(self.call_function(applied, Some(sequence), &[], span, Expect::Anything))
            }
            Found::Error => Some(self.invalid(span)),
            _ => None,
        }
    }
}
