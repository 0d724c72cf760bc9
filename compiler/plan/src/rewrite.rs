//! Rewrites one body: answers its questions, marks what is evaluated while compiling, and hands its
//! sequences to `pipelines`. The same walk makes the copy of a function that takes streams for arrays.

use std::rc::Rc;

use hashbrown::HashSet;
use zyn_source::{Diagnostic, Span, deeper};
use zyn_types::tree::{Callee, ExprId, ExprKind, Iteration, Literal, LocalId, Statement};
use zyn_types::{Definition, Function, FunctionId, Ty};

use crate::analysis::{Analysis, Code};
use crate::edit::{Edit, stream_type};
use crate::pipelines::{Demand, Flow};
use crate::promises::blame;
use crate::tree::{Variable, children, descendants, sole_variable};
use crate::{FIRST_COPY, Note, NoteKind, Plan, Planned};

/// How many parts of a call are searched for a function of the user's.
const MOST_SEARCHED: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CopyKey {
    pub function: FunctionId,
    /// The parameters that are streams.
    pub streams: Vec<usize>,
    /// The functions that it is passed are pure.
    pub has_pure_arguments: bool,
}

#[derive(Clone, Copy)]
pub struct Copy {
    pub id: FunctionId,
    pub gives_stream: bool,
    is_finished: bool,
    is_recursive: bool,
}

pub struct Rewriter<'a, 'p> {
    pub plan: &'a mut Plan<'p>,
    pub code: &'a Code,
    pub edit: Edit,
    /// The arrays that are streams in this copy.
    pub streams: HashSet<LocalId>,
    pub has_pure_arguments: bool,
    /// A copy says nothing that its original has not.
    is_copy: bool,
    /// Whether the results are meant to be streams, until one turns out not to be.
    gives_stream: bool,
    closures: usize,
    loops: usize,
    is_in_constant: bool,
}

impl Plan<'_> {
    pub(crate) fn rewrite(&mut self, code: &Code) {
        let mut rewriter = Rewriter::new(self, code, false);
        rewriter.visit(code.body.value);
        let edit = rewriter.edit;
        if !Rc::ptr_eq(&edit.body, &code.body) {
            self.record(code.id, code, Function::clone(&code.function), edit);
        }
    }

    fn record(&mut self, id: FunctionId, code: &Code, function: Function, edit: Edit) {
        let function = Rc::new(Function { definition: Definition::Body(edit.body), ..function });
        self.planned.insert(id, Planned { function, original: code.id, moved: edit.moved });
    }

    /// The function must be linear in those parameters.
    pub(crate) fn copy(&mut self, code: &Code, key: CopyKey) -> Copy {
        if let Some(known) = self.copies.get_mut(&key) {
            known.is_recursive |= !known.is_finished;
            return *known;
        }
        let id = FunctionId::from_index(FIRST_COPY + self.copies.len());
        let mut copy = Copy { id, gives_stream: false, is_finished: false, is_recursive: false };
        self.copies.insert(key.clone(), copy);
        let mut wants_stream = self.analysis.is_array(code.function.result);
        loop {
            let mut function = Function::clone(&code.function);
            let mut rewriter = Rewriter::new(self, code, true);
            (rewriter.has_pure_arguments, rewriter.gives_stream) = (key.has_pure_arguments, wants_stream);
            for &position in &key.streams {
                let (param, local) = (&mut function.params[position], code.body.params[position]);
                param.ty = stream_type(rewriter.plan.analysis.program, param.ty);
                rewriter.edit.retype_local(local, None, param.ty);
                rewriter.streams.insert(local);
            }
            deeper(|| rewriter.result(code.body.value));
            let (edit, gives_stream) = (rewriter.edit, rewriter.gives_stream);
            if wants_stream && (!gives_stream || self.copies[&key].is_recursive) {
                wants_stream = false;
                continue;
            }
            if gives_stream {
                function.result = stream_type(self.analysis.program, function.result);
            }
            self.record(id, code, function, edit);
            (copy.gives_stream, copy.is_finished) = (gives_stream, true);
            self.copies.insert(key, copy);
            return copy;
        }
    }
}

impl<'a, 'p> Rewriter<'a, 'p> {
    fn new(plan: &'a mut Plan<'p>, code: &'a Code, is_copy: bool) -> Self {
        Rewriter {
            plan,
            code,
            edit: Edit::new(code.body.clone()),
            streams: HashSet::new(),
            has_pure_arguments: false,
            is_copy,
            gives_stream: false,
            closures: 0,
            loops: 0,
            is_in_constant: false,
        }
    }

    pub fn analysis(&mut self) -> &mut Analysis<'p> {
        &mut self.plan.analysis
    }

    pub fn note(&mut self, span: Span, kind: NoteKind) {
        if !self.is_copy && !self.is_in_constant {
            self.plan.notes.push(Note { function: self.code.id, span, kind });
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.plan.diagnostics.extend((!self.is_copy).then_some(diagnostic));
    }

    pub fn apply(&mut self, id: ExprId, method: &str) {
        self.edit.apply(self.plan.analysis.program, id, method);
    }

    pub fn make_stream_typed(&mut self, id: ExprId) {
        let ty = stream_type(self.plan.analysis.program, self.code.ty(id));
        self.edit.retype(id, ty);
    }

    /// Leaves the expression with the type that it was checked to have.
    pub fn visit(&mut self, id: ExprId) {
        if self.flow(id, Demand::Array) != Flow::Plain {
            self.apply(id, "collect");
        }
    }

    /// An expression whose value the function returns.
    fn result(&mut self, id: ExprId) {
        let code = self.code;
        if !self.gives_stream || code.ty(id) == Ty::NEVER {
            return self.visit(id);
        }
        match *code.kind(id) {
            ExprKind::Block { ref statements, value: Some(value) } => {
                statements.iter().for_each(|statement| self.statement(statement));
                deeper(|| self.result(value));
            }
            ExprKind::If { condition, then, otherwise: Some(otherwise) } => {
                self.visit(condition);
                deeper(|| [then, otherwise].into_iter().for_each(|branch| self.result(branch)));
            }
            ExprKind::Match(subject, ref arms) => {
                arms.iter().filter_map(|arm| arm.guard).chain([subject]).for_each(|part| self.visit(part));
                deeper(|| arms.iter().for_each(|arm| self.result(arm.body)));
            }
            _ => return self.gives_stream &= self.flow(id, Demand::Later) == Flow::Streamed,
        }
        self.make_stream_typed(id);
    }

    fn statement(&mut self, statement: &Statement) {
        let (pattern, value, otherwise) = match *statement {
            Statement::Expr(expr) => return self.visit(expr),
            Statement::Let { pattern, value, otherwise } => (pattern, value, otherwise),
        };
        match sole_variable(&self.code.body, pattern) {
            Some(Variable::Local(local))
                if !self.streams.is_empty() && !self.code.body.locals[local.index()].is_mut =>
            {
                if self.flow(value, Demand::Later) == Flow::Streamed {
                    self.edit.retype_local(local, Some(pattern), self.edit.ty(value));
                    self.streams.insert(local);
                }
            }
            _ => self.visit(value),
        }
        otherwise.into_iter().for_each(|otherwise| self.visit(otherwise));
    }

    /// Rewrites an expression. One that was an array may become a stream, as far as `demand` allows.
    pub fn flow(&mut self, id: ExprId, demand: Demand) -> Flow {
        let code = self.code;
        deeper(|| {
            match *code.kind(id) {
                ExprKind::Local(local) if self.streams.contains(&local) => {
                    self.make_stream_typed(id);
                    return Flow::Streamed;
                }
                ExprKind::Call(..) if self.is_worth_folding(id) => {
                    let was_in_constant = std::mem::replace(&mut self.is_in_constant, true);
                    self.visit(id);
                    self.is_in_constant = was_in_constant;
                    self.edit.wrap(id, code.ty(id), |value| ExprKind::Comptime { value, is_required: false });
                }
                ExprKind::Call(Callee::Function(callee, _), ref args) => {
                    return self.call(id, callee, args, demand);
                }
                ExprKind::Gather(stream) => {
                    self.visit(stream);
                    self.note(code.span(id), NoteKind::Collected("an array is expected here".into()));
                    self.edit.hoist(id, stream);
                    self.apply(id, "collect");
                }
                ExprKind::Ask(question) => {
                    let answer = self.analysis().answer(code, question);
                    *self.edit.kind(id) = ExprKind::Literal(Literal::Str(answer.into()));
                }
                ExprKind::Comptime { value, .. } => self.required_constant(id, value),
                ExprKind::Block { ref statements, value } => {
                    statements.iter().for_each(|statement| self.statement(statement));
                    value.into_iter().for_each(|value| self.visit(value));
                }
                ExprKind::Return(Some(value)) if self.closures == 0 => self.result(value),
                ExprKind::Closure { body, .. } => {
                    self.closures += 1;
                    self.visit(body);
                    self.closures -= 1;
                }
                ExprKind::For { source: Iteration::Array(source), body, .. } => {
                    if self.flow(source, Demand::Partial) != Flow::Plain {
                        self.apply(source, "cursor");
                        if let ExprKind::For { source: iteration, .. } = self.edit.kind(id) {
                            *iteration = Iteration::Cursor(source);
                        }
                    }
                    self.in_loop(&[body]);
                }
                ref kind @ ExprKind::For { ref source, body, .. } => {
                    children(kind).into_iter().filter(|&part| part != body).for_each(|part| self.visit(part));
                    if let &Iteration::Cursor(cursor) = source
                        && self.analysis().operation(code.kind(cursor)).is_some()
                    {
                        self.note(code.span(id), NoteKind::Consumed);
                    }
                    self.in_loop(&[body]);
                }
                ref kind @ ExprKind::Loop { .. } => self.in_loop(&children(kind)),
                ref kind => children(kind).into_iter().for_each(|child| self.visit(child)),
            }
            Flow::Plain
        })
    }

    fn in_loop(&mut self, parts: &[ExprId]) {
        self.loops += 1;
        parts.iter().for_each(|&part| self.visit(part));
        self.loops -= 1;
    }

    pub fn check_transform(&mut self, function: ExprId, call: Span) {
        if !self.is_copy {
            self.plan.check_transform(self.code, function, call);
        }
    }

    fn required_constant(&mut self, id: ExprId, value: ExprId) {
        let code = self.code;
        let (span, ty) = (code.span(id), code.ty(id));
        let keyword = Span { end: span.start + "comptime".len() as u32, ..span };
        // The `N` of `[T; N]` has no keyword.
        if code.span(value) == span {
            if let Err(cause) = self.analysis().inputs(code, value) {
                let hint = "A fixed length may use only literals, pure calls and `let`s that are themselves known while compiling.";
                self.report(blame("this length must be known while compiling".to_owned(), &cause).hint(hint));
            }
        } else if let Err(cause) = self.analysis().inputs(code, value) {
            let hint = "`comptime` code must be pure, and may read only literals and `let`s that are themselves known while compiling.";
            self.report(
                blame("this cannot be evaluated while compiling".to_owned(), &cause)
                    .label(keyword, "this asks for it")
                    .hint(hint),
            );
        } else if self.analysis().reach(ty).stream
            || self
                .analysis()
                .parts(ty)
                .is_some_and(|parts| parts.iter().any(|&part| self.analysis().is_reference(part)))
        {
            let label =
                format!("this is `{}`, which can change", self.analysis().program.types().name(ty, &[]));
            let hint = "A constant holds only values. `.collect()` a stream, and copy what you need out of a `@reference`.";
            self.report(
                Diagnostic::error("the value of this `comptime` cannot be a constant", span, label)
                    .hint(hint),
            );
        }
        let was_in_constant = std::mem::replace(&mut self.is_in_constant, true);
        self.visit(value);
        self.is_in_constant = was_in_constant;
    }

    /// A library call alone is worth it only where it may run often and gives no collection, which would be
    /// as much work to copy as to make.
    fn is_worth_folding(&mut self, id: ExprId) -> bool {
        let (code, ty) = (self.code, self.code.ty(id));
        if !self.plan.optimize || self.is_in_constant || matches!(ty, Ty::UNIT | Ty::NEVER) {
            return false;
        }
        let reach = self.analysis().reach(ty);
        let runs_once = self.plan.analysis.top_level.contains(&code.id) && self.loops + self.closures == 0;
        let is_constant = matches!(code.kind(id), ExprKind::Call(_, args) if args.is_empty());
        let is_users = |part| matches!(*code.kind(part), ExprKind::Call(Callee::Function(callee, _), _) if !self.plan.analysis.program.is_library_function(callee));
        let needs_user = runs_once || reach.collection || is_constant;
        if reach.code
            || needs_user && !descendants(&code.body, id).take(MOST_SEARCHED).any(is_users)
            || !self.analysis().is_comptime(code, id)
        {
            return false;
        }
        let is_in_closure = self.closures > 0;
        let finds_globals = self.analysis().finds_globals_set(code, id, is_in_closure);
        if !finds_globals {
            self.note(code.span(id), NoteKind::NotFolded("it may run before a global that it reads is set"));
        }
        finds_globals
    }
}
