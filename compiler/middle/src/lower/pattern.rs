//! Patterns, as tests in order. The optimiser turns a run of tests on one tag into a switch.

use zyn_bytecode::{Condition, IntOp, Slot};
use zyn_source::deeper;
use zyn_types::tree::{BinaryOp, Literal, LocalId, PatternId, PatternKind};
use zyn_types::{GlobalId, Ty, TyKind};

use super::builder::Builder;
use super::{Lowered, unless_diverged};
use crate::ir::{BlockId, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Local(LocalId),
    Global(GlobalId),
}

/// The names that a pattern binds, with their types and values.
pub type Bound = Vec<(Name, Ty, Values)>;

impl Builder<'_, '_> {
    /// For a pattern that cannot fail.
    pub fn bind_pattern(&mut self, pattern: PatternId, values: &[Value], depth: usize) -> Lowered<()> {
        let bound = self.test_pattern(pattern, values, None)?;
        self.declare_all(bound, depth)
    }

    pub fn declare_all(&mut self, bound: Bound, depth: usize) -> Lowered<()> {
        bound.into_iter().try_for_each(|(name, _, values)| match name {
            Name::Local(id) => self.declare(id, values, depth),
            Name::Global(id) => self.declare_global(id, &values),
        })
    }

    /// Goes on if the value matches, and jumps to `failed` if not. Without `failed` it is known to match.
    pub fn test_pattern(
        &mut self,
        pattern: PatternId,
        values: &[Value],
        failed: Option<BlockId>,
    ) -> Lowered<Bound> {
        let mut bound = Bound::new();
        self.pattern(pattern, values, failed, &mut bound)?;
        Ok(bound)
    }

    fn pattern(
        &mut self,
        id: PatternId,
        values: &[Value],
        failed: Option<BlockId>,
        bound: &mut Bound,
    ) -> Lowered<()> {
        let body = self.frame.body.clone();
        let pattern = &body.patterns[id.index()];
        let ty = self.ty(pattern.ty);
        deeper(|| match &pattern.kind {
            PatternKind::Wildcard => Ok(()),
            PatternKind::Local(id) => {
                bound.push((Name::Local(*id), ty, values.into()));
                Ok(())
            }
            PatternKind::Global(id) => {
                bound.push((Name::Global(*id), ty, values.into()));
                Ok(())
            }
            PatternKind::Literal(literal) => {
                self.against_literal(BinaryOp::Eq, ty, values, Some(literal), failed)
            }
            PatternKind::Range { low, high, inclusive } => {
                self.against_literal(BinaryOp::Ge, ty, values, low.as_ref(), failed)?;
                let below = if *inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                self.against_literal(below, ty, values, high.as_ref(), failed)
            }
            PatternKind::Fields(parts) => {
                let fields = self.fields(ty, 0, values)?;
                parts.iter().try_for_each(|&(field, part)| {
                    self.pattern(part, &fields[field as usize].1, failed, bound)
                })
            }
            PatternKind::Variant(variant, parts) => {
                if let Some(failed) = failed {
                    self.require_variant(ty, *variant, values, failed)?;
                }
                let fields = self.fields(ty, *variant, values)?;
                parts
                    .iter()
                    .zip(fields)
                    .try_for_each(|(&part, (_, field))| self.pattern(part, &field, failed, bound))
            }
            PatternKind::Array { before, rest, after } => {
                self.array_pattern(ty, values[0], (before, *rest, after), failed, bound)
            }
            PatternKind::All(parts) => {
                parts.iter().try_for_each(|&part| self.pattern(part, values, failed, bound))
            }
            PatternKind::Or(alternatives) => self.alternatives(alternatives, values, failed, bound),
        })
    }

    fn against_literal(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        values: &[Value],
        literal: Option<&Literal>,
        failed: Option<BlockId>,
    ) -> Lowered<()> {
        let (Some(literal), Some(failed)) = (literal, failed) else { return Ok(()) };
        let literal = self.literal(literal, ty);
        let (condition, a, b) = self.comparison(op, ty, values, &[literal])?;
        self.require(condition, a, b, failed)
    }

    fn array_pattern(
        &mut self,
        ty: Ty,
        array: Value,
        (before, rest, after): (&[PatternId], Option<PatternId>, &[PatternId]),
        failed: Option<BlockId>,
        bound: &mut Bound,
    ) -> Lowered<()> {
        let TyKind::Array(element) = self.cx.kind(ty) else {
            return self.cx.internal_error("no array to match");
        };
        let (len, least) = (self.len(ty, array), self.int((before.len() + after.len()) as i64));
        if let Some(failed) = failed {
            self.require(
                if rest.is_some() { Condition::IntLe } else { Condition::IntEq },
                least,
                len,
                failed,
            )?;
        }
        let (rest_start, after_len) = (self.int(before.len() as i64), self.int(after.len() as i64));
        let rest_end = self.int_op(IntOp::WrappingSub, len, after_len);
        for (first, parts) in [(self.int(0), before), (rest_end, after)] {
            for (offset, &part) in (0..).zip(parts) {
                let offset = self.int(offset);
                let index = self.int_op(IntOp::WrappingAdd, first, offset);
                let spot = self.element(ty, array, index, 0);
                let item = self.load(&spot, element)?;
                self.pattern(part, &item, failed, bound)?;
            }
        }
        match rest {
            Some(rest) if !matches!(self.frame.body.patterns[rest.index()].kind, PatternKind::Wildcard) => {
                let middle = self.call_library_method(ty, "slice", &[array, rest_start, rest_end])?;
                self.pattern(rest, &middle, failed, bound)
            }
            _ => Ok(()),
        }
    }

    fn alternatives(
        &mut self,
        alternatives: &[PatternId],
        values: &[Value],
        failed: Option<BlockId>,
        bound: &mut Bound,
    ) -> Lowered<()> {
        let mut meeting: Option<(BlockId, Bound)> = None;
        for (position, &alternative) in alternatives.iter().enumerate() {
            let is_last = position + 1 == alternatives.len();
            let next = self.new_block();
            let outcome = self.test_pattern(alternative, values, if is_last { failed } else { Some(next) });
            if let Some(mut names) = unless_diverged(outcome)? {
                names.sort_by_key(|name| name.0);
                let args: Vec<Value> = names.iter().flat_map(|name| name.2.clone()).collect();
                let join = match &meeting {
                    Some((join, _)) => *join,
                    None => {
                        let mut slots: Vec<Slot> = Vec::new();
                        for name in &names {
                            slots.extend_from_slice(&self.cx.layout(name.1)?.slots);
                        }
                        meeting.insert((self.new_join(&slots), names)).0
                    }
                };
                self.jump(join, &args);
            }
            if self.enter(next).is_err() {
                break;
            }
        }
        let (join, names) = meeting.ok_or(super::Stop::Diverged)?;
        let mut params = self.enter(join)?.into_iter();
        bound.extend(
            names.into_iter().map(|(name, ty, old)| (name, ty, params.by_ref().take(old.len()).collect())),
        );
        Ok(())
    }
}
