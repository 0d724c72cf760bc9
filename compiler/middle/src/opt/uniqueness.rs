//! Removes the checks that make a collection unique where it is known to be so.
//!
//! A collection is unique when it is made and after such a check. It stays so until it *escapes*: until
//! it is stored, passed on or given a second name while the first is still needed.

use zyn_bytecode::Passing;

use super::effects::{Class, Effects};
use crate::ir::{
    Aliases, BlockId, Function, Inst, LiveSet, Liveness, Location, Op, Predecessors, Unit, Value,
};

/// Whether an instruction only looks into, or changes, its operand at this position.
fn only_accesses(inst: &Inst, position: usize, unit: &Unit) -> bool {
    match inst.op {
        Op::Len(_) | Op::CheckIndex(_) | Op::Push(_) | Op::Truncate(_) => position == 0,
        Op::CallImport(import) => {
            let signature = &unit.imports[import.index()].signature;
            let can_keep = signature.results.iter().any(|slot| slot.is_ref())
                || signature.params.iter().any(|param| param.passing == Passing::Mutated);
            match signature.params[position].passing {
                Passing::Mutated => true,
                Passing::Borrowed => !can_keep,
                Passing::Owned => false,
            }
        }
        op => position == 0 && matches!(op.location(), Some(Location::Element(..))),
    }
}

fn occurs_once(values: &[Value], value: Value) -> bool {
    values.iter().filter(|&&other| other == value).count() == 1
}

/// Lists of operands that are longer than this are not searched: all in them count as escaping.
const MOST_OPERANDS: usize = 64;

/// Removes each `MakeUnique` of a value that is unique already. Returns whether there was one.
pub fn remove_checks(function: &mut Function, unit: &Unit) -> bool {
    if !function.insts().any(|inst| inst.op == Op::MakeUnique) {
        return false;
    }
    let is_unique = Sharing::of(function, &Predecessors::of(function), unit).into_unique();
    let (mut aliases, mut has_removed) = (Aliases::default(), false);
    for block in &mut function.blocks {
        block.insts.retain(|inst| {
            let is_idle = inst.op == Op::MakeUnique && is_unique[inst.args[0].index()];
            if is_idle {
                aliases.set(inst.results[0], inst.args[0]);
                has_removed = true;
            }
            !is_idle
        });
    }
    aliases.apply(function);
    has_removed
}

pub struct Sharing {
    /// Of made or checked collections and of block parameters: no use gives it a second holder.
    is_never_shared: Vec<bool>,
    /// Each argument of a block with its parameter, sorted.
    flows: Vec<(Value, Value)>,
}

impl Sharing {
    pub fn is_never_shared(&self, value: Value) -> bool {
        self.is_never_shared[value.index()]
    }

    pub fn of(function: &Function, predecessors: &Predecessors, unit: &Unit) -> Sharing {
        let mut is_unique = vec![false; function.values.len()];
        if !function.insts().any(|inst| inst.op == Op::MakeUnique) {
            return Sharing { is_never_shared: is_unique, flows: Vec::new() };
        }
        let made = function.insts().filter(|inst| matches!(inst.op, Op::MakeUnique | Op::NewArray(_)));
        let params = function.blocks.iter().skip(1).flat_map(|block| &block.params);
        for &value in made.flat_map(|inst| &inst.results).chain(params) {
            is_unique[value.index()] = function.is_counted(value);
        }
        let liveness = Liveness::of(function, predecessors, |value| is_unique[value.index()]);
        let mut live = LiveSet::new(function);
        let mut flows: Vec<(Value, Value)> = Vec::new();
        for id in function.block_ids() {
            let block = &function[id];
            for edge in &block.exit.edges {
                for (&arg, &param) in edge.args.iter().zip(&function[edge.to].params) {
                    if function.slot(param).is_ref() {
                        is_unique[arg.index()] &= edge.args.len() <= MOST_OPERANDS
                            && occurs_once(&edge.args, arg)
                            && !liveness.is_live_at(edge.to, arg);
                        flows.push((arg, param));
                    }
                }
            }
            live.clear();
            liveness.after(function, id).chain(block.exit.uses()).for_each(|value| _ = live.insert(value));
            for inst in block.insts.iter().rev() {
                for (position, &arg) in inst.args.iter().enumerate() {
                    if is_unique[arg.index()]
                        && inst.op != Op::KeepAlive
                        && !only_accesses(inst, position, unit)
                    {
                        is_unique[arg.index()] = !live.contains(arg)
                            && inst.args.len() <= MOST_OPERANDS
                            && occurs_once(&inst.args, arg);
                    }
                }
                inst.args.iter().for_each(|&arg| _ = live.insert(arg));
            }
        }
        flows.sort_unstable();
        Sharing { is_never_shared: is_unique, flows }
    }

    /// The values that are the only holder of their collection at each of their uses.
    fn into_unique(self) -> Vec<bool> {
        let Sharing { is_never_shared: mut is_unique, flows } = self;
        let mut pending: Vec<Value> =
            flows.iter().map(|flow| flow.0).filter(|arg| !is_unique[arg.index()]).collect();
        pending.dedup();
        while let Some(arg) = pending.pop() {
            let first = flows.partition_point(|flow| flow.0 < arg);
            for &(_, param) in flows[first..].iter().take_while(|flow| flow.0 == arg) {
                if std::mem::take(&mut is_unique[param.index()]) {
                    pending.push(param);
                }
            }
        }
        is_unique
    }
}

/// If a place of this class that is made unique on one turn of a small loop is still so on the next, gives
/// the values that are loaded from such places, none of which may be used after the loop.
pub fn stays_unique(
    function: &Function,
    body: &[BlockId],
    class: Class,
    unit: &Unit,
    effects: &Effects,
) -> Option<Vec<Value>> {
    let is_of_kind = |inst: &Inst| inst.op.location().is_some_and(|other| effects.class(other) == class);
    // What is loaded from such a place, each with whether a later check could have to copy it.
    let mut loaded: Vec<(Value, bool)> = Vec::new();
    for block in body.iter().map(|&id| &function[id]) {
        // A check may have run on the way from an earlier block.
        loaded.iter_mut().for_each(|entry| entry.1 = true);
        for inst in &block.insts {
            let is_unsafe = |(position, arg): (usize, &Value)| {
                loaded
                    .iter()
                    .any(|entry| entry.0 == *arg && (entry.1 || !only_accesses(inst, position, unit)))
            };
            if inst.args.iter().enumerate().any(is_unsafe) {
                return None;
            }
            match inst.op {
                Op::Load(_) if is_of_kind(inst) => loaded.push((inst.results[0], false)),
                Op::LoadUnique(_) if is_of_kind(inst) => {
                    loaded.iter_mut().for_each(|entry| entry.1 = true);
                    loaded.push((inst.results[0], false));
                }
                // In a session, a loan keeps a copy of a field of the instance that it is given.
                Op::CallImport(_)
                    if unit.is_open
                        && inst.args.iter().any(|&arg| unit.may_have_fields(function.slot(arg))) =>
                {
                    return None;
                }
                op if effects.written_buckets(op) >> class.bucket() & 1 == 1 => return None,
                _ => {}
            }
        }
        if block.exit.uses().any(|value| loaded.iter().any(|entry| entry.0 == value)) {
            return None;
        }
    }
    Some(loaded.into_iter().map(|entry| entry.0).collect())
}
