//! Parsing, on serde_json. Nodes keep no positions: a message finds one by parsing again.

use std::fmt::{self, Write};

use serde_core::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Arrays and objects inside one another.
pub const NESTING: usize = 128;

/// Every count and offset then fits a `u32`.
const TEXT_BYTES: usize = 2 << 30;

#[derive(Clone, Copy)]
pub enum Node {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text { start: u32, end: u32 },
    Array { count: u32, after: u32 },
    Object { count: u32, after: u32 },
}

#[derive(Default)]
pub struct Document {
    pub nodes: Vec<Node>,
    /// Of all keys and strings, without their escapes.
    texts: String,
}

impl Document {
    pub fn read(source: &str) -> Result<Document, String> {
        if source.len() > TEXT_BYTES {
            return Err(format!("the JSON is longer than the limit of {} GiB", TEXT_BYTES >> 30));
        }
        let (mut builder, source) = (Builder::default(), without_mark(source));
        let Err(error) = builder.parse(source) else { return Ok(builder.document) };
        // serde_json's column is the count of the line's bytes up to and with the wrong one.
        let line = source.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        let passed = error.column().saturating_sub(usize::from(!error.is_eof()));
        let (before, rest) = line.split_at(line.floor_char_boundary(passed));
        let column = 1 + before.chars().count();
        let message = error.to_string();
        let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
        let problem = problem.replace("EOF while parsing", "the text ends before the end of");
        let problem = problem.replace("expected ident", "expected `true`, `false` or `null`");
        let found = match problem.starts_with("expected") || problem.starts_with("key") {
            true => format!(", found {:?}", rest[..rest.floor_char_boundary(20)].trim_end()),
            false => String::new(),
        };
        Err(format!("invalid JSON at line {}, column {column}: {problem}{found}", error.line()))
    }

    pub fn text(&self, node: Node) -> Option<&str> {
        let Node::Text { start, end } = node else { return None };
        self.texts.get(start as usize..end as usize)
    }

    pub fn after(&self, number: usize) -> usize {
        match self.nodes[number] {
            Node::Array { after, .. } | Node::Object { after, .. } => after as usize,
            _ => number + 1,
        }
    }

    pub fn children(&self, number: usize) -> impl Iterator<Item = usize> {
        let (mut next, end) = (number + 1, self.after(number));
        std::iter::from_fn(move || {
            let child = (next < end).then_some(next)?;
            next = self.after(child);
            Some(child)
        })
    }

    pub fn fault(&self, source: &str, number: usize, problem: &str) -> String {
        let source = without_mark(source);
        let offset = locate(source, number).map_or(0, |it| it.as_ptr().addr() - source.as_ptr().addr());
        let lines = source[..offset].split('\n');
        let column = 1 + lines.clone().next_back().unwrap_or_default().chars().count();
        format!("JSON at {} (line {}, column {column}): {problem}", self.path(number), lines.count())
    }

    /// As in `$.users[2].name`.
    fn path(&self, number: usize) -> String {
        let (mut path, mut parent) = ("$".to_owned(), 0);
        while let Some((position, child)) =
            self.children(parent).enumerate().take_while(|&(_, child)| child <= number).last()
        {
            let is_plain =
                |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
            _ = match self.nodes[parent] {
                Node::Object { .. } => {
                    match self.text(self.nodes[child - position % 2]).unwrap_or_default() {
                        key if is_plain(key) => write!(path, ".{key}"),
                        key => write!(path, "[{key:?}]"),
                    }
                }
                _ => write!(path, "[{position}]"),
            };
            parent = child;
        }
        path
    }
}

fn without_mark(source: &str) -> &str {
    source.strip_prefix('\u{feff}').unwrap_or(source)
}

/// The part of the source that a node was read from.
pub fn locate(source: &str, number: usize) -> Option<&str> {
    let mut builder = Builder { sought: Some(number), ..Builder::default() };
    // It stops at that node with an error.
    _ = builder.parse(without_mark(source));
    builder.found
}

#[derive(Default)]
struct Builder<'s> {
    document: Document,
    depth: usize,
    sought: Option<usize>,
    found: Option<&'s str>,
}

impl<'s> Builder<'s> {
    fn parse(&mut self, source: &'s str) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(source);
        parser.disable_recursion_limit();
        self.deserialize(&mut parser)?;
        parser.end()
    }

    fn add<E: Error>(&mut self, node: Node) -> Result<(), E> {
        self.document.nodes.try_reserve(1).map_err(|_| E::custom("out of memory"))?;
        self.document.nodes.push(node);
        Ok(())
    }

    /// Adds children until `add_next` finds none, and makes their parent from their count and their end.
    fn nest<E: Error>(
        &mut self,
        mut add_next: impl FnMut(&mut Self) -> Result<bool, E>,
        parent: impl FnOnce(u32, u32) -> Node,
    ) -> Result<(), E> {
        if self.depth == NESTING {
            return Err(E::custom(format_args!("it is nested deeper than the limit of {NESTING} levels")));
        }
        let (number, mut count) = (self.document.nodes.len(), 0);
        self.add(Node::Null)?;
        self.depth += 1;
        while add_next(self)? {
            count += 1;
        }
        self.depth -= 1;
        self.document.nodes[number] = parent(count, self.document.nodes.len() as u32);
        Ok(())
    }
}

impl<'s> DeserializeSeed<'s> for &mut Builder<'s> {
    type Value = ();

    fn deserialize<D: Deserializer<'s>>(self, parser: D) -> Result<(), D::Error> {
        if self.sought != Some(self.document.nodes.len()) {
            return parser.deserialize_any(self);
        }
        self.found = Some(<&RawValue>::deserialize(parser)?.get());
        Err(D::Error::custom("found"))
    }
}

impl<'s> Visitor<'s> for &mut Builder<'s> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.add(Node::Null)
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<(), E> {
        self.add(Node::Bool(truth))
    }

    fn visit_i64<E: Error>(self, int: i64) -> Result<(), E> {
        self.add(Node::Int(int))
    }

    fn visit_u64<E: Error>(self, int: u64) -> Result<(), E> {
        self.add(int.try_into().map_or(Node::Float(int as f64), Node::Int))
    }

    fn visit_f64<E: Error>(self, float: f64) -> Result<(), E> {
        self.add(Node::Float(float))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let texts = &mut self.document.texts;
        texts.try_reserve(text.len()).map_err(|_| E::custom("out of memory"))?;
        let start = texts.len() as u32;
        texts.push_str(text);
        self.add(Node::Text { start, end: start + text.len() as u32 })
    }

    fn visit_seq<A: SeqAccess<'s>>(self, mut elements: A) -> Result<(), A::Error> {
        self.nest(
            |this| Ok(elements.next_element_seed(this)?.is_some()),
            |count, after| Node::Array { count, after },
        )
    }

    fn visit_map<A: MapAccess<'s>>(self, mut members: A) -> Result<(), A::Error> {
        let add_next = |this: &mut Builder<'s>| match members.next_key_seed(&mut *this)? {
            Some(()) => members.next_value_seed(this).map(|()| true),
            None => Ok(false),
        };
        self.nest(add_next, |count, after| Node::Object { count, after })
    }
}
