//! `external` variables, whose contents matter even when the program reads them no more.

use std::rc::Rc;

use zyn_bytecode::GlobalId;
use zyn_bytecode::placement::Storage;

use super::{Home, Unit};
use crate::Problem;
use crate::ir::{ArrayInfo, Column, ENTRY, Exit, Graph, Inst, MAIN, Op, Program, Val, Var, VarInfo};

impl Unit<'_> {
    pub fn declare_externals(&mut self, program: &mut Program) -> Result<(), Problem> {
        let placement = &self.module.placement;
        for (index, declaration) in placement.declarations.iter().enumerate() {
            let Storage::External(heap) = declaration.storage else { continue };
            let (name, site) = (&declaration.name, Some(declaration.site));
            let Some(heap) = heap else {
                return Err(Problem::new(format!("`{name}` is external, but there is no heap for it"), site)
                    .hint("add `allocate heap in bank1`, or name a heap: `external(name)`"));
            };
            let Some((first, count)) = declaration.globals else { continue };
            let slots = &self.module.globals[first.index()..][..count as usize];
            let is_volatile = placement.heaps[heap as usize].is_public;
            let external = |info| {
                Some(Rc::new(ArrayInfo { external: Some(index), is_volatile, is_global: true, ..info }))
            };
            match slots.iter().find_map(|&slot| self.shapes.array_type(slot)) {
                Some(ty) if declaration.is_array && count == 1 => {
                    let array = self.new_array(program, ty, true);
                    program[array.var].array = external((*self.shapes.info(ty)).clone());
                    self.globals.insert(first, Home::Array(array));
                }
                Some(_) => {
                    return Err(Problem::new(
                        format!("`{name}` is external, and has an array inside it"),
                        site,
                    )
                    .hint("declare the array as an `external` variable of its own"));
                }
                None => {
                    let columns =
                        slots.iter().map(|slot| Column { levels: vec![0], is_text: slot.is_ref() }).collect();
                    let array = external(ArrayInfo { columns, levels: 1, ..ArrayInfo::default() });
                    let var = program.add_var(VarInfo { is_shared: true, array, ..VarInfo::default() });
                    self.start.push(Inst {
                        op: Op::Shape(0),
                        dst: None,
                        args: vec![var.into(), Val::num(1)],
                        site,
                    });
                    let homes =
                        (0..count).map(|at| (GlobalId(first.0 + at), Home::External(var, at as usize)));
                    self.globals.extend(homes);
                }
            }
        }
        Ok(())
    }
}

/// Makes each external array live wherever the program may stop, wait or stay for ever, so that no copy of it is
/// changed in its place. That does not hold while it is lent out: the borrower is meant to work in place.
pub fn keep_in_place(program: &mut Program) {
    let mut arrays: Vec<_> =
        program.insts().filter(|inst| inst.op == Op::Copy).filter_map(|inst| inst.dst).collect();
    arrays.extend(program.insts().filter(|inst| inst.op == Op::Copy).filter_map(Inst::array));
    arrays.retain(|&array| program[array].is_external());
    arrays.sort();
    arrays.dedup();
    for array in arrays {
        let is_lent = where_lent(program, array);
        for (function, is_lent) in program.functions.iter_mut().zip(is_lent) {
            let graph = Graph::of(function);
            for &id in &graph.order {
                let block = &mut function.blocks[id];
                let keep = Inst { op: Op::Keep, dst: None, args: vec![array.into()], site: None };
                let mut is_lent = is_lent[id];
                for inst in std::mem::take(&mut block.insts) {
                    is_lent = lent_after(&inst, array, is_lent);
                    block.insts.extend(
                        (!is_lent && matches!(inst.op, Op::Command(_) | Op::Raw)).then(|| keep.clone()),
                    );
                    block.insts.push(inst);
                }
                if !is_lent && (block.exit == Exit::Stop || graph.is_revisited(id)) {
                    block.insts.push(keep);
                }
            }
        }
    }
}

fn lent_after(inst: &Inst, array: Var, is_lent: bool) -> bool {
    if inst.dst == Some(array) { inst.op == Op::Fresh } else { is_lent }
}

/// For the start of each block of each function.
fn where_lent(program: &Program, array: Var) -> Vec<Vec<bool>> {
    let mut seen: Vec<_> =
        program.functions.iter().map(|function| vec![[false; 2]; function.blocks.len()]).collect();
    let mut pending = vec![(MAIN, ENTRY, false)];
    while let Some((function, id, mut is_lent)) = pending.pop() {
        if std::mem::replace(&mut seen[function][id][usize::from(is_lent)], true) {
            continue;
        }
        let block = &program.functions[function].blocks[id];
        for inst in &block.insts {
            is_lent = lent_after(inst, array, is_lent);
            pending.extend(inst.callee().map(|callee| (callee, ENTRY, is_lent)));
        }
        pending.extend(block.exit.targets().iter().map(|&target| (function, target, is_lent)));
    }
    seen.iter().map(|blocks| blocks.iter().map(|&[_, is_lent]| is_lent).collect()).collect()
}
