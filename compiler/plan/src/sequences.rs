//! The traits `linear` and `transform`: follows a sequence parameter, and what is derived from it.

use hashbrown::{HashMap, HashSet};
use zyn_source::{Span, deeper};
use zyn_types::tree::{Callee, ExprId, ExprKind, Iteration, LocalId, PatternId, PatternKind, Statement};
use zyn_types::{FunctionId, Ty};

use crate::analysis::{Analysis, Cause, Code};
use crate::operations::{Operation, Role, resizes, sequence_method};
use crate::repeats::{self, Certainty, How};
use crate::tree::{Variable, children, sole_variable};

/// What a function does with one parameter.
#[derive(Clone, Default)]
pub struct Use {
    pub is_read: bool,
    pub not_linear: Option<Cause>,
    /// Changes the length of the parameter, or of what is derived from it.
    pub resizes: Option<Cause>,
    /// Some result is a sequence derived from it.
    pub is_returned: bool,
    /// Some result is a sequence that is not.
    pub returns_other: Option<Cause>,
}

#[derive(Default)]
pub struct Memory {
    uses: HashMap<(FunctionId, usize), Use>,
    /// The keys of `uses` whose answer may rest on an assumption about a caller.
    log: Vec<(FunctionId, usize)>,
    /// Being worked out, each with whether recursion has assumed the best of it.
    open: HashMap<(FunctionId, usize), bool>,
}

struct Tracer<'a, 'p> {
    analysis: &'a mut Analysis<'p>,
    code: &'a Code,
    derived: HashSet<LocalId>,
    /// The mentions of derived variables, but for those that only step a stream by hand.
    passes: HashSet<ExprId>,
    closures: usize,
    found: Use,
}

impl Analysis<'_> {
    pub fn use_of_parameter(&mut self, id: FunctionId, position: usize) -> Use {
        let key = (id, position);
        if let Some(known) = self.sequences.uses.get(&key) {
            return known.clone();
        }
        if let Some(is_assumed) = self.sequences.open.get_mut(&key) {
            *is_assumed = true;
            return Use { is_returned: true, ..Use::default() };
        }
        let Some(code) = self.code(id).filter(|_| !self.program.is_library_function(id)) else {
            return self.use_by_library(id);
        };
        let height = self.sequences.log.len();
        self.sequences.open.insert(key, false);
        let mut found = deeper(|| self.trace(&code, code.body.params[position], code.body.value));
        if code.function.params[position].is_mut && self.is_array(code.function.params[position].ty) {
            found
                .not_linear
                .get_or_insert_with(|| Cause::new(code.function.span, "takes the array as `mut`"));
        }
        let is_as_assumed =
            found.not_linear.is_none() && found.resizes.is_none() && found.returns_other.is_none();
        let Memory { uses, log, open } = &mut self.sequences;
        if open.remove(&key) == Some(true) && !is_as_assumed {
            let is_final = |known: &Use| {
                known.not_linear.is_some() && (known.resizes.is_some() || found.resizes.is_none())
            };
            log.drain(height..)
                .for_each(|key| _ = uses.get(&key).is_some_and(is_final) || uses.remove(&key).is_some());
        }
        log.push(key);
        uses.insert(key, found.clone());
        found
    }

    fn use_by_library(&mut self, id: FunctionId) -> Use {
        let function = self.program.function(id);
        let name = sequence_method(&function.name).unwrap_or(&function.name);
        let operation = sequence_method(&function.name).and_then(Operation::named);
        let cause = |what: String| Some(Cause::new(function.span, what));
        let not_linear = match (operation, name) {
            (Some(operation), _) if operation.role != Role::Gathering => None,
            (_, "next" | "peek" | "store" | "store_with" | "print_table") => None,
            (_, "slice" | "slice_from" | "slice_through") => {
                cause("takes a slice, which needs all elements at once".into())
            }
            _ if function.params.iter().any(|param| param.is_mut) => {
                cause(format!("changes an array with `{name}`"))
            }
            _ => cause(format!("calls `{name}`, which needs all elements at once")),
        };
        let is_resized = operation.map_or(resizes(name), |operation| !operation.keeps_length);
        let what = if name.starts_with("slice") {
            "takes a slice".to_owned()
        } else {
            format!("calls `{name}`, which changes the length")
        };
        let is_returned = self.is_sequence(function.result) && (operation.is_some() || is_resized);
        Use {
            is_read: true,
            not_linear,
            resizes: cause(what).filter(|_| is_resized),
            is_returned,
            returns_other: None,
        }
    }

    /// Follows one local through the body of a function or a closure.
    pub fn trace(&mut self, code: &Code, root: LocalId, body: ExprId) -> Use {
        let (derived, passes) = (HashSet::from([root]), HashSet::new());
        let mut tracer = Tracer { analysis: self, code, derived, passes, closures: 0, found: Use::default() };
        tracer.result(body);
        let Tracer { passes, mut found, .. } = tracer;
        found.is_read = !passes.is_empty();
        if let Some(repeat) =
            repeats::find(code, body, Certainty::Possible, &|id| passes.contains(&id)).first()
        {
            let name = self.variable(code, repeat.variable).0;
            let what = match repeat.how {
                How::After(_) => format!("makes a second pass over `{name}`"),
                How::InLoop => format!("uses `{name}` inside a loop"),
                How::InClosure => format!("uses `{name}` inside a closure"),
            };
            found.not_linear.get_or_insert_with(|| Cause::new(repeat.span, what));
        }
        found
    }

    /// Why the sequence parameters of some code are not all read once, and why they do not keep their length.
    pub fn verdicts(uses: &[Use]) -> (Option<Cause>, Option<Cause>) {
        let not_linear = uses.iter().find_map(|found| found.not_linear.clone());
        let returns_other =
            uses.iter().map(|found| found.returns_other.clone()).reduce(Option::and).flatten();
        (not_linear, uses.iter().find_map(|found| found.resizes.clone()).or(returns_other))
    }

    pub fn uses_of_function(&mut self, id: FunctionId) -> Vec<Use> {
        let function = self.program.function(id);
        let positions: Vec<usize> =
            (0..function.params.len()).filter(|&at| self.is_sequence(function.params[at].ty)).collect();
        positions.into_iter().map(|position| self.use_of_parameter(id, position)).collect()
    }

    pub fn uses_of_closure(&mut self, code: &Code, params: &[PatternId], body: ExprId) -> Vec<Use> {
        let mut uses = Vec::new();
        for &param in params {
            if let Some(Variable::Local(local)) = sole_variable(&code.body, param)
                && self.is_sequence(code.local_ty(local))
            {
                uses.push(self.trace(code, local, body));
            }
        }
        uses
    }
}

impl Tracer<'_, '_> {
    fn fault(&mut self, span: Span, what: &str) {
        self.found.not_linear.get_or_insert_with(|| Cause::new(span, what));
    }

    /// An expression whose value is returned.
    fn result(&mut self, id: ExprId) {
        let (code, ty) = (self.code, self.code.ty(id));
        match *code.kind(id) {
            ExprKind::Block { ref statements, value: Some(value) } => {
                statements.iter().for_each(|statement| self.statement(statement));
                deeper(|| self.result(value));
            }
            ExprKind::If { condition, then, otherwise: Some(otherwise) } => {
                self.other(condition, "tests it");
                deeper(|| [then, otherwise].into_iter().for_each(|branch| self.result(branch)));
            }
            _ if self.value(id) => self.found.is_returned = true,
            _ if self.analysis.is_sequence(ty) => {
                let what = "returns a sequence that is not derived from its parameter";
                self.found.returns_other.get_or_insert_with(|| Cause::new(code.span(id), what));
            }
            _ => {}
        }
    }

    fn other(&mut self, id: ExprId, what: &str) {
        if self.value(id) {
            self.fault(self.code.span(id), what);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Expr(expr) => _ = self.value(expr),
            Statement::Let { pattern, value, otherwise } => {
                if self.value(value) {
                    self.bind(pattern, value);
                }
                otherwise.into_iter().for_each(|otherwise| _ = self.value(otherwise));
            }
        }
    }

    fn bind(&mut self, pattern: PatternId, value: ExprId) {
        match self.code.body.patterns[pattern.index()].kind {
            PatternKind::Wildcard => {}
            PatternKind::Local(local) => {
                self.derived.insert(local);
                if self.code.body.locals[local.index()].is_mut && self.analysis.is_array(self.code.ty(value))
                {
                    self.fault(self.code.span(value), "keeps the array in a `let mut`");
                }
            }
            _ => self.fault(self.code.span(value), "takes the array apart with a pattern"),
        }
    }

    /// Whether the value is a sequence that is derived from the root.
    fn value(&mut self, id: ExprId) -> bool {
        let (code, span) = (self.code, self.code.span(id));
        deeper(|| {
            match *code.kind(id) {
                ExprKind::Local(local) => return self.derived.contains(&local) && self.passes.insert(id),
                ExprKind::Call(ref callee, ref args) => return self.call(id, callee, args),
                ExprKind::Gather(stream) => {
                    let is_derived = self.value(stream);
                    if is_derived {
                        self.fault(span, "collects the stream into an array");
                    }
                    return is_derived;
                }
                ExprKind::Block { ref statements, value } => {
                    statements.iter().for_each(|statement| self.statement(statement));
                    return value.is_some_and(|value| self.value(value));
                }
                ExprKind::If { condition, then, otherwise } => {
                    self.value(condition);
                    return self.value(then) | otherwise.is_some_and(|otherwise| self.value(otherwise));
                }
                ExprKind::Match(subject, ref arms) => {
                    self.other(subject, "takes the array apart with a pattern");
                    arms.iter().filter_map(|arm| arm.guard).for_each(|guard| _ = self.value(guard));
                    return arms.iter().fold(false, |any, arm| self.value(arm.body) | any);
                }
                ExprKind::For {
                    source: Iteration::Array(source) | Iteration::Cursor(source), body, ..
                } => {
                    [source, body].into_iter().for_each(|part| _ = self.value(part));
                }
                ExprKind::Return(Some(value)) if self.closures == 0 => self.result(value),
                ExprKind::Closure { body, .. } => {
                    self.closures += 1;
                    self.value(body);
                    self.closures -= 1;
                }
                ExprKind::Assign { place, value, .. } => {
                    let is_replaced = self.value(place);
                    match (is_replaced, self.value(value)) {
                        (true, false) => {
                            _ = self
                                .found
                                .resizes
                                .get_or_insert_with(|| Cause::new(span, "replaces the sequence"))
                        }
                        (false, true) => self.fault(span, "stores the sequence"),
                        _ => {}
                    }
                }
                ref kind => {
                    let what = match kind {
                        ExprKind::Index(..) => "indexes the array",
                        ExprKind::For { .. } => "changes the array",
                        ExprKind::Format(_) => "shows the whole sequence",
                        ExprKind::Binary(..) => "compares the whole array",
                        _ => "stores the sequence",
                    };
                    children(kind).into_iter().for_each(|child| self.other(child, what));
                }
            }
            false
        })
    }

    fn call(&mut self, id: ExprId, callee: &Callee, args: &[ExprId]) -> bool {
        let (code, span) = (self.code, self.code.span(id));
        let &Callee::Function(function, _) = callee else {
            let parts = children(code.kind(id));
            parts
                .into_iter()
                .for_each(|part| self.other(part, "passes the sequence to a function of unknown origin"));
            return false;
        };
        let is_library = self.analysis.program.is_library_function(function);
        let mut positions = Vec::new();
        for (position, &arg) in args.iter().enumerate() {
            // A user's function decides for itself whether a stream is collected for it.
            let arg = match *code.kind(arg) {
                ExprKind::Gather(stream) if !is_library => stream,
                _ => arg,
            };
            positions.extend(self.value(arg).then_some(position));
        }
        let (mut is_derived, operation) =
            (false, positions.first().and_then(|_| self.analysis.operation(code.kind(id))));
        for &position in &positions {
            let mut found = self.analysis.use_of_parameter(function, position);
            let declared = self.analysis.program.function(function);
            let is_other_operand =
                operation.is_some_and(|operation| matches!(operation.name, "zip" | "chain"));
            if is_library && position > 0 && !is_other_operand {
                let what = format!("passes the sequence to `{}`, which keeps it", declared.name);
                found = Use { not_linear: Some(Cause::new(span, what)), ..Use::default() };
            } else if operation.is_some_and(|operation| operation.name == "zip") && positions.len() == 2 {
                found.resizes = None;
            } else if declared.params[position].is_mut
                && self.analysis.is_stream(declared.params[position].ty)
            {
                self.passes.remove(&args[position]);
            }
            let gives_sequence = code.ty(id) != Ty::NEVER && self.analysis.is_sequence(code.ty(id));
            is_derived |= gives_sequence && found.is_returned;
            let resizes = found.resizes.or(found.returns_other.filter(|_| found.is_returned));
            for (own, theirs) in
                [(&mut self.found.not_linear, found.not_linear), (&mut self.found.resizes, resizes)]
            {
                *own = own.take().or_else(|| theirs.map(|cause| self.analysis.through_call(&cause, span)));
            }
        }
        is_derived
    }
}
