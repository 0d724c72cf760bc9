//! Expands the operations that the library declares with `@intrinsic`.

use smallvec::smallvec;
use zyn_bytecode::{IntOp, UnaryOp};
use zyn_types::{Intrinsic, Param, Ty};

use super::Lowered;
use super::builder::Builder;
use super::rows::Walk;
use crate::ir::{Op, Value, Values};

impl Builder<'_, '_> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        types: &[Ty],
        params: &[Param],
        result: Ty,
        args: &[Value],
    ) -> Lowered<Values> {
        let value = match intrinsic {
            Intrinsic::WrappingAdd => self.int_op(IntOp::WrappingAdd, args[0], args[1]),
            Intrinsic::WrappingSub => self.int_op(IntOp::WrappingSub, args[0], args[1]),
            Intrinsic::WrappingMul => self.int_op(IntOp::WrappingMul, args[0], args[1]),
            Intrinsic::IntMin => self.int_op(IntOp::Min, args[0], args[1]),
            Intrinsic::IntMax => self.int_op(IntOp::Max, args[0], args[1]),
            Intrinsic::IntAbs => self.unary_op(UnaryOp::IntAbs, args[0]),
            Intrinsic::CountOnes => self.unary_op(UnaryOp::CountOnes, args[0]),
            Intrinsic::FloatAbs => self.unary_op(UnaryOp::FloatAbs, args[0]),
            Intrinsic::Sqrt => self.unary_op(UnaryOp::Sqrt, args[0]),
            Intrinsic::Floor => self.unary_op(UnaryOp::Floor, args[0]),
            Intrinsic::Ceil => self.unary_op(UnaryOp::Ceil, args[0]),

            Intrinsic::SizeOf if matches!(types[0], Ty::BYTE | Ty::BOOL) => self.int(1),
            Intrinsic::SizeOf => {
                let slots = self.cx.layout(types[0])?.slots.len();
                self.int(8 * slots as i64)
            }
            Intrinsic::IsWord => {
                self.int(matches!(types[0], Ty::INT | Ty::BYTE | Ty::CHAR | Ty::BOOL).into())
            }
            Intrinsic::IsSame => self.int((types[0] == types[1]).into()),
            Intrinsic::Reinterpret => {
                if self.cx.layout(params[0].ty)?.slots != self.cx.layout(result)?.slots {
                    return self.cx.internal_error("`reinterpret` between types of different shapes");
                }
                return Ok(args.into());
            }
            Intrinsic::Zeroed => {
                let layout = self.cx.layout(result)?;
                return Ok(self.zeros(&layout.slots));
            }
            Intrinsic::Panic => return self.panic(args[0]),

            Intrinsic::WithCapacity => self.new_array(result, args[0]),
            Intrinsic::DeclareArray => return self.declare_array(types[0], result, args),
            Intrinsic::Len => self.len(params[0].ty, args[0]),
            Intrinsic::Element => {
                let spot = self.element(params[0].ty, args[0], args[1], 0);
                return self.load(&spot, result);
            }
            Intrinsic::SetElement => {
                let offset = self.cx.element_slots(params[0].ty)?.len() - args[2..].len();
                let spot = self.element(params[0].ty, args[0], args[1], offset);
                return self.store(&spot, &args[2..]).map(|()| Values::new());
            }
            Intrinsic::TakeElement => {
                let offset = self.cx.element_slots(params[0].ty)?.len() - self.cx.layout(result)?.slots.len();
                let spot = self.element(params[0].ty, args[0], args[1], offset);
                return self.fetch(&spot, result, |_, location| Op::Take(location));
            }
            Intrinsic::Push | Intrinsic::Truncate => {
                let object = self.cx.sequence_type(params[0].ty);
                let op = if intrinsic == Intrinsic::Push { Op::Push(object) } else { Op::Truncate(object) };
                return Ok(self.emit(op, args, &[]));
            }

            Intrinsic::Compare => {
                let (a, b) = args.split_at(args.len() / 2);
                self.compare(params[0].ty, a, b)?
            }
            Intrinsic::Hash => self.hash(args[0], params[1].ty, &args[1..])?,
            Intrinsic::ShowNested => self.show(args[0], params[1].ty, &args[1..], true)?,

            Intrinsic::IsInferredRow => {
                let is_inferred = self.cx.program.types().is_inferred_row(types[0]);
                self.int(is_inferred.into())
            }
            Intrinsic::FieldValues => return self.visit_field_values(types[0], types[1], args),
            Intrinsic::FieldTypes | Intrinsic::FromFields => {
                let builds = intrinsic == Intrinsic::FromFields;
                return self.walk_last(Walk { row: types[0], visitor: types[1], builds }, args);
            }

            Intrinsic::VariantCount => self.enum_variant_count(types[0]),
            Intrinsic::VariantOutline => return self.variant_outline(types[0], args[0], result),
            Intrinsic::VariantOf => self.tag(types[0], args)?,
            Intrinsic::VisitParts => return self.visit_parts(types[0], types[1], args),
            Intrinsic::FromParts => return self.gather_parts(types[0], types[1], result, args),
        };
        Ok(smallvec![value])
    }
}
