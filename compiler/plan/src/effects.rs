//! What code does when it runs, callees included.
//!
//! A closure's effects count where it is made, so calling a function value adds none. What comes in from
//! outside, through a parameter or a variable, is for `purity` to judge.

use std::collections::BTreeSet;
use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::{Span, limits};
use zyn_types::tree::LocalId;
use zyn_types::{Builtin, Definition, GlobalId, Instance, Intrinsic, Ty, TyKind};

use crate::analysis::{Analysis, Cause, Code};
use crate::survey;

/// Generics that instantiate without end are refused later. Here they only have to be got past.
const MOST_INSTANCES: usize = 100_000;

#[derive(Clone, Default)]
pub struct Effects {
    /// Impure wherever it runs. The other facts may then be incomplete.
    pub impure: Option<Cause>,
    /// Reads or writes a field of a `@reference`.
    pub touches_field: Option<Cause>,
    pub calls_value: Option<Cause>,
    /// Makes a closure that holds something which can change.
    pub makes_state: bool,
    /// Or may never finish.
    pub may_panic: bool,
    /// Calls a method of a type parameter.
    pub is_generic: bool,
    /// None of them is `let mut`.
    pub globals: BTreeSet<GlobalId>,
}

/// An expression without its callees.
#[derive(Default)]
pub struct Survey {
    pub effects: Effects,
    pub calls: Vec<(Instance, Span)>,
    /// The locals that it names but does not bind, each with whether one of its closures captures it.
    pub free: Vec<(LocalId, Span, bool)>,
    /// A `break`, `continue`, `return` or `yield` that leaves it.
    pub leaves: Option<Span>,
}

#[derive(Default)]
pub struct Memory {
    summaries: HashMap<Instance, Rc<Effects>>,
}

impl Analysis<'_> {
    /// Adds what the callees of a survey do.
    pub fn complete(&mut self, survey: &mut Survey) {
        for (callee, span) in std::mem::take(&mut survey.calls) {
            if survey.effects.impure.is_none() {
                let summary = self.summary(&callee);
                self.add(&mut survey.effects, &summary, span);
            }
        }
    }

    /// Returns whether that was news.
    pub fn add(&self, effects: &mut Effects, callee: &Effects, call: Span) -> bool {
        let measure = |e: &Effects| {
            let causes = [&e.impure, &e.touches_field, &e.calls_value].map(Option::is_some);
            (causes, e.makes_state, e.may_panic, e.is_generic, e.globals.len())
        };
        let before = measure(effects);
        let own = [&mut effects.impure, &mut effects.touches_field, &mut effects.calls_value];
        for (own, theirs) in own.into_iter().zip([&callee.impure, &callee.touches_field, &callee.calls_value])
        {
            *own = own.take().or_else(|| theirs.as_ref().map(|cause| self.through_call(cause, call)));
        }
        effects.makes_state |= callee.makes_state;
        effects.may_panic |= callee.may_panic;
        effects.is_generic |= callee.is_generic;
        effects.globals.extend(&callee.globals);
        measure(effects) != before
    }

    /// Solves this instance, and all that it calls, to a fixed point.
    pub fn summary(&mut self, root: &Instance) -> Rc<Effects> {
        if let Some(known) = self.effects.summaries.get(root) {
            return known.clone();
        }
        let mut nodes: Vec<(Instance, Survey)> = vec![(root.clone(), self.own_survey(root))];
        let mut numbers: HashMap<Instance, usize> = HashMap::from_iter([(root.clone(), 0)]);
        let mut edges: Vec<Vec<(usize, Span)>> = vec![Vec::new()];
        let (mut path, mut postorder, mut is_finished) = (vec![0], Vec::new(), vec![false]);
        while let Some(&caller) = path.last() {
            let survey = &mut nodes[caller].1;
            let Some((callee, span)) = survey.calls.pop().filter(|_| survey.effects.impure.is_none()) else {
                is_finished[caller] = true;
                postorder.extend(path.pop());
                continue;
            };
            if let Some(known) = self.effects.summaries.get(&callee) {
                self.add(&mut survey.effects, known, span);
                continue;
            }
            let number = *numbers.entry(callee.clone()).or_insert(nodes.len());
            edges[caller].push((number, span));
            if number < nodes.len() {
                // Recursion may never end.
                nodes[caller].1.effects.may_panic |= !is_finished[number];
                continue;
            }
            let types = self.program.types();
            let mut survey = Survey::default();
            if number > MOST_INSTANCES
                || callee.arguments.iter().any(|&ty| types.depth(ty) > limits::TYPE_DEPTH)
            {
                survey.effects.impure = Some(Cause::new(span, "instantiates generics without end"));
                path.iter().for_each(|&outer| nodes[outer].1.calls.clear());
            } else {
                survey = self.own_survey(&callee);
            }
            nodes.push((callee, survey));
            edges.push(Vec::new());
            is_finished.push(false);
            path.push(number);
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &caller in &postorder {
                for &(callee, span) in &edges[caller] {
                    if let Ok([caller, callee]) = nodes.get_disjoint_mut([caller, callee]) {
                        has_changed |= self.add(&mut caller.1.effects, &callee.1.effects, span);
                    }
                }
            }
        }
        self.effects
            .summaries
            .extend(nodes.into_iter().map(|(instance, survey)| (instance, Rc::new(survey.effects))));
        self.effects.summaries[root].clone()
    }

    pub fn own_survey(&mut self, instance: &Instance) -> Survey {
        let function = self.program.function(instance.function);
        let body = match &function.definition {
            Definition::Body(body) => body.clone(),
            Definition::Native { is_pure, .. } => {
                let what = match &*function.name {
                    "print_line" | "eprint_line" => "prints".to_owned(),
                    name if name.starts_with("TaskHandle.") => "uses a `Shared`".to_owned(),
                    name => format!(
                        "calls `{}`, which has an effect or reads the world",
                        name.trim_end_matches("__flat")
                    ),
                };
                let impure = (!is_pure).then(|| Cause::new(function.span, what));
                return Survey {
                    effects: Effects { impure, may_panic: true, ..Effects::default() },
                    ..Survey::default()
                };
            }
            Definition::Intrinsic(intrinsic) => {
                return self.intrinsic_survey(*intrinsic, instance, function.span);
            }
        };
        let is_generator = function.step.is_some();
        let code = Code { id: instance.function, function, body };
        let mut survey = survey::of_body(self, &code, &instance.arguments);
        survey.effects.makes_state |= is_generator;
        survey.calls.reverse();
        survey
    }

    fn intrinsic_survey(&mut self, intrinsic: Intrinsic, instance: &Instance, span: Span) -> Survey {
        use Intrinsic as I;
        let mut survey = Survey::default();
        match (intrinsic, instance.arguments.first()) {
            (I::Compare, Some(&ty)) => self.derived(&mut survey, Builtin::Ord, ty, span),
            (I::Hash, Some(&ty)) => self.derived(&mut survey, Builtin::Hash, ty, span),
            (I::ShowNested, Some(&ty)) => self.derived(&mut survey, Builtin::Show, ty, span),
            (I::VisitParts | I::FromParts, Some(&ty)) => self.walk_parts(&mut survey, intrinsic, ty, span),
            (I::WrappingAdd | I::WrappingSub | I::WrappingMul | I::IntMin | I::IntMax | I::CountOnes, _)
            | (I::FloatAbs | I::Sqrt | I::Floor | I::Ceil | I::SizeOf | I::IsWord | I::IsSame | I::Len, _) => {
            }
            _ => survey.effects.may_panic = true,
        }
        survey
    }

    /// Taking a value apart reads all that it holds. Making one may call defaults, and hashes keys.
    fn walk_parts(&mut self, survey: &mut Survey, intrinsic: Intrinsic, ty: Ty, span: Span) {
        survey.effects.may_panic = true;
        self.derived(survey, Builtin::Eq, ty, span);
        for &part in self.parts(ty).iter().flat_map(|parts| parts.iter()) {
            let TyKind::Adt(id, arguments) = self.kind(part) else { continue };
            if intrinsic == Intrinsic::FromParts {
                let fields = self.program.types().adt(id).variants.iter().flat_map(|variant| &variant.fields);
                let call = |function| (Instance { function, arguments: arguments.clone() }, span);
                survey.calls.extend(fields.filter_map(|field| field.default).map(call));
            } else if self.is_reference(part) {
                let cause = || Cause::new(span, "reads the fields of a `@reference`");
                survey.effects.touches_field.get_or_insert_with(cause);
            }
        }
    }

    /// The written methods that a built-in interface reaches, through any depth of derived ones.
    pub fn derived(&mut self, survey: &mut Survey, builtin: Builtin, ty: Ty, span: Span) {
        if ty.index() <= Ty::UNIT.index() {
            return;
        }
        let Some(parts) = self.parts(ty) else {
            survey.effects.impure.get_or_insert_with(|| Cause::new(span, "uses a type that has no end"));
            return;
        };
        let is_operator = !matches!(builtin, Builtin::Eq | Builtin::Ord | Builtin::Hash | Builtin::Show);
        for &part in &parts[..if is_operator { 1 } else { parts.len() }] {
            match self.kind(part) {
                TyKind::Param(_) => survey.effects.is_generic = true,
                TyKind::Interface(..) => {
                    _ = survey.effects.impure.get_or_insert_with(|| unknown_method(span))
                }
                TyKind::Adt(..) | TyKind::Array(_) | TyKind::Map(..) | TyKind::Tuple(_) => {
                    // Comparing maps hashes their keys, and ordering may ask whether two are equal.
                    let related = [Builtin::Eq, Builtin::Hash]
                        .into_iter()
                        .filter(|_| matches!(builtin, Builtin::Eq | Builtin::Ord));
                    let written: Vec<Instance> = related
                        .chain([builtin])
                        .filter_map(|each| self.program.builtin_method(each, part))
                        .collect();
                    survey.calls.extend(written.into_iter().map(|method| (method, span)));
                    if builtin == Builtin::Show && self.is_reference(part) {
                        survey
                            .effects
                            .touches_field
                            .get_or_insert_with(|| Cause::new(span, "shows the fields of a `@reference`"));
                    }
                }
                _ => {}
            }
        }
    }
}

pub fn unknown_method(span: Span) -> Cause {
    Cause::new(span, "calls a method of an interface value, which could do anything")
}
