//! Runs the `test` blocks of a program that was compiled for [`Purpose::Test`](crate::Purpose::Test).

use zyn_bytecode::{FunctionId, Instr, Module, Place, VerifiedModule};
use zyn_compiler::Test;
use zyn_runtime::{Engine, Outcome, Output};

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
    pub fn run_test(&self, module: &VerifiedModule, test: &Test) -> Result<Tested, LoadError> {
        let mut vm = self.load(module, Vec::new(), Output::captured())?;
        let top_level = uses_globals(module, test.function).then_some(module.entry);
        let mut outcome = Outcome { status: zyn_compiler::FINISHED, panics: Vec::new() };
        for function in top_level.into_iter().chain([test.function]) {
            if outcome.status == zyn_compiler::FINISHED {
                outcome = vm.run_from(function);
            }
        }
        if let (Some(cleanup), zyn_compiler::FINISHED) = (module.cleanup, outcome.status) {
            outcome.panics = vm.run_from(cleanup).panics;
        }
        Ok(Tested { outcome, output: vm.output().take() + &vm.output().take_errors() })
    }
}

fn uses_globals(module: &Module, root: FunctionId) -> bool {
    let (mut pending, mut is_seen) = (vec![root], vec![false; module.functions.len()]);
    let mut is_called = vec![false; module.selectors.len()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_seen[id.index()], true) {
            continue;
        }
        for instr in &module.functions[id.index()].code {
            match *instr {
                Instr::Load { place, .. }
                | Instr::Store { place, .. }
                | Instr::Take { place, .. }
                | Instr::LoadUnique { place, .. }
                    if matches!(place, Place::Global(_)) =>
                {
                    return true;
                }
                Instr::Call { function, .. } => pending.push(function),
                Instr::CallMethod { selector, .. }
                    if !std::mem::replace(&mut is_called[selector.index()], true) =>
                {
                    let methods = module.types.iter().flat_map(|ty| &ty.methods);
                    pending.extend(methods.filter(|method| method.0 == selector).map(|method| method.1));
                }
                _ => {}
            }
        }
    }
    false
}
