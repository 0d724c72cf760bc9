//! Documents in the manner of Wadler, and their layout in lines.
//!
//! Each node is measured as it is made, so every decision takes constant time. That includes
//! [`Layout::choice`], which pretty-printing crates decide by trying, in time exponential in the nesting.

use unicode_width::UnicodeWidthStr;
use zyn_source::deeper;

pub const WIDTH: u32 = 110;
const INDENT: u32 = 4;
/// The width of what cannot be on one line.
pub const ENDLESS: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Doc(u32);

enum Node<'s> {
    Text(&'s str),
    /// Its text on one line, and otherwise a new line.
    Break(&'static str),
    IfBroken(&'static str),
    Join(Vec<Doc>),
    Indent(Doc),
    /// Is on one line if that fits.
    Group(Doc),
    Choice {
        preferred: Doc,
        needs: u32,
        otherwise: Doc,
    },
}

#[derive(Clone, Copy, Default)]
struct Measure {
    flat: u32,
    /// The width before the first place where a line may end.
    head: u32,
    may_break: bool,
}

impl Measure {
    fn then(self, next: Measure) -> Measure {
        Measure {
            flat: self.flat.saturating_add(next.flat),
            head: if self.may_break { self.head } else { self.head.saturating_add(next.head) },
            may_break: self.may_break || next.may_break,
        }
    }
}

#[derive(Default)]
pub struct Layout<'s> {
    nodes: Vec<(Node<'s>, Measure)>,
}

fn width(text: &str) -> u32 {
    text.width() as u32
}

impl<'s> Layout<'s> {
    fn add(&mut self, node: Node<'s>, measure: Measure) -> Doc {
        self.nodes.push((node, measure));
        Doc(self.nodes.len() as u32 - 1)
    }

    fn measure(&self, doc: Doc) -> Measure {
        self.nodes[doc.0 as usize].1
    }

    pub fn flat_width(&self, doc: Doc) -> u32 {
        self.measure(doc).flat
    }

    pub fn head_width(&self, doc: Doc) -> u32 {
        self.measure(doc).head
    }

    pub fn text(&mut self, text: &'s str) -> Doc {
        let measure = match text.split_once('\n') {
            Some((first, _)) => Measure { flat: ENDLESS, head: width(first), may_break: true },
            None => Measure { flat: width(text), head: width(text), may_break: false },
        };
        self.add(Node::Text(text), measure)
    }

    /// Counts for no width, so that a comment never moves code. A [`Layout::newline`] must follow it.
    pub fn comment(&mut self, text: &'s str) -> Doc {
        self.add(Node::Text(text), Measure { flat: ENDLESS, head: 0, may_break: true })
    }

    pub fn line_or(&mut self, flat: &'static str) -> Doc {
        self.add(Node::Break(flat), Measure { flat: width(flat), head: 0, may_break: true })
    }

    /// Breaks every group around it.
    pub fn newline(&mut self) -> Doc {
        self.add(Node::Break(""), Measure { flat: ENDLESS, head: 0, may_break: true })
    }

    pub fn if_broken(&mut self, text: &'static str) -> Doc {
        self.add(Node::IfBroken(text), Measure { flat: 0, head: width(text), may_break: false })
    }

    pub fn join(&mut self, parts: impl Into<Vec<Doc>>) -> Doc {
        let parts = parts.into();
        let measure = parts.iter().fold(Measure::default(), |sum, &part| sum.then(self.measure(part)));
        self.add(Node::Join(parts), measure)
    }

    pub fn indent(&mut self, doc: Doc) -> Doc {
        self.add(Node::Indent(doc), self.measure(doc))
    }

    pub fn group(&mut self, doc: Doc) -> Doc {
        self.add(Node::Group(doc), self.measure(doc))
    }

    /// `preferred` if it fits on the line, or if the first `needs` columns of it do.
    pub fn choice(&mut self, preferred: Doc, needs: u32, otherwise: Doc) -> Doc {
        self.add(Node::Choice { preferred, needs, otherwise }, self.measure(otherwise))
    }

    pub fn render(&self, doc: Doc, line_end: &'static str) -> String {
        let mut page = Page { layout: self, text: String::new(), column: 0, is_indented: true, line_end };
        page.write(doc, Place { indent: 0, is_flat: false, tail: 0 });
        page.text
    }
}

#[derive(Clone, Copy)]
struct Place {
    indent: u32,
    is_flat: bool,
    /// The width of what must follow on the same line.
    tail: u32,
}

struct Page<'l, 's> {
    layout: &'l Layout<'s>,
    text: String,
    column: u32,
    /// A line is indented only once it has text.
    is_indented: bool,
    line_end: &'static str,
}

impl Page<'_, '_> {
    fn put(&mut self, text: &str) {
        if !text.is_empty() && !std::mem::replace(&mut self.is_indented, true) {
            self.text.extend(std::iter::repeat_n(' ', self.column as usize));
        }
        self.text.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => width(last),
            None => self.column.saturating_add(width(text)),
        };
    }

    fn fits(&self, width: u32, tail: u32) -> bool {
        self.column.saturating_add(width).saturating_add(tail) <= WIDTH
    }

    fn write(&mut self, doc: Doc, place: Place) {
        let (node, measure) = &self.layout.nodes[doc.0 as usize];
        let is_flat = place.is_flat || self.fits(measure.flat, place.tail);
        match *node {
            Node::Text(text) => self.put(text),
            Node::Break(text) if place.is_flat => self.put(text),
            Node::Break(_) => {
                self.text.push_str(self.line_end);
                (self.column, self.is_indented) = (place.indent, false);
            }
            Node::IfBroken(text) => self.put(if place.is_flat { "" } else { text }),
            Node::Indent(inner) => self.write(inner, Place { indent: place.indent + INDENT, ..place }),
            Node::Group(inner) => self.write(inner, Place { is_flat, ..place }),
            Node::Choice { preferred, needs, otherwise } => {
                let chosen = if is_flat || self.fits(needs, 0) { preferred } else { otherwise };
                self.write(chosen, Place { is_flat, ..place });
            }
            Node::Join(ref parts) => {
                let mut rest = Measure { head: place.tail, ..Measure::default() };
                let mut tails = Vec::with_capacity(parts.len());
                for &part in parts.iter().rev() {
                    tails.push(rest.head);
                    rest = self.layout.measure(part).then(rest);
                }
                for (&part, tail) in parts.iter().zip(tails.into_iter().rev()) {
                    deeper(|| self.write(part, Place { tail, ..place }));
                }
            }
        }
    }
}
