//! Calls of the library, whose bodies are not checked. Its functions are generic, so their signatures say
//! where an instance can go: a result holds only what came in through the same type parameters.

use zyn_types::tree::{Callee, ExprId, ExprKind};
use zyn_types::{Function, Ty, TyKind};

use super::Called;
use super::calls::Passed;
use super::flow::{Flow, Want};
use super::paths::{Root, Step};
use super::state::{Claim, Fate, Value};
use crate::tree::for_each_bound;

/// They give each element to their closure once, and do not keep it.
const HANDS_OVER: &[&str] = &[
    "map",
    "filter_map",
    "flat_map",
    "for_each",
    "fold",
    "reduce",
    "find_map",
    "map_values",
    "map_or",
    "map_err",
    "and_then",
    "or_else",
    "unwrap_or_else",
];
/// They put the argument at this position in several places.
const COPIES: &[(&str, usize)] =
    &[("filled", 0), ("repeat", 0), ("windows", 0), ("fill", 1), ("scan", 1), ("resize", 2), ("fold_by", 2)];
/// They change a collection, and take nothing out of it.
const KEEPS_ALL: &[&str] = &[
    "Array.push",
    "Array.insert",
    "Array.extend",
    "Array.swap",
    "Array.reverse",
    "Array.sort",
    "Array.sort_by",
    "Array.sort_with",
    "Array.rotate_left",
    "Array.rotate_right",
    "Deque.push_back",
    "Deque.push_front",
    "Deque.insert",
    "Deque.extend",
    "Deque.reverse",
    "Deque.rotate_left",
    "Deque.rotate_right",
    "Heap.push",
    "Heap.extend",
    "Set.insert",
    "Set.extend",
    "Stream.peek",
];

/// A set of the type parameters of one function.
type Params = u64;

/// What is known of the values of each type parameter.
#[derive(Default)]
struct Sources(Vec<(Params, Value)>);

impl Sources {
    fn of(&self, wanted: Params) -> Value {
        let mut all = Value::default();
        self.0.iter().filter(|source| source.0 & wanted != 0).for_each(|source| all.merge(source.1.clone()));
        all
    }
}

impl Flow<'_, '_> {
    fn library_name(&mut self, kind: &ExprKind) -> Option<std::rc::Rc<str>> {
        let &ExprKind::Call(Callee::Function(id, _), _) = kind else { return None };
        self.analysis.program.is_library_function(id).then(|| self.analysis.program.function(id).name.clone())
    }

    /// Whether it is a call that only names what its receiver holds.
    pub fn unwraps(&mut self, kind: &ExprKind) -> bool {
        let name = self.library_name(kind);
        matches!(name.as_deref(), Some("Option.unwrap" | "Option.expect" | "Result.unwrap" | "Result.expect"))
    }

    /// The sequence that a `for` loop goes over.
    pub fn source_of_cursor(&mut self, cursor: ExprId) -> ExprId {
        match (self.code.kind(cursor), self.library_name(self.code.kind(cursor))) {
            (ExprKind::Call(_, args), Some(name)) if name.ends_with(".cursor") => args[0],
            _ => cursor,
        }
    }

    /// Whether it is a closure that moves what it is given.
    fn takes_argument(&self, arg: ExprId) -> bool {
        let ExprKind::Closure { params, .. } = self.code.kind(arg) else { return false };
        let mut takes = false;
        for &param in params {
            for_each_bound(&self.code.body, param, &mut |it| {
                takes |= self.lessons.takers.contains(&Root::from(it))
            });
        }
        takes
    }

    fn params_in(&mut self, ty: Ty) -> Params {
        match self.analysis.kind(ty) {
            TyKind::Param(position) => 1 << position.min(Params::BITS - 1),
            kind => kind.children().fold(0, |all, part| all | self.params_in(part)),
        }
    }

    pub fn call_library(&mut self, id: ExprId, function: &Function, args: &[ExprId], want: Want) -> Value {
        let (span, result_ty) = (self.code.span(id), self.type_of(id));
        let method = function.name.rsplit('.').next().unwrap_or_default();
        let (in_result, is_linear) = (self.params_in(function.result), self.is_linear(result_ty));
        let changed = function.params.iter().find(|param| param.is_mut).map(|param| param.ty);
        let in_changed = changed.map_or(0, |ty| self.params_in(ty));
        let hands_over = HANDS_OVER.contains(&method);

        let is_consumed = hands_over && args.iter().any(|&arg| self.takes_argument(arg));

        let (mut sources, mut passed, mut needs) = (Sources::default(), Vec::new(), Value::default());
        for (at, (&arg, param)) in args.iter().zip(&function.params).enumerate() {
            let (carried, is_function) = (self.params_in(param.ty), self.analysis.is_function(param.ty));
            if is_function && self.frame.is_closure(arg) {
                passed.push(Passed::Value(Value::default()));
                continue;
            }
            let is_key = at > 0 && matches!(method, "remove" | "get" | "contains" | "contains_key");
            let is_stored = !is_function && !is_key && !param.is_mut && carried & in_changed != 0;
            let is_given =
                !is_function && !is_key && carried & in_result != 0 && is_linear && want == Want::Own;
            let is_weak = &*function.name == "Weak.new";
            let given = self.pass(
                arg,
                param.is_mut,
                if (is_stored || is_given || is_consumed && at == 0) && !is_weak {
                    Want::Own
                } else {
                    Want::Borrow
                },
            );
            let mut value = self.lent(&given, span);
            if COPIES.contains(&(method, at))
                && !value.is_vacant()
                && !(value.is_borrowed() && changed.is_none())
            {
                self.cannot_copy(self.code.span(arg));
            }
            needs.add_loans(value.clone().captured().loans);
            match (&given, passed.first()) {
                (Passed::Value(stored), Some(Passed::Mut(place))) if is_stored => {
                    self.fill(place, stored.clone(), span)
                }
                (Passed::Mut(place), _) if method != "peek" => {
                    // What comes out is owned, unless the collection only borrowed it.
                    let held = self.state.get(place.root).filter(|_| !place.path.enters_instance());
                    let held =
                        held.filter(|_| !self.elements.contains(&place.root)).map(|held| held.value.clone());
                    value =
                        held.filter(Value::is_borrowed).unwrap_or(Value { owns: true, ..value.code_only() });
                }
                _ => {}
            }
            match self.analysis.kind(param.ty) {
                TyKind::Function(_, result) => sources.0.push((self.params_in(result), Value::owned())),
                _ if is_key => {}
                _ => sources.0.push((carried, value.step(Step::Loose))),
            }
            passed.push(given);
        }

        for (&arg, param) in args.iter().zip(&function.params) {
            let TyKind::Function(inputs, output) = self.analysis.kind(param.ty) else { continue };
            let output = self.params_in(output);
            // What a closure gives may come back to it, as the state of a `fold` does.
            let feeds_itself = inputs.iter().any(|&input| self.params_in(input) & output != 0);
            for _ in 0..=usize::from(feeds_itself) {
                let argument = |&input: &Ty| {
                    let mut value = sources.of(self.params_in(input));
                    if !hands_over && std::mem::take(&mut value.owns) {
                        value.add_loans(Value::lent(Root::Elsewhere, Claim::Borrows, span).loans);
                    }
                    value
                };
                let arguments: Vec<Value> = inputs.iter().map(argument).collect();
                if self.frame.is_closure(arg) {
                    let is_owned = want == Want::Own && output & in_result != 0;
                    let given =
                        self.run_closure(arg, &arguments, if is_owned { Want::Own } else { Want::Bind });
                    needs.add_loans(given.clone().code_only().loans);
                    let is_vacant = given.is_vacant();
                    sources.0.push((output, given.step(Step::Loose)));
                    if is_vacant {
                        break;
                    }
                } else {
                    let called = Called::Closures(self.type_of(arg));
                    let summary = self.facts.summary(called, self.position);
                    self.apply(&summary, &Vec::from_iter(arguments.into_iter().map(Passed::Value)), span);
                }
            }
            if self.frame.is_closure(arg) && self.has_code(result_ty) {
                needs.add_loans(self.capture(arg, want).loans);
            }
        }

        self.run_closures_in(&needs, span);
        if let Some(Passed::Mut(place)) = passed.first().filter(|_| !KEEPS_ALL.contains(&&*function.name)) {
            let ty = self.type_of(args[0]);
            self.drop_at(place, ty, Fate::Changed, span);
        }
        self.finish_arguments(args, &passed);
        if &*function.name == "Weak.upgrade" {
            return Value::lent(Root::Elsewhere, Claim::Borrows, span);
        }
        // A function that is given nothing of the kind makes it, as `json.parse` does.
        let is_made = sources.0.iter().all(|source| source.0 & in_result == 0) && !args.is_empty();
        let mut result = sources.of(in_result);
        result.owns |= is_made;
        result.add_loans(needs.loans);
        result
    }
}
