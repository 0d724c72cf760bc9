//! The verifier, which justifies the engines' unchecked accesses.
//!
//! `tables` checks what a module declares. `flow` then runs each function over abstract register
//! states (`state`) until they settle, with `step` as the rule of each instruction and `store` as
//! their storage. The states are thrown away, and found again for the few functions that an engine
//! asks about. `docs/bytecode.md` says what this proves.

mod addition;
mod blocks;
mod error;
mod flow;
mod placement;
mod state;
mod step;
mod store;
mod tables;

use std::ops::Deref;
use std::sync::OnceLock;

pub use addition::{Addition, Extent};
pub use error::{Item, Reason, VerifyError};
use flow::Flow;
pub use state::{Loan, RefType, RegState};
use store::{Root, Store};
use tables::Tables;

use crate::{FunctionId, Instr, Module, Operand, Passing, Reg};

/// Registers in one function.
pub const MAX_REGISTERS: u32 = 1 << 20;

/// Slots in one object or element, and results of one function.
pub const MAX_SLOTS: usize = 1 << 20;

/// A [`VerifyError`] before it has the module.
struct Refusal {
    item: Item,
    instruction: Option<u32>,
    reason: Reason,
}

/// Checks that running the module cannot break memory safety.
///
/// Instructions that no path reaches are not checked but replaced by `panic null`, so an engine may
/// translate every instruction that it finds.
pub fn verify(mut module: Module) -> Result<VerifiedModule, VerifyError> {
    match check(&mut module) {
        Ok(tables) => {
            let states = module.functions.iter().map(|_| OnceLock::new()).collect();
            Ok(VerifiedModule { module, tables, states })
        }
        Err(Refusal { item, instruction, reason }) => {
            Err(VerifyError { item, instruction, reason, module: Box::new(module) })
        }
    }
}

fn check(module: &mut Module) -> Result<Tables, Refusal> {
    let mut tables = Tables::default();
    tables.check(module, Extent::default(), &[])?;
    check_functions(module, &tables, 0).map(|()| tables)
}

fn check_functions(module: &mut Module, tables: &Tables, first: usize) -> Result<(), Refusal> {
    let mut flow = Flow::default();
    for index in first..module.functions.len() {
        flow.solve(module, tables, FunctionId(index as u32))?;
        let mut has_changed = false;
        for range in flow.unreachable() {
            module.functions[index].code[range].fill(Instr::Panic { message: Operand::Null });
            has_changed = true;
        }
        // Without those jumps the blocks differ, and so may the work. `states` relies on this very run.
        if has_changed {
            flow.solve(module, tables, FunctionId(index as u32))?;
        }
    }
    Ok(())
}

/// A module that passed [`verify`], and that can only be added to.
///
/// Its methods panic if they are given a function or an instruction that it does not have.
pub struct VerifiedModule {
    module: Module,
    tables: Tables,
    states: Vec<OnceLock<Box<FunctionStates>>>,
}

impl VerifiedModule {
    /// The state of every register at every instruction. It is computed on first use and then kept.
    pub fn states(&self, function: FunctionId) -> &FunctionStates {
        self.states[function.index()].get_or_init(|| {
            Box::new(Flow::states(&self.module, &self.tables, function).expect("the function was verified"))
        })
    }

    /// The registers that own a reference just before an instruction, in rising order. A frame
    /// releases these if the instruction itself panics, which it must do before it consumes anything.
    /// That includes a call that never starts (no such method, no room on the stack).
    ///
    /// Any of them may hold null or a constant.
    pub fn owned_at(&self, function: FunctionId, instruction: u32) -> Vec<Reg> {
        self.states(function).before(instruction).map_or_else(Vec::new, Registers::owned)
    }

    /// The registers that a frame still owns while the call at `instruction` is in progress, and so
    /// releases if the callee panics: those of [`owned_at`](Self::owned_at), without the arguments
    /// passed as [`Passing::Owned`]. Those are the callee's to release, be it a function or an import,
    /// and no result has been written yet. For any other instruction this equals `owned_at`.
    pub fn owned_during_call(&self, function: FunctionId, instruction: u32) -> Vec<Reg> {
        let mut owned = self.owned_at(function, instruction);
        let (signature, args) = match &self.functions[function.index()].code[instruction as usize] {
            Instr::Call { function, args, .. } => (&self.functions[function.index()].signature, &args[..]),
            Instr::CallImport { import, args, .. } => (&self.imports[import.index()].signature, &args[..]),
            Instr::CallMethod { selector, args, .. } => {
                (&self.selectors[selector.index()].signature, &args[1..])
            }
            _ => return owned,
        };
        let mut given: Vec<Reg> = (signature.params.iter().zip(args))
            .filter_map(|(param, arg)| match (param.passing, arg) {
                (Passing::Owned, Operand::Reg(reg)) => Some(*reg),
                _ => None,
            })
            .collect();
        given.sort_unstable();
        owned.retain(|reg| given.binary_search(reg).is_err());
        owned
    }

    pub fn into_module(self) -> Module {
        self.module
    }
}

impl Clone for VerifiedModule {
    fn clone(&self) -> VerifiedModule {
        let states = self.states.iter().map(|_| OnceLock::new()).collect();
        VerifiedModule { module: self.module.clone(), tables: self.tables.clone(), states }
    }
}

impl Deref for VerifiedModule {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl std::fmt::Debug for VerifiedModule {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.module.fmt(f)
    }
}

/// The registers of one function, at each of its instructions.
pub struct FunctionStates {
    store: Store,
    before: Vec<Option<Root>>,
}

impl FunctionStates {
    /// The registers just before an instruction, or `None` if no path reaches it.
    pub fn before(&self, instruction: u32) -> Option<Registers<'_>> {
        self.before[instruction as usize].map(|root| Registers { store: &self.store, root })
    }

    /// Each instruction that can be reached, in order, with the registers just before it.
    pub fn walk(&self) -> impl Iterator<Item = (u32, Registers<'_>)> {
        (0..self.before.len() as u32).filter_map(|index| Some((index, self.before(index)?)))
    }
}

/// The registers of a function at one point.
#[derive(Clone, Copy)]
pub struct Registers<'s> {
    store: &'s Store,
    root: Root,
}

impl Registers<'_> {
    pub fn get(self, reg: Reg) -> RegState {
        self.store.get(self.root, reg).unwrap_or(RegState::Unset)
    }

    /// Those that own a reference, in rising order.
    pub fn owned(self) -> Vec<Reg> {
        self.store.owned(self.root)
    }
}
