//! Value numbering, with constant folding, forwarding of loads and stores, and use of what branches
//! and checks have established.
//!
//! Each class of memory has a version that changes at every write, and a load's number includes it.

use hashbrown::HashMap;
use zyn_bytecode::{Condition, Memory, ObjectKind, Slot, TypeId};

use super::effects::Effects;
use super::fold;
use crate::ir::{
    Aliases, BlockId, Const, Dominators, Exit, ExitKind, Function, Inst, Location, Loops, Op, Predecessors,
    Unit, Value,
};

/// By bucket of classes.
type Versions = [u32; 64];

/// How many `MakeUnique`s a load looks back through.
const MOST_COPIES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    args: [Option<Value>; 2],
    version: u32,
}

#[derive(Clone, Copy)]
enum Known {
    Nothing,
    Test(Condition, Value, Value),
    /// It had the contents of this value when the clock showed this.
    CopyOf(Value, u32),
}

struct Numbering<'a> {
    unit: &'a Unit,
    effects: &'a Effects,
    dominators: Dominators,
    block: BlockId,
    versions: Versions,
    clock: u32,
    table: HashMap<Key, (Value, BlockId)>,
    known: Vec<Known>,
    aliases: Aliases,
    found_callee: bool,
    finds_fills: bool,
}

/// Returns whether a method call became a direct one.
pub fn simplify(function: &mut Function, unit: &Unit, effects: &Effects) -> bool {
    number(function, unit, effects, false)
}

/// Also turns each store of an instance to a field that is known to be null into a `Fill`.
pub fn find_fills(function: &mut Function, unit: &Unit, effects: &Effects) {
    number(function, unit, effects, true);
}

fn number(function: &mut Function, unit: &Unit, effects: &Effects, finds_fills: bool) -> bool {
    function.sort_blocks();
    let predecessors = Predecessors::of(function);
    let written_in_loop = loop_writes(function, &Loops::of(function, &predecessors), effects);
    let mut pass = Numbering {
        unit,
        effects,
        dominators: Dominators::of(function, &predecessors),
        block: BlockId(0),
        versions: [0; 64],
        clock: 0,
        table: HashMap::new(),
        known: vec![Known::Nothing; function.values.len()],
        aliases: Aliases::default(),
        found_callee: false,
        finds_fills,
    };
    // `None` for a block that folding has cut off.
    let mut at_exit: Vec<Option<Versions>> = Vec::with_capacity(function.blocks.len());
    for id in function.block_ids() {
        pass.block = id;
        let is_taken = |from: BlockId| {
            let exit = &function[from].exit;
            from < id
                && at_exit[from.index()].is_some()
                && (exit.kind != ExitKind::Jump || exit.edges[0].to == id)
        };
        let entries: Vec<BlockId> = predecessors.blocks(id).filter(|&from| is_taken(from)).collect();
        if id != BlockId(0) && entries.is_empty() {
            at_exit.push(None);
            continue;
        }
        pass.merge_versions(entries.iter().filter_map(|from| at_exit[from.index()].as_ref()));
        pass.advance(written_in_loop[id.index()]);
        if let [from] = entries[..] {
            pass.enter_from(function, from, predecessors.is_loop_header(id));
        }
        function.rewrite_block(id, |function, inst, out| out.extend(pass.inst(function, inst)));
        let exit = std::mem::take(&mut function[id].exit);
        function[id].exit = pass.exit(function, exit);
        at_exit.push(Some(pass.versions));
    }
    pass.found_callee
}

/// For each loop header, the buckets that are written inside the loop.
pub fn loop_writes(function: &Function, loops: &Loops, effects: &Effects) -> Vec<u64> {
    let mut written = vec![0; function.blocks.len()];
    for id in function.block_ids().filter(|&id| loops.depth(id) > 0) {
        let buckets = function[id]
            .insts
            .iter()
            .fold(effects.public_buckets(), |all, inst| all | effects.written_buckets(inst.op));
        loops.around(id).for_each(|header| written[header.index()] |= buckets);
    }
    written
}

impl Numbering<'_> {
    fn merge_versions<'v>(&mut self, mut incoming: impl Iterator<Item = &'v Versions>) {
        self.versions = incoming.next().copied().unwrap_or([0; 64]);
        self.clock += 1;
        for other in incoming {
            for (version, other) in self.versions.iter_mut().zip(other) {
                *version = if version == other { *version } else { self.clock };
            }
        }
    }

    fn advance(&mut self, mut buckets: u64) {
        self.clock += 1;
        while buckets != 0 {
            self.versions[buckets.trailing_zeros() as usize] = self.clock;
            buckets &= buckets - 1;
        }
    }

    /// Uses what is known on the one edge that leads here from above.
    fn enter_from(&mut self, function: &mut Function, from: BlockId, is_header: bool) {
        let exit = &function[from].exit;
        let Some(position) = exit.edges.iter().position(|edge| edge.to == self.block) else { return };
        if !is_header {
            let params = function[self.block].params.iter();
            params.zip(&exit.edges[position].args).for_each(|(&param, &arg)| self.aliases.set(param, arg));
        }
        if let ExitKind::Branch(test) = exit.kind {
            self.assume(function, test, exit.args[0], exit.args[1], position == 0);
        }
    }

    fn assume(&mut self, function: &mut Function, test: Condition, a: Value, b: Value, holds: bool) {
        for ((test, a, b), holds) in [((test, a, b), holds), (test.negated(a, b), !holds)] {
            self.remember(Op::Compare(test), &[a, b], function.int(holds.into()));
        }
    }

    /// To use such a reference after it has been stored would take a count, and to load it again does not.
    fn has_one_owner(&self, slot: Slot) -> bool {
        self.unit.memory == Memory::Owned
            && matches!(slot, Slot::Ref(ty) if matches!(self.unit.types[ty.index()].kind, ObjectKind::Instance | ObjectKind::Finalized))
    }

    fn key(&self, op: Op, args: &[Value]) -> Key {
        let version = self.effects.changing_input(op).map_or(0, |class| self.versions[class.bucket()]);
        Key { op, args: [args.first().copied(), args.get(1).copied()], version }
    }

    fn remember(&mut self, op: Op, args: &[Value], value: Value) {
        self.table.insert(self.key(op, args), (value, self.block));
    }

    fn recall(&self, op: Op, args: &[Value]) -> Option<Value> {
        let mut key = self.key(op, args);
        for _ in 0..MOST_COPIES {
            if let Some(&(value, home)) = self.table.get(&key)
                && self.dominators.dominates(home, self.block)
            {
                return Some(value);
            }
            let reads_contents =
                matches!(op, Op::Load(Location::Element(..)) | Op::Len(_) | Op::CheckIndex(_));
            match self.known.get(key.args[0]?.index()) {
                Some(&Known::CopyOf(original, time)) if reads_contents && key.version <= time => {
                    key.args[0] = Some(original)
                }
                _ => return None,
            }
        }
        None
    }

    /// Looks through a test of a flag to the test that made the flag.
    fn direct_test(
        &self,
        function: &Function,
        test: Condition,
        mut a: Value,
        mut b: Value,
    ) -> (Condition, Value, Value) {
        if fold::is_symmetric(test) && function.as_constant(a).is_some() {
            std::mem::swap(&mut a, &mut b);
        }
        match (self.known.get(a.index()), test, function.as_int(b)) {
            (Some(&Known::Test(inner, x, y)), Condition::IntNe, Some(0))
            | (Some(&Known::Test(inner, x, y)), Condition::IntEq, Some(1)) => (inner, x, y),
            (Some(&Known::Test(inner, x, y)), Condition::IntEq, Some(0))
            | (Some(&Known::Test(inner, x, y)), Condition::IntNe, Some(1)) => inner.negated(x, y),
            _ => (test, a, b),
        }
    }

    fn decide(&self, function: &Function, test: Condition, a: Value, b: Value) -> Option<bool> {
        let assumed = || function.as_int(self.recall(Op::Compare(test), &[a, b])?).map(|flag| flag != 0);
        fold::condition(function, test, a, b).or_else(assumed)
    }

    fn is_in_range(&self, function: &mut Function, ty: TypeId, array: Value, index: Value) -> bool {
        let Some(index) = function.as_int(index) else { return false };
        let len = fold::from_constant(function, self.unit, Op::Len(ty), &[array]);
        len.and_then(|len| function.as_int(len)).is_some_and(|len| (0..len).contains(&index))
    }

    fn inst(&mut self, function: &mut Function, mut inst: Inst) -> Option<Inst> {
        self.aliases.update(&mut inst.args);
        if let Op::Compare(test) | Op::PanicIf(test) = &mut inst.op {
            (*test, inst.args[0], inst.args[1]) =
                self.direct_test(function, *test, inst.args[0], inst.args[1]);
        }
        fold::canonical(function, &mut inst.op, &mut inst.args);
        match inst.op {
            op if self.effects.reaches_public_scalar(op) => self.advance(self.effects.written_buckets(op)),
            Op::Cast(ty) if function.slot(inst.args[0]) == Slot::Ref(ty) => {
                self.aliases.set(inst.results[0], inst.args[0]);
                return None;
            }
            Op::Int(_)
            | Op::Float(_)
            | Op::Unary(_)
            | Op::Compare(_)
            | Op::Cast(_)
            | Op::Load(_)
            | Op::Len(_) => {
                let known = fold::scalar(function, inst.op, &inst.args)
                    .or_else(|| fold::from_constant(function, self.unit, inst.op, &inst.args))
                    .or_else(|| self.recall(inst.op, &inst.args));
                if let Some(known) = known {
                    self.aliases.set(inst.results[0], known);
                    return None;
                }
                self.remember(inst.op, &inst.args, inst.results[0]);
                // Repeating the test later would keep its operands past the end of their scope.
                let is_timed = |arg: &Value| self.unit.cleanup.is_some() && function.is_counted(*arg);
                if let (Op::Compare(test), false) = (inst.op, inst.args.iter().any(is_timed)) {
                    self.known[inst.results[0].index()] = Known::Test(test, inst.args[0], inst.args[1]);
                }
            }
            Op::CheckIndex(ty) if self.is_in_range(function, ty, inst.args[0], inst.args[1]) => return None,
            Op::CheckIndex(_) if self.recall(inst.op, &inst.args).is_some() => return None,
            Op::CheckIndex(_) => self.remember(inst.op, &inst.args, inst.args[0]),
            Op::PanicIf(test) if self.decide(function, test, inst.args[0], inst.args[1]) == Some(false) => {
                return None;
            }
            Op::PanicIf(test) => self.assume(function, test, inst.args[0], inst.args[1], false),
            Op::KeepAlive => {
                inst.args.retain(|value| function.is_counted(*value));
                return (!inst.args.is_empty()).then_some(inst);
            }
            _ => return self.effect(function, inst),
        }
        Some(inst)
    }

    fn effect(&mut self, function: &mut Function, mut inst: Inst) -> Option<Inst> {
        if let Op::CallMethod(selector) = inst.op
            && let Slot::Ref(ty) = function.slot(inst.args[0])
            && let Some(callee) = self.unit.method(ty, selector)
        {
            (inst.op, self.found_callee) = (Op::Call(callee), true);
        }
        if let Some(location) = inst.op.written_location() {
            let (operands, stored) = inst.args.split_at(location.operand_count());
            let before = self.recall(Op::Load(location), operands);
            let after = match inst.op {
                Op::Store(_) if before == Some(stored[0]) => return None,
                Op::Store(_) => stored[0],
                Op::LoadUnique(_) => inst.results[0],
                _ => function.constant(Const::Null),
            };
            if let (Op::LoadUnique(_), Some(before)) = (inst.op, before) {
                self.known[after.index()] = Known::CopyOf(before, self.clock);
            }
            self.advance(self.effects.written_buckets(inst.op));
            if !matches!(inst.op, Op::Store(_)) || !self.has_one_owner(function.slot(after)) {
                self.remember(Op::Load(location), operands, after);
            } else if let (true, Location::Field(..), Some(before)) = (self.finds_fills, location, before)
                && let null = function.constant(Const::Null)
                && self.decide(function, Condition::RefEq, before, null) == Some(true)
                && function.is_counted(operands[0])
            {
                inst.op = Op::Fill(location);
            }
            return Some(inst);
        }
        self.advance(self.effects.written_buckets(inst.op));
        match inst.op {
            Op::MakeUnique => self.known[inst.results[0].index()] = Known::CopyOf(inst.args[0], self.clock),
            Op::NewArray(ty) => self.remember(Op::Len(ty), &inst.results, function.int(0)),
            Op::New(ty) => {
                for (slot, &field) in (0..).zip(&inst.args) {
                    self.remember(Op::Load(Location::Field(ty, slot)), &inst.results, field);
                }
            }
            _ => {}
        }
        Some(inst)
    }

    fn exit(&mut self, function: &Function, mut exit: Exit) -> Exit {
        self.aliases.update(exit.uses_mut());
        if let ExitKind::Branch(test) = &mut exit.kind {
            (*test, exit.args[0], exit.args[1]) =
                self.direct_test(function, *test, exit.args[0], exit.args[1]);
            if let Some(holds) = self.decide(function, *test, exit.args[0], exit.args[1]) {
                return Exit::jump(exit.edges.remove(usize::from(!holds)));
            }
        }
        exit
    }
}
