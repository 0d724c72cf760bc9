//! The ways to run a program. Each row of `ZYN` and `PEERS` is a column of the report.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{programs, workspace};

pub struct Engine {
    pub name: &'static str,
    /// The extension of the source files that it reads.
    extension: &'static str,
    /// A command on `PATH`, or `None` for the `zyn` being measured.
    tool: Option<&'static str>,
    /// What goes between the tool and the source file.
    options: &'static [&'static str],
    style: Style,
}

enum Style {
    /// Runs `TOOL OPTIONS SOURCE SEPARATOR ARGUMENTS`.
    Interpreter { separator: Option<&'static str> },
    /// Builds with `TOOL OPTIONS SOURCE -o OUT`, untimed, then runs `OUT ARGUMENTS`.
    Compiler,
}

const INTERPRETER: Style = Style::Interpreter { separator: None };

/// Always measured, and each compared with every other engine.
pub const ZYN: &[Engine] = &[
    Engine { name: "zyn", extension: "zyn", tool: None, options: &[], style: INTERPRETER },
    Engine { name: "native", extension: "zyn", tool: None, options: &["build"], style: Style::Compiler },
];

pub const PEERS: &[Engine] = &[
    Engine {
        name: "luajit-joff",
        extension: "lua",
        tool: Some("luajit"),
        options: &["-joff"],
        style: INTERPRETER,
    },
    Engine { name: "luajit", extension: "lua", tool: Some("luajit"), options: &[], style: INTERPRETER },
    Engine { name: "lua5.4", extension: "lua", tool: Some("lua5.4"), options: &[], style: INTERPRETER },
    Engine {
        name: "luau",
        extension: "lua",
        tool: Some("luau"),
        options: &["-O2"],
        style: Style::Interpreter { separator: Some("-a") },
    },
    Engine {
        name: "rust",
        extension: "rs",
        tool: Some("rustc"),
        options: &["--edition", "2024", "-O", "-C", "overflow-checks=on"],
        style: Style::Compiler,
    },
];

impl Engine {
    pub fn is_installed(&self) -> bool {
        self.tool.is_none_or(|tool| find_on_path(tool).is_some())
    }

    /// The command that gives the program `name` to this engine's tool, and the file that it builds, if any.
    pub fn invocation(&self, zyn: &Path, name: &str) -> Result<(Command, Option<PathBuf>)> {
        // A full path keeps the search of `PATH` out of the times.
        let mut command = Command::new(self.tool.and_then(find_on_path).as_deref().unwrap_or(zyn));
        command.args(self.options).arg(programs::source(name, self.extension));
        match self.style {
            Style::Interpreter { separator } => {
                command.args(separator);
                Ok((command, None))
            }
            Style::Compiler => {
                let executable = workspace::scratch_folder()?.join(format!("{name}-{}", self.name));
                command.arg("-o").arg(&executable);
                Ok((command, Some(executable)))
            }
        }
    }

    /// Builds the program `name` if this engine needs that, and gives the command that runs it.
    pub fn prepare(&self, zyn: &Path, name: &str, arguments: &[&str]) -> Result<Command> {
        let (mut command, executable) = self.invocation(zyn, name)?;
        if let Some(executable) = executable {
            workspace::run_build(&mut command)?;
            command = Command::new(executable);
        }
        command.args(arguments);
        Ok(command)
    }
}

fn find_on_path(tool: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(tool)).find(|p| p.is_file())
}
