//! Expressions that are evaluated while compiling.
//!
//! Each gets a *thunk*: a function without parameters that computes it once, from the thunks of the `let`s
//! that it reads. Where the expression stands there is only an `Op::Constant`, which `comptime` replaces.

use std::rc::Rc;

use smallvec::smallvec;
use zyn_bytecode::{self as code, ObjectKind, Slot};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{Definition, Input, Instance, Ty};

use super::builder::{Builder, Frame};
use super::place::Spot;
use super::{Lowered, Wanted, unless_diverged};
use crate::ir::{ConstantSite, Location, Op, Values};

/// Beyond this many, a program's calls are no longer tried.
const MOST_OPTIONAL: usize = 256;

impl Builder<'_, '_> {
    pub fn comptime(&mut self, value: ExprId, is_required: bool, ty: Ty) -> Lowered<Values> {
        let Some(instance) = self.frame.instance() else { return self.expr(value) };
        if !is_required
            && (!self.cx.folds || self.in_thunk || self.cx.unit.constant_sites.len() >= MOST_OPTIONAL)
        {
            return self.expr(value);
        }
        let mut slots = self.cx.layout(ty)?.slots.clone();
        let span = self.frame.body.exprs[value.index()].span;
        let site = self.cx.unit.constant_sites.len() as u32;
        let thunk = self.cx.want(Wanted::Thunk(instance, value));
        let record = self.cx.new_object_type("constant".into(), ObjectKind::Record, slots.clone());
        self.cx.unit.constant_sites.push(ConstantSite { thunk, record, span, is_required });
        if is_required {
            return Ok(self.emit(Op::Constant(site), &[], &slots));
        }
        let (known, unknown, join) = (self.new_block(), self.new_block(), self.new_join(&slots));
        slots.insert(0, Slot::Int);
        let folded = self.emit(Op::Constant(site), &[], &slots);
        self.branch_on(folded[0], known, unknown);
        self.enter(known)?;
        self.jump(join, &folded[1..]);
        let computed = self.enter(unknown).and_then(|_| self.own_scope(value));
        self.arrive(join, computed)?;
        self.enter(join)
    }

    fn enter_body_of(&mut self, instance: &Instance) -> Lowered<()> {
        let function = self.cx.program.function(instance.function);
        let Definition::Body(body) = &function.definition else {
            return self.cx.internal_error("a constant outside a body");
        };
        self.function.name = function.name.clone();
        self.frame = Frame::of(instance, body.clone());
        self.in_thunk = true;
        Ok(())
    }

    pub fn define_thunk(&mut self, instance: &Instance, value: ExprId) -> Lowered<()> {
        self.enter_body_of(instance)?;
        let ty = self.type_of(value);
        self.function.results = self.cx.layout(ty)?.slots.clone();
        let is_done = Location::Global(code::GlobalId(self.cx.unit.globals.len() as u32));
        self.cx.unit.globals.push(Slot::Int);
        self.cx.unit.globals.extend_from_slice(&self.function.results);
        let memory = Spot::Memory(is_done.plus(1), smallvec![]);

        let (done, compute) = (self.new_block(), self.new_block());
        let flag = self.value(Op::Load(is_done), &[], Slot::Int);
        self.branch_on(flag, done, compute);
        self.enter(compute)?;
        let computed = self.scoped(|this| {
            for input in this.cx.program.inputs(instance.function, value) {
                this.bind_input(instance, input)?;
            }
            this.expr(value)
        });
        if let Some(values) = unless_diverged(computed)? {
            self.store(&memory, &values)?;
            let one = self.int(1);
            self.effect(Op::Store(is_done), &[one]);
            self.jump(done, &[]);
        }
        self.enter(done)?;
        let values = self.load(&memory, ty)?;
        self.give(&values);
        Ok(())
    }

    fn bind_input(&mut self, instance: &Instance, input: Input) -> Lowered<()> {
        if input.is_global {
            let setter = self.cx.want(Wanted::SetGlobals(input));
            self.effect(Op::Call(setter), &[]);
            return Ok(());
        }
        self.bind_let(instance, input)
    }

    fn bind_let(&mut self, instance: &Instance, Input { pattern, mut value, .. }: Input) -> Lowered<()> {
        while let ExprKind::Comptime { value: inner, .. } = self.frame.body.exprs[value.index()].kind {
            value = inner;
        }
        let ty = self.type_of(value);
        let (thunk, layout) = (self.cx.want(Wanted::Thunk(instance.clone(), value)), self.cx.layout(ty)?);
        let values = self.emit(Op::Call(thunk), &[], &layout.slots);
        self.bind_pattern(pattern, &values, self.scopes.len() - 1)
    }

    pub fn define_set_globals(&mut self, input: Input) -> Lowered<()> {
        let instance = Instance { function: input.function, arguments: Rc::default() };
        self.enter_body_of(&instance)?;
        self.bind_let(&instance, input)?;
        self.give(&[]);
        Ok(())
    }
}
