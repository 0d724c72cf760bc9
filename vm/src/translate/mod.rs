//! Turns a verified function into threaded code, in time linear in its size.
//!
//! `lower` breaks each instruction into steps, `emitter` chooses where their operands come from, and
//! `table::select` covers the steps with handlers. Rarely run steps go after the body.

mod emitter;
mod liveness;
mod lower;
mod metering;

use std::sync::Arc;

use emitter::{Emitter, Input};
use liveness::Liveness;
use zyn_bytecode::{FunctionId, FunctionStates, Instr, Label, Reg, SiteId};

use crate::actions::Link;
use crate::code::{Cell, Code, Family, Opcode, Operands};
use crate::dispatch::address;
use crate::machine::Machine;
use crate::table::{self, HandlerId};

#[derive(Clone)]
pub struct Step {
    pub opcode: Opcode,
    operands: Operands,
    origin: u32,
    /// Its result is read from the accumulator only.
    pub is_temp: bool,
    /// The step after it seldom runs next, so fusing the two gains nothing.
    pub usually_leaves: bool,
    /// Becomes `extra`.
    target: Option<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    Label(Label),
    Step(usize),
}

/// A step that goes after the body.
enum Stub {
    Panic(Input),
    Translate(FunctionId),
}

struct Translator<'a> {
    machine: &'a Machine<'a>,
    out: Emitter<'a>,
    /// The offset of the next frame. Until a call needs them, its slots serve as scratch.
    next_frame: u32,
    /// The types of the registers, if some type has no counts.
    states: Option<&'a FunctionStates>,
    /// Each with the step that leads to it.
    stubs: Vec<(usize, Stub)>,
}

/// The steps of a function, with every target a step.
pub fn steps(machine: &Machine, function: FunctionId) -> Vec<Step> {
    let states = machine.context.heap().roles().has_traced().then(|| machine.module.states(function));
    let function = &machine.module.functions[function.index()];
    let mut is_label = vec![false; function.code.len()];
    let mut may_repeat = vec![false; function.code.len()];
    for (at, instr) in (0..).zip(&function.code) {
        instr.for_each_target(|label| {
            is_label[label.0 as usize] = true;
            may_repeat[label.0 as usize] |= label.0 <= at;
        });
    }

    let mut translator = Translator::new(machine, function.registers, Liveness::new(&function.code));
    translator.states = states;
    let mut starts = Vec::with_capacity(function.code.len());
    let mut noted_line = None;
    let meter = machine.context.terms().meter.as_ref();
    let tolls = if meter.is_some() { function.tolls() } else { Vec::new() };
    let has_toll = |at: u32| tolls.get(at as usize) == Some(&true);
    for (at, instr) in (0..).zip(&function.code) {
        if is_label[at as usize] {
            translator.out.forget();
        }
        translator.out.begin(at);
        starts.push(translator.out.steps.len());
        if has_toll(at) {
            translator.out.emit_bare(Family::Toll);
        }
        if let Some(flag) = machine.interrupt.as_ref().filter(|_| at == 0 || may_repeat[at as usize]) {
            translator.out.emit_bare(Family::Poll).extra = address(Arc::as_ptr(flag));
        }
        if let Some(word) = &machine.site {
            let line = |site: SiteId| {
                Some(machine.module.sites[site.index()])
                    .filter(|site| !site.hidden)
                    .map(|site| (site.file, site.line))
            };
            noted_line = noted_line.filter(|_| !is_label[at as usize]);
            if let Some(site) =
                function.site_at(at).filter(|&site| line(site).is_some() && line(site) != noted_line)
            {
                let cell = translator.out.emit_bare(Family::Note);
                (cell.imm, cell.extra, noted_line) = (site.0.into(), address(Arc::as_ptr(word)), line(site));
            }
            noted_line =
                noted_line.filter(|_| !matches!(instr, Instr::Call { .. } | Instr::CallMethod { .. }));
        }
        translator.lower(instr);
    }
    let mut steps = translator.finish();
    for step in &mut steps {
        if let Some(Target::Label(label)) = step.target {
            let skipped = usize::from(has_toll(label.0) && label.0 <= step.origin);
            step.target = Some(Target::Step(starts[label.0 as usize] + skipped));
        }
    }
    if let Some(meter) = meter {
        metering::charge_for_loops(&mut steps, address(meter.interrupt()));
    }
    steps
}

pub fn translate(machine: &Machine, function: FunctionId) -> Code {
    let steps = steps(machine, function);
    assemble(function, &steps, table::select(&steps))
}

/// Code that calls a function without parameters from the bottom of the stack, and then halts.
pub fn launcher(machine: &Machine, function: FunctionId) -> Code {
    let mut translator = Translator::new(machine, 0, Liveness::new(&[]));
    translator.call(function, &[], &[]);
    translator.out.emit_bare(Family::Halt);
    let steps = translator.finish();
    assemble(function, &steps, table::select(&steps))
}

/// The same for any function. Its results go to the bottom of the stack, and this gives its arguments' offset.
pub fn receiving_launcher(machine: &Machine, function: FunctionId) -> (Code, usize) {
    let count = machine.module.functions[function.index()].signature.results.len() as u32;
    let mut translator = Translator::new(machine, count, Liveness::new(&[]));
    translator.call(function, &[], &Vec::from_iter((0..count).map(Reg)));
    translator.out.emit_bare(Family::Halt);
    let (offset, steps) = (translator.next_frame as usize, translator.finish());
    (assemble(function, &steps, table::select(&steps)), offset)
}

pub fn assemble(function: FunctionId, steps: &[Step], handlers: Vec<HandlerId>) -> Code {
    let mut cells: Vec<Cell> = Vec::with_capacity(steps.len());
    let first = cells.as_mut_ptr();
    cells.extend(steps.iter().zip(handlers).map(|(step, handler)| {
        let mut operands = step.operands;
        if let Some(Target::Step(target)) = step.target {
            operands.extra = address(first.wrapping_add(target));
        }
        Cell { handler: handler.handler(), operands }
    }));
    Code { function, cells, origins: steps.iter().map(|step| step.origin).collect() }
}

impl<'a> Translator<'a> {
    fn new(machine: &'a Machine<'a>, registers: u32, liveness: Liveness) -> Translator<'a> {
        let next_frame = registers * 8 + size_of::<Link>() as u32;
        Translator {
            machine,
            out: Emitter::new(&machine.context, liveness),
            next_frame,
            states: None,
            stubs: Vec::new(),
        }
    }

    fn lead_to(&mut self, stub: Stub) {
        self.stubs.push((self.out.steps.len() - 1, stub));
    }

    fn finish(mut self) -> Vec<Step> {
        for (from, stub) in self.stubs {
            self.out.steps[from].target = Some(Target::Step(self.out.steps.len()));
            self.out.origin = self.out.steps[from].origin;
            match stub {
                Stub::Panic(message) => _ = self.out.emit_one(Family::Panic, message),
                Stub::Translate(function) => self.out.emit_bare(Family::Translate).imm = function.0.into(),
            }
        }
        self.out.steps
    }
}
