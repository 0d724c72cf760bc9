//! Places retains and releases. An owned reference is handed on by its last use if that consumes it,
//! and released right after it if not. Any other consuming use gets a count of its own.

use zyn_bytecode::Signature;

use super::conventions::Conventions;
use super::ownership;
use crate::ir::{
    BlockId, ExitKind, Function, Inst, LiveSet, Liveness, Op, OriginId, Predecessors, Value, Values,
};

struct Counts<'a> {
    conventions: &'a Conventions<'a>,
    is_owned: Vec<bool>,
    live: LiveSet,
    /// The block's new instructions, last first.
    reversed: Vec<Inst>,
}

/// Returns, for each value, whether it owns a count.
pub fn place(
    function: &mut Function,
    signature: &Signature,
    predecessors: &Predecessors,
    conventions: &Conventions,
) -> Vec<bool> {
    let liveness = Liveness::of(function, predecessors, |value| function.is_counted(value));
    let is_owned = ownership::infer(function, signature, predecessors, &liveness, conventions);
    let mut counts = Counts { conventions, is_owned, live: LiveSet::new(function), reversed: Vec::new() };
    // A successor of a branch has no other predecessor and comes later, so it takes the branch's leftovers.
    let mut owned_at_branch: Vec<Vec<Value>> = vec![Vec::new(); function.blocks.len()];
    for id in function.block_ids() {
        counts.live.clear();
        liveness.after(function, id).for_each(|value| _ = counts.live.insert(value));
        counts.exit(function, id);
        if function[id].exit.edges.len() > 1 {
            owned_at_branch[id.index()] =
                counts.live.members().filter(|value| counts.is_owned[value.index()]).collect();
        }
        for inst in std::mem::take(&mut function[id].insts).into_iter().rev() {
            counts.inst(function, inst);
        }
        let inherited =
            predecessors.blocks(id).next().into_iter().flat_map(|from| &owned_at_branch[from.index()]);
        for &value in function[id].params.iter().chain(inherited).rev() {
            if counts.is_owned[value.index()] && !counts.live.contains(value) {
                counts.push(Op::Release, value);
            }
        }
        function[id].insts = counts.reversed.drain(..).rev().collect();
    }
    counts.is_owned
}

impl Counts<'_> {
    fn push(&mut self, op: Op, value: Value) {
        self.reversed.push(Inst::new(op, &[value], &[], OriginId::default()));
    }

    /// Makes a consumed operand one that can be given away. Operands are seen last first.
    fn hand_over(&mut self, function: &mut Function, operand: &mut Value, retains: &mut Vec<Inst>) {
        let value = *operand;
        if function.is_counted(value) && !(self.live.insert(value) && self.is_owned[value.index()]) {
            *operand = function.new_value(function.slot(value));
            self.is_owned.push(true);
            retains.push(Inst::new(Op::Retain, &[value], &[*operand], OriginId::default()));
        }
    }

    fn exit(&mut self, function: &mut Function, id: BlockId) {
        let mut exit = std::mem::take(&mut function[id].exit);
        let mut retains = Vec::new();
        match exit.kind {
            ExitKind::Return => {
                exit.args.iter_mut().for_each(|arg| self.hand_over(function, arg, &mut retains))
            }
            ExitKind::Jump => {
                let params = function[exit.edges[0].to].params.clone();
                for (arg, param) in exit.edges[0].args.iter_mut().zip(params) {
                    if self.is_owned[param.index()] {
                        self.hand_over(function, arg, &mut retains);
                    }
                }
            }
            _ => exit.args.iter().for_each(|&arg| _ = self.live.insert(arg)),
        }
        self.reversed.extend(retains);
        function[id].exit = exit;
    }

    fn inst(&mut self, function: &mut Function, mut inst: Inst) {
        let mut last_uses = Values::new();
        let mut retained_in_place = None;
        for &result in inst.results.iter().rev() {
            let is_used = self.live.remove(result);
            match (self.is_owned[result.index()], ownership::gives_borrow(inst.op), is_used) {
                (true, true, true) => retained_in_place = Some(result),
                (true, false, false) => last_uses.push(result),
                _ => {}
            }
        }
        for (position, &arg) in inst.args.iter().enumerate().rev() {
            if !self.conventions.consumes(inst.op, position)
                && self.live.insert(arg)
                && self.is_owned[arg.index()]
            {
                last_uses.push(arg);
            }
        }
        last_uses.into_iter().for_each(|value| self.push(Op::Release, value));
        retained_in_place.into_iter().for_each(|value| self.push(Op::Retain, value));
        let mut retains = Vec::new();
        for (position, arg) in inst.args.iter_mut().enumerate().rev() {
            if self.conventions.consumes(inst.op, position) {
                self.hand_over(function, arg, &mut retains);
            }
        }
        self.reversed.push(inst);
        self.reversed.extend(retains);
    }
}
