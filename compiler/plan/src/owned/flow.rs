//! Runs one function over states: its variables, and the values of its expressions.

use hashbrown::{HashMap, HashSet};
use zyn_source::{Diagnostic, Span, deeper};
use zyn_types::tree::{ExprId, ExprKind, LocalId};
use zyn_types::{Instance, Moves, Ty, Variable};

use super::control::Exit;
use super::paths::{Place, Root, Step};
use super::state::{Claim, Holder, Loan, State, Value};
use super::{Called, Facts, Outside, Summary};
use crate::analysis::{Analysis, Code};
use crate::instances::Frame;
use crate::tree::children;

/// What is to be done with the value of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Borrow,
    /// Give it to a variable: that moves from another variable, and borrows a field or an element.
    Bind,
    Own,
}

/// What a run has found out about variables, for the next run to start from.
#[derive(Default)]
pub struct Lessons {
    /// They are moved later, so they take what they would else borrow.
    pub takers: HashSet<Root>,
    /// They walk down what they start at, so they borrow what they would else take.
    pub cursors: HashSet<Root>,
}

pub struct Flow<'a, 'p> {
    pub analysis: &'a mut Analysis<'p>,
    pub facts: &'a mut Facts,
    pub frame: &'a Frame,
    pub code: &'a Code,
    pub position: usize,
    pub lessons: Lessons,
    pub state: State,
    /// The variables and temporaries in scope, oldest first.
    pub declared: Vec<Root>,
    /// How many of those lie outside the innermost closure.
    pub floor: usize,
    /// The enclosing loops and closures.
    pub exits: Vec<Exit>,
    /// The state at the start of each loop so far. Keeping it spares nested loops from starting over.
    pub loop_starts: HashMap<ExprId, State>,
    /// The variables of `for mut` loops.
    pub elements: HashSet<Root>,
    /// Each place of an owner that has been replaced, with its type.
    pub writes: Vec<(Place, Ty)>,
    /// The globals that top-level code has moved from, if that ran just before this function.
    pub gone: Vec<(Place, Span)>,
    pub summary: Summary,
    pub moves: Moves,
    pub errors: Vec<Diagnostic>,
    /// One error for each variable is enough.
    pub blamed: HashSet<Root>,
}

impl<'a, 'p> Flow<'a, 'p> {
    pub(super) fn check(
        analysis: &'a mut Analysis<'p>,
        facts: &'a mut Facts,
        frame: &'a Frame,
        position: usize,
    ) -> (Vec<Diagnostic>, Moves) {
        let mut lessons = Lessons::default();
        loop {
            let learnt = lessons.takers.len() + lessons.cursors.len();
            let (declared, floor, exits, loop_starts, elements, writes, summary, moves, errors, blamed) =
                Default::default();
            let (analysis, facts, code) = (&mut *analysis, &mut *facts, &frame.code);
            let state = State { is_reachable: true, ..State::default() };
            let mut flow = Flow {
                analysis,
                facts,
                frame,
                code,
                position,
                lessons,
                state,
                declared,
                floor,
                exits,
                loop_starts,
                elements,
                writes,
                gone: Vec::new(),
                summary,
                moves,
                errors,
                blamed,
            };
            flow.function();
            lessons = flow.lessons;
            if lessons.takers.len() + lessons.cursors.len() == learnt {
                flow.facts.extend(Called::Instance(frame.instance()), flow.summary);
                let Moves { vacated_after, vacated_before, parts, vacated, .. } = &mut flow.moves;
                vacated.extend(vacated_after.iter().chain(&*vacated_before).map(|moved| moved.1));
                vacated.extend(parts.values().copied());
                return (flow.errors, flow.moves);
            }
        }
    }

    fn function(&mut self) {
        let code = self.code;
        let top_level = self.analysis.top_level.clone();
        if top_level.contains(&code.id) || self.analysis.program.main() == Some(code.id) {
            for &function in top_level.iter().take_while(|&&earlier| earlier != code.id) {
                let earlier = Called::Instance(Instance { function, arguments: Default::default() });
                self.gone.extend(self.facts.summary(earlier, self.position).gone);
            }
        }
        for (position, (param, &local)) in code.function.params.iter().zip(&code.body.params).enumerate() {
            let (root, ty) = (Root::Local(local), self.local_type(local));
            let mut value = Value::default();
            if self.is_linear(ty) {
                let lent = Value::lent(Root::Param(position), Claim::Borrows, code.function.span);
                value = if param.is_mut || param.is_own { Value::owned() } else { lent };
            }
            if self.has_code(ty) && !param.is_mut {
                value
                    .add_loans(Value::lent(Root::Param(position), Claim::Captures, code.function.span).loans);
            }
            self.declare(root, value, ty);
        }
        let is_discarded = code.function.result == Ty::UNIT || code.function.step.is_some();
        let value = self.eval(code.body.value, if is_discarded { Want::Borrow } else { Want::Own });
        self.leave_function(if is_discarded { Value::default() } else { value }, code.span(code.body.value));
        for (Place { root, path }, ty) in std::mem::take(&mut self.writes) {
            let outside = match root {
                Root::Param(position) => Some(Outside::Param(position)),
                Root::Global(global) => Some(Outside::Global(global)),
                _ => self.mut_param(root).map(Outside::Param),
            };
            self.summary.writes.extend(outside.map(|outside| (outside, path, ty)));
        }
    }

    pub fn leave_function(&mut self, result: Value, span: Span) {
        let is_own = |loan: &&Loan| matches!(loan.place.root, Root::Local(_) | Root::Temporary(_));
        if let Some(loan) = result.loans.iter().filter(|loan| loan.claim == Claim::Captures).find(is_own) {
            self.closure_outlives(loan.span, span);
        }
        for &local in &self.code.body.params {
            let moved = self.state.get(Root::Local(local)).and_then(|holder| holder.moved.first());
            if let Some(&(_, moved)) = moved.filter(|_| self.mut_param(Root::Local(local)).is_some()) {
                self.left_moved(Root::Local(local), moved);
            }
        }
        self.state = State::default();
    }

    pub fn mut_param(&self, root: Root) -> Option<usize> {
        let position = self.code.body.params.iter().position(|&local| root == Root::Local(local))?;
        self.code.function.params[position].is_mut.then_some(position)
    }

    pub fn type_of(&mut self, expr: ExprId) -> Ty {
        self.analysis.type_in(self.frame, expr)
    }

    pub fn local_type(&mut self, local: LocalId) -> Ty {
        self.analysis.concrete(self.frame, self.code.local_ty(local))
    }

    /// Whether a value of the type can hold an instance, and so has one owner.
    pub fn is_linear(&mut self, ty: Ty) -> bool {
        let is_linear = ty.index() > Ty::UNIT.index() && !self.facts.held(self.analysis, ty).is_empty();
        self.moves.linear.extend(is_linear.then_some(ty));
        is_linear
    }

    pub fn has_code(&mut self, ty: Ty) -> bool {
        let reach = self.analysis.reach(ty);
        reach.code || reach.stream
    }

    /// Leaves out what a value of the type cannot hold.
    pub fn fitted(&mut self, mut value: Value, ty: Ty) -> Value {
        if !self.has_code(ty) {
            value.loans.retain(|loan| loan.claim == Claim::Borrows);
        }
        if self.is_linear(ty) { value } else { value.code_only() }
    }

    pub fn declare(&mut self, root: Root, value: Value, ty: Ty) {
        if self.is_linear(ty) || self.has_code(ty) {
            self.note_holding(root, &value, ty);
            self.state.set(root, value, ty);
            self.declared.push(root);
        }
    }

    /// Tells the middle which variables may have something to drop.
    pub fn note_holding(&mut self, root: Root, value: &Value, ty: Ty) {
        if let Some(variable) = root.variable() {
            let may_own = !value.is_borrowed() || value.owns || self.has_code(ty);
            *self.moves.may_own.entry(variable).or_default() |= may_own;
        }
    }

    /// Whether this check sees every use of a variable.
    fn is_private(&self, root: Root) -> bool {
        !matches!(root, Root::Global(_)) || self.analysis.top_level.last() == Some(&self.code.id)
    }

    /// The last turn of a loop decides, because it has seen every state.
    pub fn note_vacated(&mut self, root: Root, expr: ExprId, is_before: bool, is_vacated: bool) {
        let variable = root.variable().filter(|_| self.is_private(root));
        let all = if is_before { &mut self.moves.vacated_before } else { &mut self.moves.vacated_after };
        if let Some(variable) = variable {
            _ = if is_vacated { all.insert((expr, variable)) } else { all.remove(&(expr, variable)) };
        }
    }

    /// Keeps a value in view until the end of the statement, so that what ends its loans is noticed.
    pub fn hold(&mut self, expr: ExprId, value: Value) -> Place {
        let ty = self.type_of(expr);
        self.declare(Root::Temporary(expr), value, ty);
        Place::of(Root::Temporary(expr))
    }

    /// Checks that a value which was held is still good.
    pub fn finish_with(&mut self, expr: ExprId) {
        self.check_use(&Place::of(Root::Temporary(expr)), self.code.span(expr));
    }

    pub fn eval(&mut self, id: ExprId, want: Want) -> Value {
        if !self.state.is_reachable {
            return Value::default();
        }
        let (ty, span) = (self.type_of(id), self.code.span(id));
        let mut value = deeper(|| self.evaluate(id, ty, want));
        if ty == Ty::NEVER {
            self.state = State::default();
        }
        value = self.fitted(value, ty);
        if want == Want::Own && value.is_borrowed() {
            self.cannot_move_borrow(None, &value, span);
            value = Value::owned();
        }
        let is_plain = !self.has_code(ty) && (want != Want::Borrow || !value.owns);
        if self.is_linear(ty) && (is_plain || want == Want::Own) {
            self.moves.unheld.insert(id);
        } else {
            self.moves.unheld.remove(&id);
        }
        value
    }

    fn evaluate(&mut self, id: ExprId, ty: Ty, want: Want) -> Value {
        let (code, span) = (self.code, self.code.span(id));
        if self.is_place(id) {
            let place = self.place(id);
            let is_variable = Variable::named_by(code.kind(id)).is_some();
            let is_owner = self
                .state
                .get(place.root)
                .is_some_and(|holder| holder.value.owns && !holder.value.is_borrowed());
            let is_moved =
                is_variable && is_owner && self.can_leave(place.root) && self.mut_param(place.root).is_none();
            let want = if want == Want::Bind && is_moved { Want::Own } else { want };
            let (value, is_vacated) = self.read(&place, ty, want, span);
            self.note_vacated(place.root, id, false, is_vacated);
            let is_moved = |holder: &Holder| holder.moved.last() == Some(&(place.path.clone(), span));
            match place.root.variable().filter(|_| self.state.get(place.root).is_some_and(is_moved)) {
                Some(variable) if !is_vacated && want == Want::Own && self.is_private(place.root) => {
                    _ = self.moves.parts.insert(id, variable)
                }
                _ => _ = self.moves.parts.remove(&id),
            }
            return value;
        }
        // What is stored in anything but a tuple or a variant must be owned.
        let stored = if want == Want::Borrow { want } else { Want::Own };
        match *code.kind(id) {
            ExprKind::Tuple(ref parts) if parts.len() > 1 => self.combine(parts, want).step(Step::Loose),
            ExprKind::Variant(_, ref parts) if parts.len() > 1 => self.combine(parts, want).step(Step::Loose),
            ExprKind::Tuple(_) | ExprKind::Variant(..) | ExprKind::ToInterface(_) | ExprKind::Gather(_) => {
                self.combine(&children(code.kind(id)), want)
            }
            ExprKind::Array(_) | ExprKind::Map(_) => {
                self.combine(&children(code.kind(id)), stored).step(Step::Loose)
            }
            ExprKind::Struct { ref fields, base } => {
                let is_instance = self.analysis.is_reference(ty);
                let want = if is_instance { Want::Own } else { stored };
                let mut value = self.combine(&Vec::from_iter(fields.iter().map(|field| field.1)), want);
                if let Some(base) = base {
                    let whole = self.place(base);
                    for (at, field) in (0..).zip(self.analysis.program.types().fields(ty, 0)) {
                        let place =
                            whole.clone().step(if is_instance { Step::Through(at) } else { Step::Field(at) });
                        if fields.iter().all(|given| given.0 != at) {
                            value.merge(self.read(&place, field, want, code.span(base)).0);
                        }
                    }
                }
                Value {
                    owns: value.owns || is_instance || base.is_none() && !value.is_borrowed(),
                    ..value.step(Step::Loose)
                }
            }
            ExprKind::Closure { .. } => self.closure_value(id, want),
            ExprKind::Call(ref callee, ref args) => self.call(id, callee, args, want),
            ExprKind::Assign { place, op, value } => {
                self.assign(place, op.is_some(), value, span);
                Value::default()
            }
            ExprKind::Yield(element) => {
                self.eval(element, Want::Own);
                Value::default()
            }
            ExprKind::Literal(_) | ExprKind::Ask(_) | ExprKind::Invalid => Value::default(),
            ExprKind::Format(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Cast(_)
            | ExprKind::Comptime { .. }
                if !self.is_branching(id) =>
            {
                self.combine(&children(code.kind(id)), Want::Borrow);
                Value::owned()
            }
            _ => self.control(id, want),
        }
    }

    /// Evaluates operands that must all be good once the last one is.
    pub fn combine(&mut self, parts: &[ExprId], want: Want) -> Value {
        let (mut all, mut held) = (Value::default(), Vec::new());
        for (at, &part) in parts.iter().enumerate() {
            let value = self.eval(part, want);
            if at + 1 < parts.len() && !value.loans.is_empty() {
                held.push(part);
                self.hold(part, value.clone());
            }
            all.merge(value);
        }
        held.into_iter().for_each(|part| self.finish_with(part));
        all
    }
}
