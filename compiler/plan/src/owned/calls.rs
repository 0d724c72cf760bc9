//! Calls of the user's functions, of interface methods and of closures.

use zyn_source::Span;
use zyn_types::tree::{Callee, ExprId};
use zyn_types::{Param, Ty};

use super::flow::{Flow, Want};
use super::paths::{Place, Root};
use super::state::{Fate, Overlap, Value};
use super::{Called, Outside, Summary};

/// An argument that has been evaluated.
pub enum Passed {
    Value(Value),
    Mut(Place),
}

impl Flow<'_, '_> {
    pub fn call(&mut self, id: ExprId, callee: &Callee, args: &[ExprId], want: Want) -> Value {
        let target = self.analysis.target(self.frame, callee);
        if let Some(library) =
            target.as_ref().filter(|it| self.analysis.program.is_library_function(it.function))
        {
            let function = self.analysis.program.function(library.function);
            return self.call_library(id, &function, args, want);
        }
        let (mut called, mut params) = (Vec::from_iter(target.clone().map(Called::Instance)), Vec::new());
        let mut closure = None;
        match (callee, target) {
            (_, Some(target)) => params = self.analysis.program.function(target.function).params.clone(),
            (&Callee::Method { interface, method, .. }, None) => {
                let interface = self.analysis.concrete(self.frame, self.code.body.types[interface.index()]);
                params = self.analysis.program.method_signature(interface, method, interface).params;
                for ty in self.facts.boxed.clone() {
                    called.extend(
                        self.analysis.program.implementation(interface, method, ty).map(Called::Instance),
                    );
                }
            }
            (&Callee::Value(value), None) => {
                called.push(Called::Closures(self.type_of(value)));
                let held = self.eval(value, Want::Borrow);
                closure = Some((value, self.hold(value, held)));
            }
            _ => {}
        }
        let summaries: Vec<Summary> =
            called.into_iter().map(|it| self.facts.summary(it, self.position)).collect();
        let plain = Param { ty: Ty::UNIT, is_mut: false, is_own: false };
        let mut passed = Vec::new();
        for (at, &arg) in args.iter().enumerate() {
            let param = params.get(at).unwrap_or(&plain);
            let is_kept = summaries.iter().any(|summary| summary.keeps.contains(&at));
            passed.push(self.pass(
                arg,
                param.is_mut,
                if param.is_own || is_kept { Want::Own } else { Want::Borrow },
            ));
            if let (Passed::Value(value), true) = (&passed[at], is_kept) {
                self.fill(&Place::of(Root::Elsewhere), value.clone(), self.code.span(arg));
            }
        }

        let span = self.code.span(id);
        let mut result = Value::owned();
        let callee = closure.iter().map(|(_, place)| self.state.borrow(place, span)).collect::<Vec<_>>();
        for value in callee.into_iter().chain(passed.iter().map(|it| self.lent(it, span)).collect::<Vec<_>>())
        {
            self.run_closures_in(&value, span);
            result.add_loans(value.captured().loans);
        }
        summaries.iter().for_each(|summary| self.apply(summary, &passed, span));
        closure.into_iter().for_each(|(value, _)| self.finish_with(value));
        self.finish_arguments(args, &passed);
        for (&arg, passed) in args.iter().zip(&passed) {
            let (Passed::Mut(place), ty) = (passed, self.type_of(arg)) else { continue };
            let held = self.state.borrow(&Place::of(place.root), span);
            let is_view = !place.path.enters_instance()
                && !self.elements.contains(&place.root)
                && self.state.get(place.root).is_some_and(|holder| holder.value.is_borrowed());
            if is_view && self.is_linear(ty) {
                self.cannot_move_borrow(Some(place.root), &held, self.code.span(arg));
            }
            self.fill(place, Value::owned(), span);
        }
        result
    }

    pub fn pass(&mut self, arg: ExprId, is_mut: bool, want: Want) -> Passed {
        if is_mut {
            return Passed::Mut(self.place(arg));
        }
        let value = self.eval(arg, want);
        if !value.loans.is_empty() {
            self.hold(arg, value.clone());
        }
        Passed::Value(value)
    }

    pub fn lent(&self, passed: &Passed, span: Span) -> Value {
        match passed {
            Passed::Value(value) => value.clone(),
            Passed::Mut(place) => self.state.borrow(place, span),
        }
    }

    /// Each argument must outlast all that the call does.
    pub fn finish_arguments(&mut self, args: &[ExprId], passed: &[Passed]) {
        for (&arg, passed) in args.iter().zip(passed) {
            match passed {
                Passed::Value(_) => self.finish_with(arg),
                Passed::Mut(place) => self.check_use(place, self.code.span(arg)),
            }
        }
    }

    /// Holds the callee's borrow over its replacement, as if both were written here.
    fn check_overlap(&mut self, overlap: &Overlap, passed: &[Passed], span: Span) {
        let [replaced, borrowed] = [&overlap.replaced.0, &overlap.borrowed.0].map(|place| match place.root {
            Root::Param(at) => {
                passed.get(at).map_or_else(Value::default, |it| self.lent(it, span).then(&place.path))
            }
            _ => self.state.borrow(place, span),
        });
        let before = self.state.clone();
        self.state.set(Root::Elsewhere, borrowed, overlap.borrowed.1);
        self.drop_value(&replaced, overlap.replaced.1, Fate::Changed, span, None);
        if self.state.get(Root::Elsewhere).is_some_and(|holder| holder.ended.is_some()) {
            self.arguments_overlap(span);
        } else {
            self.check_use(&Place::of(Root::Elsewhere), span);
        }
        self.state = before;
    }

    pub fn apply(&mut self, summary: &Summary, passed: &[Passed], span: Span) {
        for &global in &summary.globals {
            self.summary.globals.insert(global);
            self.check_use(&Place::of(Root::Global(global)), span);
        }
        summary.overlaps.iter().for_each(|overlap| self.check_overlap(overlap, passed, span));
        for &(outside, ref path, ty) in &summary.writes {
            let whole = match outside {
                Outside::Global(global) => Place::of(Root::Global(global)),
                Outside::Param(at) => match passed.get(at) {
                    Some(Passed::Mut(place)) => place.clone(),
                    Some(Passed::Value(value)) => {
                        self.drop_value(&value.clone().then(path), ty, Fate::Changed, span, None);
                        continue;
                    }
                    None => continue,
                },
            };
            let place = whole.then(path);
            self.drop_at(&place, ty, Fate::Changed, span);
            if matches!(outside, Outside::Global(_)) {
                self.fill(&place, Value::owned(), span);
            }
        }
    }
}
