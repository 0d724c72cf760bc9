//! `zyn-runner-full`, which has every plugin that `zyn` has.
#![forbid(unsafe_code)]

mod launch;

use zyn_plugin::Registry;

fn main() -> std::process::ExitCode {
    let registry = Registry::new(&[&zyn_stdlib::STDLIB, &zyn_data::DATA])
        .expect("the standard library's symbols differ");
    launch::launch(registry)
}
