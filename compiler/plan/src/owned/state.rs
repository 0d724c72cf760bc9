//! What is known at one point of a function about the variables that hold instances.

use std::collections::BTreeMap;
use std::rc::Rc;

use zyn_source::Span;
use zyn_types::Ty;

use super::paths::{MOST_PLACES, Path, Place, Root, Step};

/// A variable keeps the nearest ones.
const MOST_ANCHORS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The value holds instances that this place owns.
    Borrows,
    /// A closure or a stream in it does.
    Captures,
    /// A closure in it names this `let mut`, and so sees what is assigned to it.
    Shares,
    /// Calling a closure in it may replace this place, which has this type.
    Replaces(Ty),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loan {
    /// Its root is an owner.
    pub place: Place,
    pub claim: Claim,
    pub span: Span,
}

/// One that neither owns nor borrows holds no instance, as `None` does.
#[derive(Clone, Default, PartialEq)]
pub struct Value {
    pub owns: bool,
    /// Any of them may apply.
    pub loans: Vec<Loan>,
    /// Where it certainly lies, seen from variables that may themselves borrow. This stays exact in a loop,
    /// where its loans do not.
    pub anchors: Vec<Place>,
}

impl Value {
    pub fn owned() -> Value {
        Value { owns: true, ..Value::default() }
    }

    pub fn lent(root: Root, claim: Claim, span: Span) -> Value {
        Value { loans: vec![Loan { place: Place::of(root), claim, span }], ..Value::default() }
    }

    pub fn borrows(&self) -> impl Iterator<Item = &Loan> {
        self.loans.iter().filter(|loan| loan.claim == Claim::Borrows)
    }

    pub fn is_borrowed(&self) -> bool {
        self.borrows().next().is_some()
    }

    pub fn is_vacant(&self) -> bool {
        !self.owns && !self.is_borrowed()
    }

    /// Only what its closures and streams need.
    pub fn code_only(mut self) -> Value {
        self.loans.retain(|loan| loan.claim != Claim::Borrows);
        Value { loans: self.loans, ..Value::default() }
    }

    /// As a closure or a stream holds it.
    pub fn captured(mut self) -> Value {
        let borrows = self.loans.iter_mut().filter(|loan| loan.claim == Claim::Borrows);
        borrows.for_each(|loan| loan.claim = Claim::Captures);
        self.code_only()
    }

    pub fn then(mut self, path: &Path) -> Value {
        let borrows = self.loans.iter_mut().filter(|loan| loan.claim == Claim::Borrows);
        let places = borrows.map(|loan| &mut loan.place).chain(&mut self.anchors);
        places.for_each(|place| *place = place.then(path));
        self
    }

    pub fn step(self, step: Step) -> Value {
        self.then(&Place::of(Root::Elsewhere).step(step).path)
    }

    pub fn add_loans(&mut self, loans: impl IntoIterator<Item = Loan>) {
        for mut loan in loans {
            let is_known = |all: &[Loan], new: &Loan| {
                all.iter().any(|old| (&old.place, old.claim) == (&new.place, new.claim))
            };
            if self.loans.len() >= MOST_PLACES && !is_known(&self.loans, &loan) {
                loan.place.path = loan.place.path.blurred();
            }
            if !is_known(&self.loans, &loan) {
                self.loans.push(loan);
            }
        }
    }

    /// Makes it stand for the other as well.
    pub fn merge(&mut self, other: Value) {
        self.merge_given(other, |_| false, |_| false);
    }

    /// An anchor at a variable that is vacant on one side says nothing wrong about that side.
    fn merge_given(
        &mut self,
        other: Value,
        was_vacant: impl Fn(Root) -> bool,
        is_vacant: impl Fn(Root) -> bool,
    ) {
        if !self.is_borrowed() && other.is_borrowed() {
            self.anchors.clone_from(&other.anchors);
        } else if other.is_borrowed() {
            let at = |anchors: &[Place], root| anchors.iter().position(|anchor| anchor.root == root);
            let is_new =
                |theirs: &&Place| at(&self.anchors, theirs.root).is_none() && was_vacant(theirs.root);
            let new: Vec<Place> = other.anchors.iter().filter(is_new).cloned().collect();
            self.anchors.retain_mut(|own| match at(&other.anchors, own.root) {
                Some(at) => {
                    own.path = own.path.merged(&other.anchors[at].path);
                    true
                }
                None => is_vacant(own.root),
            });
            self.anchors.extend(new);
        }
        self.owns |= other.owns;
        self.add_loans(other.loans);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Moved,
    Replaced,
    /// By something that a call does.
    Changed,
    Dropped,
}

/// What happened to the owner of a loan.
#[derive(Clone, Copy, PartialEq)]
pub struct Ending {
    pub fate: Fate,
    pub span: Span,
    pub lent: Span,
}

#[derive(Clone, PartialEq)]
pub struct Holder {
    pub value: Value,
    pub ty: Ty,
    pub moved: Vec<(Path, Span)>,
    pub ended: Option<Ending>,
    pub overlaps: Vec<Overlap>,
}

/// A place is replaced while another is borrowed. Only a caller can tell whether their roots are the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Overlap {
    pub replaced: (Place, Ty),
    pub borrowed: (Place, Ty),
}

impl Holder {
    fn note(&mut self, overlap: Overlap) {
        if self.overlaps.len() < MOST_PLACES && !self.overlaps.contains(&overlap) {
            self.overlaps.push(overlap);
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub is_reachable: bool,
    pub holders: BTreeMap<Root, Rc<Holder>>,
}

impl State {
    pub fn get(&self, root: Root) -> Option<&Holder> {
        self.holders.get(&root).map(Rc::as_ref)
    }

    pub fn get_mut(&mut self, root: Root) -> Option<&mut Holder> {
        self.holders.get_mut(&root).map(Rc::make_mut)
    }

    /// Gives a variable a new value. If that is all that another one holds, what lies below the other lies
    /// below it too.
    pub fn set(&mut self, root: Root, mut value: Value, ty: Ty) {
        self.forget(root);
        value.anchors.retain(|anchor| anchor.root != root);
        value.anchors.drain(..value.anchors.len().saturating_sub(MOST_ANCHORS));
        if let Some(twin) =
            value.anchors.iter().find(|anchor| anchor.path.is_empty()).map(|anchor| anchor.root)
        {
            for (&other, holder) in &mut self.holders {
                let below = holder.value.anchors.iter().find(|anchor| anchor.root == twin);
                let path = below.map(|anchor| anchor.path.clone()).or((other == twin).then(Path::default));
                if let Some(path) = path
                    .filter(|_| holder.value.is_borrowed() && holder.value.anchors.len() < 2 * MOST_ANCHORS)
                {
                    Rc::make_mut(holder).value.anchors.push(Place { root, path });
                }
            }
        }
        self.holders.insert(
            root,
            Rc::new(Holder { value, ty, moved: Vec::new(), ended: None, overlaps: Vec::new() }),
        );
    }

    pub fn forget(&mut self, root: Root) -> Option<Rc<Holder>> {
        let old = self.holders.remove(&root)?;
        for holder in self.holders.values_mut() {
            if holder.value.anchors.iter().any(|anchor| anchor.root == root) {
                Rc::make_mut(holder).value.anchors.retain(|anchor| anchor.root != root);
            }
        }
        Some(old)
    }

    fn is_vacant(&self, root: Root) -> bool {
        self.get(root).is_some_and(|holder| holder.value.is_vacant())
    }

    pub fn join(&mut self, other: &State) {
        if !self.is_reachable || !other.is_reachable {
            return if other.is_reachable {
                self.clone_from(other)
            };
        }
        let mut changed = Vec::new();
        for (&root, own) in &self.holders {
            let Some(theirs) = other.holders.get(&root).filter(|&theirs| !Rc::ptr_eq(own, theirs)) else {
                continue;
            };
            let mut joined = Holder::clone(own);
            joined.value.merge_given(
                theirs.value.clone(),
                |root| self.is_vacant(root),
                |root| other.is_vacant(root),
            );
            joined.ended = joined.ended.or(theirs.ended);
            theirs.overlaps.iter().for_each(|overlap| joined.note(overlap.clone()));
            joined.moved.extend(
                theirs.moved.iter().filter(|new| own.moved.iter().all(|old| old.0 != new.0)).cloned(),
            );
            changed.push((root, Rc::new(joined)));
        }
        self.holders.extend(changed);
    }

    /// The instances at a place, as a borrow of them.
    pub fn borrow(&self, place: &Place, span: Span) -> Value {
        let held = self.get(place.root).map_or_else(Value::owned, |holder| holder.value.clone());
        let mut value = held.then(&place.path);
        if std::mem::take(&mut value.owns) {
            value.loans.push(Loan { place: place.clone(), claim: Claim::Borrows, span });
        }
        value.loans.iter_mut().filter(|loan| loan.claim == Claim::Borrows).for_each(|loan| loan.span = span);
        value.anchors.push(place.clone());
        value
    }

    /// Notes the borrows from one parameter or global that replacing a part of another might end.
    pub fn note_overlaps(&mut self, replaced: &Place, ty: Ty, mut may_hold: impl FnMut(Ty) -> bool) {
        let may_be_same = |loan: &&Loan| match (replaced.root, loan.place.root) {
            (Root::Param(a), Root::Param(b)) => a != b,
            roots => matches!(roots, (Root::Param(_), Root::Global(_)) | (Root::Global(_), Root::Param(_))),
        };
        for holder in self.holders.values_mut() {
            // The caller sees to an argument itself.
            let borrows =
                holder.value.borrows().filter(may_be_same).filter(|loan| !loan.place.path.is_empty());
            let places: Vec<Place> = borrows.map(|loan| loan.place.clone()).collect();
            for place in places.into_iter().filter(|_| may_hold(holder.ty)).collect::<Vec<_>>() {
                let overlap = Overlap { replaced: (replaced.clone(), ty), borrowed: (place, holder.ty) };
                Rc::make_mut(holder).note(overlap);
            }
        }
    }

    /// Ends the loans of what lies at `target`, for the holders whose type passes the test.
    pub fn end_loans(
        &mut self,
        target: &Value,
        fate: Fate,
        span: Span,
        mut may_hold: impl FnMut(Root, Ty) -> bool,
    ) {
        // A closure sees what is assigned to a `let mut` that it shares, and keeps that variable alive.
        let ends = |claim| {
            matches!(claim, Claim::Borrows | Claim::Captures) || (claim, fate) == (Claim::Shares, Fate::Moved)
        };
        for (&root, holder) in self.holders.iter_mut().filter(|entry| entry.1.ended.is_none()) {
            let is_hit = |loan: &&Loan| {
                let reaches = |own: &Loan| {
                    own.place.root == loan.place.root && own.place.path.may_drop(&loan.place.path)
                };
                ends(loan.claim) && target.borrows().any(reaches)
            };
            let Some(loan) = holder.value.loans.iter().find(is_hit) else { continue };
            let is_apart = |own: &Place| {
                target
                    .anchors
                    .iter()
                    .any(|anchor| anchor.root == own.root && !anchor.path.may_drop(&own.path))
            };
            let is_spared = loan.claim == Claim::Borrows
                && (holder.value.anchors.iter().any(is_apart)
                    || is_apart(&Place::of(root))
                    || !may_hold(root, holder.ty));
            if !is_spared {
                let lent = loan.span;
                Rc::make_mut(holder).ended = Some(Ending { fate, span, lent });
            }
        }
    }
}
