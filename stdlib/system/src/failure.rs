//! How a failure of the operating system is worded.

use std::ffi::OsString;
use std::io::{self, ErrorKind};

/// Without the number that the system appends.
pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "there is no such file or directory".to_owned(),
        ErrorKind::IsADirectory => "it is a directory".to_owned(),
        ErrorKind::NotADirectory => "it, or a part of its path, is not a directory".to_owned(),
        ErrorKind::AlreadyExists => "it already exists".to_owned(),
        ErrorKind::DirectoryNotEmpty => "the directory is not empty".to_owned(),
        _ if error.raw_os_error().is_some() => {
            let text = error.to_string().to_lowercase();
            text.split(" (os error").next().unwrap_or_default().to_owned()
        }
        _ => error.to_string(),
    }
}

/// Does the work, and names it and its subject if it fails.
pub fn attempt<T>(verb: &str, subject: &str, work: impl FnOnce() -> io::Result<T>) -> Result<T, String> {
    work().map_err(|error| format!("cannot {verb} `{subject}`: {}", reason(&error)))
}

/// A name with replaced bytes would stand for another file, so it is refused.
pub fn as_text(name: impl Into<OsString>) -> io::Result<String> {
    name.into().into_string().map_err(|name| io::Error::other(format!("{name:?} is not valid UTF-8")))
}
