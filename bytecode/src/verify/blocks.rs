//! Splits code into blocks, and orders them so that only the edges of loops lead backwards.
//!
//! A block starts at the first instruction or at a jump target, and may branch out at many points.

use std::ops::Range;

use crate::Instr;

pub(super) struct Block {
    /// Ends at the next block, or with the first instruction that does not fall through.
    pub code: Range<usize>,
    /// Its place in reverse postorder, if it can be reached.
    pub rank: Option<u32>,
}

#[derive(Default)]
pub(super) struct Blocks {
    /// In the order of their code.
    pub all: Vec<Block>,
    /// The blocks that can be reached, by rank.
    pub order: Vec<u32>,
    /// For each instruction, the block that starts there.
    starting_at: Vec<Option<u32>>,
    search: Vec<Search>,
}

enum Search {
    Enter(u32),
    Leave(u32),
}

impl Blocks {
    /// Takes code that is not empty. Jumps that lead outside it are left for the caller to refuse.
    pub fn find(&mut self, code: &[Instr]) {
        self.starting_at.clear();
        self.starting_at.resize(code.len(), None);
        self.starting_at[0] = Some(0);
        for instr in code {
            instr.for_each_target(|label| {
                if let Some(start) = self.starting_at.get_mut(label.0 as usize) {
                    *start = Some(0);
                }
            });
        }
        self.all.clear();
        let mut open = false;
        for (index, (instr, start)) in code.iter().zip(&mut self.starting_at).enumerate() {
            if let Some(block) = start {
                *block = self.all.len() as u32;
                self.all.push(Block { code: index..index, rank: None });
                open = true;
            }
            if open && let Some(block) = self.all.last_mut() {
                block.code.end = index + 1;
                open = instr.falls_through();
            }
        }
        self.rank(code);
    }

    pub fn starting_at(&self, index: usize) -> Option<u32> {
        self.starting_at.get(index).copied().flatten()
    }

    fn rank(&mut self, code: &[Instr]) {
        self.order.clear();
        let mut search = std::mem::take(&mut self.search);
        search.push(Search::Enter(0));
        while let Some(next) = search.pop() {
            match next {
                Search::Leave(block) => self.order.push(block),
                Search::Enter(block) if self.all[block as usize].rank.is_some() => {}
                Search::Enter(block) => {
                    self.all[block as usize].rank = Some(0);
                    search.push(Search::Leave(block));
                    let range = self.all[block as usize].code.clone();
                    let mut follow = |index| search.extend(self.starting_at(index).map(Search::Enter));
                    if code[range.end - 1].falls_through() {
                        follow(range.end);
                    }
                    for instr in &code[range] {
                        instr.for_each_target(|label| follow(label.0 as usize));
                    }
                }
            }
        }
        self.search = search;
        self.order.reverse();
        for (rank, &block) in (0..).zip(&self.order) {
            self.all[block as usize].rank = Some(rank);
        }
    }
}
