//! A generated program, in which each expression and statement is marked, so that it can be shrunk.

use std::ops::Range;

use crate::grammar::Grammar;

const OPEN: char = '«';
const LABEL_END: char = '·';
const CLOSE: char = '»';

/// `ty` is empty for what can simply be removed.
pub fn mark(ty: &str, text: &str) -> String {
    format!("{OPEN}{ty}{LABEL_END}{text}{CLOSE}")
}

pub struct Source {
    pub marked: String,
    pub grammar: Grammar,
}

impl Source {
    /// With the declarations that it needs.
    pub fn text(&self) -> String {
        self.text_of(&self.marked)
    }

    fn text_of(&self, marked: &str) -> String {
        let pieces =
            marked.split(OPEN).map(|piece| piece.split_once(LABEL_END).map_or(piece, |parts| parts.1));
        let mut text = pieces.collect::<String>().replace(CLOSE, "");
        let mut unused: Vec<_> = self.grammar.declarations.iter().collect();
        let says = |text: &str, name: &str| {
            let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
            text.match_indices(name).any(|(at, _)| {
                !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word)
            })
        };
        while let Some(at) = unused.iter().position(|declaration| says(&text, &declaration.name)) {
            text = format!("{}\n{text}", unused.remove(at).text);
        }
        text
    }

    /// Replaces each part with the simplest of its type, or with a part of itself, while the text `still_fails`.
    pub fn shrink(&mut self, mut still_fails: impl FnMut(&str) -> bool) {
        loop {
            let (before, mut next) = (self.marked.len(), 0);
            while let Some(part) = parts(&self.marked).get(next).cloned() {
                let (head, whole, tail) =
                    (&self.marked[..part.start], &self.marked[part.clone()], &self.marked[part.end..]);
                let simplest = self.grammar.find(label(whole)).map_or("", |ty| &ty.simplest);
                let inner = parts(whole).into_iter().skip(1).map(|inner| &whole[inner]);
                let smaller = std::iter::once(simplest)
                    .chain(inner.filter(|inner| label(inner) == label(whole)).take(8))
                    .map(|replacement| [head, replacement, tail].concat())
                    .find(|marked| still_fails(&self.text_of(marked)));
                match smaller {
                    Some(marked) => self.marked = marked,
                    None => next += 1,
                }
            }
            if self.marked.len() == before {
                return;
            }
        }
    }
}

fn label(part: &str) -> &str {
    part.trim_start_matches(OPEN).split(LABEL_END).next().unwrap()
}

/// Outer ones first.
fn parts(marked: &str) -> Vec<Range<usize>> {
    let (mut parts, mut open) = (Vec::new(), Vec::new());
    for (at, character) in marked.char_indices() {
        match character {
            OPEN => {
                open.push(parts.len());
                parts.push(at..at);
            }
            CLOSE => parts[open.pop().unwrap()].end = at + CLOSE.len_utf8(),
            _ => {}
        }
    }
    parts
}
