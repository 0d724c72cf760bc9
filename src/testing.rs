//! Runs the `test` blocks of a program that was compiled for [`Purpose::Test`](crate::Purpose::Test).

use zyn_bytecode::VerifiedModule;
use zyn_compiler::Test;
use zyn_runtime::{Engine, Outcome, Output, globals_in_reach};

use crate::{LoadError, Zyn};

pub struct Tested {
    pub outcome: Outcome,
    /// What it printed, and then what it wrote to standard error.
    pub output: String,
}

impl Tested {
    pub fn has_passed(&self) -> bool {
        self.outcome.panics.is_empty() && self.outcome.status == zyn_compiler::FINISHED
    }
}

impl Zyn {
    /// Each test starts afresh. The top-level code runs before it only if it needs a global.
    #[doc(hidden)]
    pub fn run_test(&self, module: &VerifiedModule, test: &Test) -> Result<Tested, LoadError> {
        let mut vm = self.load(module, Vec::new(), Output::captured())?;
        let needs_globals = !globals_in_reach(module, test.function, &[]).is_empty();
        let outcome = match needs_globals.then(|| vm.run_from(module.entry)) {
            Some(stopped) if stopped.status != zyn_compiler::FINISHED => stopped,
            _ => vm.run_last(test.function, true),
        };
        Ok(Tested { outcome, output: vm.output().take() + &vm.output().take_errors() })
    }
}
