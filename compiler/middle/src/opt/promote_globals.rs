//! Keeps a global in a register for the length of a loop that changes it, when nothing that the loop
//! calls can reach it.

use std::collections::BTreeMap;

use zyn_bytecode::GlobalId;

use super::effects::{Effects, Summary};
use super::scalar_replace::access_variable;
use crate::ir::{BlockId, Function, Inst, Location, Loops, Op, OriginId, Predecessors, Unit, Var};

/// Each costs a store on every way out of the loop.
const MOST_PER_LOOP: usize = 24;

#[derive(Default)]
struct LoopUse {
    callees: Summary,
    written: Vec<GlobalId>,
    promoted: Vec<(GlobalId, Var)>,
}

/// Needs preheaders. Leaves variables behind if it returns true.
pub fn promote(function: &mut Function, unit: &Unit, effects: &Effects) -> bool {
    let written_global = |inst: &Inst| match inst.op.written_location() {
        Some(Location::Global(global)) => Some(global),
        _ => None,
    };
    if !function.insts().any(|inst| written_global(inst).is_some()) {
        return false;
    }
    let predecessors = Predecessors::of(function);
    let loops = Loops::of(function, &predecessors);
    let mut uses: BTreeMap<BlockId, LoopUse> = BTreeMap::new();
    for id in function.block_ids() {
        for header in loops.around(id) {
            let used = uses.entry(header).or_default();
            for inst in &function[id].insts {
                used.written.extend(written_global(inst));
                if inst.op.is_script_call() {
                    effects.record(inst.op, &mut used.callees);
                }
            }
        }
    }
    // Outer loops come first, and settle a global for the loops inside them.
    for header in uses.keys().copied().collect::<Vec<_>>() {
        let Some(mut used) = uses.remove(&header) else { continue };
        // A destructor that runs after a panic must find the global up to date.
        unit.cleanup.into_iter().for_each(|cleanup| effects.record(Op::Call(cleanup), &mut used.callees));
        used.written.sort_unstable();
        used.written.dedup();
        let is_free = |&global: &GlobalId| {
            !used.callees.reaches.contains(effects.class(Location::Global(global)))
                && variable(&uses, &loops, header, global).is_none()
                && unit.placement.externals().all(|external| external.global != global)
        };
        let chosen = used.written.iter().copied().filter(is_free).take(MOST_PER_LOOP);
        used.promoted =
            chosen.map(|global| (global, function.new_var(unit.globals[global.index()]))).collect();
        uses.insert(header, used);
    }
    if function.vars.is_empty() {
        return false;
    }

    for id in function.block_ids().filter(|&id| loops.depth(id) > 0) {
        function.rewrite_block(id, |function, inst, out| match inst.op.location() {
            Some(Location::Global(global)) if let Some(var) = variable(&uses, &loops, id, global) => {
                access_variable(function, &inst, var, out);
            }
            _ => out.push(inst),
        });
        for position in 0..function[id].exit.edges.len() {
            let to = function[id].exit.edges[position].to;
            let left = loops.around(id).take_while(|&header| !loops.contains(header, to));
            let mut stores = Vec::new();
            for &(global, var) in left.flat_map(|header| &uses[&header].promoted) {
                let value = function.get(var, &mut stores);
                stores.push(Inst::new(
                    Op::Store(Location::Global(global)),
                    &[value],
                    &[],
                    OriginId::default(),
                ));
            }
            if !stores.is_empty() {
                let middle = function.split_edge(id, position);
                function[middle].insts = stores;
            }
        }
    }
    for (header, used) in uses {
        let preheader = predecessors.edges(header)[0].0;
        for (global, var) in used.promoted {
            let (slot, location) = (unit.globals[global.index()], Location::Global(global));
            let (op, value) = (
                if slot.is_ref() { Op::Take(location) } else { Op::Load(location) },
                function.new_value(slot),
            );
            function[preheader]
                .insts
                .extend([Inst::new(op, &[], &[value], OriginId::default()), Inst::set(var, value)]);
        }
    }
    true
}

/// The variable that holds a global in a block.
fn variable(uses: &BTreeMap<BlockId, LoopUse>, loops: &Loops, id: BlockId, global: GlobalId) -> Option<Var> {
    let mut promoted =
        loops.around(id).filter_map(|header| uses.get(&header)).flat_map(|used| &used.promoted);
    promoted.find(|entry| entry.0 == global).map(|entry| entry.1)
}
