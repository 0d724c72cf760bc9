//! The capability `fs`: reading, writing and looking at files and directories.

mod listing;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use zyn_plugin::{Context, Stop, Str, export};

use crate::failure::{as_text, attempt};

fn decode(bytes: &[u8]) -> io::Result<&str> {
    let text = str::from_utf8(bytes).map_err(|error| match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => io::Error::other("it is UTF-16; save it as UTF-8"),
        _ => {
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            io::Error::other(format!("line {line} is not valid UTF-8; convert it, or use `fs.read_bytes`"))
        }
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// All the text of a file, with its line ends as they are and without a byte order mark; `""` if it is
/// empty. An error if it is missing, a directory or not UTF-8.
#[export(module = "fs", needs = "fs")]
pub fn read<'h>(context: &'h Context, path: &str) -> Result<Result<Str<'h>, String>, Stop> {
    let bytes = read_bytes(context, path)?;
    let made =
        bytes.and_then(|bytes| attempt("read", path, || Ok(Str::new(context.heap(), decode(&bytes)?))));
    Ok(match made {
        Ok(text) => Ok(text?),
        Err(message) => Err(message),
    })
}

/// All the bytes of a file; `[]` if it is empty. An error if it is missing or a directory.
#[export(module = "fs", needs = "fs")]
pub fn read_bytes(context: &Context, path: &str) -> Result<Result<Vec<u8>, String>, Stop> {
    let bytes = attempt("read", path, || {
        let (Some(limit), mut bytes) = (context.terms().max_memory, Vec::new()) else {
            return fs::read(path);
        };
        File::open(path)?.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).map(|_| bytes)
    });
    context.check_room(bytes.as_ref().map_or(0, Vec::len))?;
    Ok(bytes)
}

/// Makes `text` the whole of a file, which is created if it is missing. An error if its directory is missing.
#[export(module = "fs", needs = "fs")]
pub fn write(path: &str, text: &str) -> Result<(), String> {
    write_bytes(path, text.as_bytes())
}

/// Like `write`, for bytes.
#[export(module = "fs", needs = "fs")]
pub fn write_bytes(path: &str, bytes: &[u8]) -> Result<(), String> {
    attempt("write", path, || fs::write(path, bytes))
}

/// Adds `text` to the end of a file, which is created if it is missing. An error if its directory is missing.
#[export(module = "fs", needs = "fs")]
pub fn append(path: &str, text: &str) -> Result<(), String> {
    append_bytes(path, text.as_bytes())
}

/// Like `append`, for bytes.
#[export(module = "fs", needs = "fs")]
pub fn append_bytes(path: &str, bytes: &[u8]) -> Result<(), String> {
    attempt("append to", path, || File::options().append(true).create(true).open(path)?.write_all(bytes))
}

/// Whether anything is there. False for a broken link, and for a path that may not be looked at.
#[export(module = "fs", needs = "fs")]
pub fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

/// Whether it is a directory, or a link to one. False if it is missing.
#[export(module = "fs", needs = "fs")]
pub fn is_dir(path: &str) -> bool {
    Path::new(path).is_dir()
}

/// Whether it is a regular file, or a link to one. False if it is missing.
#[export(module = "fs", needs = "fs")]
pub fn is_file(path: &str) -> bool {
    Path::new(path).is_file()
}

/// Whether it is a symbolic link, broken or not. False if it is missing.
#[export(module = "fs", needs = "fs")]
pub fn is_symlink(path: &str) -> bool {
    Path::new(path).is_symlink()
}

/// The bytes in a file. An error if it is missing or a directory.
#[export(module = "fs", needs = "fs")]
pub fn size(path: &str) -> Result<i64, String> {
    attempt("measure", path, || match fs::metadata(path)? {
        facts if facts.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        facts => Ok(facts.len() as i64),
    })
}

/// Seconds since 1970, and nanoseconds from there.
#[export(module = "fs", needs = "fs")]
fn modified_at(path: &str) -> Result<(i64, i64), String> {
    attempt("look at", path, || fs::metadata(path).map(|facts| (facts.mtime(), facts.mtime_nsec())))
}

/// Removes a file or a link. An error if it is missing or a directory.
#[export(module = "fs", needs = "fs")]
pub fn remove(path: &str) -> Result<(), String> {
    attempt("remove", path, || fs::remove_file(path))
}

/// Removes a directory. An error if it is missing or not empty.
#[export(module = "fs", needs = "fs")]
pub fn remove_dir(path: &str) -> Result<(), String> {
    attempt("remove", path, || fs::remove_dir(path))
}

/// Removes a directory with all that is in it; links are removed, and not followed. An error if it is missing.
#[export(module = "fs", needs = "fs")]
pub fn remove_dir_all(path: &str) -> Result<(), String> {
    attempt("remove", path, || fs::remove_dir_all(path))
}

/// Moves a file or directory, replacing a file at `to`. An error if it is missing, or `to` is on another
/// file system.
#[export(module = "fs", needs = "fs")]
pub fn rename(path: &str, to: &str) -> Result<(), String> {
    attempt(&format!("rename `{path}` to"), to, || fs::rename(path, to))
}

/// Copies a file with its permissions, replacing a file at `to`. An error if it is missing, if either is a
/// directory, or if both are the same file.
#[export(module = "fs", needs = "fs")]
pub fn copy(path: &str, to: &str) -> Result<(), String> {
    attempt(&format!("copy `{path}` to"), to, || {
        let source = fs::metadata(path)?;
        if source.is_dir() {
            return Err(io::Error::other("only a file can be copied, and not a directory"));
        }
        // Copying would empty it.
        if fs::metadata(to).is_ok_and(|target| (target.dev(), target.ino()) == (source.dev(), source.ino())) {
            return Err(io::Error::other("they are the same file"));
        }
        fs::copy(path, to).map(drop)
    })
}

/// Makes a directory. An error if it exists, or its parent does not.
#[export(module = "fs", needs = "fs")]
pub fn create_dir(path: &str) -> Result<(), String> {
    attempt("create the directory", path, || fs::create_dir(path))
}

/// Makes a directory and its missing parents, or nothing if it exists. An error if a file is in the way.
#[export(module = "fs", needs = "fs")]
pub fn create_dir_all(path: &str) -> Result<(), String> {
    attempt("create the directory", path, || fs::create_dir_all(path))
}

/// Makes a new, empty directory among the system's temporary files, and gives its path. It stays until it
/// is removed.
#[export(module = "fs", needs = "fs")]
pub fn create_temp_dir() -> Result<String, String> {
    attempt("create a directory in", &std::env::temp_dir().to_string_lossy(), || {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        as_text(tempfile::Builder::new().prefix("zyn-").permissions(private).tempdir()?.keep())
    })
}

/// The absolute path, with links, `.` and `..` resolved. An error if it is missing.
#[export(module = "fs", needs = "fs")]
pub fn canonicalize(path: &str) -> Result<String, String> {
    attempt("resolve", path, || as_text(fs::canonicalize(path)?))
}

/// The absolute path of the working directory. An error if that has been removed.
#[export(module = "os", needs = "fs")]
pub fn current_dir() -> Result<String, String> {
    attempt("find the working directory", ".", || as_text(std::env::current_dir()?))
}

/// Changes the working directory of the whole process. An error if `path` is not a directory.
#[export(module = "os", needs = "fs")]
pub fn set_current_dir(path: &str) -> Result<(), String> {
    attempt("change to the directory", path, || std::env::set_current_dir(path))
}
