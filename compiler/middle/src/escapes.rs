//! Which of the program's own allocations the optimiser removed, and why the others stay.

use hashbrown::HashMap;
use zyn_bytecode::{Condition, ObjectKind};
use zyn_source::{Sources, Span};

use crate::ir::{ExitKind, Function, Inst, Location, Op, Origin, OriginId, Unit, Value, prune};

/// A place in the source that makes an instance, a closure, a shared variable or a box.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub span: Span,
    /// It is the literal of a `@reference` struct.
    pub is_instance: bool,
    /// Why it is still made, and where that shows. One inlined copy that escapes is enough.
    pub escape: Option<(String, Option<Span>)>,
}

/// Those in code that can run, before it is optimised.
pub fn sites(unit: &mut Unit, sources: &Sources) -> Vec<Allocation> {
    let mut sites = Vec::new();
    for id in prune(unit) {
        for inst in unit.functions[id.index()].insts() {
            let (Op::New(ty), Some(span)) = (inst.op, innermost(unit, inst.origin)) else { continue };
            let ty = &unit.types[ty.index()];
            let is_made_up = ty.kind == ObjectKind::Record
                || ["cell ", "generator "].iter().any(|word| ty.name.starts_with(word));
            if !sources.file(span.file).is_library {
                sites.push(Allocation { span, is_instance: !is_made_up, escape: None });
            }
        }
    }
    sites.sort_by_key(|site| (key(site.span), !site.is_instance));
    sites.dedup_by_key(|site| key(site.span));
    sites
}

pub fn find_reasons(unit: &mut Unit, sites: &mut [Allocation], sources: &Sources) {
    if sites.is_empty() {
        return;
    }
    for id in prune(unit) {
        let function = &unit.functions[id.index()];
        let uses = Uses::of(function, unit);
        for inst in function.insts() {
            let (Op::New(ty), Some(span)) = (inst.op, innermost(unit, inst.origin)) else { continue };
            let Ok(at) = sites.binary_search_by_key(&key(span), |site| key(site.span)) else { continue };
            sites[at].escape.get_or_insert_with(|| match unit.types[ty.index()].kind {
                ObjectKind::Finalized => ("it has a destructor".to_owned(), None),
                _ => {
                    let (reason, origin) = uses.reason(inst.results[0]);
                    (reason, origin.and_then(|origin| in_own_code(unit, origin, sources)))
                }
            });
        }
    }
}

fn key(span: Span) -> impl Ord {
    (span.file, span.start, span.end)
}

fn innermost(unit: &Unit, mut origin: OriginId) -> Option<Span> {
    loop {
        match unit.origins[origin.0 as usize] {
            Origin::Generated => return None,
            Origin::Source { span, .. } => return Some(span),
            Origin::Inlined { inner, .. } => origin = inner,
        }
    }
}

/// The innermost place that is not in the library.
fn in_own_code(unit: &Unit, origin: OriginId, sources: &Sources) -> Option<Span> {
    let mut pending = vec![origin];
    while let Some(origin) = pending.pop() {
        match unit.origins[origin.0 as usize] {
            Origin::Source { span, .. } if !sources.file(span.file).is_library => return Some(span),
            Origin::Inlined { inner, call } => pending.extend([call, inner]),
            _ => {}
        }
    }
    None
}

/// The first use that lets each reference escape, and the first block parameter that it becomes.
#[derive(Default)]
struct Uses {
    escapes: HashMap<Value, (String, OriginId)>,
    merges: HashMap<Value, Value>,
}

impl Uses {
    fn of(function: &Function, unit: &Unit) -> Uses {
        let mut uses = Uses::default();
        let mut note = |values: &[Value], reason: &dyn Fn() -> String, origin| {
            for &value in values.iter().filter(|&&value| function.is_counted(value)) {
                uses.escapes.entry(value).or_insert_with(|| (reason(), origin));
            }
        };
        let is_identity_test = |condition, args: &[Value]| {
            matches!(condition, Condition::RefEq | Condition::RefNe)
                && args.iter().all(|&arg| function.is_counted(arg))
        };
        let compared = || "its identity is compared".to_owned();
        for block in &function.blocks {
            for inst in &block.insts {
                match inst.op {
                    Op::KeepAlive => {}
                    Op::Compare(condition) if is_identity_test(condition, &inst.args) => {
                        note(&inst.args, &compared, inst.origin)
                    }
                    Op::Compare(_) | Op::PanicIf(_) => {}
                    op => {
                        let skipped = op.location().map_or(0, Location::operand_count);
                        note(&inst.args[skipped..], &|| describe(inst, unit), inst.origin);
                    }
                }
            }
            let exit = &block.exit;
            match exit.kind {
                ExitKind::Return => {
                    note(
                        &exit.args,
                        &|| {
                            format!(
                                "it is returned from `{}`, which is not inlined everywhere",
                                function.name
                            )
                        },
                        exit.origin,
                    );
                }
                ExitKind::Branch(condition) if is_identity_test(condition, &exit.args) => {
                    note(&exit.args, &compared, exit.origin)
                }
                _ => {}
            }
        }
        for edge in function.blocks.iter().flat_map(|block| &block.exit.edges) {
            for (&arg, &param) in edge.args.iter().zip(&function[edge.to].params) {
                uses.merges.entry(arg).or_insert(param);
            }
        }
        uses
    }

    fn reason(&self, made: Value) -> (String, Option<OriginId>) {
        const MOST_MERGES: usize = 64;
        let mut names =
            std::iter::successors(Some(made), |value| self.merges.get(value).copied()).take(MOST_MERGES);
        match names.find_map(|value| self.escapes.get(&value)) {
            Some((reason, origin)) => (reason.clone(), Some(*origin)),
            None if self.merges.contains_key(&made) => (
                "a variable may hold either it or another instance that must stay on the heap or apart"
                    .to_owned(),
                None,
            ),
            None => ("the optimiser is off, or gave up on this function".to_owned(), None),
        }
    }
}

fn describe(inst: &Inst, unit: &Unit) -> String {
    match inst.op {
        Op::Store(Location::Global(_)) => "it is stored in a global that a function uses".to_owned(),
        Op::Store(Location::Field(ty, _) | Location::Element(ty, _))
        | Op::Fill(Location::Field(ty, _))
        | Op::New(ty)
        | Op::Push(ty) => {
            format!("it is stored in a `{}`", unit.types[ty.index()].name)
        }
        Op::Call(callee) => {
            format!("it is passed to `{}`, which is not inlined", unit.functions[callee.index()].name)
        }
        Op::CallMethod(_) => "it is passed to a closure or to a method of an interface".to_owned(),
        Op::CallImport(_) => "it is passed to the library".to_owned(),
        _ => "it is used as an interface value".to_owned(),
    }
}
