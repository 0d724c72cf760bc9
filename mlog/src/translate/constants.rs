//! Constant arrays, which the program writes out when it starts.

use std::rc::Rc;

use zyn_bytecode::{Constant, ConstantId, Operand};

use super::{Array, Unit, refuse_type};
use crate::Problem;
use crate::ir::{EXACT_INTEGERS, Inst, Op, Program, Table, Val};

/// Constants may share their rows, so a small module can describe any size.
const MOST_VALUES: usize = 1 << 20;

struct Flattened {
    columns: Vec<Vec<Val>>,
    lens: Vec<Option<u32>>,
    values: usize,
}

pub fn inexact(int: i64) -> Problem {
    Problem::new(format!("a processor cannot hold the integer {int}"), None)
        .hint("its numbers are floats, in which integers are exact up to 2^53")
}

impl Unit<'_> {
    /// The value of an operand that is no register and no array.
    pub fn immediate(&self, program: &mut Program, operand: Operand) -> Result<Val, Problem> {
        match operand {
            Operand::Int(int) => {
                // `i64.MAX` passes, rounded up, as it is often the first value of a search for the least.
                if int.unsigned_abs() > EXACT_INTEGERS as u64 && int as f64 as i64 != int {
                    return Err(inexact(int));
                }
                Ok(Val::num(int as f64))
            }
            Operand::Float(bits) if f64::from_bits(bits).is_finite() => Ok(Val::num(f64::from_bits(bits))),
            Operand::Float(_) => Err(Problem::new("a processor has no infinity or NaN", None)
                .hint("use `f64.MAX`, `f64.MIN` or an `Option`")),
            Operand::Null | Operand::Reg(_) => Ok(Val::Null),
            Operand::Constant(id) => match &self.module.constants[id.index()] {
                Constant::Str(text) => Ok(program.text(text)),
                // A function that captures nothing is the number of its type. Null equals none of them.
                Constant::Unit(ty) => Ok(Val::num(ty.0)),
                Constant::Object { ty, .. } => Err(refuse_type(self.module, *ty)),
            },
        }
    }

    pub fn constant_array(&mut self, program: &mut Program, id: ConstantId) -> Result<Array, Problem> {
        if let Some(known) = self.constants.get(&id) {
            return Ok(known.clone());
        }
        let ty = self.module.constants[id.index()].ty();
        let info = self.shapes.info(ty);
        let mut flat = Flattened {
            columns: vec![Vec::new(); info.columns.len()],
            lens: vec![None; info.levels],
            values: 0,
        };
        self.flatten(program, Operand::Constant(id), (0, 0), &mut flat)?;
        let array = Array { is_writable: false, ..self.new_global_array(program, ty) };
        let op = Op::Table(program.tables.len());
        program.tables.push(Rc::new(Table { constant: id, columns: flat.columns }));
        self.start.push(Inst { op, dst: Some(array.var), args: Vec::new(), site: None });
        for (level, len) in flat.lens.iter().enumerate() {
            let Some(len) = len.map(Val::num) else { continue };
            self.start.push(Inst::set(array.lens[level], len, None));
            self.start.push(Inst {
                op: Op::Shape(level),
                dst: None,
                args: vec![array.var.into(), len],
                site: None,
            });
        }
        self.constants.insert(id, array.clone());
        Ok(array)
    }

    fn flatten(
        &self,
        program: &mut Program,
        operand: Operand,
        (column, level): (usize, usize),
        flat: &mut Flattened,
    ) -> Result<(), Problem> {
        let Operand::Constant(id) = operand else { return Err(super::arrays::uneven_rows()) };
        let Constant::Object { ty, len, slots } = &self.module.constants[id.index()] else { return Ok(()) };
        if *flat.lens[level].get_or_insert(*len) != *len {
            return Err(super::arrays::uneven_rows());
        }
        flat.values += slots.len() + 1;
        if flat.values > MOST_VALUES {
            return Err(Problem::new("this constant array is too large for a processor", None)
                .hint("each element takes one of its 1000 instructions"));
        }
        let element = &self.module.types[ty.index()].slots;
        for (&value, (at, &slot)) in slots.iter().zip(element.iter().enumerate().cycle()) {
            let start = self.shapes.start_of(self.module, *ty, at);
            match self.shapes.array_type(slot) {
                Some(_) => self.flatten(program, value, (column + start.0, level + start.1), flat)?,
                None => flat.columns[column + start.0].push(self.immediate(program, value)?),
            }
        }
        Ok(())
    }
}
