//! What a checked program says about a processor's memory. The bytecode's `Placement` documents each part.

use std::rc::Rc;

use zyn_source::Span;

use crate::GlobalId;

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub heaps: Vec<Area>,
    pub stack: Option<Area>,
    pub declarations: Vec<Declaration>,
}

/// A heap or the stack.
#[derive(Clone, Debug)]
pub struct Area {
    pub name: Option<Rc<str>>,
    pub is_public: bool,
    pub regions: Vec<Region>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub block: Rc<str>,
    pub block_size: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Planned,
    Internal,
    External(Option<u32>),
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Rc<str>,
    pub span: Span,
    pub storage: Storage,
    pub is_array: bool,
    pub has_initialiser: bool,
    /// Of an external variable.
    pub global: Option<GlobalId>,
}
