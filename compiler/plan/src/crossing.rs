//! Checks what crosses to another thread at each `async`, `par_map` and `Shared.new`.
//!
//! A generic function is checked once for each of its instances, because its types decide.

mod origins;
mod refusals;

use std::rc::Rc;

use hashbrown::HashSet;
use refusals::{Fault, Problem};
use zyn_source::{Diagnostic, Span};
use zyn_types::tree::{Callee, ExprId, ExprKind, Statement};
use zyn_types::{Instance, Ty, TyKind};

use crate::Plan;
use crate::analysis::{Analysis, Code};
use crate::instances::{Frame, Known, Steps, Walk};
use crate::promises::blame;
use crate::survey;
use crate::tree::descendants;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Async,
    ParMap,
    Share,
}

impl Analysis<'_> {
    pub fn site(&mut self, kind: &ExprKind) -> Option<Site> {
        let &ExprKind::Call(Callee::Function(id, _), _) = kind else { return None };
        match &*self.program.is_library_function(id).then(|| self.program.function(id))?.name {
            "start_task" => Some(Site::Async),
            "Array.par_map" | "Stream.par_map" => Some(Site::ParMap),
            "Shared.new" => Some(Site::Share),
            _ => None,
        }
    }

    pub fn is_async(&mut self, code: &Code, expr: ExprId) -> bool {
        matches!(*code.kind(expr), ExprKind::Block { value: Some(value), .. }
            if self.site(code.kind(value)) == Some(Site::Async))
    }
}

/// The check of one site.
struct Crossing<'a, 'p> {
    analysis: &'a mut Analysis<'p>,
    known: &'a mut Known,
    walk: Walk,
    origins: origins::Seen,
}

impl Plan<'_> {
    pub(crate) fn check_crossings(&mut self) {
        let analysis = &mut self.analysis;
        if !analysis.program.types().adts.iter().any(|adt| &*adt.name == "TaskHandle") {
            return;
        }
        let (mut walk, mut known, mut blamed) = (Walk::default(), Known::default(), HashSet::new());
        for function in analysis.program.user_functions().into_iter().rev() {
            walk.add(analysis, &Instance { function, arguments: Rc::default() }, None);
        }
        while let Some((instance, through)) = walk.next() {
            let steps = known.steps(analysis, &instance);
            walk.follow(analysis, &steps, through);
            let is_users = !analysis.program.is_library_function(instance.function);
            let Some(frame) = analysis.frame(&instance).filter(|_| is_users) else { continue };
            for id in descendants(&frame.code.body, frame.code.body.value) {
                let is_async = analysis.is_async(&frame.code, id);
                let site = analysis.site(frame.code.kind(id)).filter(|&site| site != Site::Async);
                let Some(site) = site.or(is_async.then_some(Site::Async)) else { continue };
                let (walk, origins) = Default::default();
                let mut crossing = Crossing { analysis, known: &mut known, walk, origins };
                if let Err(mut error) = crossing.check(&frame, id, site)
                    && blamed.insert(frame.code.span(id))
                {
                    if let Some(call) = through.filter(|_| !instance.arguments.is_empty()) {
                        *error = error.label(call, "with the types of this call");
                    }
                    self.diagnostics.push(*error);
                }
            }
        }
    }
}

impl Crossing<'_, '_> {
    fn check(&mut self, frame: &Frame, id: ExprId, site: Site) -> Result<(), Box<Diagnostic>> {
        let (code, span) = (&frame.code, frame.code.span(id));
        let outcome = match (site, code.kind(id)) {
            (Site::Async, &ExprKind::Block { ref statements, value: Some(start) }) => {
                self.task(frame, statements, start)
            }
            (Site::ParMap, ExprKind::Call(_, args)) => {
                self.require_pure(frame, args[1], span)?;
                self.par_map(frame, id, args[0], args[1])
            }
            (_, ExprKind::Call(_, args)) => {
                let ty = self.analysis.type_in(frame, args[0]);
                self.plain(ty, code.span(args[0]))
            }
            _ => Ok(()),
        };
        outcome
            .and_then(|()| self.reach())
            .map_err(|fault| Box::new(fault.explain(self.analysis, site, span)))
    }

    fn task(&mut self, frame: &Frame, operands: &[Statement], start: ExprId) -> Result<(), Fault> {
        let code = &frame.code;
        let is_array = |&id: &ExprId| matches!(code.kind(id), ExprKind::Array(_));
        let call = descendants(&code.body, start).skip_while(|id| !is_array(id)).nth(1).unwrap_or(start);
        if let ExprKind::Call(callee, args) = code.kind(call) {
            let target = self.analysis.target(frame, callee);
            let params = match (target, callee) {
                (Some(target), _) => self.analysis.program.function(target.function).params.clone(),
                (None, &Callee::Method { interface, method, .. }) => {
                    let interface = self.analysis.types_in(frame, &[interface])[0];
                    self.analysis.program.method_signature(interface, method, interface).params
                }
                _ => Vec::new(),
            };
            if let Some((&arg, _)) = args.iter().zip(params).find(|pair| pair.1.is_mut) {
                return Err(Fault::new(Problem::MutArgument, code.span(arg)));
            }
        }
        for operand in operands {
            let (&Statement::Let { value, .. } | &Statement::Expr(value)) = operand;
            let value = if let &ExprKind::Gather(stream) = code.kind(value) { stream } else { value };
            self.value(frame, value)?;
        }
        self.result(frame, call)?;
        self.code(frame, call)
    }

    fn par_map(&mut self, frame: &Frame, call: ExprId, items: ExprId, f: ExprId) -> Result<(), Fault> {
        let [sequence, mapped] = [items, call].map(|id| self.analysis.type_in(frame, id));
        let [element, result] =
            [sequence, mapped].map(|ty| self.analysis.kind(ty).children().next().unwrap_or(Ty::UNIT));
        if self.analysis.is_array(sequence) {
            self.value(frame, items)?;
        } else {
            self.plain(element, frame.code.span(items))?;
        }
        self.value(frame, f)?;
        match *frame.code.kind(f) {
            ExprKind::Closure { body, .. } => self.result(frame, body),
            _ => self.plain(result, frame.code.span(f)).map_err(Fault::in_result),
        }
    }

    fn require_pure(&mut self, frame: &Frame, f: ExprId, call: Span) -> Result<(), Box<Diagnostic>> {
        let mut survey = survey::of_instance(self.analysis, &frame.code, f, &frame.arguments);
        self.analysis.complete(&mut survey);
        let cause = self.analysis.purity(&frame.code, f).effects.impure.clone().or(survey.effects.impure);
        cause.map_or(Ok(()), |cause| {
            let error = blame("`par_map` needs a `pure` function".to_owned(), &cause);
            let hint = "Its calls run at the same time, in any order. For work with effects, use `async`.";
            let is_elsewhere =
                cause.span.file != call.file || !(call.start..call.end).contains(&cause.span.start);
            let error =
                if is_elsewhere && cause.call.is_none() { error.label(call, "this needs it") } else { error };
            Err(Box::new(error.hint(hint)))
        })
    }

    /// Takes account of an expression that will run in the task.
    fn code(&mut self, frame: &Frame, root: ExprId) -> Result<(), Fault> {
        let steps = self.analysis.steps(frame, root);
        self.take_steps(&steps, None)
    }

    fn take_steps(&mut self, steps: &Steps, through: Option<Span>) -> Result<(), Fault> {
        self.walk.follow(self.analysis, steps, through);
        steps.globals.iter().try_for_each(|&(global, span)| self.global(global, span))
    }

    fn reach(&mut self) -> Result<(), Fault> {
        while let Some((instance, through)) = self.walk.next() {
            let steps = self.known.steps(self.analysis, &instance);
            self.take_steps(&steps, through)?;
        }
        Ok(())
    }

    /// Says whether values of the type can hold functions or interface values, whose origin then decides.
    fn shape(&mut self, ty: Ty, span: Span) -> Result<bool, Fault> {
        let refuse = |problem| Err(Fault::new(problem, span));
        let Some(parts) = self.analysis.parts(ty) else { return refuse(Problem::Unknown(ty)) };
        let mut has_code = false;
        for &part in &parts[..] {
            match (self.analysis.kind(part), self.analysis.library_name(part).as_deref()) {
                (_, Some("Stream")) => return refuse(Problem::Stream { whole: ty, part }),
                (_, Some("TaskHandle")) => {}
                (kind, Some("Task" | "Shared")) => kind.children().try_for_each(|held| {
                    if self.origins.types.insert(held) { self.plain(held, span) } else { Ok(()) }
                })?,
                (_, Some("Weak")) => return refuse(Problem::Reference { whole: ty, part }),
                _ if self.analysis.is_reference(part) => {
                    return refuse(Problem::Reference { whole: ty, part });
                }
                (kind, _) => has_code |= matches!(kind, TyKind::Function(..) | TyKind::Interface(..)),
            }
        }
        Ok(has_code)
    }

    /// For a value of which only the type is known.
    fn plain(&mut self, ty: Ty, span: Span) -> Result<(), Fault> {
        if self.shape(ty, span)? { Err(Fault::new(Problem::Unknown(ty), span)) } else { Ok(()) }
    }
}
