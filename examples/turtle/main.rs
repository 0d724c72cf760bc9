//! A second language on Zyn's engines: `cargo run --example turtle -- [--native] FILE`.
//!
//! `compiler` turns its words into bytecode, and `runtime` is the plugin that this calls. Nothing of the Zyn
//! language or its library takes part.

mod compiler;
mod runtime;

use std::error::Error;
use std::process::ExitCode;

use zyn::{Engine, Output, Zyn};

/// Gives the picture.
fn draw(file: &str, text: &str, is_native: bool) -> Result<String, Box<dyn Error>> {
    let mut zyn = Zyn::with_plugins(&[&runtime::TURTLE])?;
    zyn.set_fuel(Some(100_000));
    let module = compiler::compile(file, text)?;
    if is_native {
        picture(zyn.load_native(&zyn.compile_native(&module)?, Vec::new(), Output::captured())?)
    } else {
        picture(zyn.load(&module, Vec::new(), Output::captured())?)
    }
}

fn picture(mut engine: impl Engine) -> Result<String, Box<dyn Error>> {
    match engine.run().panics.first() {
        Some(panic) => Err(panic.to_string().into()),
        None => Ok(engine.context().output().take()),
    }
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let drawn = words
        .last()
        .ok_or("usage: turtle [--native] FILE".into())
        .and_then(|file| draw(file, &std::fs::read_to_string(file)?, words[0] == "--native"));
    drawn.map(|picture| print!("{picture}")).map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[test]
fn both_engines_draw_and_fail_alike() {
    let spiral = "#######\n      #\n    # #\n    # #\n    ###\n";
    for is_native in [false, true] {
        let draw = |text| draw("test", text, is_native).unwrap_or_else(|error| error.to_string());
        assert_eq!(draw(include_str!("spiral.turtle")), spiral);
        assert_eq!(draw("\u{feff}FORWARD 1\r\n\r\nright forward 1"), "##\n #\n");
        assert_eq!(
            draw("to f n [\n  forward / 1 n ]\nf 0"),
            "panic: division by zero\n  at f (test:2:11)\n  at main (test:3:1)"
        );
        assert_eq!(draw("forward 999"), "panic: the turtle fell off the page\n  at main (test:1:1)");
        assert!(draw("repeat 999999 [ right ]").starts_with("panic: out of fuel"));
        assert_eq!(draw("forward far"), "test:1:9: expected a number");
    }
}
