//! What compiled programs call: a turtle that leaves a trail on a grid.

use std::cell::RefCell;
use std::collections::BTreeSet;

use zyn_plugin::{Context, Stop, export, plugin};

plugin! {
    pub static TURTLE = { name: "turtle", version: "1.0.0" }
}

/// How far it may go from its start.
const REACH: i64 = 100;
/// Rows and columns, clockwise from east.
const HEADINGS: [(i64, i64); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

#[derive(Default)]
struct Turtle {
    at: (i64, i64),
    heading: usize,
    trail: BTreeSet<(i64, i64)>,
}

#[export(module = "turtle")]
fn forward(context: &Context, steps: i64) -> Result<(), Stop> {
    let state = context.state::<RefCell<Turtle>>();
    let Turtle { at, heading, trail } = &mut *state.borrow_mut();
    for _ in 0..steps {
        let next = (at.0 + HEADINGS[*heading].0, at.1 + HEADINGS[*heading].1);
        if next.0.abs().max(next.1.abs()) > REACH {
            return Err(Stop::panic("the turtle fell off the page"));
        }
        trail.extend([std::mem::replace(at, next), next]);
    }
    Ok(())
}

#[export(module = "turtle")]
fn turn(context: &Context, quarters: i64) {
    let state = context.state::<RefCell<Turtle>>();
    let heading = &mut state.borrow_mut().heading;
    *heading = (*heading + quarters.rem_euclid(4) as usize) % 4;
}

#[export(module = "turtle")]
fn show(context: &Context) -> Result<(), Stop> {
    let trail = context.state::<RefCell<Turtle>>().take().trail;
    let left = trail.iter().map(|point| point.1).min().unwrap_or(0);
    for row in Vec::from_iter(trail).chunk_by(|a, b| a.0 == b.0) {
        let mut line = String::new();
        row.iter().for_each(|point| line = format!("{line:0$}#", (point.1 - left) as usize));
        context.output().write(&(line + "\n"))?;
    }
    Ok(())
}
