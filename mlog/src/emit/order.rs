//! The order of blocks. A test costs one step whichever way it goes, so only unconditional jumps can be saved.

use crate::ir::{Block, BlockId, Calls, ENTRY, Exit, Function, Graph, Program};

const LARGEST_COPIED: usize = 12;
/// A jump that is taken less often than this is left.
const LEAST_FREQUENCY: f64 = 1.0;
/// Favours even one of many arms in a loop over code that runs once.
const IN_LOOP: f64 = 4.0;
const MOST_GROWTH: usize = 200;

/// Chains blocks along the edges that would cost the most as jumps.
pub fn arrange(function: &Function) -> Vec<BlockId> {
    let graph = Graph::of(function);
    let (frequencies, mut edges) = (graph.frequencies(function), Vec::new());
    for &from in &graph.order {
        let (exit, odds) = (&function.blocks[from].exit, graph.odds(function, from));
        let mut add = |to: BlockId, odds: f64| edges.push((frequencies[from] * odds, from, to));
        match *exit {
            Exit::Jump(to) => add(to, 1.0),
            Exit::Branch(cond, _, [_, no]) if cond.opposite().is_none() => add(no, odds[1]),
            Exit::Branch(_, _, targets) => targets.into_iter().for_each(|to| add(to, odds[0].min(odds[1]))),
            _ => {}
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0).then(graph.goes_back(a.1, a.2).cmp(&graph.goes_back(b.1, b.2))));
    let (mut next, mut has_previous) =
        (vec![None; function.blocks.len()], vec![false; function.blocks.len()]);
    for (_, from, to) in edges {
        let closes_ring = || std::iter::successors(Some(to), |&block| next[block]).any(|block| block == from);
        if next[from].is_none() && !has_previous[to] && to != ENTRY && !closes_ring() {
            (next[from], has_previous[to]) = (Some(to), true);
        }
    }
    let heads = graph.order.iter().filter(|&&block| !has_previous[block]);
    heads.flat_map(|&head| std::iter::successors(Some(head), |&block| next[block])).collect()
}

/// A block, how often it runs, and the odds of its edges.
#[derive(Clone)]
struct Weighed {
    block: BlockId,
    frequency: f64,
    odds: Vec<f64>,
}

/// Which edge of a block needs an unconditional jump, given the block that follows. `odds` settle a tie.
pub fn jumping_edge(exit: &Exit, following: Option<BlockId>, odds: &[f64]) -> Option<usize> {
    match *exit {
        Exit::Jump(to) => (Some(to) != following).then_some(0),
        Exit::Branch(_, _, [_, no]) if Some(no) == following => None,
        Exit::Branch(cond, ..) if cond.opposite().is_none() => Some(1),
        Exit::Branch(_, _, [yes, _]) => (Some(yes) != following).then(|| usize::from(odds[0] >= odds[1])),
        _ => None,
    }
}

/// Puts a copy of its target in place of a frequent jump, while there is room.
pub fn copy_over_jumps(program: &mut Program, orders: &mut [Vec<BlockId>], room: usize) {
    let frequencies = Calls::of(program).frequencies(program);
    let weigh = |((function, order), frequencies): ((&Function, &Vec<BlockId>), Vec<f64>)| {
        let graph = Graph::of(function);
        order
            .iter()
            .map(|&block| Weighed {
                block,
                frequency: frequencies[block] * if graph.depth(block) > 0 { IN_LOOP } else { 1.0 },
                odds: graph.odds(function, block),
            })
            .collect()
    };
    let mut all: Vec<Vec<Weighed>> =
        program.functions.iter().zip(&*orders).zip(frequencies).map(weigh).collect();
    let mut room = room.min(MOST_GROWTH);
    loop {
        let mut jumps = Vec::new();
        for (id, (function, order)) in program.functions.iter().zip(&all).enumerate() {
            for (at, from) in order.iter().enumerate() {
                let exit = &function.blocks[from.block].exit;
                let Some(edge) = jumping_edge(exit, order.get(at + 1).map(|next| next.block), &from.odds)
                else {
                    continue;
                };
                let (target, frequency) =
                    (&function.blocks[exit.targets()[edge]], from.frequency * from.odds[edge]);
                let leads_on = match target.exit {
                    Exit::Jump(to) => {
                        to > exit.targets()[edge] || function.blocks[to].exit.targets().len() != 1
                    }
                    Exit::Switch(..) => false,
                    _ => true,
                };
                if leads_on
                    && frequency > LEAST_FREQUENCY
                    && target.size() <= LARGEST_COPIED
                    && cost(target) <= room
                {
                    jumps.push((frequency, id, at, edge));
                }
            }
        }
        let Some((frequency, id, at, edge)) = jumps.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        let (function, order) = (&mut program.functions[id], &mut all[id]);
        let target = function.blocks[order[at].block].exit.targets()[edge];
        room -= cost(&function.blocks[target]);
        let block = function.add(function.blocks[target].clone());
        function.blocks[order[at].block].exit.targets_mut()[edge] = block;
        let Some(original) = order.iter_mut().find(|placed| placed.block == target) else { break };
        original.frequency -= frequency;
        let odds = original.odds.clone();
        order.insert(at + 1, Weighed { block, frequency, odds });
    }
    for ((order, weighed), function) in orders.iter_mut().zip(all).zip(&program.functions) {
        let reached = Graph::of(function).order;
        *order =
            weighed.into_iter().map(|placed| placed.block).filter(|block| reached.contains(block)).collect();
    }
}

/// The most that a copy adds: it may need a jump of its own.
fn cost(block: &Block) -> usize {
    block.size() + 1
}
