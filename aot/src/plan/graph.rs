//! A function's control flow, as nodes that stand for runs of its instructions. A run may have several
//! nodes, which is how an iteration is peeled without touching the verified code.

use std::ops::Range;

use smallvec::SmallVec;
use zyn_bytecode::Instr;

#[derive(Clone)]
pub struct Node {
    pub code: Range<u32>,
    /// The targets of the last instruction in the order that it names them, then the node that it falls to.
    pub successors: SmallVec<[usize; 2]>,
}

/// The nodes from the target of a backward jump to the last node that jumps there. This is only a guess at
/// a loop, and nothing that is done with one depends on its being right.
#[derive(Clone)]
pub struct Loop {
    pub nodes: Range<usize>,
}

/// The function starts at node 0. The nodes that are not copies come first, in the order of their code.
pub struct Graph {
    pub nodes: Vec<Node>,
    /// By their first node.
    pub loops: Vec<Loop>,
}

impl Graph {
    pub fn new(code: &[Instr]) -> Graph {
        let mut starts = vec![0];
        for (next, instr) in (1..).zip(code) {
            let before = starts.len();
            instr.for_each_target(|label| starts.push(label.0));
            if starts.len() > before || !instr.falls_through() {
                starts.push(next);
            }
        }
        starts.push(code.len() as u32);
        starts.sort_unstable();
        starts.dedup();

        let node_at = |instruction: u32| starts.partition_point(|&start| start < instruction);
        let mut loop_ends = vec![0; starts.len()];
        let nodes = (starts.windows(2).enumerate())
            .map(|(at, run)| {
                let last = &code[run[1] as usize - 1];
                let mut successors = SmallVec::new();
                last.for_each_target(|label| successors.push(node_at(label.0)));
                for &target in successors.iter().filter(|&&target| target <= at) {
                    loop_ends[target] = at + 1;
                }
                successors.extend(last.falls_through().then_some(at + 1));
                Node { code: run[0]..run[1], successors }
            })
            .collect();
        let loops = loop_ends.into_iter().enumerate().filter(|&(_, end)| end > 0);
        Graph { nodes, loops: loops.map(|(first, end)| Loop { nodes: first..end }).collect() }
    }

    pub fn code_of(&self, body: &Loop) -> Range<u32> {
        self.nodes[body.nodes.start].code.start..self.nodes[body.nodes.end - 1].code.end
    }

    /// Sends what enters each of these loops, which do not overlap, through a copy of its first iteration.
    pub fn peel(&mut self, loops: &[Loop]) {
        let mut copy_of = vec![None; self.nodes.len()];
        let mut owner = vec![None; self.nodes.len()];
        for body in loops {
            let (first, copy) = (body.nodes.start, self.nodes.len());
            copy_of[first] = Some(copy);
            owner[body.nodes.clone()].fill(Some(first));
            self.nodes.extend_from_within(body.nodes.clone());
            owner.resize(self.nodes.len(), Some(first));
            for successor in self.nodes[copy..].iter_mut().flat_map(|node| &mut node.successors) {
                if *successor != first && body.nodes.contains(successor) {
                    *successor += copy - first;
                }
            }
        }
        for (node, owner) in self.nodes.iter_mut().zip(owner) {
            for successor in node.successors.iter_mut().filter(|successor| Some(**successor) != owner) {
                *successor = copy_of.get(*successor).copied().flatten().unwrap_or(*successor);
            }
        }
    }
}
