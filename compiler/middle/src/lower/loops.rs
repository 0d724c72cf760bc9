//! Loops. A counted loop tests once before it starts and then at its bottom, so that its first block
//! is certain to run and the optimiser may hoist from it.

use std::rc::Rc;

use zyn_bytecode::{Condition, IntOp, Slot};
use zyn_source::Span;
use zyn_types::tree::{ExprId, Iteration, LoopId, PatternId, PatternKind};
use zyn_types::{Ty, TyKind};

use super::builder::Builder;
use super::place::{Access, Path, Step};
use super::scope::{Binding, Duty};
use super::{Lowered, Stop, unless_diverged};
use crate::Purpose;
use crate::ir::{BlockId, Op, Value, Values};

#[derive(Clone, Copy)]
pub struct LoopTargets {
    id: LoopId,
    next_turn: BlockId,
    exit: BlockId,
    scope_depth: usize,
}

/// The parts of a `for` that do not depend on what it runs over.
#[derive(Clone, Copy)]
struct ForLoop {
    id: LoopId,
    pattern: PatternId,
    body: ExprId,
    exit: BlockId,
}

impl Builder<'_, '_> {
    pub fn repeat(&mut self, ty: Ty, id: LoopId, condition: Option<ExprId>, body: ExprId) -> Lowered<Values> {
        let (header, exit) = (self.new_block(), self.join_for(ty)?);
        self.jump(header, &[]);
        self.enter(header)?;
        self.hold_everything()?;
        let turn = self.new_block();
        match condition {
            Some(condition) => {
                // A `break` in the condition belongs to this loop too.
                self.frame.loops.push(LoopTargets {
                    id,
                    next_turn: header,
                    exit,
                    scope_depth: self.scopes.len(),
                });
                self.condition(condition, turn, exit)?;
                self.frame.loops.pop();
            }
            None => self.jump(turn, &[]),
        }
        if self.enter(turn).is_ok() && unless_diverged(self.turn(id, exit, body, |_| Ok(())))?.is_some() {
            self.jump(header, &[]);
        }
        self.enter(exit)
    }

    /// Lowers one turn, and goes on where `continue` lands.
    fn turn(
        &mut self,
        id: LoopId,
        exit: BlockId,
        body: ExprId,
        bind: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let next_turn = self.new_block();
        self.frame.loops.push(LoopTargets { id, next_turn, exit, scope_depth: self.scopes.len() });
        let outcome = self.scoped(|this| bind(this).and_then(|()| this.own_scope(body)));
        self.frame.loops.pop();
        self.arrive(next_turn, outcome)?;
        self.enter(next_turn).map(drop)
    }

    fn turn_with(&mut self, each: ForLoop, item: &[Value]) -> Lowered<()> {
        self.turn(each.id, each.exit, each.body, |this| {
            this.bind_pattern(each.pattern, item, this.scopes.len() - 1)
        })
    }

    fn targets(&self, id: LoopId) -> Lowered<LoopTargets> {
        match self.frame.loops.iter().rfind(|targets| targets.id == id) {
            Some(targets) => Ok(*targets),
            None => self.cx.internal_error("a jump out of a loop that is not there"),
        }
    }

    pub fn leave_loop<T>(&mut self, id: LoopId, value: Option<ExprId>) -> Lowered<T> {
        let targets = self.targets(id)?;
        let values = value.map_or(Ok(Values::new()), |value| self.expr(value))?;
        self.leave_scopes(targets.scope_depth)?;
        self.arrive(targets.exit, Ok(values))?;
        Err(Stop::Diverged)
    }

    pub fn continue_loop<T>(&mut self, id: LoopId) -> Lowered<T> {
        let targets = self.targets(id)?;
        self.leave_scopes(targets.scope_depth)?;
        self.jump(targets.next_turn, &[]);
        Err(Stop::Diverged)
    }

    pub fn for_each(
        &mut self,
        id: LoopId,
        pattern: PatternId,
        source: &Iteration,
        body: ExprId,
        span: Span,
    ) -> Lowered<Values> {
        let each = ForLoop { id, pattern, body, exit: self.new_block() };
        // The head's temporaries outlast the loop, so they are dropped after its exit.
        self.scoped(|this| {
            unless_diverged(match *source {
                Iteration::Range { start, end, step, inclusive } => {
                    this.over_range(each, start, end, step, inclusive, span)
                }
                Iteration::Array(array) => this.over_array(each, array),
                Iteration::ArrayInPlace(place) => this.over_array_in_place(each, place, span),
                Iteration::Cursor(cursor) => this.over_cursor(each, cursor, span),
            })?;
            this.enter(each.exit)
        })
    }

    /// Starts a loop, and gives its header and the counter.
    fn count_from(&mut self, start: Value) -> Lowered<(BlockId, Value)> {
        let header = self.new_join(&[Slot::Int]);
        self.jump(header, &[start]);
        Ok((header, self.enter(header)?[0]))
    }

    /// Ends a turn of a loop whose counter is below `end`, and so cannot overflow.
    fn count_up_to(&mut self, header: BlockId, counter: Value, end: Value, exit: BlockId) -> Lowered<()> {
        let one = self.int(1);
        let next = self.int_op(IntOp::WrappingAdd, counter, one);
        self.require(Condition::IntLt, next, end, exit)?;
        self.jump(header, &[next]);
        Ok(())
    }

    fn over_range(
        &mut self,
        each: ForLoop,
        start: ExprId,
        end: ExprId,
        step: Option<ExprId>,
        inclusive: bool,
        span: Span,
    ) -> Lowered<()> {
        let (start, end) = (self.scalar(start)?, self.scalar(end)?);
        if let Some(step) = step {
            let step = self.scalar(step)?;
            self.at(span);
            return self.over_stepped_range(each, start, end, step);
        }
        self.require(if inclusive { Condition::IntLe } else { Condition::IntLt }, start, end, each.exit)?;
        let one = self.int(1);
        let past_end = if inclusive { self.int_op(IntOp::WrappingAdd, end, one) } else { end };
        let (header, counter) = self.count_from(start)?;
        self.turn_with(each, &[counter])?;
        if !inclusive {
            return self.count_up_to(header, counter, end, each.exit);
        }
        let next = self.int_op(IntOp::WrappingAdd, counter, one);
        match self.cx.unit.purpose {
            Purpose::Processor => self.require(Condition::IntLe, next, end, each.exit)?,
            _ => self.require(Condition::IntNe, next, past_end, each.exit)?,
        }
        self.jump(header, &[next]);
        Ok(())
    }

    /// Runs until the counter equals the first value that is not in the range, modulo 2^64. That is
    /// one test for either direction, and right at the ends of `i64`.
    fn over_stepped_range(&mut self, each: ForLoop, start: Value, end: Value, step: Value) -> Lowered<()> {
        let compares = self.cx.unit.purpose == Purpose::Processor;
        let stop = match self.function.as_int(step) {
            _ if compares => {
                let zero = self.int(0);
                self.panic_if(Condition::IntEq, step, zero, "the step of a range cannot be zero");
                end
            }
            Some(1) => self.int_op(IntOp::Max, start, end),
            Some(-1) => self.int_op(IntOp::Min, start, end),
            _ => self.call_library("range_stop", &[start, end, step])?,
        };
        let (zero, rising, falling, entry) =
            (self.int(0), self.new_block(), self.new_block(), self.new_block());
        self.branch(Condition::IntLt, zero, step, rising, falling);
        for (block, low, high) in [(rising, start, end), (falling, end, start)] {
            if self.enter(block).is_ok() {
                self.branch(Condition::IntLt, low, high, entry, each.exit);
            }
        }
        self.enter(entry)?;
        let (header, counter) = self.count_from(start)?;
        self.turn_with(each, &[counter])?;
        let next = self.int_op(IntOp::WrappingAdd, counter, step);
        if compares {
            let (up, down, again) = (self.new_block(), self.new_block(), self.new_block());
            self.branch(Condition::IntLt, zero, step, up, down);
            for (block, low, high) in [(up, next, end), (down, end, next)] {
                if self.enter(block).is_ok() {
                    self.branch(Condition::IntLt, low, high, again, each.exit);
                }
            }
            self.enter(again)?;
        } else {
            self.require(Condition::IntNe, next, stop, each.exit)?;
        }
        self.jump(header, &[next]);
        Ok(())
    }

    fn element_type(&mut self, array: Ty) -> Lowered<Ty> {
        match self.cx.kind(array) {
            TyKind::Array(element) => Ok(element),
            _ => self.cx.internal_error("a loop over something that is no array"),
        }
    }

    fn over_array(&mut self, each: ForLoop, source: ExprId) -> Lowered<()> {
        let ty = self.type_of(source);
        // Only a loop that owns its array can move its variable on, and it then takes each element out.
        let drains = matches!(self.frame.body.patterns[each.pattern.index()].kind,
            PatternKind::Local(local) if self.is_ever_vacated(local));
        let duties = self.scopes.last().map_or(0, Vec::len);
        let mut array = self.expr(source)?;
        if drains {
            self.absorb(duties, [source].into_iter());
            let variable = self.new_variable(&array, ty)?;
            array[0] = self.unique(&variable, ty)?;
        }
        self.temporary(None, &array, ty)?;
        let (zero, len) = (self.int(0), self.len(ty, array[0]));
        self.require(Condition::IntLt, zero, len, each.exit)?;
        let (header, index) = self.count_from(zero)?;
        let (spot, element) = (self.element(ty, array[0], index, 0), self.element_type(ty)?);
        let item = self.fetch(&spot, element, |_, at| if drains { Op::Take(at) } else { Op::Load(at) })?;
        self.turn_with(each, &item)?;
        self.count_up_to(header, index, len, each.exit)
    }

    fn over_array_in_place(&mut self, each: ForLoop, place: ExprId, span: Span) -> Lowered<()> {
        let array = self.resolve(place)?;
        let PatternKind::Local(local) = self.frame.body.patterns[each.pattern.index()].kind else {
            return self.cx.internal_error("`for mut` without a name");
        };
        let current_len = |this: &mut Self| this.read(&array).map(|values| this.len(array.ty, values[0]));
        let (zero, len) = (self.int(0), current_len(self)?);
        self.require(Condition::IntLt, zero, len, each.exit)?;
        let (header, index) = self.count_from(zero)?;
        let mut element = Path { ty: self.element_type(array.ty)?, ..array.clone() };
        element.steps.push(Step { container: array.ty, access: Access::Index(index), span });
        let element = Rc::new(element);
        self.turn(each.id, each.exit, each.body, |this| {
            if !this.frame.body.locals[local.index()].is_captured {
                this.frame.locals.insert(local, Binding::Alias(element));
                return Ok(());
            }
            let values = this.read(&element)?;
            let (cell, ty) = this.bind(local, values)?;
            let depth = this.scopes.len() - 1;
            this.drop_with_scope(depth, cell.clone(), ty)?;
            this.scopes[depth].push(Duty::WriteBack(cell, element));
            Ok(())
        })?;
        let len = current_len(self)?;
        self.count_up_to(header, index, len, each.exit)
    }

    fn over_cursor(&mut self, each: ForLoop, source: ExprId, span: Span) -> Lowered<()> {
        let ty = self.type_of(source);
        let cursor = self.expr(source)?;
        let TyKind::Function(_, option) = self.cx.kind(ty) else {
            return self.cx.internal_error("a cursor that is no function");
        };
        let header = self.new_block();
        self.jump(header, &[]);
        self.enter(header)?;
        self.hold_everything()?;
        self.at(span);
        let next = self.call_closure(ty, &cursor)?;
        self.require_variant(option, 1, &next, each.exit)?;
        let item = self.payload(option, 1, &next)?;
        self.turn_with(each, &item)?;
        self.jump(header, &[]);
        Ok(())
    }
}
