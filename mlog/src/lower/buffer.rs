//! The text buffer: what is left in it is shown at the end, and what does not fit is lost without a word.

use crate::Problem;
use crate::ir::{Builder, Cond, ENTRY, Exit, FunctionId, Inst, Op, Program, Val, Vars};
use crate::limits::TEXT_BUFFER;
use crate::opt::induction::inductions;
use crate::opt::ranges::Ranges;

const ADVICE: &str = "show it in parts, with `logic.flush(\"message1\")` between them";

fn is_raw(program: &Program, inst: &Inst, names: &[&str]) -> bool {
    matches!((inst.op, inst.args.first()), (Op::Raw, Some(&Val::Word(name))) if names.contains(&&program[name]))
}

fn prints(program: &Program, inst: &Inst) -> bool {
    match inst.op {
        Op::Print => program.text_of(inst.args[0]) != Some(""),
        _ => inst.op == Op::PrintChar || is_raw(program, inst, &["print", "printchar"]),
    }
}

fn empties(program: &Program, inst: &Inst) -> bool {
    let is_drawn = matches!(inst.args[..], [_, Val::Word(shape), ..] if &program[shape] == "print");
    is_raw(program, inst, &["printflush", "message", "setmarker"])
        || is_raw(program, inst, &["draw"]) && is_drawn
}

/// A flush of nothing would wipe what the program has just shown. A flag says whether there is anything, and
/// the optimiser removes it wherever that is plain.
pub fn flush_at_end(program: &mut Program) {
    if !program.insts().any(|inst| prints(program, inst)) {
        return;
    }
    let has_text = program.shared();
    let flushes = program.insts().any(|inst| empties(program, inst));
    Builder::rewrite(program, |out, inst| {
        if flushes && (prints(out.program, &inst) || empties(out.program, &inst)) {
            out.set(has_text, Val::num(u8::from(prints(out.program, &inst))));
        }
        out.push(inst);
    });
    program.prepend([Inst::set(has_text, Val::num(u8::from(!flushes)), None)]);
    for function in program.function_ids() {
        for block in 0..program.functions[function].blocks.len() {
            let code = &program.functions[function].blocks[block];
            if code.exit == Exit::Stop {
                let (site, message) = (code.site, program.word("message1"));
                let mut out = Builder { program, function, block, site };
                out.when(Cond::Ne, has_text, Val::ZERO, |out| out.raw("printflush", &[message]));
                out.end(Exit::Stop);
            }
        }
    }
}

struct Lengths<'a> {
    program: &'a Program,
    objects: Vars,
    /// By function.
    may_empty: Vec<bool>,
}

/// An error where text is sure to be lost, and a warning where a loop may lose it.
pub fn check(program: &Program, warnings: &mut Vec<Problem>) -> Result<(), Problem> {
    let ranges = Ranges::of(program);
    let lengths = Lengths {
        program,
        objects: super::objects(program),
        may_empty: ranges.live.calls.may_run(program, |inst| empties(program, inst)),
    };
    for id in program.function_ids() {
        lengths.check_paths(id)?;
        let (graph, blocks) = (&ranges.graphs[id], &program.functions[id].blocks);
        let inductions = inductions(program, &ranges, id);
        for found in graph.loops.iter().rev() {
            if found.blocks.iter().flat_map(|&block| &blocks[block].insts).any(|inst| lengths.empties(inst)) {
                continue;
            }
            let each_turn = found
                .blocks
                .iter()
                .filter(|&&block| found.latches.iter().all(|&end| graph.dominates(block, end)));
            let printed: Vec<_> = each_turn
                .flat_map(|&block| &blocks[block].insts)
                .filter(|inst| lengths.least(inst) > 0)
                .collect();
            let least: usize = printed.iter().map(|inst| lengths.least(inst)).sum();
            let is_endless = found
                .blocks
                .iter()
                .all(|&block| blocks[block].exit.targets().iter().all(|&to| found.contains(to)));
            let turns = inductions.get(&found.header).and_then(|induction| induction.turns);
            if least > 0
                && (is_endless || turns.is_some_and(|turns| turns * least as f64 > TEXT_BUFFER as f64))
            {
                let title = format!(
                    "this loop may print more than the {TEXT_BUFFER} characters that the text buffer holds"
                );
                warnings.push(Problem {
                    code: Some("long-text"),
                    ..Problem::new(title, printed[0].site).hint(ADVICE)
                });
                break;
            }
        }
    }
    Ok(())
}

impl Lengths<'_> {
    fn empties(&self, inst: &Inst) -> bool {
        empties(self.program, inst) || inst.callee().is_some_and(|callee| self.may_empty[callee])
    }

    fn least(&self, inst: &Inst) -> usize {
        match (inst.op, inst.args.first()) {
            (Op::Print, Some(&Val::Text(text))) => self.program[text].encode_utf16().count(),
            (Op::Print, Some(&Val::Var(var))) => usize::from(!self.objects.contains(var)),
            (Op::Print | Op::PrintChar, _) => 1,
            _ => 0,
        }
    }

    /// Finds the least that the buffer holds at each point, by any path.
    fn check_paths(&self, function: FunctionId) -> Result<(), Problem> {
        let blocks = &self.program.functions[function].blocks;
        let after =
            |length: usize, inst: &Inst| if self.empties(inst) { 0 } else { length + self.least(inst) };
        let (mut starts, mut pending) =
            (vec![usize::MAX; blocks.len()], std::collections::BTreeSet::from([(0, ENTRY)]));
        while let Some((length, id)) = pending.pop_first() {
            if length < starts[id] {
                starts[id] = length;
                let length = blocks[id].insts.iter().fold(length, after);
                pending.extend(blocks[id].exit.targets().iter().map(|&target| (length, target)));
            }
        }
        // A panic's message is welcome to what room there is.
        for (block, mut length) in
            blocks.iter().zip(starts).filter(|(block, start)| !block.is_rare && *start < usize::MAX)
        {
            for inst in &block.insts {
                length = after(length, inst);
                if length > TEXT_BUFFER {
                    let title =
                        format!("this prints past the {TEXT_BUFFER} characters that the text buffer holds");
                    return Err(Problem::new(title, inst.site).hint(ADVICE));
                }
            }
        }
        Ok(())
    }
}
