//! Traits and modes for an editor, which has no use for the rewritten program.

use zyn_types::tree::Question;
use zyn_types::{FunctionId, Program};

use crate::Plan;

impl<'p> Plan<'p> {
    /// A plan that only answers questions. The answers about code with errors mean nothing.
    pub fn for_questions(program: &'p mut dyn Program) -> Plan<'p> {
        Plan::empty(program, false)
    }

    /// What `traits_of` or `mode_of` gives for an expression of a function, as the checker has numbered them.
    pub fn ask(&mut self, function: FunctionId, question: Question) -> Option<String> {
        let code = self.analysis.code(function)?;
        Some(self.analysis.answer(&code, question))
    }
}
