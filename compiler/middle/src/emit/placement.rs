//! Writes the placement of a program, once its constants have their numbers.

use zyn_bytecode::placement::{ArrayName, Declaration, Heap, Placement, Region, Stack, Storage};
use zyn_source::Span;
use zyn_types::placement as declared;

use super::tables::Tables;
use crate::ir;

pub fn emit(placement: &ir::Placement, tables: &mut Tables) -> Placement {
    let declared::Placement { heaps, stack, declarations } = &placement.declared;
    let heap = |area: &declared::Area| Heap {
        name: area.name.as_deref().map(String::from),
        is_public: area.is_public,
        regions: regions(area),
        site: tables.site_of_span(area.span),
    };
    let heaps = heaps.iter().map(heap).collect();
    let stack =
        stack.as_ref().map(|area| Stack { regions: regions(area), site: tables.site_of_span(area.span) });
    let declaration = |(index, declared): (usize, &declared::Declaration)| Declaration {
        name: declared.name.to_string(),
        storage: match declared.storage {
            declared::Storage::Planned => Storage::Planned,
            declared::Storage::Internal => Storage::Internal,
            declared::Storage::External(heap) => Storage::External(heap),
        },
        is_array: declared.is_array,
        globals: placement.globals.get(&index).copied(),
        site: tables.site_of_span(declared.span),
    };
    let declarations = declarations.iter().enumerate().map(declaration).collect();
    Placement { heaps, stack, declarations, array_names: array_names(placement, tables) }
}

fn regions(area: &declared::Area) -> Vec<Region> {
    let region = |&declared::Region { ref block, block_size, start, end }: &declared::Region| Region {
        block: block.to_string(),
        block_size,
        start,
        end,
    };
    area.regions.iter().map(region).collect()
}

fn array_names(placement: &ir::Placement, tables: &mut Tables) -> Vec<ArrayName> {
    let (mut names, mut constants) = (placement.array_names.clone(), placement.constants.clone());
    names.sort_by_key(|name| name.1);
    names.dedup();
    constants.sort_unstable();
    let name = |(name, span): (std::rc::Rc<str>, Span)| {
        let from = constants.partition_point(|(at, _)| (at.file, at.start) < (span.file, span.start));
        let mut inside =
            constants[from..].iter().take_while(|(at, _)| at.file == span.file && at.end <= span.end);
        let constant = inside.find_map(|&(_, id)| tables.emitted_constant(id));
        ArrayName { name: name.to_string(), site: tables.site_of_span(span), constant }
    };
    names.into_iter().map(name).collect()
}
