//! All that can go wrong for a host, as one type.

use std::fmt;

use zyn_runtime::{Limit, Panic};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The source has errors. This is their text, as `zyn check` prints it.
    Compile(String),
    /// A file or bundle cannot be read, or the script needs what this engine lacks.
    Load(String),
    /// A closure cannot have that name or that type.
    Register(String),
    /// The script has no function of that name and type, or the handle is of another instance.
    Function(String),
    /// The script panicked, or a closure did.
    Panic(Panic),
    /// The script was stopped from outside.
    Limit(Limit, Panic),
    /// The script called `os.exit`.
    Exit(i64),
    /// A function was called although the top-level code had failed, or the instance had finished.
    NotRunning,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Compile(text) | Error::Load(text) | Error::Register(text) | Error::Function(text) => {
                f.write_str(text.trim_end())
            }
            Error::Panic(panic) | Error::Limit(_, panic) => panic.fmt(f),
            Error::Exit(status) => write!(f, "the script exited with status {status}"),
            Error::NotRunning => f.write_str("the script has finished, or its top-level code failed"),
        }
    }
}

impl std::error::Error for Error {}
