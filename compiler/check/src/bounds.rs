//! Decides whether a type has an interface.
//!
//! A goal leads to further goals: the bounds of an `impl`, or the fields of a type that derives the
//! interface. A goal that comes up again is taken to hold, which is what a recursive type needs.

use hashbrown::HashSet;
use zyn_source::{Span, deeper, limits};
use zyn_types::{AdtKind, Builtin, Ty, TyKind};

use crate::checker::Checker;
use crate::declarations::{ImplDecl, ImplId};
use crate::terms::{Head, Term, Terms};

/// A type and an interface.
type Goal = (Ty, Ty);

/// Numbers the distinct lists of bounds under which goals are proved. 0 is for goals without type parameters.
pub type Assumptions = usize;

/// Only a type that expands without end has more goals, and the middle refuses to instantiate that.
const GOALS: usize = 10 * limits::INSTANCES;

/// Whether the compiler itself gives a scalar or `str` the interface.
pub fn is_native(ty: Ty, builtin: Builtin) -> bool {
    match ty {
        Ty::INT | Ty::FLOAT | Ty::BYTE | Ty::NEVER | Ty::UNKNOWN => true,
        Ty::STR => is_derivable(builtin) || builtin == Builtin::Add,
        Ty::BOOL | Ty::CHAR | Ty::UNIT => is_derivable(builtin),
        _ => false,
    }
}

pub fn is_derivable(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::Eq | Builtin::Ord | Builtin::Hash | Builtin::Show)
}

impl Checker<'_> {
    pub fn builtin_of(&self, interface: Ty) -> Option<Builtin> {
        match self.terms.pool.kind(interface) {
            TyKind::Interface(id, _) => self.interfaces[id.index()].builtin,
            _ => None,
        }
    }

    /// The goal that keeps a type from having an interface, if one does.
    pub fn obstacle(&mut self, ty: Ty, interface: Ty) -> Option<Goal> {
        if self.builtin_of(interface).is_some_and(|builtin| is_native(ty, builtin)) {
            return None;
        }
        let assumed = self.assumptions((ty, interface));
        if self.proven.contains(&(ty, interface, assumed)) {
            return None;
        }
        let (mut pending, mut seen) = (vec![(ty, interface)], HashSet::new());
        while let Some(goal) = pending.pop().filter(|_| seen.len() < GOALS) {
            let is_new = !self.proven.contains(&(goal.0, goal.1, assumed)) && seen.insert(goal);
            if is_new
                && self.terms.pool.depth(goal.0) <= limits::TYPE_DEPTH
                && !self.reduce(goal, &mut pending)
            {
                return Some(goal);
            }
        }
        self.proven.extend(seen.into_iter().map(|(ty, interface)| (ty, interface, assumed)));
        None
    }

    fn assumptions(&mut self, (ty, interface): Goal) -> Assumptions {
        if !self.terms.pool.is_generic(ty) && !self.terms.pool.is_generic(interface) {
            return 0;
        }
        let next = self.assumptions.len() + 1;
        *self
            .assumptions
            .entry((self.context.generics.bounds.clone(), self.context.is_library))
            .or_insert(next)
    }

    /// Replaces a goal with those that it rests on, or finds that it fails.
    fn reduce(&mut self, (ty, interface): Goal, pending: &mut Vec<Goal>) -> bool {
        let builtin = self.builtin_of(interface);
        if ty == Ty::UNKNOWN || interface == Ty::UNKNOWN || ty == interface || self.is_bound((ty, interface))
        {
            return true;
        }
        if builtin.is_some_and(|builtin| is_native(ty, builtin)) {
            return true;
        }
        if self.is_record_interface(interface) {
            return self.record_goals(ty).map(|goals| pending.extend(goals)).is_some();
        }
        if self.library_name(interface) == Some("Reference") {
            let pool = &self.terms.pool;
            return matches!(*pool.kind(ty), TyKind::Adt(id, _) if pool.adt(id).kind == AdtKind::Reference);
        }
        if self.is_json_interface(interface) {
            return self.json_goals(ty, interface).map(|goals| pending.extend(goals)).is_some();
        }
        if let Some((id, arguments)) = self.find_impl(ty, interface) {
            pending.extend(self.impl_goals(id, &arguments));
            if matches!(builtin, Some(Builtin::Ord | Builtin::Hash)) {
                pending.push((ty, self.builtin_interface(Builtin::Eq)));
            }
            return true;
        }
        let Some(builtin) = builtin.filter(|&builtin| is_derivable(builtin)) else { return false };
        if builtin == Builtin::Hash && self.has_own_equality(ty) {
            return false;
        }
        let parts: Vec<Ty> = match (self.terms.pool.kind(ty).clone(), builtin) {
            // Every type prints in the end, so the library may print what its callers have not bounded.
            (TyKind::Param(_), Builtin::Show) => return self.context.is_library,
            (TyKind::Function(..) | TyKind::Interface(..), Builtin::Show) => Vec::new(),
            (kind @ (TyKind::Tuple(_) | TyKind::Array(_)), _)
            | (kind @ TyKind::Map(..), Builtin::Eq | Builtin::Show) => kind.children().collect(),
            (TyKind::Adt(id, _), _) => match (self.terms.pool.adt(id).kind, builtin) {
                (AdtKind::Reference, Builtin::Ord) => return false,
                (AdtKind::Reference, Builtin::Eq | Builtin::Hash) => Vec::new(),
                (_, Builtin::Show) if !self.terms.pool.is_generic(ty) => Vec::new(),
                _ => (0..self.terms.pool.adt(id).variants.len())
                    .flat_map(|v| self.terms.pool.fields(ty, v))
                    .collect(),
            },
            _ => return false,
        };
        pending.extend(parts.into_iter().rev().map(|part| (part, interface)));
        true
    }

    /// Whether a bound in scope promises it.
    fn is_bound(&self, (ty, interface): Goal) -> bool {
        let wants_eq = self.builtin_of(interface) == Some(Builtin::Eq);
        self.context.generics.bounds.iter().filter(|bound| bound.param == ty).any(|bound| {
            bound.interface == interface
                || bound.interface == Ty::UNKNOWN
                || wants_eq && matches!(self.builtin_of(bound.interface), Some(Builtin::Ord | Builtin::Hash))
        })
    }

    fn impl_goals(&mut self, id: ImplId, arguments: &[Ty]) -> Vec<Goal> {
        let pool = &mut self.terms.pool;
        let bounds = self.impls[id.index()].generics.bounds.iter();
        bounds
            .map(|b| (pool.substitute(b.param, arguments), pool.substitute(b.interface, arguments)))
            .collect()
    }

    pub fn bounds_hold(&mut self, id: ImplId, arguments: &[Ty]) -> bool {
        self.impl_goals(id, arguments)
            .into_iter()
            .all(|(ty, interface)| self.obstacle(ty, interface).is_none())
    }

    /// The `impl`s of an interface that may serve a type, the most particular first.
    fn impls_for(&mut self, head: Head, interface: Term) -> Vec<ImplId> {
        let Head::Interface(id) = self.terms.head(interface) else { return Vec::new() };
        // The library gives its collections the built-in interfaces through hooks, and not through `impl`s.
        let is_hooked =
            matches!(head, Head::Array | Head::Map) && self.interfaces[id.index()].builtin.is_some();
        if self.is_library_type(Head::Interface(id)) && !is_hooked {
            self.load_impls(head);
        }
        let lists = [head, Head::Variable].map(|head| self.implementations.get(&(id, head)));
        lists.into_iter().flatten().flatten().copied().collect()
    }

    /// The written `impl` of an interface for a type, with its type arguments.
    pub fn find_impl(&mut self, ty: Ty, interface: Ty) -> Option<(ImplId, Vec<Ty>)> {
        let head = self.terms.head(ty.into());
        self.impls_for(head, interface.into())
            .into_iter()
            .find_map(|id| Some((id, self.fit(id, ty, Some(interface))?)))
    }

    /// Like `find_impl`, but passes over an `impl` whose bounds the type does not meet. Generic code and
    /// derived printing are checked without knowing which `impl` will fit.
    pub fn serving_impl(&mut self, ty: Ty, interface: Ty) -> Option<(ImplId, Vec<Ty>)> {
        let head = self.terms.head(ty.into());
        self.impls_for(head, interface.into()).into_iter().find_map(|id| {
            let arguments = self.fit(id, ty, Some(interface))?;
            self.bounds_hold(id, &arguments).then_some((id, arguments))
        })
    }

    /// Whether a type has a written `==`, which a derived hash would not agree with.
    fn has_own_equality(&mut self, ty: Ty) -> bool {
        self.find_impl(ty, self.builtin_interface(Builtin::Eq)).is_some()
    }

    /// The type arguments with which an `impl` is for this type, and for this interface if one is given.
    pub fn fit(&self, id: ImplId, ty: Ty, interface: Option<Ty>) -> Option<Vec<Ty>> {
        let decl = &self.impls[id.index()];
        let (mut arguments, mut seen) = (vec![Ty::UNKNOWN; decl.generics.names.len()], HashSet::new());
        let mut pairs = [(decl.target, ty)].into_iter().chain(decl.interface.zip(interface));
        pairs.all(|(pattern, ty)| self.matches(pattern, ty, &mut arguments, &mut seen)).then_some(arguments)
    }

    fn matches(&self, pattern: Ty, ty: Ty, arguments: &mut [Ty], seen: &mut HashSet<(Ty, Ty)>) -> bool {
        let pool = &self.terms.pool;
        if !pool.is_generic(pattern) {
            return pattern == ty;
        }
        let (wanted, given) = (pool.kind(pattern), pool.kind(ty));
        let same_head = match (wanted, given) {
            (&TyKind::Param(position), _) => {
                let earlier = std::mem::replace(&mut arguments[position as usize], ty);
                return earlier == ty || earlier == Ty::UNKNOWN;
            }
            (TyKind::Adt(a, _), TyKind::Adt(b, _)) => a == b,
            (TyKind::Interface(a, _), TyKind::Interface(b, _)) => a == b,
            _ => std::mem::discriminant(wanted) == std::mem::discriminant(given),
        };
        if pool.depth(pattern) > 3 && !seen.insert((pattern, ty)) {
            return true;
        }
        same_head
            && wanted.children().count() == given.children().count()
            && deeper(|| {
                wanted.children().zip(given.children()).all(|(a, b)| self.matches(a, b, arguments, seen))
            })
    }

    /// Infers the arguments of a generic interface from the one way in which a type has it.
    pub fn learn_from_bound(&mut self, subject: Term, interface: Term) {
        let head = self.terms.head(subject);
        if self.terms.ground(interface).is_some() || head == Head::Variable {
            return;
        }
        let wanted = self.terms.apply(Head::Tuple, &[subject, interface]);
        let bounds = self.context.generics.clone();
        let mut ways: Vec<[Term; 2]> =
            bounds.bounds.iter().map(|b| [b.param.into(), b.interface.into()]).collect();
        if matches!(head, Head::Interface(_)) {
            ways.push([subject, subject]);
        }
        let mut fitting = 0;
        for id in self.impls_for(head, interface) {
            let ImplDecl { target, interface, ref generics, .. } = self.impls[id.index()];
            let way = |terms: &mut Terms| {
                let arguments = terms.fresh_list(generics.names.len());
                [target, interface.unwrap_or(Ty::UNKNOWN)].map(|ty| terms.instantiate(ty, &arguments))
            };
            let may_fit = |terms: &mut Terms| {
                let parts = way(terms);
                let whole = terms.apply(Head::Tuple, &parts);
                terms.could_unify(whole, wanted)
            };
            // Two are enough to know that there is no one way.
            if fitting < 2 && self.terms.briefly(may_fit) {
                ways.push(way(&mut self.terms));
                fitting += 1;
            }
        }
        let mut ways: Vec<Term> = ways.iter().map(|way| self.terms.apply(Head::Tuple, way)).collect();
        ways.retain(|&way| self.terms.could_unify(way, wanted));
        if let [only] = ways[..] {
            self.terms.unify(only, wanted);
        }
    }

    /// Reports a type that lacks an interface. `reason` says who needs it.
    pub fn demand(&mut self, ty: Ty, interface: Ty, span: Span, reason: impl FnOnce() -> String) -> bool {
        let Some((part, lacking)) = self.obstacle(ty, interface) else { return true };
        let title = format!("`{}` does not implement `{}`", self.describe(ty), self.describe(interface));
        let advice = if self.is_record_interface(interface) { self.advise_record(ty) } else { None };
        let hint = advice.or_else(|| self.advise_impl(ty, part, lacking));
        self.error_with_hint(title, span, reason(), hint);
        false
    }

    pub fn advise_impl(&mut self, whole: Ty, part: Ty, interface: Ty) -> Option<String> {
        let (part_name, interface_name) = (self.describe(part), self.describe(interface));
        let needs_own_hash = self.builtin_of(interface) == Some(Builtin::Hash) && self.has_own_equality(part);
        let remedy = match self.terms.pool.kind(part) {
            _ if needs_own_hash => Some(format!(
                "Its own `==` needs a hash that agrees: `impl Hash for {part_name} {{ def hash(self) -> i64 {{ ... }} }}`."
            )),
            TyKind::Param(_) if part_name != "Self" => {
                Some(format!("Add the bound `{part_name}: {interface_name}`."))
            }
            _ if self.library_name(interface) == Some("Reference") => Some(
                "Only a `@reference` struct has an identity, and a moment at which it is dropped.".to_owned(),
            ),
            _ if self.is_json_interface(interface) => Some(self.advise_json(part)),
            &TyKind::Adt(id, _) if !self.is_library_type(Head::Adt(id)) => {
                Some(format!("Write `impl {interface_name} for {part_name} {{ ... }}`."))
            }
            _ if interface_name == "Parse" => Some("`parse` reads `i64`, `f64`, `u8` and `bool`.".to_owned()),
            _ => None,
        };
        let is_opaque = matches!(self.terms.pool.kind(whole), &TyKind::Adt(id, ref arguments)
            if remedy.is_none() && !arguments.contains(&part) && self.adts[id.index()].fields.iter().any(|field| !field.is_pub));
        if part == whole || is_opaque {
            return remedy;
        }
        let cause = format!("It depends on `{part_name}`, which lacks `{interface_name}`.");
        Some(remedy.map_or(cause.clone(), |remedy| format!("{cause} {remedy}")))
    }
}
