//! Ends inference for a group: fills in defaults, runs the checks that waited for final types, and
//! builds the typed trees.

use std::mem;
use std::rc::Rc;

use zyn_source::{Diagnostic, Span, limits};
use zyn_syntax::Symbol;
use zyn_types::tree::{Body, Expr, ExprId, ExprKind, Literal, TypeRef};
use zyn_types::{Definition, Function, FunctionId, Intrinsic, Ty};

use crate::body::{Deferred, Draft, Open, OpenKind};
use crate::checker::Checker;
use crate::declarations::{Owner, Source, State};
use crate::rounds::Stuck;
use crate::terms::{Class, Excuse, Term};

impl Checker<'_> {
    pub fn finish_group(&mut self, first_global: usize) {
        let mut drafts = mem::take(&mut self.round.drafts);
        for (id, draft) in &drafts {
            self.in_body_of(*id, |checker| checker.apply_defaults(draft));
        }
        for (id, draft) in &drafts {
            self.in_body_of(*id, |checker| draft.open.iter().for_each(|open| checker.check_decided(open)));
        }
        self.report_stuck();
        self.finish_globals(first_global);
        let mut results = Vec::with_capacity(drafts.len());
        for (id, draft) in &mut drafts {
            results.push(self.in_body_of(*id, |checker| checker.finish_body(*id, draft)));
        }
        self.diagnostics.append(&mut self.round.diagnostics);
        let has_errors = self.has_errors();
        for ((id, mut draft), (result, body)) in drafts.into_iter().zip(results) {
            if !has_errors && !self.is_library(self.functions[id.index()].home) {
                self.warn(&mut draft, &body);
            }
            // The middle asks for the library's bodies before it can know of their errors.
            let is_library = self.is_library(self.functions[id.index()].home);
            let function =
                self.assemble(id, result, if has_errors && is_library { invalid(body) } else { body });
            self.functions[id.index()].state = State::Done(Rc::new(function));
        }
    }

    pub fn in_body_of<R>(&mut self, id: FunctionId, work: impl FnOnce(&mut Self) -> R) -> R {
        let generics = self.signature(id).generics.clone();
        self.within(self.functions[id.index()].home, generics, |checker| {
            checker.context.in_body = true;
            work(checker)
        })
    }

    fn apply_defaults(&mut self, draft: &Draft) {
        for deferred in &draft.deferred {
            if let &Deferred::Bound { subject, interface, .. } = deferred
                && self.terms.ground(interface).is_none()
            {
                self.terms.default_numbers(subject, Excuse::Tainted);
                self.learn_from_bound(subject, interface);
            }
        }
        draft.open.iter().for_each(|open| self.default_errors(open.term));
    }

    /// A `Result` that nothing fails fails with `Error`.
    pub fn default_errors(&mut self, term: Term) {
        let error = self.known_type(self.known.error, &[]);
        if let Some((result, error)) = self.known.result.zip(self.terms.ground(error)) {
            self.terms.default_errors(term, result, error);
        }
    }

    fn is_undecided(&mut self, term: Term) -> bool {
        let variables = self.terms.variables(term);
        variables
            .into_iter()
            .any(|variable| self.terms.as_variable(variable) == Some((Class::Any, Excuse::None)))
    }

    fn check_decided(&mut self, open: &Open) {
        if !self.is_undecided(open.term) {
            return;
        }
        let (so_far, text) =
            (self.describe(open.term), self.quote(open.span).unwrap_or_else(|| "x".to_owned()));
        let name = text.trim_start_matches("mut ");
        let example = self.terms.example(open.term);
        let example = self.describe(example);
        let (title, hint) = match open.kind {
            OpenKind::Let => (
                format!("cannot infer the type of `{name}`"),
                format!("State it, as in `let {text}: {example} = ...`."),
            ),
            OpenKind::ClosureParam => (
                format!("cannot infer the type of `{name}`"),
                format!("State it, as in `|{text}: {example}| ...`."),
            ),
            OpenKind::Result => (
                format!("cannot infer the return type of `{name}`"),
                format!("State it, as in `-> {example}`."),
            ),
            OpenKind::TypeArgument { function, param } => (
                format!("cannot infer the type `{}` of `{}`", self.text(param), self.text(function)),
                format!(
                    "Write the type arguments, as in `{}<i64>(...)`, or annotate the variable.",
                    self.text(function)
                ),
            ),
        };
        let label =
            if so_far == "_" { "nothing decides it".to_owned() } else { format!("only `{so_far}` is known") };
        self.error_with_hint(title, open.span, label, hint);
        self.terms.taint(open.term);
    }

    fn report_stuck(&mut self) {
        let stuck = mem::take(&mut self.round.stuck);
        let blame = |&Stuck { span, term }: &Stuck| match term {
            Some(_) => Diagnostic::error("the type of this must be known here", span, "cannot infer it")
                .hint("Give the variable or call that it comes from a type."),
            None => {
                Diagnostic::error("this global is needed before it is set", span, "its type is not known yet")
                    .hint("Its `let` depends on this function. State the function's return type.")
            }
        };
        for place in &stuck {
            if let Some(term) = place.term.filter(|&term| self.is_undecided(term)) {
                self.terms.taint(term);
                self.round.diagnostics.push(blame(place));
            }
        }
        // Any other stuck place is a consequence of an error, if there is one.
        if !self.has_errors() && !self.round.diagnostics.iter().any(Diagnostic::is_error) {
            let passes = format!(
                "Later code decides it too late for the {} passes of inference. State a type nearby.",
                limits::INFERENCE_ROUNDS
            );
            let blame = |place: &Stuck| match place.term {
                Some(_) if self.round.is_over_limit => blame(place).hint(passes),
                _ => blame(place),
            };
            let error = stuck.first().map(blame);
            self.round.diagnostics.extend(error);
        }
    }

    fn finish_globals(&mut self, first: usize) {
        for index in first..self.globals.len() {
            let (name, term) = (self.globals[index].name, self.globals[index].term);
            let ty = term.map_or(Ty::UNIT, |term| self.terms.settle(term));
            if self.terms.pool.is_generic(ty) {
                self.leaked_parameter(name.symbol, name.span);
            }
            self.check_depth(name.span);
            self.globals[index].term = Some(ty.into());
        }
    }

    fn leaked_parameter(&mut self, name: Symbol, span: Span) {
        let title = format!("the type of `{}` would depend on a type parameter", self.text(name));
        let hint = "State its type.".to_owned();
        self.error_with_hint(title, span, "a generic function stores its own values in this", hint);
    }

    fn finish_body(&mut self, id: FunctionId, draft: &mut Draft) -> (Ty, Body) {
        let (name, span) = (self.functions[id.index()].name, self.functions[id.index()].span);
        let result = self.terms.settle(draft.result);
        if self.terms.pool.is_generic(result) && self.context.generics.names.is_empty() {
            self.leaked_parameter(name, span);
        }
        let mut body = Body {
            params: mem::take(&mut draft.params),
            value: draft.value.unwrap_or(ExprId(0)),
            exprs: mem::take(&mut draft.exprs),
            patterns: mem::take(&mut draft.patterns),
            locals: mem::take(&mut draft.locals),
            types: draft.types.iter().map(|&term| self.terms.settle(term)).collect(),
        };
        self.note_locals(draft, &body);
        self.check_depth(span);
        let mut blamed = None;
        for deferred in mem::take(&mut draft.deferred) {
            match deferred {
                // One call may break several bounds for one reason.
                Deferred::Bound { span, .. } if blamed == Some(span) => {}
                Deferred::Bound { subject, interface, span, need } => {
                    let (subject, interface) = (self.terms.settle(subject), self.terms.settle(interface));
                    if !self.check_need(subject, interface, span, need) {
                        blamed = Some(span);
                    }
                }
                Deferred::Integer { term, value, span } => {
                    if self.terms.settle(term) == Ty::BYTE {
                        self.error(
                            format!("{value} does not fit in `u8`"),
                            span,
                            "the range of `u8` is 0 to 255",
                        );
                    }
                }
                Deferred::Spec { term, options, has_precision, span } => {
                    let ty = self.terms.settle(term);
                    self.check_spec(ty, &options, has_precision, span);
                }
                Deferred::TypeName { literal, term } => {
                    let ty = self.terms.settle(term);
                    body.exprs[literal.index()].kind =
                        ExprKind::Literal(Literal::Str(self.describe(ty).into()));
                }
                Deferred::Coverage(coverage) => self.check_coverage(&body, &coverage, &mut draft.warnings),
            }
        }
        (result, body)
    }

    fn assemble(&mut self, id: FunctionId, result: Ty, body: Body) -> Function {
        let (signature, decl) = (self.signature(id), &self.functions[id.index()]);
        let (span, ast) = (decl.span, self.ast_of(decl.home));
        let (mut in_place, mut definition) = (false, None);
        if let Source::Written(written) = decl.source
            && self.is_library(decl.home)
        {
            in_place = self.attribute(&ast[written].modifiers, "in_place").is_some();
            definition = self.foreign_definition(&ast[written]);
        }
        let (mut step, mut declared) = (None, Vec::new());
        if let Source::Written(written) = self.functions[id.index()].source {
            step = ast[written].is_generator.then(|| self.step_type(result)).flatten();
            declared = self.declared_traits(&ast[written]);
        }
        let definition = definition.unwrap_or_else(|| Definition::Body(Rc::new(body)));
        Function {
            name: self.trace_name(id),
            span,
            params: signature.params.clone(),
            result,
            in_place,
            step,
            declared,
            definition,
        }
    }

    pub fn foreign_definition(&self, written: &zyn_syntax::ast::Function) -> Option<Definition> {
        let arguments =
            |name| self.attribute(&written.modifiers, name).map_or(&[][..], |found| &found.arguments);
        if let [(name, _)] = arguments("intrinsic") {
            return Intrinsic::named(name).map(Definition::Intrinsic);
        }
        let [(symbol, _)] = arguments("native") else { return None };
        let receiver = written.receiver.map(|_| Symbol::SELF_VALUE);
        let names = receiver.into_iter().chain(written.params.iter().map(|param| param.name.symbol));
        let is_owned =
            |name: Symbol| arguments("owned").iter().any(|(owned, _)| owned == self.names.text(name));
        let owned =
            names.enumerate().filter(|&(_, name)| is_owned(name)).map(|(position, _)| position).collect();
        let is_pure = self.attribute(&written.modifiers, "pure").is_some();
        Some(Definition::Native { symbol: symbol.clone(), owned, is_pure })
    }

    fn trace_name(&mut self, id: FunctionId) -> Rc<str> {
        let decl = &self.functions[id.index()];
        let name = self.text(decl.name);
        let owner = match (decl.source, decl.owner) {
            (Source::TopLevel, _) => return "<top level>".into(),
            (Source::FieldDefault(adt, ..), _) => Some(self.terms.pool.adt(adt).name.to_string()),
            (_, Owner::Free) => None,
            (_, Owner::Interface(owner, _)) => {
                Some(self.terms.pool.interface_names[owner.index()].to_string())
            }
            (_, Owner::Impl(owner)) => {
                let head = self.terms.head(self.impls[owner.index()].target.into());
                self.head_name(head)
            }
        };
        owner.map_or(name.clone(), |owner| format!("{owner}.{name}").into())
    }
}

/// Keeps the parameters of a body, and none of its code.
fn invalid(mut body: Body) -> Body {
    let span = body.exprs[body.value.index()].span;
    body.exprs = vec![Expr { kind: ExprKind::Invalid, ty: TypeRef::from_index(body.types.len()), span }];
    body.types.push(Ty::NEVER);
    body.value = ExprId(0);
    body
}
