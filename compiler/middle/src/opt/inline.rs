//! Inlining. Each copied instruction remembers the call that it came through, for stack traces.

use hashbrown::{HashMap, HashSet};
use zyn_bytecode::{FunctionId, ObjectKind, Slot};

use super::holds;
use crate::Purpose;
use crate::ir::{
    Block, BlockId, Edge, Exit, ExitKind, Function, Inst, Location, Loops, Op, Origin, OriginId,
    Predecessors, Unit, Value,
};

/// Sizes, in instructions, up to which a callee is inlined.
const ANYWHERE: usize = 12;
const IN_FUNCTION: usize = 30;
const IN_LOOP: usize = 90;
const WITH_CLOSURE: usize = 200;
const ONLY_CALL: usize = 400;
const INTO_ITSELF: usize = 24;
/// Unless it takes or gives an object with fields. The mlog compiler inlines more where there is room.
const ON_PROCESSOR: usize = 8;

/// How much a function may grow.
pub fn budget(function: &Function) -> usize {
    2000 + 3 * function.size()
}

#[derive(Clone, Copy)]
struct Candidate {
    size: usize,
    /// It returns a closure, which the caller can then see through.
    makes_closure: bool,
    /// It returns an instance that it makes, which may then not escape the caller.
    makes_instance: bool,
    /// A bit for each of the first parameters that is an instance whose fields are all that it uses.
    confined_params: u32,
    always_returns: bool,
}

pub struct Inliner {
    /// Set when a function has been optimised, unless it calls itself.
    candidates: Vec<Option<Candidate>>,
    call_counts: Vec<u32>,
}

impl Inliner {
    pub fn new(unit: &Unit) -> Inliner {
        let mut call_counts = vec![0; unit.functions.len()];
        for inst in unit.functions.iter().flat_map(Function::insts) {
            if let Op::Call(callee) = inst.op {
                call_counts[callee.index()] += 1;
            }
        }
        Inliner { candidates: vec![None; unit.functions.len()], call_counts }
    }

    pub fn finished(&mut self, id: FunctionId, function: &Function, unit: &Unit) {
        let size = function.size();
        let most = if unit.purpose == Purpose::Processor { usize::MAX } else { ONLY_CALL };
        if size <= most && !function.insts().any(|inst| inst.op == Op::Call(id)) {
            let makes_closure = function.results.contains(&Slot::Any);
            self.candidates[id.index()] = Some(Candidate {
                size,
                makes_closure,
                makes_instance: returns_new_instance(function, unit),
                confined_params: confined_params(function, unit),
                always_returns: holds::always_returns(function),
            });
        }
    }

    pub fn inline_calls(&self, function: &mut Function, unit: &mut Unit, budget: &mut usize) -> bool {
        let candidate = |inst: &Inst| match inst.op {
            Op::Call(callee) => Some((callee, self.candidates[callee.index()]?)),
            _ => None,
        };
        if !function.insts().any(|inst| candidate(inst).is_some()) {
            return false;
        }
        let loops = Loops::of(function, &Predecessors::of(function));
        let runs_once = function.is_entry;
        let fresh = self.fresh_instances(function, unit);
        let mut choices = Vec::new();
        for id in function.block_ids() {
            let block = &function[id];
            for (position, inst) in block.insts.iter().enumerate() {
                let Some((callee, candidate)) = candidate(inst) else { continue };
                let has_closure = |&arg: &Value| matches!(function.slot(arg), Slot::Ref(ty) if !unit.types[ty.index()].methods.is_empty());
                let in_loop = loops.depth(id) > 0;
                let confines_fresh = (0..u32::BITS)
                    .zip(&inst.args)
                    .any(|(at, arg)| candidate.confined_params >> at & 1 != 0 && fresh.contains(arg));
                let limit = if block.exit.kind == ExitKind::Panic {
                    0
                } else if unit.purpose == Purpose::Processor {
                    let mut slots = inst.args.iter().chain(&inst.results).map(|&value| function.slot(value));
                    let is_only_call = self.call_counts[callee.index()] <= 1;
                    if is_only_call || slots.any(|slot| unit.may_have_fields(slot)) {
                        usize::MAX
                    } else {
                        ON_PROCESSOR
                    }
                } else if self.call_counts[callee.index()] <= 1 && (in_loop || !runs_once) || confines_fresh {
                    ONLY_CALL
                } else if candidate.makes_closure
                    || inst.args.iter().any(has_closure)
                    || candidate.makes_instance && (in_loop || !runs_once)
                {
                    WITH_CLOSURE
                } else if in_loop {
                    IN_LOOP
                } else if runs_once {
                    ANYWHERE
                } else {
                    IN_FUNCTION
                };
                if candidate.size <= limit {
                    choices.push((loops.depth(id), id, position, candidate));
                }
            }
        }
        choices.sort_by_key(|choice| std::cmp::Reverse(choice.0));
        choices.retain(|choice| budget.checked_sub(choice.3.size).map(|left| *budget = left).is_some());
        choices.sort_by_key(|choice| std::cmp::Reverse((choice.1, choice.2)));
        let times_drops = holds::times_drops(function);
        let risky = choices.iter().filter(|choice| times_drops && !choice.3.always_returns);
        let held = holds::live_across(function, risky.map(|choice| (choice.1, choice.2)));
        for &(_, id, position, _) in &choices {
            if let Op::Call(callee) = function[id].insts[position].op {
                let held = held.get(&(id, position)).map_or(&[][..], |values| values);
                splice(function, id, position, &unit.functions[callee.index()], held, &mut unit.origins);
            }
        }
        !choices.is_empty()
    }

    /// The values that may be an instance made in this function.
    fn fresh_instances(&self, function: &Function, unit: &Unit) -> HashSet<Value> {
        let makes = |inst: &&Inst| match inst.op {
            Op::Call(callee) => {
                self.candidates[callee.index()].is_some_and(|candidate| candidate.makes_instance)
            }
            op => matches!(op, Op::New(_)),
        };
        let made = function.insts().filter(makes).flat_map(|inst| &inst.results).copied();
        let mut fresh: HashSet<Value> = made.filter(|&value| is_instance(function, value, unit)).collect();
        for edge in function.blocks.iter().flat_map(|block| &block.exit.edges) {
            for (arg, &param) in edge.args.iter().zip(&function[edge.to].params) {
                if fresh.contains(arg) {
                    fresh.insert(param);
                }
            }
        }
        fresh
    }
}

fn is_instance(function: &Function, value: Value, unit: &Unit) -> bool {
    matches!(function.slot(value), Slot::Ref(ty) if unit.types[ty.index()].kind == ObjectKind::Instance)
}

fn returns_new_instance(function: &Function, unit: &Unit) -> bool {
    let is_returned =
        |made: Value| is_instance(function, made, unit) && function.results.contains(&function.slot(made));
    function.insts().any(|inst| matches!(inst.op, Op::New(_)) && is_returned(inst.results[0]))
}

fn confined_params(function: &Function, unit: &Unit) -> u32 {
    let escapes = |param: &Value| {
        let is_passed = |inst: &Inst| {
            let skipped = usize::from(matches!(inst.op.location(), Some(Location::Field(..))));
            !matches!(inst.op, Op::KeepAlive | Op::Compare(_)) && inst.args[skipped..].contains(param)
        };
        function.insts().any(is_passed)
    };
    let params = (0..u32::BITS).zip(&function[BlockId(0)].params);
    params
        .filter(|&(_, param)| is_instance(function, *param, unit) && !escapes(param))
        .map(|(at, _)| 1 << at)
        .sum()
}

/// Inlines a small function into itself once, which halves the depth and number of its calls.
pub fn unroll_recursion(function: &mut Function, id: FunctionId, unit: &mut Unit) -> bool {
    let calls = |function: &Function| function.insts().filter(|inst| inst.op == Op::Call(id)).count();
    if function.size() > INTO_ITSELF
        || !(1..=2).contains(&calls(function))
        || holds::times_drops(function) && !holds::always_returns(function)
    {
        return false;
    }
    let original = function.clone();
    for block in original.block_ids() {
        for (position, _) in
            original[block].insts.iter().enumerate().rev().filter(|(_, inst)| inst.op == Op::Call(id))
        {
            splice(function, block, position, &original, &[], &mut unit.origins);
        }
    }
    true
}

/// Replaces one call. What came before it stays where it was, and `held` lasts even if the call does not end.
fn splice(
    function: &mut Function,
    id: BlockId,
    position: usize,
    callee: &Function,
    held: &[Value],
    origins: &mut Vec<Origin>,
) {
    let rest = function[id].insts.split_off(position + 1);
    let Some(call) = function[id].insts.pop() else { return };
    let exit = std::mem::take(&mut function[id].exit);
    let after = function.new_block(Block { params: call.results, insts: rest, exit });
    let first_block = function.blocks.len();
    function[id].exit = Exit::jump(Edge { to: BlockId::from_index(first_block), args: call.args });

    let mut copies: Vec<Option<Value>> = vec![None; callee.values.len()];
    let mut through_call: HashMap<OriginId, OriginId> = HashMap::new();
    for original in callee.block_ids() {
        let mut block = callee[original].clone();
        let mut copy = |value: &mut Value| {
            let info = callee.values[value.index()];
            *value = *copies[value.index()].get_or_insert_with(|| match info.constant {
                Some(constant) => function.constant(constant),
                None => {
                    function.values.push(info);
                    Value::from_index(function.values.len() - 1)
                }
            });
        };
        block.uses_mut().for_each(&mut copy);
        block
            .params
            .iter_mut()
            .chain(block.insts.iter_mut().flat_map(|inst| &mut inst.results))
            .for_each(copy);
        for origin in block.insts.iter_mut().map(|inst| &mut inst.origin).chain([&mut block.exit.origin]) {
            *origin = *through_call.entry(*origin).or_insert_with_key(|&inner| {
                origins.push(Origin::Inlined { inner, call: call.origin });
                OriginId(origins.len() as u32 - 1)
            });
        }
        block
            .exit
            .edges
            .iter_mut()
            .for_each(|edge| edge.to = BlockId::from_index(first_block + edge.to.index()));
        if block.exit.kind == ExitKind::Return {
            block.exit = Exit::jump(Edge { to: after, args: block.exit.args });
        }
        if !held.is_empty() && holds::may_not_return(original, &callee[original]) {
            block.insts.push(Inst::new(Op::KeepAlive, held, &[], call.origin));
        }
        function.blocks.push(block);
    }
}
