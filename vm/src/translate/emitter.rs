//! Collects steps, and tracks what the accumulators and the place hold within a straight run of them.
//!
//! A result starts out as a *temp*, which need not be stored. It stops being one when a step reads its
//! register from the frame, or when it is still live as it leaves the accumulator or the run. A
//! reference that a register owns is never a temp, so unwinding always finds it in the frame.

use zyn_bytecode::{GlobalId, Label, Operand, Reg};
use zyn_runtime::Context;

use super::Step;
use super::liveness::Liveness;
use crate::code::{Family, Kind, Opcode, Operands, Via};

/// An operand, with its source chosen.
#[derive(Clone, Copy)]
pub struct Input {
    via: Via,
    bits: u64,
}

impl Input {
    pub const NOTHING: Input = Input { via: Via::Nothing, bits: 0 };

    pub fn frame(offset: u32) -> Input {
        Input { via: Via::Reg, bits: offset.into() }
    }

    /// Puts a register in the second slot of the cell, which leaves the first free.
    pub fn second(self) -> Input {
        Input { via: if self.via == Via::Reg { Via::Reg2 } else { self.via }, ..self }
    }

    pub fn is_immediate(self) -> bool {
        self.via == Via::Imm
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Located {
    Global(GlobalId),
    Object(Reg),
    Element(Reg, Operand),
}

/// Which accumulator a result goes to.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Word,
    Float,
}

pub fn offset(reg: Reg) -> u32 {
    reg.0 * 8
}

pub struct Emitter<'a> {
    context: &'a Context,
    liveness: Liveness,
    pub steps: Vec<Step>,
    /// The instruction being translated.
    pub origin: u32,
    /// The register whose value is in each accumulator, by `Class`.
    held: [Option<Reg>; 2],
    /// The results that may yet stop being temps, each with its step.
    undecided: Vec<(Reg, usize)>,
    pub place: Option<Located>,
}

impl<'a> Emitter<'a> {
    pub fn new(context: &'a Context, liveness: Liveness) -> Emitter<'a> {
        Emitter {
            context,
            liveness,
            steps: Vec::new(),
            origin: 0,
            held: [None; 2],
            undecided: Vec::new(),
            place: None,
        }
    }

    /// The operand from the quickest source that has it.
    pub fn input(&mut self, operand: Operand) -> Input {
        match operand {
            Operand::Reg(reg) if self.holds(Class::Word, reg) => Input { via: Via::Acc, bits: 0 },
            Operand::Reg(reg) if self.holds(Class::Float, reg) => Input { via: Via::FloatAcc, bits: 0 },
            _ => self.stored(operand),
        }
    }

    /// The operand from the frame or as an immediate.
    pub fn stored(&mut self, operand: Operand) -> Input {
        let bits = match operand {
            Operand::Reg(reg) => {
                self.store_where(|other, _| other == reg);
                return Input::frame(offset(reg));
            }
            Operand::Int(value) => value as u64,
            Operand::Float(bits) => bits,
            Operand::Null => 0,
            Operand::Constant(constant) => self.context.constant(constant).bits(),
        };
        Input { via: Via::Imm, bits }
    }

    /// What is in an accumulator comes before other registers, and those before immediates.
    pub fn rank(&self, operand: Operand) -> u8 {
        match operand {
            Operand::Reg(reg) if self.held.contains(&Some(reg)) => 0,
            Operand::Reg(_) => 1,
            _ => 2,
        }
    }

    fn holds(&self, class: Class, reg: Reg) -> bool {
        self.held[class as usize] == Some(reg)
    }

    /// Adds a step, and returns the rest of its operands to be filled in.
    pub fn emit(&mut self, kind: impl Into<Kind>, a: Input, b: Input) -> &mut Operands {
        let b = if a.via == Via::Reg { b.second() } else { b };
        let mut operands = Operands::default();
        for input in [a, b] {
            match input.via {
                Via::Reg => operands.reg = input.bits as u32,
                Via::Reg2 | Via::Imm => operands.imm = input.bits,
                Via::Nothing | Via::Acc | Via::FloatAcc => {}
            }
        }
        let opcode = Opcode { kind: kind.into(), a: a.via, b: b.via };
        let usually_leaves = matches!(
            opcode.kind.0,
            Family::Jump | Family::Switch | Family::Return | Family::ReturnNothing | Family::Panic
        );
        self.steps.push(Step {
            opcode,
            operands,
            origin: self.origin,
            is_temp: false,
            usually_leaves,
            target: None,
        });
        &mut self.last().operands
    }

    pub fn emit_one(&mut self, kind: impl Into<Kind>, a: Input) -> &mut Operands {
        self.emit(kind, a, Input::NOTHING)
    }

    pub fn emit_bare(&mut self, kind: impl Into<Kind>) -> &mut Operands {
        self.emit_one(kind, Input::NOTHING)
    }

    pub fn last(&mut self) -> &mut Step {
        self.steps.last_mut().expect("a step was emitted")
    }

    /// The last step overwrites a register, and leaves the accumulators alone.
    pub fn writes(&mut self, dst: Reg) {
        self.last().operands.dst = offset(dst);
        self.undecided.retain(|&(reg, _)| reg != dst);
        self.held = self.held.map(|held| held.filter(|&reg| reg != dst));
        self.place = self.place.filter(|&place| match place {
            Located::Global(_) => true,
            Located::Object(object) => object != dst,
            Located::Element(array, index) => array != dst && index != Operand::Reg(dst),
        });
    }

    /// The last step gives a result that must be stored.
    pub fn gives_stored(&mut self, class: Class, dst: Reg) {
        self.writes(dst);
        self.held[class as usize] = Some(dst);
    }

    /// The last step gives a scalar or a borrow.
    pub fn gives(&mut self, class: Class, dst: Reg) {
        self.gives_stored(class, dst);
        self.last().is_temp = true;
        self.undecided.push((dst, self.steps.len() - 1));
    }

    /// Control may go to a label, which knows nothing of the accumulators.
    pub fn may_reach(&mut self, label: Label) {
        self.store_where(|reg, liveness| liveness.is_live_before(label.0, reg));
    }

    pub fn forget(&mut self) {
        (self.held, self.place) = ([None; 2], None);
    }

    /// Decides on the results that are no longer in an accumulator.
    pub fn begin(&mut self, instruction: u32) {
        let held = self.held;
        self.origin = instruction;
        self.store_where(|reg, liveness| {
            !held.contains(&Some(reg)) && liveness.is_live_before(instruction, reg)
        });
        self.undecided.retain(|&(reg, _)| held.contains(&Some(reg)));
    }

    fn store_where(&mut self, is_needed: impl Fn(Reg, &Liveness) -> bool) {
        for &(reg, step) in &self.undecided {
            self.steps[step].is_temp &= !is_needed(reg, &self.liveness);
        }
    }
}
