//! Decides which references can go without a count.
//!
//! Every load and block parameter starts out as a borrow. One stays so only if the root of its path is
//! alive at each of its uses, and nothing may overwrite its path before then. A borrow never makes its
//! root live longer, because a second holder would make the next change copy the whole collection.

use zyn_bytecode::{Passing, Signature, Writes};

use super::conventions::Conventions;
use crate::ir::{BlockId, ExitKind, Function, Inst, LiveSet, Liveness, Op, Predecessors, Value, Values};

/// Owning one reference changes the roots of those loaded through it. If that has not settled after
/// this many rounds, all are owned.
const MOST_ROUNDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holding {
    /// A scalar, a constant, or a parameter that no edge has reached yet.
    Free,
    Borrowed {
        root: Option<Value>,
        through: Writes,
    },
    Owned,
}

struct Inference<'a> {
    function: &'a Function,
    predecessors: &'a Predecessors,
    liveness: &'a Liveness,
    conventions: &'a Conventions<'a>,
    holdings: Vec<Holding>,
    /// For each load from an object, that object and the place.
    loads: Vec<Option<(Value, Writes)>>,
    has_changed: bool,
}

pub fn gives_borrow(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::LoadUnique(_) | Op::Cast(_))
}

/// For each value, whether it owns a count.
pub fn infer(
    function: &Function,
    signature: &Signature,
    predecessors: &Predecessors,
    liveness: &Liveness,
    conventions: &Conventions,
) -> Vec<bool> {
    let mut holdings = vec![Holding::Free; function.values.len()];
    for (&value, param) in
        function.blocks[0].params.iter().zip(&signature.params).filter(|pair| pair.1.slot.is_ref())
    {
        let lent = Holding::Borrowed { root: None, through: Writes::NONE };
        holdings[value.index()] = if param.passing == Passing::Owned { Holding::Owned } else { lent };
    }
    for inst in function.insts().filter(|inst| !gives_borrow(inst.op)) {
        inst.results
            .iter()
            .filter(|&&value| function.is_counted(value))
            .for_each(|value| holdings[value.index()] = Holding::Owned);
    }
    let loads = vec![None; holdings.len()];
    let mut inference =
        Inference { function, predecessors, liveness, conventions, holdings, loads, has_changed: false };
    if !(0..MOST_ROUNDS).any(|_| inference.is_settled()) {
        let after_params =
            function.blocks.iter().flat_map(|block| block.definitions()).skip(signature.params.len());
        after_params
            .filter(|&value| function.is_counted(value))
            .for_each(|value| inference.set(value, Holding::Owned));
    }
    inference.holdings.into_iter().map(|holding| holding == Holding::Owned).collect()
}

impl Inference<'_> {
    fn set(&mut self, value: Value, holding: Holding) {
        let old = &mut self.holdings[value.index()];
        if *old != Holding::Owned && *old != holding {
            (*old, self.has_changed) = (holding, true);
        }
    }

    fn is_settled(&mut self) -> bool {
        self.has_changed = true;
        while std::mem::take(&mut self.has_changed) {
            self.function.block_ids().for_each(|id| self.derive_in(id));
        }
        let mut live = LiveSet::new(self.function);
        self.function.block_ids().for_each(|id| self.check_in(id, &mut live));
        !self.has_changed
    }

    /// The root and path of what is borrowed from `value`.
    fn borrow_of(&self, value: Value) -> (Option<Value>, Writes) {
        match self.holdings[value.index()] {
            Holding::Free => (None, Writes::NONE),
            Holding::Borrowed { root, through } => (root, through),
            Holding::Owned => (Some(value), Writes::NONE),
        }
    }

    fn derive_in(&mut self, id: BlockId) {
        let function = self.function;
        for (position, &param) in function[id].params.iter().enumerate() {
            if id.index() > 0 && function.is_counted(param) {
                self.set(param, self.joined(id, position));
            }
        }
        for inst in function[id]
            .insts
            .iter()
            .filter(|inst| gives_borrow(inst.op) && function.is_counted(inst.results[0]))
        {
            let (root, through) =
                inst.args.first().map_or((None, Writes::NONE), |&object| self.borrow_of(object));
            let step = inst.op.location().map_or(Writes::NONE, |location| location.bit());
            self.loads[inst.results[0].index()] = inst.args.first().map(|&object| (object, step));
            self.set(inst.results[0], Holding::Borrowed { root, through: through | step });
        }
    }

    fn joined(&self, id: BlockId, position: usize) -> Holding {
        let (mut common, mut all) = (None, Writes::NONE);
        for &(from, edge) in self.predecessors.edges(id) {
            let (root, through) =
                self.borrow_of(self.function[from].exit.edges[edge as usize].args[position]);
            if let Some(root) = root
                && (*common.get_or_insert(root) != root || !self.liveness.is_live_at(id, root))
            {
                return Holding::Owned;
            }
            all |= through;
        }
        Holding::Borrowed { root: common, through: all }
    }

    fn check_in(&mut self, id: BlockId, live: &mut LiveSet) {
        let function = self.function;
        let block = &function[id];
        let mut exposed = Exposed::default();
        live.clear();
        for value in self.liveness.after(function, id).chain(block.exit.uses()) {
            self.make_live(value, live, &mut exposed);
        }
        for value in block.exit.uses() {
            // A return retains its borrows before it gives up anything.
            let outlasts = |root| {
                live.contains(root)
                    && (block.exit.kind != ExitKind::Return || block.exit.args.contains(&root))
            };
            if self.borrow_of(value).0.is_some_and(|root| !outlasts(root)) {
                self.set(value, Holding::Owned);
            }
        }
        for inst in block.insts.iter().rev() {
            inst.results.iter().for_each(|&result| _ = live.remove(result));
            self.check_roots(inst, live);
            let writes = self.conventions.writes(inst.op);
            let written = inst.op.written_location();
            for (position, &arg) in inst.args.iter().enumerate() {
                if written.is_none() && !self.conventions.consumes(inst.op, position) {
                    self.make_live(arg, live, &mut exposed);
                }
            }
            if exposed.through.overlaps(writes) {
                // An object outlasts a write to itself.
                let spared = written.filter(|place| place.operand_count() > 0).map(|_| inst.args[0]);
                self.own_overwritten(writes, spared, live, &mut exposed);
            }
            inst.args.iter().for_each(|&arg| self.make_live(arg, live, &mut exposed));
        }
    }

    /// `live` is what is needed after the instruction.
    fn check_roots(&mut self, inst: &Inst, live: &LiveSet) {
        for (position, &arg) in inst.args.iter().enumerate() {
            let Holding::Borrowed { root: Some(root), .. } = self.holdings[arg.index()] else { continue };
            // A borrow that is consumed is retained beforehand, while a consumed root still stands.
            let is_retained = self.conventions.consumes(inst.op, position);
            let lasts = |(at, &other): (usize, &Value)| {
                other == root && (is_retained || !self.conventions.consumes(inst.op, at))
            };
            if !live.contains(root) && !inst.args.iter().enumerate().any(lasts) {
                self.set(arg, Holding::Owned);
            }
        }
    }

    fn make_live(&self, value: Value, live: &mut LiveSet, exposed: &mut Exposed) {
        if live.insert(value)
            && let Holding::Borrowed { through, .. } = self.holdings[value.index()]
            && through != Writes::NONE
        {
            exposed.borrows.push(value);
            exposed.through |= through;
        }
    }

    fn own_overwritten(
        &mut self,
        writes: Writes,
        spared: Option<Value>,
        live: &LiveSet,
        exposed: &mut Exposed,
    ) {
        let is_ended = |value: Value| {
            live.contains(value) && Some(value) != spared && self.borrow_of(value).1.overlaps(writes)
        };
        // What was loaded from another of them may be safe once that is owned, which the next round shows.
        let may_be_saved = |value: Value| {
            self.loads[value.index()].is_some_and(|(object, step)| is_ended(object) && !step.overlaps(writes))
        };
        let ended: Values = exposed
            .borrows
            .iter()
            .copied()
            .filter(|&value| is_ended(value) && !may_be_saved(value))
            .collect();
        exposed.borrows.retain(|&value| {
            live.contains(value) && (Some(value) == spared || !self.borrow_of(value).1.overlaps(writes))
        });
        ended.into_iter().for_each(|value| self.set(value, Holding::Owned));
        exposed.through =
            exposed.borrows.iter().fold(Writes::NONE, |all, &value| all | self.borrow_of(value).1);
    }
}

/// The live borrows that a write could end, and the union of their paths.
#[derive(Default)]
struct Exposed {
    borrows: Vec<Value>,
    through: Writes,
}
