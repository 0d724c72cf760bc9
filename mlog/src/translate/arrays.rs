//! Elements, rows and copies of arrays.

use zyn_bytecode::{Operand, Reg, Slot, TypeId};

use super::flow::{Held, Translator};
use super::{Array, NULL_LENGTH};
use crate::Problem;
use crate::ir::{Builder, Guard, Op, Val, Var};

/// An array, or one of those inside its elements, without saying which.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub array: Array,
    pub ty: TypeId,
    column: usize,
    level: usize,
    depth: usize,
}

impl Row {
    pub fn whole(array: &Array) -> Row {
        Row { array: array.clone(), ty: array.ty, column: 0, level: 0, depth: 0 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub row: Row,
    indexes: Vec<Val>,
}

impl View {
    pub fn whole(array: &Array) -> View {
        View { row: Row::whole(array), indexes: Vec::new() }
    }

    pub fn len(&self) -> Var {
        self.row.array.lens[self.row.level]
    }

    pub fn var(&self) -> Var {
        self.row.array.var
    }

    pub fn is_whole(&self) -> bool {
        self.indexes.is_empty()
    }

    pub fn get(&self, out: &mut Builder, column: usize, indexes: &[Val]) -> Val {
        out.value(
            Op::Get(self.row.column + column),
            &[&[self.var().into()], &self.indexes[..], indexes].concat(),
        )
    }

    pub fn put(&self, out: &mut Builder, column: usize, indexes: &[Val], value: Val) {
        let args = [&[self.var().into(), value], &self.indexes[..], indexes].concat();
        out.effect(Op::Put(self.row.column + column), &args);
    }

    /// Sets the length of one of its levels.
    pub fn resize(&self, out: &mut Builder, level: usize, len: Val) {
        let level = self.row.level + level;
        out.set(self.row.array.lens[level], len);
        out.effect(Op::Shape(level), &[self.var().into(), self.row.array.lens[level].into()]);
    }

    fn len_at(&self, level: usize) -> Val {
        self.row.array.lens[self.row.level + level].into()
    }
}

/// One slot of an element.
pub enum Cell {
    Scalar(usize),
    Row(View),
}

pub fn uneven_rows() -> Problem {
    Problem::new("on a processor, the arrays inside an array must all have one constant length", None)
}

impl Translator<'_, '_> {
    pub fn view_of(&mut self, reg: Reg) -> Option<View> {
        let Held::Array(row) = self.state.get(&reg)?.clone() else { return None };
        Some(View { indexes: (1..=row.depth).map(|depth| self.scalar_of(reg, depth).into()).collect(), row })
    }

    /// `None` if the operand is null, or no array.
    pub fn array(&mut self, operand: Operand) -> Result<Option<View>, Problem> {
        Ok(match operand {
            Operand::Reg(reg) => self.view_of(reg),
            Operand::Constant(id) => {
                let slot = Slot::Ref(self.unit.module.constants[id.index()].ty());
                let is_array = self.unit.shapes.array_type(slot).is_some();
                is_array
                    .then(|| self.unit.constant_array(self.out.program, id))
                    .transpose()?
                    .as_ref()
                    .map(View::whole)
            }
            _ => None,
        })
    }

    pub fn readable(&mut self, operand: Operand) -> Result<View, Problem> {
        self.array(operand)?.ok_or_else(|| {
            Problem::new("a processor cannot look inside a text, or any collection but an array", None)
                .hint("texts can be printed, and constant ones compared; do the rest at `comptime`")
        })
    }

    pub fn writable(&mut self, operand: Operand) -> Result<View, Problem> {
        Some(self.readable(operand)?).filter(|view| view.row.array.is_writable).ok_or_else(|| {
            Problem::new("on a processor, which array is changed must be known at compile time", None)
        })
    }

    pub fn growable(&mut self, operand: Operand) -> Result<View, Problem> {
        Some(self.writable(operand)?).filter(View::is_whole).ok_or_else(uneven_rows)
    }

    pub fn borrow(&mut self, reg: Reg, view: &View) {
        let indexes: Vec<_> = view.indexes.iter().map(|&index| self.out.variable(index)).collect();
        for (depth, index) in (1..).zip(indexes) {
            let var = self.scalar_of(reg, depth);
            self.out.set(var, index);
        }
        self.state.insert(reg, Held::Array(view.row.clone()));
    }

    pub fn own(&mut self, reg: Reg, view: &View) {
        let own = View::whole(&self.own_array(reg, view.row.ty));
        self.copy(&own, view);
        self.borrow(reg, &own);
    }

    pub fn make_empty(&mut self, view: &View) {
        self.out.assign(view.var(), Op::New, &[]);
        self.out.set(view.len(), Val::ZERO);
        view.row.array.lens[1..].iter().for_each(|&len| self.out.assign(len, Op::Unset, &[]));
    }

    pub fn make_null(&mut self, view: &View) {
        self.out.assign(view.var(), Op::Fresh, &[]);
        self.out.set(view.len(), Val::num(NULL_LENGTH));
    }

    pub fn check_index(&mut self, view: &View, index: Val) {
        let name = view.var().into();
        self.out.effect(Op::Check(Guard::Index), &[index, Val::ZERO, view.len().into(), name]);
    }

    pub fn cell(&self, view: &View, index: Val, slot: usize) -> Cell {
        let (module, row) = (self.unit.module, &view.row);
        let (column, level) = self.unit.shapes.start_of(module, row.ty, slot);
        let Some(ty) = self.unit.shapes.array_type(module.types[row.ty.index()].slots[slot]) else {
            return Cell::Scalar(column);
        };
        let (column, level, depth) = (row.column + column, row.level + level, row.depth + 1);
        let indexes = [&view.indexes[..], &[index]].concat();
        Cell::Row(View { row: Row { array: row.array.clone(), ty, column, level, depth }, indexes })
    }

    pub fn store_element(
        &mut self,
        view: &View,
        index: Val,
        slot: usize,
        src: Operand,
    ) -> Result<(), Problem> {
        match self.cell(view, index, slot) {
            Cell::Scalar(column) => {
                let value = self.scalar(src)?;
                view.put(&mut self.out, column, &[index], value);
            }
            Cell::Row(row) => {
                let source = self.array(src)?.ok_or_else(uneven_rows)?;
                self.copy(&row, &source);
            }
        }
        Ok(())
    }

    /// Gives `to` the lengths of `from`, from this level down.
    pub fn copy_lengths(&mut self, to: &View, from: &View, first_level: usize) {
        let levels = self.unit.shapes.info(to.row.ty).levels.min(self.unit.shapes.info(from.row.ty).levels);
        (first_level..levels).for_each(|level| to.resize(&mut self.out, level, from.len_at(level)));
    }

    pub fn copy(&mut self, to: &View, from: &View) {
        if to == from || to.row.ty != from.row.ty {
            return;
        }
        if to.is_whole() && from.is_whole() {
            self.out.assign(to.var(), Op::Copy, &[from.var().into()]);
            return self.copy_lengths(to, from, 0);
        }
        if to.is_whole() {
            self.make_empty(to);
        }
        self.copy_lengths(to, from, 0);
        let elements = self.elements(to);
        self.out.for_range(Val::ZERO, from.len().into(), |out, index| {
            elements.copy(out, (to, index), (from, index))
        });
    }

    pub fn elements(&self, view: &View) -> Elements {
        Elements(
            self.unit
                .shapes
                .info(view.row.ty)
                .columns
                .iter()
                .map(|column| column.levels[1..].to_vec())
                .collect(),
        )
    }
}

/// For each column of an element, the levels inside it.
pub struct Elements(Vec<Vec<usize>>);

impl Elements {
    pub fn columns(&self) -> usize {
        self.0.len()
    }

    pub fn are_flat(&self) -> bool {
        self.0.iter().all(Vec::is_empty)
    }

    pub fn copy(&self, out: &mut Builder, (to, target): (&View, Val), (from, source): (&View, Val)) {
        self.for_each_scalar(out, from, &mut |out, column, inner| {
            let value = from.get(out, column, &[&[source], inner].concat());
            to.put(out, column, &[&[target], inner].concat(), value);
        });
    }

    pub fn swap(&self, out: &mut Builder, view: &View, a: Val, b: Val) {
        self.for_each_scalar(out, view, &mut |out, column, inner| {
            let [a, b] = [a, b].map(|index| [&[index], inner].concat());
            let (at_a, at_b) = (view.get(out, column, &a), view.get(out, column, &b));
            view.put(out, column, &a, at_b);
            view.put(out, column, &b, at_a);
        });
    }

    fn for_each_scalar(&self, out: &mut Builder, view: &View, visit: &mut Visit) {
        fn nest(out: &mut Builder, lens: &[Val], column: usize, indexes: &[Val], visit: &mut Visit) {
            let [len, lens @ ..] = lens else { return visit(out, column, indexes) };
            out.for_range(Val::ZERO, *len, |out, index| {
                nest(out, lens, column, &[indexes, &[index]].concat(), visit)
            });
        }
        for (column, levels) in self.0.iter().enumerate() {
            let lens: Vec<_> = levels.iter().map(|&level| view.len_at(level)).collect();
            nest(out, &lens, column, &[], visit);
        }
    }
}

type Visit<'a> = dyn FnMut(&mut Builder, usize, &[Val]) + 'a;
