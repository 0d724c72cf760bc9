//! The intrinsics that take any struct, tuple or enum apart, and put one together, for the library's JSON.

use std::rc::Rc;

use smallvec::smallvec;
use zyn_bytecode::{Condition, Slot};
use zyn_types::{AdtKind, Field, Instance, Ty, TyKind};

use super::builder::Builder;
use super::layout::Object;
use super::{Lowered, unless_diverged};
use crate::ir::{BlockId, Op, Value, Values};

/// The variants of `Result`.
const OK: u32 = 0;
const ERR: u32 = 1;

impl Builder<'_, '_> {
    fn is_enum(&mut self, ty: Ty) -> bool {
        matches!(self.cx.kind(ty), TyKind::Adt(id, _) if self.cx.program.types().adt(id).kind == AdtKind::Enum)
    }

    pub fn enum_variant_count(&mut self, ty: Ty) -> Value {
        let count = if self.is_enum(ty) { self.cx.variant_count(ty).into() } else { -1 };
        self.int(count)
    }

    /// The name and the fields of a variant, with their types filled in. Only a struct's fields have names.
    fn outline(&mut self, ty: Ty, variant: u32) -> (Rc<str>, Vec<Field>) {
        let is_enum = self.is_enum(ty);
        let types = self.cx.program.types();
        let unnamed = |ty| Field { name: Rc::default(), ty, default: None };
        let mut fields: Vec<Field> = types.fields(ty, variant as usize).into_iter().map(unnamed).collect();
        let &TyKind::Adt(id, _) = types.kind(ty) else { return (Rc::default(), fields) };
        let declared = &types.adt(id).variants[variant as usize];
        for (field, declared) in fields.iter_mut().zip(&declared.fields).filter(|_| !is_enum) {
            *field = Field { ty: field.ty, ..declared.clone() };
        }
        (declared.name.clone(), fields)
    }

    /// Lowers `case` for each variant, under a test that `number` is its number, and joins what they give.
    fn switch_on_variant(
        &mut self,
        ty: Ty,
        number: Value,
        result: Ty,
        mut case: impl FnMut(&mut Self, u32, BlockId) -> Lowered<Values>,
    ) -> Lowered<Values> {
        let layout = self.cx.layout(result)?;
        let join = self.new_join(&layout.slots);
        let Some(last) = self.cx.variant_count(ty).checked_sub(1) else { return self.unreachable() };
        for variant in 0..=last {
            let next = (variant < last).then(|| self.new_block());
            let wanted = self.int(variant.into());
            let tested = next.map_or(Ok(()), |next| self.require(Condition::IntEq, number, wanted, next));
            let given = tested.and_then(|()| case(self, variant, join));
            unless_diverged(given.map(|values| self.jump(join, &values)))?;
            if let Some(next) = next
                && unless_diverged(self.enter(next))?.is_none()
            {
                break;
            }
        }
        self.enter(join)
    }

    pub fn variant_outline(&mut self, ty: Ty, number: Value, result: Ty) -> Lowered<Values> {
        self.switch_on_variant(ty, number, result, |this, variant, _| {
            let (name, fields) = this.outline(ty, variant);
            Ok(smallvec![this.text(&name), this.int(fields.len() as i64)])
        })
    }

    fn part_method(&mut self, owner: Ty, field: Ty) -> Lowered<Instance> {
        let method = self.cx.library_method(owner, "part")?;
        Ok(Instance { arguments: [&method.arguments[..], &[field]].concat().into(), ..method })
    }

    pub fn visit_parts(&mut self, ty: Ty, visitor: Ty, args: &[Value]) -> Lowered<Values> {
        let (values, state) = args.split_at(self.cx.layout(ty)?.slots.len());
        let number = self.tag(ty, values)?;
        self.switch_on_variant(ty, number, visitor, |this, variant, _| {
            let mut state = Values::from(state);
            let declared = this.outline(ty, variant).1;
            for ((field, slots), declared) in this.fields(ty, variant, values)?.into_iter().zip(declared) {
                let (method, name) = (this.part_method(visitor, field)?, this.text(&declared.name));
                state = this.call_instance(&method, &[&state[..], &[name], &slots].concat())?;
            }
            Ok(state)
        })
    }

    pub fn gather_parts(&mut self, ty: Ty, source: Ty, result: Ty, args: &[Value]) -> Lowered<Values> {
        let (state, number) = args.split_at(args.len() - 1);
        self.switch_on_variant(ty, number[0], result, |this, variant, join| {
            let mut made = Values::new();
            for (position, field) in (0..).zip(this.outline(ty, variant).1) {
                let layout = this.cx.layout(field.ty)?;
                let (done, name) = (this.new_join(&layout.slots), this.text(&field.name));
                if let (Some(function), TyKind::Adt(_, arguments)) = (field.default, this.cx.kind(ty)) {
                    let is_given =
                        this.call_library_method(source, "has_part", &[state, &[name]].concat())?;
                    let (given, absent) = (this.new_block(), this.new_block());
                    this.branch_on(is_given[0], given, absent);
                    this.enter(absent)?;
                    let default = this.call_instance(&Instance { function, arguments }, &[]);
                    unless_diverged(default.map(|values| this.jump(done, &values)))?;
                    this.enter(given)?;
                }
                let (method, position) = (this.part_method(source, field.ty)?, this.int(position));
                let read = this.call_instance(&method, &[state, &[position, name]].concat())?;
                let function = this.cx.program.function(method.function);
                let (outcome, failed) = (this.instance_signature(&function, &method).1, this.new_block());
                this.require_variant(outcome, OK, &read, failed)?;
                let value = this.payload(outcome, OK, &read)?;
                this.jump(done, &value);
                this.enter(failed)?;
                let error = this.payload(outcome, ERR, &read)?;
                let failure = this.make_variant(result, ERR, error)?;
                this.jump(join, &failure);
                made.extend(this.enter(done)?);
            }
            if this.is_enum(ty) {
                made = this.make_variant(ty, variant, made)?;
            } else if this.cx.is_reference(ty) {
                let object = this.cx.object_type(Object::Of(ty));
                made = smallvec![this.value(Op::New(object), &made, Slot::Ref(object))];
            }
            this.make_variant(result, OK, made)
        })
    }
}
