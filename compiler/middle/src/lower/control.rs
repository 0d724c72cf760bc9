//! Blocks, conditions, `if`, `match` and `return`.
//!
//! Code that runs only sometimes has a scope of its own, because its temporaries do not exist on the
//! other paths to the end of the statement.

use zyn_bytecode::Slot;
use zyn_source::deeper;
use zyn_types::Ty;
use zyn_types::tree::{Arm, BinaryOp, ExprId, ExprKind, Statement, UnaryOp};

use super::builder::Builder;
use super::scope::Binding;
use super::{Lowered, Stop, unless_diverged};
use crate::ir::{BlockId, Value, Values};

impl Builder<'_, '_> {
    pub fn block(&mut self, statements: &[Statement], value: Option<ExprId>) -> Lowered<Values> {
        self.scoped(|this| {
            for statement in statements {
                this.statement(statement)?;
            }
            value.map_or(Ok(Values::new()), |value| this.own_scope(value))
        })
    }

    pub fn own_scope(&mut self, expr: ExprId) -> Lowered<Values> {
        self.scoped(|this| this.expr(expr))
    }

    fn statement(&mut self, statement: &Statement) -> Lowered<()> {
        let block_depth = self.scopes.len() - 1;
        match *statement {
            Statement::Expr(expr) => self.own_scope(expr).map(drop),
            Statement::Let { pattern, value, otherwise } => self.scoped(|this| {
                let values = this.expr(value)?;
                this.name_array(pattern, value, &values);
                let Some(otherwise) = otherwise else {
                    return this.bind_pattern(pattern, &values, block_depth);
                };
                let (matched, failed) = (this.new_block(), this.new_block());
                let bound = unless_diverged(this.test_pattern(pattern, &values, Some(failed)))?;
                if bound.is_some() {
                    this.jump(matched, &[]);
                }
                let diverge =
                    |this: &mut Self| this.own_scope(otherwise).and_then(|_| this.unreachable::<()>());
                unless_diverged(this.enter(failed).and_then(|_| diverge(this)))?;
                this.enter(matched)?;
                this.declare_all(bound.unwrap_or_default(), block_depth)
            }),
        }
    }

    /// Ends the current block with a jump to `yes` or `no`.
    pub fn condition(&mut self, expr: ExprId, yes: BlockId, no: BlockId) -> Lowered<()> {
        let body = self.frame.body.clone();
        let node = &body.exprs[expr.index()];
        let outcome = deeper(|| match node.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand, no, yes),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let undecided = self.new_block();
                let (left_yes, left_no) =
                    if op == BinaryOp::And { (undecided, no) } else { (yes, undecided) };
                self.condition(left, left_yes, left_no)?;
                self.enter(undecided)?;
                self.condition(right, yes, no)
            }
            ExprKind::Binary(
                op
                @ (BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge),
                left,
                right,
            ) => {
                let ty = self.type_of(left);
                let (condition, a, b) = self.scoped(|this| {
                    let (left, right) = (this.expr(left)?, this.expr(right)?);
                    this.at(node.span);
                    this.comparison(op, ty, &left, &right)
                })?;
                self.branch(condition, a, b, yes, no);
                Ok(())
            }
            _ => self.own_scope(expr).map(|flag| self.branch_on(flag[0], yes, no)),
        });
        unless_diverged(outcome).map(drop)
    }

    pub fn truth_value(&mut self, expr: ExprId) -> Lowered<Values> {
        let (yes, no, join) = (self.new_block(), self.new_block(), self.new_join(&[Slot::Int]));
        self.condition(expr, yes, no)?;
        for (block, flag) in [(yes, 1), (no, 0)] {
            if self.enter(block).is_ok() {
                let flag = self.int(flag);
                self.jump(join, &[flag]);
            }
        }
        self.enter(join)
    }

    pub fn join_for(&mut self, ty: Ty) -> Lowered<BlockId> {
        let layout = self.cx.layout(ty)?;
        Ok(self.new_join(&layout.slots))
    }

    /// Takes the outcome of one alternative to the place where all meet. A join without parameters
    /// discards the value.
    pub fn arrive(&mut self, join: BlockId, outcome: Lowered<Values>) -> Lowered<()> {
        if let Some(values) = unless_diverged(outcome)? {
            let wanted = self.function[join].params.len();
            if wanted != 0 && wanted != values.len() {
                return self.cx.internal_error("the branches of this differ in type");
            }
            self.jump(join, &values[..wanted]);
        }
        Ok(())
    }

    pub fn if_else(
        &mut self,
        ty: Ty,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    ) -> Lowered<Values> {
        let (yes, no, join) = (self.new_block(), self.new_block(), self.join_for(ty)?);
        self.condition(condition, yes, no)?;
        for (block, branch) in [(yes, Some(then)), (no, otherwise)] {
            let outcome =
                self.enter(block).and_then(|none| branch.map_or(Ok(none), |expr| self.own_scope(expr)));
            self.arrive(join, outcome)?;
        }
        self.enter(join)
    }

    pub fn match_arms(&mut self, ty: Ty, subject: ExprId, arms: &[Arm]) -> Lowered<Values> {
        let values = self.expr(subject)?;
        let join = self.join_for(ty)?;
        for (position, arm) in arms.iter().enumerate() {
            let next = self.new_block();
            let must_match = position + 1 == arms.len() && arm.guard.is_none();
            let outcome = self.scoped(|this| this.arm(arm, &values, (!must_match).then_some(next)));
            self.arrive(join, outcome)?;
            if self.enter(next).is_err() {
                return self.enter(join);
            }
        }
        unless_diverged(self.unreachable::<()>())?;
        self.enter(join)
    }

    fn arm(&mut self, arm: &Arm, subject: &[Value], next: Option<BlockId>) -> Lowered<Values> {
        let bound = self.test_pattern(arm.pattern, subject, next)?;
        self.declare_all(bound, self.scopes.len() - 1)?;
        if let (Some(guard), Some(next)) = (arm.guard, next) {
            let chosen = self.new_block();
            self.condition(guard, chosen, next)?;
            self.enter(chosen)?;
        }
        self.vacate(arm.body, true)?;
        self.own_scope(arm.body)
    }

    pub fn return_value<T>(&mut self, value: Option<ExprId>) -> Lowered<T> {
        let mut values = value.map_or(Ok(Values::new()), |value| self.own_scope(value))?;
        self.leave_scopes(0)?;
        if let Some(step) = self.frame.step {
            return self.end_generator(step);
        }
        let mut changed = Values::new();
        for id in self.frame.returned.clone() {
            let ty = self.ty(self.frame.body.locals[id.index()].ty);
            if let Binding::At(spot) = self.binding(id)? {
                changed.extend(self.load(&spot, ty)?);
            }
        }
        // A function that returns `()` discards the value of its body.
        values.truncate(self.function.results.len() - changed.len());
        values.extend(changed);
        self.give(&values);
        Err(Stop::Diverged)
    }
}
