//! What the planner is asked, and what it answers.

/// The slots `start..end` of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The caller's number for the block.
    pub block: usize,
    pub block_size: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heap {
    pub regions: Vec<Region>,
    pub is_public: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// At a fixed address in this one of [`Request::heaps`].
    External(usize),
    /// Must stay in the processor.
    Internal,
    /// A global or constant array.
    Global,
    /// A function's array. These are the first to move into the processor.
    Local,
    /// A recursive function's array, which needs a segment for each call.
    PerCall,
}

/// A scalar or an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub class: Class,
    pub slots: u32,
    /// 1 for a scalar.
    pub elements: u32,
    /// The accesses whose index is known only at run time, each weighted by [`weight`].
    pub indexed: u64,
}

/// How often an access inside this many loops is taken to run.
pub fn weight(loop_depth: u32) -> u64 {
    8u64.pow(loop_depth.min(10))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// No two regions overlap.
    pub heaps: Vec<Heap>,
    /// The external ones are in the order of their declarations.
    pub items: Vec<Item>,
    /// Pairs of [`Class::Local`] items that are never in use together, and so may share slots.
    pub never_together: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One part.
    Heap,
    /// Two parts of any size, in two blocks.
    Split,
    /// Each part starts at slot 0. All but the last are whole blocks of one size, and the last is no longer.
    Large,
    /// Of a [`Class::PerCall`] item: each part holds a whole number of segments.
    Segments,
    /// No parts.
    Internal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub block: usize,
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub kind: Kind,
    /// In the order of the item's slots.
    pub parts: Vec<Part>,
}

impl Place {
    pub const INTERNAL: Place = Place { kind: Kind::Internal, parts: Vec::new() };

    /// The steps of an access whose index is known only at run time.
    pub fn steps(&self) -> u64 {
        match self.kind {
            Kind::Heap if self.parts[0].start == 0 => 1,
            Kind::Heap | Kind::Segments => 2,
            Kind::Split | Kind::Internal => 3,
            Kind::Large => 4,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// One for each item.
    pub places: Vec<Place>,
    /// The items that stayed in the processor only for lack of room.
    pub spilled: Vec<usize>,
    /// The estimated steps of all indexed accesses.
    pub steps: u64,
    /// False if the search stopped early, so that a better layout may exist.
    pub is_exact: bool,
}

/// An external item for which its heap has no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoRoom {
    pub item: usize,
    /// What the external items before it left of its heap.
    pub free: u32,
}
