//! Turns the amounts that the search chose into addresses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::problem::Problem;
use crate::search::Choice;
use crate::splits::Cut;
use crate::{Kind, Part, Place};

/// `free` is what each room has left.
pub fn places(problem: &Problem, choices: &[Choice], cuts: &[Cut], free: Vec<u32>) -> Vec<Place> {
    let (arrays, mut rooms) = (&problem.arrays, problem.rooms.clone());
    let mut places = vec![Place::INTERNAL; arrays.len()];
    let mut add = |at: usize, kind: Kind, part: Part| {
        places[at].kind = kind;
        places[at].parts.push(part);
    };
    for (at, choice) in choices.iter().enumerate() {
        match *choice {
            Choice::Head(room) => add(at, Kind::Heap, rooms[room].take_front(arrays[at].slots)),
            Choice::Large(ref parts) => {
                parts.iter().for_each(|&(room, len)| add(at, Kind::Large, rooms[room].take_front(len)));
            }
            _ => {}
        }
    }
    for &at in problem.by_weight.iter().filter(|&&at| !arrays[at].is_per_call) {
        if let Choice::Inside(room) = choices[at] {
            add(at, Kind::Heap, rooms[room].take_front(arrays[at].slots));
        }
    }
    for &Cut { array, room, len } in cuts {
        if len == arrays[array].slots {
            add(array, Kind::Heap, rooms[room].take_front(len));
        } else {
            add(array, Kind::Split, rooms[room].take_back(len));
        }
    }
    for ((at, room), count) in segments(problem, choices, free) {
        add(at, Kind::Segments, rooms[room].take_front(count * arrays[at].slots));
    }
    for (at, choice) in choices.iter().enumerate() {
        if let Choice::Guest { host, offset } = *choice {
            places[at] = slice(&places[host], offset, arrays[at].slots);
        }
    }
    places
}

/// How many segments each array of a recursive function has in each room. They take turns at what is free.
fn segments(problem: &Problem, choices: &[Choice], mut free: Vec<u32>) -> BTreeMap<(usize, usize), u32> {
    let (mut counts, mut turns) = (BTreeMap::new(), BinaryHeap::new());
    for (at, choice) in choices.iter().enumerate().filter(|(at, _)| problem.arrays[*at].is_per_call) {
        if let Choice::Inside(room) = *choice {
            counts.insert((at, room), 1);
            turns.push(Reverse((1, at, 0)));
        }
    }
    while let Some(Reverse((count, at, from))) = turns.pop() {
        let slots = problem.arrays[at].slots;
        if let Some(room) = (from..free.len()).find(|&room| free[room] >= slots) {
            free[room] -= slots;
            *counts.entry((at, room)).or_default() += 1;
            turns.push(Reverse((count + 1, at, room)));
        }
    }
    counts
}

fn slice(host: &Place, mut offset: u32, mut len: u32) -> Place {
    let mut parts = Vec::new();
    for &part in &host.parts {
        let skipped = offset.min(part.len);
        let taken = len.min(part.len - skipped);
        (offset, len) = (offset - skipped, len - taken);
        parts.extend((taken > 0).then_some(Part { start: part.start + skipped, len: taken, ..part }));
    }
    let kind = match parts.len() {
        1 => Kind::Heap,
        2 => Kind::Split,
        _ => Kind::Large,
    };
    Place { kind, parts }
}
