//! `--fuel`, `--max-memory` and `--deny`. Without them a program may do anything.

use clap::Args;
use zyn::{Permission, Permissions, Zyn};

use super::arguments::Command;

#[derive(Args, Default)]
pub struct Limits {
    /// Stop after about this many calls and turns of loops
    #[arg(long, value_name = "STEPS", value_parser = |text: &str| text.replace('_', "").parse::<u64>())]
    fuel: Option<u64>,
    /// Stop before the heap passes this size, such as 64M or 1.5GiB
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<usize>,
    /// Take permissions away, while compiling too: fs, process, env, plugins, stdin
    #[arg(long, value_name = "PERMISSIONS", value_delimiter = ',')]
    deny: Vec<Permission>,
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text.trim());
    bytes.ok().and_then(|bytes| bytes.try_into().ok()).ok_or("write bytes, or a number with K, M or G")
}

pub fn impose(command: &Command, zyn: &mut Zyn) {
    zyn.allow(Permissions::ALL);
    let limits = match command {
        Command::Run(run) => &run.limits,
        Command::Test(test) => &test.limits,
        Command::Check { limits, .. } | Command::Compile { limits, .. } => limits,
        _ => return,
    };
    zyn.deny(Permissions::from_iter(limits.deny.iter().copied()));
    zyn.set_fuel(limits.fuel).set_max_memory(limits.max_memory);
}
