//! What is known about the references in registers, and how each instruction changes that.

use std::ops::BitAnd;

use zyn_bytecode::{
    Condition, Function, FunctionStates, Instr, Module, Operand, Passing, Place, RefType, Reg, RegState,
    Registers, Signature, Slot, TypeId,
};

/// A set of the registers that a [`Tracker`] follows.
pub type Mask = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    pub non_null: Mask,
    /// Making these unique would change nothing.
    pub unique: Mask,
    /// Sequences whose length is in a variable. That of null is zero.
    pub len: Mask,
    /// Sequences whose data pointer is in a variable.
    pub data: Mask,
}

impl Facts {
    fn masks(&mut self) -> [&mut Mask; 4] {
        [&mut self.non_null, &mut self.unique, &mut self.len, &mut self.data]
    }

    fn forget(&mut self, registers: Mask) {
        self.masks().into_iter().for_each(|mask| *mask &= !registers);
    }

    fn copy(&mut self, from: Mask, to: Mask) {
        for mask in self.masks() {
            *mask = if *mask & from != 0 { *mask | to } else { *mask & !to };
        }
    }
}

impl BitAnd for Facts {
    type Output = Facts;

    fn bitand(self, other: Facts) -> Facts {
        Facts {
            non_null: self.non_null & other.non_null,
            unique: self.unique & other.unique,
            len: self.len & other.len,
            data: self.data & other.data,
        }
    }
}

/// Follows as many registers as a mask has bits, which keeps the analysis linear. Nothing is ever known
/// about the others.
pub struct Tracker<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    pub states: &'m FunctionStates,
    /// By bit.
    followed: Vec<Reg>,
    /// By register.
    masks: Vec<Mask>,
}

impl<'m> Tracker<'m> {
    /// `weights` says how much there is to gain from each register.
    pub fn new(
        module: &'m Module,
        function: &'m Function,
        states: &'m FunctionStates,
        weights: &[u64],
    ) -> Self {
        let weight = |reg: &Reg| weights[reg.0 as usize];
        let mut followed: Vec<Reg> = (0..function.registers).map(Reg).filter(|reg| weight(reg) > 0).collect();
        followed.sort_by_key(|reg| std::cmp::Reverse(weight(reg)));
        followed.truncate(Mask::BITS as usize);
        let mut masks = vec![0; weights.len()];
        for (bit, reg) in followed.iter().enumerate() {
            masks[reg.0 as usize] = 1 << bit;
        }
        Tracker { module, function, states, followed, masks }
    }

    pub fn mask(&self, reg: Reg) -> Mask {
        self.masks[reg.0 as usize]
    }

    pub fn registers(&self, mut mask: Mask) -> impl Iterator<Item = Reg> + use<'_, 'm> {
        std::iter::from_fn(move || {
            let reg = self.followed.get(mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(*reg)
        })
    }

    pub fn before(&self, index: u32) -> Registers<'m> {
        self.states.before(index).expect("the instruction can be reached")
    }

    fn select(&self, mask: Mask, keep: impl Fn(Reg) -> bool) -> Mask {
        self.registers(mask).filter(|&reg| keep(reg)).fold(0, |kept, reg| kept | self.mask(reg))
    }

    /// Turns the facts before an instruction into those after it.
    pub fn step(&self, facts: &mut Facts, index: u32) {
        let instr = &self.function.code[index as usize];
        let registers = self.before(index);
        if let Some(object) = accessed(instr) {
            let mask = self.mask(object.reg);
            facts.non_null |= mask;
            facts.len |= if object.reads_len { mask } else { 0 };
            facts.data |= if object.reads_data { mask } else { 0 };
        }
        match *instr {
            Instr::Move { dst, src } | Instr::MakeUnique { dst, src } => {
                let dst = self.mask(dst);
                facts.copy(if let Operand::Reg(src) = src { self.mask(src) } else { 0 }, dst);
                facts.non_null |= if matches!(src, Operand::Constant(_)) { dst } else { 0 };
                facts.unique |= if matches!(instr, Instr::MakeUnique { .. }) { dst } else { 0 };
                return;
            }
            Instr::Borrow { dst, src } | Instr::Retain { dst, src } | Instr::Cast { dst, src, .. } => {
                if matches!(instr, Instr::Retain { .. }) {
                    self.share(facts, registers, src);
                }
                facts.copy(self.mask(src), self.mask(dst));
                facts.unique &= !self.mask(dst);
                return;
            }
            Instr::Push { array, ty, .. } | Instr::Truncate { array, ty, .. } => {
                let may_be_it = |other| other != array && self.may_alias(facts, registers, array, other, ty);
                let stale = self.select(facts.len | facts.data, may_be_it);
                facts.len &= !stale;
                facts.data &= !stale;
            }
            Instr::Call { ref args, .. } | Instr::CallMethod { ref args, .. } => {
                args.iter().filter_map(register).for_each(|arg| self.share(facts, registers, arg));
                (facts.len, facts.data) = (0, 0);
            }
            Instr::CallImport { import, ref args, .. } => {
                let signature = &self.module.imports[import.index()].signature;
                for (param, arg) in signature.params.iter().zip(args) {
                    let stays = param.passing == Passing::Mutated && !self.can_hold(signature, param.slot);
                    if let Some(arg) = register(arg).filter(|_| !stays) {
                        self.share(facts, registers, arg);
                    }
                }
                (facts.len, facts.data) = (0, 0);
            }
            _ => {}
        }
        instr.for_each_written(|dst| facts.forget(self.mask(dst)));
        if let Instr::New { dst, .. } | Instr::NewArray { dst, .. } = *instr {
            facts.non_null |= self.mask(dst);
            facts.unique |= self.mask(dst);
            facts.len |= if matches!(instr, Instr::NewArray { .. }) { self.mask(dst) } else { 0 };
        }
    }

    /// Adds what is learnt by going from an instruction to the successor at this position.
    pub fn along(&self, mut facts: Facts, index: u32, position: usize) -> Facts {
        if let Instr::Branch { condition, a, b, .. } = self.function.code[index as usize]
            && let (Operand::Reg(reg), Operand::Null) | (Operand::Null, Operand::Reg(reg)) = (a, b)
            && (condition == Condition::RefNe) == (position == 0)
        {
            facts.non_null |= self.mask(reg);
        }
        facts
    }

    /// The object in a register may get another holder. If it is unique, then only its owner and direct
    /// borrows from that can name it.
    fn share(&self, facts: &mut Facts, registers: Registers, reg: Reg) {
        facts.unique &= !self.mask(reg);
        let state = registers.get(reg);
        if let Some(owner) = lender(state)
            && !differ(state, registers.get(owner))
        {
            facts.unique &= !self.mask(owner);
        }
    }

    /// Whether an import has anywhere to leave a reference to the collection that it changes.
    fn can_hold(&self, signature: &Signature, collection: Slot) -> bool {
        let Slot::Ref(ty) = collection else { return true };
        let mut slots = signature.results.iter().chain(&self.module.types[ty.index()].slots);
        slots.any(|&slot| slot.is_ref() && slot != Slot::STR)
    }

    fn may_alias(&self, facts: &Facts, registers: Registers, array: Reg, other: Reg, ty: TypeId) -> bool {
        let hides = |owner: Reg, from: Reg| {
            facts.unique & self.mask(owner) != 0
                && registers.get(owner).is_owned()
                && lender(registers.get(from)) != Some(owner)
        };
        !(differ(registers.get(other), RegState::Owned(RefType::Exact(ty)))
            || hides(array, other)
            || hides(other, array))
    }
}

fn register(operand: &Operand) -> Option<Reg> {
    if let Operand::Reg(reg) = *operand { Some(reg) } else { None }
}

fn lender(state: RegState) -> Option<Reg> {
    if let RegState::Borrowed(_, loan) = state { loan.owner } else { None }
}

/// Whether the types alone show that two registers hold different objects.
fn differ(a: RegState, b: RegState) -> bool {
    matches!((a.ref_type(), b.ref_type()), (Some(RefType::Exact(a)), Some(RefType::Exact(b))) if a != b)
}

/// The object that an instruction reaches into, and so finds not to be null.
pub struct Access {
    pub reg: Reg,
    pub reads_len: bool,
    pub reads_data: bool,
}

pub fn accessed(instr: &Instr) -> Option<Access> {
    let (reg, reads_len, reads_data) = match *instr {
        Instr::Load { place, .. }
        | Instr::Store { place, .. }
        | Instr::Take { place, .. }
        | Instr::LoadUnique { place, .. } => match place {
            Place::Global(_) => return None,
            Place::Field { object, .. } => (object, false, false),
            Place::Element { array, .. } => (array, true, true),
        },
        Instr::Len { array, .. } | Instr::CheckIndex { array, .. } | Instr::Truncate { array, .. } => {
            (array, true, false)
        }
        Instr::Push { array, .. } => (array, true, true),
        Instr::CallMethod { ref args, .. } => (register(&args[0])?, false, false),
        _ => return None,
    };
    Some(Access { reg, reads_len, reads_data })
}
