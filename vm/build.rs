//! Chooses the dispatch. Stable Rust does not promise tail calls, so they are used only in the builds
//! that the small-stack test is run on: optimised, without debug assertions, for x86-64.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(tail_calls)");
    let is = |name, values: &[&str]| env::var(name).is_ok_and(|value| values.contains(&value.as_str()));
    if is("OPT_LEVEL", &["2", "3"])
        && is("CARGO_CFG_TARGET_ARCH", &["x86_64"])
        && env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none()
        && env::var_os("CARGO_FEATURE_PORTABLE").is_none()
    {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
