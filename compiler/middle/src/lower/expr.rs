//! Expressions, each to the values of its slots.

use smallvec::smallvec;
use zyn_bytecode::{Constant, Slot};
use zyn_source::{Span, deeper};
use zyn_types::Ty;
use zyn_types::tree::{Expr, ExprId, ExprKind, Literal};

use super::Lowered;
use super::builder::Builder;
use super::layout::Object;
use crate::ir::{Const, Op, Value, Values};

impl Builder<'_, '_> {
    pub fn expr(&mut self, id: ExprId) -> Lowered<Values> {
        let body = self.frame.body.clone();
        let node = &body.exprs[id.index()];
        let ty = self.ty(node.ty);
        self.at(node.span);
        if let Some(moved) = self.moved_value(id)? {
            return Ok(moved);
        }
        let values = deeper(|| self.evaluate(id, node, ty))?;
        self.check_size()?;
        self.vacate(id, false)?;
        if ty == Ty::NEVER {
            return self.unreachable();
        }
        Ok(values)
    }

    pub fn scalar(&mut self, id: ExprId) -> Lowered<Value> {
        Ok(self.expr(id)?[0])
    }

    /// The slots of all of them, end to end.
    pub fn exprs(&mut self, ids: &[ExprId]) -> Lowered<Values> {
        let mut values = Values::new();
        for &id in ids {
            values.extend(self.expr(id)?);
        }
        Ok(values)
    }

    fn evaluate(&mut self, id: ExprId, node: &Expr, ty: Ty) -> Lowered<Values> {
        let span = node.span;
        let earlier_duties = self.scopes.last().map_or(0, Vec::len);
        let values = match &node.kind {
            // What a place holds is no temporary: holding on to it would force a copy at the next change.
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Entry { .. } => {
                let path = self.resolve(id)?;
                return self.read(&path);
            }
            ExprKind::Literal(literal) => smallvec![self.literal(literal, ty)],
            ExprKind::Tuple(fields) => self.exprs(fields)?,
            ExprKind::Struct { fields, base } => self.struct_literal(ty, fields, *base, span)?,
            ExprKind::Variant(variant, fields) => {
                let payload = self.exprs(fields)?;
                self.make_variant(ty, *variant, payload)?
            }
            ExprKind::Array(elements) => smallvec![self.array_literal(ty, elements)?],
            ExprKind::Map(entries) => self.map_literal(ty, entries)?,
            ExprKind::Format(pieces) => smallvec![self.format(pieces, span)?],
            ExprKind::Closure { captures, .. } => smallvec![self.closure(id, ty, captures)?],
            ExprKind::Unary(op, operand) => self.unary(*op, *operand, span)?,
            ExprKind::Binary(op, left, right) => self.binary(id, *op, *left, *right)?,
            ExprKind::Cast(operand) => smallvec![self.cast(*operand, ty)?],
            ExprKind::ToInterface(operand) => smallvec![self.wrap_in_interface(*operand, ty)?],
            ExprKind::Call(callee, args) => self.call(callee, args, span)?,
            ExprKind::Assign { place, op, value } => {
                self.assign(*place, *op, *value, span).map(|()| Values::new())?
            }
            ExprKind::Block { statements, value } => self.block(statements, *value)?,
            ExprKind::If { condition, then, otherwise } => self.if_else(ty, *condition, *then, *otherwise)?,
            ExprKind::Match(subject, arms) => self.match_arms(ty, *subject, arms)?,
            ExprKind::Loop { id, condition, body } => self.repeat(ty, *id, *condition, *body)?,
            ExprKind::For { id, pattern, source, body } => {
                self.for_each(*id, *pattern, source, *body, span)?
            }
            ExprKind::Break(target, value) => self.leave_loop(*target, *value)?,
            ExprKind::Continue(target) => self.continue_loop(*target)?,
            ExprKind::Return(value) => self.return_value(*value)?,
            ExprKind::Yield(value) => self.yield_value(*value)?,
            ExprKind::Comptime { value, is_required } => self.comptime(*value, *is_required, ty)?,
            ExprKind::Gather(_) | ExprKind::Ask(_) => self.cx.internal_error("this was not planned")?,
            ExprKind::Invalid => self.unreachable()?,
        };
        match &node.kind {
            ExprKind::Tuple(parts) | ExprKind::Variant(_, parts) | ExprKind::Array(parts) => {
                self.absorb(earlier_duties, parts.iter().copied())
            }
            ExprKind::Struct { fields, .. } => {
                self.absorb(earlier_duties, fields.iter().map(|field| field.1))
            }
            ExprKind::Map(entries) => self.absorb(earlier_duties, entries.iter().map(|entry| entry.1)),
            _ => {}
        }
        self.temporary(Some(id), &values, ty)?;
        Ok(values)
    }

    pub fn literal(&mut self, literal: &Literal, ty: Ty) -> Value {
        match *literal {
            Literal::Int(int) if ty == Ty::FLOAT => {
                self.function.constant(Const::Float((int as f64).to_bits()))
            }
            Literal::Int(int) => self.int(int),
            Literal::Float(float) => self.function.constant(Const::Float(float.to_bits())),
            Literal::Bool(flag) => self.int(flag.into()),
            Literal::Char(character) => self.int(u32::from(character).into()),
            Literal::Str(ref text) => self.text(text),
        }
    }

    fn struct_literal(
        &mut self,
        ty: Ty,
        fields: &[(u32, ExprId)],
        base: Option<ExprId>,
        span: Span,
    ) -> Lowered<Values> {
        let record = self.cx.record(ty, 0)?;
        let mut given = Vec::with_capacity(fields.len());
        for &(field, value) in fields {
            given.push((field, self.expr(value)?));
        }
        let mut values = match base {
            Some(base) => {
                let base = self.expr(base)?;
                self.payload(ty, 0, &base)?
            }
            None => self.zeros(&record.slots),
        };
        for (field, slots) in given {
            values[record.fields[field as usize].1.clone()].copy_from_slice(&slots);
        }
        if !self.cx.is_reference(ty) {
            return Ok(values);
        }
        self.at(span);
        let object = self.cx.object_type(Object::Of(ty));
        Ok(smallvec![self.value(Op::New(object), &values, Slot::Ref(object))])
    }

    pub fn new_array(&mut self, ty: Ty, capacity: Value) -> Value {
        let object = self.cx.sequence_type(ty);
        self.value(Op::NewArray(object), &[capacity], Slot::Ref(object))
    }

    /// One whose elements are all constants is a constant itself, which the first change copies.
    fn array_literal(&mut self, ty: Ty, elements: &[ExprId]) -> Lowered<Value> {
        let object = self.cx.sequence_type(ty);
        let (mut waiting, mut array): (Vec<Values>, _) = (Vec::new(), None);
        for &element in elements {
            let values = self.expr(element)?;
            if array.is_none() && values.iter().any(|&value| self.function.as_constant(value).is_none()) {
                let capacity = self.int(elements.len() as i64);
                array = Some(self.new_array(ty, capacity));
            }
            waiting.push(values);
            if let Some(array) = array {
                waiting
                    .drain(..)
                    .for_each(|values| self.effect(Op::Push(object), &[&[array], &values[..]].concat()));
            }
        }
        if waiting.is_empty() {
            let capacity = self.int(0);
            return Ok(array.unwrap_or_else(|| self.new_array(ty, capacity)));
        }
        let slots = waiting
            .iter()
            .flatten()
            .filter_map(|&value| self.function.as_constant(value))
            .map(Const::operand)
            .collect();
        let constant = self.cx.constant(Constant::Object { ty: object, len: waiting.len() as u32, slots });
        Ok(self.function.constant(Const::Object(constant, Slot::Ref(object))))
    }

    fn map_literal(&mut self, ty: Ty, entries: &[(ExprId, ExprId)]) -> Lowered<Values> {
        let map = self.call_library_method(ty, "new", &[])?;
        for &(key, value) in entries {
            let mut args = self.exprs(&[key, value])?;
            args.insert(0, map[0]);
            self.call_library_method(ty, "set", &args)?;
        }
        Ok(map)
    }
}
