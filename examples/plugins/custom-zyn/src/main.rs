//! The whole `zyn` command, with the plugin `fuzzy` built in.

#[global_allocator]
static ALLOCATOR: zyn::command::Allocator = zyn::command::Allocator;

fn main() -> std::process::ExitCode {
    zyn::command::main(&[&fuzzy::FUZZY])
}
