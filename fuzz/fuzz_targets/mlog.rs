//! Any text is refused with a place in it, or is a program that a processor can run.
#![no_main]

use zyn_sim::{Program, Speed, World};

const TICKS: u64 = 20;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let program = match Program::parse(text) {
        Ok(program) => program,
        Err(problem) => return assert!(text.get(problem.span).is_some()),
    };
    let warnings = program.warnings().iter().map(|warning| &warning.span);
    assert!(program.spans().iter().chain(warnings).all(|span| text.get(span.clone()).is_some()));
    let mut world = World::new();
    world.add_processor(program, Speed::Logic);
    let _ = world.run(Some(TICKS));
});
