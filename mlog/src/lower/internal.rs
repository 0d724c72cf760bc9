//! Arrays in processor variables, one for each slot. An index picks one by `select`, or through a table of jumps.

use std::collections::{BTreeMap, HashMap};

use super::storage::Array;
use crate::Options;
use crate::ir::{Builder, Cond, Exit, FunctionId, Op, Program, Val, Var, VarInfo};

/// Up to this many elements, a `select` for each is no slower than a table.
const MOST_SELECTED: usize = 4;

pub fn steps(len: usize, options: Options) -> u32 {
    if options.has_select() && len <= MOST_SELECTED { len as u32 } else { 4 }
}

/// One table serves all accesses, as a function that the optimiser inlines while there is room.
#[derive(Clone, Copy)]
struct Routine {
    function: FunctionId,
    index: Var,
    value: Var,
}

#[derive(Default)]
pub struct Internal {
    /// By slot. Only what may be read has a variable.
    pub elements: BTreeMap<usize, Var>,
    /// By column, and by whether it writes.
    routines: HashMap<(usize, bool), Routine>,
}

impl Internal {
    pub fn new(program: &mut Program, array: &Array, slots: impl IntoIterator<Item = usize>) -> Internal {
        let info = VarInfo { is_shared: !array.is_per_call, is_element: array.indexed > 0, array: None };
        let elements = slots.into_iter().map(|slot| (slot, program.add_var(info.clone()))).collect();
        Internal { elements, routines: HashMap::new() }
    }

    /// Writes the value if there is one, and reads otherwise.
    pub fn access(
        &mut self,
        out: &mut Builder,
        array: &Array,
        (column, index): (usize, Val),
        value: Option<Val>,
        options: Options,
    ) -> Val {
        let (start, len) = (array.column_start(column), array.column_size(column));
        if let Some(index) = index.number() {
            let element =
                self.elements.get(&(start + index as usize)).filter(|_| (0.0..len as f64).contains(&index));
            element.zip(value).into_iter().for_each(|(&element, value)| out.set(element, value));
            return element.map_or(Val::Null, |&element| element.into());
        }
        let elements: Vec<_> = self.elements.range(start..start + len).map(|(_, &element)| element).collect();
        if len <= MOST_SELECTED && options.has_select() || len <= 2 {
            return select(out, &elements, index, value);
        }
        if array.is_per_call {
            return table(out, &elements, index, value);
        }
        let routine = *self.routines.entry((column, value.is_some())).or_insert_with(|| {
            let (function, index, passed) =
                (out.program.add_function(), out.program.shared(), out.program.shared());
            let mut body = Builder::new(out.program, function, None);
            let result = table(&mut body, &elements, index.into(), value.map(|_| passed.into()));
            body.set(passed, result);
            body.end(Exit::Return);
            Routine { function, index, value: passed }
        });
        out.set(routine.index, index);
        value.into_iter().for_each(|value| out.set(routine.value, value));
        out.effect(Op::Call(routine.function), &[]);
        if value.is_some() { Val::Null } else { routine.value.into() }
    }
}

fn select(out: &mut Builder, elements: &[Var], index: Val, value: Option<Val>) -> Val {
    let mut result = Val::Null;
    for (at, &element) in elements.iter().enumerate() {
        let choice = |yes: Val, no: Val| [index, Val::count(at), yes, no];
        match value {
            Some(value) => out.assign(element, Op::Select(Cond::Eq), &choice(value, element.into())),
            None if at == 0 => result = element.into(),
            None => result = out.value(Op::Select(Cond::Eq), &choice(element.into(), result)),
        }
    }
    result
}

fn table(out: &mut Builder, elements: &[Var], index: Val, value: Option<Val>) -> Val {
    let args: Vec<_> =
        [index].into_iter().chain(value).chain(elements.iter().map(|&element| element.into())).collect();
    if value.is_none() {
        return out.value(Op::Pick, &args);
    }
    out.effect(Op::Poke, &args);
    Val::Null
}
