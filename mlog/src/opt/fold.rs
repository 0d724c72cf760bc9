//! Uses the ranges: folds constants and branches, picks plainer operators, and drops checks that cannot fail.

use super::ranges::{Known, Ranges, State, result};
use crate::ir::{Block, BlockId, Calc, Cond, Exit, FunctionId, Guard, Inst, Op, Piece, Program, Val};
use crate::lower::text::show;

/// The instructions that are copied to skip a branch.
const MOST_THREADED: usize = 3;
/// Longer texts are left in pieces, so that doubling one again and again takes no memory.
const LONGEST_FOLDED: usize = 2000;

pub fn fold(program: &mut Program) {
    let ranges = Ranges::of(program);
    for function in program.function_ids() {
        let shortcuts = shortcuts(program, &ranges, function);
        for id in 0..program.functions[function].blocks.len() {
            let mut block = std::mem::take(&mut program.functions[function].blocks[id]);
            if let Some(state) = ranges.before(function, id) {
                fold_block(program, &ranges, state.clone(), &mut block);
                program.functions[function].blocks[id] = block;
            }
        }
        let function = &mut program.functions[function];
        for (from, through, to) in shortcuts {
            let copy = function.add(Block { exit: Exit::Jump(to), ..function.blocks[through].clone() });
            function.blocks[from].exit.redirect(through, copy);
        }
    }
    super::tidy(program);
}

/// Edges into a short block whose branch they decide, with where it then goes.
fn shortcuts(program: &Program, ranges: &Ranges, function: FunctionId) -> Vec<(BlockId, BlockId, BlockId)> {
    let (blocks, graph, mut found) =
        (&program.functions[function].blocks, &ranges.graphs[function], Vec::new());
    for &from in &graph.order {
        let targets = blocks[from].exit.targets();
        for (&through, state) in targets.iter().zip(ranges.edges(function, from)) {
            let block = &blocks[through];
            let is_short =
                block.insts.len() <= MOST_THREADED && block.insts.iter().all(|inst| inst.op == Op::Set);
            let is_one_edge = targets.iter().filter(|&&target| target == through).count() == 1;
            let is_meeting = graph.predecessors[through].len() > 1 && !graph.is_revisited(through);
            let Some(state) = state.as_ref().filter(|_| is_short && is_one_edge && is_meeting) else {
                continue;
            };
            let mut state = state.clone();
            block.insts.iter().for_each(|inst| _ = ranges.step(&mut state, inst));
            found.extend(only_target(&state, &block.exit).map(|to| (from, through, to)));
        }
    }
    found
}

fn only_target(state: &State, exit: &Exit) -> Option<BlockId> {
    let edges = if exit.targets().len() > 1 { state.leave(exit) } else { Vec::new() };
    let mut taken = exit.targets().iter().zip(edges).filter_map(|(&target, edge)| edge.map(|_| target));
    taken.next().filter(|_| taken.next().is_none())
}

fn fold_block(program: &mut Program, ranges: &Ranges, mut state: State, block: &mut Block) {
    let constant = |state: &State, arg: &mut Val| *arg = state.get(*arg).constant().unwrap_or(*arg);
    for mut inst in std::mem::take(&mut block.insts) {
        // A copy is free if it can be coalesced, and it shows how a loop counts.
        if inst.op != Op::Set {
            inst.inputs_mut().for_each(|arg| constant(&state, arg));
        }
        if is_redundant(&state, &inst) {
            continue;
        }
        simplify(&state, &mut inst);
        if let Some(value) = plain_value(program, &state, &inst) {
            (inst.op, inst.args) = (Op::Set, vec![value]);
        }
        let goes_on = ranges.step(&mut state, &inst);
        block.insts.push(inst);
        if !goes_on {
            block.exit = Exit::Unreachable;
            return;
        }
    }
    block.exit.args_mut().iter_mut().for_each(|arg| constant(&state, arg));
    if let Some(target) = only_target(&state, &block.exit) {
        block.exit = Exit::Jump(target);
    }
}

fn is_redundant(state: &State, inst: &Inst) -> bool {
    let bounds = |at: usize| state.get(inst.args[at]).bounds();
    match inst.op {
        Op::Check(Guard::Index) => {
            bounds(0).0 + bounds(1).0 >= 0.0 && bounds(0).1 + bounds(1).1 < bounds(2).0
        }
        Op::Check(Guard::Within(_)) => bounds(0).0 >= bounds(1).1 && bounds(0).1.min(f64::MAX) <= bounds(2).0,
        Op::Check(Guard::Divisor) => bounds(0).0 > 0.0 || bounds(0).1 < 0.0,
        Op::Check(Guard::NotNull(_)) => !matches!(inst.args[0], Val::Var(_) | Val::Null),
        Op::Fill(_) => bounds(2).0 >= bounds(3).1,
        _ => false,
    }
}

fn simplify(state: &State, inst: &mut Inst) {
    let is_natural = |val: Val| state.get(val).bounds().0 >= 0.0;
    match (inst.op, &mut inst.args[..]) {
        (Op::Int(calc) | Op::Float(calc), args @ [Val::Num(_), Val::Var(_)]) if calc.commutes() => {
            args.swap(0, 1)
        }
        (Op::Int(Calc::Sub), [_, amount]) if let Some(number) = amount.number() => {
            (inst.op, *amount) = (Op::Int(Calc::Add), Val::num(-number));
        }
        (Op::Int(Calc::Quotient), &mut [a, b]) if is_natural(a) && is_natural(b) => {
            inst.op = Op::Int(Calc::Idiv)
        }
        (Op::Select(cond), &mut [a, b, yes, no]) => {
            if [yes, no] == [Val::num(1), Val::ZERO] {
                (inst.op, inst.args) = (Op::Test(cond), vec![a, b]);
            } else if let Some(opposite) = cond.opposite().filter(|_| [yes, no] == [Val::ZERO, Val::num(1)]) {
                (inst.op, inst.args) = (Op::Test(opposite), vec![b, a]);
            }
        }
        (Op::Poke, [index, value, elements @ ..]) if let Some(&Val::Var(element)) = at(elements, *index) => {
            *inst = Inst::set(element, *value, inst.site);
        }
        _ => {}
    }
}

fn at(elements: &[Val], index: Val) -> Option<&Val> {
    elements.get(index.number().filter(|&index| index >= 0.0)? as usize)
}

/// What the instruction gives, if that needs no work.
fn plain_value(program: &mut Program, state: &State, inst: &Inst) -> Option<Val> {
    if let Some(constant) =
        result(state, inst).constant().filter(|_| inst.is_arithmetic() && inst.op != Op::Set)
    {
        return Some(constant);
    }
    let decide = |cond, a: Val, b: Val| Known::decide(cond, state.get(a), state.get(b));
    let is_within =
        |a, b| decide(Cond::Le, Val::ZERO, a) == Some(true) && decide(Cond::Lt, a, b) == Some(true);
    match (inst.op, &inst.args[..]) {
        (Op::Int(Calc::Add | Calc::Or | Calc::Xor | Calc::Shl | Calc::Shr), &[a, Val::ZERO]) => Some(a),
        (Op::Int(Calc::Mul | Calc::Idiv | Calc::Quotient), &[a, b]) if b == Val::num(1) => Some(a),
        (Op::Int(Calc::Mod), &[a, b]) if is_within(a, b) => Some(a),
        (Op::Int(Calc::Abs), &[a, _]) if decide(Cond::Le, Val::ZERO, a) == Some(true) => Some(a),
        (Op::Int(calc @ (Calc::Min | Calc::Max)), &[a, b]) => {
            let is_first_least = decide(Cond::Le, a, b).or(decide(Cond::Lt, a, b))?;
            Some(if is_first_least == (calc == Calc::Min) { a } else { b })
        }
        (Op::Select(_), &[_, _, yes, no]) if yes == no => Some(yes),
        (Op::Select(cond), &[a, b, yes, no]) => Some(if decide(cond, a, b)? { yes } else { no }),
        (Op::Pick, [index, elements @ ..]) => at(elements, *index).copied(),
        (Op::Append(Piece::Text), &[text, piece]) if program.text_of(text) == Some("") => Some(piece),
        (Op::Append(Piece::Text), &[text, piece]) if program.text_of(piece) == Some("") => Some(text),
        (Op::Append(form), &[text, piece]) => {
            let joined = [program.text_of(text)?, &show(program, form, piece)?].concat();
            (joined.len() <= LONGEST_FOLDED).then(|| program.text(&joined))
        }
        _ => None,
    }
}
