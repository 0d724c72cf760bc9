//! Runs one function over states: its variables, its places, and what reading, moving and assigning do.

use hashbrown::{HashMap, HashSet};
use zyn_source::{Diagnostic, Span, deeper};
use zyn_types::tree::{ExprId, ExprKind, LocalId};
use zyn_types::{Moves, Ty, TyKind, Variable};

use super::control::Exit;
use super::paths::{Place, Root, Step};
use super::state::{Claim, Fate, Loan, State, Value};
use super::{Called, Facts, Outside, Summary};
use crate::analysis::{Analysis, Code};
use crate::crossing::Frame;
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
                summary,
                moves,
                errors,
                blamed,
            };
            flow.function();
            lessons = flow.lessons;
            if lessons.takers.len() + lessons.cursors.len() == learnt {
                flow.facts.extend(Called::Instance(frame.instance()), flow.summary);
                let Moves { vacated_after, vacated_before, vacated, .. } = &mut flow.moves;
                vacated.extend(vacated_after.iter().chain(&*vacated_before).map(|moved| moved.1));
                return (flow.errors, flow.moves);
            }
        }
    }

    fn function(&mut self) {
        let code = self.code;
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
    fn note_holding(&mut self, root: Root, value: &Value, ty: Ty) {
        if let Some(variable) = root.variable() {
            let may_own = !value.is_borrowed() || value.owns || self.has_code(ty);
            *self.moves.may_own.entry(variable).or_default() |= may_own;
        }
    }

    /// The last turn of a loop decides, because it has seen every state.
    pub fn note_vacated(&mut self, root: Root, expr: ExprId, is_before: bool, is_vacated: bool) {
        let all = if is_before { &mut self.moves.vacated_before } else { &mut self.moves.vacated_after };
        if let Some(variable) = root.variable() {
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
        if self.is_linear(ty) && !self.has_code(ty) && (want != Want::Borrow || !value.owns) {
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

    pub fn is_place(&mut self, id: ExprId) -> bool {
        use ExprKind as E;
        let kind = self.code.kind(id);
        matches!(kind, E::Local(_) | E::Global(_) | E::Field(..) | E::Index(..) | E::Entry { .. })
            || self.unwraps(kind)
    }

    /// Evaluates what is needed to find a place. Any other expression becomes a temporary.
    pub fn place(&mut self, id: ExprId) -> Place {
        let kind = self.code.kind(id);
        if !self.is_place(id) {
            let value = self.eval(id, Want::Borrow);
            return self.hold(id, value);
        }
        if let Some(variable) = Variable::named_by(kind) {
            if let Variable::Global(global) = variable {
                self.summary.globals.insert(global);
            }
            return Place::of(variable.into());
        }
        let operands = children(kind);
        let (whole, ty) = (deeper(|| self.place(operands[0])), self.type_of(operands[0]));
        let is_entry = matches!(kind, ExprKind::Entry { .. });
        self.combine(&operands[1..], if is_entry { Want::Own } else { Want::Borrow });
        if is_entry {
            self.fill(&whole, Value::owned(), self.code.span(id));
        }
        match *kind {
            ExprKind::Field(_, at) => self.field(whole, ty, at),
            ExprKind::Call(..) => {
                self.check_use(&whole, self.code.span(operands[0]));
                whole
            }
            _ => whole.step(Step::Element),
        }
    }

    pub fn field(&mut self, whole: Place, ty: Ty, at: u32) -> Place {
        match self.analysis.kind(ty) {
            TyKind::Tuple(parts) if parts.len() == 1 => whole,
            _ if self.analysis.is_reference(ty) => whole.step(Step::Through(at)),
            _ => whole.step(Step::Field(at)),
        }
    }

    pub fn check_use(&mut self, place: &Place, span: Span) {
        let Some(holder) = self.state.get(place.root) else { return };
        if let Some(&(_, moved)) = holder.moved.iter().find(|moved| moved.0.overlaps(&place.path)) {
            self.used_after_move(place.root, moved, span);
        } else if let Some(ending) = holder.ended {
            self.used_after_end(place.root, ending, span);
        }
    }

    /// Whether the code here may move out of a variable.
    pub fn can_leave(&self, root: Root) -> bool {
        self.state.get(root).is_some()
            && !self.elements.contains(&root)
            && (self.floor == 0 || self.declared[self.floor..].contains(&root))
    }

    /// Also says whether that leaves nothing in the place's variable.
    pub fn read(&mut self, place: &Place, ty: Ty, want: Want, span: Span) -> (Value, bool) {
        let held = self.state.get(place.root).map(|holder| (holder.value.clone(), holder.ty));
        let is_part_of_temporary = matches!(place.root, Root::Temporary(_) | Root::Argument(..))
            && !place.path.enters_instance()
            && held.as_ref().is_some_and(|held| !held.0.is_borrowed());
        if !self.is_linear(ty) || want != Want::Own && !is_part_of_temporary {
            self.check_use(place, span);
            let value = self.state.borrow(place, span);
            return (self.fitted(value, ty), false);
        }
        let Some((held, whole)) = held.filter(|held| !held.0.is_borrowed()) else {
            self.refuse_move(place, span);
            return (Value::owned(), false);
        };
        self.check_use(place, span);
        if is_part_of_temporary {
            if let (Root::Temporary(expr), true) = (place.root, place.path.is_empty()) {
                self.moves.unheld.insert(expr);
            }
            return (held, false);
        }
        if !place.path.is_separable() || !self.can_leave(place.root) {
            self.refuse_move(place, span);
            return (held, false);
        }
        self.drop_at(place, ty, Fate::Moved, span);
        self.state
            .get_mut(place.root)
            .into_iter()
            .for_each(|holder| holder.moved.push((place.path.clone(), span)));
        // No part of an enum can be used once another has gone.
        (held, place.path.is_empty() || self.analysis.is_enum(whole))
    }

    /// A borrower of what could have been moved in the first place is made to take it in the next run.
    fn refuse_move(&mut self, place: &Place, span: Span) {
        let held = self.state.get(place.root).map(|holder| holder.value.clone()).unwrap_or_default();
        let can_take = |loan: &Loan| loan.place.root.variable().is_some() && loan.place.path.is_separable();
        if !place.path.is_separable() || !held.is_borrowed() || self.elements.contains(&place.root) {
            return self.cannot_move_out(place, span);
        }
        if held.borrows().all(can_take) || self.lessons.cursors.contains(&place.root) {
            self.lessons.takers.insert(place.root);
        }
        self.cannot_move_borrow(Some(place.root), &held, span);
    }

    /// Whether a change to the place reaches what something owns, and not only a copy of borrows.
    fn is_owned(&self, place: &Place) -> bool {
        place.path.enters_instance()
            || self.elements.contains(&place.root)
            || self.state.get(place.root).is_none_or(|holder| holder.value.owns)
    }

    /// What lies at the place goes, and with it every borrow of that.
    pub fn drop_at(&mut self, place: &Place, ty: Ty, fate: Fate, span: Span) {
        if self.is_linear(ty) && self.is_owned(place) {
            let mut target = self.state.borrow(place, span);
            if !place.path.enters_instance() && !self.elements.contains(&place.root) {
                target = Value {
                    loans: vec![Loan { place: place.clone(), claim: Claim::Borrows, span }],
                    ..Value::default()
                };
            }
            self.drop_value(&target, ty, fate, span, Some(place.root));
        }
    }

    pub fn drop_value(&mut self, target: &Value, ty: Ty, fate: Fate, span: Span, spared: Option<Root>) {
        self.writes.extend(target.borrows().map(|loan| (loan.place.clone(), ty)));
        let (facts, analysis) = (&mut *self.facts, &mut *self.analysis);
        let may_hold = |root, holder| Some(root) != spared && facts.may_drop(analysis, ty, holder);
        self.state.end_loans(target, fate, span, may_hold);
    }

    /// Puts an owned value into a part of a variable, or into one that belongs to other code.
    pub fn fill(&mut self, place: &Place, value: Value, span: Span) {
        let is_local = self
            .state
            .get(place.root)
            .is_some_and(|holder| !holder.value.is_borrowed() || !place.path.enters_instance())
            && self.mut_param(place.root).is_none();
        if let Some(holder) = self.state.get_mut(place.root).filter(|_| is_local) {
            holder.value.owns |= value.owns && !place.path.enters_instance();
            holder.value.add_loans(value.loans);
            let (value, ty) = (holder.value.clone(), holder.ty);
            return self.note_holding(place.root, &value, ty);
        }
        if let Some(holder) = self.state.get_mut(place.root).filter(|holder| !holder.value.is_borrowed()) {
            holder.value.owns = true;
        }
        for loan in value.loans.iter().filter(|loan| loan.claim == Claim::Captures) {
            match loan.place.root {
                Root::Param(position) if self.keeps_code(position) => _ = self.summary.keeps.insert(position),
                Root::Global(_) | Root::Elsewhere => {}
                _ => self.closure_outlives(loan.span, span),
            }
        }
    }

    fn keeps_code(&mut self, position: usize) -> bool {
        let ty = self.local_type(self.code.body.params[position]);
        self.code.function.params[position].is_own || !self.is_linear(ty)
    }

    /// How a variable of this function gets its values.
    pub fn want_of(&self, root: Root) -> Want {
        match (self.lessons.takers.contains(&root), self.lessons.cursors.contains(&root)) {
            (true, _) => Want::Own,
            (_, true) => Want::Borrow,
            _ => Want::Bind,
        }
    }

    /// The value of an expression for a variable.
    pub fn eval_for(&mut self, root: Root, expr: ExprId) -> Value {
        let want = self.want_of(root);
        let mut value = self.eval(expr, want);
        if want == Want::Borrow && std::mem::take(&mut value.owns) {
            value.add_loans(Value::lent(Root::Elsewhere, Claim::Borrows, self.code.span(expr)).loans);
        }
        value
    }

    fn assign(&mut self, target: ExprId, is_compound: bool, source: ExprId, span: Span) {
        let (place, ty) = (self.place(target), self.type_of(target));
        let is_variable = Variable::named_by(self.code.kind(target)).is_some();
        let is_free = is_variable
            && self.state.get(place.root).is_some()
            && self.mut_param(place.root).is_none()
            && !self.elements.contains(&place.root);
        if let (&ExprKind::Index(_, key), false) = (self.code.kind(target), is_compound)
            && self.is_place(key)
            && let key_type = self.type_of(key)
            && self.is_linear(key_type)
        {
            self.eval(key, Want::Own);
        }
        let value = match (is_compound, is_free) {
            (true, _) => Value { owns: true, ..self.eval(source, Want::Borrow).code_only() },
            (_, true) => self.eval_for(place.root, source),
            _ => self.eval(source, Want::Own),
        };
        let value = self.fitted(value, ty);
        // Assigning brings back what was moved from there.
        let is_revived = !is_compound && place.path.is_separable() && self.is_linear(ty);
        if let Some(holder) = self.state.get_mut(place.root).filter(|_| is_revived) {
            holder.moved.retain(|moved| !(moved.0 == place.path || is_variable));
        }
        if is_compound || !is_variable {
            self.check_use(&place, self.code.span(target));
        }
        if is_free && value.borrows().any(|loan| loan.place.root == place.root) {
            self.lessons.cursors.insert(place.root);
        }
        let is_held = is_free && !value.loans.is_empty();
        if is_held {
            self.hold(source, value.clone());
        }
        self.drop_at(&place, ty, Fate::Replaced, span);
        if is_held {
            self.finish_with(source);
        }
        if is_free {
            self.note_holding(place.root, &value, ty);
            self.state.set(place.root, value, ty);
        } else {
            self.fill(&place, value, span);
        }
    }
}
