//! Tests of the parser through its public interface.

mod diagnostics;
mod grammar;
mod outline;
mod robustness;

use zyn_source::{Diagnostic, Sources};
use zyn_syntax::{Ast, Names};

struct Parsed {
    ast: Ast,
    names: Names,
    sources: Sources,
    errors: Vec<Diagnostic>,
}

fn parse(text: &str) -> Parsed {
    let (mut names, mut sources, mut errors) = (Names::default(), Sources::default(), Vec::new());
    let file = sources.add("test.zyn".into(), text.to_owned().into(), false);
    let ast = zyn_syntax::parse(file, &sources.file(file).text, &mut names, &mut errors);
    Parsed { ast, names, sources, errors }
}

impl Parsed {
    fn rendered(&self) -> String {
        zyn_source::render(&self.errors, &self.sources, false)
    }
}

#[track_caller]
fn parse_valid(text: &str) -> Parsed {
    let parsed = parse(text);
    assert!(parsed.errors.is_empty(), "{}", parsed.rendered());
    parsed
}
