//! The names that a pattern binds.

use smallvec::SmallVec;
use zyn_source::Diagnostic;
use zyn_syntax::{Symbol, ast};
use zyn_types::Variable;
use zyn_types::tree::{PatternId, PatternKind};

use super::{Deferred, Origin, Reason};
use crate::checker::Checker;
use crate::exhaustive::{Coverage, CoveredArm};
use crate::terms::Term;

/// The state of checking one whole pattern.
pub(super) struct Binder {
    origin: Origin,
    /// It may fail, and so a capitalised name in it is a variant.
    pub is_refutable: bool,
    /// The end of the top-level `let` that it belongs to.
    pub global_at: Option<u32>,
    /// Its variables are copies of something that lives on.
    pub binds_copies: bool,
    /// The names bound on the way to the current part.
    bound: SmallVec<[ast::Name; 4]>,
    /// Those of earlier alternatives too.
    variables: SmallVec<[(Symbol, Variable, Term); 4]>,
    is_in_alternative: bool,
}

impl Binder {
    pub fn new(origin: Origin, is_refutable: bool) -> Binder {
        Binder {
            origin,
            is_refutable,
            global_at: None,
            binds_copies: origin == Origin::Arm,
            bound: SmallVec::new(),
            variables: SmallVec::new(),
            is_in_alternative: false,
        }
    }
}

impl Checker<'_> {
    /// Checks a pattern that must not fail, and declares its names.
    pub(super) fn bind_certain(&mut self, id: ast::PatternId, term: Term, origin: Origin) -> PatternId {
        self.bind(id, term, Binder::new(origin, false))
    }

    pub(super) fn bind(&mut self, id: ast::PatternId, term: Term, mut binder: Binder) -> PatternId {
        let pattern = self.pattern(id, term, &mut binder);
        for &(name, variable, _) in &binder.variables {
            if let Variable::Local(local) = variable {
                self.reveal(name, Some(local));
            }
        }
        let typed = &self.draft.patterns[pattern.index()];
        let is_plain =
            matches!(typed.kind, PatternKind::Wildcard | PatternKind::Local(_) | PatternKind::Global(_));
        if !binder.is_refutable && !is_plain {
            let span = self.context.ast[id].span;
            let arms = vec![CoveredArm { pattern, is_guarded: false, span }];
            self.draft.deferred.push(Deferred::Coverage(Coverage {
                ty: typed.ty,
                arms,
                span,
                origin: binder.origin,
            }));
        }
        pattern
    }

    pub fn is_capitalised(&self, name: Symbol) -> bool {
        self.names.text(name).starts_with(char::is_uppercase)
    }

    pub(super) fn binding(
        &mut self,
        name: ast::Name,
        is_mut: bool,
        term: Term,
        binder: &mut Binder,
    ) -> PatternKind {
        if let Some(first) = binder.bound.iter().find(|bound| bound.symbol == name.symbol) {
            self.defined_twice("variable", name.symbol, name.span, first.span);
            return PatternKind::Wildcard;
        }
        binder.bound.push(name);
        let earlier =
            binder.variables.iter().filter(|_| binder.is_in_alternative).find(|it| it.0 == name.symbol);
        let variable = match earlier {
            Some(&(_, variable, first)) => {
                if !self.terms.unify(first, term) {
                    let hint = "A name has one type in all alternatives.".to_owned();
                    self.mismatch(name.span, first, term, Reason::Plain, Some(hint));
                }
                variable
            }
            None => {
                let variable = self.new_variable(name, is_mut, term, binder);
                binder.variables.push((name.symbol, variable, term));
                variable
            }
        };
        match variable {
            Variable::Local(local) => PatternKind::Local(local),
            Variable::Global(global) => PatternKind::Global(global),
        }
    }

    fn new_variable(&mut self, name: ast::Name, is_mut: bool, term: Term, binder: &Binder) -> Variable {
        let namesakes = self.scopes[self.module_scope().index()].globals.get(&name.symbol);
        let global = binder.global_at.zip(namesakes).and_then(|(set_at, namesakes)| {
            let position =
                namesakes.binary_search_by_key(&set_at, |global| self.globals[global.index()].set_at);
            position.ok().map(|position| namesakes[position])
        });
        let variable = match global {
            Some(global) => {
                if let Some(&lesson) = self.round.lessons.get(&self.globals[global.index()].name.span)
                    && !self.terms.unify(term, lesson.into())
                {
                    self.mismatch(name.span, lesson.into(), term, Reason::Plain, None);
                }
                self.globals[global.index()].term = Some(term);
                Variable::Global(global)
            }
            None => Variable::Local(self.add_local(name, term, is_mut, binder.origin)),
        };
        if is_mut && binder.binds_copies {
            self.draft.usage.note_copy(variable, name.span, self.draft.loops.len());
        }
        variable
    }

    pub(super) fn alternatives(
        &mut self,
        alternatives: &[ast::PatternId],
        term: Term,
        binder: &mut Binder,
    ) -> PatternKind {
        let (height, was_in_alternative) = (binder.bound.len(), binder.is_in_alternative);
        binder.is_in_alternative = true;
        let mut first: Option<(Vec<ast::Name>, ast::PatternId)> = None;
        let (mut patterns, mut is_reported) = (Vec::with_capacity(alternatives.len()), false);
        for &alternative in alternatives {
            patterns.push(self.pattern(alternative, term, binder));
            let names: Vec<ast::Name> = binder.bound.drain(height..).collect();
            let (first_names, first_alternative) = first.get_or_insert_with(|| (names.clone(), alternative));
            let only_in = |these: &[ast::Name], those: &[ast::Name]| {
                these.iter().copied().find(|name| those.iter().all(|other| other.symbol != name.symbol))
            };
            let lacking = (only_in(first_names, &names).map(|name| (name, alternative))).or(only_in(
                &names,
                first_names,
            )
            .map(|name| (name, *first_alternative)));
            if let Some((name, alternative)) = lacking.filter(|_| !is_reported) {
                let title = format!("`{}` is not bound in every alternative", self.text(name.symbol));
                let error = Diagnostic::error(title, self.context.ast[alternative].span, "not bound here");
                self.report(error.label(name.span, "bound here"));
                is_reported = true;
            }
        }
        binder.bound.extend(first.into_iter().flat_map(|(names, _)| names));
        binder.is_in_alternative = was_in_alternative;
        PatternKind::Or(patterns)
    }
}
