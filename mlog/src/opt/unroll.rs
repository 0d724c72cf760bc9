//! Loops: their test moves to the bottom, and their body is repeated to save tests and copies.

use std::collections::HashMap;

use super::induction::{Induction, inductions};
use super::ranges::Ranges;
use crate::ir::{
    Block, BlockId, Builder, Calc, Cond, Exit, Function, FunctionId, Graph, Inst, Loop, Op, Program, Val,
};

const LARGEST_ROTATED: usize = 6;
const MOST_TURNS_WRITTEN_OUT: f64 = 64.0;
const LARGEST_WRITTEN_OUT: usize = 200;
const LARGEST_REPEATED: usize = 24;
const COPIES: usize = 4;
const MOST_COPIES: usize = 8;

/// Copies the test at the top of a loop to its entry, which leaves the original at the bottom.
pub fn rotate(program: &mut Program) {
    for function in &mut program.functions {
        let graph = Graph::of(function);
        for found in &graph.loops {
            let leaves =
                |block: BlockId| function.blocks[block].exit.targets().iter().any(|&to| !found.contains(to));
            let is_tested = |&latch: &BlockId| {
                let is_copies = function.blocks[latch].insts.iter().all(|inst| inst.op == Op::Set);
                leaves(latch) || is_copies && matches!(graph.predecessors[latch][..], [only] if leaves(only))
            };
            let header = &function.blocks[found.header];
            if leaves(found.header)
                && header.size() <= LARGEST_ROTATED
                && !found.latches.iter().any(is_tested)
            {
                let copy = header.clone();
                let preheader = preheader(function, found.header, &found.blocks);
                function.blocks[preheader] = copy;
            }
        }
    }
}

fn preheader(function: &mut Function, header: BlockId, blocks: &[BlockId]) -> BlockId {
    let preheader = function.add_jump(header, function.blocks[header].site);
    let outside = (0..preheader).filter(|block| !blocks.contains(block));
    outside.for_each(|block| function.blocks[block].exit.redirect(header, preheader));
    preheader
}

/// The test at the bottom of a loop: it goes on while `cond` holds of `args`.
#[derive(Clone, Copy)]
struct Counter {
    latch: BlockId,
    exit: BlockId,
    cond: Cond,
    args: [Val; 2],
    /// Which of `args` the loop leaves alone. The other comes nearer to it by `step` each turn.
    bound: usize,
    step: f64,
}

#[derive(Clone, Copy)]
enum Way {
    /// Every turn is written out, and folding then removes the tests and the loop.
    Whole,
    /// The copies keep their tests, and take turns with the variables that one turn hands to the next.
    Alternating,
    /// The number of turns is a multiple of the number of copies.
    Even(Counter),
    /// The copies run while enough turns are left, and the original loop does the rest.
    WithRest(Counter),
}

pub struct Unrolling {
    function: FunctionId,
    /// The header is the first.
    blocks: Vec<BlockId>,
    way: Way,
    copies: usize,
    pub growth: usize,
    pub saved_steps: f64,
}

pub fn candidates(program: &Program) -> Vec<Unrolling> {
    let ranges = Ranges::of(program);
    let (frequencies, mut all) = (ranges.live.calls.frequencies(program), Vec::new());
    for id in program.function_ids() {
        let (function, graph) = (&program.functions[id], &ranges.graphs[id]);
        let inductions = inductions(program, &ranges, id);
        for found in &graph.loops {
            let blocks = || found.blocks.iter().map(|&block| &function.blocks[block]);
            let is_innermost = !found.blocks[1..].iter().any(|&block| graph.is_revisited(block));
            let has_calls = blocks().flat_map(|block| &block.insts).any(|inst| inst.callee().is_some());
            let Some(induction) = inductions.get(&found.header).filter(|_| is_innermost && !has_calls) else {
                continue;
            };
            if blocks().any(|block| block.is_unrolled) {
                continue;
            }
            let size: usize = blocks().map(Block::size).sum();
            let start = ranges.arriving(program, id, found.header, false).unwrap_or_default();
            let has_known_start = induction.strides.iter().any(|(&var, &(least, most))| {
                least == most && least != 0.0 && start.get(var).number().is_some()
            });
            let is_few = |&turns: &f64| {
                turns <= MOST_TURNS_WRITTEN_OUT && turns as usize * size <= LARGEST_WRITTEN_OUT
            };
            let counter = counter(function, found, induction);
            let is_copy = |inst: &Inst| inst.op == Op::Set && inst.args[0].var().is_some();
            let (way, copies) =
                match (induction.turns.filter(|turns| has_known_start && is_few(turns)), counter) {
                    (Some(turns), _) => (Way::Whole, turns as usize),
                    _ if size > LARGEST_REPEATED => continue,
                    _ if found
                        .latches
                        .iter()
                        .any(|&latch| function.blocks[latch].insts.iter().any(is_copy)) =>
                    {
                        (Way::Alternating, 2)
                    }
                    (_, Some(counter)) => {
                        let is_known = counter.args.iter().all(|&arg| start.get(arg).number().is_some());
                        let [low, high] = counter.args.map(|arg| start.get(arg).bounds().0);
                        let span = high - low + f64::from(u8::from(counter.cond == Cond::Le));
                        let turns = (span / counter.step).ceil().max(1.0);
                        match (COPIES..=MOST_COPIES).rfind(|&copies| is_known && turns % copies as f64 == 0.0)
                        {
                            Some(copies) => (Way::Even(counter), copies),
                            None => (Way::WithRest(counter), COPIES),
                        }
                    }
                    _ => continue,
                };
            let (growth, saved_steps) = (copies * size + 3, frequencies[id][found.header]);
            all.push(Unrolling {
                function: id,
                blocks: found.blocks.clone(),
                way,
                copies,
                growth,
                saved_steps,
            });
        }
    }
    all
}

fn counter(function: &Function, found: &Loop, induction: &Induction) -> Option<Counter> {
    let [latch] = found.latches[..] else { return None };
    let (cond, args, exit) = match function.blocks[latch].exit {
        Exit::Branch(cond, args, [again, exit]) if again == found.header => (cond, args, exit),
        Exit::Branch(cond, [a, b], [exit, _]) => (cond.opposite()?, [b, a], exit),
        _ => return None,
    };
    let bound = args.iter().position(|arg| !arg.var().is_some_and(|var| induction.written.contains(var)))?;
    let &(least, most) = induction.strides.get(&args[1 - bound].var()?)?;
    let step = if bound == 1 { least } else { -least };
    let is_counted =
        matches!(cond, Cond::Lt | Cond::Le) && least == most && step > 0.0 && !found.contains(exit);
    is_counted.then_some(Counter { latch, exit, cond, args, bound, step })
}

impl Unrolling {
    pub fn apply(&self, program: &mut Program) {
        let (function, header) = (&mut program.functions[self.function], self.blocks[0]);
        let preheader = preheader(function, header, &self.blocks);
        // The exit may have gained a preheader of its own since it was found.
        let exit_of = |function: &Function, counter: Counter| {
            let targets = function.blocks[counter.latch].exit.targets();
            targets.iter().copied().find(|&target| target != header).unwrap_or(counter.exit)
        };
        let is_unrolled = !matches!(self.way, Way::Whole);
        let copies: Vec<_> = (0..self.copies).map(|_| self.copy(function, is_unrolled)).collect();
        self.blocks.iter().for_each(|&block| function.blocks[block].is_unrolled = true);
        let first = copies[0][&header];
        function.blocks[preheader].exit = Exit::Jump(first);
        for (at, copy) in copies.iter().enumerate() {
            let next = copies.get(at + 1).map(|next| next[&header]);
            let target = next.unwrap_or(if is_unrolled { first } else { header });
            copy.values().for_each(|&block| function.blocks[block].exit.redirect(header, target));
            if let (Way::Even(counter) | Way::WithRest(counter), Some(next)) = (self.way, next) {
                function.blocks[copy[&counter.latch]].exit = Exit::Jump(next);
            }
        }
        let Way::WithRest(counter @ Counter { latch, cond, args, bound, step, .. }) = self.way else {
            return;
        };
        let (exit, site) = (exit_of(function, counter), function.blocks[latch].site);
        let mut out = Builder { program, function: self.function, block: preheader, site };
        let (mut early, ahead) = (args, step * (self.copies - 1) as f64);
        // As a float, since the bound may be an end of `i64`.
        early[bound] = out.float(Calc::Add, args[bound], Val::num(if bound == 1 { -ahead } else { ahead }));
        out.end(Exit::Branch(cond, early, [first, header]));
        let rest = out.new_block();
        out.block = copies[self.copies - 1][&latch];
        out.end(Exit::Branch(cond, early, [first, rest]));
        out.block = rest;
        out.end(Exit::Branch(cond, args, [header, exit]));
    }

    /// The edges back to the header still lead to the original.
    fn copy(&self, function: &mut Function, is_unrolled: bool) -> HashMap<BlockId, BlockId> {
        let numbers: HashMap<_, _> = self.blocks.iter().copied().zip(function.blocks.len()..).collect();
        for &block in &self.blocks {
            let mut copy = Block { is_unrolled, ..function.blocks[block].clone() };
            for target in copy.exit.targets_mut().iter_mut().filter(|target| **target != self.blocks[0]) {
                *target = numbers.get(target).copied().unwrap_or(*target);
            }
            function.add(copy);
        }
        numbers
    }
}
