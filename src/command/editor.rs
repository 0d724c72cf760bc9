//! What editors and shells ask for: `zyn fmt`, `zyn lsp`, `zyn check --json` and `zyn completions`.

use std::path::Path;

use clap::CommandFactory;
pub use clap_complete::Shell;
use zyn::{Disk, Failure, Options, Zyn};

pub use super::format::format;
use super::status::{FAILED, INTERNAL_ERROR, REFUSED, Step, error};
use super::{arguments, input, output};

pub fn serve(zyn: &Zyn) -> Step<u8> {
    match zyn_editor::serve(zyn, &Disk) {
        // The protocol asks for these two statuses.
        Ok(was_shut_down) => Ok(u8::from(!was_shut_down)),
        Err(reason) => Err(error(FAILED, format_args!("cannot talk to the editor: {reason}"))),
    }
}

pub fn check_to_json(zyn: &Zyn, file: &Path, options: Options) -> Step<u8> {
    if input::is_bundle(file) || input::is_library(file) {
        return input::load(zyn, file, options).map(|_| 0);
    }
    let text = zyn::read_source(file).map_err(|reason| input::unreadable(file, &reason))?;
    let (module, report) = zyn.compile(file.to_string_lossy().into_owned(), text, options);
    output::print(&zyn_editor::json_lines(&report.diagnostics, report.sources()))?;
    match module {
        Ok(_) => Ok(0),
        Err(Failure::Rejected) => Err(REFUSED),
        Err(failure) => Err(error(INTERNAL_ERROR, failure)),
    }
}

pub fn completions(shell: Shell) -> Step<u8> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut arguments::Line::command(), "zyn", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}
