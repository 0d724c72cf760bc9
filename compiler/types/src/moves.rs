//! What the ownership checker tells the middle, so that a move adds no count.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use crate::tree::{ExprId, ExprKind, LocalId};
use crate::{GlobalId, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

impl Variable {
    pub fn named_by(kind: &ExprKind) -> Option<Variable> {
        match *kind {
            ExprKind::Local(local) => Some(Variable::Local(local)),
            ExprKind::Global(global) => Some(Variable::Global(global)),
            _ => None,
        }
    }
}

/// Of one instance of a function.
#[derive(Clone, Debug, Default)]
pub struct Moves {
    /// The types in it that can hold an instance.
    pub linear: HashSet<Ty>,
    /// Whether a variable ever owns anything. One that does not need not be kept to the end of its scope.
    pub may_own: HashMap<Variable, bool>,
    /// The expressions whose value is borrowed or is handed on, and so is no temporary.
    pub unheld: HashSet<ExprId>,
    /// The variables that hold nothing once an expression has been evaluated, or before the body of an arm.
    pub vacated_after: BTreeSet<(ExprId, Variable)>,
    pub vacated_before: BTreeSet<(ExprId, Variable)>,
    /// The fields of variables that are moved out where they are named.
    pub parts: HashMap<ExprId, Variable>,
    /// All of those variables.
    pub vacated: HashSet<Variable>,
}
