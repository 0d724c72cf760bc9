//! Jumps, calls, and the end of a function.

use super::{FunctionBuilder, Value, append};
use crate::{Condition, FunctionId, ImportId, Instr, Label, Operand, Passing, Reg, SelectorId, Signature};

/// A place in the code, which can be jumped to before it is [placed](FunctionBuilder::place).
#[derive(Clone, Copy, Debug)]
pub struct Target(pub(super) u32);

impl Target {
    /// Releases what the function holds, and returns.
    pub(super) const EXIT: Target = Target(0);
}

impl FunctionBuilder<'_> {
    pub fn target(&mut self) -> Target {
        Target(append(&mut self.targets, None))
    }

    pub fn place(&mut self, target: Target) {
        self.targets[target.0 as usize] = Some(self.code.len() as u32);
    }

    pub fn jump(&mut self, target: Target) {
        self.emit(Instr::Jump { target: Label(target.0) });
    }

    pub fn jump_if(
        &mut self,
        condition: Condition,
        a: impl Into<Value>,
        b: impl Into<Value>,
        target: Target,
    ) {
        self.emit(Instr::Branch {
            condition,
            a: a.into().operand,
            b: b.into().operand,
            target: Label(target.0),
        });
    }

    /// Any integer but 0 is true.
    pub fn if_else(&mut self, truth: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (second, end) = (self.target(), self.target());
        self.jump_if(Condition::IntEq, truth, 0, second);
        then(self);
        self.jump(end);
        self.place(second);
        otherwise(self);
        self.place(end);
    }

    pub fn repeat_while(&mut self, test: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let (start, end) = (self.target(), self.target());
        self.place(start);
        let truth = test(self);
        self.jump_if(Condition::IntEq, truth, 0, end);
        body(self);
        self.jump(start);
        self.place(end);
    }

    pub fn call(&mut self, function: FunctionId, args: &[Value]) -> Vec<Value> {
        let signature = self.builder.module.functions[function.index()].signature.clone();
        self.call_with(&signature, args, |args, results| Instr::Call { function, args, results })
    }

    pub fn call_import(&mut self, import: ImportId, args: &[Value]) -> Vec<Value> {
        let signature = self.builder.module.imports[import.index()].signature.clone();
        self.call_with(&signature, args, |args, results| Instr::CallImport { import, args, results })
    }

    /// The first argument is the receiver.
    pub fn call_method(&mut self, selector: SelectorId, args: &[Value]) -> Vec<Value> {
        let signature = self.builder.module.selectors[selector.index()].signature.clone();
        self.call_with(&signature, args, |args, results| Instr::CallMethod { selector, args, results })
    }

    /// Returns from the function.
    pub fn give(&mut self, values: &[Value]) {
        if values.len() != self.results.len() {
            // The verifier words the mistake.
            return self.emit(Instr::Return { values: values.iter().map(|value| value.operand).collect() });
        }
        self.results.clone().into_iter().zip(values).for_each(|(result, &value)| self.set(result, value));
        self.jump(Target::EXIT);
    }

    /// Ends the program with a string.
    pub fn panic(&mut self, message: Value) {
        self.emit(Instr::Panic { message: message.operand });
    }

    /// Running past the last instruction returns if the function has no results, and is a panic otherwise.
    pub fn finish(mut self) {
        if !self.results.is_empty() {
            let message = self.builder.string("the function ended without a result");
            self.panic(message);
        }
        self.place(Target::EXIT);
        let results: Vec<Reg> = self.results.iter().map(|result| result.0).collect();
        for src in self.owners.clone().into_iter().filter(|owner| results.binary_search(owner).is_err()) {
            self.emit(Instr::Release { src });
        }
        self.emit(Instr::Return { values: results.into_iter().map(Operand::Reg).collect() });

        let function = &mut self.builder.module.functions[self.function.index()];
        function.code = self.owners.iter().map(|&dst| Instr::Move { dst, src: Operand::Null }).collect();
        (function.registers, function.sites) = (self.registers, Vec::new());
        for (mut instr, site) in self.code {
            if let Instr::Jump { target } | Instr::Branch { target, .. } = &mut instr {
                let placed = self.targets[target.0 as usize];
                *target = Label(placed.map_or(u32::MAX, |at| at + self.owners.len() as u32));
            }
            let at = append(&mut function.code, instr);
            function.sites.extend(site.map(|site| (at, site)));
        }
    }

    fn call_with(
        &mut self,
        signature: &Signature,
        args: &[Value],
        instr: impl FnOnce(Box<[Operand]>, Box<[Reg]>) -> Instr,
    ) -> Vec<Value> {
        let is_owned =
            |at: usize| signature.params.get(at).is_some_and(|param| param.passing == Passing::Owned);
        let pass = |(at, &arg): (usize, &Value)| if is_owned(at) { self.given(arg) } else { arg.operand };
        let args = args.iter().enumerate().map(pass).collect();
        let results: Box<[Reg]> = signature.results.iter().map(|&slot| self.destination(slot)).collect();
        self.emit(instr(args, results.clone()));
        results
            .iter()
            .zip(&signature.results)
            .map(|(&reg, &slot)| Value { operand: Operand::Reg(reg), slot })
            .collect()
    }
}
