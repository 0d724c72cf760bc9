//! Lays arrays out across the memory blocks of a Mindustry processor.
#![forbid(unsafe_code)]

mod request;

pub use request::{Class, Heap, Item, Kind, Layout, NoRoom, Part, Place, Region, Request, weight};
