//! Tries each way to place each array, and leaves a branch once it cannot beat the best layout so far.
//!
//! Only amounts are decided here: which room an array takes from, and whether it gets that room's slot 0.

use crate::problem::{Array, Cost, Problem, STEPS};
use crate::splits::Packer;
use crate::{Place, bound, realise};

/// In visits of an array or a room. It is work and not time, so that a layout is the same on every machine.
const BUDGET: u64 = 4_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Best,
    /// Goes the same way as `Best`, but only up to the first layout that holds everything.
    NoSpill,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Choice {
    /// At slot 0 of a room.
    Head(usize),
    Inside(usize),
    /// Its rooms are chosen last.
    Split,
    /// Each room with the slots that it gives.
    Large(Vec<(usize, u32)>),
    /// In the slots of an earlier array, which is never in use together with it.
    Guest {
        host: usize,
        offset: u32,
    },
    Spilled,
}

/// What a quick pass makes an array do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Forced {
    Nothing,
    Split,
    Spill,
}

struct Search<'a> {
    problem: &'a Problem,
    goal: Goal,
    free: Vec<u32>,
    /// Whether each room starts at slot 0, and nothing has that yet.
    has_head: Vec<bool>,
    /// Whether another room is in the same block, which a split must know.
    has_twin: Vec<bool>,
    split_slots: u64,
    choices: Vec<Choice>,
    forced: Vec<Forced>,
    budget: u64,
    best: (Cost, Vec<Place>),
}

/// The place of each array, and whether no layout is better.
pub fn search(problem: &Problem, goal: Goal) -> (Vec<Place>, bool) {
    let (count, rooms) = (problem.arrays.len(), &problem.rooms);
    let nowhere = vec![Place::INTERNAL; count];
    let mut search = Search {
        problem,
        goal,
        free: rooms.iter().map(|room| room.len()).collect(),
        has_head: rooms.iter().map(|room| room.start == 0).collect(),
        has_twin: rooms
            .iter()
            .map(|room| rooms.iter().filter(|it| it.block == room.block).count() > 1)
            .collect(),
        split_slots: 0,
        choices: Vec::new(),
        forced: vec![Forced::Nothing; count],
        budget: 0,
        best: (problem.cost(&nowhere), nowhere),
    };
    let quick = (16 * (count + 1) * (count + rooms.len() + 1)) as u64;
    let is_exact = search.run(quick) || {
        search.try_tight_fits(quick);
        search.run(BUDGET)
    };
    (search.best.1, is_exact)
}

impl Search<'_> {
    /// Whether it got to the end.
    fn run(&mut self, budget: u64) -> bool {
        self.budget = budget;
        self.visit(Cost::default());
        self.budget > 0
    }

    /// A nearly full heap needs many splits, which the search would come to too late. These passes leave
    /// out what cannot fit, and split more and more of the coldest arrays.
    fn try_tight_fits(&mut self, budget: u64) {
        let Problem { arrays, by_merit, by_weight, .. } = self.problem;
        let mut free = self.free_slots();
        for &at in by_merit.iter().filter(|&&at| !arrays[at].may_share) {
            match free.checked_sub(arrays[at].slots.into()) {
                Some(left) => free = left,
                None => self.forced[at] = Forced::Spill,
            }
        }
        self.run(budget);
        let may_split = |&&at: &&usize| self.forced[at] == Forced::Nothing && self.may_split(arrays[at]);
        let coldest: Vec<usize> = by_weight.iter().rev().filter(may_split).copied().collect();
        for batch in coldest.chunks(coldest.len().div_ceil(24).max(1)) {
            batch.iter().for_each(|&at| self.forced[at] = Forced::Split);
            self.run(budget);
        }
        self.forced.fill(Forced::Nothing);
    }

    fn free_slots(&self) -> u64 {
        self.free.iter().map(|&free| u64::from(free)).sum()
    }

    fn may_split(&self, array: Array) -> bool {
        !array.is_per_call && array.slots <= self.problem.longest_split
    }

    fn visit(&mut self, cost: Cost) {
        let (problem, next) = (self.problem, self.choices.len());
        self.budget = self.budget.saturating_sub((problem.arrays.len() + self.free.len()) as u64);
        let Some(free) = self.free_slots().checked_sub(self.split_slots) else { return };
        let heads = self.has_head.iter().zip(&self.free).filter(|&(&has, &free)| has && free > 0).count();
        let least = bound::least(problem, next, cost, free, heads);
        let is_hopeless = |search: &Self| {
            let is_content = search.goal == Goal::NoSpill && search.best.0[..STEPS] == [0; STEPS];
            least >= search.best.0 || search.budget == 0 || is_content
        };
        if is_hopeless(self) {
            return;
        }
        let Some(&array) = problem.arrays.get(next) else { return self.finish() };
        for (choice, steps) in self.options(array) {
            let cost =
                if choice == Choice::Spilled { array.spilled(cost) } else { array.placed(cost, steps) };
            self.apply(&choice, array, true);
            self.choices.push(choice);
            self.visit(cost);
            let choice = self.choices.pop().unwrap_or(Choice::Spilled);
            self.apply(&choice, array, false);
            if is_hopeless(self) {
                return;
            }
        }
    }

    /// Makes a choice, or takes it back.
    fn apply(&mut self, choice: &Choice, array: Array, makes: bool) {
        let mut take = |room: usize, slots: u32, with_head: bool| {
            self.free[room] = if makes { self.free[room] - slots } else { self.free[room] + slots };
            self.has_head[room] ^= with_head;
        };
        match *choice {
            Choice::Head(room) => take(room, array.slots, true),
            Choice::Inside(room) => take(room, array.slots, false),
            Choice::Large(ref parts) => parts.iter().for_each(|&(room, slots)| take(room, slots, true)),
            Choice::Split if makes => self.split_slots += u64::from(array.slots),
            Choice::Split => self.split_slots -= u64::from(array.slots),
            Choice::Guest { .. } | Choice::Spilled => {}
        }
    }

    /// Each with its steps, the most promising first.
    fn options(&self, array: Array) -> Vec<(Choice, u64)> {
        let mut options = Vec::new();
        match self.forced[self.choices.len()] {
            Forced::Spill => return vec![(Choice::Spilled, 0)],
            Forced::Split => return vec![(Choice::Split, 3)],
            Forced::Nothing => {}
        }
        if array.may_share {
            options.extend((0..self.choices.len()).filter_map(|host| self.as_guest(array, host)));
        }
        let rooms = self.distinct_rooms(array.slots, &[]);
        let heads = rooms.iter().filter(|&&room| self.has_head[room] && !array.is_per_call);
        options.extend(heads.map(|&room| (Choice::Head(room), 1)));
        options.extend(rooms.iter().map(|&room| (Choice::Inside(room), 2)));
        options.extend(self.may_split(array).then_some((Choice::Split, 3)));
        for &stride in self.problem.strides.iter().filter(|_| !array.is_per_call) {
            options.extend(
                self.as_large(array.slots, stride).into_iter().map(|parts| (Choice::Large(parts), 4)),
            );
        }
        options.sort_by_key(|option| option.1);
        options.push((Choice::Spilled, 0));
        options
    }

    /// One of each kind of room that has `slots` free, the tightest first.
    fn distinct_rooms(&self, slots: u32, except: &[usize]) -> Vec<usize> {
        let kind = |&room: &usize| {
            let whole = self.is_untouched(room).then_some(self.problem.rooms[room].block_size);
            (self.free[room], self.has_head[room], whole, self.has_twin[room].then_some(room))
        };
        let has_room = |room: &usize| self.free[*room] >= slots && except.binary_search(room).is_err();
        let mut rooms: Vec<usize> = (0..self.free.len()).filter(has_room).collect();
        rooms.sort_by_key(kind);
        rooms.dedup_by_key(|room| kind(room));
        rooms
    }

    fn is_untouched(&self, room: usize) -> bool {
        self.free[room] == self.problem.rooms[room].block_size
    }

    /// Over two blocks a split is always as good.
    fn as_large(&self, slots: u32, stride: u32) -> Vec<Vec<(usize, u32)>> {
        let count = ((slots - 1) / stride) as usize;
        let is_whole = |&room: &usize| self.is_untouched(room) && self.free[room] == stride;
        let whole: Vec<usize> = (0..self.free.len()).filter(is_whole).take(count).collect();
        if count < 2 || whole.len() < count {
            return Vec::new();
        }
        let rest = slots - count as u32 * stride;
        let lasts = self.distinct_rooms(rest, &whole).into_iter().filter(|&room| self.has_head[room]);
        lasts.map(|last| whole.iter().map(|&room| (room, stride)).chain([(last, rest)]).collect()).collect()
    }

    /// After any other guests of the host that may be in use together with it.
    fn as_guest(&self, array: Array, host: usize) -> Option<(Choice, u64)> {
        let (problem, guest) = (self.problem, self.choices.len());
        if !problem.may_overlap(host, guest) {
            return None;
        }
        let end_of_rival = |(other, choice): (usize, &Choice)| match *choice {
            Choice::Guest { host: its, offset } if its == host && !problem.may_overlap(other, guest) => {
                Some(offset + problem.arrays[other].slots)
            }
            _ => None,
        };
        let offset = self.choices.iter().enumerate().filter_map(end_of_rival).max().unwrap_or(0);
        let end = offset.checked_add(array.slots).filter(|&end| end <= problem.arrays[host].slots)?;
        let at_head = 1 + u64::from(offset > 0);
        let steps = match &self.choices[host] {
            Choice::Head(_) => at_head,
            Choice::Inside(_) => 2,
            Choice::Split => 3,
            Choice::Large(parts) if end <= parts[0].1 => at_head,
            Choice::Large(parts) if offset % parts[0].1 + array.slots <= 2 * parts[0].1 => 3,
            Choice::Large(parts) if offset.is_multiple_of(parts[0].1) => 4,
            _ => return None,
        };
        Some((Choice::Guest { host, offset }, steps))
    }

    fn finish(&mut self) {
        let Problem { arrays, rooms, .. } = self.problem;
        let splits = (0..arrays.len()).filter(|&at| self.choices[at] == Choice::Split);
        let mut pending: Vec<(usize, u32)> = splits.map(|at| (at, arrays[at].slots)).collect();
        pending.sort_by_key(|array| std::cmp::Reverse(array.1));
        let mut packer =
            Packer { rooms, free: self.free.clone(), cuts: Vec::new(), budget: &mut self.budget };
        if packer.pack(&mut pending) {
            let places = realise::places(self.problem, &self.choices, &packer.cuts, packer.free);
            self.best = (self.problem.cost(&places), places);
        }
    }
}
