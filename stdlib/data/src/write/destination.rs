//! A file for rows, which takes the place of the old one only when it is complete.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempPath;

use crate::options::is_gzip;

enum Stream {
    Plain(File),
    Packed(Box<GzEncoder<File>>),
}

pub struct Destination {
    stream: Stream,
    /// The file that is being written, which is removed when this is dropped, and the one that it will
    /// replace. A device or a pipe is written directly.
    replacement: Option<(TempPath, PathBuf)>,
}

pub fn failure(path: &str, error: &io::Error) -> String {
    // The full text of an error may name the temporary file.
    let reason = match error.kind() {
        ErrorKind::NotFound => "there is no such folder".to_owned(),
        kind => kind.to_string(),
    };
    format!("cannot write `{path}`: {reason}")
}

impl Destination {
    pub fn create(path: &Path) -> io::Result<Destination> {
        let (file, replacement) = match fs::metadata(path) {
            Ok(old) if !old.is_file() => (File::options().write(true).open(path)?, None),
            Ok(old) if old.permissions().readonly() => return Err(ErrorKind::PermissionDenied.into()),
            old => {
                // Links are followed, so that they survive.
                let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
                let folder = target.parent().unwrap_or(Path::new(""));
                let fresh =
                    tempfile::Builder::new().prefix(".zyn").make_in(folder, |name| File::create_new(name));
                let (file, temporary) = fresh?.into_parts();
                old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
                (file, Some((temporary, target)))
            }
        };
        let stream = match is_gzip(path) {
            true => Stream::Packed(Box::new(GzEncoder::new(file, Compression::default()))),
            false => Stream::Plain(file),
        };
        Ok(Destination { stream, replacement })
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        match &mut self.stream {
            Stream::Plain(file) => file.write_all(text.as_bytes()),
            Stream::Packed(encoder) => encoder.write_all(text.as_bytes()),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        let file = match self.stream {
            Stream::Plain(file) => file,
            Stream::Packed(encoder) => encoder.finish()?,
        };
        let Some((temporary, target)) = self.replacement else { return Ok(()) };
        file.sync_data()?;
        Ok(temporary.persist(target)?)
    }
}
