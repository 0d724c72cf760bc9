//! What a program says about the memory blocks of a Mindustry processor. Other engines ignore it.

use crate::{ConstantId, GlobalId, SiteId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    pub heaps: Vec<Heap>,
    pub stack: Option<Stack>,
    /// In the order that they are declared, imported modules first.
    pub declarations: Vec<Declaration>,
    pub array_names: Vec<ArrayName>,
}

/// The slots `start..end` of a block. No two regions of a program overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The name that links the block to the processor, such as `bank1`.
    pub block: String,
    /// The slots of the whole block.
    pub block_size: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heap {
    pub name: Option<String>,
    /// It holds only `external` items, and other processors may change them.
    pub is_public: bool,
    pub regions: Vec<Region>,
    pub site: SiteId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub regions: Vec<Region>,
    pub site: SiteId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The planner decides. The contents are unspecified until they are written.
    Planned,
    /// In processor variables, and zero wherever the declaration runs.
    Internal,
    /// At a fixed address in one of [`Placement::heaps`], or in none if the program allocates none for it.
    External(Option<u32>),
}

/// An `external` variable, or an array that is `internal` or has no initialiser.
///
/// An array is made by `new_array`, a `push` of one zero element, and a call of the import
/// [`Declaration::ARRAY_IMPORT`] with the array, its length and the index of its declaration. Stores of
/// its initial elements follow, if it has any. A scalar without an initialiser is never stored to at first.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: String,
    pub storage: Storage,
    pub is_array: bool,
    /// Of an `external` variable: the first global that holds it, and how many do. An array takes one.
    pub globals: Option<(GlobalId, u32)>,
    pub site: SiteId,
}

impl Declaration {
    pub const ARRAY_IMPORT: &str = "$$array_declare";
}

/// The variable that an array without a [`Declaration`] is first bound to.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayName {
    pub name: String,
    /// Where the initialiser starts.
    pub site: SiteId,
    /// Its value, if that is a constant of the module.
    pub constant: Option<ConstantId>,
}

impl Placement {
    pub fn is_empty(&self) -> bool {
        *self == Placement::default()
    }
}
