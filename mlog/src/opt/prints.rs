//! Prints neighbouring constants in one step.

use crate::ir::{Inst, Op, Piece, Program};
use crate::limits::TEXT_BUFFER;
use crate::lower::text::{is_literal, show};

pub fn merge(program: &mut Program) {
    let mut functions = std::mem::take(&mut program.functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        // The last print, if it is constant and nothing since can be observed.
        let (mut insts, mut open) = (Vec::<Inst>::new(), None::<(usize, String)>);
        for mut inst in block.insts.drain(..) {
            let text = constant(program, &inst);
            if let Some(text) = &text {
                (inst.op, inst.args[0]) = (Op::Print, program.text(text));
            }
            match (text, &mut open) {
                (Some(text), _) if text.is_empty() => continue,
                (Some(text), Some((at, so_far))) if so_far.len() + text.len() <= TEXT_BUFFER => {
                    so_far.push_str(&text);
                    insts[*at].args[0] = program.text(so_far);
                    continue;
                }
                (Some(text), _) => open = Some((insts.len(), text)),
                (None, _) if inst.is_pure() => {}
                (None, _) => open = None,
            }
            insts.push(inst);
        }
        block.insts = insts;
    }
    program.functions = functions;
}

/// What the instruction prints, if a literal can say it.
fn constant(program: &Program, inst: &Inst) -> Option<String> {
    let shown = |form| show(program, form, inst.args[0]);
    match inst.op {
        Op::Print => shown(Piece::Text).or_else(|| shown(Piece::Int)),
        Op::PrintChar => shown(Piece::Char).filter(|text| text.chars().all(is_literal)),
        _ => None,
    }
}
