//! Traits and modes for an editor, which has no use for the rewritten program.

use zyn_types::tree::{ExprId, Question};
use zyn_types::{FunctionId, Program};

use crate::Plan;

impl<'p> Plan<'p> {
    /// A plan that only answers questions. The answers about code with errors mean nothing.
    pub fn for_questions(program: &'p mut dyn Program) -> Plan<'p> {
        Plan::empty(program, false)
    }

    /// What `mode_of` gives for an expression of a function, as the checker has numbered them.
    pub fn mode(&mut self, function: FunctionId, expr: ExprId) -> Option<String> {
        let code = self.analysis.code(function)?;
        Some(self.analysis.answer(&code, Question::Mode(expr)))
    }
}
