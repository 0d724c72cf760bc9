//! What may be changed: assigned, passed as `mut`, or changed by a method.

use hashbrown::HashMap;
use zyn_source::{Diagnostic, Span};
use zyn_types::tree::{ExprId, ExprKind, Literal};
use zyn_types::{AdtKind, FunctionId, Variable};

use super::Origin;
use crate::checker::Checker;
use crate::terms::{Head, Term};

const IN_PLACE: &str =
    "A call or a slice gives a copy. Go through fields and indexes only, as in `m[key].push(x)`.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Assignment,
    /// `+=` and the like.
    Update,
    Argument,
    Receiver(FunctionId),
    Entry,
    Iteration,
}

#[derive(PartialEq)]
enum Step {
    Field(u32),
    Literal(Literal),
    Variable(Variable),
    /// An index that is known only at run time.
    Computed,
}

pub(super) struct Place {
    root: ExprId,
    variable: Option<Variable>,
    /// From the root outwards.
    steps: Vec<Step>,
    is_behind_reference: bool,
    /// It lies in a map's `entry`, where that map has been checked.
    is_in_entry: bool,
}

impl Place {
    /// Whether `other` is certainly this place, or a part of it.
    fn contains(&self, other: &Place) -> bool {
        self.variable.is_some()
            && self.variable == other.variable
            && self.steps.len() <= other.steps.len()
            && self.steps.iter().zip(&other.steps).all(|(own, other)| own == other && *own != Step::Computed)
    }
}

impl Checker<'_> {
    pub(super) fn place(&mut self, mut root: ExprId) -> Place {
        let (mut steps, mut is_behind_reference, mut is_in_entry) = (Vec::new(), false, false);
        loop {
            match *self.kind_of(root) {
                ExprKind::Field(base, position) => {
                    let term = self.term_of(base);
                    is_behind_reference |= self.is_reference(term);
                    steps.push(Step::Field(position));
                    root = base;
                }
                ExprKind::Index(base, key) | ExprKind::Entry { map: base, key, .. } => {
                    is_in_entry |= matches!(self.kind_of(root), ExprKind::Entry { .. });
                    steps.push(match self.kind_of(key) {
                        ExprKind::Literal(literal) => Step::Literal(literal.clone()),
                        other => Variable::named_by(other).map_or(Step::Computed, Step::Variable),
                    });
                    root = base;
                }
                _ => break,
            }
        }
        steps.reverse();
        let variable = Variable::named_by(self.kind_of(root));
        Place { root, variable, steps, is_behind_reference, is_in_entry }
    }

    pub fn is_reference(&mut self, term: Term) -> bool {
        matches!(self.terms.head(term), Head::Adt(id) if self.terms.pool.adt(id).kind == AdtKind::Reference)
    }

    /// Whether an expression reads a variable, or a part of one.
    pub(super) fn is_stored(&mut self, expr: ExprId) -> bool {
        self.place(expr).variable.is_some()
    }

    /// Checks the `mut` arguments of one call.
    pub(super) fn change_all(&mut self, changed: &[(ExprId, Change)], span: Span, is_only_change: bool) {
        let mut by_variable: HashMap<Option<Variable>, Vec<(Place, Span)>> = HashMap::new();
        for &(expr, how) in changed {
            if !self.change(expr, how, span, is_only_change && changed.len() == 1) || changed.len() == 1 {
                continue;
            }
            let (place, at) = (self.place(expr), self.span_of(expr));
            let earlier = by_variable.entry(place.variable).or_default();
            if let Some((_, first)) =
                earlier.iter().find(|(other, _)| other.contains(&place) || place.contains(other))
            {
                let error =
                    Diagnostic::error("two `mut` arguments overlap", at, "this is changed twice at once")
                        .label(*first, "the other is here");
                self.report(error.hint("They must differ in a variable, a field or an index."));
            }
            earlier.push((place, at));
        }
    }

    /// Checks that `expr` may be changed by the operation at `span`, and tells whether it is a place at all.
    /// With `is_only_change`, the operation does not count as a use of the variable.
    pub(super) fn change(&mut self, expr: ExprId, how: Change, span: Span, is_only_change: bool) -> bool {
        let (place, at) = (self.place(expr), self.span_of(expr));
        if let Some(&(_, iterated)) = self.draft.iterated.iter().find(|(array, _)| place.contains(array)) {
            let error =
                Diagnostic::error("this array is changed while `for mut` goes over it", at, "changed here")
                    .label(iterated, "its elements are in use");
            self.report(error.hint("Loop over its indexes instead, or make the change after the loop."));
            return true;
        }
        if place.is_behind_reference || place.is_in_entry {
            return true;
        }
        let Some(variable) = place.variable else {
            let is_excused = matches!(how, Change::Receiver(_)) || self.term_of(place.root) == Term::UNKNOWN;
            if !is_excused {
                self.not_a_place(how, place.root, at);
            } else if let Change::Receiver(method) = how
                && is_only_change
                && self.is_library(self.functions[method.index()].home)
            {
                let warning = Diagnostic::warning(
                    "this changes a copy that is never read again",
                    span,
                    "the original stays as it was",
                );
                self.draft.warnings.push(warning.hint(IN_PLACE));
            }
            return false;
        };
        if let (Change::Receiver(method), true) = (how, place.steps.is_empty()) {
            self.check_resizing(variable, method, span);
        }
        let is_mut = match variable {
            Variable::Local(local) => self.draft.locals[local.index()].is_mut,
            Variable::Global(global) => self.globals[global.index()].is_mut,
        };
        if !is_mut || self.is_fixed_receiver(variable) {
            self.immutable(variable, how, place.steps.is_empty(), at);
        } else if how == Change::Assignment && place.steps.is_empty() {
            self.draft.usage.overwrites.push(place.root);
        } else if is_only_change && !self.may_be_shared(expr, how) {
            let loop_starts = self.draft.loops.iter().map(|enclosing| enclosing.start);
            self.draft.usage.note_change(variable, place.root, span, loop_starts);
        }
        true
    }

    /// Whether a call may change an instance, which others see, and not the variable that holds it.
    fn may_be_shared(&mut self, expr: ExprId, how: Change) -> bool {
        let term = self.term_of(expr);
        matches!(how, Change::Argument | Change::Receiver(_))
            && (self.is_reference(term) || matches!(self.terms.head(term), Head::Interface(_)))
    }

    fn is_fixed_receiver(&self, variable: Variable) -> bool {
        matches!(variable, Variable::Local(local) if self.draft.facts[local.index()].origin == Origin::FixedReceiver)
    }

    fn not_a_place(&mut self, how: Change, root: ExprId, span: Span) {
        let title = match how {
            Change::Assignment | Change::Update => "cannot assign to this",
            Change::Argument => "cannot pass this as `mut`",
            Change::Iteration => "`for mut` cannot change this",
            Change::Entry | Change::Receiver(_) => "`entry` cannot change this",
        };
        let (label, hint) = match self.kind_of(root) {
            ExprKind::Closure { .. } => {
                ("this is a function", "Only a `let mut` variable can be given another.")
            }
            ExprKind::Call(..) if self.span_of(root) != span => ("this is part of a copy", IN_PLACE),
            _ => (
                "this is a temporary value",
                "Only a variable, or a field or element of one, can be changed.",
            ),
        };
        self.error_with_hint(title, span, label, hint.to_owned());
    }

    fn immutable(&mut self, variable: Variable, how: Change, is_whole: bool, span: Span) {
        let (name, declared, origin) = match variable {
            Variable::Local(local) => {
                let facts = &self.draft.facts[local.index()];
                (self.draft.locals[local.index()].name.clone(), facts.span, facts.origin)
            }
            Variable::Global(global) => {
                let name = self.globals[global.index()].name;
                (self.text(name.symbol), name.span, Origin::Let)
            }
        };
        let (verb, label) = match how {
            Change::Assignment | Change::Update if is_whole => ("assign to", "it is not `mut`".to_owned()),
            Change::Receiver(method) => {
                ("change", format!("`{}` changes this", self.text(self.functions[method.index()].name)))
            }
            Change::Entry => ("change", "`entry` changes this".to_owned()),
            _ => ("change", format!("`{name}` is not `mut`")),
        };
        let hint = match origin {
            Origin::Param | Origin::FixedReceiver if &*name == "self" => {
                "Declare the method with `mut self`.".to_owned()
            }
            Origin::Param | Origin::FixedReceiver => format!(
                "To change the caller's value, declare it `mut {name}`. For a copy, write `let mut {name} = {name}`."
            ),
            Origin::Counter => {
                format!("A loop counts by itself. Use `while`, or a copy: `let mut {name} = {name}`.")
            }
            Origin::For => {
                format!("To change the elements of an array in place, write `for mut {name} in ...`.")
            }
            Origin::Arm | Origin::ClosureParam => format!("Bind it as `mut {name}`, which is a copy."),
            Origin::Let | Origin::Hidden => format!("Declare it with `let mut {name}`."),
        };
        let error = Diagnostic::error(format!("cannot {verb} `{name}`"), span, label);
        self.report(error.label(declared, "declared here").hint(hint));
    }
}
