//! The layout rules by example, and their properties on seeded random requests.

mod brute_force;
mod properties;
mod rules;

use zyn_layout::{Class, Heap, Item, Region, Request};

fn array(class: Class, slots: u32, indexed: u64) -> Item {
    Item { class, slots, elements: slots, indexed }
}

/// One private heap of whole blocks.
fn request(blocks: &[u32], items: &[Item]) -> Request {
    let region = |(block, &block_size)| Region { block, block_size, start: 0, end: block_size };
    let heap = Heap { regions: blocks.iter().enumerate().map(region).collect(), is_public: false };
    Request { heaps: vec![heap], items: items.to_vec(), never_together: Vec::new() }
}
