//! Asks the planner where the arrays go, and words what it answers.

use zyn_bytecode::Module;
use zyn_bytecode::placement::Storage;
use zyn_layout::{self as layout, Class, Item, Kind, Layout, Request};

use super::in_memory::Route;
use super::storage::{Array, Arrays};
use crate::{Options, Part, Placed, Problem};

pub struct Plan {
    pub arrays: Vec<Array>,
    /// One for each array.
    pub places: Vec<Place>,
    pub layout: Vec<Placed>,
    pub reserved: Vec<Placed>,
    request: Request,
    spilled: Vec<usize>,
    is_exact: bool,
}

pub struct Place {
    pub kind: Kind,
    pub parts: Vec<Part>,
    /// Slots that hold the block of each part.
    pub table: Option<Part>,
    /// Its entry in the layout.
    pub entry: Option<usize>,
}

pub fn plan(
    module: &Module,
    Arrays { all: arrays, never_together }: Arrays,
    options: Options,
) -> Result<Plan, Problem> {
    let mut blocks = Vec::<&str>::new();
    let mut heaps = Vec::new();
    for heap in &module.placement.heaps {
        let mut regions = Vec::new();
        for &zyn_bytecode::placement::Region { ref block, block_size, start, end } in &heap.regions {
            blocks.extend((!blocks.contains(&&**block)).then_some(&**block));
            let block = blocks.iter().position(|known| known == block).unwrap_or(0);
            regions.push(layout::Region { block, block_size, start, end });
        }
        heaps.push(layout::Heap { regions, is_public: heap.is_public });
    }
    let items = arrays.iter().map(|array| item(module, array, options)).collect::<Result<Vec<_>, _>>()?;
    let is_local =
        |&(a, b): &(usize, usize)| items[a].class == Class::Local && items[b].class == Class::Local;
    let request =
        Request { heaps, never_together: never_together.into_iter().filter(is_local).collect(), items };
    let answer = layout::plan(&request).map_err(|layout::NoRoom { item, free }| {
        let (name, slots) = (arrays[item].title(module), request.items[item].slots);
        let title =
            format!("the heap is too small for `{name}`: it needs {slots} slots, and {free} are free");
        let hint = match free < slots {
            true => "add a block to the heap",
            false => "the free slots are scattered; add a block, or declare the larger items first",
        };
        Problem::new(title, arrays[item].site).hint(hint)
    })?;

    let named =
        |part: &layout::Part| Part { block: blocks[part.block].to_owned(), start: part.start, len: part.len };
    let mut free = free_parts(&request, &answer);
    let (mut places, mut listed, mut reserved) = (Vec::new(), Vec::new(), Vec::new());
    for (array, layout::Place { kind, parts }) in arrays.iter().zip(&answer.places) {
        let wants_table = *kind == Kind::Large && options.has_objects_in_memory() && array.indexed > 0;
        let table =
            wants_table.then(|| take_table(&mut free, parts.len() as u32)).flatten().as_ref().map(named);
        let is_listed = *kind != Kind::Internal || array.indexed > 0 || array.name.is_some();
        let place = Place {
            kind: *kind,
            parts: parts.iter().map(named).collect(),
            table,
            entry: is_listed.then_some(listed.len()),
        };
        let (name, slots) = (array.title(module), array.slots() as u32);
        if let Some(table) = &place.table {
            let (name, parts) = (format!("blocks of {name}"), vec![table.clone()]);
            reserved.push(Placed { name, kind: Kind::Heap, parts, slots: table.len, steps: 1 });
        }
        if is_listed {
            listed.push(Placed {
                name,
                kind: *kind,
                parts: place.parts.clone(),
                slots,
                steps: steps(array, &place, options),
            });
        }
        places.push(place);
    }
    let Layout { spilled, is_exact, .. } = answer;
    Ok(Plan { arrays, places, layout: listed, reserved, request, spilled, is_exact })
}

fn item(module: &Module, array: &Array, options: Options) -> Result<Item, Problem> {
    let name = array.title(module);
    let slots = u32::try_from(array.slots()).ok().filter(|&slots| slots < 1 << 28);
    let slots = slots
        .ok_or_else(|| Problem::new(format!("`{name}` is far too large for a processor"), array.site))?;
    let needs_variables =
        !options.has_objects_in_memory() && array.info.columns.iter().any(|column| column.is_text);
    let class = match array.storage(module) {
        Some(Storage::External(_)) if needs_variables => {
            return Err(Problem::new(
                format!("`{name}` holds a text, which memory can hold only from build 160"),
                array.site,
            ));
        }
        Some(Storage::External(Some(heap))) => Class::External(heap as usize),
        Some(Storage::Internal) => Class::Internal,
        _ if needs_variables => Class::Internal,
        _ if array.is_per_call => Class::PerCall,
        _ if array.is_local => Class::Local,
        _ => Class::Global,
    };
    let elements = (0..array.info.columns.len()).map(|column| array.column_size(column)).max().unwrap_or(0);
    Ok(Item { class, slots, elements: elements as u32, indexed: array.indexed })
}

fn steps(array: &Array, place: &Place, options: Options) -> u32 {
    match place.kind {
        Kind::Internal => super::internal::steps(array.lens[0], options),
        Kind::Segments => 2,
        _ if array.slots() == array.info.columns.len() => 1,
        Kind::Heap if array.info.columns.len() > 1 => 2,
        _ => Route::of(place, &place.parts, options).steps(&place.parts),
    }
}

/// What the private heaps have left.
fn free_parts(request: &Request, answer: &Layout) -> Vec<layout::Part> {
    let mut used: Vec<_> = answer.places.iter().flat_map(|place| &place.parts).collect();
    used.sort_by_key(|part| part.start);
    let mut free = Vec::new();
    for region in request.heaps.iter().filter(|heap| !heap.is_public).flat_map(|heap| &heap.regions) {
        let inside = used
            .iter()
            .filter(|part| part.block == region.block && (region.start..region.end).contains(&part.start));
        let mut start = region.start;
        for (from, to) in
            inside.map(|part| (part.start, part.start + part.len)).chain([(region.end, region.end)])
        {
            free.extend((from > start).then(|| layout::Part {
                block: region.block,
                start,
                len: from - start,
            }));
            start = start.max(to);
        }
    }
    free
}

/// Slot 0 saves a step. Elsewhere a table is no quicker than tests, unless the blocks are many.
fn take_table(free: &mut [layout::Part], len: u32) -> Option<layout::Part> {
    let is_useful = |part: &&mut layout::Part| part.len >= len && len > if part.start == 0 { 3 } else { 4 };
    let part = free.iter_mut().filter(is_useful).min_by_key(|part| part.start)?;
    let table = layout::Part { len, ..*part };
    (part.start, part.len) = (part.start + len, part.len - len);
    Some(table)
}

impl Plan {
    fn spilled_names(&self, module: &Module) -> String {
        let mut names: Vec<_> =
            self.spilled.iter().map(|&at| format!("`{}`", self.arrays[at].title(module))).collect();
        names.dedup();
        names.join(", ")
    }

    pub fn warnings(&self, module: &Module) -> Vec<Problem> {
        let mut warnings = Vec::new();
        let Some(heap) = module.placement.heaps.iter().min_by_key(|heap| heap.is_public) else {
            return warnings;
        };
        if let Some(&first) = self.spilled.first() {
            let (names, slots) = (self.spilled_names(module), layout::smallest_heap(&self.request));
            let title = format!(
                "the heap has no room for {names}; a heap of {slots} slots in banks would hold everything"
            );
            let hint = "what stays in the processor is slower, and takes instructions for each element; \
                        `--allow heap-spill` silences this";
            let site = self.arrays[first].site.or(Some(heap.site));
            warnings.push(Problem { code: Some("heap-spill"), ..Problem::new(title, site).hint(hint) });
        }
        if !self.is_exact {
            let title = "the search for a layout stopped early, so a slightly quicker one may exist";
            warnings.push(Problem { code: Some("inexact-layout"), ..Problem::new(title, Some(heap.site)) });
        }
        warnings
    }

    /// Adds to an error about the size of the code what arrays have to do with it.
    pub fn advise(&self, module: &Module, problem: Problem) -> Problem {
        let is_internal = |&at: &usize| self.places[at].kind == Kind::Internal && self.arrays[at].indexed > 0;
        let largest = (0..self.arrays.len()).filter(is_internal).max_by_key(|&at| self.arrays[at].slots());
        if let Some(&first) = self.spilled.first() {
            let (names, slots) = (self.spilled_names(module), layout::slots_to_add(&self.request));
            let example = if self.request.heaps.iter().all(|heap| heap.is_public) {
                ", as in `allocate heap in bank1`"
            } else {
                ""
            };
            let hint =
                format!("add {slots} slots of heap{example}, so that {names} can move out of the processor");
            Problem { site: self.arrays[first].site.or(problem.site), ..problem.hint(hint) }
        } else if let Some(array) = largest.map(|at| &self.arrays[at]).filter(|array| array.slots() > 50) {
            let hint = format!(
                "`{}` is in the processor, which takes instructions for each element",
                array.title(module)
            );
            Problem { site: array.site.or(problem.site), ..problem.hint(hint) }
        } else {
            problem
        }
    }
}
