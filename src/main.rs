//! The `zyn` command.
#![deny(unsafe_code)]

mod command;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    command::execute(command::parse(std::env::args_os().collect())).into()
}
