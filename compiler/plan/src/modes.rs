//! Which expressions can be evaluated while compiling, and the mode of each.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::deeper;
use zyn_types::tree::{Callee, ExprId, ExprKind, Statement};
use zyn_types::{FunctionId, GlobalId, Input, Instance, TyKind};

use crate::analysis::{Analysis, Cause, Code};
use crate::purity::Purity;
use crate::survey;
use crate::tree::{Variable, children, descendants, for_each_bound};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Async,
    Stream,
    Comptime,
    Normal,
}

impl Mode {
    pub fn name(self) -> &'static str {
        ["async", "stream", "comptime", "normal"][self as usize]
    }
}

/// What it takes to evaluate an expression while compiling, or why that cannot be done.
pub type Inputs = Result<Rc<[Input]>, Cause>;

#[derive(Default)]
pub struct Memory {
    pub purities: HashMap<(FunctionId, ExprId), Rc<Purity>>,
    inputs: HashMap<(FunctionId, ExprId), Inputs>,
    /// By expression, whether its operands are all of mode `comptime`.
    has_comptime_operands: HashMap<FunctionId, Vec<Option<bool>>>,
    /// The globals below this are set before any function can run.
    first_late_global: Option<GlobalId>,
}

impl Analysis<'_> {
    pub fn inputs(&mut self, code: &Code, expr: ExprId) -> Inputs {
        if let Some(known) = self.modes.inputs.get(&(code.id, expr)) {
            return known.clone();
        }
        self.modes.inputs.insert((code.id, expr), Err(Cause::new(code.span(expr), "depends on itself")));
        let inputs = deeper(|| self.find_inputs(code, expr));
        self.modes.inputs.insert((code.id, expr), inputs.clone());
        inputs
    }

    fn find_inputs(&mut self, code: &Code, expr: ExprId) -> Inputs {
        let survey = survey::of_expr(self, code, expr);
        if let Some(cause) = survey.effects.impure {
            return Err(cause);
        }
        if let Some(span) = survey.leaves {
            return Err(Cause::new(span, "jumps out of the expression"));
        }
        let mut inputs = Vec::new();
        for (local, span, _) in survey.free {
            inputs.push(self.input(code, Variable::Local(local), span)?);
        }
        let purity = self.purity(code, expr);
        if let Some(cause) = &purity.effects.impure {
            return Err(cause.clone());
        }
        if purity.effects.is_generic {
            return Err(Cause::new(
                code.span(expr),
                "calls a method of a type parameter, which could have an effect",
            ));
        }
        for &global in &purity.effects.globals {
            let named = descendants(&code.body, expr)
                .find(|&id| matches!(code.kind(id), &ExprKind::Global(it) if it == global));
            inputs.push(self.input(code, Variable::Global(global), code.span(named.unwrap_or(expr)))?);
        }
        inputs.sort_by_key(|input| (input.is_global, input.function.index(), input.pattern.index()));
        inputs.dedup();
        Ok(inputs.into())
    }

    fn input(&mut self, code: &Code, variable: Variable, span: zyn_source::Span) -> Result<Input, Cause> {
        let (name, _, is_mut) = self.variable(code, variable);
        let unknown = |why: &str| Cause::new(span, format!("reads `{name}`, which {why}"));
        let late = if is_mut { "can change" } else { "is known only when the program runs" };
        let (home, input) = self.binding(code, variable).ok_or_else(|| unknown(late))?;
        let reach = self.reach(home.ty(input.value));
        if reach.reference || reach.stream {
            return Err(unknown("holds something that can change"));
        }
        self.inputs(&home, input.value).map(|_| input).map_err(|_| unknown(late))
    }

    pub fn mode(&mut self, code: &Code, expr: ExprId) -> Mode {
        if self.is_async(code, expr) {
            Mode::Async
        } else if self.is_stream(code.ty(expr)) || self.runs_in_pieces(code, expr) {
            Mode::Stream
        } else if self.is_comptime(code, expr) {
            Mode::Comptime
        } else {
            Mode::Normal
        }
    }

    fn runs_in_pieces(&mut self, code: &Code, expr: ExprId) -> bool {
        let ExprKind::Call(Callee::Function(callee, _), args) = code.kind(expr) else { return false };
        let mut has_stream = false;
        for (position, &arg) in args.iter().enumerate() {
            if matches!(code.kind(arg), ExprKind::Gather(_)) || self.is_stream(code.ty(arg)) {
                has_stream = true;
                if self.use_of_parameter(*callee, position).not_linear.is_some() {
                    return false;
                }
            }
        }
        has_stream
    }

    pub fn is_comptime(&mut self, code: &Code, expr: ExprId) -> bool {
        self.has_comptime_operands(code, expr) && self.inputs(code, expr).is_ok()
    }

    /// Quick to refute, and linear over a whole body, so it is asked first.
    pub fn has_comptime_operands(&mut self, code: &Code, expr: ExprId) -> bool {
        match code.kind(expr) {
            ExprKind::Literal(_) | ExprKind::Ask(_) | ExprKind::Comptime { .. } => return true,
            ExprKind::Assign { .. } | ExprKind::Entry { .. } | ExprKind::Invalid => return false,
            _ => {}
        }
        let known = self
            .modes
            .has_comptime_operands
            .entry(code.id)
            .or_insert_with(|| vec![None; code.body.exprs.len()]);
        if let Some(known) = known[expr.index()] {
            return known;
        }
        known[expr.index()] = Some(false);
        let is_so = deeper(|| {
            let reach = self.reach(code.ty(expr));
            let mut is_constant = |variable| {
                self.binding(code, variable)
                    .is_some_and(|(home, input)| self.has_comptime_operands(&home, input.value))
            };
            match code.kind(expr) {
                _ if reach.stream || reach.reference => false,
                &ExprKind::Local(local) => is_constant(Variable::Local(local)),
                &ExprKind::Global(global) => is_constant(Variable::Global(global)),
                ExprKind::Closure { captures, .. } => {
                    captures.iter().all(|&local| is_constant(Variable::Local(local)))
                }
                ExprKind::Match(subject, _) => self.has_comptime_operands(code, *subject),
                ExprKind::Block { statements, .. } if !statements.is_empty() => true,
                kind => {
                    children(kind).into_iter().all(|child| self.has_comptime_operands(code, child))
                        && !self.calls_impure(code, kind)
                }
            }
        });
        if let Some(known) = self.modes.has_comptime_operands.get_mut(&code.id) {
            known[expr.index()] = Some(is_so);
        }
        is_so
    }

    fn calls_impure(&mut self, code: &Code, kind: &ExprKind) -> bool {
        let ExprKind::Call(Callee::Function(function, types), _) = kind else { return false };
        let arguments = types.iter().map(|ty| code.body.types[ty.index()]).collect();
        self.summary(&Instance { function: *function, arguments }).impure.is_some()
    }

    /// Whether every global that an expression reads is set whenever it runs. Folding one that is not
    /// would hide a panic.
    pub fn finds_globals_set(&mut self, code: &Code, expr: ExprId, is_in_closure: bool) -> bool {
        let Some(&last) = self.purity(code, expr).effects.globals.last() else { return true };
        if self.top_level.contains(&code.id) && !is_in_closure {
            let module = |analysis: &Self, id| analysis.top_level.iter().position(|&module| module == id);
            return self.global_binding(last).is_some_and(|(home, input)| {
                (module(self, home.id), home.span(input.value).end)
                    <= (module(self, code.id), code.span(expr).start)
            });
        }
        last < self.first_late_global()
    }

    fn first_late_global(&mut self) -> GlobalId {
        if let Some(known) = self.modes.first_late_global {
            return known;
        }
        let mut next = GlobalId(0);
        'modules: for code in
            self.top_level.clone().into_iter().filter_map(|id| self.code(id)).collect::<Vec<_>>()
        {
            let ExprKind::Block { statements, .. } = code.kind(code.body.value) else { break };
            for statement in statements {
                let (&Statement::Let { value, .. } | &Statement::Expr(value)) = statement;
                let is_constant =
                    self.is_comptime(&code, value) && self.finds_globals_set(&code, value, false);
                if !is_constant && descendants(&code.body, value).any(|id| self.may_run_user_code(&code, id))
                {
                    break 'modules;
                }
                if let &Statement::Let { pattern, .. } = statement {
                    for_each_bound(&code.body, pattern, &mut |variable| {
                        if let Variable::Global(global) = variable {
                            next = next.max(GlobalId(global.0 + 1));
                        }
                    });
                }
            }
        }
        *self.modes.first_late_global.insert(next)
    }

    fn may_run_user_code(&mut self, code: &Code, expr: ExprId) -> bool {
        let Some(parts) = self.parts(code.ty(expr)) else { return true };
        let is_users = |analysis: &mut Self, part| match analysis.kind(part) {
            TyKind::Adt(id, _) => {
                let declared = analysis.program.types().adt(id).span;
                !analysis.is_library(declared)
            }
            kind => matches!(kind, TyKind::Function(..) | TyKind::Interface(..)),
        };
        matches!(code.kind(expr), ExprKind::Call(Callee::Method { .. }, _))
            || self.user_callee(code.kind(expr)).is_some()
            || parts.iter().any(|&part| is_users(self, part))
    }
}
