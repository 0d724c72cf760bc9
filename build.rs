//! Links the executables so that they start quickly.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| env::var(name).is_ok_and(|found| found == value);
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        // At a fixed address there is nothing to relocate, so the tables of Cranelift and the other parts
        // that a run does not use are never touched.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, `libgcc_s` is neither loaded nor needed where a program runs.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
    }
}
