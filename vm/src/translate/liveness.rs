//! Which registers may still be read. It only decides whether a result needs storing, so it may err
//! towards "live": it does so for high registers and for deeply tangled loops, to stay linear.

use zyn_bytecode::{Instr, Reg};

const WORDS: usize = 4;
const MAX_PASSES: usize = 16;

type Set = [u64; WORDS];

/// The live registers just before each instruction, and at the end.
pub struct Liveness(Vec<Set>);

fn position(reg: Reg) -> (usize, u64) {
    (reg.0 as usize / 64, 1 << (reg.0 % 64))
}

impl Liveness {
    pub fn new(code: &[Instr]) -> Liveness {
        let mut before = vec![[0; WORDS]; code.len() + 1];
        if !(0..MAX_PASSES).any(|_| pass(code, &mut before)) {
            before.fill([u64::MAX; WORDS]);
        }
        Liveness(before)
    }

    pub fn is_live_before(&self, instruction: u32, reg: Reg) -> bool {
        let (word, bit) = position(reg);
        self.0[instruction as usize].get(word).is_none_or(|word| word & bit != 0)
    }
}

/// Says whether the sets have settled.
fn pass(code: &[Instr], before: &mut [Set]) -> bool {
    let (mut changed, mut has_loop) = (false, false);
    for (at, instr) in code.iter().enumerate().rev() {
        let mut live = if instr.falls_through() { before[at + 1] } else { [0; WORDS] };
        instr.for_each_target(|target| {
            has_loop |= target.0 as usize <= at;
            live.iter_mut().zip(before[target.0 as usize]).for_each(|(word, other)| *word |= other);
        });
        let mut mark = |reg, is_live| {
            let (word, bit) = position(reg);
            if let Some(word) = live.get_mut(word) {
                *word = if is_live { *word | bit } else { *word & !bit };
            }
        };
        instr.for_each_written(|reg| mark(reg, false));
        instr.for_each_read(|reg| mark(reg, true));
        changed |= before[at] != live;
        before[at] = live;
    }
    !(changed && has_loop)
}
