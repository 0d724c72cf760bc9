//! A hash of a syntax tree and its comments, which leaves out where things stand.

use std::fmt::{self, Write};
use std::hash::{DefaultHasher, Hash, Hasher};

use zyn_syntax::Ast;

pub fn of(ast: &Ast, text: &str) -> u64 {
    let mut digest = Digest { hasher: DefaultHasher::new(), in_span: false };
    _ = write!(digest, "{ast:?}");
    for comment in &ast.comments {
        text[comment.span.start as usize..comment.span.end as usize].trim_end().hash(&mut digest.hasher);
    }
    digest.hasher.finish()
}

/// Reads the `Debug` text of a tree, which comes a word at a time, and skips the numbers in each `Span { .. }`.
struct Digest {
    hasher: DefaultHasher,
    in_span: bool,
}

impl Write for Digest {
    fn write_str(&mut self, word: &str) -> fmt::Result {
        if !self.in_span {
            self.hasher.write(word.as_bytes());
        }
        // A quote ends a string literal that only reads "Span".
        self.in_span = word == "Span" || self.in_span && !word.ends_with(['}', '"']);
        Ok(())
    }
}

#[test]
fn only_positions_are_left_out() {
    let hash = |text: &str| {
        of(&zyn_syntax::parse(Default::default(), text, &mut Default::default(), &mut Vec::new()), text)
    };
    assert_eq!(hash("f( \"Span\",1 )// c "), hash("f(\"Span\", 1) // c"));
    for other in ["f(\"Span\", 2) // c", "f(\"Span\", 1) // d", "f(\"Span\", 1)", "f(\"\", 1) // c"] {
        assert_ne!(hash(other), hash("f(\"Span\", 1) // c"));
    }
}
