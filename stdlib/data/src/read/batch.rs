//! Converted rows on their way to the script.
//!
//! The values of each row follow one another in the order of its fields, in `words` or in `floats`:
//!
//! | Type | Is |
//! |---|---|
//! | `i64`, `bool`, `Date` | A word |
//! | `Timestamp`, `Duration` | Two words |
//! | `f64` | A float |
//! | `str` | A word, which is its position among the texts |
//! | `Option` | A word of 0, or one of 1 and then the value |
//!
//! Bundles hold the code that reads this, so it must not change.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

const RECENT: usize = 4096;

#[derive(Default)]
pub struct Batch {
    pub rows: usize,
    pub words: Vec<i64>,
    pub floats: Vec<f64>,
    text: String,
    text_ends: Vec<usize>,
    /// By hash, the positions of texts, so that a repeated one becomes a string only once.
    recent: Vec<u32>,
    /// For standard error, before the rows.
    pub note: Option<String>,
    /// What comes after the rows.
    pub error: Option<String>,
    pub is_last: bool,
}

impl Batch {
    pub fn last(error: Option<String>) -> Batch {
        Batch { error, is_last: true, ..Batch::default() }
    }

    fn text_range(&self, position: usize) -> Option<std::ops::Range<usize>> {
        let end = *self.text_ends.get(position)?;
        Some(position.checked_sub(1).map_or(0, |before| self.text_ends[before])..end)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|position| Some(&self.text[self.text_range(position)?]))
    }

    /// False if the bytes are not UTF-8.
    #[inline]
    pub fn push_text(&mut self, bytes: &[u8]) -> bool {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(bytes);
        let slot = hasher.finish() as usize % RECENT;
        let is_same = |range| self.text.as_bytes().get(range) == Some(bytes);
        match self.recent.get(slot) {
            Some(&position) if self.text_range(position as usize).is_some_and(is_same) => {
                self.words.push(position.into());
                true
            }
            _ => self.push_new_text(bytes, slot),
        }
    }

    #[inline(never)]
    fn push_new_text(&mut self, bytes: &[u8], slot: usize) -> bool {
        let Ok(text) = str::from_utf8(bytes) else { return false };
        self.recent.resize(RECENT, 0);
        self.recent[slot] = self.text_ends.len() as u32;
        self.words.push(self.text_ends.len() as i64);
        self.text.push_str(text);
        self.text_ends.push(self.text.len());
        true
    }
}
