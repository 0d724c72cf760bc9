//! JSON text as numbered nodes, from which the Zyn source builds values of the types that it is asked for.
//!
//! Nodes are numbered in the order of the text. The first child of a node is the next number, and an
//! object's children are a key, its value, the next key and so on.

mod document;

use document::{Document, NESTING, Node};
use zyn_plugin::{Host, Hosted, OutOfMemory, Stop, Str, export};

impl Hosted for Document {
    const NAME: &str = "JsonDocument";
}

fn node(document: &Document, number: i64) -> Result<Node, Stop> {
    document.nodes.get(number as usize).copied().ok_or_else(Stop::wrong_type)
}

#[export(on = "JsonDocument", pure)]
fn read(text: &str) -> Result<Host<Document>, String> {
    Document::read(text).map(Host::new)
}

#[export(on = "JsonDocument", pure)]
fn nesting_limit() -> i64 {
    NESTING as i64
}

/// A kind, and a number: 0 for null, 1 and a bool, 2 and an integer, 3 and the bits of a float, 4 for text,
/// 5 and the length of an array, or 6 and the number of an object's keys.
#[export(on = "JsonDocument", pure)]
fn inspect(this: Host<Document>, number: i64) -> Result<(i64, i64), Stop> {
    Ok(match node(&this, number)? {
        Node::Null => (0, 0),
        Node::Bool(truth) => (1, truth.into()),
        Node::Int(int) => (2, int),
        Node::Float(float) => (3, float.to_bits() as i64),
        Node::Text { .. } => (4, 0),
        Node::Array { count, .. } => (5, count.into()),
        Node::Object { count, .. } => (6, count.into()),
    })
}

#[export(on = "JsonDocument", pure)]
fn text(context: &zyn_plugin::Context, this: Host<Document>, number: i64) -> Result<Str<'_>, Stop> {
    let text = this.text(node(&this, number)?).ok_or_else(Stop::wrong_type)?;
    Ok(Str::new(context.heap(), text)?)
}

/// The number that follows a node and all that it holds.
#[export(on = "JsonDocument", pure)]
fn after(this: Host<Document>, number: i64) -> Result<i64, Stop> {
    node(&this, number).map(|_| this.after(number as usize) as i64)
}

/// The value of the last such key of an object, or -1.
#[export(on = "JsonDocument", pure)]
fn member(this: Host<Document>, number: i64, key: &str) -> Result<i64, Stop> {
    let Node::Object { .. } = node(&this, number)? else { return Ok(-1) };
    let keys = this.children(number as usize).step_by(2);
    Ok(keys.filter(|&at| this.text(this.nodes[at]) == Some(key)).last().map_or(-1, |at| at as i64 + 1))
}

/// The problem, with the path and the position of a node. `source` is the text that was read.
#[export(on = "JsonDocument", pure)]
fn fault(this: Host<Document>, source: &str, number: i64, problem: &str) -> Result<String, Stop> {
    node(&this, number).map(|_| this.fault(source, number as usize, problem))
}

/// A node in a few words, as a message shows it. `source` is the text that was read.
#[export(on = "JsonDocument", pure)]
fn describe(this: Host<Document>, source: &str, number: i64) -> Result<String, Stop> {
    Ok(match node(&this, number)? {
        Node::Array { count, .. } => format!("an array of {count}"),
        Node::Object { .. } => "an object".to_owned(),
        _ => {
            let written = document::locate(source, number as usize).ok_or_else(Stop::wrong_type)?;
            let shown = &written[..written.floor_char_boundary(40)];
            [shown, if shown.len() < written.len() { "..." } else { "" }].concat()
        }
    })
}

#[export(on = "JsonDocument", pure)]
fn append_quoted<'h>(mut out: Str<'h>, text: &str) -> Result<Str<'h>, OutOfMemory> {
    if text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        out.push_str(&serde_json::to_string(text).map_err(|_| OutOfMemory)?)?;
    } else {
        ["\"", text, "\""].into_iter().try_for_each(|piece| out.push_str(piece))?;
    }
    Ok(out)
}
