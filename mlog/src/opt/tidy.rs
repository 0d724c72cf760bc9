//! Drops what cannot be reached, skips empty blocks, and joins those that always run together.

use crate::ir::{Block, Calls, Exit, Function, Graph, MAIN, Program};

pub fn tidy(program: &mut Program) {
    program.functions.iter_mut().for_each(tidy_function);
    let calls = Calls::of(program);
    for (id, function) in program.functions.iter_mut().enumerate() {
        if id != MAIN && !calls.reaches[MAIN].contains(id) {
            function.blocks.clear();
        }
    }
}

fn tidy_function(function: &mut Function) {
    skip_empty(function);
    join(function);
    let order = Graph::of(function).order;
    let mut numbers = vec![0; function.blocks.len()];
    order.iter().enumerate().for_each(|(number, &block)| numbers[block] = number);
    function.blocks = order.iter().map(|&block| std::mem::take(&mut function.blocks[block])).collect();
    let targets = function.blocks.iter_mut().flat_map(|block| block.exit.targets_mut());
    targets.for_each(|target| *target = numbers[*target]);
}

fn skip_empty(function: &mut Function) {
    let mut landing: Vec<_> = (0..function.blocks.len()).collect();
    for id in Graph::of(function).order.into_iter().rev() {
        let block = &mut function.blocks[id];
        block.exit.targets_mut().iter_mut().for_each(|target| *target = landing[*target]);
        if let [first, rest @ ..] = block.exit.targets()
            && rest.iter().all(|target| target == first)
        {
            landing[id] = if block.insts.is_empty() { *first } else { id };
            block.exit = Exit::Jump(*first);
        }
    }
    let targets = function.blocks.iter_mut().flat_map(|block| block.exit.targets_mut());
    targets.for_each(|target| *target = landing[*target]);
}

fn join(function: &mut Function) {
    let graph = Graph::of(function);
    for &id in &graph.order {
        while let Exit::Jump(next) = function.blocks[id].exit
            && next != id
            && graph.predecessors[next].len() == 1
        {
            let Block { insts, exit, site, is_rare, is_unrolled } =
                std::mem::take(&mut function.blocks[next]);
            let block = &mut function.blocks[id];
            block.insts.extend(insts);
            (block.exit, block.site) = (exit, site);
            block.is_rare |= is_rare;
            block.is_unrolled |= is_unrolled;
        }
    }
}
