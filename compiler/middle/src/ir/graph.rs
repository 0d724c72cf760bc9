//! Facts about the flow graph. All of them need the blocks in the order that [`Function::sort_blocks`]
//! gives, in which only the back edges of loops go to an earlier block. The graph is always reducible.

use smallvec::SmallVec;

use super::{BlockId, Function};

impl Function {
    /// Drops unreachable blocks and puts the others in reverse postorder, first edges first.
    pub fn sort_blocks(&mut self) {
        self.sort_blocks_by(|_| 0);
    }

    /// Among the successors of a block, those of higher rank come first.
    pub fn sort_blocks_by(&mut self, rank: impl Fn(BlockId) -> u32) {
        if self.blocks.len() == 1 {
            return;
        }
        let mut seen = vec![false; self.blocks.len()];
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut stack = vec![(BlockId(0), false)];
        while let Some((id, is_finished)) = stack.pop() {
            if is_finished {
                postorder.push(id);
            } else if !std::mem::replace(&mut seen[id.index()], true) {
                stack.push((id, true));
                let first = stack.len();
                stack.extend(self[id].exit.edges.iter().map(|edge| (edge.to, false)));
                stack[first..].sort_by_key(|&(next, _)| std::cmp::Reverse(rank(next)));
            }
        }
        if postorder.iter().rev().copied().eq(self.block_ids()) {
            return;
        }
        let mut renamed = vec![BlockId(0); self.blocks.len()];
        let mut sorted = Vec::with_capacity(postorder.len());
        for &id in postorder.iter().rev() {
            renamed[id.index()] = BlockId::from_index(sorted.len());
            sorted.push(std::mem::take(&mut self[id]));
        }
        for edge in sorted.iter_mut().flat_map(|block| &mut block.exit.edges) {
            edge.to = renamed[edge.to.index()];
        }
        self.blocks = sorted;
    }
}

/// For each block, the edges into it as a block and a position in its exit, earliest block first.
pub struct Predecessors(Vec<SmallVec<[(BlockId, u32); 2]>>);

impl Predecessors {
    pub fn of(function: &Function) -> Predecessors {
        let mut lists = vec![SmallVec::new(); function.blocks.len()];
        for id in function.block_ids() {
            for (position, edge) in (0..).zip(&function[id].exit.edges) {
                lists[edge.to.index()].push((id, position));
            }
        }
        Predecessors(lists)
    }

    pub fn edges(&self, id: BlockId) -> &[(BlockId, u32)] {
        &self.0[id.index()]
    }

    pub fn blocks(&self, id: BlockId) -> impl DoubleEndedIterator<Item = BlockId> {
        self.edges(id).iter().map(|edge| edge.0)
    }

    pub fn latches(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        self.blocks(id).rev().take_while(move |&from| from >= id)
    }

    pub fn is_loop_header(&self, id: BlockId) -> bool {
        self.latches(id).next().is_some()
    }
}

pub struct Dominators {
    parents: Vec<BlockId>,
    /// The first position of each subtree in a preorder walk, and its size.
    subtrees: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn of(function: &Function, predecessors: &Predecessors) -> Dominators {
        let count = function.blocks.len();
        let mut tree = Dominators { parents: vec![BlockId(0); count], subtrees: vec![(0, 1); count] };
        for id in function.block_ids().skip(1) {
            // Latest first, so that a long `else if` chain is climbed once.
            let forward = predecessors.blocks(id).rev().filter(|&from| from < id);
            tree.parents[id.index()] = forward.reduce(|a, b| tree.common(a, b)).unwrap_or(BlockId(0));
        }
        for index in (1..count).rev() {
            tree.subtrees[tree.parents[index].index()].1 += tree.subtrees[index].1;
        }
        let mut next_free = vec![1; count];
        for index in 1..count {
            let parent = tree.parents[index].index();
            tree.subtrees[index].0 = next_free[parent];
            next_free[index] = next_free[parent] + 1;
            next_free[parent] += tree.subtrees[index].1;
        }
        tree
    }

    pub fn parent(&self, id: BlockId) -> BlockId {
        self.parents[id.index()]
    }

    pub fn common(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.parent(*later);
        }
        a
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (start, size) = self.subtrees[above.index()];
        (start..start + size).contains(&self.subtrees[below.index()].0)
    }

    pub fn preorder(&self) -> Vec<BlockId> {
        let mut order = vec![BlockId(0); self.parents.len()];
        for (index, &(position, _)) in self.subtrees.iter().enumerate() {
            order[position as usize] = BlockId::from_index(index);
        }
        order
    }
}

/// The nest of loops. A loop is known by its header.
pub struct Loops {
    innermost: Vec<Option<BlockId>>,
    outer: Vec<Option<BlockId>>,
    depths: Vec<u32>,
}

impl Loops {
    pub fn of(function: &Function, predecessors: &Predecessors) -> Loops {
        let count = function.blocks.len();
        let mut loops =
            Loops { innermost: vec![None; count], outer: vec![None; count], depths: vec![0; count] };
        for header in function.block_ids().rev().filter(|&id| predecessors.is_loop_header(id)) {
            loops.innermost[header.index()] = Some(header);
            let mut pending: Vec<BlockId> = predecessors.latches(header).collect();
            while let Some(id) = pending.pop() {
                match loops.around(id).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        loops.outer[inner.index()] = Some(header);
                        pending.extend(predecessors.blocks(inner).filter(|&from| from < inner));
                    }
                    None => {
                        loops.innermost[id.index()] = Some(header);
                        pending.extend(predecessors.blocks(id));
                    }
                }
            }
        }
        for id in function.block_ids() {
            loops.depths[id.index()] = loops.around(id).count() as u32;
        }
        loops
    }

    /// The loops that contain a block, innermost first.
    pub fn around(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[id.index()], |header| self.outer[header.index()])
    }

    pub fn contains(&self, header: BlockId, id: BlockId) -> bool {
        self.around(id).any(|around| around == header)
    }

    pub fn depth(&self, id: BlockId) -> u32 {
        self.depths[id.index()]
    }
}
