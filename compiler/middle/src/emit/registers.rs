//! Register allocation. Values that are copied to one another join one *web* unless they are ever
//! live together, and each web keeps one register from its first moment to its last. Registers are
//! plentiful, so nothing is split or spilled.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use zyn_bytecode::Reg;

use crate::ir::{Aliases, Function, LiveSet, Liveness, Loops, Op, Predecessors, Value};

pub struct Registers {
    of_value: Vec<Reg>,
    pub count: u32,
}

impl Registers {
    pub fn of(&self, value: Value) -> Reg {
        self.of_value[value.index()]
    }
}

/// When a web is live. An instruction reads at an even moment and writes at the next.
#[derive(Clone)]
struct Lifetime {
    first: u32,
    last: u32,
    /// First to last moment of each stretch. Kept only for values that may be joined.
    stretches: Option<BTreeMap<u32, u32>>,
}

impl Lifetime {
    fn extend(&mut self, first: u32, last: u32) {
        (self.first, self.last) = (self.first.min(first), self.last.max(last));
        let Some(stretches) = &mut self.stretches else { return };
        match stretches.last_entry() {
            Some(mut previous) if *previous.get() + 1 == first => *previous.get_mut() = last,
            _ => _ = stretches.insert(first, last),
        }
    }

    fn stretches(&self) -> impl Iterator<Item = (u32, u32)> {
        self.stretches.iter().flatten().map(|(&first, &last)| (first, last))
    }

    fn is_live_during(&self, (first, last): (u32, u32)) -> bool {
        self.stretches.iter().any(|own| own.range(..=last).next_back().is_some_and(|(_, &end)| end >= first))
    }
}

const NEVER: Lifetime = Lifetime { first: u32::MAX, last: 0, stretches: None };

pub fn allocate(function: &Function, predecessors: &Predecessors) -> Registers {
    let copies = copies_by_weight(function, predecessors);
    let mut lifetimes = vec![NEVER; function.values.len()];
    for value in copies.iter().flat_map(|&(a, b)| [a, b]) {
        lifetimes[value.index()].stretches = Some(BTreeMap::new());
    }
    measure(function, predecessors, &mut lifetimes);

    let mut webs = Aliases::default();
    for (a, b) in copies {
        let size = |value: &Value| lifetimes[value.index()].stretches.as_ref().map_or(0, BTreeMap::len);
        let mut pair = [webs.resolve(a), webs.resolve(b)];
        pair.sort_by_key(size);
        let [small, large] = pair.map(Value::index);
        if small != large
            && !lifetimes[small].stretches().any(|stretch| lifetimes[large].is_live_during(stretch))
        {
            let joined = std::mem::replace(&mut lifetimes[small], NEVER);
            joined.stretches().for_each(|(first, last)| lifetimes[large].extend(first, last));
            webs.set(pair[0], pair[1]);
        }
    }

    // The parameters are the only values at moment zero, so they get the first registers in order.
    let params = function.blocks[0].params.iter().map(|&param| webs.resolve(param).index());
    let others = (0..lifetimes.len()).filter(|&web| (1..u32::MAX).contains(&lifetimes[web].first));
    let mut order: Vec<usize> = params.chain(others).collect();
    order.sort_by_key(|&web| lifetimes[web].first);
    let mut registers = Registers { of_value: vec![Reg(0); lifetimes.len()], count: 0 };
    let mut busy: BinaryHeap<Reverse<(u32, Reg)>> = BinaryHeap::new();
    let mut free: BinaryHeap<Reverse<Reg>> = BinaryHeap::new();
    for web in order {
        while let Some(&Reverse((last, register))) = busy.peek()
            && last < lifetimes[web].first
        {
            busy.pop();
            free.push(Reverse(register));
        }
        let register = free.pop().map_or(Reg(registers.count), |lowest| lowest.0);
        registers.count = registers.count.max(register.0 + 1);
        registers.of_value[web] = register;
        busy.push(Reverse((lifetimes[web].last, register)));
    }
    for index in 0..lifetimes.len() {
        registers.of_value[index] = registers.of(webs.resolve(Value::from_index(index)));
    }
    registers
}

/// The pairs of values that are best in one register, those in the deepest loops first.
fn copies_by_weight(function: &Function, predecessors: &Predecessors) -> Vec<(Value, Value)> {
    let loops = Loops::of(function, predecessors);
    let mut blocks: Vec<_> = function.block_ids().collect();
    blocks.sort_by_key(|&id| Reverse(loops.depth(id)));
    let mut copies = Vec::new();
    for block in blocks.into_iter().map(|id| &function[id]) {
        let in_place = block.insts.iter().filter(|inst| matches!(inst.op, Op::MakeUnique | Op::Retain));
        copies.extend(in_place.flat_map(|inst| inst.args.iter().copied().zip(inst.results.iter().copied())));
        for edge in &block.exit.edges {
            copies.extend(edge.args.iter().copied().zip(function[edge.to].params.iter().copied()));
        }
    }
    copies.retain(|&(source, _)| function.as_constant(source).is_none());
    copies
}

fn measure(function: &Function, predecessors: &Predecessors, lifetimes: &mut [Lifetime]) {
    let in_register = |value: Value| function.as_constant(value).is_none();
    let liveness = Liveness::of(function, predecessors, in_register);
    let mut live = LiveSet::new(function);
    let mut last_use = vec![0; function.values.len()];
    let mut start = 0;
    for id in function.block_ids() {
        let block = &function[id];
        let end = start + 2 * block.insts.len() as u32 + 3;
        live.clear();
        for value in liveness.after(function, id).chain(block.exit.uses()).filter(|&value| in_register(value))
        {
            live.insert(value);
            last_use[value.index()] = end;
        }
        for (position, inst) in block.insts.iter().enumerate().rev() {
            let read = start + 2 * position as u32 + 2;
            for &result in &inst.results {
                let last = if live.remove(result) { last_use[result.index()] } else { read + 1 };
                lifetimes[result.index()].extend(read + 1, last);
            }
            for &arg in inst.args.iter().filter(|&&arg| in_register(arg)) {
                if live.insert(arg) {
                    last_use[arg.index()] = read;
                }
            }
        }
        for &param in block.params.iter().filter(|&&param| !live.contains(param)) {
            lifetimes[param.index()].extend(start, start);
        }
        live.members().for_each(|value| lifetimes[value.index()].extend(start, last_use[value.index()]));
        start = end + 1;
    }
}
