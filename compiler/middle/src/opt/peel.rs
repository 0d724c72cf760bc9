//! Runs the first turn of a small inner loop ahead of it. Work that is the same on every turn, but may
//! panic or copy and so cannot be hoisted, is then found done, and later passes remove it from the loop.

use hashbrown::HashMap;

use super::effects::{Class, Effects};
use super::hoist::{last_of_each_turn, only_reads};
use super::numbering::loop_writes;
use super::thread_jumps::read_through_variables;
use super::uniqueness::{Sharing, stays_unique};
use crate::ir::{Aliases, BlockId, Dominators, Function, Inst, Loops, Op, Predecessors, Unit, Value};

/// In instructions.
const LARGEST_LOOP: usize = 64;

struct Plan {
    /// The header first.
    body: Vec<BlockId>,
    preheader: BlockId,
    /// The results of `LoadUnique`s, each with the one whose first turn can stand for it.
    settled: Vec<(Value, Value)>,
}

struct Planner<'a> {
    function: &'a Function,
    unit: &'a Unit,
    effects: &'a Effects,
    predecessors: Predecessors,
    dominators: Dominators,
    loops: Loops,
    homes: Vec<BlockId>,
    written: Vec<u64>,
    leaves_its_loop: Vec<bool>,
    sharing: Sharing,
}

/// Needs preheaders. Leaves variables behind if it returns true.
pub fn peel(function: &mut Function, unit: &Unit, effects: &Effects) -> bool {
    let planner = Planner::new(function, unit, effects);
    let plans: Vec<Plan> = planner.small_loops().filter_map(|body| planner.plan(body)).collect();
    if plans.is_empty() {
        return false;
    }
    let leaves_its_loop = planner.leaves_its_loop;
    let mut variables = vec![None; function.values.len()];
    for &id in plans.iter().flat_map(|plan| &plan.body) {
        let leaving: Vec<Value> =
            function[id].definitions().filter(|value| leaves_its_loop[value.index()]).collect();
        for value in leaving {
            let var = function.new_var(function.slot(value));
            function[id].insts.push(Inst::set(var, value));
            variables[value.index()] = Some((var, id));
        }
    }
    read_through_variables(function, &variables);
    plans.iter().for_each(|plan| copy_first_turn(function, plan));
    true
}

impl<'a> Planner<'a> {
    fn new(function: &'a Function, unit: &'a Unit, effects: &'a Effects) -> Planner<'a> {
        let predecessors = Predecessors::of(function);
        let loops = Loops::of(function, &predecessors);
        let homes = function.defining_blocks();
        let mut leaves_its_loop = vec![false; function.values.len()];
        for id in function.block_ids() {
            for value in function[id].uses() {
                leaves_its_loop[value.index()] |=
                    loops.around(homes[value.index()]).next() != loops.around(id).next();
            }
        }
        Planner {
            function,
            unit,
            effects,
            dominators: Dominators::of(function, &predecessors),
            written: loop_writes(function, &loops, effects),
            sharing: Sharing::of(function, &predecessors, unit),
            predecessors,
            loops,
            homes,
            leaves_its_loop,
        }
    }

    fn insts(&self, body: &[BlockId]) -> impl Iterator<Item = &'a Inst> {
        body.iter().flat_map(|&id| &self.function[id].insts)
    }

    /// The innermost loops that make no call.
    fn small_loops(&self) -> impl Iterator<Item = Vec<BlockId>> {
        let mut bodies = vec![Vec::new(); self.function.blocks.len()];
        let mut has_inner = vec![false; self.function.blocks.len()];
        for id in self.function.block_ids() {
            let mut around = self.loops.around(id);
            around.next().into_iter().for_each(|header| bodies[header.index()].push(id));
            around.next().into_iter().for_each(|outer| has_inner[outer.index()] = true);
        }
        bodies.into_iter().filter(move |body| {
            body.first().is_some_and(|header| !has_inner[header.index()])
                && self.insts(body).count() + body.len() <= LARGEST_LOOP
                && !self.insts(body).any(|inst| inst.op.is_script_call())
        })
    }

    /// `None` if the loop would gain nothing.
    fn plan(&self, body: Vec<BlockId>) -> Option<Plan> {
        let header = body[0];
        let last = last_of_each_turn(header, &self.predecessors, &self.dominators)?;
        let each_turn: Vec<BlockId> =
            body.iter().copied().filter(|&id| self.dominators.dominates(id, last)).collect();
        let is_fixed = |arg: &Value| !self.loops.contains(header, self.homes[arg.index()]);
        let is_changed = |class: Class| self.written[header.index()] >> class.bucket() & 1 == 1;
        // The unique collections that are the same from the first turn on.
        let mut steady: Vec<Value> = Vec::new();
        let (mut settled, mut has_invariant) = (Vec::new(), false);
        for inst in self.insts(&each_turn) {
            if inst.op == Op::MakeUnique {
                steady.extend(self.names_round_the_loop(&body, inst).unwrap_or_default());
            } else if matches!(inst.op, Op::LoadUnique(_))
                && inst.args.iter().all(|arg| is_fixed(arg) || steady.contains(arg))
                && let Some(repeats) = self.repeats_of(&body, inst)
            {
                steady.extend(&repeats);
                settled.extend(repeats.into_iter().map(|repeat| (repeat, inst.results[0])));
            } else {
                has_invariant |= only_reads(inst.op)
                    && inst.args.iter().all(is_fixed)
                    && !self.effects.changing_input(inst.op).is_some_and(is_changed);
            }
        }
        let preheader = self.dominators.parent(header);
        (has_invariant || !steady.is_empty()).then_some(Plan { body, preheader, settled })
    }

    /// The result of a `MakeUnique` and of those after it, if it checks a parameter of the header that
    /// comes round again without having been shared.
    fn names_round_the_loop(&self, body: &[BlockId], check: &Inst) -> Option<Vec<Value>> {
        let position = self.function[body[0]].params.iter().position(|&param| param == check.args[0])?;
        let mut names = vec![check.results[0]];
        for inst in self.insts(body) {
            if inst.op == Op::MakeUnique && names.contains(&inst.args[0]) {
                names.push(inst.results[0]);
            }
        }
        let edges = body.iter().flat_map(|&id| &self.function[id].exit.edges);
        let comes_round =
            edges.filter(|edge| edge.to == body[0]).all(|edge| names.contains(&edge.args[position]));
        let is_kept = names.iter().chain(&check.args).all(|&name| self.sharing.is_never_shared(name));
        (comes_round && is_kept).then_some(names)
    }

    /// The results of a `LoadUnique` and of its repeats, if only its first run can find anything to do.
    /// Any other check of its kind could meet the count that holds its result, and copy the collection.
    fn repeats_of(&self, body: &[BlockId], first: &Inst) -> Option<Vec<Value>> {
        let class = self.effects.class(first.op.location()?);
        let is_of_kind =
            |inst: &&Inst| matches!(inst.op, Op::LoadUnique(at) if self.effects.class(at) == class);
        let checks: Vec<&Inst> = self.insts(body).filter(is_of_kind).collect();
        let home = |inst: &Inst| self.homes[inst.results[0].index()];
        let is_repeat = |inst: &&Inst| {
            inst.op == first.op
                && inst.args == first.args
                && self.dominators.dominates(home(first), home(inst))
        };
        let is_settled = checks[0].results == first.results
            && checks.iter().all(is_repeat)
            && stays_unique(self.function, body, class, self.unit, self.effects)
                .is_some_and(|loaded| !loaded.iter().any(|value| self.leaves_its_loop[value.index()]));
        is_settled.then(|| checks.iter().map(|inst| inst.results[0]).collect())
    }
}

fn copy_first_turn(function: &mut Function, plan: &Plan) {
    let first_block = function.blocks.len();
    let mut copies: HashMap<Value, Value> = HashMap::new();
    let mut turn: Vec<_> = plan.body.iter().map(|&id| function[id].clone()).collect();
    for value in turn.iter().flat_map(|block| block.definitions()) {
        copies.insert(value, Value::from_index(function.values.len()));
        function.values.push(function.values[value.index()]);
    }
    let mut in_loop = Aliases::default();
    for &(repeat, first) in &plan.settled {
        in_loop.set(repeat, copies[&first]);
        copies.insert(repeat, copies[&first]);
    }
    let settled =
        |inst: &Inst| plan.settled.iter().find(|pair| inst.results.first() == Some(&pair.0)).copied();
    for block in &mut turn {
        block.insts.retain(|inst| settled(inst).is_none_or(|(repeat, first)| repeat == first));
        let rename = |value: &mut Value| *value = copies.get(value).copied().unwrap_or(*value);
        block.uses_mut().for_each(rename);
        block
            .params
            .iter_mut()
            .chain(block.insts.iter_mut().flat_map(|inst| &mut inst.results))
            .for_each(rename);
        for edge in &mut block.exit.edges {
            if let Ok(position @ 1..) = plan.body.binary_search(&edge.to) {
                edge.to = BlockId::from_index(first_block + position);
            }
        }
    }
    function.blocks.append(&mut turn);
    function[plan.preheader].exit.edges[0].to = BlockId::from_index(first_block);
    for &id in plan.body.iter().filter(|_| !plan.settled.is_empty()) {
        function[id].insts.retain(|inst| settled(inst).is_none());
        in_loop.update(function[id].uses_mut());
    }
}
