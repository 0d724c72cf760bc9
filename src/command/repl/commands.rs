//! The entries that start with a colon.

use std::path::Path;
use std::time::Instant;

use zyn::{Diagnostic, Ending, EntryOptions, Reloaded};
use zyn_compiler::{Description, Program, nearest};

use super::{Repl, write_line};
use crate::command::status::{REFUSED, Step, error, tell};

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    Nothing,
    Code,
    Name,
    File,
}

pub struct Command {
    pub name: &'static str,
    pub argument: Argument,
    help: &'static str,
    run: fn(&mut Repl, &str) -> Step<()>,
}

const fn command(
    name: &'static str,
    argument: Argument,
    help: &'static str,
    run: fn(&mut Repl, &str) -> Step<()>,
) -> Command {
    Command { name, argument, help, run }
}

pub const COMMANDS: [Command; 11] = [
    command("help", Argument::Nothing, "List the commands", help),
    command("type", Argument::Code, "Show the type of an expression, without running it", type_of),
    command("traits", Argument::Code, "Show the traits of a function or an expression", traits),
    command("doc", Argument::Name, "Show the documentation of a name, such as `Array.map`", doc),
    command("dis", Argument::Code, "Show the bytecode of a function or of code", disassemble),
    command("time", Argument::Code, "Run code, and show how long it took", time),
    command("load", Argument::File, "Run a file, and keep its names", load),
    command("save", Argument::File, "Write the entries that succeeded to a file", save),
    command("reset", Argument::Nothing, "Forget every name and value", reset),
    command("reload", Argument::Nothing, "Swap in the dynamic plugins that have been rebuilt", reload),
    command("quit", Argument::Nothing, "Leave, as Ctrl-D does", quit),
];

const KEYS: &str = "\
Tab completes a name, Alt-Enter adds a line, and Ctrl-R searches the history.
Ctrl-C stops an entry, and `_` is the latest value.";

/// Starts each entry of a saved session. They are loaded one by one, since one may redefine another's names.
const ENTRY_MARK: &str = "// :entry\n";

/// The command and the argument of a line without its colon. The first that starts with the word is meant.
pub fn split(line: &str) -> (Option<&'static Command>, &str) {
    let (word, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (COMMANDS.iter().find(|command| command.name.starts_with(word)), argument.trim_start())
}

/// All of an entry, or of a command what is code.
pub fn code_in(entry: &str) -> &str {
    match entry.trim_start().strip_prefix(':').map(split) {
        None => entry,
        Some((Some(command), code)) if command.argument == Argument::Code => code,
        Some(_) => "",
    }
}

impl Command {
    fn usage(&self) -> String {
        format!(":{}{}", self.name, ["", " CODE", " NAME", " FILE"][self.argument as usize])
    }
}

impl Repl<'_> {
    pub(super) fn command(&mut self, line: &str) -> Step<()> {
        match split(line) {
            _ if line == "exit" => quit(self, ""),
            (Some(command), name) if command.name == "help" && !name.is_empty() => doc(self, name),
            (Some(command), argument) if argument.is_empty() == (command.argument == Argument::Nothing) => {
                (command.run)(self, argument)
            }
            (Some(command), _) => refuse(format!("write `{}`", command.usage())),
            (None, _) => {
                let word = line.split_whitespace().next().unwrap_or_default();
                let advice = nearest(word, COMMANDS.iter().map(|command| command.name))
                    .map_or("`:help` lists them".to_owned(), |name| format!("did you mean `:{name}`?"));
                refuse(format!("there is no command `:{word}`; {advice}"))
            }
        }
    }

    fn reject(&self, diagnostics: &[Diagnostic]) -> Step<()> {
        self.report(diagnostics);
        Ok(())
    }
}

/// The session goes on.
fn refuse(reason: String) -> Step<()> {
    error(REFUSED, reason);
    Ok(())
}

fn help(_: &mut Repl, _: &str) -> Step<()> {
    let lines = COMMANDS.iter().map(|command| format!("{:14}{}\n", command.usage(), command.help));
    write_line(&format!("{}\n{KEYS}", lines.collect::<String>()))
}

fn type_of(repl: &mut Repl, code: &str) -> Step<()> {
    let signatures = Vec::from_iter(repl.describe(code).iter().map(Description::code)).join("\n");
    // These have no one type.
    let is_generic = signatures
        .split_once('(')
        .is_some_and(|(head, rest)| head.contains('<') && !head.starts_with("let ") || rest.contains("..."));
    match repl.session.type_of("<:type>", code) {
        Ok(ty) if !is_generic => write_line(&repl.session.program().types().name(ty, &[])),
        Err(diagnostics) if signatures.is_empty() => repl.reject(&diagnostics),
        _ => write_line(&signatures),
    }
}

fn traits(repl: &mut Repl, code: &str) -> Step<()> {
    if let Some(traits) = repl.describe(code).into_iter().find_map(|description| description.traits) {
        return write_line(&traits);
    }
    let entered = repl.session.enter_with(
        "<:traits>",
        &format!("print(traits_of({code}\n));"),
        EntryOptions::default(),
    );
    repl.report(&entered.diagnostics);
    repl.settle(entered.ending).map(drop)
}

fn doc(repl: &mut Repl, path: &str) -> Step<()> {
    match repl.documentation(path) {
        Some(text) => write_line(&text),
        None => refuse(format!("there is nothing named `{path}`")),
    }
}

fn disassemble(repl: &mut Repl, code: &str) -> Step<()> {
    match repl.session.disassemble("<:dis>", code) {
        // The top-level code for a function's name only makes a closure of it.
        Ok(listing) if repl.describe(code).iter().any(|description| description.traits.is_some()) => {
            let functions = listing.split_once("\n\n").map_or(&*listing, |(_, rest)| rest);
            write_line(&functions.replacen("def <closure>(", &format!("def {code}("), 1))
        }
        Ok(listing) => write_line(&listing),
        Err(diagnostics) => repl.reject(&diagnostics),
    }
}

fn time(repl: &mut Repl, code: &str) -> Step<()> {
    let (name, start) = (repl.next_name(), Instant::now());
    let (ending, running) = repl.enter(&name, code);
    let compiling = start.elapsed() - running;
    if repl.conclude(ending)? {
        write_line(&format!("time: {running:.2?}, after {compiling:.2?} of compiling"))?;
    }
    Ok(())
}

fn load(repl: &mut Repl, path: &str) -> Step<()> {
    let text = match zyn::read_source(Path::new(path)) {
        Ok(text) => text,
        Err(reason) => return refuse(format!("cannot read `{path}`: {reason}")),
    };
    let Some(entries) = text.strip_prefix(ENTRY_MARK) else {
        let (ending, _) = repl.enter(path, &text);
        return repl.conclude(ending).map(drop);
    };
    for entry in entries.split(&format!("\n{ENTRY_MARK}")) {
        let name = repl.next_name();
        let (ending, _) = repl.enter(&name, entry.trim_end());
        if !repl.conclude(ending)? {
            tell(format_args!("note: the rest of `{path}` was not loaded\n"));
            break;
        }
    }
    Ok(())
}

fn save(repl: &mut Repl, path: &str) -> Step<()> {
    let text: String = repl.accepted.iter().flat_map(|entry| [ENTRY_MARK, entry.trim_end(), "\n"]).collect();
    // It is typed in passing, and so must not cost anyone a file of their own.
    if std::fs::metadata(path).is_ok_and(|file| file.len() > 0)
        && !zyn::read_source(Path::new(path)).is_ok_and(|old| old.starts_with(ENTRY_MARK))
    {
        return refuse(format!("`{path}` exists, and is not a saved session"));
    }
    std::fs::write(path, text).or_else(|reason| refuse(format!("cannot write `{path}`: {reason}")))
}

fn reset(repl: &mut Repl, _: &str) -> Step<()> {
    repl.finish()?;
    repl.session.reset();
    repl.accepted.clear();
    repl.has_fresh_value = false;
    Ok(())
}

fn reload(repl: &mut Repl, _: &str) -> Step<()> {
    let plugins = match repl.session.reload() {
        Ok(plugins) if plugins.is_empty() => return write_line("no dynamic plugin is loaded"),
        Ok(plugins) => plugins,
        Err(fault) => return repl.settle(Ending::Broken(fault)).map(drop),
    };
    for Reloaded { name, outcome, warning, .. } in plugins {
        match outcome {
            Ok(Some(version)) => write_line(&format!("reloaded plugin `{name}` {version}"))?,
            Ok(None) => write_line(&format!("plugin `{name}` has not changed"))?,
            Err(reason) => refuse(reason.to_string())?,
        }
        if let Some(warning) = warning {
            tell(format_args!("warning: {warning}\n"));
        }
    }
    Ok(())
}

fn quit(repl: &mut Repl, _: &str) -> Step<()> {
    repl.finish().and(Err(0))
}
