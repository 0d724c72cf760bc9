//! Which fields of the row types that were inferred from files the program looks at.

use std::ops::Range;

use crate::{AdtId, Ty, TyKind, TypePool};

impl TypePool {
    /// Until it is told otherwise, none of the struct's fields is read.
    pub fn add_inferred_row(&mut self, id: AdtId) {
        let fields = self.adt(id).variants[0].fields.len();
        self.inferred_rows.push((id, vec![false; fields]));
    }

    pub fn inferred_rows(&self) -> impl Iterator<Item = AdtId> {
        self.inferred_rows.iter().map(|row| row.0)
    }

    fn inferred_row(&self, ty: Ty) -> Option<usize> {
        let TyKind::Adt(id, _) = self.kind(ty) else { return None };
        self.inferred_rows().position(|row| row == *id)
    }

    pub fn is_inferred_row(&self, ty: Ty) -> bool {
        self.inferred_row(ty).is_some()
    }

    /// Whatever names a field, or takes a struct apart, must say so here. Other types are passed over.
    pub fn read_fields(&mut self, ty: Ty, fields: Range<usize>) {
        if let Some(row) = self.inferred_row(ty) {
            self.inferred_rows[row].1[fields].fill(true);
        }
    }

    pub fn is_field_read(&self, ty: Ty, field: usize) -> bool {
        self.inferred_row(ty).is_none_or(|row| self.inferred_rows[row].1[field])
    }
}
