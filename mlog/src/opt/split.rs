//! Gives each assignment a variable of its own. Where paths meet, each copies its value into a further one.

use std::collections::BTreeMap;

use crate::ir::{BlockId, FunctionId, Graph, Inst, Liveness, Op, Program, Val, Var, VarInfo, Vars};

/// The variable that stands for `original` at the start of a block with several predecessors.
struct Meeting {
    block: BlockId,
    original: Var,
    name: Var,
}

type Names = BTreeMap<Var, Var>;

pub fn split(program: &mut Program, is_eligible: impl Fn(&VarInfo) -> bool) {
    let live = Liveness::of(program);
    let (mut assigned, mut chosen) = (Vars::new(program), Vars::new(program));
    for dst in program.insts().filter_map(|inst| inst.dst).filter(|&dst| is_eligible(&program[dst])) {
        if assigned.contains(dst) { chosen.insert(dst) } else { assigned.insert(dst) }
    }
    for function in program.function_ids() {
        split_function(program, function, &live.before[function], &chosen);
    }
}

fn split_function(program: &mut Program, id: FunctionId, live: &[Vars], chosen: &Vars) {
    let mut function = std::mem::take(&mut program.functions[id]);
    let graph = Graph::of(&function);
    let (mut at_end, mut meetings) = (vec![Names::new(); function.blocks.len()], Vec::new());
    for &block in &graph.order {
        let mut names = Names::new();
        for original in live[block].common(chosen).iter() {
            let name = match graph.predecessors[block][..] {
                [] => original,
                [only] => at_end[only][&original],
                _ => {
                    meetings.push(Meeting { block, original, name: program.local_like(original) });
                    meetings[meetings.len() - 1].name
                }
            };
            names.insert(original, name);
        }
        let code = &mut function.blocks[block];
        for inst in &mut code.insts {
            rename(&mut inst.args, &names);
            if let Some(dst) = inst.dst.as_mut().filter(|dst| chosen.contains(**dst)) {
                let name = program.local_like(*dst);
                names.insert(std::mem::replace(dst, name), name);
            }
        }
        rename(code.exit.args_mut(), &names);
        at_end[block] = names;
    }

    let mut aliases = Names::new();
    loop {
        let count = meetings.len();
        meetings.retain(|&Meeting { block, original, name }| {
            let sources =
                graph.predecessors[block].iter().map(|&from| resolve(at_end[from][&original], &aliases));
            let sources: Vec<_> = sources.filter(|&source| source != name).collect();
            let only = sources.first().filter(|&first| sources.iter().all(|source| source == first));
            aliases.extend(only.map(|&only| (name, only)));
            only.is_none()
        });
        if meetings.len() == count {
            break;
        }
    }
    function.blocks.iter_mut().for_each(|block| block.rename(|var| resolve(var, &aliases)));

    for meetings in meetings.chunk_by(|a, b| a.block == b.block) {
        let (block, mut predecessors) = (meetings[0].block, graph.predecessors[meetings[0].block].clone());
        predecessors.dedup();
        for from in predecessors {
            let source =
                |meeting: &Meeting| (meeting.name, resolve(at_end[from][&meeting.original], &aliases));
            let copies =
                sequence(program, meetings.iter().map(source).filter(|(to, from)| to != from).collect());
            let site = function.blocks[from].site;
            let edge = if function.blocks[from].exit.targets().len() == 1 {
                from
            } else {
                function.add_jump(block, site)
            };
            if edge != from {
                function.blocks[from].exit.redirect(block, edge);
            }
            function.blocks[edge].insts.extend(copies.into_iter().map(|(to, from)| Inst {
                op: if program[to].array.is_some() { Op::Join } else { Op::Set },
                ..Inst::set(to, from, site)
            }));
        }
    }
    program.functions[id] = function;
}

/// Orders copies that are meant to happen at once.
fn sequence(program: &mut Program, mut copies: Vec<(Var, Var)>) -> Vec<(Var, Var)> {
    let mut saves = Vec::new();
    for at in 0..copies.len() {
        let from = copies[at].1;
        if copies[..at].iter().any(|&(to, _)| to == from) {
            copies[at].1 = program.local_like(from);
            saves.push((copies[at].1, from));
        }
    }
    [saves, copies].concat()
}

fn rename(args: &mut [Val], names: &Names) {
    for arg in args {
        if let Some(&name) = arg.var().and_then(|var| names.get(&var)) {
            *arg = name.into();
        }
    }
}

fn resolve(mut var: Var, aliases: &Names) -> Var {
    while let Some(&alias) = aliases.get(&var) {
        var = alias;
    }
    var
}
