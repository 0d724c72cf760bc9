//! Checks that a module's placement names only what the module has.

use super::Reason;
use super::tables::{Lookup, require};
use crate::placement::Storage;
use crate::{GlobalId, Module, Placement};

pub(super) fn check(module: &Module) -> Result<(), Reason> {
    let Placement { heaps, stack, declarations, array_names } = &module.placement;
    let areas = heaps.iter().map(|heap| (&heap.regions, heap.site));
    let mut taken = Vec::new();
    for (regions, site) in areas.chain(stack.iter().map(|stack| (&stack.regions, stack.site))) {
        site.lookup(module)?;
        for region in regions {
            let is_name = region.block.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && !region.block.contains(|c: char| c.is_ascii() && !c.is_alphanumeric() && c != '_');
            let fits = region.start < region.end && region.end <= region.block_size;
            require(is_name && fits && matches!(region.block_size, 64 | 512), Reason::Placement)?;
            taken.push((&region.block, region.start, region.end));
        }
    }
    taken.sort_unstable();
    require(taken.array_windows().all(|[a, b]| a.0 != b.0 || a.2 <= b.1), Reason::Placement)?;
    for declaration in declarations {
        declaration.site.lookup(module)?;
        if let Storage::External(Some(heap)) = declaration.storage {
            require((heap as usize) < heaps.len(), Reason::Placement)?;
        }
        if let Some((first, count @ 1..)) = declaration.globals {
            GlobalId(first.0.saturating_add(count - 1)).lookup(module)?;
        }
    }
    for name in array_names {
        name.site.lookup(module)?;
        name.constant.map(|constant| constant.lookup(module)).transpose()?;
    }
    Ok(())
}
