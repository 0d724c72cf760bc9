//! Building enum values and taking them, and structs, apart.

use smallvec::smallvec;
use zyn_bytecode::{Condition, Slot, TypeId};
use zyn_types::Ty;

use super::builder::Builder;
use super::layout::{Object, Tag};
use super::{Lowered, Stop, unless_diverged};
use crate::ir::{BlockId, Const, Location, Op, Value, Values};

impl Builder<'_, '_> {
    pub fn make_variant(&mut self, ty: Ty, variant: u32, mut payload: Values) -> Lowered<Values> {
        let layout = self.cx.layout(ty)?;
        let shape = &layout.variants[variant as usize];
        if let Some(boxed) = shape.boxed {
            payload = smallvec![self.value(Op::New(boxed), &payload, Slot::Ref(boxed))];
        }
        let mut values = self.zeros(&layout.slots);
        if layout.tag == Tag::FirstSlot {
            values[0] = self.int(variant.into());
        }
        for (&position, value) in shape.positions.iter().zip(payload) {
            values[position] = value;
        }
        Ok(values)
    }

    /// The number of the variant.
    pub fn tag(&mut self, ty: Ty, values: &[Value]) -> Lowered<Value> {
        let null = self.function.constant(Const::Null);
        Ok(match self.cx.layout(ty)?.tag {
            Tag::None => self.int(0),
            Tag::FirstSlot => values[0],
            Tag::NullIs(0) => self.test(Condition::RefNe, values[0], null),
            Tag::NullIs(_) => self.test(Condition::RefEq, values[0], null),
        })
    }

    pub fn require_variant(
        &mut self,
        ty: Ty,
        variant: u32,
        values: &[Value],
        otherwise: BlockId,
    ) -> Lowered<()> {
        match self.cx.layout(ty)?.tag {
            Tag::None => Ok(()),
            Tag::FirstSlot => {
                let wanted = self.int(variant.into());
                self.require(Condition::IntEq, values[0], wanted, otherwise)
            }
            Tag::NullIs(empty) => {
                let null = self.function.constant(Const::Null);
                let condition = if variant == empty { Condition::RefEq } else { Condition::RefNe };
                self.require(condition, values[0], null, otherwise)
            }
        }
    }

    /// The slots of all fields of a tuple, a struct of either kind, or the variant that an enum holds.
    pub fn payload(&mut self, ty: Ty, variant: u32, values: &[Value]) -> Lowered<Values> {
        let (layout, record) = (self.cx.layout(ty)?, self.cx.record(ty, variant)?);
        let Some(shape) = layout.variants.get(variant as usize) else {
            if !self.cx.is_reference(ty) {
                return Ok(values.into());
            }
            let object = self.cx.object_type(Object::Of(ty));
            return Ok(self.load_fields(object, values[0], &record.slots));
        };
        let mut stored = |position: usize, slot: Slot| match slot {
            Slot::Ref(exact) if layout.slots[position] == Slot::Any => {
                self.value(Op::Cast(exact), &[values[position]], slot)
            }
            _ => values[position],
        };
        Ok(match shape.boxed {
            Some(boxed) => {
                let object = stored(shape.positions[0], Slot::Ref(boxed));
                self.load_fields(boxed, object, &record.slots)
            }
            None => shape.positions.iter().zip(&record.slots).map(|(&at, &slot)| stored(at, slot)).collect(),
        })
    }

    pub fn load_fields(&mut self, ty: TypeId, object: Value, slots: &[Slot]) -> Values {
        (0..)
            .zip(slots)
            .map(|(n, &slot)| self.value(Op::Load(Location::Field(ty, n)), &[object], slot))
            .collect()
    }

    /// Each field of the variant, with its type.
    pub fn fields(&mut self, ty: Ty, variant: u32, values: &[Value]) -> Lowered<Vec<(Ty, Values)>> {
        let payload = self.payload(ty, variant, values)?;
        let record = self.cx.record(ty, variant)?;
        self.cx.program.types().take_whole(ty);
        Ok(record.fields.iter().map(|(field, range)| (*field, payload[range.clone()].into())).collect())
    }

    /// Lowers `case` once for each variant, under a test for it. A case must end its block.
    pub fn for_each_variant(
        &mut self,
        ty: Ty,
        values: &[Value],
        mut case: impl FnMut(&mut Self, u32) -> Lowered<()>,
    ) -> Lowered<()> {
        let Some(last) = self.cx.variant_count(ty).checked_sub(1) else { return self.unreachable() };
        for variant in 0..last {
            let next = self.new_block();
            unless_diverged(
                self.require_variant(ty, variant, values, next).and_then(|()| case(self, variant)),
            )?;
            self.enter(next)?;
        }
        case(self, last)?;
        Err(Stop::Diverged)
    }
}
