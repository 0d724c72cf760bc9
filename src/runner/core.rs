//! `zyn-runner`, which has only the core of the library. It keeps the programs that need no more small.
#![forbid(unsafe_code)]

mod launch;

use zyn_plugin::Registry;

fn main() -> std::process::ExitCode {
    let registry = Registry::trusting(&[&zyn_stdlib::STDLIB]);
    launch::launch(registry, |_, _| Ok(())).into()
}
