//! Blocks and the statements in them.

use zyn_source::{Diagnostic, Span};

use super::{Context, Parser};
use crate::ast::*;
use crate::token::Kind;

impl Parser<'_> {
    /// Statements up to the end of the group or, given a margin, up to a line that is not indented past it.
    pub(super) fn statements(&mut self, margin: Option<u16>) -> Vec<StmtId> {
        let outer = (self.failed, self.element_start);
        let mut stmts = Vec::new();
        loop {
            while self.eat(Kind::Semicolon) {}
            let token = self.token();
            if token.kind.is_closer()
                || token.starts_line && margin.is_some_and(|margin| token.indent <= margin)
            {
                break;
            }
            (self.failed, self.element_start) = (false, self.at);
            stmts.push(self.statement(true));
            if self.failed {
                self.skip_element(Kind::Semicolon);
            }
        }
        (self.failed, self.element_start) = outer;
        stmts
    }

    pub(super) fn block(&mut self) -> ExprId {
        if !self.is(Kind::OpenBrace) {
            return self.nested_expr(Self::block_without_braces);
        }
        let start = self.span();
        let kind = self.group(|p| {
            let stmts = p.statements(None);
            p.block_kind(stmts)
        });
        self.expr(kind.unwrap_or(ExprKind::Error), start)
    }

    fn block_kind(&mut self, mut stmts: Vec<StmtId>) -> ExprKind {
        let tail = match stmts.last().map(|&last| &self.ast[last].kind) {
            Some(&StmtKind::Expr(tail)) if self.previous().kind != Kind::Semicolon => Some(tail),
            _ => None,
        };
        if tail.is_some() {
            stmts.pop();
            self.ast.stmts.pop();
        }
        ExprKind::Block { stmts, tail }
    }

    /// Reads a block in the manner of Python or Lua, or one that lacks its `{`, by its indentation.
    fn block_without_braces(&mut self) -> ExprId {
        let start = self.gap();
        let margin = self.tokens[self.element_start].indent;
        let has_opener = self.continues() && (self.is(Kind::Colon) || matches!(self.word(), "then" | "do"));
        if has_opener {
            self.report(self.colon_block());
            self.bump();
        } else {
            self.expected_with("`{`", Some("a body goes between `{` and `}`, even if it is one line"));
            if !self.token().starts_line {
                return self.expr(ExprKind::Error, start);
            }
        }
        let outer = std::mem::replace(&mut self.context, Context { newlines_count: true, in_head: false });
        let stmts = if self.token().starts_line {
            self.statements(Some(margin))
        } else {
            vec![self.statement(false)]
        };
        self.context = outer;
        let kind = self.block_kind(stmts);
        if (self.is(Kind::Stray) || self.word() == "end") && self.token().indent >= margin {
            self.bump();
        }
        self.expr(kind, start)
    }

    fn statement(&mut self, must_end: bool) -> StmtId {
        let start = self.span();
        let mut kind = self.statement_kind();
        let token = self.token();
        let has_ended = token.starts_line || token.kind == Kind::Semicolon || token.kind.is_closer();
        let needs_no_end = matches!(self.previous().kind, Kind::CloseBrace | Kind::Skipped)
            && match kind {
                StmtKind::Expr(value) => self.ends_with_block(value),
                StmtKind::Item(_) => true,
                StmtKind::Let { otherwise, .. } => otherwise.is_some(),
            };
        if must_end && !has_ended && !needs_no_end {
            self.expected_with("the end of the statement", Some(self.run_on_hint()));
        }
        if let StmtKind::Expr(value) | StmtKind::Let { value, .. } = &mut kind {
            *value = self.unless_failed(*value);
        }
        self.ast.stmts.push(Stmt { kind, span: self.since(start) });
        StmtId(self.ast.stmts.len() as u32 - 1)
    }

    fn ends_with_block(&self, value: ExprId) -> bool {
        use ExprKind::*;
        matches!(
            self.ast[value].kind,
            Block { .. } | If { .. } | Match { .. } | While { .. } | Loop { .. } | For { .. }
        )
    }

    fn statement_kind(&mut self) -> StmtKind {
        let start = self.span();
        if self.is(Kind::Name) && !self.at_storage() && !self.at_placement_item() {
            if self.refuse_foreign_statement() {
                return StmtKind::Expr(self.expr(ExprKind::Error, start));
            }
            self.respell_first_word(true);
            if let Some(declaration) = self.foreign_let() {
                return declaration;
            }
        }
        if self.is(Kind::Mut) && self.ahead(1).kind == Kind::Name {
            self.misspelt("`mut` alone", "let mut");
            return self.let_rest(false, false, None);
        }
        if !self.is(Kind::Let) && !self.at_item() {
            return StmtKind::Expr(self.expression_statement());
        }
        let modifiers = if self.is(Kind::Let) { Modifiers::default() } else { self.modifiers() };
        let storage = self.at_storage().then(|| self.storage());
        if !self.is(Kind::Let) {
            let item = self.item(modifiers, start);
            return item.map_or_else(|| StmtKind::Expr(self.expr(ExprKind::Error, start)), StmtKind::Item);
        }
        if let Some(attribute) = modifiers.attributes.first() {
            self.report(Diagnostic::error("a `let` takes no attribute", attribute.span, "remove this"));
        }
        let is_mut = matches!(self.text_of(self.token()), "var" | "local" | "auto");
        self.bump();
        self.let_rest(modifiers.is_pub, is_mut, storage)
    }

    /// `int x = 1`, `x := 1` and `x: i64 = 1`.
    fn foreign_let(&mut self) -> Option<StmtKind> {
        let (next, third) = (self.ahead(1), self.ahead(2));
        if !self.is(Kind::Name) || next.starts_line || self.at_item() {
            return None;
        }
        let has_type_first = next.kind == Kind::Name && third.kind == Kind::Eq;
        let has_type_after = next.kind == Kind::Colon && third.kind == Kind::Name && !third.starts_line;
        if !(has_type_first || has_type_after || next.kind == Kind::ColonEq) {
            return None;
        }
        let error = Diagnostic::error("a new variable starts with `let`", self.span(), "");
        self.report(
            error.hint("write `let name = value`, or `let mut name: i64 = value` for one that changes"),
        );
        if has_type_first {
            self.bump();
        } else if next.kind == Kind::ColonEq {
            self.tokens[self.at + 1].kind = Kind::Eq;
        }
        Some(self.let_rest(false, true, None))
    }

    fn let_rest(&mut self, is_pub: bool, is_mut: bool, storage: Option<Storage>) -> StmtKind {
        let pattern = self.binding_pattern(is_mut).0;
        let ty = self.eat_on_line(Kind::Colon).then(|| self.ty());
        if self.is(Kind::ColonEq) {
            self.respell(Kind::Eq, "=");
        }
        let has_ended = self.token().starts_line || self.is(Kind::Semicolon) || self.kind().is_closer();
        let may_be_unset = ty.is_some()
            && matches!(self.ast[pattern].kind, PatternKind::Binding { is_mut: true, inner: None, .. });
        let value = if self.eat(Kind::Eq) {
            self.expression()
        } else if may_be_unset && has_ended {
            return StmtKind::Let {
                is_pub,
                storage,
                pattern,
                ty,
                value: self.expr(ExprKind::Unset, self.after_previous()),
                otherwise: None,
            };
        } else {
            let hint = match self.kind() {
                Kind::Comma => "several names go in parentheses: `let (a, b) = (1, 2)`",
                _ if storage.is_some() => "without a first value, write `let mut name: Type`",
                _ => "a variable gets its first value where it is declared",
            };
            self.expected_with("`=`", Some(hint));
            self.expr(ExprKind::Error, self.after_previous())
        };
        let otherwise = self.eat(Kind::Else).then(|| self.block());
        StmtKind::Let { is_pub, storage, pattern, ty, value, otherwise }
    }

    /// An expression or assignment where a statement or an arm's body starts. There, what follows a
    /// block starts the next one, unless it can only go on with the block's value.
    pub(super) fn expression_statement(&mut self) -> ExprId {
        if !matches!(
            self.kind(),
            Kind::If | Kind::Match | Kind::OpenBrace | Kind::While | Kind::For | Kind::Loop | Kind::Label
        ) {
            return self.assignment();
        }
        let first = self.operand();
        let has_value =
            matches!(self.ast[first].kind, ExprKind::Match { .. } | ExprKind::If { otherwise: Some(_), .. });
        match self.kind() {
            Kind::Minus if has_value => {}
            kind if kind != Kind::Star && kind.starts_expression() => return first,
            _ => {}
        }
        let first = self.postfix(first);
        self.expression_after(first)
    }

    pub(super) fn assignment(&mut self) -> ExprId {
        let start = self.span();
        if self.is(Kind::PlusPlus) && self.ahead(1).kind == Kind::Name {
            let op_span = self.step_operator();
            let target = self.expression();
            return self.step(BinaryOp::Add, op_span, target, start);
        }
        let target = self.expression();
        if !self.continues() {
            return target;
        }
        if self.at_step() {
            let op = if self.is(Kind::Minus) { BinaryOp::Sub } else { BinaryOp::Add };
            let op_span = self.step_operator();
            return self.step(op, op_span, target, start);
        }
        let Some((op, tokens)) = self.assignment_operator() else { return target };
        let op_start = self.span();
        self.at += tokens;
        let op_span = self.since(op_start);
        let value = self.expression();
        self.expr(ExprKind::Assign { op, op_span, target, value }, start)
    }

    /// The operator and how many tokens it has.
    pub(super) fn assignment_operator(&self) -> Option<(Option<BinaryOp>, usize)> {
        let op = match self.kind() {
            Kind::Eq => return Some((None, 1)),
            Kind::Gt if self.is_joined(1, Kind::Gt) && self.is_joined(2, Kind::Eq) => {
                return Some((Some(BinaryOp::Shr), 3));
            }
            Kind::PlusEq => BinaryOp::Add,
            Kind::MinusEq => BinaryOp::Sub,
            Kind::StarEq => BinaryOp::Mul,
            Kind::SlashEq => BinaryOp::Div,
            Kind::PercentEq => BinaryOp::Rem,
            Kind::AmpEq => BinaryOp::BitAnd,
            Kind::CaretEq => BinaryOp::BitXor,
            Kind::PipeEq => BinaryOp::BitOr,
            Kind::ShlEq => BinaryOp::Shl,
            _ => return None,
        };
        Some((Some(op), 1))
    }

    /// At a `++` or `--` that ends a statement.
    pub(super) fn at_step(&self) -> bool {
        let after = match self.kind() {
            Kind::PlusPlus => self.ahead(1),
            Kind::Minus if self.is_joined(1, Kind::Minus) => self.ahead(2),
            _ => return false,
        };
        after.starts_line || matches!(after.kind, Kind::Semicolon | Kind::CloseBrace | Kind::Comma)
    }

    fn step_operator(&mut self) -> Span {
        let start = self.span();
        self.at += if self.is(Kind::Minus) { 2 } else { 1 };
        self.since(start)
    }

    fn step(&mut self, op: BinaryOp, op_span: Span, target: ExprId, start: Span) -> ExprId {
        let sign = op.text();
        let label = format!("write `{sign}= 1` after the variable");
        self.report(Diagnostic::error(format!("Zyn writes `{sign}= 1`, not `{sign}{sign}`"), op_span, label));
        let value = self.expr(ExprKind::Literal(Literal::Int(1)), op_span);
        self.expr(ExprKind::Assign { op: Some(op), op_span, target, value }, start)
    }
}
