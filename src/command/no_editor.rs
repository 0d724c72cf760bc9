//! Stands for `editor` in a `zyn` that was built without that feature.

use std::path::Path;

use zyn::{Options, Zyn};

use super::arguments::Format;
use super::status::{REFUSED, Step, error};

pub type Shell = String;

fn absent() -> Step<u8> {
    Err(error(REFUSED, "this `zyn` was built without the `editor` feature"))
}

pub fn format(_: Format) -> Step<u8> {
    absent()
}

pub fn serve(_: &Zyn) -> Step<u8> {
    absent()
}

pub fn check_to_json(_: &Zyn, _: &Path, _: Options) -> Step<u8> {
    absent()
}

pub fn completions(_: Shell) -> Step<u8> {
    absent()
}
