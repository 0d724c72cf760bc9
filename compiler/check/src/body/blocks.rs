//! Blocks and their statements.

use zyn_source::{Diagnostic, Span};
use zyn_syntax::Ast;
use zyn_syntax::ast::{self, StmtKind};
use zyn_types::GlobalId;
use zyn_types::tree::{ExprId, ExprKind, PatternKind, Statement};

use super::destructure::Binder;
use super::placed::Placed;
use super::{Expect, OpenKind, Origin, Reason};
use crate::checker::Checker;
use crate::declarations::{Home, Scope, ScopeId};
use crate::declare::item_name;
use crate::terms::{Excuse, Head, Term};

/// How far a run of statements gets.
#[derive(Clone, Copy, Default)]
struct Flow {
    diverges: bool,
    /// The statement after which nothing runs, until that has been said.
    exit: Option<Span>,
}

impl Checker<'_> {
    pub(super) fn top_level_code(&mut self, span: Span) -> ExprId {
        let statements = self.statements(&self.ast().top_level, true, &mut Flow::default());
        self.add(ExprKind::Block { statements, value: None }, Term::UNIT, span)
    }

    pub(super) fn block(
        &mut self,
        stmts: &[ast::StmtId],
        tail: Option<ast::ExprId>,
        span: Span,
        expect: Expect,
    ) -> ExprId {
        self.scoped(|checker| {
            checker.declare_nested(stmts, span);
            let mut flow = Flow::default();
            let mut statements = checker.statements(stmts, false, &mut flow);
            let Some(tail) = tail else {
                let term = if flow.diverges { Term::NEVER } else { checker.valueless(stmts, span, expect) };
                return checker.add(ExprKind::Block { statements, value: None }, term, span);
            };
            checker.note_reached(&mut flow, checker.context.ast[tail].span);
            let value = match expect {
                Expect::Type(expected, reason) => checker.check(tail, expected, reason),
                Expect::Anything => checker.infer(tail),
                Expect::Nothing => {
                    let tail = checker.discarded(tail);
                    statements.push(Statement::Expr(tail));
                    let diverges = flow.diverges || checker.term_of(tail) == Term::NEVER;
                    let term = if diverges { Term::NEVER } else { Term::UNIT };
                    return checker.add(ExprKind::Block { statements, value: None }, term, span);
                }
            };
            let term = checker.term_of(value);
            checker.add(ExprKind::Block { statements, value: Some(value) }, term, span)
        })
    }

    /// The type of a block that ends without an expression.
    fn valueless(&mut self, stmts: &[ast::StmtId], span: Span, expect: Expect) -> Term {
        let ast = self.ast();
        let last = stmts.last().map(|&stmt| &ast[stmt]);
        let last_expr =
            last.and_then(|stmt| if let StmtKind::Expr(expr) = stmt.kind { Some(expr) } else { None });
        if last_expr.is_some_and(|expr| matches!(ast[expr].kind, ast::ExprKind::Error)) {
            return Term::UNKNOWN;
        }
        match expect {
            Expect::Type(..) if self.frame().result == Term::UNKNOWN => Term::UNKNOWN,
            Expect::Type(expected, reason) if !self.terms.unify(Term::UNIT, expected) => {
                let hint = match last_expr {
                    Some(_) => "A block gives its last expression, unless `;` follows it.",
                    None if stmts.is_empty() && self.terms.head(expected) == Head::Map => {
                        "An empty map is `[:]`."
                    }
                    None => "End the block with the value that it gives.",
                };
                self.mismatch(
                    last.map_or(span, |stmt| stmt.span),
                    expected,
                    Term::UNIT,
                    reason,
                    Some(hint.to_owned()),
                );
                Term::UNKNOWN
            }
            _ => Term::UNIT,
        }
    }

    /// Brings the functions and types of a block into scope. They are registered in the first round only.
    fn declare_nested(&mut self, stmts: &[ast::StmtId], block: Span) {
        let ast = self.ast();
        let item =
            |&stmt: &ast::StmtId| if let StmtKind::Item(item) = ast[stmt].kind { Some(item) } else { None };
        if !stmts.iter().any(|stmt| item(stmt).is_some()) {
            return;
        }
        for name in stmts.iter().filter_map(|stmt| item_name(&ast, item(stmt)?)) {
            self.reveal(name.symbol, None);
        }
        let (outer, fresh) = (self.context.home, ScopeId::from_index(self.scopes.len()));
        let scope = *self.block_scopes.entry(block).or_insert(fresh);
        if scope == fresh {
            self.scopes.push(Scope {
                parent: Some(outer.scope),
                is_library: self.context.is_library,
                ..Scope::default()
            });
            self.within(Home { scope, ..outer }, self.no_generics.clone(), |checker| checker.declare(stmts));
        }
        self.context.home.scope = scope;
    }

    fn statements(&mut self, stmts: &[ast::StmtId], binds_globals: bool, flow: &mut Flow) -> Vec<Statement> {
        let ast = self.ast();
        let mut statements = Vec::with_capacity(stmts.len() + 1);
        for stmt in stmts.iter().map(|&stmt| &ast[stmt]) {
            let statement = match stmt.kind {
                StmtKind::Item(_) => continue,
                StmtKind::Expr(expr) => match self.session.as_ref().and_then(|session| session.value) {
                    Some((global, span)) if binds_globals && span == stmt.span => {
                        self.entry_value(global, expr)
                    }
                    _ => Statement::Expr(self.discarded(expr)),
                },
                StmtKind::Let { storage, pattern, ty, value, otherwise, .. } => {
                    let global_at = binds_globals.then_some(stmt.span.end);
                    self.let_statement(Placed { storage, pattern, ty, value }, otherwise, global_at)
                }
            };
            self.note_reached(flow, stmt.span);
            let (Statement::Expr(value) | Statement::Let { value, .. }) = statement;
            if self.term_of(value) == Term::NEVER && !flow.diverges {
                *flow = Flow { diverges: true, exit: Some(stmt.span).filter(|_| !is_while(&ast, stmt)) };
            }
            statements.push(statement);
        }
        statements
    }

    fn entry_value(&mut self, global: GlobalId, expr: ast::ExprId) -> Statement {
        let value = self.infer(expr);
        let term = Some(self.term_of(value)).filter(|&term| term != Term::NEVER).unwrap_or(Term::UNIT);
        self.globals[global.index()].term = Some(term);
        Statement::Let {
            pattern: self.add_pattern(PatternKind::Global(global), term),
            value,
            otherwise: None,
        }
    }

    fn note_reached(&mut self, flow: &mut Flow, span: Span) {
        if let Some(exit) = flow.exit.take() {
            let warning = Diagnostic::warning("unreachable code", span, "this never runs");
            self.draft.warnings.push(warning.label(exit, "nothing gets past this"));
        }
    }

    fn let_statement(
        &mut self,
        placed @ Placed { pattern, ty, value, .. }: Placed,
        otherwise: Option<ast::ExprId>,
        global_at: Option<u32>,
    ) -> Statement {
        let ast = self.ast();
        let span = ast[pattern].span;
        let lesson = self.round.lessons.get(&span).map(|&ty| Term::from(ty));
        let pending = self.draft.pending_closures.len();
        if let (ast::PatternKind::Binding { name, .. }, ast::ExprKind::Closure { .. }) =
            (&ast[pattern].kind, &ast[value].kind)
        {
            self.draft.pending_closures.push(name.symbol);
        }
        let (value, term) = match (ty, lesson) {
            (Some(ty), _) => {
                let term = self.annotation(ty);
                lesson.into_iter().for_each(|lesson| _ = self.terms.unify(term, lesson));
                match ast[value].kind {
                    ast::ExprKind::Unset => (self.invalid(span), term),
                    _ => (self.check(value, term, Reason::Annotation(ast[ty].span)), term),
                }
            }
            (None, Some(lesson)) => (self.check(value, lesson, Reason::Plain), lesson),
            (None, None) => self.value(value),
        };
        self.draft.pending_closures.truncate(pending);
        self.check_floor_division(value);
        let term = self.terms.default_numbers(term, Excuse::Tainted);
        let value = self.placed_value(placed, value, term);
        self.check_depth(span);
        if !matches!(ast[pattern].kind, ast::PatternKind::Wildcard) {
            self.keep_open(term, span, OpenKind::Let);
        }
        let otherwise = otherwise.map(|block| self.diverging_block(block));
        let mut binder = Binder::new(Origin::Let, otherwise.is_some());
        binder.global_at = global_at;
        binder.binds_copies = otherwise.is_some() || self.is_stored(value);
        Statement::Let { pattern: self.bind(pattern, term, binder), value, otherwise }
    }

    fn diverging_block(&mut self, block: ast::ExprId) -> ExprId {
        let expr = self.infer(block);
        if !matches!(self.term_of(expr), Term::NEVER | Term::UNKNOWN) {
            let hint =
                "End it with `return`, `break`, `continue`, `panic(...)` or a function that is `-> Never`."
                    .to_owned();
            let title = "the `else` of a `let` must not finish";
            self.error_with_hint(
                title,
                self.span_of(expr),
                "the code after it would lack its variables",
                hint,
            );
        }
        expr
    }
}

/// `while true` does not finish, but readers of Rust expect to write a value after it.
fn is_while(ast: &Ast, stmt: &ast::Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Expr(expr) if matches!(ast[expr].kind, ast::ExprKind::While { .. }))
}
