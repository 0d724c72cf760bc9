//! The instructions that reach outside a processor.

use crate::execute::Step;
use crate::program::{Meaning, Var};
use crate::{BlockKind, Event, Value};

fn unit_at(text: &[u16], at: &Value) -> Value {
    at.index().and_then(|index| text.get(index)).map_or(Value::Null, |&unit| Value::Number(unit.into()))
}

impl Step<'_> {
    fn block(&self, variable: Var) -> Option<(usize, BlockKind)> {
        let &Value::Block(block, _) = self.get(variable) else { return None };
        Some((block, self.world.blocks[block].kind))
    }

    fn warn(&mut self, message: String) {
        self.notify(Event::Warning(message));
    }

    /// The variable of a processor that a string names.
    fn remote(&mut self, processor: usize, name: Var) -> Option<Var> {
        let Some(other) = self.world.processors.get(processor) else {
            self.warn(format!("there is no `processor{}`: each file is one processor", processor + 1));
            return None;
        };
        let Value::Text(name) = self.get(name) else { return None };
        let variable = *other.program.by_name.get(&*String::from_utf16_lossy(name))?;
        matches!(other.program.variables[variable].1, Meaning::Variable).then_some(variable)
    }

    pub fn read(&mut self, source: Var, at: Var) -> Value {
        match (self.block(source), self.get(source)) {
            (Some((block, BlockKind::Memory(size))), _) => {
                let Some(index) = self.get(at).index().filter(|&index| index < size as usize) else {
                    return Value::Null;
                };
                self.world.blocks[block].reads[index] += 1;
                self.world.blocks[block].slots[index].clone()
            }
            (Some((block, BlockKind::Message)), _) => unit_at(&self.world.blocks[block].text, self.get(at)),
            (Some((_, BlockKind::Processor(other))), _) => self
                .remote(other, at)
                .map_or(Value::Null, |variable| self.world.processors[other].values[variable].clone()),
            (_, Value::Text(text)) => unit_at(text, self.get(at)),
            (_, other) => {
                self.warn(format!("this reads from `{other}`, which is no memory, and gives null"));
                Value::Null
            }
        }
    }

    pub fn write(&mut self, value: Value, target: Var, at: Var) {
        match self.block(target) {
            Some((block, BlockKind::Memory(size))) => {
                if let Some(index) = self.get(at).index().filter(|&index| index < size as usize) {
                    self.world.blocks[block].writes[index] += 1;
                    self.world.blocks[block].slots[index] = value;
                }
            }
            Some((_, BlockKind::Processor(other))) => {
                if let Some(variable) = self.remote(other, at) {
                    self.world.processors[other].set(variable, value);
                }
            }
            _ => self.warn(format!("this writes to `{}`, which is no memory", self.get(target))),
        }
    }

    pub fn get_link(&mut self, to: Var, index: Var) {
        if self.world.blocks.is_empty() {
            self.warn("no block is linked, so this gives null".into());
        }
        let link = self.get(index).index().and_then(|index| Some((index, self.world.blocks.get(index)?)));
        self.set(to, link.map_or(Value::Null, |(index, block)| Value::Block(index, block.name.clone())));
    }

    /// Flushing to null is the usual way to throw text away.
    pub fn flush(&mut self, target: Var) {
        let text = std::mem::take(&mut self.own().text);
        match self.block(target) {
            Some((block, BlockKind::Message)) => {
                self.world.output += &String::from_utf16_lossy(&text);
                self.world.blocks[block].text = text;
            }
            _ if *self.get(target) == Value::Null => {}
            _ => self.warn(format!("`{}` is not a message block, so the text is lost", self.get(target))),
        }
    }

    pub fn sense(&mut self, subject: Var, property: Var) -> Value {
        let Value::Content(property) = self.get(property).clone() else {
            self.warn(format!(
                "`{}` is not a property such as `@copper`, so this gives null",
                self.get(property)
            ));
            return Value::Null;
        };
        let name = self.get(subject).to_string();
        if let Some(readings) = self.world.readings.get_mut(&(name.as_str().into(), property.clone())) {
            return if readings.len() > 1 { readings.pop_front() } else { readings.front().cloned() }
                .unwrap_or_default();
        }
        let block = self.block(subject).map(|(block, _)| &self.world.blocks[block]);
        match (self.get(subject), block, &*property) {
            (Value::Null, _, "dead") => true.into(),
            (Value::Null | Value::Number(_), ..) => Value::Null,
            (Value::Text(text), _, "size" | "bufferSize") => (text.len() as f64).into(),
            (_, Some(block), "memoryCapacity") if !block.slots.is_empty() => {
                (block.slots.len() as f64).into()
            }
            (_, Some(block), "bufferSize") if block.kind == BlockKind::Message => {
                (block.text.len() as f64).into()
            }
            (_, Some(block), "enabled") if let Some(is_enabled) = block.is_enabled => is_enabled.into(),
            _ => {
                self.warn(format!("`{name}.@{property}` has no scripted reading, so it reads as 0"));
                Value::Number(0.0)
            }
        }
    }

    pub fn enable(&mut self, target: Var, value: Var) {
        if let Some((block, _)) = self.block(target) {
            self.world.blocks[block].is_enabled = Some(self.get(value).number().abs() >= 1e-6);
        }
        self.act("control enabled", &[target, value], &[]);
    }

    pub fn act(&mut self, words: &str, operands: &[Var], results: &[Var]) {
        let values: String = operands.iter().map(|&operand| format!(" {}", self.get(operand))).collect();
        self.notify(Event::Action(format!("{words}{values}")));
        if !results.is_empty() || words == "ubind" {
            self.warn(format!("`{words}` is not simulated, so it gives null"));
        }
        results.iter().for_each(|&result| self.set(result, Value::Null));
    }
}
