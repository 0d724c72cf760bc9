//! The names that a pattern binds.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use zyn_source::{Diagnostic, Span};
use zyn_syntax::{Symbol, ast};
use zyn_types::Variable;
use zyn_types::tree::{PatternId, PatternKind};

use super::{Deferred, Origin, Reason};
use crate::checker::Checker;
use crate::exhaustive::{Coverage, CoveredArm};
use crate::terms::Term;

/// Most patterns have no more names than this, and allocate nothing.
const FEW: usize = 4;

#[derive(Clone, Copy)]
struct Binding {
    name: Symbol,
    variable: Variable,
    term: Term,
    /// `None` while only an earlier alternative has bound it.
    bound_at: Option<Span>,
}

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
    bound: SmallVec<[ast::Name; FEW]>,
    /// Those of earlier alternatives too.
    bindings: SmallVec<[Binding; FEW]>,
    /// The positions of all but the first few of those.
    positions: HashMap<Symbol, usize>,
}

impl Binder {
    pub fn new(origin: Origin, is_refutable: bool) -> Binder {
        Binder {
            origin,
            is_refutable,
            global_at: None,
            binds_copies: origin == Origin::Arm,
            bound: SmallVec::new(),
            bindings: SmallVec::new(),
            positions: HashMap::new(),
        }
    }

    fn find(&mut self, name: Symbol) -> Option<&mut Binding> {
        let early = self.bindings.iter().take(FEW).position(|binding| binding.name == name);
        let position = early.or_else(|| self.positions.get(&name).copied())?;
        Some(&mut self.bindings[position])
    }

    fn add(&mut self, binding: Binding) {
        if self.bindings.len() >= FEW {
            self.positions.insert(binding.name, self.bindings.len());
        }
        self.bindings.push(binding);
    }

    fn mark(&mut self, name: ast::Name) {
        self.bound.push(name);
        self.find(name.symbol).into_iter().for_each(|binding| binding.bound_at = Some(name.span));
    }

    /// Takes back the names that were bound after the first `height`.
    fn unmark(&mut self, height: usize) -> Vec<ast::Name> {
        let names: Vec<ast::Name> = self.bound.drain(height..).collect();
        for name in &names {
            self.find(name.symbol).into_iter().for_each(|binding| binding.bound_at = None);
        }
        names
    }
}

/// The first of `these` that is not among `those`.
fn only_in(these: &[ast::Name], those: &[ast::Name]) -> Option<ast::Name> {
    let those: HashSet<Symbol> = those.iter().map(|name| name.symbol).collect();
    these.iter().copied().find(|name| !those.contains(&name.symbol))
}

impl Checker<'_> {
    /// Checks a pattern that must not fail, and declares its names.
    pub(super) fn bind_certain(&mut self, id: ast::PatternId, term: Term, origin: Origin) -> PatternId {
        self.bind(id, term, Binder::new(origin, false))
    }

    pub(super) fn bind(&mut self, id: ast::PatternId, term: Term, mut binder: Binder) -> PatternId {
        let pattern = self.pattern(id, term, &mut binder);
        for &Binding { name, variable, .. } in &binder.bindings {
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
        let variable = match binder.find(name.symbol).copied() {
            Some(Binding { bound_at: Some(first), .. }) => {
                self.defined_twice("variable", name.symbol, name.span, first);
                return PatternKind::Wildcard;
            }
            Some(Binding { variable, term: first, .. }) => {
                if !self.terms.unify(first, term) {
                    let hint = "A name has one type in all alternatives.".to_owned();
                    self.mismatch(name.span, first, term, Reason::Plain, Some(hint));
                }
                variable
            }
            None => {
                let variable = self.new_variable(name, is_mut, term, binder);
                binder.add(Binding { name: name.symbol, variable, term, bound_at: None });
                variable
            }
        };
        binder.mark(name);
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
        let height = binder.bound.len();
        let mut first: Option<(Vec<ast::Name>, ast::PatternId)> = None;
        let (mut patterns, mut is_reported) = (Vec::with_capacity(alternatives.len()), false);
        for &alternative in alternatives {
            patterns.push(self.pattern(alternative, term, binder));
            let names = binder.unmark(height);
            let (first_names, first_alternative) = first.get_or_insert_with(|| (names.clone(), alternative));
            if is_reported {
                continue;
            }
            let lacking = (only_in(first_names, &names).map(|name| (name, alternative)))
                .or_else(|| only_in(&names, first_names).map(|name| (name, *first_alternative)));
            if let Some((name, alternative)) = lacking {
                let title = format!("`{}` is not bound in every alternative", self.text(name.symbol));
                let error = Diagnostic::error(title, self.context.ast[alternative].span, "not bound here");
                self.report(error.label(name.span, "bound here"));
                is_reported = true;
            }
        }
        first.into_iter().flat_map(|(names, _)| names).for_each(|name| binder.mark(name));
        PatternKind::Or(patterns)
    }
}
