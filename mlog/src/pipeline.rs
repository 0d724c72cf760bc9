//! The stages from bytecode to text, in order.

use zyn_bytecode::{Module, VerifiedModule};

use crate::emit::{self, Code};
use crate::ir::{Calls, Exit, MAIN, Op, Program, Site};
use crate::limits::{CODE_BYTES, INSTRUCTIONS, UNOPTIMISED_INSTRUCTIONS};
use crate::lower::plan::Plan;
use crate::lower::{access, buffer, commands, lengths, operators, plan, stack, storage, text};
use crate::opt::inline::inline_freely;
use crate::opt::{self, Stage, budget, optimize, recursion, unroll};
use crate::translate::translate;
use crate::{Compiled, Kind, Options, Placed, Problem};

enum Failure {
    Refused(Problem),
    TooLarge(Problem),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure::Refused(problem)
    }
}

/// The sites in the outcome are those of `module`.
pub fn compile(module: &VerifiedModule, options: Options) -> Result<Compiled, Problem> {
    // A function that takes arrays is quickest with a copy of its code for each call, and smallest without.
    match build(module, options, false) {
        Ok(compiled) => Ok(compiled),
        Err(Failure::Refused(problem)) => Err(problem),
        Err(Failure::TooLarge(problem)) => build(module, options, true).map_err(|_| problem),
    }
}

fn build(module: &Module, options: Options, shares_code: bool) -> Result<Compiled, Failure> {
    if module.functions.iter().map(|function| function.code.len()).sum::<usize>() > UNOPTIMISED_INSTRUCTIONS {
        let site = module.functions[module.entry.index()].sites.first().map(|site| site.1);
        return Err(Failure::Refused(too_large(None, site)));
    }
    let program = &mut translate(module, shares_code)?;
    opt::tidy(program);
    opt::sweep(program);
    inline_freely(program, UNOPTIMISED_INSTRUCTIONS, |function| {
        function.passes_text || function.passes_arrays && !shares_code
    });
    locate_library_code(program);
    optimize(program, Stage::Early);
    first_refusal(module, program).map_or(Ok(()), Err)?;
    unroll::rotate(program);
    text::lower(program)?;
    optimize(program, Stage::Early);
    commands::lower(program)?;
    buffer::flush_at_end(program);

    lengths::settle(program)?;
    let mut plan = plan::plan(module, storage::gather(module, program)?, options)?;
    refuse_huge_arrays(module, program, &plan)?;
    access::expand(module, program, &plan, options);
    if !options.has_select() {
        operators::lower_selects(program);
    }
    let stage = Stage::Late { has_select: options.has_select() };
    opt::tidy(program);
    inline_freely(program, 0, |_| false);
    optimize(program, stage);
    shorten_recursion(program, stage);
    let mut warnings = plan.warnings(module);
    buffer::check(program, &mut warnings)?;

    let finish =
        |program: &Program, copies_code| finish(module, program.clone(), &plan.layout, options, copies_code);
    let size = |program: &Program| finish(program, false).ok().map(|(code, _)| code.lines.len());
    if options.optimize {
        budget::spend(program, stage, size);
    }
    let (Code { lines, origins }, stack) = finish(program, options.optimize)?;
    if lines.len() > INSTRUCTIONS {
        let site = origins[INSTRUCTIONS..].iter().chain(origins.iter().rev()).find_map(|origin| origin.site);
        return Err(Failure::TooLarge(plan.advise(module, too_large(Some(lines.len()), site))));
    }
    let text = lines.join("\n") + "\n";
    if text.len() > CODE_BYTES {
        let site =
            lines.iter().zip(&origins).max_by_key(|(line, _)| line.len()).and_then(|(_, origin)| origin.site);
        let title = format!("the code has {} bytes, and a processor keeps {CODE_BYTES}", text.len());
        return Err(Failure::TooLarge(Problem::new(title, site)));
    }
    plan.reserved.extend(stack);
    Ok(Compiled { text, instructions: origins, layout: plan.layout, reserved: plan.reserved, warnings })
}

fn too_large(count: Option<usize>, site: Site) -> Problem {
    let count = count.map_or("far more".to_owned(), |count| count.to_string());
    Problem::new(
        format!(
            "the code is too large: a processor holds {INSTRUCTIONS} instructions, and this needs {count}"
        ),
        site,
    )
    .hint("share the work among several processors, on a public heap")
}

/// Saves writing out arrays that could never fit.
fn refuse_huge_arrays(module: &Module, program: &Program, plan: &Plan) -> Result<(), Failure> {
    let internal = plan
        .arrays
        .iter()
        .zip(&plan.places)
        .filter(|(array, place)| place.kind == Kind::Internal && array.indexed > 0);
    if internal.map(|(array, _)| array.slots()).sum::<usize>() > 2 * INSTRUCTIONS {
        return Err(Failure::TooLarge(plan.advise(module, too_large(None, None))));
    }
    for inst in program.insts() {
        let Op::Table(table) = inst.op else { continue };
        let Some(array) = plan.arrays.iter().find(|array| Some(array.var) == inst.dst && array.indexed > 0)
        else {
            continue;
        };
        if program.tables[table].columns.iter().map(Vec::len).sum::<usize>() > INSTRUCTIONS {
            let hint = "each element of a constant array takes an instruction; fill it in a loop instead";
            return Err(Failure::Refused(too_large(None, array.site).hint(hint)));
        }
    }
    Ok(())
}

/// Gives code without a site that of a call of its function.
fn locate_library_code(program: &mut Program) {
    opt::tidy(program);
    for id in Calls::of(program).callers_first().into_iter().filter(|&id| id != MAIN) {
        let site = program.insts().filter(|inst| inst.callee() == Some(id)).find_map(|inst| inst.site);
        program.functions[id].blocks.iter_mut().for_each(|block| block.locate_at(site));
    }
}

fn first_refusal(module: &Module, program: &Program) -> Option<Problem> {
    let refusals = program.blocks().filter_map(|block| match &block.exit {
        Exit::Refuse(problem) => Some(Problem { site: block.site, ..Problem::clone(problem) }),
        _ => None,
    });
    refusals.min_by_key(|problem| problem.site.map_or(u32::MAX, |site| module.sites[site.index()].line))
}

fn shorten_recursion(program: &mut Program, stage: Stage) {
    let calls = Calls::of(program);
    if program.function_ids().into_iter().any(|id| calls.is_recursive(id)) {
        for pass in [recursion::separate_returns, recursion::hoist_base_cases, recursion::loop_tail_calls] {
            pass(program);
            optimize(program, stage);
        }
    }
}

/// The last stages, after which nothing is optimised. Also gives the stack, if one is used.
fn finish(
    module: &Module,
    mut program: Program,
    layout: &[Placed],
    options: Options,
    copies_code: bool,
) -> Result<(Code, Option<Placed>), Problem> {
    operators::lower_quotients(&mut program);
    let stack = stack::lower(module, &mut program, options)?;
    opt::coalesce::coalesce(&program, |info| info.array.is_none(), |_| true).apply(&mut program);
    program.remove(|inst| matches!(inst.op, Op::Fresh | Op::Unset));
    opt::tidy(&mut program);
    program.compact();
    let mut orders: Vec<_> = program.functions.iter().map(emit::arrange).collect();
    let mut code = emit::write(&program, &orders, layout, options)?;
    if let Some(room) = INSTRUCTIONS.checked_sub(code.lines.len()).filter(|_| copies_code) {
        emit::copy_over_jumps(&mut program, &mut orders, room);
        let longer = emit::write(&program, &orders, layout, options)?;
        if longer.lines.len() <= INSTRUCTIONS {
            code = longer;
        }
    }
    Ok((code, stack))
}
