//! Fits the split arrays into what the others have left.
//!
//! If they fit at all, they do so in some order in which each takes all that it can of one room and the
//! rest of another: arrays and rooms can be taken to form a forest, whose leaves are filled first.

use crate::Region;

/// `len` slots of an array lie at the end of a room.
#[derive(Clone, Copy)]
pub struct Cut {
    pub array: usize,
    pub room: usize,
    pub len: u32,
}

pub struct Packer<'a> {
    pub rooms: &'a [Region],
    pub free: Vec<u32>,
    pub cuts: Vec<Cut>,
    /// The work that may still be done.
    pub budget: &'a mut u64,
}

impl Packer<'_> {
    /// `pending` has each array with its slots, longest first. It is the same afterwards.
    pub fn pack(&mut self, pending: &mut Vec<(usize, u32)>) -> bool {
        let Some(&(_, longest)) = pending.first() else { return true };
        let mut rooms: Vec<usize> = (0..self.free.len()).filter(|&room| self.free[room] > 0).collect();
        rooms.sort_by_key(|&room| self.free[room]);
        let largest = |count: usize| rooms.iter().rev().take(count).map(|&room| self.free[room]).sum::<u32>();
        let needed: u64 = pending.iter().map(|array| u64::from(array.1)).sum();
        *self.budget = self.budget.saturating_sub((self.free.len() + pending.len()) as u64);
        if largest(2) < longest || u64::from(largest(2 * pending.len())) < needed {
            return false;
        }
        for position in 0..pending.len() {
            if position > 0 && pending[position - 1].1 == pending[position].1 {
                continue;
            }
            let array = pending.remove(position);
            let fits = self.place(array, &rooms, pending);
            pending.insert(position, array);
            if fits || *self.budget == 0 {
                return fits;
            }
        }
        false
    }

    fn place(
        &mut self,
        (array, slots): (usize, u32),
        rooms: &[usize],
        pending: &mut Vec<(usize, u32)>,
    ) -> bool {
        for &first in rooms {
            let len = slots.min(self.free[first]);
            let rest = slots - len;
            self.cut(Cut { array, room: first, len });
            if rest == 0 && self.pack(pending) {
                return true;
            }
            for &second in rooms.iter().filter(|_| rest > 0) {
                *self.budget = self.budget.saturating_sub(1);
                if self.free[second] >= rest && self.rooms[first].block != self.rooms[second].block {
                    self.cut(Cut { array, room: second, len: rest });
                    if self.pack(pending) {
                        return true;
                    }
                    self.undo();
                }
                if *self.budget == 0 {
                    break;
                }
            }
            self.undo();
            if *self.budget == 0 {
                break;
            }
        }
        false
    }

    fn cut(&mut self, cut: Cut) {
        self.free[cut.room] -= cut.len;
        self.cuts.push(cut);
    }

    fn undo(&mut self) {
        if let Some(cut) = self.cuts.pop() {
            self.free[cut.room] += cut.len;
        }
    }
}
