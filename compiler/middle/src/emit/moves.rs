//! Orders the moves that hand a block its arguments, which must act as if all happened at once.

use hashbrown::HashMap;
use zyn_bytecode::{Instr, Operand, Reg};

pub struct Transfer {
    pub dst: Reg,
    pub src: Operand,
    /// The source owns its reference and goes on doing so.
    pub is_loan: bool,
}

/// `spare` gives a register that breaks a cycle.
pub fn sequence(mut transfers: Vec<Transfer>, mut spare: impl FnMut() -> Reg, out: &mut Vec<Instr>) {
    transfers.retain(|transfer| transfer.src != Operand::Reg(transfer.dst));
    if transfers.is_empty() {
        return;
    }
    let mut readers: HashMap<Operand, u32> = HashMap::new();
    transfers.iter().for_each(|transfer| *readers.entry(transfer.src).or_default() += 1);
    let writer: HashMap<Operand, usize> =
        transfers.iter().enumerate().map(|(index, transfer)| (Operand::Reg(transfer.dst), index)).collect();
    let mut is_done = vec![false; transfers.len()];

    // A move is safe once nothing still has to read its destination, and may make its source's safe.
    for first in 0..transfers.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| !is_done[index])
            && let Transfer { dst, src, is_loan } = transfers[index]
            && readers.get(&Operand::Reg(dst)).is_none_or(|&count| count == 0)
        {
            out.push(match src {
                Operand::Reg(src) if is_loan => Instr::Borrow { dst, src },
                _ => Instr::Move { dst, src },
            });
            is_done[index] = true;
            readers.entry(src).and_modify(|count| *count -= 1);
            next = writer.get(&src).copied();
        }
    }
    // Only cycles are left.
    for first in 0..transfers.len() {
        if is_done[first] {
            continue;
        }
        let (saved, holder) = (Operand::Reg(transfers[first].dst), spare());
        out.push(Instr::Move { dst: holder, src: saved });
        let mut index = first;
        while !std::mem::replace(&mut is_done[index], true) {
            let Transfer { dst, src, .. } = transfers[index];
            out.push(Instr::Move { dst, src: if src == saved { Operand::Reg(holder) } else { src } });
            index = writer[&src];
        }
    }
}
