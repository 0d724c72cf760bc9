//! Row types: which types can be the rows of a data file, and the structs that are inferred from one.

use std::rc::Rc;

use zyn_source::Span;
use zyn_syntax::ast::Name;
use zyn_types::{AdtKind, Field, Ty, TyKind, Variant};

use crate::Column;
use crate::checker::Checker;
use crate::declarations::{FieldDecl, Item};
use crate::terms::Head;

const COLUMN_TYPES: &str =
    "A column is `i64`, `f64`, `bool`, `str`, `Date`, `Timestamp` or `Duration`, or an `Option` of one.";

impl Checker<'_> {
    fn library_type(&mut self, name: &str) -> Ty {
        let symbol = self.names.intern(name);
        match self.prelude.get(&symbol).copied().or_else(|| Some(self.library_entry(symbol)?.item)) {
            Some(Item::Primitive(ty)) => ty,
            Some(Item::Adt(id)) => self.terms.intern(Head::Adt(id), &[]),
            Some(Item::Interface(id)) => self.terms.intern(Head::Interface(id), &[]),
            _ => Ty::UNKNOWN,
        }
    }

    pub fn is_record_interface(&self, interface: Ty) -> bool {
        self.library_name(interface) == Some("Record")
    }

    /// Each field with the interface that it needs, or `None` if the type has no fields to be columns.
    pub fn record_goals(&mut self, ty: Ty) -> Option<Vec<(Ty, Ty)>> {
        let has_fields = match *self.terms.pool.kind(ty) {
            TyKind::Adt(id, _) => {
                self.terms.pool.adt(id).kind != AdtKind::Enum
                    && self.adts[id.index()].fields.iter().all(|it| it.is_pub)
            }
            ref kind => matches!(kind, TyKind::Tuple(_)),
        };
        let fields = Some(self.terms.pool.fields(ty, 0)).filter(|_| has_fields)?;
        let column = self.library_type("Column");
        (!fields.is_empty()).then(|| fields.into_iter().map(|field| (field, column)).collect())
    }

    /// Why a type cannot be a row, unless it is a type parameter.
    pub fn advise_record(&mut self, ty: Ty) -> Option<String> {
        let Some(goals) = self.record_goals(ty) else {
            let is_parameter = matches!(self.terms.pool.kind(ty), TyKind::Param(_));
            return (!is_parameter)
                .then(|| "A row is a struct or a tuple, with a field for each column.".to_owned());
        };
        let position = goals.iter().position(|&(field, column)| self.obstacle(field, column).is_some())?;
        let name = match *self.terms.pool.kind(ty) {
            TyKind::Adt(id, _) => self.terms.pool.adt(id).variants[0].fields[position].name.to_string(),
            _ => position.to_string(),
        };
        Some(format!("Its field `{name}` is `{}`. {COLUMN_TYPES}", self.describe(goals[position].0)))
    }

    /// Files with the same columns have the same type. `span` is the path of the first.
    pub fn row_type(&mut self, columns: &[Column], span: Span) -> Ty {
        let field = |column: &Column| {
            let ty = self.library_type(column.ty);
            let option = self.known.option.filter(|_| column.is_optional);
            let ty = option.map_or(ty, |option| self.terms.intern(Head::Adt(option), &[ty]));
            Field { name: column.name.as_str().into(), ty, default: None }
        };
        let fields: Vec<Field> = columns.iter().map(field).collect();
        let pool = &self.terms.pool;
        let shape = |fields: &[Field]| fields.iter().map(|it| (it.name.clone(), it.ty)).collect::<Vec<_>>();
        let known =
            pool.inferred_rows().find(|&id| shape(&pool.adt(id).variants[0].fields) == shape(&fields));
        if let Some(id) = known {
            return self.terms.intern(Head::Adt(id), &[]);
        }
        let name = self.unused_row_name(span);
        let Item::Adt(id) = self.add_adt(name, AdtKind::Struct, 0) else { return Ty::UNKNOWN };
        let decl = &mut self.adts[id.index()];
        decl.members = fields.iter().map(|field| self.names.intern(&field.name)).zip(0..).collect();
        decl.fields = vec![FieldDecl { is_pub: true, span, default: None }; fields.len()];
        let name: Rc<str> = self.text(name.symbol);
        self.terms.pool.adts[id.index()].variants = vec![Variant { name, fields }];
        self.terms.pool.add_inferred_row(id);
        self.terms.intern(Head::Adt(id), &[])
    }

    /// `Row`, `Row2` and so on, so that a message never shows two types with one name.
    fn unused_row_name(&mut self, span: Span) -> Name {
        let mut number = self.terms.pool.inferred_rows().count();
        loop {
            number += 1;
            let text = if number == 1 { "Row".to_owned() } else { format!("Row{number}") };
            if !self.terms.pool.adts.iter().any(|adt| *adt.name == text) {
                return Name { symbol: self.names.intern(&text), span };
            }
        }
    }
}
