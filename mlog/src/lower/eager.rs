//! Builds a text straight in the processor's text buffer, if it is printed once and nothing else is meanwhile.

use crate::ir::{Builder, Calls, Command, ENTRY, Exit, Function, Inst, Op, Piece, Program, Val, Var, Vars};

/// The variable whose text is at the end of the buffer, still to be finished.
type Open = Option<Var>;

pub fn print_early(program: &mut Program, built: &Vars) {
    let prints = Calls::of(program).may_run(program, uses_buffer);
    for function in program.function_ids() {
        for chain in chains(program, &program.functions[function], built) {
            if !chain.iter().any(|var| program[var].is_shared)
                && is_linear(&program.functions[function], &chain, &prints)
            {
                for block in 0..program.functions[function].blocks.len() {
                    let mut out = Builder { program, function, block, site: None };
                    out.rewrite_block(|out, inst| rewrite(out, inst, &chain));
                }
            }
        }
    }
}

fn uses_buffer(inst: &Inst) -> bool {
    matches!(inst.op, Op::Print | Op::Command(Command::Flush | Command::Line))
}

/// The sets of variables that one text goes through as it grows.
fn chains(program: &Program, function: &Function, built: &Vars) -> Vec<Vars> {
    let mut chains = Vec::<Vars>::new();
    for inst in function.insts().filter(|inst| matches!(inst.op, Op::Set | Op::Append(_))) {
        let links = [inst.dst, inst.args[0].var()].map(|var| var.filter(|&var| built.contains(var)));
        if links[0].is_some() {
            let mut chain = Vars::new(program);
            chain.extend(links.into_iter().flatten());
            let joined =
                chains.extract_if(.., |other| links.iter().flatten().any(|&var| other.contains(var)));
            joined.for_each(|other| _ = chain.add_all(&other));
            chains.push(chain);
        }
    }
    chains
}

fn member(chain: &Vars, val: &Val) -> Option<Var> {
    val.var().filter(|&var| chain.contains(var))
}

fn is_linear(function: &Function, chain: &Vars, prints: &[bool]) -> bool {
    let (mut starts, mut pending) = (vec![None::<Open>; function.blocks.len()], vec![(ENTRY, None)]);
    while let Some((id, open)) = pending.pop() {
        let block = &function.blocks[id];
        let is_panic = block.insts.iter().any(|inst| inst.op == Op::Panic);
        match starts[id].replace(open) {
            Some(known) if known == open || is_panic => continue,
            Some(_) => return false,
            None => {}
        }
        let Some(open) = block.insts.iter().try_fold(open, |open, inst| step(inst, open, chain, prints))
        else {
            return false;
        };
        let is_abandoned = open.is_some() && !is_panic && matches!(block.exit, Exit::Return | Exit::Stop);
        if is_abandoned || block.exit.args().iter().any(|arg| member(chain, arg).is_some()) {
            return false;
        }
        pending.extend(block.exit.targets().iter().map(|&target| (target, open)));
    }
    true
}

/// `None` if the instruction rules the chain out.
fn step(inst: &Inst, open: Open, chain: &Vars, prints: &[bool]) -> Option<Open> {
    let dst = inst.dst.filter(|&dst| chain.contains(dst));
    let first = inst.args.first().and_then(|first| member(chain, first));
    if inst.args.iter().skip(1).any(|arg| member(chain, arg).is_some()) {
        return None;
    }
    match inst.op {
        Op::Set | Op::Append(_) if dst.is_some() => (first == open).then_some(dst),
        Op::Print if first.is_some() => (first == open).then_some(None),
        _ if first.or(dst).is_some() => None,
        _ if uses_buffer(inst) || inst.callee().is_some_and(|callee| prints[callee]) => {
            open.is_none().then_some(None)
        }
        _ => Some(open),
    }
}

fn rewrite(out: &mut Builder, inst: Inst, chain: &Vars) {
    let is_start = inst.args.first().is_some_and(|first| member(chain, first).is_none());
    let empty = out.program.text("");
    if !inst.dst.is_some_and(|dst| chain.contains(dst)) {
        // Other chains must still see that something is printed here.
        return if inst.op == Op::Print && !is_start {
            out.effect(Op::Print, &[empty])
        } else {
            out.push(inst)
        };
    }
    if is_start {
        out.effect(Op::Print, &inst.args[..1]);
    }
    match inst.op {
        Op::Append(Piece::Text | Piece::Int) => out.effect(Op::Print, &inst.args[1..]),
        Op::Append(_) => {
            let piece = out.value(inst.op, &[empty, inst.args[1]]);
            out.effect(Op::Print, &[piece]);
        }
        _ => {}
    }
}
