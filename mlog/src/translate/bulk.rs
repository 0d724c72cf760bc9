//! Making and growing arrays, and the library's work on whole ones.

use zyn_bytecode::placement::{Declaration, Storage};
use zyn_bytecode::{Instr, Operand, Reg, TypeId};

use super::Home;
use super::arrays::{Cell, View, uneven_rows};
use super::flow::Translator;
use crate::Problem;
use crate::ir::{Builder, Calc, Cond, Op, Val};

impl<'m> Translator<'_, 'm> {
    pub fn push(&mut self, array: Reg, slots: &[Operand]) -> Result<(), Problem> {
        let view = self.growable(Operand::Reg(array))?;
        if let Some((index, declaration)) = self.coming_declaration(array) {
            self.out.assign(view.var(), Op::Declare(index), &[]);
            if declaration.storage != Storage::Internal {
                return self.take_shape(&view, slots);
            }
        }
        let index = self.out.variable(view.len()).into();
        let len = self.out.int(Calc::Add, index, Val::num(1));
        view.resize(&mut self.out, 0, len);
        slots.iter().enumerate().try_for_each(|(slot, &src)| self.store_element(&view, index, slot, src))
    }

    /// The first element of a declared array only says how long its rows are.
    fn take_shape(&mut self, view: &View, slots: &[Operand]) -> Result<(), Problem> {
        for (slot, &src) in slots.iter().enumerate() {
            if let Cell::Row(row) = self.cell(view, Val::ZERO, slot) {
                let source = self.array(src)?.ok_or_else(uneven_rows)?;
                self.copy_lengths(&row, &source, 0);
            }
        }
        Ok(())
    }

    fn coming_declaration(&self, array: Reg) -> Option<(usize, &'m Declaration)> {
        let is_call_on = |args: &[Operand]| args.first() == Some(&Operand::Reg(array));
        match self
            .rest_of_block()
            .iter()
            .find(|instr| !matches!(instr, Instr::Release { .. } | Instr::Move { .. }))?
        {
            Instr::CallImport { import, args, .. }
                if self.unit.module.imports[import.index()].symbol == Declaration::ARRAY_IMPORT
                    && is_call_on(args) =>
            {
                self.declaration(*args.get(2)?)
            }
            _ => None,
        }
    }

    fn declaration(&self, index: Operand) -> Option<(usize, &'m Declaration)> {
        let Operand::Int(index) = index else { return None };
        let index = usize::try_from(index).ok()?;
        Some((index, self.unit.module.placement.declarations.get(index)?))
    }

    pub fn declare(&mut self, array: Operand, len: Operand, index: Operand) -> Result<(), Problem> {
        let Some((_, declaration)) =
            self.declaration(index).filter(|found| found.1.storage != Storage::Internal)
        else {
            return self.repeat_last(array, len);
        };
        let (view, len) = (self.growable(array)?, self.scalar(len)?);
        view.resize(&mut self.out, 0, len);
        if let Some((global, _)) = declaration.globals
            && let Home::Array(external) = self.unit.global(self.out.program, global)
        {
            let external = View::whole(&external);
            self.copy_lengths(&external, &view, 0);
            self.copy(&view, &external);
            self.make_null(&external);
        }
        Ok(())
    }

    pub fn repeat_last(&mut self, array: Operand, len: Operand) -> Result<(), Problem> {
        let (view, len) = (self.growable(array)?, self.scalar(len)?);
        let (elements, old) = (self.elements(&view), self.out.variable(view.len()).into());
        let (last, len) = (self.out.int(Calc::Sub, old, Val::num(1)), self.out.int(Calc::Max, len, old));
        view.resize(&mut self.out, 0, len);
        if elements.are_flat() {
            let values: Vec<_> =
                (0..elements.columns()).map(|column| view.get(&mut self.out, column, &[last])).collect();
            for (column, value) in values.into_iter().enumerate() {
                self.out.effect(Op::Fill(column), &[view.var().into(), value, old, len]);
            }
        } else {
            self.out.for_range(old, len, |out, index| elements.copy(out, (&view, index), (&view, last)));
        }
        Ok(())
    }

    pub fn truncate(&mut self, array: Reg, len: Operand) -> Result<(), Problem> {
        let (view, len) = (self.growable(Operand::Reg(array))?, self.scalar(len)?);
        let shorter = self.out.int(Calc::Min, len, view.len());
        self.out.when(Cond::Le, Val::ZERO, len, |out| out.set(view.len(), shorter));
        Ok(())
    }

    pub fn slice(&mut self, dst: Reg, array: Operand, start: Operand, end: Operand) -> Result<(), Problem> {
        let (from, start, end) = (self.readable(array)?, self.scalar(start)?, self.scalar(end)?);
        let to = View::whole(&self.unit.new_array(self.out.program, from.row.ty, false));
        self.make_empty(&to);
        let (len, spare) = (self.out.int(Calc::Sub, end, start), self.out.int(Calc::Sub, from.len(), end));
        for margin in [start, len, spare] {
            self.out.check_within(margin, 0.0, f64::MAX, "the range is out of bounds");
        }
        // A slice is never longer than its source, which bounds the room that it needs.
        let len = self.out.int(Calc::Min, len, from.len());
        self.append_range(&to, &from, start, len);
        self.own(dst, &to);
        Ok(())
    }

    pub fn extend(&mut self, array: Operand, other: Operand) -> Result<(), Problem> {
        let (to, from) = (self.growable(array)?, self.readable(other)?);
        let count = self.out.variable(from.len());
        self.append_range(&to, &from, Val::ZERO, count.into());
        Ok(())
    }

    fn append_range(&mut self, to: &View, from: &View, start: Val, count: Val) {
        let (elements, old) = (self.elements(to), self.out.variable(to.len()));
        let len = self.out.int(Calc::Add, old, count);
        to.resize(&mut self.out, 0, len);
        self.copy_lengths(to, from, 1);
        self.out.for_range(Val::ZERO, count, |out, index| {
            let (target, source) = (out.int(Calc::Add, index, old), out.int(Calc::Add, index, start));
            elements.copy(out, (to, target), (from, source));
        });
    }

    pub fn reverse(&mut self, array: Operand) -> Result<(), Problem> {
        let view = self.writable(array)?;
        let elements = self.elements(&view);
        let (half, last) = (
            self.out.int(Calc::Idiv, view.len(), Val::num(2)),
            self.out.int(Calc::Sub, view.len(), Val::num(1)),
        );
        self.out.for_range(Val::ZERO, half, |out, index| {
            let opposite = out.int(Calc::Sub, last, index);
            elements.swap(out, &view, index, opposite);
        });
        Ok(())
    }

    pub fn move_element(&mut self, array: Operand, source: Operand, target: Operand) -> Result<(), Problem> {
        let (view, source, target) = (self.writable(array)?, self.scalar(source)?, self.scalar(target)?);
        let (elements, at) = (self.elements(&view), self.out.variable(source));
        let step = self.out.value(Op::Select(Cond::Lt), &[source, target, Val::num(1), Val::num(-1)]);
        self.check_index(&view, source);
        self.out.repeat(|out, done| {
            out.require(Cond::Ne, at, target, done);
            let next = out.int(Calc::Add, at, step);
            elements.swap(out, &view, at.into(), next);
            out.set(at, next);
        });
        Ok(())
    }

    /// Shell's sort, which is short and needs no room.
    pub fn sort(&mut self, array: Operand) -> Result<(), Problem> {
        let view = self.writable(array)?;
        self.require_numbers(&view)?;
        let gap = self.out.variable(view.len());
        self.out.repeat(|out, sorted| {
            out.require(Cond::Lt, Val::num(1), gap, sorted);
            out.add_to(gap, 1);
            out.assign(gap, Op::Int(Calc::Idiv), &[gap.into(), Val::num(3)]);
            insert_each(out, &view, gap.into(), |_, item| item);
        });
        Ok(())
    }

    pub fn sorted_indexes(&mut self, dst: Reg, ty: TypeId, keys: Operand) -> Result<(), Problem> {
        let (keys, order) =
            (self.readable(keys)?, View::whole(&self.unit.new_array(self.out.program, ty, false)));
        self.require_numbers(&keys).and(self.require_numbers(&order))?;
        self.make_empty(&order);
        order.resize(&mut self.out, 0, keys.len().into());
        self.out.for_range(Val::ZERO, keys.len().into(), |out, index| order.put(out, 0, &[index], index));
        // With a gap of 1, ties keep their order.
        insert_each(&mut self.out, &order, Val::num(1), |out, index| keys.get(out, 0, &[index]));
        self.own(dst, &order);
        Ok(())
    }

    fn require_numbers(&self, view: &View) -> Result<(), Problem> {
        match &self.unit.shapes.info(view.row.ty).columns[..] {
            [only] if !only.is_text && only.levels.len() == 1 => Ok(()),
            _ => Err(Problem::new("a processor can sort only by numbers", None)),
        }
    }
}

/// Sorts each run of elements that lie `gap` apart, by insertion.
fn insert_each(out: &mut Builder, view: &View, gap: Val, key: impl Fn(&mut Builder, Val) -> Val) {
    out.for_range(gap, view.len().into(), |out, next| {
        let (item, hole) = (view.get(out, 0, &[next]), out.variable(next));
        let own_key = key(out, item);
        out.repeat(|out, found| {
            let below = out.int(Calc::Sub, hole, gap);
            let other = view.get(out, 0, &[below]);
            let other_key = key(out, other);
            out.require(Cond::FloatLt, own_key, other_key, found);
            view.put(out, 0, &[hole.into()], other);
            out.set(hole, below);
            out.require(Cond::Le, gap, hole, found);
        });
        view.put(out, 0, &[hole.into()], item);
    });
}
