//! Instructions in the game's words.

use std::collections::HashMap;

use super::literals::{Literal, literal};
use super::order::jumping_edge;
use super::{OWN_PREFIX, return_address};
use crate::ir::{
    Block, BlockId, Calc, Cond, ENTRY, Exit, FunctionId, Graph, Guard, Inst, Op, Program, Site, Val,
};
use crate::limits::SELECT_BUILD;
use crate::lower::text::is_literal;
use crate::{Check, Options, Origin, Placed, Problem};

pub struct Code {
    pub lines: Vec<String>,
    pub origins: Vec<Origin>,
}

struct Writer<'a> {
    program: &'a Program,
    layout: &'a [Placed],
    options: Options,
    code: Code,
    site: Site,
    /// For the next instruction.
    checks: Vec<(Check, Site)>,
    /// The variable that holds each number that has no literal.
    computed: HashMap<u64, String>,
    addresses: HashMap<(FunctionId, BlockId), usize>,
    /// Lines that lack the start of a `jump`, and where it goes.
    jumps: Vec<(usize, (FunctionId, BlockId))>,
}

/// `orders` lists the blocks of each function.
pub fn write(
    program: &Program,
    orders: &[Vec<BlockId>],
    layout: &[Placed],
    options: Options,
) -> Result<Code, Problem> {
    let (checks, computed, addresses, jumps) = Default::default();
    let code = Code { lines: Vec::new(), origins: Vec::new() };
    let mut writer =
        Writer { program, layout, options, code, site: None, checks, computed, addresses, jumps };
    writer.compute_numbers();
    for (id, (function, order)) in program.functions.iter().zip(orders).enumerate() {
        let graph = Graph::of(function);
        for (at, &block) in order.iter().enumerate() {
            writer.addresses.insert((id, block), writer.code.lines.len());
            writer.block(
                id,
                &function.blocks[block],
                order.get(at + 1).copied(),
                &graph.odds(function, block),
            )?;
        }
    }
    for (line, target) in writer.jumps {
        writer.code.lines[line].insert_str(0, &format!("jump {} ", writer.addresses[&target]));
    }
    Ok(writer.code)
}

impl Writer<'_> {
    fn line(&mut self, text: String) {
        self.code.lines.push(text);
        self.code.origins.push(Origin {
            site: self.site,
            checks: std::mem::take(&mut self.checks),
            gives_integer: false,
        });
    }

    fn jump(&mut self, target: (FunctionId, BlockId), test: &str) {
        self.jumps.push((self.code.lines.len(), target));
        self.line(test.to_owned());
    }

    fn compute_numbers(&mut self) {
        let real =
            self.program.insts().filter(|inst| !matches!(inst.op, Op::Check(_))).flat_map(|inst| &inst.args);
        for &arg in real.chain(self.program.blocks().flat_map(|block| block.exit.args())) {
            let Val::Num(bits) = arg else { continue };
            let name = format!("{OWN_PREFIX}number{}", self.computed.len());
            match literal(f64::from_bits(bits)) {
                _ if self.computed.contains_key(&bits) => continue,
                Literal::Token(_) => continue,
                Literal::Quotient(dividend, divisor) => {
                    self.line(format!("op div {name} {dividend} {divisor}"))
                }
                Literal::Scaled(factor, exponent) => {
                    self.line(format!("op pow {name} 2 {exponent}"));
                    self.line(format!("op mul {name} {name} {factor}"));
                }
            }
            self.computed.insert(bits, name);
        }
    }

    fn token(&self, val: Val) -> String {
        match val {
            Val::Var(var) => format!("{OWN_PREFIX}{}", var.0),
            Val::Num(bits) => match literal(f64::from_bits(bits)) {
                Literal::Token(token) => token,
                // Only a check can have a number that was not computed.
                _ => self.computed.get(&bits).cloned().unwrap_or_else(|| f64::from_bits(bits).to_string()),
            },
            Val::Text(text) => format!("\"{}\"", self.program[text].replace('\n', "\\n")),
            Val::Word(word) => self.program[word].to_owned(),
            Val::Null | Val::Result => "null".to_owned(),
        }
    }

    fn test(&self, cond: Cond, a: Val, b: Val) -> (&'static str, String) {
        let is_turned = a.var().is_none();
        let (a, b) = if is_turned { (b, a) } else { (a, b) };
        (cond.names()[usize::from(is_turned)], format!("{} {}", self.token(a), self.token(b)))
    }

    fn block(
        &mut self,
        function: FunctionId,
        block: &Block,
        following: Option<BlockId>,
        odds: &[f64],
    ) -> Result<(), Problem> {
        let falls_through = matches!(block.exit, Exit::Jump(to) if Some(to) == following);
        let insts =
            if falls_through { without_trailing_checks(&block.insts) } else { block.insts.iter().collect() };
        for (at, inst) in insts.iter().enumerate() {
            self.site = inst.site;
            self.refuse_odd_texts(&inst.args)?;
            let returns = at + 1 == insts.len() && block.exit == Exit::Return;
            self.inst(inst, returns.then_some(function))?;
        }
        self.site = block.site;
        self.refuse_odd_texts(block.exit.args())?;
        let jumping = jumping_edge(&block.exit, following, odds);
        match block.exit {
            Exit::Branch(cond, [a, b], [yes, no]) => {
                let is_inverted = jumping.map_or(Some(no) != following, |edge| edge == 0);
                let ((name, operands), target) = match cond.opposite().filter(|_| is_inverted) {
                    Some(opposite) => (self.test(opposite, b, a), no),
                    None => (self.test(cond, a, b), yes),
                };
                self.jump((function, target), &format!("{name} {operands}"));
            }
            Exit::Switch(value, ref targets) => {
                self.line(format!("op add @counter @counter {}", self.token(value)));
                targets.iter().for_each(|&target| self.jump((function, target), ALWAYS));
            }
            Exit::Return => self.line(leave(function)),
            Exit::Stop | Exit::Unreachable | Exit::Refuse(_) => self.line("stop".to_owned()),
            Exit::Jump(_) => {}
        }
        jumping.into_iter().for_each(|edge| self.jump((function, block.exit.targets()[edge]), ALWAYS));
        Ok(())
    }

    fn refuse_odd_texts(&self, args: &[Val]) -> Result<(), Problem> {
        match args
            .iter()
            .filter_map(|&arg| self.program.text_of(arg))
            .find(|text| !text.chars().all(is_literal))
        {
            Some(text) => Err(Problem::new(
                format!("a processor can print {text:?}, but not keep or compare it"),
                self.site,
            )
            .hint("its texts cannot hold a quote, a backslash or a control character")),
            None => Ok(()),
        }
    }

    fn inst(&mut self, inst: &Inst, returns_from: Option<FunctionId>) -> Result<(), Problem> {
        let dst = inst.dst.map_or_else(String::new, |dst| self.token(dst.into()));
        let args: Vec<_> = inst
            .args
            .iter()
            .map(|&arg| if arg == Val::Result { dst.clone() } else { self.token(arg) })
            .collect();
        let text = match inst.op {
            Op::Set => format!("set {dst} {}", args[0]),
            Op::Int(calc) | Op::Float(calc) => format!("op {} {dst} {}", calc.name(), args.join(" ")),
            Op::Test(cond) => {
                let (name, operands) = self.test(cond, inst.args[0], inst.args[1]);
                format!("op {name} {dst} {operands}")
            }
            Op::Select(cond) => {
                let (name, operands) = self.test(cond, inst.args[0], inst.args[1]);
                format!("select {dst} {name} {operands} {}", args[2..].join(" "))
            }
            Op::Read(unspecified) => {
                let check =
                    |entry: usize| (Check::Written { array: self.layout[entry].name.clone() }, inst.site);
                self.checks.extend(unspecified.map(check));
                format!("read {dst} {}", args[1..].join(" "))
            }
            Op::Write => format!("write {}", args[1..].join(" ")),
            Op::Print => format!("print {}", args[0]),
            Op::PrintChar if self.options.game_build < SELECT_BUILD => {
                let title = format!(
                    "printing a quote, a backslash or a character that varies needs build {SELECT_BUILD} of the game"
                );
                return Err(Problem::new(title, inst.site));
            }
            Op::PrintChar => format!("printchar {}", args[0]),
            Op::Raw => args.join(" "),
            _ => {
                self.irregular(inst, (&dst, args), returns_from);
                return Ok(());
            }
        };
        self.line(text);
        // An end of `i64` may pass through `min` and `max`, as the start of a search.
        let can_grow = matches!(inst.op, Op::Int(calc) if !matches!(calc, Calc::Min | Calc::Max));
        self.code.origins.last_mut().into_iter().for_each(|origin| origin.gives_integer = can_grow);
        Ok(())
    }

    /// What becomes several instructions, or none.
    fn irregular(&mut self, inst: &Inst, (dst, args): (&str, Vec<String>), returns_from: Option<FunctionId>) {
        match inst.op {
            Op::Call(callee) => {
                self.line(format!("set {} {}", return_address(callee), self.code.lines.len() + 2));
                self.jump((callee, ENTRY), ALWAYS);
            }
            Op::Pick => {
                let entries = args[1..].iter().map(|from| format!("set {dst} {from}"));
                self.table(&args[0], entries, returns_from);
            }
            Op::Poke => {
                let entries = args[2..].iter().map(|to| format!("set {to} {}", args[1]));
                self.table(&args[0], entries, returns_from);
            }
            Op::Check(guard) => self.checks.push((self.check(guard, inst, args), inst.site)),
            _ => {}
        }
    }

    /// Runs the entry of this number. Each is followed by a jump to the end, or by the return that would come there.
    fn table(
        &mut self,
        index: &str,
        entries: impl ExactSizeIterator<Item = String>,
        returns_from: Option<FunctionId>,
    ) {
        self.line(format!("op mul {OWN_PREFIX}entry {index} 2"));
        self.line(format!("op add @counter @counter {OWN_PREFIX}entry"));
        let end = self.code.lines.len() + 2 * entries.len() - 1;
        for entry in entries {
            self.line(entry);
            if self.code.lines.len() < end {
                self.line(returns_from.map_or_else(|| format!("jump {end} {ALWAYS}"), leave));
            }
        }
    }

    fn check(&self, guard: Guard, inst: &Inst, args: Vec<String>) -> Check {
        let (operand, int) = (args.first().cloned().unwrap_or_default(), |at: usize| {
            inst.args[at].number().unwrap_or(0.0) as i64
        });
        match guard {
            Guard::Index => {
                let array = self.program.text_of(inst.args[3]).unwrap_or_default().to_owned();
                Check::Index { operand, offset: int(1), len: args[2].clone(), array }
            }
            Guard::Within(message) => Check::Within { operand, low: int(1), high: int(2), message },
            Guard::Divisor => Check::Divisor { operand },
            Guard::NotNull(entry) => Check::NotNull { operand, array: self.layout[entry].name.clone() },
            Guard::Unspecified(layout) => Check::Unspecified { layout },
            Guard::Panic => Check::Panic { message: args.as_chunks().0.to_vec() },
        }
    }
}

const ALWAYS: &str = "always 0 0";

fn leave(function: FunctionId) -> String {
    format!("set @counter {}", return_address(function))
}

/// A check needs an instruction after it that no other path comes to. At the end of a block it moves up by one
/// instruction if that cannot change the outcome, and is dropped otherwise.
fn without_trailing_checks(insts: &[Inst]) -> Vec<&Inst> {
    let Some(last) = insts.iter().rposition(|inst| inst.size() > 0) else { return Vec::new() };
    let can_pass = |check: &&Inst| match check.op {
        Op::Check(Guard::Unspecified(_)) => insts[last].is_arithmetic(),
        _ => {
            insts[last].callee().is_none()
                && !insts[last].writes().any(|var| check.args.contains(&var.into()))
        }
    };
    insts[..last].iter().chain(insts[last + 1..].iter().filter(can_pass)).chain([&insts[last]]).collect()
}
