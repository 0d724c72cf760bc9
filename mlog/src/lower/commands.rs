//! Instructions for the world, from the `logic` module. Their texts become tokens, so each is checked.

use super::text::{FLOAT, PLAIN};
use crate::Problem;
use crate::emit::{OWN_PREFIX, parses_as_number};
use crate::ir::{Builder, Calc, Command, Inst, Op, Program, Val};
use crate::limits::TOKENS;

/// What a raw line may start with. The game takes any other word for an instruction that does nothing.
const INSTRUCTIONS: &str = "bullet clientdata control cutscene draw drawflush effect end explosion fetch format \
    getblock getflag getlink localeprint lookup makemarker message noop op packcolor playmusic playsound print \
    printchar printflush query radar read select sensor set setblock setflag setmarker setprop setrate setrule \
    spawn spawnwave status stop sync ubind ucontrol ulocate unpackcolor uradar wait weathersense weatherset write";

const SETTINGS: [&str; 5] = ["enabled", "config", "color", "shoot", "shootp"];

pub fn lower(program: &mut Program) -> Result<(), Problem> {
    let mut problem = None;
    Builder::rewrite(program, |out, inst| match inst.op {
        Op::Command(command) if problem.is_none() => {
            problem =
                rewrite(out, command, &inst).err().map(|problem| Problem { site: inst.site, ..problem });
        }
        _ => out.push(inst),
    });
    problem.map_or(Ok(()), Err)
}

fn rewrite(out: &mut Builder, command: Command, inst: &Inst) -> Result<(), Problem> {
    let name = |out: &mut Builder, at: usize| name(out.program, inst.args[at]);
    match (command, inst.dst) {
        (Command::Flush, _) => {
            let block = name(out, 0)?;
            out.raw("printflush", &[block]);
        }
        (Command::Control, _) => {
            let (block, setting) = (name(out, 0)?, name(out, 1)?);
            if !out.program.text_of(inst.args[1]).is_some_and(|setting| SETTINGS.contains(&setting)) {
                return Err(Problem::new("a block has no such setting", None)
                    .hint(format!("use one of {}", SETTINGS.join(", "))));
            }
            out.raw("control", &[setting, block, inst.args[2], Val::ZERO, Val::ZERO, Val::ZERO]);
        }
        // Adding 0 makes a number of null and of an object.
        (Command::Sensor, Some(dst)) => {
            let tokens = [out.program.word("sensor"), Val::Result, name(out, 0)?, name(out, 1)?];
            let reading = out.value(Op::Raw, &tokens);
            out.assign(dst, Op::Float(Calc::Add), &[reading, Val::ZERO]);
        }
        (Command::Variable, Some(dst)) => {
            let tokens =
                [out.program.word("op"), out.program.word("add"), Val::Result, name(out, 0)?, Val::ZERO];
            out.assign(dst, Op::Raw, &tokens);
        }
        _ => {
            let tokens = line(out.program, &inst.args)?;
            out.effect(Op::Raw, &tokens);
        }
    }
    Ok(())
}

fn name(program: &mut Program, text: Val) -> Result<Val, Problem> {
    let Some(name) = program.text_of(text).map(str::to_owned) else {
        return Err(Problem::new(
            "the name of a block, property or variable must be known at compile time",
            None,
        )
        .hint("write a call for each name"));
    };
    let is_part = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-' | '.');
    let rest = name.strip_prefix('@').unwrap_or(&name);
    if !rest.starts_with(|first: char| first.is_alphabetic() || first == '_') || !rest.chars().all(is_part) {
        return Err(Problem::new(format!("{name:?} is not a name in mlog"), None)
            .hint("a name is one word, such as `message1` or `@copper`"));
    }
    Ok(program.word(&name))
}

fn line(program: &mut Program, pieces: &[Val]) -> Result<Vec<Val>, Problem> {
    let refuse = |reason: &str| Problem::new(format!("this is not one instruction of mlog: {reason}"), None);
    // Each operand leaves a mark in the text, which no literal piece can hold.
    let (mut text, mut operands) = (String::new(), Vec::new());
    for &[value, form] in pieces.as_chunks().0 {
        match (program.text_of(value), value.number().and_then(|code| char::from_u32(code as u32))) {
            (Some(run), _) => text.push_str(run),
            _ if form == PLAIN || form == FLOAT => {
                text.push('\0');
                operands.push(value);
            }
            (_, Some(character)) if form.var().is_none() && !character.is_control() => text.push(character),
            _ => return Err(refuse("only its numbers may be unknown at compile time")),
        }
    }
    let words = words(text.trim()).map_err(refuse)?;
    match words.first() {
        Some(&"jump") => return Err(refuse("a `jump` cannot know its target; use `if` or a loop")),
        Some(first) if INSTRUCTIONS.split(' ').any(|known| known == *first) => {}
        Some(first) => {
            return Err(refuse(&format!("the game has no instruction `{}`", first.escape_debug())));
        }
        None => return Err(refuse("it is empty")),
    }
    if words.len() > TOKENS {
        return Err(refuse(&format!("it has {} tokens, and a line may have {TOKENS}", words.len())));
    }
    let mut operands = operands.into_iter();
    let token = |word: &str| match word {
        "\0" => operands.next().ok_or_else(|| refuse("it holds a null character")),
        _ if word.contains('\0') => {
            Err(refuse("a value that is known only at run time must stand between spaces"))
        }
        _ if word == "@counter" || word.starts_with(OWN_PREFIX) => {
            Err(refuse(&format!("`{word}` belongs to the compiler")))
        }
        _ if word.contains(|digit: char| digit.is_ascii_digit())
            && word.parse::<f64>().is_ok()
            && !parses_as_number(word) =>
        {
            Err(refuse(&format!(
                "the game would take `{word}` for a variable; write it without a point or an exponent"
            )))
        }
        _ => Ok(program.word(word)),
    };
    words.into_iter().map(token).collect()
}

fn words(mut text: &str) -> Result<Vec<&str>, &'static str> {
    let mut words = Vec::new();
    while !text.is_empty() {
        let is_quoted = text.starts_with('"');
        let end = match is_quoted {
            true => 2 + text[1..].find('"').ok_or("a quote is not closed")?,
            false => text.find([' ', '\t']).unwrap_or(text.len()),
        };
        let (word, rest) = text.split_at(end);
        if word.contains('\n') || !is_quoted && word.contains([';', '#']) {
            return Err("it has a second line, a `;` or a comment");
        }
        if !is_quoted && word.contains('"') || !(rest.is_empty() || rest.starts_with([' ', '\t'])) {
            return Err("a quoted text must stand between spaces");
        }
        words.push(word);
        text = rest.trim_start_matches([' ', '\t']);
    }
    Ok(words)
}
