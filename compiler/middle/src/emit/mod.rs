//! From the intermediate form to a bytecode module.

mod code;
mod conventions;
mod counts;
mod layout;
mod moves;
mod ownership;
mod placement;
mod registers;
mod shape;
mod tables;

use zyn_bytecode::{Addition, Extent, Function};
use zyn_source::Sources;

use crate::ir::{CallGraph, Predecessors, Unit, prune};
use conventions::Conventions;
use tables::Tables;

/// Numbers everything as it will lie after a module of the extent `base`, whose types, selectors and globals
/// the unit starts with.
pub fn emit(unit: &mut Unit, sources: &Sources, base: Extent) -> Addition {
    let used = prune(unit);
    let graph = CallGraph::of(unit);
    let mut bodies = std::mem::take(&mut unit.functions);
    let conventions = Conventions::of(unit, &bodies, graph);
    let mut tables = Tables::new(unit, sources, &used, base);
    let mut functions = Vec::with_capacity(used.len());
    for &id in &used {
        let mut body = std::mem::take(&mut bodies[id.index()]);
        let signature = conventions.signature(id);
        shape::for_emission(&mut body);
        let predecessors = Predecessors::of(&body);
        let is_owned = counts::place(&mut body, &signature, &predecessors, &conventions);
        let registers = registers::allocate(&body, &predecessors);
        let code::Code { instrs, sites, registers } =
            code::generate(&body, &registers, &is_owned, &mut tables);
        let writes = conventions.function_writes(id);
        functions.push(Function {
            name: body.name.to_string(),
            signature,
            writes,
            registers,
            code: instrs,
            sites,
        });
    }
    let roots = unit.roots.iter().map(|&root| tables.function(root)).collect();
    let addition = tables.into_addition(functions, &conventions);
    unit.roots = roots;
    addition
}
