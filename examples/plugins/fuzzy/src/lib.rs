//! Approximate matching of text, for spelling hints and for joining tables whose names have typing errors.

use std::collections::BTreeMap;

use zyn_plugin::{export, plugin};

plugin! {
    pub static FUZZY = { name: "fuzzy", version: env!("CARGO_PKG_VERSION") }
}

/// How many characters must be added, removed or replaced to turn one text into the other.
#[export(module = "fuzzy", pure)]
pub fn distance(a: &str, b: &str) -> i64 {
    strsim::levenshtein(a, b) as i64
}

/// From 0 for nothing in common to 1 for the same text. A common start counts for more.
#[export(on = "str", pure)]
pub fn likeness(this: &str, other: &str) -> f64 {
    strsim::jaro_winkler(this, other)
}

/// A set of words that finds those near a given one, without comparing it with them all.
#[export]
#[derive(Default)]
pub struct Lexicon {
    /// A Burkhard-Keller tree, whose root is the first.
    nodes: Vec<Node>,
}

struct Node {
    word: String,
    /// Every word under a child is at that child's distance from this one.
    children: BTreeMap<i64, usize>,
}

#[export(on = "Lexicon")]
pub fn of(words: Vec<String>) -> Lexicon {
    let mut lexicon = Lexicon::default();
    words.into_iter().for_each(|word| _ = insert(&mut lexicon, word));
    lexicon
}

/// Tells whether the word is new.
#[export(on = "Lexicon")]
pub fn insert(this: &mut Lexicon, word: String) -> bool {
    let (mut at, new) = (0, this.nodes.len());
    while let Some(node) = this.nodes.get_mut(at) {
        match distance(&node.word, &word) {
            0 => return false,
            apart => at = *node.children.entry(apart).or_insert(new),
        }
    }
    this.nodes.push(Node { word, children: BTreeMap::new() });
    true
}

/// The words that are at most `limit` edits away, the nearest first.
#[export(on = "Lexicon")]
pub fn near<'l>(this: &'l Lexicon, word: &str, limit: i64) -> Result<Vec<&'l str>, String> {
    if limit < 0 {
        return Err(format!("a limit of {limit} edits is negative"));
    }
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(this.nodes.first()));
    while let Some(node) = pending.pop() {
        let apart = distance(&node.word, word);
        found.extend((apart <= limit).then_some((apart, node.word.as_str())));
        // By the triangle inequality, no other child can hold a match.
        let children = node.children.range(apart - limit..=apart.saturating_add(limit));
        pending.extend(children.map(|(_, &child)| &this.nodes[child]));
    }
    found.sort_unstable();
    Ok(found.into_iter().map(|(_, word)| word).collect())
}
