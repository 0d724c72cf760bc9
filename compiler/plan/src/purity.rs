//! The trait `pure`: the effects of code, judged together with what it takes in from outside.

use std::rc::Rc;

use zyn_source::{Span, deeper};
use zyn_types::tree::ExprId;
use zyn_types::{FunctionId, Global, Instance, Ty};

use crate::analysis::{Analysis, Cause, Code};
use crate::effects::{Effects, Survey};
use crate::survey;
use crate::tree::Variable;

#[derive(Clone, Default)]
pub struct Purity {
    /// `impure` is the verdict.
    pub effects: Effects,
    /// It is only as pure as the functions that its own function is passed.
    pub is_subject_to_arguments: bool,
}

impl Purity {
    /// Whether it is pure in every call of its function, or in those that pass only pure functions.
    pub fn holds(&self, has_pure_arguments: bool) -> bool {
        self.effects.impure.is_none()
            && !self.effects.is_generic
            && (has_pure_arguments || !self.is_subject_to_arguments)
    }

    fn blame(&mut self, cause: Option<Cause>) {
        self.effects.impure = self.effects.impure.take().or(cause);
    }
}

impl Analysis<'_> {
    pub fn purity_of_function(&mut self, id: FunctionId) -> Purity {
        let function = self.program.function(id);
        let effects = Effects::clone(&self.summary(&Instance { function: id, arguments: Rc::default() }));
        let mut purity = Purity { effects, is_subject_to_arguments: false };
        let has_mut = function.params.iter().any(|param| param.is_mut);
        purity.blame(has_mut.then(|| Cause::new(function.span, "has a `mut` parameter")));
        function.params.iter().for_each(|param| self.take_in_parameter(&mut purity, param.ty));
        self.take_in_globals(&mut purity, function.span);
        purity
    }

    pub fn purity(&mut self, code: &Code, expr: ExprId) -> Rc<Purity> {
        if let Some(known) = self.modes.purities.get(&(code.id, expr)) {
            return known.clone();
        }
        // A global's value may lead back here, and adds nothing the second time.
        self.modes.purities.insert((code.id, expr), Rc::default());
        let survey = survey::of_expr(self, code, expr);
        let purity = Rc::new(deeper(|| self.judge(code, expr, survey)));
        self.modes.purities.insert((code.id, expr), purity.clone());
        purity
    }

    fn judge(&mut self, code: &Code, expr: ExprId, mut survey: Survey) -> Purity {
        self.complete(&mut survey);
        let mut purity = Purity { effects: survey.effects, is_subject_to_arguments: false };
        // Whoever gets a function may call it.
        if self.reach(code.ty(expr)).code {
            purity
                .effects
                .calls_value
                .get_or_insert_with(|| Cause::new(code.span(expr), "is a function value of unknown origin"));
        }
        for (local, span, is_captured) in survey.free {
            let (name, ty, is_mut) = self.variable(code, Variable::Local(local));
            if is_captured && (is_mut || self.reach(ty).stream) {
                purity.blame(Some(Cause::new(span, format!("captures `{name}`, which can change"))));
            } else if code.body.params.contains(&local) && !is_mut {
                self.take_in_parameter(&mut purity, ty);
            } else {
                self.take_in(&mut purity, ty, span, |analysis| {
                    analysis.binding(code, Variable::Local(local)).map(|(code, input)| (code, input.value))
                });
            }
        }
        self.take_in_globals(&mut purity, code.span(expr));
        purity
    }

    fn take_in_parameter(&mut self, purity: &mut Purity, ty: Ty) {
        let reach = self.reach(ty);
        purity.blame(purity.effects.touches_field.clone().filter(|_| reach.reference));
        if self.is_function(ty) || self.is_stream(ty) {
            (purity.is_subject_to_arguments, purity.effects.may_panic) = (true, true);
        } else if reach.code || reach.stream {
            purity.blame(purity.effects.calls_value.clone());
        }
    }

    fn take_in_globals(&mut self, purity: &mut Purity, span: Span) {
        for global in purity.effects.globals.clone() {
            let Global { name, ty, is_shared, .. } = self.program.global(global);
            let is_shared_stream = self.reach(ty).stream && is_shared;
            purity.blame(is_shared_stream.then(|| {
                Cause::new(span, format!("uses the global stream `{name}`, which changes as it is read"))
            }));
            self.take_in(purity, ty, span, |analysis| {
                analysis.global_binding(global).map(|(code, input)| (code, input.value))
            });
        }
    }

    /// A variable that holds functions or streams is as pure as the expression that made them.
    fn take_in(
        &mut self,
        purity: &mut Purity,
        ty: Ty,
        span: Span,
        origin: impl FnOnce(&mut Self) -> Option<(Code, ExprId)>,
    ) {
        let reach = self.reach(ty);
        purity.blame(purity.effects.touches_field.clone().filter(|_| reach.reference));
        if !(reach.code && purity.effects.calls_value.is_some() || reach.stream)
            || purity.effects.impure.is_some()
        {
            return;
        }
        let Some((code, value)) = origin(self).filter(|_| !(reach.reference && reach.code)) else {
            return purity.blame(purity.effects.calls_value.clone());
        };
        let made = self.purity(&code, value);
        self.add(&mut purity.effects, &made.effects, span);
        purity.is_subject_to_arguments |= made.is_subject_to_arguments;
        let has_state = reach.code && made.effects.makes_state;
        purity.blame(has_state.then(|| Cause::new(span, "uses a closure that keeps changing state")));
    }
}
