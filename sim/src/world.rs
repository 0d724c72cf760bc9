//! Processors and the blocks that they share, tick by tick.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use crate::execute::{Flow, Step};
use crate::program::{Clock, Meaning};
use crate::{Block, BlockKind, Processor, Program, Speed, Value};

pub const TICKS_PER_SECOND: u32 = 60;

/// How many ticks' worth of instructions a processor can save up.
const MOST_SAVED_TICKS: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// An instruction that acts on the world, with the values of its operands.
    Action(String),
    /// The result may not be the game's, or what the author meant. An instruction gives only its first.
    Warning(String),
    /// Text did not fit the buffer. Likewise.
    TextLost,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Notice {
    pub processor: usize,
    pub instruction: usize,
    pub event: Event,
}

/// Looks on as a world runs, and may end the run.
pub trait Watch {
    type Error;

    fn before(&mut self, world: &World, processor: usize, instruction: usize) -> Result<(), Self::Error>;
    fn after(&mut self, world: &mut World, processor: usize, instruction: usize) -> Result<(), Self::Error>;
}

struct Unwatched;

impl Watch for Unwatched {
    type Error = std::convert::Infallible;

    fn before(&mut self, _: &World, _: usize, _: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    fn after(&mut self, _: &mut World, _: usize, _: usize) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// The ticks ran out before every processor had stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StillRunning;

impl fmt::Display for StillRunning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a processor was still running when the ticks ran out")
    }
}

impl std::error::Error for StillRunning {}

/// Every processor is linked to every block, in the order that the blocks were first named.
pub struct World {
    pub(crate) blocks: Vec<Block>,
    by_name: HashMap<Arc<str>, usize>,
    pub(crate) processors: Vec<Processor>,
    /// Each processor with a variable that the world keeps up to date.
    clocks: Vec<(usize, usize, Clock)>,
    ticks: u64,
    pub(crate) output: String,
    pub(crate) notices: Vec<Notice>,
    pub(crate) warned: HashSet<(usize, usize)>,
    /// By the names of the block and the property.
    pub(crate) readings: HashMap<(Arc<str>, Arc<str>), VecDeque<Value>>,
    pub(crate) random: fastrand::Rng,
}

impl Default for World {
    fn default() -> World {
        World::new()
    }
}

impl World {
    pub fn new() -> World {
        let (blocks, by_name, processors, clocks, ticks, output, notices, warned, readings) =
            Default::default();
        let random = fastrand::Rng::with_seed(0);
        World { blocks, by_name, processors, clocks, ticks, output, notices, warned, readings, random }
    }

    /// The index of the block with this name, which is made if it is new.
    pub fn link(&mut self, name: &str, kind: BlockKind) -> usize {
        *self.by_name.entry(name.into()).or_insert_with_key(|name| {
            self.blocks.push(Block::new(name.clone(), kind));
            self.blocks.len() - 1
        })
    }

    pub fn add_processor(&mut self, program: Program, speed: Speed) {
        let index = self.processors.len();
        let mut values = Vec::with_capacity(program.variables.len());
        for (variable, (name, meaning)) in program.variables.iter().enumerate() {
            let mut link = |name: Arc<str>, kind| Value::Block(self.link(&name, kind), name);
            values.push(match *meaning {
                Meaning::Variable => Value::Null,
                Meaning::Constant(ref value) => value.clone(),
                Meaning::Link(kind) => link(name.clone(), kind),
                Meaning::This => link(format!("processor{}", index + 1).into(), BlockKind::Processor(index)),
                Meaning::Clock(clock) => {
                    self.clocks.push((index, variable, clock));
                    Value::Null
                }
            });
        }
        self.processors.push(Processor::new(program, speed, values));
    }

    /// Has each processor so far load its code again after it stops, this many times.
    pub fn set_restarts(&mut self, count: u64) {
        let with_code = self.processors.iter_mut().filter(|processor| !processor.counts.is_empty());
        with_code.for_each(|processor| processor.restarts_left = count);
    }

    /// Successive `sensor`s of a property, named without its `@`, give these in turn, and then the last.
    pub fn script(&mut self, block: &str, property: &str, readings: impl IntoIterator<Item = Value>) {
        self.readings.entry((block.into(), property.into())).or_default().extend(readings);
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn block(&self, name: &str) -> Option<&Block> {
        Some(&self.blocks[*self.by_name.get(name)?])
    }

    /// The slots of a block; none if there is no such memory.
    pub fn memory(&self, name: &str) -> &[Value] {
        self.block(name).map_or(&[], |block| &block.slots)
    }

    pub fn memory_mut(&mut self, name: &str) -> &mut [Value] {
        self.by_name.get(name).map_or(&mut [], |&block| &mut self.blocks[block].slots)
    }

    pub fn processors(&self) -> &[Processor] {
        &self.processors
    }

    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// All the text that has been flushed and not taken.
    pub fn output(&self) -> &str {
        &self.output
    }

    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.output)
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub fn has_stopped(&self) -> bool {
        self.processors.iter().all(Processor::has_stopped)
    }

    /// Until every processor has stopped, or the world is `ticks` old.
    pub fn run(&mut self, ticks: Option<u64>) -> Result<(), StillRunning> {
        let Ok(()) = self.run_watched(ticks, &mut Unwatched);
        if self.has_stopped() { Ok(()) } else { Err(StillRunning) }
    }

    pub fn run_watched<W: Watch>(&mut self, ticks: Option<u64>, watch: &mut W) -> Result<(), W::Error> {
        while !self.has_stopped() && ticks.is_none_or(|most| self.ticks < most) {
            self.set_clocks();
            self.ticks += 1;
            (0..self.processors.len()).try_for_each(|processor| self.take_turn(processor, watch))?;
        }
        Ok(())
    }

    fn set_clocks(&mut self) {
        for &(processor, variable, clock) in &self.clocks {
            let processor = &mut self.processors[processor];
            processor.values[variable] = Value::Number(match clock {
                Clock::Time(per_second) => self.ticks as f64 * per_second / f64::from(TICKS_PER_SECOND),
                Clock::Speed => processor.speed.instructions_per_tick().into(),
                Clock::Links => self.blocks.len() as f64,
            });
        }
    }

    fn take_turn<W: Watch>(&mut self, index: usize, watch: &mut W) -> Result<(), W::Error> {
        let processor = &mut self.processors[index];
        if processor.has_stopped() {
            return Ok(());
        }
        if processor.has_stopped {
            processor.restarts_left -= 1;
            processor.load();
        }
        let (program, speed) = (processor.program.clone(), processor.speed.instructions_per_tick());
        processor.credit = (processor.credit + speed).min(MOST_SAVED_TICKS * speed);
        while self.processors[index].credit > 0 {
            let at = self.processors[index].position();
            watch.before(self, index, at)?;
            let flow = Step { world: self, processor: index, at }.run(&program.instructions[at]);
            if flow == Flow::Waits {
                break;
            }
            self.processors[index].counts[at] += 1;
            watch.after(self, index, at)?;
            if flow == Flow::Yields {
                break;
            }
            self.processors[index].credit -= 1;
        }
        Ok(())
    }
}
