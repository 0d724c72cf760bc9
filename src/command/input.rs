//! From what the command line names, source or bundle, to a verified module.

use std::env;
use std::io::{self, ErrorKind, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use zyn::{BundleError, Failure, Module, Options, Program, Report, VerifiedModule, Zyn};

use super::arguments::COMMANDS;
use super::status::{INTERNAL_ERROR, REFUSED, Step, error, tell};

pub const BUNDLE_EXTENSION: &str = "zbc";
pub const LIBRARY_EXTENSION: &str = "so";

pub fn is_bundle(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == BUNDLE_EXTENSION)
}

pub fn is_library(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == LIBRARY_EXTENSION)
}

#[expect(unsafe_code)]
pub fn load_library(file: &Path) -> Step<Program> {
    file.metadata().map_err(|reason| unreadable(file, &reason))?;
    // SAFETY: the user asked for this machine code to be run.
    let program = unsafe { Program::open_library(file) };
    program.map_err(|reason| error(REFUSED, format_args!("cannot load `{}`: {reason}", file.display())))
}

/// The program in a file. Its traces name source files as the command line did.
pub fn load(zyn: &Zyn, file: &Path, options: Options) -> Step<VerifiedModule> {
    load_noting(zyn, file, options, |_| ())
}

/// The same, and shows `note` the report if the file is source.
pub fn load_noting(
    zyn: &Zyn,
    file: &Path,
    options: Options,
    note: impl FnOnce(&Report),
) -> Step<VerifiedModule> {
    if !is_bundle(file) {
        return with_report(zyn, file, options, note).map(|(module, ())| module);
    }
    let refuse = |reason| error(REFUSED, format_args!("cannot load `{}`: {reason}", file.display()));
    let module = zyn::open_bundle(file).map_err(|reason| match reason {
        BundleError::Io(reason) => unreadable(file, &reason),
        reason => refuse(reason.to_string()),
    })?;
    zyn.load_plugins_of(&module, file).map_err(super::plugins::refused)?;
    zyn.check_imports(&module)
        .map_err(|reason| refuse(format!("the bundle needs a newer Zyn, or is damaged: {reason}")))?;
    Ok(module)
}

/// The program in a file, as it is to be handed to someone else.
pub fn load_portable(zyn: &Zyn, file: &Path, options: Options) -> Step<Module> {
    let module = load(zyn, file, options)?;
    let mut module = if is_bundle(file) { module.into_module() } else { zyn::relocate(module, file) };
    zyn.note_plugins(&mut module);
    Ok(module)
}

/// Compiles a source file, and takes what is wanted from the report.
pub fn with_report<T>(
    zyn: &Zyn,
    file: &Path,
    options: Options,
    wanted: impl FnOnce(&Report) -> T,
) -> Step<(VerifiedModule, T)> {
    if is_library(file) {
        return Err(error(
            REFUSED,
            format_args!("`{}` is machine code, which can only be run", file.display()),
        ));
    }
    if is_bundle(file) {
        return Err(error(
            REFUSED,
            format_args!("`{}` is a bundle, and this needs the source", file.display()),
        ));
    }
    let text = zyn::read_source(file).map_err(|reason| unreadable(file, &reason))?;
    compile(zyn, file.to_string_lossy().into_owned(), text, options, wanted)
}

pub fn compile<T>(
    zyn: &Zyn,
    name: String,
    text: String,
    options: Options,
    wanted: impl FnOnce(&Report) -> T,
) -> Step<(VerifiedModule, T)> {
    let (module, report) = zyn.compile(name, text, options);
    let wanted = wanted(&report);
    conclude(module, report).map(|module| (module, wanted))
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// The file that is named, or the scripts under a folder, without hidden entries.
pub fn scripts_in(path: &Path) -> Step<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let file = entry.map_err(|reason| error(REFUSED, reason))?.into_path();
        if file.extension().is_some_and(|extension| extension == "zyn") && file.is_file() {
            files.push(file.strip_prefix(".").unwrap_or(&file).to_owned());
        }
    }
    Ok(files)
}

/// Prints the diagnostics.
fn conclude(module: Result<VerifiedModule, Failure>, report: Report) -> Step<VerifiedModule> {
    let report = ManuallyDrop::new(report);
    if !report.diagnostics.is_empty() {
        tell(report.render(has_colour(&io::stderr())));
    }
    module.map_err(|failure| match failure {
        Failure::Rejected => REFUSED,
        Failure::Internal(_) => error(INTERNAL_ERROR, failure),
    })
}

pub fn unreadable(file: &Path, reason: &io::Error) -> u8 {
    let reason = match reason.kind() {
        ErrorKind::NotFound => {
            let with_extension = file.with_added_extension("zyn");
            let meant = if with_extension.is_file() {
                Some(with_extension.display().to_string())
            } else {
                zyn_compiler::nearest(&file.to_string_lossy(), COMMANDS)
                    .map(|command| format!("zyn {command}"))
            };
            let hint = meant.map(|meant| format!("\n  = help: did you mean `{meant}`?"));
            format!("there is no such file{}", hint.unwrap_or_default())
        }
        ErrorKind::IsADirectory => "it is a directory".to_owned(),
        _ => reason.to_string(),
    };
    error(REFUSED, format_args!("cannot read `{}`: {reason}", file.display()))
}
