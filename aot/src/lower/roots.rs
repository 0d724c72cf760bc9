//! Copies of owned references in the frame, where the unwinder can find them.
//!
//! A register is stored once after it is written: before the next instruction that can stop, or at the
//! end of its node. By then many have been consumed, and are never stored.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, StackSlot, StackSlotData, StackSlotKind};
use hashbrown::HashMap;
use zyn_bytecode::{Instr, Operand, Passing, Reg, RegState};

use super::{Lowering, Part};

pub struct Roots {
    pub slot: StackSlot,
    /// In bytes from the start of the slot.
    pub offsets: HashMap<Reg, u32>,
    /// Registers that have been written since the last stores.
    pub(super) unstored: Vec<Reg>,
}

impl Roots {
    pub(super) fn new(func: &mut ir::Function) -> Roots {
        let slot = func.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3));
        Roots { slot, offsets: HashMap::new(), unstored: Vec::new() }
    }
}

impl Lowering<'_> {
    pub(super) fn store_roots_before(&mut self, instr: &Instr) {
        let (signature, args) = match instr {
            Instr::Call { function, args, .. } => (&self.module.functions[function.index()].signature, args),
            Instr::CallImport { import, args, .. } => (&self.module.imports[import.index()].signature, args),
            _ if needs_roots(instr) => return self.store_roots(|_| true),
            _ => return,
        };
        // These two calls cannot fail before the callee has taken what it owns.
        let given = signature.params.iter().zip(args).filter(|(param, _)| param.passing == Passing::Owned);
        let mut given: Vec<Reg> = given
            .filter_map(|(_, arg)| if let Operand::Reg(reg) = *arg { Some(reg) } else { None })
            .collect();
        given.retain(|&reg| self.state(reg).is_owned());
        given.sort_unstable();
        self.store_roots(|reg| given.binary_search(&reg).is_err());
    }

    pub(super) fn note_new_roots(&mut self, instr: &Instr) {
        // That stores the register itself in the rare case that it changes.
        if !matches!(*instr, Instr::MakeUnique { dst, src } if src == Operand::Reg(dst)) {
            instr.for_each_written(|reg| self.out.roots.unstored.push(reg));
        }
    }

    /// An immortal is stored too, because it counts as owned after it meets a path that owns something.
    pub(super) fn store_roots(&mut self, is_needed: impl Fn(Reg) -> bool) {
        let mut written = std::mem::take(&mut self.out.roots.unstored);
        written.sort_unstable();
        written.dedup();
        for reg in written {
            if matches!(self.state(reg), RegState::Owned(_) | RegState::Immortal(_)) && is_needed(reg) {
                self.store_root(reg);
            }
        }
    }

    pub(super) fn store_root(&mut self, reg: Reg) {
        let value = self.get(reg, Part::Word);
        let Roots { slot, offsets, .. } = &mut self.out.roots;
        let size = &mut self.b.func.sized_stack_slots[*slot].size;
        let offset = *offsets.entry(reg).or_insert_with(|| std::mem::replace(size, *size + 8));
        self.b.ins().stack_store(I64, value, *slot, offset as i32);
    }
}

/// Whether it can stop the program, or ends a node in more than one way.
fn needs_roots(instr: &Instr) -> bool {
    match *instr {
        Instr::Int { op, b, .. } => op.can_fault(if let Operand::Int(b) = b { Some(b) } else { None }),
        Instr::Unary { op, .. } => op.can_fault(),
        Instr::Move { .. }
        | Instr::Borrow { .. }
        | Instr::Retain { .. }
        | Instr::Release { .. }
        | Instr::Float { .. }
        | Instr::Compare { .. }
        | Instr::Jump { .. }
        | Instr::Return { .. } => false,
        _ => true,
    }
}
