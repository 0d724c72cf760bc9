//! Turns one function's bytecode into Cranelift's IR, with a variable for each register.
//!
//! A check is lowered as a `trapnz` that stands for it, so that straight code stays one block while
//! `ranges` removes what it can. `checks` then gives each survivor its branch.

mod arrays;
mod calls;
mod checks;
mod counts;
mod flow;
mod fuel;
mod objects;
mod roots;
mod scalars;

pub use checks::Checks;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use hashbrown::HashMap;
pub use roots::Roots;
use zyn_bytecode::{FunctionId, Instr, Module, Operand, Reg, RegState, Slot, VerifiedModule};
use zyn_native::abi::{Table, Word};
use zyn_runtime::{Failure, Roles};

use crate::callees::Callees;
use crate::plan::{Facts, Mask, Plan, compact_instructions};

const MEMORY: MemFlagsData = MemFlagsData::trusted();

/// What is the same for every function of a module.
pub struct Unit<'m> {
    pub module: &'m VerifiedModule,
    pub isa: &'m dyn TargetIsa,
    pub table: Table,
    /// Whether the processor can round a float in one instruction.
    pub rounds: bool,
    pub is_metered: bool,
    pub roles: Roles,
    /// Whether the heap must see every allocation and retain, for statistics.
    pub tallies: bool,
    /// By function.
    pub runs_once: Vec<bool>,
}

/// What later stages need to know about the IR.
pub struct Lowered {
    pub checks: Checks,
    pub roots: Roots,
    /// Values that are the length of something that takes up memory.
    pub lengths: Vec<Value>,
}

/// The variables of one register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// An integer or a reference.
    Word,
    Float,
    Len,
    Data,
}

struct Lowering<'a> {
    b: FunctionBuilder<'a>,
    unit: &'a Unit<'a>,
    module: &'a Module,
    id: FunctionId,
    plan: &'a Plan<'a>,
    callees: Callees,
    variables: HashMap<(Reg, Part), Variable>,
    /// By node.
    blocks: Vec<Block>,
    /// Both by instruction.
    in_simple_loop: Vec<bool>,
    compact: Vec<bool>,
    /// By instruction, and empty unless the code is metered.
    charges: Vec<bool>,
    /// The instruction that is being lowered, and what holds before it.
    index: u32,
    facts: Facts,
    /// Whether its node leads straight to a panic.
    is_cold: bool,
    out: Lowered,
}

/// `func` has its signature and nothing else.
pub fn lower(
    unit: &Unit,
    id: FunctionId,
    func: &mut ir::Function,
    scratch: &mut FunctionBuilderContext,
) -> Lowered {
    let plan = Plan::new(unit.module, id);
    let out = Lowered { checks: Checks::default(), roots: Roots::new(func), lengths: Vec::new() };
    let mut lowering = Lowering {
        b: FunctionBuilder::new(func, scratch),
        unit,
        module: unit.module,
        id,
        plan: &plan,
        callees: Callees::default(),
        variables: HashMap::new(),
        blocks: Vec::new(),
        in_simple_loop: plan.in_simple_loops(),
        compact: compact_instructions(plan.tracker.function, unit.runs_once[id.index()]),
        charges: if unit.is_metered { fuel::charges(plan.tracker.function) } else { Vec::new() },
        index: 0,
        facts: Facts::default(),
        is_cold: false,
        out,
    };
    lowering.function();
    lowering.b.finalize(unit.isa.frontend_config());
    lowering.out
}

impl Lowering<'_> {
    /// Lowers anything but a jump.
    fn instruction(&mut self, instr: &Instr) {
        self.unit.roles.barriers(self.module, instr).into_iter().for_each(|holder| self.barrier(holder));
        match *instr {
            Instr::Move { dst, src } => self.copy(dst, src),
            Instr::Borrow { dst, src } => self.copy(dst, Operand::Reg(src)),
            Instr::Retain { dst, src } => {
                self.retain(src);
                self.copy(dst, Operand::Reg(src));
            }
            Instr::Release { src } => self.release_register(src),
            Instr::MakeUnique { dst, src } => self.make_unique(dst, src),
            Instr::Cast { dst, src, ty } => {
                self.check_type(src, ty);
                self.copy(dst, Operand::Reg(src));
            }

            Instr::Int { op, dst, a, b } => {
                let result = self.int(op, a, b);
                self.set(dst, result);
            }
            Instr::Float { op, dst, a, b } => {
                let result = self.float(op, a, b);
                self.set(dst, result);
            }
            Instr::Unary { op, dst, src } => {
                let result = self.unary(op, src);
                self.set(dst, result);
            }
            Instr::Compare { condition, dst, a, b } => {
                let holds = self.test(condition, a, b);
                let result = self.b.ins().uextend(I64, holds);
                self.set(dst, result);
            }

            Instr::Load { dst, place } => self.load(dst, place),
            Instr::Store { place, src } => self.store(place, src),
            Instr::Take { dst, place } => self.take(dst, place),
            Instr::LoadUnique { dst, place } => self.load_unique(dst, place),
            Instr::New { dst, ty, ref fields } => self.new_object(dst, ty, fields),

            Instr::NewArray { dst, ty, capacity } => self.new_array(dst, ty, capacity),
            Instr::Len { dst, array, ty } => {
                let len = self.checked_len(array, ty);
                self.set(dst, len);
            }
            Instr::CheckIndex { array, index, ty } => _ = self.checked_index(array, index, ty),
            Instr::Push { array, ty, ref slots } => self.push(array, ty, slots),
            Instr::Truncate { array, ty, len } => self.truncate(array, ty, len),

            Instr::Call { function, ref args, ref results } => self.call(function, args, results),
            Instr::CallMethod { selector, ref args, ref results } => {
                self.call_method(selector, args, results)
            }
            Instr::CallImport { import, ref args, ref results } => self.call_import(import, args, results),
            Instr::Return { ref values } => self.give_back(values),
            Instr::Panic { message } => {
                let message = self.operand(message);
                self.fail(Failure::Message, &[message]);
            }
            Instr::PanicIf { condition, a, b, message } => {
                let holds = self.test(condition, a, b);
                let message = self.operand(message);
                self.fail_if(holds, Failure::Message, &[message]);
            }
            Instr::Jump { .. } | Instr::Branch { .. } | Instr::Switch { .. } => {}
        }
    }

    /// A copy of a sequence inherits its length and data pointer.
    fn copy(&mut self, dst: Reg, src: Operand) {
        let value = self.operand(src);
        self.set(dst, value);
        if let Operand::Reg(src) = src {
            for (part, known) in [(Part::Len, self.facts.len), (Part::Data, self.facts.data)] {
                if self.is_in(known, src) {
                    let value = self.get(src, part);
                    self.define(dst, part, value);
                }
            }
        }
    }

    /// Whether the current instruction takes its slow path at once, so that it needs no branch.
    fn is_compact(&self) -> bool {
        self.compact[self.index as usize]
    }

    fn state(&self, reg: Reg) -> RegState {
        self.plan.tracker.before(self.index).get(reg)
    }

    fn is_in(&self, registers: Mask, reg: Reg) -> bool {
        registers & self.plan.tracker.mask(reg) != 0
    }

    fn variable(&mut self, reg: Reg, part: Part) -> Variable {
        let ty = if part == Part::Float { F64 } else { I64 };
        *self.variables.entry((reg, part)).or_insert_with(|| self.b.declare_var(ty))
    }

    fn get(&mut self, reg: Reg, part: Part) -> Value {
        let variable = self.variable(reg, part);
        self.b.use_var(variable)
    }

    fn define(&mut self, reg: Reg, part: Part, value: Value) {
        let variable = self.variable(reg, part);
        self.b.def_var(variable, value);
    }

    fn set(&mut self, reg: Reg, value: Value) {
        let is_float = self.b.func.dfg.value_type(value) == F64;
        self.define(reg, if is_float { Part::Float } else { Part::Word }, value);
    }

    fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) if self.state(reg) == RegState::Float => self.get(reg, Part::Float),
            Operand::Reg(reg) => self.get(reg, Part::Word),
            Operand::Int(value) => self.int_constant(value),
            Operand::Float(bits) => self.b.ins().f64const(f64::from_bits(bits)),
            Operand::Null => self.int_constant(0),
            Operand::Constant(id) => self.table_load(I64, self.unit.table.constant(id)),
        }
    }

    fn int_constant(&mut self, value: i64) -> Value {
        self.b.ins().iconst(I64, value)
    }

    fn table(&mut self) -> Value {
        self.b.ins().get_pinned_reg(I64)
    }

    fn table_load(&mut self, ty: Type, offset: i32) -> Value {
        let table = self.table();
        self.b.ins().load(ty, MEMORY, table, offset)
    }

    fn table_word(&mut self, word: Word) -> Value {
        self.table_load(I64, word.offset())
    }
}

pub fn machine_type(slot: Slot) -> Type {
    if slot == Slot::Float { F64 } else { I64 }
}
