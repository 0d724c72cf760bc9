//! A session goes on after a panic, so it must be able to refill a place that was moved out at the time.

use zyn_types::GlobalId;

use super::Lowered;
use super::builder::Builder;
use super::place::{InstanceField, Path, Reached, Root};

/// What is noted while a place is moved out.
#[derive(Clone, Copy, PartialEq)]
pub enum Cover {
    Nothing,
    Global(GlobalId),
    Field,
    /// The place must be copied instead, because holding on to its old value would put off a destructor.
    Refused,
}

impl Builder<'_, '_> {
    /// Walks to a place that is about to be moved out.
    pub fn begin_loan(&mut self, path: &Path) -> Lowered<(Reached, Cover)> {
        let reached = self.walk(path, true)?;
        let cover = self.cover(path, &reached)?;
        // The copy of a field shares the collections on the way, which must then be made unique again.
        let is_stale = cover == Cover::Field && reached.shared_holder.is_some();
        Ok((if is_stale { self.walk(path, true)? } else { reached }, cover))
    }

    fn cover(&mut self, path: &Path, reached: &Reached) -> Lowered<Cover> {
        if !self.cx.unit.outlives_stops() || !self.cx.layout(path.ty)?.slots.iter().any(|slot| slot.is_ref())
        {
            return Ok(Cover::Nothing);
        }
        match (reached.field.filter(|_| self.cx.unit.is_open), path.root) {
            (Some(field), _) if self.cx.is_drop_observed(field.ty)? => Ok(Cover::Refused),
            (Some(InstanceField { instance, first_slot, ty }), _) => {
                let count = self.cx.layout(ty)?.slots.len();
                let args = [instance, self.int(first_slot.into()), self.int(count as i64)];
                let any_object = self.cx.any_object();
                self.call_generic_library("loan_begin", &[any_object], &args).map(|_| Cover::Field)
            }
            (None, Root::Global(id)) => self.mark_global_loan(id, true).map(|()| Cover::Global(id)),
            (None, _) => Ok(Cover::Nothing),
        }
    }

    pub fn end_loan(&mut self, cover: Cover) -> Lowered<()> {
        match cover {
            Cover::Nothing | Cover::Refused => Ok(()),
            Cover::Global(id) => self.mark_global_loan(id, false),
            Cover::Field => self.call_generic_library("loan_end", &[], &[]).map(drop),
        }
    }
}
