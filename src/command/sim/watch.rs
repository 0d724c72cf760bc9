//! Passes on what the processors do as they do it, so that an endless run takes no more memory as it goes.

use std::io::{self, BufWriter, ErrorKind, Stderr, Write};

use zyn::Panic;
use zyn_bytecode::printable;
use zyn_sim::{Event, Watch, World};
use zyn_source::Severity;

use super::checks::Checks;
use super::unit::Unit;

const TEXT_LOST: &str = "the text buffer holds only 400 characters, so the rest is lost";

pub enum Halt {
    Fault(Panic),
    OutputClosed,
    OutputFailed(io::Error),
}

impl From<io::Error> for Halt {
    fn from(reason: io::Error) -> Halt {
        if reason.kind() == ErrorKind::BrokenPipe { Halt::OutputClosed } else { Halt::OutputFailed(reason) }
    }
}

/// An instruction that acted on the world.
pub struct Action {
    pub tick: u64,
    pub processor: usize,
    pub text: String,
}

/// The output and the actions are kept only if they are not printed.
#[derive(Default)]
pub struct Record {
    pub output: String,
    pub actions: Vec<Action>,
    is_within_line: bool,
}

impl Record {
    /// What ends the last line of the output.
    pub fn line_end(&self) -> &'static str {
        if self.is_within_line { "\n" } else { "" }
    }
}

pub struct Watcher<'a> {
    units: &'a [Unit],
    checks: Vec<Option<Checks<'a>>>,
    keeps: bool,
    traces: bool,
    record: Record,
    log: BufWriter<Stderr>,
}

impl<'a> Watcher<'a> {
    pub fn new(units: &'a [Unit], keeps: bool, traces: bool) -> Watcher<'a> {
        let checks =
            |unit: &'a Unit| unit.zyn.as_ref().map(|(module, compiled)| Checks::new(module, compiled));
        let (checks, log) = (units.iter().map(checks).collect(), BufWriter::new(io::stderr()));
        Watcher { units, checks, keeps, traces, record: Record::default(), log }
    }

    pub fn finish(self) -> Record {
        self.record
    }

    fn show(&mut self, text: &str) -> Result<(), Halt> {
        if self.keeps {
            self.record.output += text;
        } else if !text.is_empty() {
            self.record.is_within_line = !text.ends_with('\n');
            self.log.flush()?;
            io::stdout().write_all(text.as_bytes())?;
            io::stdout().flush()?;
        }
        Ok(())
    }

    /// As on the other engines, what was printed before a panic is shown.
    fn fault(&mut self, world: &World, processor: usize, panic: Panic) -> Halt {
        self.show(&world.processors()[processor].unflushed()).err().unwrap_or(Halt::Fault(panic))
    }

    fn trace(&mut self, world: &World, index: usize, instruction: usize) -> io::Result<()> {
        let (unit, processor) = (&self.units[index], &world.processors()[index]);
        let span = processor.program().spans()[instruction].clone();
        let place = unit
            .origin(span.start)
            .map_or_else(|| unit.name.clone(), |(file, line)| format!("{file}:{line}"));
        let result = processor
            .result(instruction)
            .map(|(name, value)| format!("{name} = {value}"))
            .unwrap_or_default();
        let line = format!(
            "tick {:<5} {place:<20} {instruction:>3}  {:<36} {result}",
            world.ticks(),
            &unit.text()[span]
        );
        writeln!(self.log, "{}", printable(line.trim_end()))
    }

    fn notice(
        &mut self,
        world: &World,
        processor: usize,
        instruction: usize,
        event: Event,
    ) -> Result<(), Halt> {
        let (unit, tick) = (&self.units[processor], world.ticks());
        let span = world.processors()[processor].program().spans()[instruction].clone();
        let warning = |title: &str| unit.describe(Severity::Warning, title, span.clone(), None);
        match (event, &self.checks[processor]) {
            (Event::Action(text), _) if self.keeps => {
                self.record.actions.push(Action { tick, processor, text })
            }
            (Event::Action(text), _) => {
                writeln!(self.log, "tick {tick}: {}: {}", unit.name, printable(&text))?
            }
            (Event::Warning(title), _) => write!(self.log, "{}", warning(&title))?,
            (_, None) => write!(self.log, "{}", warning(TEXT_LOST))?,
            (_, Some(checks)) => {
                let panic =
                    checks.panic(format!("{TEXT_LOST}; call `logic.flush` sooner"), None, instruction);
                return Err(self.fault(world, processor, panic));
            }
        }
        Ok(self.log.flush()?)
    }
}

impl Watch for Watcher<'_> {
    type Error = Halt;

    fn before(&mut self, world: &World, processor: usize, instruction: usize) -> Result<(), Halt> {
        let Some(checks) = &mut self.checks[processor] else { return Ok(()) };
        let outcome = checks.before(world, &world.processors()[processor], instruction);
        outcome.map_err(|panic| self.fault(world, processor, panic))
    }

    fn after(&mut self, world: &mut World, processor: usize, instruction: usize) -> Result<(), Halt> {
        if self.traces {
            self.trace(world, processor, instruction)?;
        }
        self.show(&world.take_output())?;
        for notice in world.take_notices() {
            self.notice(world, notice.processor, notice.instruction, notice.event)?;
        }
        let Some(checks) = &self.checks[processor] else { return Ok(()) };
        let outcome = checks.after(&world.processors()[processor], instruction);
        outcome.map_err(|panic| self.fault(world, processor, panic))
    }
}
