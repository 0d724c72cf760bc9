//! What happens as an entry is typed: colours, indents, and whether Enter ends it.

use std::borrow::Cow;
use std::cell::RefCell;

use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::History;
use rustyline::validate::Validator;
use rustyline::{
    Cmd, ConditionalEventHandler, Editor, Event, EventContext, EventHandler, Helper, KeyCode, KeyEvent,
    Modifiers, RepeatCount,
};
use zyn_syntax::fragment::{Class, Progress, classify};

use super::Repl;
use super::commands::code_in;

pub const PROMPT: &str = ">>> ";
/// As wide as the prompt, so that the lines of an entry stand below its first.
const INDENT: &str = "    ";

pub struct Assistant<'a, 'z> {
    pub repl: &'a RefCell<Repl<'z>>,
}

impl Helper for Assistant<'_, '_> {}

impl Validator for Assistant<'_, '_> {}

impl Hinter for Assistant<'_, '_> {
    type Hint = String;
}

impl Highlighter for Assistant<'_, '_> {
    fn highlight<'l>(&self, entry: &'l str, _: usize) -> Cow<'l, str> {
        let code = code_in(entry);
        let (mut out, mut copied) = (entry[..entry.len() - code.len()].to_owned(), 0);
        for (range, class) in classify(code) {
            let colour = match class {
                Class::Keyword => 35,
                Class::Number => 33,
                Class::Text => 32,
                Class::Comment => 2,
                Class::Name if code[range.clone()].starts_with(char::is_uppercase) => 36,
                Class::Name | Class::Punctuation => continue,
            };
            out += &format!("{}\x1b[{colour}m{}\x1b[0m", &code[copied..range.start], &code[range.clone()]);
            copied = range.end;
        }
        Cow::Owned(out + &code[copied..])
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind == CmdKind::Other
    }
}

pub fn bind_keys(editor: &mut Editor<Assistant, impl History>) {
    editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(Keys)));
}

struct Keys;

/// A new line is indented for a closing bracket, and one step further once it starts with anything else.
impl ConditionalEventHandler for Keys {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let before = &context.line()[..context.pos()];
        let progress = || Progress::of(code_in(before));
        let margin = |progress: Progress| {
            INDENT.repeat(if progress.is_in_string() { 0 } else { progress.depth().max(1) })
        };
        let new_line = || Cmd::Insert(1, format!("\n{}", margin(progress())));
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        match *event.get(0)? {
            KeyEvent(KeyCode::Enter, Modifiers::ALT) => Some(new_line()),
            KeyEvent(KeyCode::Enter, Modifiers::NONE) | KeyEvent(KeyCode::Char('J'), Modifiers::CTRL) => {
                Some(if Progress::of(code_in(context.line())).is_complete() {
                    Cmd::AcceptLine
                } else {
                    new_line()
                })
            }
            _ if !last_line.trim().is_empty() => None,
            KeyEvent(KeyCode::Tab, Modifiers::NONE) => Some(Cmd::Insert(1, INDENT.to_owned())),
            KeyEvent(KeyCode::Char(first), Modifiers::NONE) if !" )]}".contains(first) => {
                let progress = progress();
                let is_inside = progress.depth() > 0 && !progress.is_in_string();
                (is_inside && last_line == margin(progress))
                    .then(|| Cmd::Insert(1, format!("{INDENT}{first}")))
            }
            _ => None,
        }
    }
}
