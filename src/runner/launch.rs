//! What a built executable does. `zyn build` makes one by adding a program to a copy of a runner.
//!
//! Runners do not use the `zyn` library, so that neither the compiler nor Cranelift is linked into them.

#[path = "../command/ending.rs"]
#[allow(dead_code, reason = "only one of the runners loads plugins")]
pub mod ending;
#[expect(dead_code, reason = "only `zyn` uses every status")]
#[path = "../command/status.rs"]
pub mod status;

use std::mem::ManuallyDrop;

use status::{REFUSED, Step, error};
use zyn_native::{Native, OpenError, Program};
use zyn_plugin::Registry;
use zyn_runtime::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `prepare` adds to the registry what the program needs. Gives the exit status.
pub fn launch(registry: Registry, prepare: impl FnOnce(&Registry, &Program) -> Step<()>) -> u8 {
    let registry = ManuallyDrop::new(registry);
    let run = || {
        let program = ManuallyDrop::new(Program::embedded().map_err(|reason| match reason {
            OpenError::NoProgram => {
                error(REFUSED, "this runner holds no program: `zyn build` makes executables from it")
            }
            reason => ending::cannot_start(reason),
        })?);
        let args = ending::program_arguments(std::env::args_os().skip(1))?;
        prepare(&registry, &program)?;
        ending::run_to_end(Native::new(&program, &registry, args, Output::standard()), &())
    };
    run().unwrap_or_else(|status| status)
}
