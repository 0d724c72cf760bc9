//! The command line. Whatever follows the program to run is that program's own.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use super::limits::Limits;
use super::plugins::{self, Plugins};

/// The names of the [`Command`]s, known without building clap's parser.
pub const COMMANDS: [&str; 13] = [
    "run",
    "compile",
    "build",
    "sim",
    "check",
    "dis",
    "explain",
    "test",
    "fmt",
    "lsp",
    "plugin",
    "completions",
    "help",
];

#[derive(Parser)]
#[command(name = "zyn", version, about)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(
    override_usage = "zyn\n       zyn FILE [ARGS]...\n       zyn -e CODE [ARGS]...\n       zyn COMMAND ..."
)]
pub struct Line {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: Run,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program, from source, a bundle or a library
    Run(Run),
    /// Write a program and its imports as one portable `.zbc` bundle
    Compile {
        file: PathBuf,
        /// Where to write it [default: FILE with the extension `.zbc`]
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
        /// Keep the `pub` functions of FILE, for a Rust program to call
        #[arg(long)]
        exports: bool,
        #[command(flatten)]
        compiler: Compiler,
        #[command(flatten)]
        limits: Limits,
    },
    /// Translate a program, from source or from a bundle, to an executable or to mlog
    Build(Build),
    /// Run Zyn programs or mlog text on simulated Mindustry processors
    Sim(super::sim::Sim),
    /// Report the errors and warnings of programs without running them
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Print them on standard output, as one JSON object to a line
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        compiler: Compiler,
    },
    /// Print a program's bytecode or machine code
    Dis {
        file: PathBuf,
        /// Print the machine code
        #[arg(long)]
        native: bool,
        /// The processors that the machine code is for [default: portable]
        #[arg(long, requires = "native")]
        cpu: Option<Cpu>,
        #[command(flatten)]
        compiler: Compiler,
    },
    /// Show each function's traits, what is folded, and where a stream is fused or collected
    Explain {
        file: PathBuf,
        #[command(flatten)]
        compiler: Compiler,
    },
    /// Run the `test` blocks of files
    Test(super::test::Test),
    /// Lay out source files in the one standard style
    Fmt(Format),
    /// Serve an editor, over standard input and output
    Lsp {
        /// Changes nothing. Some editors pass it.
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        plugins: Plugins,
    },
    /// List plugins, or make a new one
    #[command(subcommand)]
    Plugin(plugins::Request),
    /// Print a shell's script for completing this command
    Completions { shell: super::editor::Shell },
}

impl Command {
    /// What it is to load first.
    pub fn plugins(&self) -> Option<&Plugins> {
        match self {
            Command::Run(Run { compiler, .. })
            | Command::Compile { compiler, .. }
            | Command::Build(Build { compiler, .. })
            | Command::Sim(super::sim::Sim { compiler, .. })
            | Command::Check { compiler, .. }
            | Command::Dis { compiler, .. }
            | Command::Explain { compiler, .. }
            | Command::Test(super::test::Test { compiler, .. }) => Some(&compiler.plugins),
            Command::Lsp { plugins, .. } => Some(plugins),
            Command::Fmt(_) | Command::Plugin(_) | Command::Completions { .. } => None,
        }
    }

    pub fn is_repl(&self) -> bool {
        matches!(self, Command::Run(run) if run.has_no_program())
    }
}

impl Run {
    pub fn has_no_program(&self) -> bool {
        self.code_and_args.is_empty() && self.file_and_args.is_empty()
    }
}

#[derive(Args, Default)]
pub struct Run {
    #[command(flatten)]
    pub compiler: Compiler,
    #[command(flatten)]
    pub limits: Limits,
    /// Translate the program to machine code first
    #[arg(long)]
    pub native: bool,
    /// The processors that the machine code is for [default: native]
    #[arg(long, requires = "native")]
    pub cpu: Option<Cpu>,
    /// Report the time spent in each function and line, on standard error
    #[arg(long, conflicts_with = "native")]
    pub profile: bool,
    /// Report allocations, counts and collections, on standard error
    #[arg(long)]
    pub stats: bool,
    /// Collect whenever an instance is made, which is slow and tests the collectors
    #[arg(long)]
    pub gc_stress: bool,
    /// Fail with status 3 if objects are still live when the program ends
    #[arg(long)]
    pub check_leaks: bool,
    /// Run CODE in place of a file
    #[arg(short = 'e', value_name = "CODE", num_args = 1.., allow_hyphen_values = true)]
    pub code_and_args: Vec<String>,
    /// The program, and then its arguments
    #[arg(value_name = "FILE", trailing_var_arg = true)]
    #[cfg_attr(feature = "repl", arg(required_unless_present_any = ["code_and_args", "plugin", "isolate"]))]
    #[cfg_attr(not(feature = "repl"), arg(required_unless_present = "code_and_args"))]
    pub file_and_args: Vec<OsString>,
}

#[derive(Args)]
pub struct Format {
    /// Files, and folders to search [default: the working directory]. `-` formats standard input.
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Change nothing: list the files that would change, and fail if there are any
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Build {
    pub file: PathBuf,
    /// Where to write it [default: FILE without its extension, or with `.o`, `.so` or `.mlog`]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// What is to run it
    #[arg(long, default_value = "native")]
    pub target: Target,
    /// What to make
    #[arg(long, default_value = "exe", value_name = "KIND")]
    pub emit: Emit,
    /// The processors that it is for
    #[arg(long, default_value = "portable")]
    pub cpu: Cpu,
    #[command(flatten)]
    pub game: super::mlog::Target,
    #[command(flatten)]
    pub compiler: Compiler,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Target {
    /// This kind of computer
    Native,
    /// A Mindustry processor. `-o -` prints the text.
    Mlog,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Emit {
    /// An executable that needs neither Zyn nor the source
    Exe,
    /// A relocatable object
    Obj,
    /// A shared library for `zyn run`
    Lib,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Cpu {
    /// Any x86-64 processor
    Portable,
    /// Those with the extensions that this one has
    Native,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Strategy {
    /// Count references, and collect cycles
    #[default]
    Drop,
    /// Trace instances with a generational collector
    Gc,
    /// Check that each instance has one owner
    Owned,
}

#[derive(Args, Clone, Default)]
pub struct Compiler {
    #[command(flatten)]
    plugins: Plugins,
    /// How `@reference` instances are reclaimed
    #[arg(long, value_name = "STRATEGY", default_value = "drop")]
    memory: Strategy,
    /// `-O0` turns the optimiser off
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=1))]
    level: Option<u8>,
    /// The calls and turns of loops that one `comptime` may take [default: 100000000]
    #[arg(long, value_name = "STEPS")]
    comptime_fuel: Option<u64>,
}

impl Compiler {
    pub fn options(&self) -> zyn::Options {
        let usual = zyn::Options::default();
        zyn::Options {
            optimize: self.level != Some(0),
            memory: match self.memory {
                Strategy::Drop => zyn::Memory::Drop,
                Strategy::Gc => zyn::Memory::Gc,
                Strategy::Owned => zyn::Memory::Owned,
            },
            comptime_fuel: self.comptime_fuel.unwrap_or(usual.comptime_fuel),
            ..usual
        }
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
    // Building clap's parser would take longer than a short program does.
    if words.len() > 2
        && words[1] == "-e"
        && let Ok(code_and_args) = words[2..].iter().map(|word| word.clone().into_string()).collect()
    {
        return Command::Run(Run { code_and_args, ..Run::default() });
    }
    if words.len() == 1 {
        #[cfg(feature = "repl")]
        return Command::Run(Run::default());
        #[cfg(not(feature = "repl"))]
        words.push("--help".into());
    }
    let line = Line::parse_from(words);
    let command = line.command.unwrap_or(Command::Run(line.run));
    if let Command::Run(run) = &command
        && run.has_no_program()
        && (run.native || run.profile || run.stats || run.gc_stress || run.check_leaks)
    {
        let message = "these options need a FILE or `-e CODE`; the REPL does not take them";
        Line::command().error(ErrorKind::MissingRequiredArgument, message).exit();
    }
    command
}

#[test]
fn the_list_of_commands_is_complete() {
    let mut line = Line::command();
    line.build();
    assert_eq!(line.get_subcommands().map(clap::Command::get_name).collect::<Vec<_>>(), COMMANDS);
}

#[test]
fn the_short_way_with_code_agrees_with_the_parser() {
    let words = ["zyn", "-e", "-1", "--native", "--", "-e", "x"].map(OsString::from);
    let Command::Run(run) = parse(words.to_vec()) else { panic!("it is no run") };
    assert_eq!((run.code_and_args, run.native), (Line::parse_from(words).run.code_and_args, false));
}
