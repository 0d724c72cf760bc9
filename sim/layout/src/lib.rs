//! Lays arrays out across the memory blocks of a Mindustry processor.
//!
//! `external` items are placed first, by a rule that later ones cannot disturb. The other arrays get what
//! is left, by a branch-and-bound `search`. Everything is a pure function of the [`Request`].
#![forbid(unsafe_code)]

mod advice;
mod bound;
mod externals;
mod problem;
mod realise;
mod request;
mod search;
mod splits;

pub use advice::{slots_to_add, smallest_heap};
pub use request::{Class, Heap, Item, Kind, Layout, NoRoom, Part, Place, Region, Request, weight};
use search::Goal;

/// The layout that leaves the least in the processor for lack of room, and then takes the fewest steps.
pub fn plan(request: &Request) -> Result<Layout, NoRoom> {
    plan_for(request, Goal::Best)
}

fn plan_for(request: &Request, goal: Goal) -> Result<Layout, NoRoom> {
    let (mut places, rooms) = externals::place(request)?;
    let problem = problem::Problem::new(request, rooms);
    let (found, is_exact) = search::search(&problem, goal);
    for (array, place) in problem.arrays.iter().zip(found) {
        places[array.item] = place;
    }
    let is_spilled =
        |&item: &usize| problem::wants_heap(&request.items[item]) && places[item].kind == Kind::Internal;
    let spilled = (0..places.len()).filter(is_spilled).collect();
    let steps =
        request.items.iter().zip(&places).map(|(item, place)| item.indexed.saturating_mul(place.steps()));
    Ok(Layout { steps: steps.fold(0, u64::saturating_add), places, spilled, is_exact })
}
