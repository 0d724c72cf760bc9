//! Finds a variable that is used again after a use that spends it.

use hashbrown::HashMap;
use zyn_source::{Span, deeper};
use zyn_types::Ty;
use zyn_types::tree::{BinaryOp, ExprId, ExprKind};

use crate::analysis::Code;
use crate::tree::{Variable, children, for_each_bound, patterns};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// On some path.
    Possible,
    /// On every path to the second use.
    Certain,
}

#[derive(Clone, Copy)]
pub enum How {
    After(Span),
    InLoop,
    InClosure,
}

pub struct Repeat {
    pub variable: Variable,
    pub span: Span,
    pub how: How,
}

struct Search<'a> {
    code: &'a Code,
    certainty: Certainty,
    spends: &'a dyn Fn(ExprId) -> bool,
    spent: HashMap<Variable, Span>,
    /// The keys of `spent`, oldest first.
    log: Vec<Variable>,
    /// The loops and closures around the current place, and how many were around each binding.
    around: Vec<How>,
    depths: HashMap<Variable, usize>,
    repeats: Vec<Repeat>,
}

/// `spends` says which of the expressions that name a variable count.
pub fn find(code: &Code, root: ExprId, certainty: Certainty, spends: &dyn Fn(ExprId) -> bool) -> Vec<Repeat> {
    let (spent, log, around, depths, repeats) = Default::default();
    let mut search = Search { code, certainty, spends, spent, log, around, depths, repeats };
    search.walk(root);
    search.repeats
}

impl Search<'_> {
    fn walk(&mut self, id: ExprId) {
        let kind = self.code.kind(id);
        let repeats_body = matches!(kind, ExprKind::Closure { .. } | ExprKind::For { .. });
        let depth = self.around.len() + usize::from(repeats_body);
        for pattern in patterns(kind).into_iter().filter(|_| depth > 0) {
            for_each_bound(&self.code.body, pattern, &mut |variable| _ = self.depths.insert(variable, depth));
        }
        let parts = children(kind);
        deeper(|| match *kind {
            ExprKind::Local(_) | ExprKind::Global(_) if (self.spends)(id) => self.spend(id),
            ExprKind::If { condition, then, otherwise } => {
                self.walk(condition);
                self.one_of(&[Some(then), otherwise]);
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.walk(left);
                self.one_of(&[Some(right), None]);
            }
            ExprKind::Match(subject, ref arms) => {
                self.walk(subject);
                arms.iter().filter_map(|arm| arm.guard).for_each(|guard| self.one_of(&[Some(guard), None]));
                self.one_of(&arms.iter().map(|arm| Some(arm.body)).collect::<Vec<_>>());
            }
            ExprKind::Closure { .. } => self.repeatedly(&parts, How::InClosure),
            ExprKind::Loop { .. } => self.repeatedly(&parts, How::InLoop),
            ExprKind::For { body, .. } => {
                parts[..parts.len() - 1].iter().for_each(|&source| self.walk(source));
                self.repeatedly(&[body], How::InLoop);
            }
            // What does not finish, such as the `else` of a `let`, spends nothing for the code after it.
            ExprKind::Block { .. } => parts.iter().for_each(|&part| match self.code.ty(part) {
                Ty::NEVER => self.one_of(&[Some(part), None]),
                _ => self.walk(part),
            }),
            _ => parts.iter().for_each(|&part| self.walk(part)),
        })
    }

    fn is_from_outside(&self, variable: Variable) -> bool {
        self.depths.get(&variable).copied().unwrap_or(0) < self.around.len()
    }

    fn spend(&mut self, id: ExprId) {
        let (Some(variable), span) = (Variable::named_by(self.code.kind(id)), self.code.span(id)) else {
            return;
        };
        let how = match self.spent.get(&variable) {
            Some(&first) => Some(How::After(first)),
            None if self.certainty == Certainty::Possible && self.is_from_outside(variable) => {
                self.around.last().copied()
            }
            None => None,
        };
        self.repeats.extend(how.map(|how| Repeat { variable, span, how }));
        self.mark(variable, span);
    }

    fn mark(&mut self, variable: Variable, span: Span) {
        if !self.spent.contains_key(&variable) {
            self.spent.insert(variable, span);
            self.log.push(variable);
        }
    }

    /// Gives what the code spends, unless it does not finish, and forgets that.
    fn trial(&mut self, parts: &[ExprId]) -> Option<Vec<(Variable, Span)>> {
        let height = self.log.len();
        parts.iter().for_each(|&part| self.walk(part));
        let spent =
            self.log.drain(height..).filter_map(|variable| self.spent.remove_entry(&variable)).collect();
        parts.iter().all(|&part| self.code.ty(part) != Ty::NEVER).then_some(spent)
    }

    fn one_of(&mut self, branches: &[Option<ExprId>]) {
        let outcomes: Vec<_> = branches.iter().filter_map(|branch| self.trial(branch.as_slice())).collect();
        let mut counts: HashMap<Variable, usize> = HashMap::new();
        for &(variable, span) in outcomes.iter().flatten() {
            let count = counts.entry(variable).or_default();
            *count += 1;
            if self.certainty == Certainty::Possible || *count == outcomes.len() {
                self.mark(variable, span);
            }
        }
    }

    fn repeatedly(&mut self, parts: &[ExprId], how: How) {
        self.around.push(how);
        for (variable, span) in self.trial(parts).unwrap_or_default() {
            if self.certainty == Certainty::Certain
                && matches!(how, How::InLoop)
                && self.is_from_outside(variable)
            {
                self.repeats.push(Repeat { variable, span, how });
            }
        }
        self.around.pop();
    }
}
