//! Recursion. All variables of a processor are global, so those that a call would overwrite wait on the stack.

use std::collections::BTreeMap;

use zyn_bytecode::Module;

use super::cursor::Cursor;
use crate::emit::return_address;
use crate::ir::{BlockId, Builder, FunctionId, Inst, Liveness, Op, Program, Site, Val, Var};
use crate::{Kind, Options, Part, Placed, Problem};

/// What one recursive call saves, besides the address that its function returns to.
struct Frame {
    vars: Vec<Var>,
    /// The instruction before which it is pushed. That is early, so that arguments can take over the variables.
    pushed_at: usize,
    call_at: usize,
    site: Site,
}

pub fn lower(module: &Module, program: &mut Program, options: Options) -> Result<Option<Placed>, Problem> {
    let frames = frames(program);
    let Some(largest) = frames.values().flatten().max_by_key(|frame| frame.vars.len()) else {
        return Ok(None);
    };
    let Some(stack) = &module.placement.stack else {
        return Err(Problem::new("this call is recursive, but there is no stack", largest.site)
            .hint("add `allocate stack in bank1`"));
    };
    if !options.has_objects_in_memory() {
        let objects = super::objects(program);
        if let Some(frame) =
            frames.values().flatten().find(|frame| frame.vars.iter().any(|&var| objects.contains(var)))
        {
            let title = "a text must wait on the stack during this call, which needs build 160 of the game";
            return Err(Problem::new(title, frame.site));
        }
    }
    let part = |region: &zyn_bytecode::placement::Region| Part {
        block: region.block.clone(),
        start: region.start,
        len: region.end - region.start,
    };
    let (all, size): (Vec<_>, _) = (stack.regions.iter().map(part).collect(), largest.vars.len() as u32 + 1);
    let usable: Vec<_> = all.iter().filter(|part| part.len >= size).cloned().collect();
    if usable.is_empty() {
        return Err(Problem::new(
            format!("this call saves {size} values, more than one block of the stack holds"),
            largest.site,
        )
        .hint("use a larger block for the stack, or allocate a heap for the function's arrays"));
    }
    let cursor = Cursor::new(program, &usable, size, "stack overflow");
    for ((function, block), frames) in frames {
        let (address, mut at) = (program.word(&return_address(function)), 0);
        Builder { program, function, block, site: None }.rewrite_block(|out, inst| {
            frames
                .iter()
                .filter(|frame| frame.pushed_at == at)
                .for_each(|frame| push(out, &cursor, frame, address));
            out.push(inst);
            frames
                .iter()
                .filter(|frame| frame.call_at == at)
                .for_each(|frame| pop(out, &cursor, frame, address));
            at += 1;
        });
    }
    let slots = all.iter().map(|part| part.len).sum();
    Ok(Some(Placed { name: "stack".to_owned(), kind: Kind::Segments, parts: all, slots, steps: 2 }))
}

fn frames(program: &Program) -> BTreeMap<(FunctionId, BlockId), Vec<Frame>> {
    let (live, mut frames) = (Liveness::of(program), BTreeMap::<_, Vec<_>>::new());
    for function in program.function_ids().into_iter().filter(|&id| live.calls.is_recursive(id)) {
        for (id, block) in program.functions[function].blocks.iter().enumerate() {
            live.walk(program, function, id, |call_at, call, after| {
                if live.calls.reenters(call, function) {
                    let vars: Vec<_> = after.iter().filter(|&var| !program[var].is_shared).collect();
                    let is_in_the_way =
                        |inst: &Inst| inst.callee().is_some() || inst.writes().any(|var| vars.contains(&var));
                    let pushed_at =
                        block.insts[..call_at].iter().rposition(is_in_the_way).map_or(0, |at| at + 1);
                    frames.entry((function, id)).or_default().push(Frame {
                        vars,
                        pushed_at,
                        call_at,
                        site: call.site,
                    });
                }
            });
        }
    }
    frames
}

fn push(out: &mut Builder, cursor: &Cursor, frame: &Frame, address: Val) {
    out.site = frame.site;
    cursor.make_room(out, frame.vars.len() + 1);
    for value in frame.vars.iter().map(|&var| var.into()).chain([address]) {
        out.add_to(cursor.position, -1);
        out.raw("write", &[value, cursor.block, cursor.position.into()]);
    }
}

fn pop(out: &mut Builder, cursor: &Cursor, frame: &Frame, address: Val) {
    out.raw("read", &[address, cursor.block, cursor.position.into()]);
    out.add_to(cursor.position, 1);
    let read = [out.program.word("read"), Val::Result, cursor.block, cursor.position.into()];
    for &var in frame.vars.iter().rev() {
        out.assign(var, Op::Raw, &read);
        out.add_to(cursor.position, 1);
    }
    cursor.settle(out);
}
