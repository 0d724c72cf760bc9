//! Turns the body of a generator into a method that runs on to the next `Yield` each time it is called.
//!
//! What is live across a `Yield` waits in the fields of a state object, after the number of the place to
//! resume at. A loop is only ever entered at its top, so that the graph stays reducible: a *gate* before
//! its header sends a resumed run on, to its place or to the gate of an inner loop.

use std::collections::BTreeMap;

use smallvec::smallvec;
use zyn_bytecode::{Condition, Slot, TypeId};

use crate::ir::{
    Block, BlockId, Const, Edge, Exit, ExitKind, Function, Inst, Liveness, Location, Loops, Op, OriginId,
    Predecessors, Value, Values, Var,
};
use crate::opt::{read_through_variables, to_ssa};

const RUNNING: i64 = -1;
const FINISHED: i64 = -2;

/// The fields of a generator's state.
pub struct State {
    pub slots: Vec<Slot>,
    /// For each field, the parameter of the generator that it starts as. The others start as zero.
    pub params: Vec<Option<usize>>,
}

/// The body must start with a `Yield` without operands, where the first call begins. The operands of any
/// other, and of each return, are the method's results. `reentered` is the message of a panic.
pub fn suspend(function: &mut Function, ty: TypeId, reentered: Const, exhausted: &[Const]) -> State {
    to_ssa(function);
    let pauses = split_at_yields(function);
    let predecessors = Predecessors::of(function);
    let loops = Loops::of(function, &predecessors);
    let liveness = Liveness::of(function, &predecessors, |value| function.as_constant(value).is_none());
    let homes = function.defining_blocks();

    // Latest first, which is the order in which they are dropped if the generator is.
    let mut kept: Vec<Value> =
        pauses.iter().flat_map(|pause| liveness.at_entry(pause.next)).copied().collect();
    kept.sort_unstable_by(|a, b| b.cmp(a));
    kept.dedup();
    let params = std::mem::take(&mut function.blocks[0].params);
    let state = State {
        slots: [Slot::Int].into_iter().chain(kept.iter().map(|&value| function.slot(value))).collect(),
        params: [None]
            .into_iter()
            .chain(kept.iter().map(|value| params.iter().position(|param| param == value)))
            .collect(),
    };
    let mut variables = vec![None; function.values.len()];
    let mut fields = BTreeMap::new();
    pauses.iter().for_each(|pause| _ = function[pause.block].insts.pop());
    for (field, &value) in (1..).zip(&kept) {
        let (var, home) = (function.new_var(function.slot(value)), homes[value.index()]);
        function[home].insts.push(Inst::set(var, value));
        variables[value.index()] = Some((var, home));
        fields.insert(value, (Location::Field(ty, field), var));
    }
    // The results of a pause are read through variables like anything else.
    for pause in &pauses {
        function[pause.block].exit = Exit { args: pause.results.clone(), ..Exit::default() };
    }
    read_through_variables(function, &variables);

    let this = function.new_value(Slot::Ref(ty));
    function.values[this.index()].never_null = true;
    let mut machine =
        Machine { target: function.new_var(Slot::Int), function, this, place: Location::Field(ty, 0) };
    let is_pause = |id: BlockId| pauses.binary_search_by_key(&id, |pause| pause.block);
    for id in machine.function.block_ids().skip(1) {
        if machine.function[id].exit.kind == ExitKind::Return {
            machine.set_place(id, is_pause(id).map_or(FINISHED, |number| number as i64));
        }
    }
    machine.function.blocks[0] = Block { params: smallvec![this], ..Block::default() };

    let mut routes: BTreeMap<BlockId, Vec<(i64, BlockId)>> = BTreeMap::new();
    let mut gates: BTreeMap<BlockId, BlockId> = BTreeMap::new();
    let mut starts = Vec::new();
    for (number, pause) in (0..).zip(&pauses) {
        let saved: Vec<(Location, Var)> =
            liveness.at_entry(pause.next).iter().map(|value| fields[value]).collect();
        if number > 0 {
            machine.save(pause.block, &saved);
        }
        let mut onward = machine.block(pause.next, |machine, insts| insts.push(machine.set_target(RUNNING)));
        for header in loops.around(pause.next) {
            routes.entry(header).or_default().push((number, onward));
            onward = *gates.entry(header).or_insert_with(|| machine.gate(header, &predecessors));
        }
        starts.push((number, machine.block(onward, |machine, insts| machine.restore(number, &saved, insts))));
    }
    for (header, gate) in gates {
        let usual = std::mem::take(&mut machine.function[gate].exit).edges.remove(0);
        let mut insts = Vec::new();
        let target = machine.function.get(machine.target, &mut insts);
        machine.function[gate].insts = insts;
        machine.choose(gate, target, &routes[&header], usual, true);
    }
    machine.start(&starts, reentered, exhausted);
    state
}

/// A `Yield`, which has become the end of `block`.
struct Pause {
    block: BlockId,
    results: Values,
    next: BlockId,
}

/// Leaves the blocks sorted, and gives the pauses in their order.
fn split_at_yields(function: &mut Function) -> Vec<Pause> {
    for mut id in function.block_ids() {
        let Block { insts, exit, .. } = &mut function[id];
        let (insts, exit) = (std::mem::take(insts), std::mem::take(exit));
        for inst in insts {
            let is_yield = inst.op == Op::Yield;
            function[id].insts.push(inst);
            if is_yield {
                let next = function.new_block(Block::default());
                function[id].exit = Exit::jump(Edge::plain(next));
                id = next;
            }
        }
        function[id].exit = exit;
    }
    function.sort_blocks();
    let pause = |block: BlockId| {
        let results = function[block].insts.last().filter(|inst| inst.op == Op::Yield)?.args.clone();
        Some(Pause { block, results, next: function[block].exit.edges[0].to })
    };
    function.block_ids().filter_map(pause).collect()
}

struct Machine<'f> {
    function: &'f mut Function,
    this: Value,
    /// The field that holds the number of the pause.
    place: Location,
    /// That number on the way to its pause, and `RUNNING` from then on.
    target: Var,
}

impl Machine<'_> {
    fn inst(&self, op: Op, args: &[Value], results: &[Value]) -> Inst {
        Inst::new(op, &[&[self.this], args].concat(), results, OriginId::default())
    }

    fn set_place(&mut self, id: BlockId, number: i64) {
        let number = self.function.int(number);
        let store = self.inst(Op::Store(self.place), &[number], &[]);
        self.function[id].insts.push(store);
    }

    fn set_target(&mut self, number: i64) -> Inst {
        Inst::set(self.target, self.function.int(number))
    }

    /// An edge from outside, which passes zeros that nothing will read.
    fn edge_to(&mut self, to: BlockId) -> Edge {
        let params = self.function[to].params.clone();
        let zero = |param| self.function.constant(Const::zero(self.function.slot(param)));
        Edge { to, args: params.into_iter().map(zero).collect() }
    }

    fn block(&mut self, onward: BlockId, fill: impl FnOnce(&mut Self, &mut Vec<Inst>)) -> BlockId {
        let mut insts = Vec::new();
        fill(self, &mut insts);
        let exit = Exit::jump(self.edge_to(onward));
        self.function.new_block(Block { insts, exit, ..Block::default() })
    }

    fn save(&mut self, id: BlockId, saved: &[(Location, Var)]) {
        let mut insts = std::mem::take(&mut self.function[id].insts);
        for &(field, var) in saved {
            let value = self.function.get(var, &mut insts);
            insts.push(self.inst(Op::Store(field), &[value], &[]));
        }
        self.function[id].insts = insts;
    }

    fn restore(&mut self, number: i64, saved: &[(Location, Var)], insts: &mut Vec<Inst>) {
        let running = self.function.int(RUNNING);
        insts.extend([self.inst(Op::Store(self.place), &[running], &[]), self.set_target(number)]);
        for &(field, var) in saved {
            let slot = self.function.vars[var.index()];
            let value = self.function.new_value(slot);
            let op = if slot.is_ref() { Op::Take(field) } else { Op::Load(field) };
            insts.extend([self.inst(op, &[], &[value]), Inst::set(var, value)]);
        }
    }

    /// Puts a block before a header, on every edge. For now it only jumps there.
    fn gate(&mut self, header: BlockId, predecessors: &Predecessors) -> BlockId {
        let originals = self.function[header].params.clone();
        let params: Values =
            originals.iter().map(|&param| self.function.new_value(self.function.slot(param))).collect();
        let exit = Exit::jump(Edge { to: header, args: params.clone() });
        let gate = self.function.new_block(Block { params, insts: Vec::new(), exit });
        for &(from, position) in predecessors.edges(header) {
            self.function[from].exit.edges[position as usize].to = gate;
        }
        gate
    }

    /// Ends a block with tests of `number` for each case. `is_rare` adds one for `RUNNING` before them.
    fn choose(
        &mut self,
        mut id: BlockId,
        number: Value,
        cases: &[(i64, BlockId)],
        otherwise: Edge,
        is_rare: bool,
    ) {
        let mut tests: Vec<(i64, Edge)> = cases.iter().map(|&(case, to)| (case, self.edge_to(to))).collect();
        let mut last = otherwise;
        if is_rare && let Some((_, final_case)) = tests.pop() {
            tests.insert(0, (RUNNING, std::mem::replace(&mut last, final_case)));
        }
        for (case, edge) in tests {
            let (case, next) = (self.function.int(case), self.function.new_block(Block::default()));
            let (args, edges) = (smallvec![number, case], smallvec![edge, Edge::plain(next)]);
            self.function[id].exit =
                Exit { kind: ExitKind::Branch(Condition::IntEq), args, edges, ..Exit::default() };
            id = next;
        }
        self.function[id].exit = Exit::jump(last);
    }

    fn start(&mut self, starts: &[(i64, BlockId)], reentered: Const, exhausted: &[Const]) {
        let place = self.function.new_value(Slot::Int);
        self.function.blocks[0].insts = vec![self.inst(Op::Load(self.place), &[], &[place])];
        let tested = [place, self.function.int(RUNNING), self.function.constant(reentered)];
        let check = Inst::new(Op::PanicIf(Condition::IntEq), &tested, &[], OriginId::default());
        let args = exhausted.iter().map(|&constant| self.function.constant(constant)).collect();
        let end = self.function.new_block(Block {
            insts: vec![check],
            exit: Exit { args, ..Exit::default() },
            ..Block::default()
        });
        let latest_first: Vec<_> = starts.iter().rev().copied().collect();
        self.choose(BlockId(0), place, &latest_first, Edge::plain(end), false);
    }
}
