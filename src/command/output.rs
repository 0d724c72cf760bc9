//! What a command makes: text on standard output, or a file.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::status::{FAILED, REFUSED, Step, error};

/// The permissions of a file that is not a program, before the user's mask.
pub const DATA_MODE: u32 = 0o666;

pub fn print(text: &str) -> Step<u8> {
    let mut stdout = io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(reason) if reason.kind() != ErrorKind::BrokenPipe => {
            Err(error(FAILED, format_args!("cannot write the output: {reason}")))
        }
        _ => Ok(0),
    }
}

/// A path that a command may replace.
pub struct Destination<'a> {
    named: &'a Path,
    /// With links followed, so that they survive.
    resolved: PathBuf,
}

impl<'a> Destination<'a> {
    /// Refuses a path where writing would destroy `input`, any other source file, or a device.
    pub fn new(named: &'a Path, input: &Path) -> Step<Destination<'a>> {
        let resolved = fs::canonicalize(named).unwrap_or_else(|_| named.to_owned());
        let is_source = |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zyn"));
        let reason = if fs::canonicalize(input).is_ok_and(|input| input == resolved) {
            "it is the input"
        } else if is_source(named) || is_source(&resolved) {
            "that is the name of a source file"
        } else if resolved.metadata().is_ok_and(|found| !found.is_file()) {
            "it is not a regular file"
        } else {
            return Ok(Destination { named, resolved });
        };
        Err(error(REFUSED, format_args!("cannot write `{}`: {reason}", named.display())))
    }

    /// Puts `bytes` there in one step, so that a failure leaves what was there before.
    pub fn replace(&self, bytes: &[u8], mode: u32) -> Step<u8> {
        self.write_and_rename(bytes, mode).map(|()| 0).map_err(|reason| {
            // The full text of the error would name the temporary file.
            let reason = match reason.kind() {
                ErrorKind::NotFound => "there is no such folder".to_owned(),
                kind => kind.to_string(),
            };
            error(FAILED, format_args!("cannot write `{}`: {reason}", self.named.display()))
        })
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    fn write_and_rename(&self, bytes: &[u8], mode: u32) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut file = builder.prefix(".zyn").tempfile_in(self.resolved.parent().unwrap_or(Path::new("")))?;
        file.write_all(bytes)?;
        file.persist(&self.resolved)?;
        Ok(())
    }
}
