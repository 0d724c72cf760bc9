//! The `zyn` command.
#![forbid(unsafe_code)]

#[global_allocator]
static ALLOCATOR: zyn::command::Allocator = zyn::command::Allocator;

fn main() -> std::process::ExitCode {
    zyn::command::main(&[])
}
