//! The move and borrow checker of `--memory owned`. `docs/owned.md` has its rules.
//!
//! Each instance of a user's function is run over abstract states (`state`), which say for every variable
//! whether it owns, what it borrows (`paths`), and what has ended that. An error is reported at the next
//! use. What a function replaces under its parameters is its [`Summary`], solved to a fixed point.
//!
//! Memory safety does not rest on this: the code is counted and verified like any other.

mod calls;
mod closures;
mod control;
mod errors;
mod flow;
mod library;
mod paths;
mod patterns;
mod places;
mod state;

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use flow::Flow;
use hashbrown::{HashMap, HashSet};
use paths::{Path, Place};
use state::Overlap;
use zyn_source::{Diagnostic, Span};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{GlobalId, Instance, Ty, TyKind};

use crate::Plan;
use crate::analysis::Analysis;
use crate::instances::{Frame, Known, Walk};

/// Whose instances a function reaches from outside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outside {
    Param(usize),
    Global(GlobalId),
}

#[derive(Clone, Default, PartialEq)]
struct Summary {
    /// The places that it may replace or move out of, each with its type.
    writes: BTreeSet<(Outside, Path, Ty)>,
    globals: BTreeSet<GlobalId>,
    /// The parameters that hold closures which it stores.
    keeps: BTreeSet<usize>,
    /// Those after which it uses the borrow.
    overlaps: BTreeSet<Overlap>,
    /// Of top-level code: what it leaves moved out of its globals.
    gone: BTreeSet<(Place, Span)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Called {
    Instance(Instance),
    /// All closures of a function type.
    Closures(Ty),
}

/// What the checks of all functions share.
#[derive(Default)]
struct Facts {
    /// The types that become interface values somewhere.
    boxed: Vec<Ty>,
    held: HashMap<Ty, Rc<[Ty]>>,
    summaries: HashMap<Called, Summary>,
    /// By the position of a frame.
    callers: HashMap<Called, BTreeSet<usize>>,
    outdated: Vec<usize>,
}

impl Facts {
    /// The `@reference` types of the user's that a value of the type owns directly, and not through another.
    fn held(&mut self, analysis: &mut Analysis, ty: Ty) -> Rc<[Ty]> {
        if let Some(known) = self.held.get(&ty) {
            return known.clone();
        }
        let (mut held, mut seen) = (Vec::new(), HashSet::<Ty>::new());
        let mut pending = Vec::from_iter(analysis.parts(ty).map(|_| ty));
        while let Some(part) = pending.pop() {
            if !seen.insert(part) {
                continue;
            }
            match analysis.kind(part) {
                TyKind::Function(..) => {}
                TyKind::Interface(..) => pending.extend(self.implementers(analysis, part)),
                _ if analysis.is_reference(part) => {
                    held.extend(analysis.library_name(part).is_none().then_some(part))
                }
                TyKind::Adt(id, _) if !analysis.is_stream(part) => {
                    let types = analysis.program.types();
                    pending.extend((0..types.adt(id).variants.len()).flat_map(|at| types.fields(part, at)));
                }
                kind => pending.extend(kind.children()),
            }
        }
        self.held.entry(ty).or_insert(held.into()).clone()
    }

    fn implementers(&self, analysis: &mut Analysis, interface: Ty) -> Vec<Ty> {
        let fits = |&ty: &Ty| analysis.parts(ty).is_some() && analysis.program.implements(interface, ty);
        self.boxed.iter().copied().filter(fits).collect()
    }

    /// Whether dropping a value of one type can drop an instance that a value of the other holds directly.
    fn may_drop(&mut self, analysis: &mut Analysis, dropped: Ty, holder: Ty) -> bool {
        let held = self.held(analysis, holder);
        analysis.parts(dropped).is_none_or(|parts| {
            parts
                .iter()
                .any(|&part| held.contains(&part) || matches!(analysis.kind(part), TyKind::Interface(..)))
        })
    }

    fn summary(&mut self, called: Called, caller: usize) -> Summary {
        self.callers.entry(called.clone()).or_default().insert(caller);
        self.summaries.get(&called).cloned().unwrap_or_default()
    }

    fn extend(&mut self, called: Called, more: Summary) {
        let summary = self.summaries.entry(called.clone()).or_default();
        let before = summary.clone();
        for (outside, path, ty) in more.writes {
            let is_crowded = summary.writes.len() >= paths::MOST_PLACES;
            summary.writes.insert((outside, if is_crowded { path.blurred() } else { path }, ty));
        }
        summary.globals.extend(more.globals);
        summary.keeps.extend(more.keeps);
        summary.gone.extend(more.gone);
        let room = paths::MOST_PLACES.saturating_sub(summary.overlaps.len());
        let new: Vec<Overlap> = more.overlaps.difference(&summary.overlaps).take(room).cloned().collect();
        summary.overlaps.extend(new);
        if *summary != before {
            self.outdated.extend(self.callers.get(&called).into_iter().flatten());
        }
    }
}

impl Plan<'_> {
    /// Reports what breaks the rules of single ownership, and notes the moves for the middle.
    pub fn check_ownership(&mut self) {
        let analysis = &mut self.analysis;
        let (mut walk, mut known, mut frames) = (Walk::default(), Known::default(), Vec::new());
        let mut facts = Facts::default();
        for function in analysis.program.user_functions() {
            walk.add(analysis, &Instance { function, arguments: Rc::default() }, None);
        }
        while let Some((instance, through)) = walk.next() {
            let steps = known.steps(analysis, &instance);
            walk.follow(analysis, &steps, through);
            if !analysis.program.is_library_function(instance.function) {
                let call = through.filter(|_| !instance.arguments.is_empty());
                frames.extend(analysis.frame(&instance).map(|frame| (frame, call)));
            }
        }
        facts.boxed = walk.boxed;
        // Top-level code calls the most and is called by nothing, so it comes last.
        frames.sort_by_key(|(frame, call)| (analysis.top_level.contains(&frame.code.id), call.is_some()));

        let mut errors: Vec<Vec<Diagnostic>> = vec![Vec::new(); frames.len()];
        let (mut pending, mut is_pending) = (VecDeque::from_iter(0..frames.len()), vec![true; frames.len()]);
        while let Some(at) = pending.pop_front() {
            is_pending[at] = false;
            let frame = &frames[at].0;
            let (found, moves) = Flow::check(analysis, &mut facts, frame, at);
            errors[at] = found;
            self.moves.insert(frame.instance(), Rc::new(moves));
            let is_news = |caller: &usize| !std::mem::replace(&mut is_pending[*caller], true);
            pending.extend(facts.outdated.drain(..).filter(is_news));
        }
        let mut blamed = HashSet::new();
        for ((_, call), found) in frames.iter().zip(errors) {
            let with_call = |error| {
                call.iter()
                    .fold(error, |error: Diagnostic, &call| error.label(call, "with the types of this call"))
            };
            let found = found.into_iter().filter(|error| blamed.insert(error.primary.span));
            self.diagnostics.extend(found.map(with_call));
        }
    }
}

impl Frame {
    fn instance(&self) -> Instance {
        Instance { function: self.code.id, arguments: self.arguments.clone() }
    }

    fn is_closure(&self, expr: ExprId) -> bool {
        matches!(self.code.kind(expr), ExprKind::Closure { .. })
    }
}
