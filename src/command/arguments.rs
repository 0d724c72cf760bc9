//! The command line. Whatever follows the program to run is that program's own.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

/// The names of the [`Command`]s, known without building clap's parser.
pub const COMMANDS: [&str; 5] = ["run", "compile", "check", "dis", "help"];

#[derive(Parser)]
#[command(name = "zyn", version, about)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(override_usage = "zyn FILE [ARGS]...\n       zyn -e CODE [ARGS]...\n       zyn COMMAND ...")]
struct Line {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: Run,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program, from source or from a bundle
    Run(Run),
    /// Write a program and its imports as one portable `.zbc` bundle
    Compile {
        file: PathBuf,
        /// Where to write it [default: FILE with the extension `.zbc`]
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
        #[command(flatten)]
        compiler: Compiler,
    },
    /// Report the errors and warnings of programs without running them
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        compiler: Compiler,
    },
    /// Print a program's bytecode
    Dis {
        file: PathBuf,
        #[command(flatten)]
        compiler: Compiler,
    },
}

#[derive(Args, Default)]
pub struct Run {
    #[command(flatten)]
    pub compiler: Compiler,
    /// Fail with status 3 if objects are still live when the program ends
    #[arg(long)]
    pub check_leaks: bool,
    /// Run CODE in place of a file
    #[arg(short = 'e', value_name = "CODE", num_args = 1.., allow_hyphen_values = true)]
    pub code_and_args: Vec<String>,
    /// The program, and then its arguments
    #[arg(value_name = "FILE", trailing_var_arg = true, required_unless_present = "code_and_args")]
    pub file_and_args: Vec<OsString>,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Compiler {
    /// `-O0` turns the optimiser off
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=1))]
    level: Option<u8>,
}

impl Compiler {
    pub fn options(self) -> zyn::Options {
        zyn::Options { optimize: self.level != Some(0) }
    }
}

/// Exits on bad usage, `--help` and `--version`.
pub fn parse(mut words: Vec<OsString>) -> Command {
    let is_file = |word: &OsString| {
        !word.as_encoded_bytes().starts_with(b"-") && !COMMANDS.iter().any(|command| word == command)
    };
    if words.get(1).is_some_and(is_file) {
        return Command::Run(Run { file_and_args: words.split_off(1), ..Run::default() });
    }
    if words.len() == 1 {
        words.push("--help".into());
    }
    let line = Line::parse_from(words);
    line.command.unwrap_or(Command::Run(line.run))
}

#[test]
fn the_list_of_commands_is_complete() {
    let mut line = <Line as clap::CommandFactory>::command();
    line.build();
    assert_eq!(line.get_subcommands().map(clap::Command::get_name).collect::<Vec<_>>(), COMMANDS);
}
