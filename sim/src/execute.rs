//! What each instruction does inside a processor.

use crate::operators::Operator;
use crate::program::{COUNTER, Instruction, Var};
use crate::{Event, Notice, Processor, TICKS_PER_SECOND, Value, World};

/// In UTF-16 units.
const MOST_TEXT: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    GoesOn,
    /// The instruction is done, and so is the processor's turn.
    Yields,
    /// The instruction runs again in the next tick.
    Waits,
}

/// One instruction of one processor, as it runs.
pub struct Step<'w> {
    pub world: &'w mut World,
    pub processor: usize,
    pub at: usize,
}

impl Step<'_> {
    pub fn own(&mut self) -> &mut Processor {
        &mut self.world.processors[self.processor]
    }

    pub fn get(&self, variable: Var) -> &Value {
        &self.world.processors[self.processor].values[variable]
    }

    pub fn set(&mut self, variable: Var, value: Value) {
        self.own().set(variable, value);
    }

    pub fn notify(&mut self, event: Event) {
        if matches!(event, Event::Action(_)) || self.world.warned.insert((self.processor, self.at)) {
            self.world.notices.push(Notice { processor: self.processor, instruction: self.at, event });
        }
    }

    pub fn run(mut self, instruction: &Instruction) -> Flow {
        self.own().advance(1.0);
        match *instruction {
            Instruction::Set { to, from } => self.set(to, self.get(from).clone()),
            Instruction::Op { operator, to, a, b } => {
                let value = match (operator, self.get(a).number()) {
                    (Operator::Unary(function), a) => function(a).into(),
                    (Operator::Binary(function), a) => function(a, self.get(b).number()).into(),
                    (Operator::Test(condition), _) => condition.holds(self.get(a), self.get(b)).into(),
                    (Operator::Random, limit) => (self.world.random.f64() * limit).into(),
                };
                self.set(to, value);
            }
            Instruction::Jump { target, condition, a, b } => {
                if let Some(target) = target.filter(|_| condition.holds(self.get(a), self.get(b))) {
                    self.set(COUNTER, Value::Number(target as f64));
                }
            }
            Instruction::Select { to, condition, a, b, yes, no } => {
                let chosen = if condition.holds(self.get(a), self.get(b)) { yes } else { no };
                self.set(to, self.get(chosen).clone());
            }
            Instruction::Read { to, block, at } => {
                let value = self.read(block, at);
                self.set(to, value);
            }
            Instruction::Write { from, block, at } => self.write(self.get(from).clone(), block, at),
            Instruction::GetLink { to, index } => self.get_link(to, index),
            Instruction::Print(value) => self.print(value),
            Instruction::PrintChar(code) => self.print_char(code),
            Instruction::Format(value) => self.format(value),
            Instruction::PrintFlush(block) => self.flush(block),
            Instruction::PackColour { to, channels } => {
                let bytes = channels
                    .map(|channel| ((self.get(channel).number() as f32).clamp(0.0, 1.0) * 255.0) as u8);
                self.set(to, f64::from_bits(u32::from_be_bytes(bytes).into()).into());
            }
            Instruction::UnpackColour { channels, from } => {
                let bytes = (self.get(from).number().to_bits() as u32).to_be_bytes();
                for (channel, byte) in channels.into_iter().zip(bytes) {
                    self.set(channel, f64::from(f32::from(byte) / 255.0).into());
                }
            }
            Instruction::Sensor { to, block, property } => {
                let reading = self.sense(block, property);
                self.set(to, reading);
            }
            Instruction::Enable { block, value } => self.enable(block, value),
            Instruction::Act { ref words, ref operands, ref results } => self.act(words, operands, results),
            Instruction::Wait(seconds) => return self.wait(self.get(seconds).number()),
            Instruction::End => self.set(COUNTER, Value::Number(0.0)),
            Instruction::Stop => {
                self.own().has_stopped = true;
                return Flow::Yields;
            }
            Instruction::Noop => {}
        }
        Flow::GoesOn
    }

    fn wait(&mut self, seconds: f64) -> Flow {
        let own = self.own();
        if f64::from(own.waited) < seconds {
            own.waited += 1.0 / TICKS_PER_SECOND as f32;
            own.advance(-1.0);
            return Flow::Waits;
        }
        own.waited = 0.0;
        if seconds > 0.0 { Flow::GoesOn } else { Flow::Yields }
    }

    fn shown(&self, value: Var) -> Vec<u16> {
        match self.get(value) {
            Value::Text(text) => text.to_vec(),
            other => other.printed().encode_utf16().collect(),
        }
    }

    fn print(&mut self, value: Var) {
        let shown = self.shown(value);
        self.own().text.extend(shown);
        self.trim_text();
    }

    fn print_char(&mut self, code: Var) {
        match *self.get(code) {
            Value::Number(code) => self.own().text.push(code.floor() as i32 as u16),
            Value::Content(_) => {
                self.notify(Event::Warning("icons are not simulated, so this prints nothing".into()))
            }
            _ => {}
        }
        self.trim_text();
    }

    /// Replaces the first of the lowest of the placeholders `{0}` to `{9}`.
    fn format(&mut self, value: Var) {
        let shown = self.shown(value);
        let text = &mut self.own().text;
        let placeholder = |(at, units): (usize, &[u16; 3])| match units.map(u8::try_from) {
            [Ok(b'{'), Ok(digit @ b'0'..=b'9'), Ok(b'}')] => Some((digit, at)),
            _ => None,
        };
        if let Some((_, at)) = text.array_windows().enumerate().filter_map(placeholder).min() {
            text.splice(at..at + 3, shown);
        }
        self.trim_text();
    }

    fn trim_text(&mut self) {
        if self.own().text.len() > MOST_TEXT {
            self.own().text.truncate(MOST_TEXT);
            self.notify(Event::TextLost);
        }
    }
}
