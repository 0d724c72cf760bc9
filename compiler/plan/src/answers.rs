//! The traits of functions and expressions, as users see them.

use std::fmt;

use zyn_source::deeper;
use zyn_types::tree::{Callee, ExprId, ExprKind, Question};
use zyn_types::{FunctionId, Trait};

use crate::Plan;
use crate::analysis::{Analysis, Cause, Code};
use crate::tree::{Variable, children};

#[derive(Clone, Default)]
pub struct Traits {
    /// What costs it `pure`, `transform` and `linear`.
    faults: [Option<Cause>; 3],
    is_autostream: bool,
}

impl Traits {
    pub fn has(&self, wanted: Trait) -> bool {
        if wanted == Trait::Autostream { self.is_autostream } else { self.fault(wanted).is_none() }
    }

    pub fn fault(&self, wanted: Trait) -> Option<&Cause> {
        self.faults.get(wanted as usize)?.as_ref()
    }

    fn meet(&mut self, other: Traits) {
        self.faults.iter_mut().zip(other.faults).for_each(|(own, theirs)| *own = own.take().or(theirs));
    }
}

impl fmt::Display for Traits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<&str> =
            Trait::ALL.into_iter().filter(|&each| self.has(each)).map(Trait::name).collect();
        f.write_str(&if names.is_empty() { "none".to_owned() } else { names.join(", ") })
    }
}

impl Plan<'_> {
    pub fn traits(&mut self, id: FunctionId) -> Traits {
        self.analysis.traits_of_function(id)
    }
}

impl Analysis<'_> {
    pub fn answer(&mut self, code: &Code, question: Question) -> String {
        match question {
            Question::Traits(expr) => self.traits(code, expr).to_string(),
            Question::TraitsOfFunction(id) => self.traits_of_function(id).to_string(),
            Question::Mode(expr) => self.mode(code, expr).name().to_owned(),
        }
    }

    pub fn traits_of_function(&mut self, id: FunctionId) -> Traits {
        let (not_linear, resizes) = Analysis::verdicts(&self.uses_of_function(id));
        let result = self.program.function(id).result;
        Traits {
            faults: [self.purity_of_function(id).effects.impure, resizes, not_linear],
            is_autostream: self.is_stream(result),
        }
    }

    pub fn traits(&mut self, code: &Code, expr: ExprId) -> Traits {
        let mut traits = self.traits_by_parts(code, expr);
        traits.faults[0] = traits.faults[0].take().or_else(|| self.purity(code, expr).effects.impure.clone());
        traits
    }

    /// Leaves out the effects that only the expression as a whole shows.
    fn traits_by_parts(&mut self, code: &Code, expr: ExprId) -> Traits {
        let kind = code.kind(expr);
        let mut traits = Traits::default();
        match *kind {
            ExprKind::Closure { ref params, body, .. } => {
                let (not_linear, resizes) = Analysis::verdicts(&self.uses_of_closure(code, params, body));
                return Traits {
                    faults: [None, resizes, not_linear],
                    is_autostream: self.is_stream(code.ty(body)),
                };
            }
            ExprKind::Call(Callee::Function(id, _), _) => traits = self.traits_of_function(id),
            ExprKind::Call(..) => traits.is_autostream = self.is_stream(code.ty(expr)),
            ExprKind::Local(_) | ExprKind::Global(_) if self.is_function(code.ty(expr)) => {
                let binding = Variable::named_by(kind).and_then(|variable| self.binding(code, variable));
                return binding
                    .map(|(home, input)| deeper(|| self.traits_by_parts(&home, input.value)))
                    .unwrap_or(traits);
            }
            _ => {}
        }
        children(kind)
            .into_iter()
            .for_each(|child| traits.meet(deeper(|| self.traits_by_parts(code, child))));
        traits
    }
}
