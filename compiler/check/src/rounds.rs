//! Infers the bodies of a file together.
//!
//! Inference goes forward through the code, so it can need a type that only later code decides:
//! `stack[0].name` before the first `stack.push(..)`, or a global in a function that runs first. Such a
//! place is *stuck*: it is skipped in silence, and the bodies are checked again with the types that
//! variables had at the end. Most files take one round.

use std::mem;

use hashbrown::{HashMap, HashSet};
use zyn_source::{Diagnostic, FileId, Span, limits};
use zyn_syntax::Symbol;
use zyn_types::{FunctionId, Ty};

use crate::body::Draft;
use crate::checker::Checker;
use crate::declarations::State;
use crate::terms::{Excuse, Term};

#[derive(Default)]
pub struct Round {
    pub diagnostics: Vec<Diagnostic>,
    pub unknown_names: HashSet<(FileId, Symbol)>,
    pub drafts: Vec<(FunctionId, Draft)>,
    pub stuck: Vec<Stuck>,
    pub is_over_limit: bool,
    /// The types that earlier rounds found, by the place where the variable is declared.
    pub lessons: HashMap<Span, Ty>,
}

pub struct Stuck {
    pub span: Span,
    /// `None` for a global whose `let` had not been reached.
    pub term: Option<Term>,
}

impl Checker<'_> {
    /// Checks and finishes the functions of `group`, and the globals from `first_global` on.
    pub fn infer_group(&mut self, first_global: usize) {
        for round in 1.. {
            let mut next = 0;
            while let Some(&function) = self.group.get(next) {
                self.draft_function(function);
                next += 1;
            }
            self.round.is_over_limit = round == limits::INFERENCE_ROUNDS;
            let is_last = self.round.stuck.is_empty() || self.round.is_over_limit;
            if is_last
                || !(self.learn(first_global, Excuse::Diverges) || self.learn(first_global, Excuse::Tainted))
            {
                break;
            }
            self.round = Round { lessons: mem::take(&mut self.round.lessons), ..Round::default() };
            self.group.iter().for_each(|function| self.functions[function.index()].state = State::Unchecked);
            self.globals[first_global..].iter_mut().for_each(|global| global.term = None);
            self.suggestions_made = 0;
        }
        self.finish_group(first_global);
        self.group.clear();
        self.round = Round::default();
        self.terms.clear();
    }

    /// Records the types that variables have now, and tells whether any is new.
    fn learn(&mut self, first_global: usize, default_up_to: Excuse) -> bool {
        let open = self.round.drafts.iter().flat_map(|(_, draft)| &draft.open);
        let variables = open.filter(|open| open.kind.is_variable()).map(|open| (open.span, open.term));
        let globals =
            self.globals[first_global..].iter().filter_map(|global| Some((global.name.span, global.term?)));
        let sites: Vec<(Span, Term)> = variables.chain(globals).collect();
        let known = self.round.lessons.len();
        for (span, term) in sites {
            let term = self.terms.default_numbers(term, default_up_to);
            if let Some(ty) = self.terms.ground(term).filter(|&ty| ty != Ty::UNKNOWN) {
                self.round.lessons.entry(span).or_insert(ty);
            }
        }
        self.terms.too_deep = false;
        self.round.lessons.len() > known
    }
}
