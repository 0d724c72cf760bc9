//! From statements to a [`Program`].
//!
//! The game turns what it cannot read into an instruction that does nothing, or a null variable. Here
//! the first is an error and the second a warning.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::blocks::numbered;
use crate::operators::{Condition, Operator};
use crate::program::{Clock, Instruction, Meaning, Var};
use crate::statements::{Statements, Token};
use crate::{BlockKind, MOST_INSTRUCTIONS, Problem, Program, Value, literal};

const MOST_LABELS: usize = 500;

/// An ordinary processor refuses these.
const WORLD_PROCESSOR_ONLY: [&str; 26] = [
    "getblock",
    "setblock",
    "spawn",
    "bullet",
    "status",
    "weathersense",
    "weatherset",
    "spawnwave",
    "setrule",
    "message",
    "cutscene",
    "effect",
    "explosion",
    "setrate",
    "fetch",
    "sync",
    "clientdata",
    "getflag",
    "setflag",
    "setprop",
    "playsound",
    "playmusic",
    "setmarker",
    "makemarker",
    "localeprint",
    "query",
];

/// Numbers that only a running game knows.
const UNKNOWN_NUMBERS: [&str; 10] = [
    "@thisx",
    "@thisy",
    "@mapw",
    "@maph",
    "@waveNumber",
    "@waveTime",
    "@itemCount",
    "@liquidCount",
    "@unitCount",
    "@blockCount",
];

/// What an instruction needs of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Memory,
    Message,
    AnyBlock,
}

struct Assembler<'t> {
    program: Program,
    labels: HashMap<&'t str, usize>,
    len: usize,
    first_uses: Vec<Range<usize>>,
    written: HashSet<Var>,
    needs: Vec<(Var, Need, Range<usize>)>,
}

pub fn assemble(text: &str, links: &[(&str, BlockKind)]) -> Result<Program, Problem> {
    let (mut labels, mut statements) = (HashMap::new(), Vec::new());
    for statement in Statements::of(text) {
        let tokens = statement?;
        let first = tokens[0];
        match first.text.strip_suffix(':').filter(|_| tokens.len() == 1) {
            Some(_) if labels.len() == MOST_LABELS => {
                return Err(Problem::new(
                    format!("a program has at most {MOST_LABELS} labels"),
                    first.span(),
                ));
            }
            Some(label) if labels.contains_key(label) => {
                return Err(Problem::new(format!("the label `{label}` is defined twice"), first.span()));
            }
            Some(label) => _ = labels.insert(label, statements.len()),
            None if statements.len() == MOST_INSTRUCTIONS => {
                let title = format!("a processor holds at most {MOST_INSTRUCTIONS} instructions");
                return Err(
                    Problem::new(title, first.span()).hint("The game would drop the rest, from here on.")
                );
            }
            None => statements.push(tokens),
        }
    }
    let (instructions, spans, variables, by_name, warnings) = Default::default();
    let (first_uses, written, needs) = Default::default();
    let program = Program { instructions, spans, variables, by_name, warnings };
    let mut assembler = Assembler { program, labels, len: statements.len(), first_uses, written, needs };
    assembler.result(Token { text: "@counter", offset: 0 });
    for tokens in &statements {
        let span = tokens[0].offset..tokens[tokens.len() - 1].span().end;
        let instruction = assembler.instruction(tokens, &span)?;
        assembler.program.instructions.push(instruction);
        assembler.program.spans.push(span);
    }
    assembler.finish(links)
}

/// The operands that an instruction must have, and how many it may have.
fn form(tokens: &[Token]) -> Option<(&'static str, usize)> {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text);
    Some(match word(0) {
        "op" if matches!(Operator::named(word(1)), Some(Operator::Unary(_) | Operator::Random)) => {
            ("NAME RESULT A", 4)
        }
        "op" => ("NAME RESULT A B", 4),
        "jump" if word(2) == "always" => ("TARGET always", 4),
        "jump" => ("TARGET CONDITION A B", 4),
        "set" => ("RESULT VALUE", 2),
        "select" => ("RESULT CONDITION A B YES NO", 6),
        "read" => ("RESULT BLOCK INDEX", 3),
        "write" => ("VALUE BLOCK INDEX", 3),
        "getlink" => ("RESULT INDEX", 2),
        "print" | "printchar" | "format" => ("VALUE", 1),
        "printflush" | "drawflush" => ("BLOCK", 1),
        "wait" => ("SECONDS", 1),
        "end" | "stop" | "noop" => ("", 0),
        "packcolor" => ("RESULT R G B A", 5),
        "unpackcolor" => ("R G B A COLOR", 5),
        "sensor" => ("RESULT BLOCK PROPERTY", 3),
        "lookup" => ("KIND RESULT INDEX", 3),
        "control" => ("SETTING BLOCK VALUE", 6),
        "draw" => ("SHAPE", 7),
        "radar" | "uradar" => ("FILTER FILTER FILTER SORT BLOCK ORDER RESULT", 7),
        "ubind" => ("TYPE", 1),
        "ucontrol" => ("ORDER", 6),
        "ulocate" => ("KIND FLAG ENEMY ORE X Y FOUND", 8),
        _ => return None,
    })
}

impl Assembler<'_> {
    fn operand(&mut self, token: Token) -> Var {
        if let Some(&known) = self.program.by_name.get(token.text) {
            return known;
        }
        let variables = &mut self.program.variables;
        let meaning = literal::constant(token.text).map_or(Meaning::Variable, Meaning::Constant);
        self.program.by_name.insert(token.text.into(), variables.len());
        variables.push((token.text.into(), meaning));
        self.first_uses.push(token.span());
        variables.len() - 1
    }

    fn result(&mut self, token: Token) -> Var {
        let variable = self.operand(token);
        self.written.insert(variable);
        variable
    }

    fn block(&mut self, token: Token, need: Need) -> Var {
        let variable = self.operand(token);
        self.needs.push((variable, need, token.span()));
        variable
    }

    fn check_form(&mut self, tokens: &[Token], span: &Range<usize>) -> Result<(), Problem> {
        let name = tokens[0].text;
        let Some((operands, most)) = form(tokens) else {
            let title = match WORLD_PROCESSOR_ONLY.contains(&name) {
                true => format!("only a world processor has `{name}`"),
                false => format!("unknown instruction `{}`", name.escape_debug()),
            };
            return Err(Problem::new(title, tokens[0].span()));
        };
        if tokens.len() <= operands.split_whitespace().count() {
            return Err(Problem::new(
                format!("an operand is missing: write `{name} {operands}`"),
                span.clone(),
            ));
        }
        if let Some(extra) = tokens.get(most + 1) {
            self.program
                .warnings
                .push(Problem::new(format!("`{name}` ignores this"), extra.offset..span.end));
        }
        Ok(())
    }

    fn instruction(&mut self, tokens: &[Token], span: &Range<usize>) -> Result<Instruction, Problem> {
        self.check_form(tokens, span)?;
        let at = |at: usize| tokens.get(at).copied().unwrap_or(Token { text: "0", offset: span.start });
        let unknown =
            |what: &str, token: Token| Problem::new(format!("unknown {what} `{}`", token.text), token.span());
        let condition =
            |token: Token| Condition::named(token.text).ok_or_else(|| unknown("condition", token));
        Ok(match (at(0).text, at(1).text) {
            ("set", _) => Instruction::Set { to: self.result(at(1)), from: self.operand(at(2)) },
            ("op", "noise") => self.act(tokens, 2, 2..3),
            ("op", name) => Instruction::Op {
                operator: Operator::named(name).ok_or_else(|| unknown("operator", at(1)))?,
                to: self.result(at(2)),
                a: self.operand(at(3)),
                b: self.operand(at(4)),
            },
            ("jump", _) => Instruction::Jump {
                target: self.target(at(1))?,
                condition: condition(at(2))?,
                a: self.operand(at(3)),
                b: self.operand(at(4)),
            },
            ("select", _) => {
                let [a, b, yes, no] = [3, 4, 5, 6].map(|position| self.operand(at(position)));
                Instruction::Select { to: self.result(at(1)), condition: condition(at(2))?, a, b, yes, no }
            }
            ("read", _) => Instruction::Read {
                to: self.result(at(1)),
                block: self.block(at(2), Need::Memory),
                at: self.operand(at(3)),
            },
            ("write", _) => Instruction::Write {
                from: self.operand(at(1)),
                block: self.block(at(2), Need::Memory),
                at: self.operand(at(3)),
            },
            ("getlink", _) => Instruction::GetLink { to: self.result(at(1)), index: self.operand(at(2)) },
            ("print", _) => Instruction::Print(self.operand(at(1))),
            ("printchar", _) => Instruction::PrintChar(self.operand(at(1))),
            ("format", _) => Instruction::Format(self.operand(at(1))),
            ("printflush", _) => Instruction::PrintFlush(self.block(at(1), Need::Message)),
            ("packcolor", _) => Instruction::PackColour {
                to: self.result(at(1)),
                channels: [2, 3, 4, 5].map(|position| self.operand(at(position))),
            },
            ("unpackcolor", _) => Instruction::UnpackColour {
                channels: [1, 2, 3, 4].map(|position| self.result(at(position))),
                from: self.operand(at(5)),
            },
            ("sensor", _) => Instruction::Sensor {
                to: self.result(at(1)),
                block: self.block(at(2), Need::AnyBlock),
                property: self.operand(at(3)),
            },
            ("control", "enabled") => {
                Instruction::Enable { block: self.block(at(2), Need::AnyBlock), value: self.operand(at(3)) }
            }
            ("control", "shoot" | "shootp" | "config" | "configure" | "color") => {
                self.block(at(2), Need::AnyBlock);
                self.act(tokens, 2, 0..0)
            }
            ("control", _) => return Err(unknown("setting", at(1))),
            ("lookup", _) => self.act(tokens, 2, 2..3),
            ("radar" | "uradar", _) => self.act(tokens, 5, 7..8),
            ("ulocate", _) => self.act(tokens, 3, 5..9),
            ("ucontrol", "within") => self.act(tokens, 2, 5..6),
            ("ucontrol", "getBlock") => self.act(tokens, 2, 4..7),
            ("ucontrol" | "draw", _) => self.act(tokens, 2, 0..0),
            ("ubind" | "drawflush", _) => self.act(tokens, 1, 0..0),
            ("wait", _) => Instruction::Wait(self.operand(at(1))),
            ("end", _) => Instruction::End,
            ("stop", _) => Instruction::Stop,
            _ => Instruction::Noop,
        })
    }

    /// The first `words` tokens are no operands, and those at `results` are written.
    fn act(&mut self, tokens: &[Token], words: usize, results: Range<usize>) -> Instruction {
        let (mut read, mut written) = (Vec::new(), Vec::new());
        for (position, &token) in tokens.iter().enumerate().skip(words) {
            if results.contains(&position) {
                written.push(self.result(token))
            } else {
                read.push(self.operand(token))
            }
        }
        let words: Vec<&str> = tokens[..words].iter().map(|token| token.text).collect();
        Instruction::Act { words: words.join(" "), operands: read, results: written }
    }

    fn target(&self, token: Token) -> Result<Option<usize>, Problem> {
        let title = match (token.text.parse::<i32>(), self.labels.get(token.text)) {
            // The game writes this for a jump that leads nowhere yet.
            (Ok(-1), _) => return Ok(None),
            (Ok(index @ 0..), _) if index as usize <= self.len => return Ok(Some(index as usize)),
            (Ok(index), _) => format!("there is no instruction {index}: the last is {}", self.len - 1),
            (Err(_), Some(&index)) => return Ok(Some(index)),
            (Err(_), None) => format!("unknown label `{}`", token.text),
        };
        Err(Problem::new(title, token.span()))
    }

    /// What a name means if it is not a variable.
    fn meaning(&mut self, variable: Var, name: &str, links: &[(&str, BlockKind)]) -> Option<Meaning> {
        let stated = links.iter().find(|link| link.0 == name).map(|link| link.1);
        let (is_written, span) = (self.written.contains(&variable), self.first_uses[variable].clone());
        let is_used_as_block =
            || self.needs.iter().any(|need| (need.0, need.1) == (variable, Need::AnyBlock));
        Some(match (name, stated.or(BlockKind::of_link(name))) {
            ("@this", _) => Meaning::This,
            ("@time", _) => Meaning::Clock(Clock::Time(1000.0)),
            ("@tick", _) => Meaning::Clock(Clock::Time(60.0)),
            ("@second", _) => Meaning::Clock(Clock::Time(1.0)),
            ("@minute", _) => Meaning::Clock(Clock::Time(1.0 / 60.0)),
            ("@ipt", _) => Meaning::Clock(Clock::Speed),
            ("@links", _) => Meaning::Clock(Clock::Links),
            ("@unit", _) => Meaning::Constant(Value::Null),
            (_, Some(kind)) if !is_written || stated.is_some() => Meaning::Link(kind),
            (_, Some(kind @ (BlockKind::Memory(_) | BlockKind::Message))) => Meaning::Link(kind),
            _ if is_written => return None,
            _ if UNKNOWN_NUMBERS.contains(&name) => {
                self.program
                    .warnings
                    .push(Problem::new(format!("`{name}` is not simulated, and reads as 0"), span));
                Meaning::Constant(Value::Number(0.0))
            }
            _ if name.starts_with('@') => Meaning::Constant(Value::of_token(name)?),
            _ if numbered(name).is_some() && is_used_as_block() => Meaning::Link(BlockKind::Other),
            _ if name
                .trim_start_matches(['-', '+', '.'])
                .starts_with(|first: char| first.is_ascii_digit()) =>
            {
                let warning =
                    Problem::new(format!("the game reads `{name}` as a variable, which is null"), span);
                let hint =
                    "A number has a point or an exponent but not both, and at most 18 digits on each side.";
                self.program.warnings.push(warning.hint(hint));
                return None;
            }
            _ if name.starts_with("%[") => {
                self.program
                    .warnings
                    .push(Problem::new("a named colour is not simulated, and reads as null", span));
                return None;
            }
            _ => return None,
        })
    }

    fn finish(mut self, links: &[(&str, BlockKind)]) -> Result<Program, Problem> {
        for variable in 0..self.program.variables.len() {
            if let (name, Meaning::Variable) = self.program.variables[variable].clone()
                && let Some(meaning) = self.meaning(variable, &name, links)
            {
                self.program.variables[variable].1 = meaning;
            }
        }
        for (variable, need, span) in self.needs {
            let (name, meaning) = &self.program.variables[variable];
            let (title, hint) = match (meaning, need) {
                (Meaning::Variable, _) if !self.written.contains(&variable) => (
                    format!("unknown block `{name}`"),
                    "Blocks are linked as `cell1`, `bank1`, `message1` and so on. `--link` adds another name.",
                ),
                (Meaning::Link(BlockKind::Other), Need::Memory) => (
                    format!("`{name}` is not a memory block"),
                    "Those are linked as `cell1`, `bank1` and so on.",
                ),
                (&Meaning::Link(kind), Need::Message) if kind != BlockKind::Message => {
                    (format!("`{name}` is not a message block"), "Those are linked as `message1` and so on.")
                }
                _ => continue,
            };
            return Err(Problem::new(title, span).hint(hint));
        }
        self.program.warnings.sort_by_key(|warning| warning.span.start);
        Ok(self.program)
    }
}
