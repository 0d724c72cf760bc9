//! The blocks that processors are linked to.

use std::sync::Arc;

use crate::Value;

/// The names that the game gives to links, less their numbers, for blocks that are often linked.
const OTHER_LINKS: [&str; 44] = [
    "arc",
    "assembler",
    "battery",
    "bridge",
    "canvas",
    "centrifuge",
    "compressor",
    "conduit",
    "container",
    "conveyor",
    "cultivator",
    "cyclone",
    "diode",
    "display",
    "door",
    "drill",
    "driver",
    "duo",
    "extractor",
    "factory",
    "foreshadow",
    "foundation",
    "fuse",
    "gate",
    "generator",
    "hail",
    "illuminator",
    "kiln",
    "lancer",
    "mixer",
    "node",
    "nucleus",
    "press",
    "projector",
    "pump",
    "reactor",
    "ripple",
    "shard",
    "smelter",
    "sorter",
    "switch",
    "tank",
    "unloader",
    "vault",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockKind {
    /// With its number of slots.
    Memory(u32),
    Message,
    /// `processor1` is the first of the world's processors, which has the index 0.
    Processor(usize),
    /// Its readings are scripted, and what is done to it is logged.
    Other,
}

impl BlockKind {
    pub const CELL: BlockKind = BlockKind::Memory(64);
    pub const BANK: BlockKind = BlockKind::Memory(512);

    /// What the name of a link says about its block.
    pub fn of_link(link: &str) -> Option<BlockKind> {
        match numbered(link)? {
            ("cell", _) => Some(BlockKind::CELL),
            ("bank", _) => Some(BlockKind::BANK),
            ("message", _) => Some(BlockKind::Message),
            ("processor", number) => Some(BlockKind::Processor(number - 1)),
            (stem, _) => OTHER_LINKS.contains(&stem).then_some(BlockKind::Other),
        }
    }
}

/// `bank12` is `("bank", 12)`.
pub(crate) fn numbered(link: &str) -> Option<(&str, usize)> {
    let (stem, digits) = link.split_at(link.find(|c: char| !c.is_ascii_alphabetic())?);
    let is_plain = !stem.is_empty() && !digits.starts_with(['0', '+']);
    Some((stem, digits.parse().ok().filter(|_| is_plain)?))
}

pub(crate) fn type_name(link: &str) -> &str {
    match numbered(link).map_or(link, |(stem, _)| stem) {
        "cell" => "memory-cell",
        "bank" => "memory-bank",
        "processor" => "logic-processor",
        stem => stem,
    }
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Block {
    pub name: Arc<str>,
    pub kind: BlockKind,
    pub slots: Vec<Value>,
    /// How often each slot has been read and written.
    pub reads: Vec<u64>,
    pub writes: Vec<u64>,
    /// What a message block shows.
    pub(crate) text: Vec<u16>,
    pub(crate) is_enabled: Option<bool>,
}

impl Block {
    pub(crate) fn new(name: Arc<str>, kind: BlockKind) -> Block {
        let size = if let BlockKind::Memory(size) = kind { size as usize } else { 0 };
        let (slots, counts) = (vec![Value::Number(0.0); size], vec![0; size]);
        Block { name, kind, slots, reads: counts.clone(), writes: counts, text: Vec::new(), is_enabled: None }
    }
}
