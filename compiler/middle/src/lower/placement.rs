//! Declared arrays, external variables, and the names that a heap map shows.

use smallvec::smallvec;
use zyn_bytecode as code;
use zyn_types::tree::{ExprId, PatternId, PatternKind};
use zyn_types::{GlobalId, Ty, TyKind};

use super::Lowered;
use super::builder::Builder;
use crate::Purpose;
use crate::ir::{Const, Op, Value, Values};

impl Builder<'_, '_> {
    /// Expands in place, so that a processor's compiler sees the length even where nothing is inlined.
    pub fn declare_array(&mut self, element: Ty, array: Ty, args: &[Value]) -> Lowered<Values> {
        let Some((zero, &[len, declaration])) = args.split_last_chunk() else {
            return self.cx.internal_error("`declare_array` lacks arguments");
        };
        let new = self.new_array(array, len);
        let push = Op::Push(self.cx.sequence_type(array));
        self.effect(push, &[&[new], zero].concat());
        self.call_generic_library("array_declare", &[element], &[new, len, declaration])?;
        Ok(smallvec![new])
    }

    /// Notes where an external variable lies. Gives whether it keeps what it held before this run.
    pub fn place_external(&mut self, id: GlobalId, first: code::GlobalId, slots: usize) -> bool {
        let placement = &mut self.cx.unit.placement;
        let Some(index) = placement.declared.declarations.iter().position(|it| it.global == Some(id)) else {
            return false;
        };
        placement.globals.insert(index, (first, slots as u32));
        let declaration = &placement.declared.declarations[index];
        !declaration.is_array && !declaration.has_initialiser
    }

    pub fn name_array(&mut self, pattern: PatternId, value: ExprId, values: &Values) {
        if self.cx.unit.placement.declared.heaps.is_empty() && self.cx.unit.purpose != Purpose::Processor {
            return;
        }
        let body = self.frame.body.clone();
        let (span, ty) = (body.exprs[value.index()].span, self.type_of(value));
        if !matches!(self.cx.kind(ty), TyKind::Array(_))
            || self.cx.program.sources().file(span.file).is_library
        {
            return;
        }
        let name = match body.patterns[pattern.index()].kind {
            PatternKind::Local(id) => body.locals[id.index()].name.clone(),
            PatternKind::Global(id) => self.cx.program.global(id).name,
            _ => return,
        };
        let placement = &mut self.cx.unit.placement;
        placement.array_names.push((name, span));
        if let Some(Const::Object(constant, _)) = self.function.as_constant(values[0]) {
            placement.constants.push((span, constant));
        }
    }
}
