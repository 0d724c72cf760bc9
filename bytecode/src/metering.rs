//! Where an engine charges for calls. It works that out itself, so a module cannot leave a charge out.
//!
//! An engine also charges for backward jumps. Between two charges a program then runs no more than forward
//! through a few functions, and through the functions that those call and that call none themselves.

use crate::{Function, Instr};

fn is_call(instr: &Instr) -> bool {
    matches!(instr, Instr::Call { .. } | Instr::CallMethod { .. })
}

impl Function {
    /// Marks instructions of verified code so that every path from its start to a call passes one of them,
    /// and not by a backward jump. An early return, such as the base case of a recursion, passes none.
    pub fn tolls(&self) -> Vec<bool> {
        let code = &self.code;
        let mut tolls = vec![false; code.len()];
        let Some(mut border) = code.iter().position(is_call) else { return tolls };
        // Whether it can only run forward to the function's end, without a call.
        let mut is_quiet = vec![false; code.len() + 1];
        let mut starts_block = vec![false; code.len() + 1];
        for (at, instr) in code.iter().enumerate().rev() {
            let mut quiet = !is_call(instr) && (!instr.falls_through() || is_quiet[at + 1]);
            starts_block[at + 1] |= !instr.falls_through();
            instr.for_each_target(|label| {
                let target = label.0 as usize;
                quiet &= target > at && is_quiet[target];
                (starts_block[target], starts_block[at + 1]) = (true, true);
                border = if at >= border { border.min(target) } else { border };
            });
            is_quiet[at] = quiet;
        }
        let border = starts_block[..=border].iter().rposition(|&starts| starts).unwrap_or(0);
        tolls[border] = true;
        for instr in &code[..border] {
            instr.for_each_target(|label| {
                let target = label.0 as usize;
                tolls[target] |= target > border && !is_quiet[target];
            });
        }
        tolls
    }
}
