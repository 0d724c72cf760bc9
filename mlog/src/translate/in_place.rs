//! Finds the functions that change an array which they only borrow, as the library's `swap` does.

use std::collections::BTreeSet;

use zyn_bytecode::{Function, Instr, Module, Operand, Passing, Place, Reg};

/// For each parameter of each function. It may say so of one that is left alone, which costs at most a copy.
pub fn changed_parameters(module: &Module) -> Vec<Vec<bool>> {
    let mut changed: Vec<_> =
        module.functions.iter().map(|function| vec![false; function.signature.params.len()]).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (id, function) in module.functions.iter().enumerate() {
            for (at, param) in function.signature.params.iter().enumerate() {
                let is_open = param.slot.is_ref() && param.passing == Passing::Borrowed && !changed[id][at];
                if is_open && changes(module, function, Reg(at as u32), &changed) {
                    (changed[id][at], has_grown) = (true, true);
                }
            }
        }
    }
    changed
}

fn changes(module: &Module, function: &Function, param: Reg, changed: &[Vec<bool>]) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![(0, param)]);
    while let Some((at, reg)) = pending.pop() {
        let Some(instr) = function.code.get(at as usize).filter(|_| seen.insert((at, reg))) else { continue };
        let is_inside = |place: Place| matches!(place, Place::Element { array, .. } if array == reg);
        let passes = |args: &[Operand], is_changed: &dyn Fn(usize) -> bool| {
            args.iter().enumerate().any(|(at, &arg)| arg == Operand::Reg(reg) && is_changed(at))
        };
        let is_change = match *instr {
            Instr::Store { place, .. } | Instr::Take { place, .. } | Instr::LoadUnique { place, .. } => {
                is_inside(place)
            }
            Instr::Push { array, .. } | Instr::Truncate { array, .. } => array == reg,
            Instr::Call { function, ref args, .. } => passes(args, &|at| changed[function.index()][at]),
            Instr::CallImport { import, ref args, .. } => passes(args, &|at| {
                module.imports[import.index()].signature.params[at].passing == Passing::Mutated
            }),
            _ => false,
        };
        if is_change {
            return true;
        }
        let mut holders = vec![reg];
        instr.for_each_written(|written| holders.retain(|&holder| holder != written));
        if let Instr::Borrow { dst, src } | Instr::Move { dst, src: Operand::Reg(src) } = *instr {
            holders.extend((src == reg).then_some(dst));
        }
        for holder in holders {
            instr.for_each_target(|target| pending.push((target.0, holder)));
            pending.extend(instr.falls_through().then_some((at + 1, holder)));
        }
    }
    false
}
