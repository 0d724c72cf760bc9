//! Takes the place of `native` in a `zyn` that was built without Cranelift.

use zyn::{Program, VerifiedModule, Zyn};

use super::arguments::{Build, Cpu};
use super::status::{REFUSED, Step, error};

pub fn build(_: &Zyn, _: Build) -> Step<u8> {
    missing()
}

pub fn in_memory(_: &Zyn, _: &VerifiedModule, _: Option<Cpu>, _: bool) -> Step<Program> {
    missing()
}

pub fn disassemble(_: &VerifiedModule, _: Option<Cpu>) -> Step<String> {
    missing()
}

fn missing<T>() -> Step<T> {
    Err(error(
        REFUSED,
        "this `zyn` cannot make machine code: it was built without the cargo feature `native`",
    ))
}
