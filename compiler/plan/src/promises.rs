//! The errors that only traits show: a broken promise, and a stream that is plainly used twice.

use hashbrown::HashSet;
use zyn_source::{Diagnostic, Span};
use zyn_types::Trait;
use zyn_types::tree::{Callee, ExprId, ExprKind};

use crate::Plan;
use crate::analysis::{Cause, Code};
use crate::repeats::{self, Certainty, How};
use crate::tree::{Variable, descendants};

/// Points at the operation, and at the call that leads there.
pub fn blame(title: String, cause: &Cause) -> Diagnostic {
    let error = Diagnostic::error(title, cause.span, format!("this {}", cause.what));
    cause.call.into_iter().fold(error, |error, call| error.label(call, "reached through this call"))
}

impl Plan<'_> {
    pub(crate) fn check_promises(&mut self, code: &Code) {
        if code.function.declared.is_empty() {
            return;
        }
        let traits = self.analysis.traits_of_function(code.id);
        for &(promised, span) in code.function.declared.iter().filter(|promise| !traits.has(promise.0)) {
            let title = format!("`{}` is declared `{}`, but is not", code.function.name, promised.name());
            self.diagnostics.push(match traits.fault(promised) {
                Some(cause) => blame(title, cause).label(span, "promised here").hint(meaning(promised)),
                None => Diagnostic::error(title, span, "it does not return a `Stream`"),
            });
        }
    }

    pub(crate) fn check_transform(&mut self, code: &Code, function: ExprId, call: Span) {
        if let Some(cause) = self.analysis.traits(code, function).fault(Trait::Transform) {
            let error = blame("`transform_by` needs a `transform` function".to_owned(), cause);
            self.diagnostics
                .push(error.label(call, "this puts one result in each row").hint(meaning(Trait::Transform)));
        }
    }

    pub(crate) fn check_single_use(&mut self, code: &Code) {
        let is_stream = |plan: &mut Self, id: ExprId| {
            Variable::named_by(code.kind(id)).is_some() && plan.analysis.is_stream(code.ty(id))
        };
        if !(0..code.body.exprs.len()).any(|id| is_stream(self, ExprId::from_index(id))) {
            return;
        }
        let mut spending = HashSet::new();
        for id in descendants(&code.body, code.body.value) {
            match *code.kind(id) {
                ExprKind::Gather(stream) if self.is_single_use(code, stream) => _ = spending.insert(stream),
                ExprKind::Call(Callee::Function(callee, _), ref args) => {
                    for (position, &arg) in args.iter().enumerate() {
                        if self.is_single_use(code, arg)
                            && self.analysis.use_of_parameter(callee, position).is_read
                        {
                            spending.insert(arg);
                        }
                    }
                }
                _ => {}
            }
        }
        let mut blamed = HashSet::new();
        for repeat in repeats::find(code, code.body.value, Certainty::Certain, &|id| spending.contains(&id)) {
            let name = self.analysis.variable(code, repeat.variable).0;
            let title = format!("the stream `{name}` is already consumed");
            let error = match repeat.how {
                How::After(first) => {
                    Diagnostic::error(title, repeat.span, "used again here").label(first, "consumed here")
                }
                How::InLoop | How::InClosure => {
                    Diagnostic::error(title, repeat.span, "the first turn of the loop consumes it")
                }
            };
            let hint = "A stream gives its elements once. To go over them again, `.collect()` it into an array first.";
            self.diagnostics.extend(blamed.insert(repeat.variable).then(|| error.hint(hint)));
        }
    }

    /// Whether it names a stream that cannot be a plain range, which would start again.
    fn is_single_use(&mut self, code: &Code, expr: ExprId) -> bool {
        let Some(variable) =
            Variable::named_by(code.kind(expr)).filter(|_| self.analysis.is_stream(code.ty(expr)))
        else {
            return false;
        };
        let Some((home, input)) = self.analysis.binding(code, variable) else { return false };
        let &ExprKind::Call(Callee::Function(maker, _), _) = home.kind(input.value) else { return false };
        let function = self.analysis.program.function(maker);
        // A library function without a stream in its own result type only hands on what it was given.
        let makes_stream =
            self.analysis.program.is_library_function(maker) && self.analysis.is_stream(function.result);
        makes_stream && !function.name.starts_with("range") || function.step.is_some()
    }
}

fn meaning(promised: Trait) -> &'static str {
    match promised {
        Trait::Pure => {
            "A `pure` function has no effect, and depends only on its arguments and on values that never change."
        }
        Trait::Transform => "A `transform` function gives one element for each that it is given.",
        Trait::Linear => {
            "A `linear` function reads each sequence once, from start to end, so that it can run on a stream."
        }
        Trait::Autostream => "An `autostream` function returns a `Stream`.",
    }
}
