//! `zyn-runner-full`, which has every plugin that `zyn` has.
#![forbid(unsafe_code)]

mod launch;

use zyn_plugin::Registry;

fn main() -> std::process::ExitCode {
    let registry = Registry::trusting(&[&zyn_stdlib::STDLIB, &zyn_data::DATA, &zyn_system::SYSTEM]);
    launch::launch(registry)
}
