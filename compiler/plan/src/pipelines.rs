//! Runs array operations on streams: where a stream was passed for an array, and to save the arrays between
//! the stages of a pipeline.

use std::rc::Rc;

use zyn_source::{Diagnostic, Span};
use zyn_types::tree::{Callee, ExprId, ExprKind, Literal, TypeRef};
use zyn_types::{FunctionId, Instance, TyKind};

use crate::analysis::{Analysis, Cause, Code};
use crate::operations::{Operation, Role};
use crate::rewrite::{CopyKey, Rewriter};
use crate::{NoteKind, Plan};

/// What happens to a sequence next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// It is needed as an array.
    Array,
    /// All of it is read at once, and nothing else that could be seen happens meanwhile.
    Whole,
    /// It is read at once, but perhaps only in part, or between effects.
    Partial,
    /// It is kept, returned or passed on.
    Later,
}

/// What an expression gives, after rewriting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    /// What it was checked to.
    Plain,
    /// A stream over an array, whose stages must seem to run in full.
    Fused,
    /// A stream from a parameter.
    Streamed,
}

/// Of an operation itself, with its arguments but for the sequences.
struct Conduct {
    /// Why it is not pure.
    fault: Option<String>,
    may_panic: bool,
}

impl Analysis<'_> {
    fn passes_pure_functions(&mut self, code: &Code, args: &[ExprId], has_pure_arguments: bool) -> bool {
        args.iter().all(|&arg| {
            !self.is_function(code.ty(arg)) || self.fault_of_argument(code, arg, has_pure_arguments).is_none()
        })
    }

    fn fault_of_argument(&mut self, code: &Code, arg: ExprId, has_pure_arguments: bool) -> Option<String> {
        let purity = self.purity(code, arg);
        let is_literal = matches!(code.kind(arg), ExprKind::Closure { .. });
        match &purity.effects.impure {
            Some(cause) => Some(format!("an argument {}", cause.what)),
            None if !purity.holds(has_pure_arguments) => {
                Some("whether its function is pure depends on the caller".into())
            }
            None if purity.effects.makes_state && !is_literal && self.is_function(code.ty(arg)) => {
                Some("its function keeps state".into())
            }
            None => None,
        }
    }
}

impl Plan<'_> {
    pub(crate) fn find_lazy_arguments(&mut self, code: &Code, id: ExprId, found: &mut Vec<(Span, usize)>) {
        let (Some(callee), ExprKind::Call(_, args)) =
            (self.analysis.user_callee(code.kind(id)), code.kind(id))
        else {
            return;
        };
        if !self.analysis.is_array(callee.function.result) {
            return;
        }
        for (position, param) in callee.function.params.iter().enumerate() {
            if self.analysis.is_array(param.ty)
                && self.analysis.use_of_parameter(callee.id, position).not_linear.is_none()
            {
                let has_pure_arguments = self.analysis.passes_pure_functions(code, args, false);
                let copy = self.copy(
                    &callee,
                    CopyKey { function: callee.id, streams: vec![position], has_pure_arguments },
                );
                found.extend(copy.gives_stream.then_some((code.span(id), position)));
            }
        }
    }
}

impl Rewriter<'_, '_> {
    pub fn call(&mut self, id: ExprId, callee: FunctionId, args: &[ExprId], demand: Demand) -> Flow {
        let (code, span) = (self.code, self.code.span(id));
        if let Some(callee) = self.analysis().user_callee(code.kind(id)) {
            return self.call_user(id, &callee, args, demand);
        }
        if self.fuse_map_view(id, args, demand) {
            return Flow::Fused;
        }
        let takes_sequence =
            args.first().is_some_and(|&receiver| self.analysis().is_sequence(code.ty(receiver)));
        if takes_sequence && let Some(operation) = self.analysis().operation(code.kind(id)) {
            if operation.name == "transform_by" {
                self.check_transform(args[2], span);
            }
            match (self.analysis().is_array(code.ty(args[0])), operation.role) {
                (true, Role::Stage | Role::Reduction) => {
                    return self.array_operation(id, callee, operation, args, demand);
                }
                (false, Role::Reduction) if operation.name != "cursor" => self.note(span, NoteKind::Consumed),
                (false, Role::Gathering) => self.note(
                    span,
                    NoteKind::Collected(format!("`{}` needs all elements at once", operation.name)),
                ),
                _ => {}
            }
        }
        args.iter().for_each(|&arg| self.visit(arg));
        Flow::Plain
    }

    /// Fusion changes when values are released, so no program that can see that gets it.
    fn may_fuse(&mut self, demand: Demand) -> bool {
        self.plan.optimize
            && matches!(demand, Demand::Whole | Demand::Partial)
            && !self.analysis().program.has_destructors()
            && !self.analysis().program.has_weak()
    }

    /// Reads a map where it lies, in place of an array of its keys, values or pairs.
    fn fuse_map_view(&mut self, id: ExprId, args: &[ExprId], demand: Demand) -> bool {
        let kind = self.code.kind(id);
        let Some((name, as_stream)) = self.analysis().map_view(kind) else { return false };
        // A stream of keys holds the values too, so a loop that changed them would copy each one.
        if !self.may_fuse(demand) || name == "keys" && demand != Demand::Whole {
            return false;
        }
        self.visit(args[0]);
        self.replace_method(id, args[0], as_stream, &[]);
        self.make_stream_typed(id);
        self.note(self.code.span(id), NoteKind::Fused(name));
        true
    }

    /// Leaves a `Gather` as the stream that it is, and says so.
    fn unwrap_gather(&mut self, arg: ExprId) -> bool {
        let &ExprKind::Gather(stream) = self.code.kind(arg) else { return false };
        self.visit(stream);
        self.edit.hoist(arg, stream);
        true
    }

    fn call_user(&mut self, id: ExprId, callee: &Code, args: &[ExprId], demand: Demand) -> Flow {
        let code = self.code;
        let (mut streams, mut flow) = (Vec::new(), Flow::Plain);
        for (position, (&arg, param)) in args.iter().zip(&callee.function.params).enumerate() {
            let is_gathered = self.unwrap_gather(arg);
            let is_streamed = !is_gathered && self.flow(arg, Demand::Later) == Flow::Streamed;
            if !is_gathered && !is_streamed {
                continue;
            }
            let takes_array = self.analysis().is_array(param.ty);
            match takes_array.then(|| self.analysis().use_of_parameter(callee.id, position).not_linear) {
                Some(None) => {
                    streams.push(position);
                    flow = flow.max(if is_streamed { Flow::Streamed } else { Flow::Plain });
                    continue;
                }
                Some(Some(cause)) if is_gathered => {
                    self.collect_for(callee, arg, &cause);
                }
                _ => {}
            }
            self.apply(arg, "collect");
        }
        let is_checked_as_stream =
            self.analysis().is_array(callee.function.result) && self.analysis().is_stream(code.ty(id));
        let mut gives_stream = false;
        if !streams.is_empty() {
            let has_pure_arguments =
                self.plan.analysis.passes_pure_functions(code, args, self.has_pure_arguments);
            let copy = self.plan.copy(callee, CopyKey { function: callee.id, streams, has_pure_arguments });
            if let ExprKind::Call(Callee::Function(function, _), _) = self.edit.kind(id) {
                *function = copy.id;
            }
            self.note(code.span(id), NoteKind::InPieces(callee.function.name.clone(), copy.gives_stream));
            gives_stream = copy.gives_stream;
        }
        match (gives_stream, is_checked_as_stream) {
            (true, false) => {
                self.make_stream_typed(id);
                if flow == Flow::Streamed && demand != Demand::Array {
                    return flow;
                }
                self.apply(id, "collect");
            }
            (false, true) => {
                let element: Vec<_> = self.analysis().kind(code.ty(id)).children().collect();
                let array = self.analysis().program.types().intern(TyKind::Array(element[0]));
                self.edit.retype(id, array);
                self.apply(id, "stream");
            }
            _ => {}
        }
        Flow::Plain
    }

    fn collect_for(&mut self, callee: &Code, arg: ExprId, cause: &Cause) {
        let (code, name) = (self.code, &callee.function.name);
        let (span, label) = (code.span(arg), format!("`{name}` is not linear in it"));
        // That is how the checker writes `start..`.
        let is_endless = matches!(*code.kind(arg), ExprKind::Gather(range) if matches!(code.kind(range), ExprKind::Call(_, bounds)
            if matches!(bounds[..], [_, end] if matches!(code.kind(end), ExprKind::Literal(Literal::Int(i64::MAX))))));
        let diagnostic = if is_endless {
            Diagnostic::error("this range has no end", span, label)
                .hint("Give it an end, or `.take(n)` of it.")
        } else {
            let title = format!("this stream is collected, because `{name}` {}", cause.what);
            Diagnostic::warning(title, span, label)
                .hint("All of it is held in memory. If that is fine, write `.collect()`.")
        };
        self.report(diagnostic.label(cause.span, "this needs an array"));
        self.note(span, NoteKind::Collected(format!("`{name}` {}", cause.what)));
    }

    fn conduct(&mut self, id: ExprId, callee: FunctionId, others: &[ExprId]) -> Conduct {
        let code = self.code;
        let ExprKind::Call(Callee::Function(_, types), _) = code.kind(id) else {
            return Conduct { fault: None, may_panic: true };
        };
        let arguments: Rc<[_]> = types.iter().map(|ty| code.body.types[ty.index()]).collect();
        let own = self.analysis().summary(&Instance { function: callee, arguments });
        let is_quiet = own.impure.is_none() && own.touches_field.is_none() && !own.is_generic;
        let mut conduct = Conduct {
            fault: (!is_quiet).then(|| "it may run methods that are not pure".into()),
            may_panic: false,
        };
        for &arg in others {
            conduct.fault = conduct
                .fault
                .or_else(|| self.plan.analysis.fault_of_argument(code, arg, self.has_pure_arguments));
            conduct.may_panic |= self.analysis().is_function(code.ty(arg))
                && self.analysis().purity(code, arg).effects.may_panic;
        }
        conduct
    }

    /// Whether an array may come from a stream, or from a stage that could be fused.
    fn may_be_lazy(&mut self, array: ExprId) -> bool {
        let kind = self.code.kind(array);
        !self.streams.is_empty() && matches!(kind, ExprKind::Local(_) | ExprKind::Call(..))
            || matches!(kind, ExprKind::Gather(_))
            || self.plan.optimize
                && (self.analysis().operation(kind).is_some_and(|operation| operation.role == Role::Stage)
                    || self.analysis().map_view(kind).is_some())
    }

    fn array_operation(
        &mut self,
        id: ExprId,
        callee: FunctionId,
        operation: Operation,
        args: &[ExprId],
        demand: Demand,
    ) -> Flow {
        let (code, is_stage) = (self.code, operation.role == Role::Stage);
        let (sequences, others) =
            args.split_at(if matches!(operation.name, "zip" | "chain") { 2 } else { 1 });
        let wants_fusion =
            is_stage && !matches!(operation.name, "stream" | "flat_map" | "flatten") && self.may_fuse(demand);
        if !wants_fusion && !sequences.iter().any(|&sequence| self.may_be_lazy(sequence)) {
            args.iter().for_each(|&arg| self.visit(arg));
            return Flow::Plain;
        }
        let conduct = self.conduct(id, callee, others);
        let is_whole = !operation.stops_early
            && conduct.fault.is_none()
            && (!is_stage || matches!(demand, Demand::Whole | Demand::Array));
        let upstream = match operation.name {
            "stream" => Demand::Later,
            _ if is_whole => Demand::Whole,
            _ => Demand::Partial,
        };
        let (mut flow, mut arrays, mut is_gathered) = (Flow::Plain, Vec::new(), false);
        for &sequence in sequences {
            if self.unwrap_gather(sequence) {
                is_gathered = true;
                continue;
            }
            let given = self.flow(sequence, upstream);
            arrays.extend((given == Flow::Plain).then_some(sequence));
            flow = flow.max(given);
        }
        others.iter().for_each(|&arg| self.visit(arg));

        // `unique` may call a written `hash`, which may panic.
        let may_panic = conduct.may_panic || operation.name == "unique";
        let obstacle = conduct.fault.clone().or_else(|| {
            (may_panic && demand == Demand::Partial).then(|| "that could skip or delay a panic".into())
        });
        let can_fuse = wants_fusion && obstacle.is_none();
        if wants_fusion {
            self.note(
                code.span(id),
                obstacle
                    .map_or(NoteKind::Fused(operation.name), |why| NoteKind::NotFused(operation.name, why)),
            );
        }
        if flow == Flow::Plain && !is_gathered && !can_fuse {
            return Flow::Plain;
        }
        arrays.into_iter().for_each(|array| self.apply(array, "stream"));
        if operation.name == "stream" {
            self.edit.hoist(id, args[0]);
            return Flow::Plain;
        }
        self.retarget(id, operation, args[0]);
        if !is_stage {
            return Flow::Plain;
        }
        self.make_stream_typed(id);
        match flow {
            Flow::Streamed if conduct.fault.is_none() || demand == Demand::Whole => Flow::Streamed,
            Flow::Plain | Flow::Fused if can_fuse && !is_gathered => Flow::Fused,
            _ => {
                self.apply(id, "collect");
                Flow::Plain
            }
        }
    }

    /// Calls the method of `Stream` in place of that of `Array`.
    fn retarget(&mut self, id: ExprId, operation: Operation, receiver: ExprId) {
        let ExprKind::Call(Callee::Function(_, types), _) = self.code.kind(id) else { return };
        let program = &mut *self.plan.analysis.program;
        let inherited = program
            .library_method(self.code.ty(receiver), operation.name)
            .map_or(0, |method| method.arguments.len());
        self.replace_method(id, receiver, operation.on_streams(), &types[inherited..]);
    }

    fn replace_method(&mut self, id: ExprId, receiver: ExprId, name: &str, own: &[TypeRef]) {
        let receiver = self.edit.ty(receiver);
        if let Some(callee) = self.edit.method(self.plan.analysis.program, receiver, name, own)
            && let ExprKind::Call(old, _) = self.edit.kind(id)
        {
            *old = callee;
        }
    }
}
