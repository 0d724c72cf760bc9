//! Runs what is evaluated while compiling, on the same VM that runs programs.

use zyn_bytecode::{Constant, Module};
use zyn_compiler::{Evaluator, Job, Unevaluated};
use zyn_runtime::{NotConstant, Output, Panic, Stop};
use zyn_vm::Vm;

use crate::Zyn;

impl Evaluator for Zyn {
    fn evaluate(
        &self,
        module: Module,
        jobs: &[Job],
    ) -> Result<Vec<Result<Vec<Constant>, Unevaluated>>, String> {
        let module = zyn_bytecode::verify(module)
            .map_err(|refusal| format!("the verifier refused {refusal}\n{}", refusal.listing()))?;
        let mut vm =
            self.load(&module, Vec::new(), Output::captured()).map_err(|reason| reason.to_string())?;
        Ok(jobs.iter().map(|job| run(&mut vm, job)).collect())
    }
}

fn run(vm: &mut Vm, job: &Job) -> Result<Vec<Constant>, Unevaluated> {
    let value = vm.evaluate(job.function, job.bytes).map_err(|(stop, trace)| {
        let message =
            if let Stop::Panic(message) = stop { message.into() } else { "it ends the program".to_owned() };
        let frames = Panic { message: String::new(), trace }.to_string();
        Unevaluated::Panic(message, frames.lines().skip(1).map(str::to_owned).collect())
    })?;
    value.to_constants(job.slots).map_err(|reason| match reason {
        NotConstant::TooLarge => Unevaluated::TooLarge,
        NotConstant::HasIdentity(ty) => Unevaluated::HasIdentity(ty),
    })
}
