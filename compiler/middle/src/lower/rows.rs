//! The intrinsics that walk the fields of a row, calling the method `field` of a library type for each.
//!
//! A field of an inferred row that the program never looks at is not read from its file. That is known
//! only when all other code has been lowered, so the walks that depend on it are functions that come last.

use std::rc::Rc;

use zyn_bytecode::Slot;
use zyn_types::{Instance, Ty, TyKind};

use super::builder::Builder;
use super::layout::Object;
use super::{Lowered, Wanted};
use crate::ir::{Op, Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Walk {
    pub row: Ty,
    pub visitor: Ty,
    /// Whether it makes a row, and does not only list the fields.
    pub builds: bool,
}

impl Builder<'_, '_> {
    pub fn walk_last(&mut self, walk: Walk, visitor: &[Value]) -> Lowered<Values> {
        let waiting = self.cx.jobs.len();
        let function = self.cx.want(Wanted::Walk(walk));
        let added = self.cx.jobs.len() - waiting;
        self.cx.jobs.rotate_right(added);
        let slots = self.walk_results(walk)?;
        Ok(self.emit(Op::Call(function), visitor, &slots))
    }

    fn walk_results(&mut self, Walk { row, visitor, builds }: Walk) -> Lowered<Vec<Slot>> {
        let made = self.cx.layout(if builds { row } else { Ty::UNIT })?;
        Ok([&made.slots[..], &self.cx.layout(visitor)?.slots].concat())
    }

    /// Gives the method's result, and then the changed visitor.
    fn visit_field(&mut self, visitor: Ty, field: Ty, args: &[Value]) -> Lowered<Values> {
        let method = self.cx.library_method(visitor, "field")?;
        self.call_instance(
            &Instance { arguments: [&method.arguments[..], &[field]].concat().into(), ..method },
            args,
        )
    }

    pub fn visit_field_values(&mut self, row: Ty, visitor: Ty, args: &[Value]) -> Lowered<Values> {
        let (values, state) = args.split_at(self.cx.layout(row)?.slots.len());
        let mut state = Values::from(state);
        for (field, slots) in self.fields(row, 0, values)? {
            state = self.visit_field(visitor, field, &[&state[..], &slots].concat())?;
        }
        Ok(state)
    }

    pub fn define_walk(&mut self, walk: Walk) -> Lowered<()> {
        let Walk { row, visitor, builds } = walk;
        self.function.name =
            format!("{} of {}", if builds { "row" } else { "fields" }, self.cx.type_name(row)).into();
        self.function.results = self.walk_results(walk)?;
        let (mut state, mut made) = (self.add_param(visitor)?, Values::new());
        self.function.moved_params = (0..state.len()).collect();
        let is_whole = self.cx.program.types().is_taken_whole(row);
        for (position, &(field, ref range)) in self.cx.record(row, 0)?.fields.iter().enumerate() {
            // In a session, a later entry may look at any field.
            let is_read = self.cx.unit.is_open || self.cx.program.types().is_field_read(row, position);
            if !builds {
                let name = self.field_name(row, position);
                state.extend([self.text(&name), self.int(is_read.into()), self.int(is_whole.into())]);
                state = self.visit_field(visitor, field, &state)?;
            } else if is_read {
                let results = self.visit_field(visitor, field, &state)?;
                made.extend_from_slice(&results[..range.len()]);
                state = results[range.len()..].into();
            } else if field == Ty::STR {
                // An `Option` of a row with one field would take a null for `None`.
                made.push(self.text(""));
            } else {
                let layout = self.cx.layout(field)?;
                made.extend(self.zeros(&layout.slots));
            }
        }
        if builds && self.cx.is_reference(row) {
            let object = self.cx.object_type(Object::Of(row));
            made = Values::from_slice(&[self.value(Op::New(object), &made, Slot::Ref(object))]);
        }
        self.give(&[&made[..], &state].concat());
        Ok(())
    }

    /// Empty for a tuple.
    fn field_name(&mut self, row: Ty, position: usize) -> Rc<str> {
        match self.cx.kind(row) {
            TyKind::Adt(id, _) => self.cx.program.types().adt(id).variants[0].fields[position].name.clone(),
            _ => Rc::default(),
        }
    }
}
