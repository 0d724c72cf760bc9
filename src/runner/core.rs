//! `zyn-runner`, which has only the core of the library. It keeps the programs that need no more small.
#![forbid(unsafe_code)]

mod launch;

use zyn_plugin::Registry;

fn main() -> std::process::ExitCode {
    let registry = Registry::new(&[&zyn_stdlib::STDLIB]).expect("the standard library's symbols differ");
    launch::launch(registry)
}
