//! Entries from a person, through a line editor.

use std::cell::RefCell;
use std::path::PathBuf;
use std::{env, io};

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{ColorMode, CompletionType, Config, Editor};
use signal_hook::consts::SIGINT;

use super::editing::{self, Assistant, PROMPT};
use super::layout::Window;
use super::{Repl, write_line};
use crate::command::input::has_colour;
use crate::command::status::{FAILED, Step, error, tell};

const HISTORY_ENTRIES: usize = 10_000;

pub fn converse(repl: Repl) -> Step<()> {
    let broken = |reason: ReadlineError| error(FAILED, format_args!("cannot use the terminal: {reason}"));
    signal_hook::flag::register(SIGINT, repl.session.interrupt()).map_err(|reason| broken(reason.into()))?;
    let (repl, has_colour) = (RefCell::new(repl), has_colour(&io::stdout()));
    let mut editor = new_editor(&repl, has_colour).map_err(broken)?;
    let mut history = history_file();
    if let Some(path) = &history {
        // There is none at first, and any other obstacle is reported when it is written.
        _ = editor.load_history(path);
    }
    write_line(&format!("Zyn {}. Type :help for help, and Ctrl-D to leave.", env!("CARGO_PKG_VERSION")))?;
    loop {
        let entry = match editor.readline(PROMPT) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return repl.borrow_mut().finish(),
            Err(ReadlineError::Io(reason)) if reason.kind() == io::ErrorKind::InvalidData => {
                error(FAILED, "this entry is not valid UTF-8");
                continue;
            }
            Err(reason) => return Err(broken(reason)),
        };
        if editor.add_history_entry(entry.trim_end()).map_err(broken)?
            && let Some(path) = &history
            && let Err(reason) = editor.append_history(path)
        {
            tell(format_args!("warning: cannot keep the history in `{}`: {reason}\n", path.display()));
            history = None;
        }
        let mut repl = repl.borrow_mut();
        repl.window = editor.dimensions().map(|(width, height)| Window {
            width: width.into(),
            height: height.into(),
            has_colour,
        });
        repl.answer(&entry)?;
    }
}

fn new_editor<'a, 'z>(
    repl: &'a RefCell<Repl<'z>>,
    has_colour: bool,
) -> rustyline::Result<Editor<Assistant<'a, 'z>, FileHistory>> {
    let config = Config::builder()
        .max_history_size(HISTORY_ENTRIES)?
        .completion_type(CompletionType::List)
        .completion_prompt_limit(200)
        .color_mode(if has_colour { ColorMode::Enabled } else { ColorMode::Disabled });
    let mut editor = Editor::with_config(config.build())?;
    editor.set_helper(Some(Assistant { repl }));
    editing::bind_keys(&mut editor);
    Ok(editor)
}

fn history_file() -> Option<PathBuf> {
    let chosen = env::var_os("ZYN_HISTORY").map(PathBuf::from);
    chosen.or_else(|| Some(env::home_dir()?.join(".zyn_history"))).filter(|path| !path.as_os_str().is_empty())
}
