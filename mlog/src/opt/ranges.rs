//! The range of every variable at the start of every block, through the whole program.

pub use super::known::Known;
use crate::ir::{BlockId, ENTRY, Exit, FunctionId, Graph, Inst, Liveness, MAIN, Op, Program, Val, Var, Vars};

/// How often the start of a loop or function may change before its bounds are widened.
const PATIENCE: u32 = 3;
const NARROWING_ROUNDS: usize = 2;

/// Sorted, and without what is [`Known::Never`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State(Vec<(Var, Known)>);

impl State {
    pub fn get(&self, val: impl Into<Val>) -> Known {
        match val.into() {
            Val::Var(var) => self.find(var).map_or(Known::Never, |at| self.0[at].1),
            Val::Num(bits) => Known::Range(f64::from_bits(bits), f64::from_bits(bits)),
            object => Known::Object(object),
        }
    }

    fn find(&self, var: Var) -> Result<usize, usize> {
        self.0.binary_search_by_key(&var, |entry| entry.0)
    }

    fn set(&mut self, var: Var, known: Known) {
        match (self.find(var), known) {
            (Ok(at), Known::Never) => _ = self.0.remove(at),
            (Ok(at), _) => self.0[at].1 = known,
            (Err(_), Known::Never) => {}
            (Err(at), _) => self.0.insert(at, (var, known)),
        }
    }

    fn only(&self, vars: &Vars) -> State {
        State(self.0.iter().copied().filter(|entry| vars.contains(entry.0)).collect())
    }

    fn merge(&mut self, other: &State, merge: fn(Known, Known) -> Known) {
        other.0.iter().for_each(|&(var, known)| self.set(var, merge(self.get(var), known)));
    }

    /// The state along each edge of an exit, or `None` where that edge is never taken.
    pub fn leave(&self, exit: &Exit) -> Vec<Option<State>> {
        match *exit {
            Exit::Branch(cond, [a, b], _) => {
                let decided = Known::decide(cond, self.get(a), self.get(b));
                let assume = |cond, args: [Val; 2]| {
                    let mut state = self.clone();
                    let narrowed = Known::narrow(cond, self.get(args[0]), self.get(args[1]));
                    for (arg, known) in args.into_iter().zip(narrowed).filter(|_| a != b) {
                        arg.var().into_iter().for_each(|var| state.set(var, known));
                    }
                    state
                };
                let otherwise =
                    || cond.opposite().map_or_else(|| self.clone(), |opposite| assume(opposite, [b, a]));
                vec![
                    (decided != Some(false)).then(|| assume(cond, [a, b])),
                    (decided != Some(true)).then(otherwise),
                ]
            }
            Exit::Switch(value, ref targets) => {
                let (low, high) = self.get(value).bounds();
                (0..targets.len())
                    .map(|case| (low..=high).contains(&(case as f64)).then(|| self.clone()))
                    .collect()
            }
            _ => exit.targets().iter().map(|_| Some(self.clone())).collect(),
        }
    }
}

/// A state that only grows.
#[derive(Clone, Default)]
struct Growing {
    state: Option<State>,
    changes: u32,
}

impl Growing {
    fn absorb(&mut self, other: &State) -> bool {
        let mut state = self.state.clone().unwrap_or_default();
        state.merge(other, if self.changes < PATIENCE { Known::join } else { Known::widen });
        let has_changed = self.state.as_ref() != Some(&state);
        self.changes += u32::from(has_changed);
        self.state = Some(state);
        has_changed
    }
}

#[derive(Clone, Default)]
struct Node {
    start: Growing,
    edges: Vec<Option<State>>,
    is_due: bool,
    /// What its loop writes, if it heads one. Nothing else needs to come round.
    written: Option<Vars>,
}

pub struct Ranges {
    pub live: Liveness,
    pub graphs: Vec<Graph>,
    nodes: Vec<Vec<Node>>,
    entries: Vec<Growing>,
    returns: Vec<Growing>,
}

impl Ranges {
    pub fn of(program: &Program) -> Ranges {
        let (live, count) = (Liveness::of(program), program.functions.len());
        let graphs: Vec<_> = program.functions.iter().map(Graph::of).collect();
        let mut nodes: Vec<_> =
            program.functions.iter().map(|function| vec![Node::default(); function.blocks.len()]).collect();
        for (id, graph) in graphs.iter().enumerate() {
            for found in &graph.loops {
                nodes[id][found.header].written = Some(live.calls.written_in(program, id, &found.blocks));
            }
        }
        let (entries, returns) = (vec![Growing::default(); count], vec![Growing::default(); count]);
        let mut this = Ranges { live, graphs, nodes, entries, returns };
        this.entries[MAIN].absorb(&State::default());
        while this.round(program, true) {}
        (0..NARROWING_ROUNDS).for_each(|_| _ = this.round(program, false));
        this
    }

    /// `None` if it is never reached.
    pub fn before(&self, function: FunctionId, block: BlockId) -> Option<&State> {
        self.nodes[function][block].start.state.as_ref()
    }

    pub fn edges(&self, function: FunctionId, block: BlockId) -> &[Option<State>] {
        &self.nodes[function][block].edges
    }

    /// What comes to a block from before it, or else back along its loop.
    pub fn arriving(
        &self,
        program: &Program,
        function: FunctionId,
        block: BlockId,
        back: bool,
    ) -> Option<State> {
        if block == ENTRY {
            return self.entries[function].state.clone().filter(|_| !back);
        }
        let (graph, mut joined) = (&self.graphs[function], None::<State>);
        for &from in graph.predecessors[block].iter().filter(|&&from| graph.goes_back(from, block) == back) {
            let targets = program.functions[function].blocks[from].exit.targets();
            for (&target, state) in targets.iter().zip(self.edges(function, from)) {
                match (&mut joined, state.as_ref().filter(|_| target == block)) {
                    (Some(joined), Some(state)) => joined.merge(state, Known::join),
                    (None, state) => joined = state.cloned(),
                    _ => {}
                }
            }
        }
        joined
    }

    fn round(&mut self, program: &Program, is_growing: bool) -> bool {
        let mut has_changed = false;
        for function in self.live.calls.callers_first() {
            for block in self.graphs[function].order.clone() {
                let calls = program.functions[function].blocks[block]
                    .insts
                    .iter()
                    .any(|inst| inst.callee().is_some());
                let is_due = std::mem::take(&mut self.nodes[function][block].is_due);
                let is_revisited = !is_growing && self.graphs[function].is_revisited(block);
                if is_due || calls || block == ENTRY || is_revisited {
                    self.settle_start(program, function, block, is_growing);
                    has_changed |= self.run(program, function, block, is_growing);
                }
            }
        }
        has_changed
    }

    fn settle_start(&mut self, program: &Program, function: FunctionId, block: BlockId, is_growing: bool) {
        let [forward, back] = [false, true].map(|back| self.arriving(program, function, block, back));
        let Node { start, written, .. } = &mut self.nodes[function][block];
        if !is_growing {
            *start = Growing::default();
        }
        match (&mut start.state, forward) {
            (Some(state), Some(forward)) => state.merge(&forward, Known::join),
            (state @ None, forward) => *state = forward,
            _ => {}
        }
        match (back, written) {
            (Some(back), Some(written)) if start.state.is_some() => _ = start.absorb(&back.only(written)),
            (Some(back), None) => _ = start.absorb(&back),
            _ => {}
        }
    }

    fn run(&mut self, program: &Program, function: FunctionId, id: BlockId, is_growing: bool) -> bool {
        let (block, mut has_changed) = (&program.functions[function].blocks[id], false);
        let mut state = self.before(function, id).cloned();
        for inst in &block.insts {
            let Some(now) = &mut state else { break };
            if let Some(callee) = inst.callee().filter(|_| is_growing) {
                let passed = self.live.before[callee][ENTRY].common(&self.live.calls.touches[callee]);
                has_changed |= self.entries[callee].absorb(&now.only(&passed));
            }
            if !self.step(now, inst) {
                state = None;
            }
        }
        if let (Some(state), Exit::Return, true) = (&state, &block.exit, is_growing) {
            has_changed |= self.returns[function].absorb(&state.only(&self.live.returned[function]));
        }
        let edges = state.map(|state| state.leave(&block.exit)).unwrap_or_default();
        let live = |(edge, &target): (Option<State>, &BlockId)| {
            Some(edge?.only(&self.live.before[function][target]))
        };
        let edges: Vec<_> = edges.into_iter().zip(block.exit.targets()).map(live).collect();
        if edges != self.nodes[function][id].edges {
            self.nodes[function][id].edges = edges;
            block.exit.targets().iter().for_each(|&target| self.nodes[function][target].is_due = true);
            has_changed = true;
        }
        has_changed
    }

    /// False after a call that never returns.
    pub fn step(&self, state: &mut State, inst: &Inst) -> bool {
        match (inst.op, &inst.args[..]) {
            (Op::Call(callee), _) => {
                let Some(returned) = &self.returns[callee].state else { return false };
                self.live.calls.writes[callee].iter().for_each(|var| state.set(var, returned.get(var)));
            }
            (Op::Assume, &[Val::Var(var), high]) => {
                if let Known::Range(low, old) = state.get(var) {
                    state.set(var, Known::Range(low, old.min(state.get(high).bounds().1).max(low)));
                }
            }
            (Op::Poke, &[_, value, ..]) => {
                inst.writes()
                    .for_each(|element| state.set(element, state.get(element).join(state.get(value))));
            }
            _ => inst.dst.into_iter().for_each(|dst| state.set(dst, result(state, inst))),
        }
        true
    }
}

pub fn result(state: &State, inst: &Inst) -> Known {
    let arg = |at: usize| state.get(inst.args[at]);
    match inst.op {
        Op::Set => arg(0),
        Op::Unset => Known::Never,
        Op::Int(calc) => Known::of_ints(calc, arg(0), arg(1)),
        Op::Float(calc) => Known::of_floats(calc, arg(0), arg(1)),
        Op::Test(cond) => match Known::decide(cond, arg(0), arg(1)) {
            Some(holds) => state.get(Val::num(u8::from(holds))),
            None => Known::Range(0.0, 1.0),
        },
        Op::Select(cond) => match Known::decide(cond, arg(0), arg(1)) {
            Some(holds) => arg(if holds { 2 } else { 3 }),
            None => arg(2).join(arg(3)),
        },
        Op::Pick => (1..inst.args.len()).map(arg).fold(Known::Never, Known::join),
        _ => Known::ANY,
    }
}
