//! The machine against the game's behaviour, which these tests take from its source.

mod instructions;
mod parsing;
mod time;

use zyn_sim::{Program, Speed, World};

fn world(programs: &[&str], speed: Speed) -> World {
    let mut world = World::new();
    programs.iter().for_each(|text| world.add_processor(Program::parse(text).unwrap(), speed));
    world
}

/// Runs some statements once, and flushes.
fn run(statements: &str) -> World {
    let mut world = world(&[&format!("{statements}\nprintflush message1\nstop")], Speed::Logic);
    world.run(Some(10_000)).unwrap();
    world
}

/// Each case is statements that set `x`, and what `print x` then shows.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (statements, shown) in cases {
        assert_eq!(run(&format!("{statements}\nprint x")).output(), *shown, "{statements}");
    }
}
