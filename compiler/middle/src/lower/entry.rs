//! The program's start and end, its globals, and the functions that run destructors.
//!
//! A global that no function names is a variable of the entry function, and so lives in registers.

use zyn_bytecode::{self as code, Condition, Memory, Slot};
use zyn_types::{Definition, FunctionId, Global, GlobalId, Instance, Program, Variable};

use super::Lowered;
use super::builder::{Builder, Frame};
use super::dispatch::Method;
use super::place::Spot;
use super::scope::Duty;
use crate::Purpose;
use crate::ir::{Const, Location, Op, SetFlag, Value, Values};

/// What a test, or an entry of a session, gives if it runs to its end, which tells that from `os.exit`.
pub const FINISHED: i64 = i64::MIN;

/// The values of a shared global's flag. Only a unit that outlives stops marks loans.
const UNSET: i64 = 0;
const SET: i64 = 1;
const ON_LOAN: i64 = 2;

#[derive(Default)]
pub struct Globals {
    declared: Vec<Global>,
    spots: Vec<Option<Spot>>,
    /// Of a shared global: the flag that says whether it is set. Its slots follow that.
    flags: Vec<Option<code::GlobalId>>,
}

impl Globals {
    pub fn catch_up(&mut self, program: &dyn Program) {
        self.declared.extend(
            (self.declared.len()..program.global_count()).map(|id| program.global(GlobalId::from_index(id))),
        );
        self.spots.resize(self.declared.len(), None);
        self.flags.resize(self.declared.len(), None);
    }

    /// Forgets where the globals lie that were given slots from this one on.
    pub fn forget_from(&mut self, first: usize) {
        for (flag, spot) in self.flags.iter_mut().zip(&mut self.spots) {
            if flag.take_if(|flag| flag.index() >= first).is_some() {
                *spot = None;
            }
        }
    }
}

impl Builder<'_, '_> {
    pub fn define_entry(&mut self) -> Lowered<()> {
        self.function.is_entry = true;
        self.function.name = "<top level>".into();
        self.function.results = vec![Slot::Int];
        for module in self.cx.program.top_level() {
            if let Definition::Body(body) = &self.cx.program.function(module).definition {
                self.frame = Frame::of(&Instance { function: module, arguments: [].into() }, body.clone());
                self.own_scope(body.value)?;
            }
        }
        self.forget_place();
        let runs_main = !self.keeps_globals() || self.cx.unit.purpose == Purpose::Embed;
        let mut status = self.int(if runs_main { 0 } else { FINISHED });
        if let Some(function) = self.cx.program.main().filter(|_| runs_main)
            && let [result] = self.call_instance(&Instance { function, arguments: [].into() }, &[])?[..]
        {
            status = result;
        }
        self.leave_scopes(0)?;
        self.cx.retired.clone().into_iter().try_for_each(|global| self.drop_global(global))?;
        if self.cx.unit.cleanup.is_some() {
            self.run_destructors();
        }
        self.give(&[status]);
        Ok(())
    }

    /// Whether more code runs after the top-level code, and may use any global.
    fn keeps_globals(&self) -> bool {
        self.cx.unit.outlives_stops() || self.cx.unit.purpose == Purpose::Test
    }

    pub fn define_test(&mut self, function: FunctionId) -> Lowered<()> {
        self.function.name = self.cx.program.function(function).name.clone();
        self.function.results = vec![Slot::Int];
        self.call_instance(&Instance { function, arguments: [].into() }, &[])?;
        let finished = self.int(FINISHED);
        self.give(&[finished]);
        Ok(())
    }

    fn shared_global(&mut self, id: GlobalId) -> Lowered<(code::GlobalId, Spot)> {
        let flag = match self.cx.globals.flags[id.index()] {
            Some(flag) => flag,
            None => {
                let layout = self.cx.layout(self.cx.globals.declared[id.index()].ty)?;
                let slots = &mut self.cx.unit.globals;
                let flag = code::GlobalId(slots.len() as u32);
                slots.push(Slot::Int);
                slots.extend_from_slice(&layout.slots);
                *self.cx.globals.flags[id.index()].insert(flag)
            }
        };
        Ok((flag, Spot::Memory(Location::Global(flag).plus(1), Values::new())))
    }

    pub fn declare_global(&mut self, id: GlobalId, values: &Values) -> Lowered<()> {
        let Global { ty, is_shared, .. } = self.cx.globals.declared[id.index()];
        let spot = if is_shared || self.in_thunk || self.keeps_globals() {
            let (flag, spot) = self.shared_global(id)?;
            if !self.place_external(id, code::GlobalId(flag.0 + 1), values.len()) {
                self.store(&spot, values)?;
            }
            self.set_flag(flag, SET);
            if self.in_thunk {
                return Ok(());
            }
            self.cx.unit.set_flags.push(SetFlag { flag, calls_before: self.cx.unit.top_level_calls.len() });
            // Under `gc` the cleanup drops it, after the destructors that run at the end.
            if !self.keeps_globals() && self.cx.unit.memory != Memory::Gc && self.cx.is_drop_observed(ty)? {
                self.scopes[0].push(Duty::DropGlobal(id));
            }
            spot
        } else {
            let spot = self.new_variable(values, ty)?;
            if !self.only_borrows(Variable::Global(id)) {
                self.drop_with_scope(0, spot.clone(), ty)?;
            }
            spot
        };
        self.cx.globals.spots[id.index()] = Some(spot);
        Ok(())
    }

    fn set_flag(&mut self, flag: code::GlobalId, to: i64) {
        let to = self.int(to);
        self.effect(Op::Store(Location::Global(flag)), &[to]);
    }

    /// Notes while a global is incomplete because a call has part of it.
    pub fn mark_global_loan(&mut self, id: GlobalId, is_lent: bool) -> Lowered<()> {
        let layout = self.cx.layout(self.cx.globals.declared[id.index()].ty)?;
        if layout.slots.iter().any(|slot| slot.is_ref()) {
            let (flag, _) = self.shared_global(id)?;
            self.set_flag(flag, if is_lent { ON_LOAN } else { SET });
            let globals = flag..code::GlobalId(flag.0 + 1 + layout.slots.len() as u32);
            self.cx.unit.lent_later.extend((!self.function.is_entry).then(|| globals.clone()));
            self.cx.unit.lent_globals.push(globals);
        }
        Ok(())
    }

    /// Makes each global that a stopped call left incomplete one that is not set.
    pub fn unset_lent_globals(&mut self) -> Lowered<()> {
        let mut flags: Vec<_> = self.cx.unit.lent_later.iter().map(|globals| globals.start).collect();
        flags.sort_unstable();
        flags.dedup();
        for flag in flags {
            let (state, on_loan) =
                (self.value(Op::Load(Location::Global(flag)), &[], Slot::Int), self.int(ON_LOAN));
            let next = self.new_block();
            self.require(Condition::IntEq, state, on_loan, next)?;
            self.set_flag(flag, UNSET);
            self.jump(next, &[]);
            self.enter(next)?;
        }
        Ok(())
    }

    /// Where a global that is already set lies, if this is the entry.
    pub fn private_global(&self, id: GlobalId) -> Option<Spot> {
        self.cx.globals.spots[id.index()].clone().filter(|_| self.function.is_entry)
    }

    pub fn global_spot(&mut self, id: GlobalId) -> Lowered<Spot> {
        if let Some(spot) = self.private_global(id) {
            return Ok(spot);
        }
        let (flag, spot) = self.shared_global(id)?;
        let (is_set, zero) = (self.value(Op::Load(Location::Global(flag)), &[], Slot::Int), self.int(0));
        let Global { name, ty, is_mut, .. } = self.cx.globals.declared[id.index()].clone();
        let after_drop = if self.cx.is_drop_observed(ty)? { ", or after it was dropped" } else { "" };
        let can_be_lost = is_mut && self.cx.unit.purpose == Purpose::Embed;
        let after_stop = if can_be_lost { ", or after a call that was changing it was stopped" } else { "" };
        let message = format!("the global `{name}` is used before it is set{after_drop}{after_stop}");
        self.panic_if(Condition::IntEq, is_set, zero, &message);
        Ok(spot)
    }

    pub fn drop_global(&mut self, id: GlobalId) -> Lowered<()> {
        // The destructors of an abandoned cycle may need the global.
        if self.cx.program.has_destructors() {
            self.call_generic_library("doom_cycles", &[], &[])?;
            self.run_destructors();
        }
        let (flag, spot) = self.shared_global(id)?;
        self.set_flag(flag, UNSET);
        let ty = self.cx.globals.declared[id.index()].ty;
        let values = self.fetch(&spot, ty, |_, location| Op::Take(location))?;
        self.hold(&Spot::Values(values), ty)?;
        self.run_destructors_of(ty)
    }

    pub fn define_cleanup(&mut self) -> Lowered<()> {
        self.function.name = "<cleanup>".into();
        self.run_destructors();
        let count = if self.cx.unit.is_open { 0 } else { self.cx.globals.declared.len() };
        for index in (0..count).rev() {
            let Global { ty, is_shared, .. } = self.cx.globals.declared[index];
            if (is_shared || self.keeps_globals()) && self.cx.is_drop_observed(ty)? {
                self.drop_global(GlobalId::from_index(index))?;
            }
        }
        self.give(&[]);
        Ok(())
    }

    /// Runs the destructors that have become due, and those that this makes due, but not those that
    /// an outer call of itself has yet to come to.
    pub fn define_run_destructors(&mut self) -> Lowered<()> {
        self.function.name = "<destructors>".into();
        let mark = self.call_library("doomed_mark", &[])?;
        let (next, done) = (self.new_block(), self.new_block());
        self.jump(next, &[]);
        self.enter(next)?;
        let doomed = self.next_doomed(mark)?;
        let null = self.function.constant(Const::Null);
        self.require(Condition::RefNe, doomed, null, done)?;
        self.call_method(Method::Drop, &[doomed])?;
        self.jump(next, &[]);
        self.enter(done)?;
        self.give(&[]);
        Ok(())
    }

    fn next_doomed(&mut self, mark: Value) -> Lowered<Value> {
        let any_object = self.cx.any_object();
        let doomed = self.call_generic_library("doomed_next", &[any_object], &[mark])?[0];
        self.function.values[doomed.index()].never_null = false;
        Ok(doomed)
    }
}
