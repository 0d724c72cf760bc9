//! Completes and documents names, as the checker knows them.

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::{Context, Result};
use zyn_compiler::{Description, Named};
use zyn_syntax::fragment::{Class, Progress, classify};

use super::Repl;
use super::commands::{self, Argument, COMMANDS};
use super::editing::Assistant;

const KEYWORDS: [&str; 21] = [
    "break",
    "comptime",
    "continue",
    "def",
    "else",
    "enum",
    "false",
    "for",
    "if",
    "impl",
    "import",
    "in",
    "interface",
    "let",
    "loop",
    "match",
    "mut",
    "return",
    "struct",
    "true",
    "while",
];

impl Completer for Assistant<'_, '_> {
    type Candidate = Pair;

    fn complete(&self, entry: &str, at: usize, _: &Context) -> Result<(usize, Vec<Pair>)> {
        let before = &entry[..at];
        let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let (head, word) = before.split_at(start);
        let mut repl = self.repl.borrow_mut();
        let names = match head.trim_start().strip_prefix(':').map(commands::split) {
            None if is_in_text(before) => return FilenameCompleter::new().complete_path(entry, at),
            None => repl.names_after(head),
            Some(_) if head.trim_start() == ":" => COMMANDS.iter().map(|it| it.name.to_owned()).collect(),
            Some((command, argument)) => match command.map(|command| command.argument) {
                Some(Argument::File) => return FilenameCompleter::new().complete_path(entry, at),
                Some(Argument::Name) => repl.members_of_path(argument),
                _ => repl.names_after(argument),
            },
        };
        let fits = |name: &String| name.starts_with(word) && (!word.is_empty() || !name.starts_with('_'));
        let pair = |name: String| Pair { display: name.clone(), replacement: name };
        Ok((start, names.into_iter().filter(fits).map(pair).collect()))
    }
}

/// In a string that has no end yet, and not in the braces of an f-string.
fn is_in_text(before: &str) -> bool {
    close_hole(before).is_none()
        && classify(&format!("{before} "))
            .last()
            .is_some_and(|it| it.1 == Class::Text && it.0.end > before.len())
}

/// What ends the f-string, if the text stops in its braces.
fn close_hole(before: &str) -> Option<&'static str> {
    let closed = format!("{before}}}\"");
    let is_open = classify(&format!("{before} ")).last().is_some_and(|it| it.0.end > before.len());
    (is_open && classify(&closed).last().is_some_and(|it| it.0.len() == 1)).then_some("}\"")
}

impl Repl<'_> {
    /// What may follow the start of an entry.
    fn names_after(&mut self, head: &str) -> Vec<String> {
        let is_member = head.ends_with('.') && !head.ends_with("..");
        let head = if head.trim() == "." && self.has_fresh_value { "_." } else { head };
        let quote = close_hole(&format!("{head}x")).unwrap_or_default();
        let closers = Progress::of(&format!("{head}x{quote}")).closers();
        let program = self.session.program();
        let mut names = names_of(program.offers_between(head, &format!("{quote}{closers}")));
        if names.is_empty() {
            // The head of an `if` or a loop is checked only if a body follows.
            let (inner, outer) = closers.split_at(closers.find('}').unwrap_or(closers.len()));
            names = names_of(program.offers_between(head, &format!("{quote}{inner} {{}}{outer}")));
        }
        if !is_member {
            if names.is_empty() {
                names = self.members_of_path("");
            }
            names.extend(KEYWORDS.map(str::to_owned));
        }
        names.sort();
        names.dedup();
        names
    }

    /// What may follow `os.` or `Array.`, or nothing.
    fn members_of_path(&mut self, path: &str) -> Vec<String> {
        let program = self.session.program();
        names_of(match path.strip_suffix('.').map(|owner| program.find(owner)) {
            Some(owners) => owners.first().map(|owner| program.members(owner.target)).unwrap_or_default(),
            None => program.names_in_scope(),
        })
    }

    /// Of what a path means, or of the member that follows any expression.
    pub(super) fn describe(&mut self, path: &str) -> Vec<Description> {
        let program = self.session.program();
        let mut found = program.find(path);
        if let (true, Some(dot)) = (found.is_empty(), path.rfind('.')) {
            found = program.offers_between(&path[..=dot], "");
            found.retain(|member| *member.name == path[dot + 1..]);
        }
        found.into_iter().map(|named| Description::of(program, named.target, false)).collect()
    }

    pub(super) fn documentation(&mut self, path: &str) -> Option<String> {
        let mut parts: Vec<String> = self.describe(path).iter().map(Description::to_string).collect();
        let members = self.members_of_path(&format!("{path}."));
        parts.extend((!members.is_empty()).then(|| format!("Members: {}", members.join(", "))));
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}

fn names_of(sorted: Vec<Named>) -> Vec<String> {
    let mut names: Vec<String> = sorted.iter().map(|named| named.name.to_string()).collect();
    names.dedup();
    names
}
