//! Tests what the compiled code takes on trust, and says at which line of Zyn it fails.

use std::collections::HashMap;

use zyn::{Module, Panic};
use zyn_bytecode::SiteId;
use zyn_mlog::{Check, Compiled, Form};
use zyn_runtime::TraceBuilder;
use zyn_sim::{Processor, Value, World};

/// Up to here a double holds every integer.
const MOST_EXACT: f64 = (1u64 << 53) as f64;

pub struct Checks<'a> {
    module: &'a Module,
    compiled: &'a Compiled,
    /// For each slot, by block and index, how often it had been written when it last became unspecified.
    unspecified: HashMap<(usize, usize), u64>,
}

impl<'a> Checks<'a> {
    pub fn new(module: &'a Module, compiled: &'a Compiled) -> Checks<'a> {
        Checks { module, compiled, unspecified: HashMap::new() }
    }

    pub fn before(&mut self, world: &World, processor: &Processor, instruction: usize) -> Result<(), Panic> {
        for (check, site) in &self.compiled.instructions[instruction].checks {
            if let Some(message) = self.failure(check, world, processor, instruction) {
                return Err(self.panic(message, *site, instruction));
            }
        }
        // 2^53 + 1 is rounded to 2^53, which `after` allows. The operands' lowest bits show that it is odd.
        if self.compiled.instructions[instruction].gives_integer
            && let Some((compute, a, b)) = processor.arithmetic(instruction)
            && compute(a, b).abs() == MOST_EXACT
            && compute(a % 2.0, b % 2.0).abs() == 1.0
        {
            return Err(self.overflow(instruction));
        }
        Ok(())
    }

    pub fn after(&self, processor: &Processor, instruction: usize) -> Result<(), Panic> {
        match processor.result(instruction).filter(|_| self.compiled.instructions[instruction].gives_integer)
        {
            Some((_, Value::Number(number))) if number.abs() <= MOST_EXACT => Ok(()),
            Some(_) => Err(self.overflow(instruction)),
            None => Ok(()),
        }
    }

    fn overflow(&self, instruction: usize) -> Panic {
        self.panic("integer overflow: a processor is exact only up to 2^53".into(), None, instruction)
    }

    pub fn panic(&self, message: String, site: Option<SiteId>, instruction: usize) -> Panic {
        let mut trace = TraceBuilder::new(self.module);
        site.or(self.compiled.instructions[instruction].site).into_iter().for_each(|site| trace.push(site));
        Panic { message, trace: trace.finish() }
    }

    fn failure(
        &mut self,
        check: &Check,
        world: &World,
        processor: &Processor,
        instruction: usize,
    ) -> Option<String> {
        let integer = |token: &str| processor.value(token).number() as i64;
        match check {
            Check::Index { operand, offset, len, array } => {
                let (index, len) = (integer(operand).saturating_add(*offset), integer(len));
                (!(0..len).contains(&index))
                    .then(|| format!("index {index} is out of range for `{array}`, of length {len}"))
            }
            Check::Within { operand, low, high, message } => {
                (!(low..=high).contains(&&integer(operand))).then(|| (*message).to_owned())
            }
            Check::Divisor { operand } => (integer(operand) == 0).then(|| "division by zero".to_owned()),
            Check::Written { array } => {
                let slot @ (block, index) = processor.slot_to_read(instruction)?;
                (*self.unspecified.get(&slot)? == world.blocks()[block].writes[index])
                    .then(|| unwritten(array))
            }
            Check::NotNull { operand, array } => {
                (processor.value(operand) == Value::Null).then(|| unwritten(array))
            }
            &Check::Unspecified { layout } => {
                for part in &self.compiled.layout[layout].parts {
                    let block = world.blocks().iter().position(|block| *block.name == *part.block)?;
                    let writes = world.blocks()[block].writes.iter().enumerate();
                    let slots = writes.skip(part.start as usize).take(part.len as usize);
                    self.unspecified.extend(slots.map(|(index, &count)| ((block, index), count)));
                }
                None
            }
            Check::Panic { message } => Some(
                message.iter().map(|[value, form]| shown(&processor.value(value), integer(form))).collect(),
            ),
        }
    }
}

/// A piece of a panic's message, as the VM shows it.
fn shown(value: &Value, form: i64) -> String {
    match *value {
        Value::Number(number) if form == Form::Float as i64 => format!("{number:?}"),
        Value::Number(code) if form == Form::Char as i64 => {
            char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER).into()
        }
        _ => value.printed(),
    }
}

fn unwritten(array: &str) -> String {
    format!("this reads an element of `{array}` that is unspecified: it was never written")
}
