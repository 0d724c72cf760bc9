//! Values, variables and arithmetic.
//!
//! Every register for a reference starts as null and always owns what it holds. It lets go when it is
//! written again or the function returns, so no borrow is ever live and counts cannot be wrong.

use super::control::Target;
use super::{ModuleBuilder, append};
use crate::{Condition, FloatOp, FunctionId, Instr, IntOp, Operand, Reg, Site, SiteId, Slot, UnaryOp};

/// A constant, or the latest result of one instruction. `i64`, `f64` and `bool` convert to it.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub(super) operand: Operand,
    pub(super) slot: Slot,
}

impl Value {
    pub fn null(slot: Slot) -> Value {
        Value { operand: Operand::Null, slot }
    }

    pub fn slot(self) -> Slot {
        self.slot
    }
}

impl From<i64> for Value {
    fn from(int: i64) -> Value {
        Value { operand: Operand::Int(int), slot: Slot::Int }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        i64::from(truth).into()
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Value {
        Value { operand: Operand::Float(float.to_bits()), slot: Slot::Float }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Variable(pub(super) Reg, pub(super) Slot);

/// Appends to one function.
#[must_use = "the function has no code until `finish` is called"]
pub struct FunctionBuilder<'m> {
    pub(super) builder: &'m mut ModuleBuilder,
    pub(super) function: FunctionId,
    /// Its labels are the numbers of targets until the end.
    pub(super) code: Vec<(Instr, Option<SiteId>)>,
    pub(super) targets: Vec<Option<u32>>,
    pub(super) owners: Vec<Reg>,
    pub(super) registers: u32,
    pub(super) results: Vec<Variable>,
    site: Option<SiteId>,
}

impl<'m> FunctionBuilder<'m> {
    pub(super) fn new(builder: &'m mut ModuleBuilder, function: FunctionId) -> FunctionBuilder<'m> {
        let signature = builder.module.functions[function.index()].signature.clone();
        let (code, owners, results) = Default::default();
        let (registers, targets) = (signature.params.len() as u32, vec![None; Target::EXIT.0 as usize + 1]);
        let mut this =
            FunctionBuilder { builder, function, code, targets, owners, registers, results, site: None };
        this.results = signature.results.iter().map(|&slot| Variable(this.register(slot), slot)).collect();
        this
    }

    /// For adding strings, imports and the like on the way.
    pub fn module(&mut self) -> &mut ModuleBuilder {
        self.builder
    }

    /// The place that a trace shows for what is appended next.
    pub fn at(&mut self, file: &str, line: u32, column: u32) {
        let name = self.builder.module.functions[self.function.index()].name.clone();
        let (function, file) = (self.builder.text(&name), self.builder.text(file));
        let site = Site { function, file, line, column, hidden: false, caller: None };
        self.site = Some(SiteId(append(&mut self.builder.module.sites, site)));
    }

    pub fn params(&self) -> Vec<Value> {
        let params = &self.builder.module.functions[self.function.index()].signature.params;
        (0..)
            .zip(params)
            .map(|(at, param)| Value { operand: Operand::Reg(Reg(at)), slot: param.slot })
            .collect()
    }

    pub fn variable(&mut self, initial: impl Into<Value>) -> Variable {
        let initial = initial.into();
        let variable = Variable(self.register(initial.slot), initial.slot);
        self.set(variable, initial);
        variable
    }

    pub fn get(&mut self, Variable(src, slot): Variable) -> Value {
        let copy = Variable(self.register(slot), slot);
        self.set(copy, Value { operand: Operand::Reg(src), slot });
        Value { operand: Operand::Reg(copy.0), slot }
    }

    pub fn set(&mut self, Variable(dst, slot): Variable, value: impl Into<Value>) {
        let src = self.given(value.into());
        if slot.is_ref() {
            self.emit(Instr::Release { src: dst });
        }
        self.emit(Instr::Move { dst, src });
    }

    pub fn int(&mut self, op: IntOp, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compute(Slot::Int, |dst| Instr::Int { op, dst, a: a.into().operand, b: b.into().operand })
    }

    pub fn float(&mut self, op: FloatOp, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compute(Slot::Float, |dst| Instr::Float { op, dst, a: a.into().operand, b: b.into().operand })
    }

    pub fn unary(&mut self, op: UnaryOp, value: impl Into<Value>) -> Value {
        let slot = if op.gives_float() { Slot::Float } else { Slot::Int };
        self.compute(slot, |dst| Instr::Unary { op, dst, src: value.into().operand })
    }

    /// Gives 1 or 0.
    pub fn compare(&mut self, condition: Condition, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compute(Slot::Int, |dst| Instr::Compare {
            condition,
            dst,
            a: a.into().operand,
            b: b.into().operand,
        })
    }

    pub(super) fn emit(&mut self, instr: Instr) {
        self.code.push((instr, self.site));
    }

    /// One that the function does not release.
    pub(super) fn scratch(&mut self) -> Reg {
        self.registers += 1;
        Reg(self.registers - 1)
    }

    fn register(&mut self, slot: Slot) -> Reg {
        let reg = self.scratch();
        self.owners.extend(slot.is_ref().then_some(reg));
        reg
    }

    /// A new register that is ready to be written, in a loop too.
    pub(super) fn destination(&mut self, slot: Slot) -> Reg {
        let reg = self.register(slot);
        if slot.is_ref() {
            self.emit(Instr::Release { src: reg });
        }
        reg
    }

    pub(super) fn compute(&mut self, slot: Slot, instr: impl FnOnce(Reg) -> Instr) -> Value {
        let dst = self.destination(slot);
        self.emit(instr(dst));
        Value { operand: Operand::Reg(dst), slot }
    }

    /// An operand that the next instruction may consume.
    pub(super) fn given(&mut self, value: Value) -> Operand {
        let (Operand::Reg(src), true) = (value.operand, value.slot.is_ref()) else { return value.operand };
        let dst = self.scratch();
        self.emit(Instr::Retain { dst, src });
        Operand::Reg(dst)
    }

    pub(super) fn in_register(&mut self, value: Value) -> Reg {
        if let Operand::Reg(reg) = value.operand {
            return reg;
        }
        let dst = self.scratch();
        self.emit(Instr::Move { dst, src: value.operand });
        dst
    }
}
