//! `allocate`, `linked`, and the words before a `let` that place it.

use zyn_syntax::ast::*;

use super::layout::Doc;
use super::lists::Style;
use super::{Part, Printer, docs};

impl<'s> Part<'s> for Storage {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        docs![p; if self.is_external { "external" } else { "internal" }, self.heap.map(|heap| ("(", (heap, ")"))), " "]
    }
}

impl<'s> Part<'s> for Area {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        match self {
            Area::Heap { is_public, name } => {
                docs![p; is_public.then_some("public "), "heap", name.map(|name| (" ", name))]
            }
            Area::Stack => "stack".doc(p),
        }
    }
}

impl<'s> Part<'s> for Blocks {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        match self {
            Blocks::Named(name) => name.doc(p),
            Blocks::Run(first, last) => docs![p; first, " .. ", last],
            Blocks::Slots(name, slots) => docs![p; name, "[", slots, "]"],
        }
    }
}

impl Printer<'_> {
    pub(super) fn blocks(&mut self, list: &BlockList, end: u32) -> Doc {
        if !list.has_parentheses {
            return list.entries[0].doc(self);
        }
        let start = |_: &Self, entry: &&Blocks| entry.first().span.start;
        self.list(Style::ROW, (&list.entries, end), start, |p, entry| entry.doc(p))
    }
}
