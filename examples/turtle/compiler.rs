//! From words to bytecode, in one pass.
//!
//! ```text
//! program   = { "to" NAME { PARAMETER } block } { command }
//! block     = "[" { command } "]"
//! command   = "forward" number | "left" | "right" | "repeat" number block | "if" number block | NAME { number }
//! number    = DIGITS | PARAMETER | ("+" | "-" | "*" | "/") number number
//! ```

use std::collections::HashMap;

use zyn::bytecode::build::{FunctionBuilder, ModuleBuilder, Value};
use zyn::bytecode::{Condition, FunctionId, ImportId, IntOp, Slot, VerifiedModule};

const MOST_NESTING: usize = 100;

#[derive(Clone, Default)]
struct Word {
    text: String,
    line: u32,
    column: u32,
}

struct Compiler<'a> {
    file: &'a str,
    /// The next one last.
    words: Vec<Word>,
    latest: Word,
    forward: ImportId,
    turn: ImportId,
    /// Each with its number of parameters.
    procedures: HashMap<String, (FunctionId, usize)>,
    params: Vec<String>,
}

pub fn compile(file: &str, text: &str) -> Result<VerifiedModule, String> {
    let mut module = ModuleBuilder::new();
    let [forward, turn] =
        ["$turtle$forward", "$turtle$turn"].map(|symbol| module.import(symbol, &[Slot::Int], &[]));
    let show = module.import("$turtle$show", &[], &[]);
    let (latest, procedures, params) = Default::default();
    let mut compiler = Compiler { file, words: words(text), latest, forward, turn, procedures, params };
    while compiler.skip("to") {
        compiler.procedure(&mut module)?;
    }
    let main = module.declare("main", &[], &[Slot::Int]);
    let mut code = module.define(main);
    while !compiler.words.is_empty() {
        compiler.command(&mut code, 0)?;
    }
    code.call_import(show, &[]);
    code.give(&[0.into()]);
    code.finish();
    module.finish(main).map_err(|refusal| refusal.to_string())
}

fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let mut column = 1;
        for word in text.split(char::is_whitespace) {
            words.extend((!word.is_empty()).then(|| Word { text: word.to_lowercase(), line, column }));
            column += word.chars().count() as u32 + 1;
        }
    }
    words.reverse();
    words
}

impl Compiler<'_> {
    fn skip(&mut self, text: &str) -> bool {
        self.words.pop_if(|word| word.text == text).is_some()
    }

    fn next(&mut self, depth: usize) -> Result<Word, String> {
        self.latest = self.words.pop().ok_or_else(|| self.expected("more after this"))?;
        if depth > MOST_NESTING { Err(self.expected("less nesting")) } else { Ok(self.latest.clone()) }
    }

    fn expected(&self, what: &str) -> String {
        format!("{}:{}:{}: expected {what}", self.file, self.latest.line, self.latest.column)
    }

    fn procedure(&mut self, module: &mut ModuleBuilder) -> Result<(), String> {
        let name = self.next(0)?.text;
        while let Some(param) = self.words.pop_if(|word| word.text != "[") {
            self.params.push(param.text);
        }
        let function = module.declare(&name, &vec![Slot::Int; self.params.len()], &[]);
        self.procedures.insert(name, (function, self.params.len()));
        let mut code = module.define(function);
        self.block(&mut code, 0)?;
        code.finish();
        self.params.clear();
        Ok(())
    }

    fn block(&mut self, code: &mut FunctionBuilder, depth: usize) -> Result<(), String> {
        if self.next(depth)?.text != "[" {
            return Err(self.expected("`[`"));
        }
        while !self.skip("]") {
            self.command(code, depth + 1)?;
        }
        Ok(())
    }

    fn command(&mut self, code: &mut FunctionBuilder, depth: usize) -> Result<(), String> {
        let word = self.next(depth)?;
        let count = match word.text.as_str() {
            "left" | "right" => 0,
            "forward" | "repeat" | "if" => 1,
            name => self.procedures.get(name).ok_or_else(|| self.expected("a command"))?.1,
        };
        let numbers = (0..count).map(|_| self.number(code, depth)).collect::<Result<Vec<_>, _>>()?;
        code.at(self.file, word.line, word.column);
        match word.text.as_str() {
            "forward" => _ = code.call_import(self.forward, &numbers),
            "left" => _ = code.call_import(self.turn, &[(-1).into()]),
            "right" => _ = code.call_import(self.turn, &[1.into()]),
            "if" => return self.repeat(code, depth, |code| code.compare(Condition::IntLt, 0, numbers[0])),
            "repeat" => return self.repeat(code, depth, |_| numbers[0]),
            name => _ = code.call(self.procedures[name].0, &numbers),
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        code: &mut FunctionBuilder,
        depth: usize,
        times: impl FnOnce(&mut FunctionBuilder) -> Value,
    ) -> Result<(), String> {
        let (times, start, end) = (times(code), code.target(), code.target());
        let turns_left = code.variable(times);
        code.place(start);
        let before = code.get(turns_left);
        code.jump_if(Condition::IntLe, before, 0, end);
        let after = code.int(IntOp::Sub, before, 1);
        code.set(turns_left, after);
        self.block(code, depth)?;
        code.jump(start);
        code.place(end);
        Ok(())
    }

    fn number(&mut self, code: &mut FunctionBuilder, depth: usize) -> Result<Value, String> {
        let word = self.next(depth)?;
        let op = match word.text.as_str() {
            "+" => IntOp::Add,
            "-" => IntOp::Sub,
            "*" => IntOp::Mul,
            "/" => IntOp::Div,
            name if let Some(at) = self.params.iter().position(|param| param == name) => {
                return Ok(code.params()[at]);
            }
            digits => return digits.parse::<i64>().map(Value::from).map_err(|_| self.expected("a number")),
        };
        let (a, b) = (self.number(code, depth + 1)?, self.number(code, depth + 1)?);
        code.at(self.file, word.line, word.column);
        Ok(code.int(op, a, b))
    }
}
