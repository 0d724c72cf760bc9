//! Evaluates a program's constants, and puts them where their expressions stood.
//!
//! The thunks become a module of their own, which the host runs on the VM. Nothing there can have an effect
//! or go on for ever: an impure import panics, and so does code that has used up its steps.

mod meter;

use meter::{Meter, OUT_OF_FUEL};
use zyn_bytecode::{Constant, ConstantId, Extent, FunctionId, Memory, Module, Slot, TypeId};
use zyn_source::{Diagnostic, Sources, Span, limits};

use crate::ir::{Aliases, Const, ConstantSite, Function, Inst, Op, Unit, Values};
use crate::{Options, emit, opt};

/// Runs functions that take nothing and give one reference, in order and in one context.
pub trait Evaluator {
    /// For each job, the constants that describe its result, itself last. An error is a fault in Zyn.
    fn evaluate(
        &self,
        module: Module,
        jobs: &[Job],
    ) -> Result<Vec<Result<Vec<Constant>, Unevaluated>>, String>;
}

pub struct Job {
    pub function: FunctionId,
    /// What it may allocate.
    pub bytes: usize,
    /// How large its result may be.
    pub slots: usize,
}

#[derive(Clone, Debug)]
pub enum Unevaluated {
    /// With the lines of its trace.
    Panic(String, Vec<String>),
    TooLarge,
    HasIdentity(TypeId),
}

/// What became of a call that could be folded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    pub span: Span,
    /// Why it is left for run time.
    pub obstacle: Option<String>,
}

pub fn settle(
    unit: &mut Unit,
    sources: &Sources,
    options: Options,
    evaluator: &dyn Evaluator,
) -> Result<Vec<Fold>, Box<Diagnostic>> {
    let sites = std::mem::take(&mut unit.constant_sites);
    let Some(first) = sites.first() else { return Ok(Vec::new()) };
    // The optional ones run first, because they share one budget.
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_key(|&index| (sites[index].is_required, sites[index].span));
    let ordered: Vec<&ConstantSite> = order.iter().map(|&index| &sites[index]).collect();
    let (module, jobs) = evaluation_module(unit, &sites, &ordered, sources, options);
    let outcomes = evaluator
        .evaluate(module, &jobs)
        .map_err(|fault| Diagnostic::error("internal compiler error", first.span, fault))?;

    let (mut values, mut folds, mut room) =
        (vec![None; sites.len()], Vec::new(), limits::FOLDED_SLOTS_IN_ALL);
    for ((index, site), mut outcome) in order.into_iter().zip(ordered).zip(outcomes) {
        if let (Ok(constants), false) = (&outcome, site.is_required) {
            match room.checked_sub(constants.iter().map(size).sum()) {
                Some(left) => room = left,
                None => outcome = Err(Unevaluated::TooLarge),
            }
        }
        match outcome {
            Ok(constants) => values[index] = Some(adopt(unit, constants)),
            Err(reason) if site.is_required => return Err(Box::new(refusal(unit, site, reason, options))),
            Err(reason) => folds.push(Fold { span: site.span, obstacle: Some(obstacle(reason)) }),
        }
        if let Some(&[Const::Object(constant, _)]) = values[index].as_deref() {
            unit.placement.constants.push((site.span, constant));
        }
        folds.extend(values[index].is_some().then_some(Fold { span: site.span, obstacle: None }));
    }
    replace_sites(unit, &sites, |index| values[index].clone().map_or(Fate::RunsInPlace, Fate::Known));
    Ok(folds)
}

fn size(constant: &Constant) -> usize {
    match constant {
        Constant::Str(text) => 1 + text.len() / 8,
        Constant::Unit(_) => 1,
        Constant::Object { slots, .. } => 1 + slots.len(),
    }
}

/// Adds the constants of a result to the unit, but for the record around it, whose slots it gives.
fn adopt(unit: &mut Unit, mut constants: Vec<Constant>) -> Vec<Const> {
    let first = unit.constants.len() as u32;
    constants.iter_mut().for_each(|constant| constant.renumber_parts(|id| ConstantId(first + id.0)));
    let record = constants.pop();
    unit.constants.append(&mut constants);
    let Some(Constant::Object { slots, .. }) = record else { return Vec::new() };
    slots.into_iter().map(|slot| unit.immediate(slot)).collect()
}

fn obstacle(reason: Unevaluated) -> String {
    match reason {
        Unevaluated::Panic(message, _) if message == OUT_OF_FUEL => "it takes too many steps".into(),
        Unevaluated::Panic(message, _) if message.starts_with("out of memory") => {
            "it takes too much memory".into()
        }
        Unevaluated::Panic(message, _) => format!("it panics: {message}"),
        Unevaluated::TooLarge => "its result is too large".into(),
        Unevaluated::HasIdentity(_) => "its result holds something that can change".into(),
    }
}

fn refusal(unit: &Unit, site: &ConstantSite, reason: Unevaluated, options: Options) -> Diagnostic {
    let with_trace = |mut text: String, trace: Vec<String>| {
        trace.iter().for_each(|line| text.extend(["\n", line]));
        text
    };
    let (title, label, hint) = match reason {
        Unevaluated::Panic(message, trace) if message == OUT_OF_FUEL => (
            "`comptime` ran out of fuel",
            format!("this takes more than {} calls and turns of loops", options.comptime_fuel),
            with_trace(
                "If it does end, give it more with `--comptime-fuel`. It had got to here:".into(),
                trace,
            ),
        ),
        Unevaluated::Panic(message, trace) => {
            ("`comptime` ended in a panic", message, with_trace("The panic was here:".into(), trace))
        }
        Unevaluated::TooLarge => (
            "the value of this `comptime` is too large",
            format!("it has more than {} slots of 8 bytes", limits::CONSTANT_SLOTS),
            "Compute it when the program starts.".into(),
        ),
        Unevaluated::HasIdentity(ty) => (
            "the value of this `comptime` cannot be a constant",
            match &*unit.types[ty.index()].name {
                name if name.starts_with("cell ") => "it holds a closure that shares a `let mut`".into(),
                name => format!("it holds a `{name}`, which can change"),
            },
            "Collect a stream into an array, and keep only values and closures that capture no `let mut`."
                .into(),
        ),
    };
    Diagnostic::error(title, site.span, label).hint(hint)
}

enum Fate {
    Known(Vec<Const>),
    RunsInPlace,
    CallsThunk,
}

fn replace_sites(unit: &mut Unit, sites: &[ConstantSite], fate: impl Fn(usize) -> Fate) {
    let has_site = |function: &&mut Function| function.insts().any(|inst| matches!(inst.op, Op::Constant(_)));
    for function in unit.functions.iter_mut().filter(has_site) {
        let mut aliases = Aliases::default();
        for id in function.block_ids() {
            function.rewrite_block(id, |function, inst, out| {
                let Op::Constant(index) = inst.op else { return out.push(inst) };
                let site = &sites[index as usize];
                let constants: Vec<Const> = match fate(index as usize) {
                    Fate::CallsThunk => return out.push(Inst { op: Op::Call(site.thunk), ..inst }),
                    Fate::RunsInPlace => {
                        inst.results.iter().map(|&value| Const::zero(function.slot(value))).collect()
                    }
                    Fate::Known(values) => {
                        (!site.is_required).then_some(Const::Int(1)).into_iter().chain(values).collect()
                    }
                };
                for (&result, constant) in inst.results.iter().zip(constants) {
                    aliases.set(result, function.constant(constant));
                }
            });
        }
        aliases.apply(function);
    }
}

fn evaluation_module(
    program: &Unit,
    sites: &[ConstantSite],
    ordered: &[&ConstantSite],
    sources: &Sources,
    options: Options,
) -> (Module, Vec<Job>) {
    let mut unit = Unit { is_open: false, memory: Memory::Drop, ..program.clone() };
    replace_sites(&mut unit, sites, |index| {
        if sites[index].is_required { Fate::CallsThunk } else { Fate::RunsInPlace }
    });
    let mut entry = Function::named("<top level>".into());
    entry.results = vec![Slot::Int];
    entry.blocks[0].exit.args = Values::from_slice(&[entry.int(0)]);
    unit.functions[Unit::ENTRY.index()] = entry;
    (unit.set_flags, unit.top_level_calls) = Default::default();
    unit.roots = sites.iter().map(|site| site.thunk).collect();
    opt::prepare(&mut unit, sites.iter().any(|site| site.is_required));

    let meter = Meter::install(&mut unit);
    unit.roots.clear();
    for site in ordered {
        let job = meter.job(&unit, site, options);
        unit.roots.push(FunctionId(unit.functions.len() as u32));
        unit.functions.push(job);
    }
    let module = emit::emit(&mut unit, sources, Extent::default()).tables;
    // The jobs were added last, and pruning keeps the order.
    let first = module.functions.len() - ordered.len();
    let job = |(index, site): (usize, &&ConstantSite)| Job {
        function: FunctionId((first + index) as u32),
        bytes: if site.is_required { usize::MAX } else { limits::FOLD_BYTES },
        slots: if site.is_required { limits::CONSTANT_SLOTS } else { limits::FOLDED_SLOTS },
    };
    (module, ordered.iter().enumerate().map(job).collect())
}
