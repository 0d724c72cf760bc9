//! `zyn-runner-full`, which has every plugin that `zyn` has, and loads dynamic ones.
#![forbid(unsafe_code)]

#[path = "../built_in.rs"]
mod built_in;
mod launch;

use launch::{ending, status};
use zyn_loader::Loader;
use zyn_plugin::Registry;

fn main() -> std::process::ExitCode {
    zyn_loader::serve_if_asked();
    let mut loader = Loader::default();
    let status = launch::launch(Registry::trusting(&built_in::BUILT_IN), |registry, program| {
        if loader.lacking(registry, program.module()).is_empty() {
            return Ok(());
        }
        let file = std::env::current_exe().map_err(ending::cannot_start)?;
        let loaded = loader.load_needed(registry, program.module(), &file);
        loaded.map_err(|reason| status::error(status::REFUSED, reason))
    });
    ending::after_unloading(status, loader.unload()).into()
}
