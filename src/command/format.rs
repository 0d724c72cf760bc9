//! `zyn fmt`.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use zyn_compiler::limits;
use zyn_editor::Refusal;

use super::arguments::Format;
use super::status::{FAILED, INTERNAL_ERROR, REFUSED, Step, error, tell};
use super::{input, output};

/// A file that is refused does not stop the others.
pub fn format(Format { mut paths, check }: Format) -> Step<u8> {
    paths.extend(paths.is_empty().then(|| ".".into()));
    let mut worst = 0;
    for path in paths {
        let outcomes = match input::scripts_in(&path) {
            _ if path == Path::new("-") => vec![format_input(check)],
            Ok(files) => files.iter().map(|file| format_file(file, check)).collect(),
            Err(status) => vec![Err(status)],
        };
        worst = outcomes.into_iter().fold(worst, |worst, outcome| worst.max(outcome.unwrap_or_else(|it| it)));
    }
    Ok(worst)
}

fn format_input(check: bool) -> Step<u8> {
    const NAME: &str = "<stdin>";
    let mut text = String::new();
    let read = io::stdin().take(limits::SOURCE_BYTES as u64 + 4).read_to_string(&mut text);
    read.map_err(|reason| error(REFUSED, format_args!("cannot read standard input: {reason}")))?;
    match formatted(NAME, &text)? {
        same if check && same == text => Ok(0),
        _ if check => would_change(NAME),
        formatted => output::print(&formatted),
    }
}

fn format_file(file: &Path, check: bool) -> Step<u8> {
    let name = file.to_string_lossy();
    let text = zyn::read_source(file).map_err(|reason| input::unreadable(file, &reason))?;
    match formatted(&name, &text)? {
        same if same == text => Ok(0),
        _ if check => would_change(&name),
        formatted => match rewrite(file, &formatted) {
            Ok(()) => Ok(0),
            // The full text of the error would name the temporary file.
            Err(reason) => Err(error(REFUSED, format_args!("cannot write `{name}`: {}", reason.kind()))),
        },
    }
}

/// Replaces a file in one step, and keeps its permissions and the symbolic links to it.
fn rewrite(file: &Path, text: &str) -> io::Result<()> {
    let file = fs::canonicalize(file)?;
    let metadata = file.metadata()?;
    if metadata.permissions().readonly() || !metadata.is_file() {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let mut replacement = tempfile::NamedTempFile::with_prefix_in(".zyn", file.parent().unwrap_or(&file))?;
    replacement.write_all(text.as_bytes())?;
    replacement.as_file().set_permissions(metadata.permissions())?;
    replacement.as_file().sync_all()?;
    replacement.persist(file)?;
    Ok(())
}

fn would_change(name: &str) -> Step<u8> {
    output::print(&format!("{name}\n")).map(|_| FAILED)
}

fn formatted(name: &str, text: &str) -> Step<String> {
    zyn_editor::format(name, text).map_err(|refusal| match refusal {
        Refusal::Syntax(errors, sources) => {
            tell(zyn_compiler::render(&errors, &sources, input::has_colour(&io::stderr())));
            REFUSED
        }
        Refusal::Unfaithful => error(INTERNAL_ERROR, format_args!("`{name}`: {}", Refusal::UNFAITHFUL)),
    })
}
