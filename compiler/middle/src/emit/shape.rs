//! Puts a function into the shape that emission needs: switches, no index check that an access repeats,
//! no edge that both leaves a choice and enters a join, and blocks in their final order.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use smallvec::smallvec;
use zyn_bytecode::{Condition, Slot};

use crate::ir::{
    BlockId, Const, Edge, Exit, ExitKind, Function, Inst, Location, Loops, Op, Predecessors, Value,
};

const FEWEST_CASES: usize = 3;
const MOST_SLOTS_PER_CASE: usize = 4;

/// How far past an index check to look for the access.
const LOOKAHEAD: usize = 8;

pub fn for_emission(function: &mut Function) {
    for id in function.block_ids() {
        let mut insts = std::mem::take(&mut function[id].insts);
        let mut is_repeated = vec![false; insts.len()];
        for at in 0..insts.len() {
            if let Some(distance) = repeat_of_check(function, &insts[at], &insts[at + 1..]) {
                (insts[at + 1 + distance].origin, is_repeated[at]) = (insts[at].origin, true);
            }
        }
        let mut flags = is_repeated.into_iter();
        insts.retain(|_| flags.next() == Some(false));
        function[id].insts = insts;
    }
    if function.blocks.len() == 1 {
        return;
    }
    form_switches(function);
    function.sort_blocks();
    let predecessors = Predecessors::of(function);
    for id in function.block_ids() {
        for position in 0..function[id].exit.edges.len() {
            let edge = &function[id].exit.edges[position];
            if function[id].exit.kind != ExitKind::Jump
                && (predecessors.edges(edge.to).len() > 1 || !edge.args.is_empty())
            {
                function.split_edge(id, position);
            }
        }
    }
    function.sort_blocks();
    sink_steps(function);
    let loops = Loops::of(function, &Predecessors::of(function));
    hold_tables(function, &loops);
    let rank = |id: BlockId| if function[id].exit.kind == ExitKind::Panic { 0 } else { 1 + loops.depth(id) };
    let ranks: Vec<u32> = function.block_ids().map(rank).collect();
    function.sort_blocks_by(|id| ranks[id.index()]);
}

/// An array that a loop indexes must be in a register, so a constant one is put there once, at the start.
fn hold_tables(function: &mut Function, loops: &Loops) {
    let mut held: HashMap<Value, Value> = HashMap::new();
    let mut casts = Vec::new();
    for id in function.block_ids().filter(|&id| loops.depth(id) > 0) {
        function.rewrite_block(id, |function, mut inst, out| {
            if let Op::Load(Location::Element(ty, _)) | Op::CheckIndex(ty) = inst.op
                && let Some(Const::Object(..)) = function.as_constant(inst.args[0])
            {
                inst.args[0] = *held.entry(inst.args[0]).or_insert_with_key(|&table| {
                    let register = function.new_value(Slot::Ref(ty));
                    casts.push(Inst::new(Op::Cast(ty), &[table], &[register], inst.origin));
                    register
                });
            }
            out.push(inst);
        });
    }
    function.blocks[0].insts.append(&mut casts);
}

/// Moves the step of a counter to the ends of its loop's turn, if only the next turn needs it. The old and
/// the new value can then share a register, and the step lies next to the test that it fuses with.
fn sink_steps(function: &mut Function) {
    let predecessors = Predecessors::of(function);
    let mut is_counter = vec![false; function.values.len()];
    let mut uses_by_back_edges = vec![0; function.values.len()];
    for id in function.block_ids() {
        function[id]
            .params
            .iter()
            .for_each(|param| is_counter[param.index()] = predecessors.is_loop_header(id));
        let back_edges = function[id].exit.edges.iter().filter(|edge| edge.to <= id);
        back_edges.flat_map(|edge| &edge.args).for_each(|arg| uses_by_back_edges[arg.index()] += 1);
    }
    let uses = function.use_counts();
    let mut steps: HashMap<Value, Inst> = HashMap::new();
    for id in function.block_ids() {
        function.rewrite_block(id, |function, inst, kept| match (&inst.args[..], &inst.results[..]) {
            (&[counter, by], &[next])
                if is_counter[counter.index()]
                    && function.as_constant(by).is_some()
                    && function.is_total(&inst)
                    && uses[next.index()] == uses_by_back_edges[next.index()] =>
            {
                steps.insert(next, inst);
            }
            _ => kept.push(inst),
        });
        // Edges have been split, so one with arguments is its block's only one.
        for position in 0..function[id].exit.edges.first().map_or(0, |edge| edge.args.len()) {
            if let Some(step) = steps.get(&function[id].exit.edges[0].args[position]) {
                let result = function.new_value(function.slot(step.results[0]));
                function[id].insts.push(Inst { results: smallvec![result], ..step.clone() });
                function[id].exit.edges[0].args[position] = result;
            }
        }
    }
}

/// Where the next thing that could be observed is, if it is an access that makes the same check.
fn repeat_of_check(function: &Function, check: &Inst, rest: &[Inst]) -> Option<usize> {
    let Op::CheckIndex(_) = check.op else { return None };
    let next = rest.iter().take(LOOKAHEAD).position(|inst| !function.is_total(inst))?;
    let access = &rest[next];
    (matches!(access.op.location(), Some(Location::Element(..))) && access.args[..2] == check.args[..])
        .then_some(next)
}

/// The tested value, the constant, and the edges for equal and unequal.
fn equality_test<'a>(function: &Function, exit: &'a Exit) -> Option<(Value, i64, &'a Edge, &'a Edge)> {
    let (equal, unequal) = match exit.kind {
        ExitKind::Branch(Condition::IntEq) => (0, 1),
        ExitKind::Branch(Condition::IntNe) => (1, 0),
        _ => return None,
    };
    Some((exit.args[0], function.as_int(exit.args[1])?, &exit.edges[equal], &exit.edges[unequal]))
}

fn form_switches(function: &mut Function) {
    let mut is_absorbed = vec![false; function.blocks.len()];
    for id in function.block_ids() {
        let Some((subject, case, equal, mut otherwise)) = equality_test(function, &function[id].exit) else {
            continue;
        };
        if is_absorbed[id.index()] {
            continue;
        }
        let mut cases = BTreeMap::from([(case, equal)]);
        let mut at = id;
        while let next = &function[otherwise.to]
            && otherwise.to > at
            && next.insts.is_empty()
            && next.params.is_empty()
            && let Some((_, case, equal, unequal)) =
                equality_test(function, &next.exit).filter(|test| test.0 == subject)
        {
            at = otherwise.to;
            is_absorbed[at.index()] = true;
            cases.entry(case).or_insert(equal);
            otherwise = unequal;
        }
        let (Some((&first, _)), Some((&last, _))) = (cases.first_key_value(), cases.last_key_value()) else {
            continue;
        };
        if cases.len() < FEWEST_CASES || last.abs_diff(first) >= (cases.len() * MOST_SLOTS_PER_CASE) as u64 {
            continue;
        }
        let table = (first..=last).map(|case| cases.get(&case).copied().unwrap_or(otherwise));
        let edges = table.chain([otherwise]).cloned().collect();
        function[id].exit =
            Exit { kind: ExitKind::Switch(first), args: smallvec![subject], edges, ..Exit::default() };
    }
}
