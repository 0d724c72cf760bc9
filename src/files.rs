//! Source files on disk.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use zyn_compiler::{Files, limits};

use crate::{Permission, Zyn};

/// Reads imports from the file system.
pub struct Disk;

impl Files for Disk {
    fn read(&self, name: &str) -> io::Result<String> {
        read_source(Path::new(name))
    }
}

impl Files for Zyn {
    fn resolve(&self, importer: &str, path: &[&str]) -> String {
        let added = format!("<{}>", path.join("."));
        if self.modules.contains_key(&added) { added } else { Disk.resolve(importer, path) }
    }

    fn read(&self, name: &str) -> io::Result<String> {
        self.modules.get(name).map_or_else(|| Disk.read(name), |text| Ok(text.clone()))
    }

    fn embed(&self, name: &str) -> io::Result<String> {
        self.require(Permission::Fs, "`embed`").map_err(io::Error::other)?;
        Disk.read(name)
    }
}

/// Reads no further than the limit on a source file, so an endless device is refused too.
pub fn read_source(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(8 << 10);
    File::open(path)?.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.starts_with(&zyn_bytecode::MAGIC) {
        return Err(io::Error::new(ErrorKind::InvalidData, "it is a bundle, whose name must end in `.zbc`"));
    }
    if bytes.len() > limits::SOURCE_BYTES {
        let reason =
            format!("it is too large: a source file holds at most {} MiB", limits::SOURCE_BYTES >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, reason));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not valid UTF-8"))
    })
}
