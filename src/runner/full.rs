//! `zyn-runner-full`, which has every plugin that `zyn` has.
#![forbid(unsafe_code)]

#[path = "../built_in.rs"]
mod built_in;
mod launch;

use zyn_plugin::Registry;

fn main() -> std::process::ExitCode {
    let registry = Registry::trusting(&built_in::BUILT_IN);
    launch::launch(registry)
}
