//! Turns what is abstract into what a processor has: texts, arrays and recursion.

pub mod access;
pub mod buffer;
pub mod commands;
mod cursor;
mod eager;
mod in_memory;
mod internal;
pub mod lengths;
pub mod operators;
pub mod plan;
pub mod stack;
pub mod storage;
pub mod text;

use crate::ir::{Op, Program, Val, Vars};

/// The variables that may hold a text or a block.
fn objects(program: &Program) -> Vars {
    let mut objects = Vars::new(program);
    loop {
        let before = objects.clone();
        for inst in program.insts() {
            let is_object = |arg: &Val| match *arg {
                Val::Var(var) => objects.contains(var),
                other => matches!(other, Val::Text(_) | Val::Word(_)),
            };
            let gives_object = match inst.op {
                Op::Set => is_object(&inst.args[0]),
                Op::Select(_) => inst.args[2..].iter().any(is_object),
                Op::Pick | Op::Poke => inst.args[1..].iter().any(is_object),
                Op::Read(_) => {
                    let info = inst.array().and_then(|array| program[array].array.as_ref());
                    info.is_some_and(|info| info.columns.iter().any(|column| column.is_text))
                }
                _ => false,
            };
            if gives_object {
                objects.extend(inst.writes());
            }
        }
        if objects == before {
            return objects;
        }
    }
}
