//! What the program looks at in the row types that were inferred from files.
//!
//! A field that nothing here marks is not read from its file, so whatever names a field or takes a struct
//! apart must say so. Any other type counts as read in full.

use crate::{AdtId, Ty, TyKind, TypePool};

#[derive(Debug)]
pub(crate) struct InferredRow {
    id: AdtId,
    is_named: Vec<bool>,
    /// It is printed, compared, hashed or stored, so even a column that the type lacks would show.
    is_taken_whole: bool,
}

impl TypePool {
    pub fn add_inferred_row(&mut self, id: AdtId) {
        let is_named = vec![false; self.adt(id).variants[0].fields.len()];
        self.inferred_rows.push(InferredRow { id, is_named, is_taken_whole: false });
    }

    pub fn inferred_rows(&self) -> impl Iterator<Item = AdtId> {
        self.inferred_rows.iter().map(|row| row.id)
    }

    fn inferred_row(&self, ty: Ty) -> Option<usize> {
        let TyKind::Adt(id, _) = self.kind(ty) else { return None };
        self.inferred_rows().position(|row| row == *id)
    }

    pub fn is_inferred_row(&self, ty: Ty) -> bool {
        self.inferred_row(ty).is_some()
    }

    pub fn name_field(&mut self, ty: Ty, field: usize) {
        if let Some(row) = self.inferred_row(ty) {
            self.inferred_rows[row].is_named[field] = true;
        }
    }

    pub fn take_whole(&mut self, ty: Ty) {
        if let Some(row) = self.inferred_row(ty) {
            self.inferred_rows[row].is_taken_whole = true;
        }
    }

    pub fn is_taken_whole(&self, ty: Ty) -> bool {
        self.inferred_row(ty).is_none_or(|row| self.inferred_rows[row].is_taken_whole)
    }

    pub fn is_field_read(&self, ty: Ty, field: usize) -> bool {
        self.is_taken_whole(ty)
            || self.inferred_row(ty).is_some_and(|row| self.inferred_rows[row].is_named[field])
    }
}
