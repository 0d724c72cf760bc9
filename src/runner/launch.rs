//! What a built executable does. `zyn build` makes one by adding a program to a copy of a runner.
//!
//! Runners do not use the `zyn` library, so that neither the compiler nor Cranelift is linked into them.

#[path = "../command/ending.rs"]
mod ending;
#[expect(dead_code, reason = "only `zyn` uses every status")]
#[path = "../command/status.rs"]
mod status;

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use status::{REFUSED, Step, error};
use zyn_native::{Native, OpenError, Program};
use zyn_plugin::Registry;
use zyn_runtime::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub fn launch(registry: Registry) -> ExitCode {
    run(&ManuallyDrop::new(registry)).unwrap_or_else(|status| status).into()
}

fn run(registry: &Registry) -> Step<u8> {
    let program = ManuallyDrop::new(Program::embedded().map_err(|reason| match reason {
        OpenError::NoProgram => {
            error(REFUSED, "this runner holds no program: `zyn build` makes executables from it")
        }
        reason => error(REFUSED, format_args!("cannot start the program: {reason}")),
    })?);
    let args = ending::program_arguments(std::env::args_os().skip(1))?;
    ending::run_to_end(Native::new(&program, registry, args, Output::standard()), &())
}
