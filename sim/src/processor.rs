//! The state of one processor.

use crate::operators::Operator;
use crate::program::{COUNTER, Instruction, Meaning, Var};
use crate::{Program, Value, literal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Speed {
    Micro,
    #[default]
    Logic,
    Hyper,
}

impl Speed {
    pub fn instructions_per_tick(self) -> u32 {
        match self {
            Speed::Micro => 2,
            Speed::Logic => 8,
            Speed::Hyper => 25,
        }
    }
}

#[derive(Debug)]
pub struct Processor {
    pub(crate) program: std::sync::Arc<Program>,
    pub(crate) speed: Speed,
    pub(crate) values: Vec<Value>,
    /// The text buffer.
    pub(crate) text: Vec<u16>,
    /// The instructions that it may still run. A wait saves some up.
    pub(crate) credit: u32,
    /// In seconds, and in the game's precision, which decides the tick that a wait ends in.
    pub(crate) waited: f32,
    pub(crate) has_stopped: bool,
    pub(crate) restarts_left: u64,
    pub(crate) counts: Vec<u64>,
}

impl Processor {
    pub(crate) fn new(program: Program, speed: Speed, values: Vec<Value>) -> Processor {
        let mut processor = Processor {
            counts: vec![0; program.instructions.len()],
            program: program.into(),
            speed,
            values,
            text: Vec::new(),
            credit: 0,
            waited: 0.0,
            has_stopped: false,
            restarts_left: 0,
        };
        processor.load();
        processor
    }

    /// As when the code is loaded again.
    pub(crate) fn load(&mut self) {
        for (value, (_, meaning)) in self.values.iter_mut().zip(&self.program.variables) {
            if matches!(meaning, Meaning::Variable) {
                *value = Value::Null;
            }
        }
        self.values[COUNTER] = Value::Number(0.0);
        self.text.clear();
        (self.credit, self.waited, self.has_stopped) = (0, 0.0, self.counts.is_empty());
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The instructions that it has run, over all restarts. A `wait` is one however long it takes.
    pub fn steps(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// How often it has run each instruction.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped && self.restarts_left == 0
    }

    /// What has been printed and not flushed.
    pub fn unflushed(&self) -> String {
        String::from_utf16_lossy(&self.text)
    }

    /// The value of a variable or a literal.
    pub fn value(&self, token: &str) -> Value {
        match self.program.by_name.get(token) {
            Some(&variable) => self.values[variable].clone(),
            None => literal::constant(token).unwrap_or_default(),
        }
    }

    /// The block and the index that a `read` would take its value from now.
    pub fn slot_to_read(&self, instruction: usize) -> Option<(usize, usize)> {
        let Instruction::Read { block, at, .. } = *self.program.instructions.get(instruction)? else {
            return None;
        };
        let Value::Block(block, _) = self.values[block] else { return None };
        Some((block, self.values[at].index()?))
    }

    /// What an arithmetic `op` would compute now, and its two operands.
    pub fn arithmetic(&self, instruction: usize) -> Option<(impl Fn(f64, f64) -> f64, f64, f64)> {
        match *self.program.instructions.get(instruction)? {
            Instruction::Op { operator: Operator::Binary(compute), a, b, .. } => {
                Some((compute, self.values[a].number(), self.values[b].number()))
            }
            _ => None,
        }
    }

    /// The name and value of the variable that an instruction sets.
    pub fn result(&self, instruction: usize) -> Option<(&str, &Value)> {
        use Instruction::{GetLink, Op, PackColour, Read, Select, Sensor, Set};
        match *self.program.instructions.get(instruction)? {
            Set { to, .. } | Op { to, .. } | Select { to, .. } | Read { to, .. } | GetLink { to, .. } => {
                Some(to)
            }
            PackColour { to, .. } | Sensor { to, .. } => Some(to),
            _ => None,
        }
        .map(|to| (&*self.program.variables[to].0, &self.values[to]))
    }

    /// Constants keep their values, and so does `@counter` if it is given an object.
    pub(crate) fn set(&mut self, variable: Var, value: Value) {
        let is_variable = matches!(self.program.variables[variable].1, Meaning::Variable);
        if is_variable && (variable != COUNTER || !value.is_object()) {
            self.values[variable] = value;
        }
    }

    /// The instruction that runs next.
    pub(crate) fn position(&mut self) -> usize {
        if !(0.0..self.counts.len() as f64).contains(&self.values[COUNTER].number()) {
            self.values[COUNTER] = Value::Number(0.0);
        }
        self.values[COUNTER].number() as usize
    }

    pub(crate) fn advance(&mut self, by: f64) {
        self.values[COUNTER] = Value::Number(self.values[COUNTER].number() + by);
    }
}
