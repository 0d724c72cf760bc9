//! A typed tree under construction, with the variables in scope and the checks that are still owed.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use zyn_source::{Diagnostic, Span};
use zyn_syntax::{Symbol, ast};
use zyn_types::tree::{
    Expr, ExprId, ExprKind, Literal, Local, LocalId, Pattern, PatternId, PatternKind, TypeRef,
};
use zyn_types::{AdtId, Builtin, FunctionId};

use super::Reason;
use super::loops::Loop;
use super::places::Place;
use crate::checker::Checker;
use crate::exhaustive::Coverage;
use crate::terms::Term;
use crate::warnings::Usage;

#[derive(Default)]
pub struct Draft {
    pub params: Vec<LocalId>,
    pub value: Option<ExprId>,
    pub result: Term,
    pub exprs: Vec<Expr>,
    pub patterns: Vec<Pattern>,
    pub locals: Vec<Local>,
    pub types: Vec<Term>,
    /// One for each local.
    pub facts: Vec<LocalFacts>,
    pub deferred: Vec<Deferred>,
    pub open: Vec<Open>,
    pub warnings: Vec<Diagnostic>,
    pub usage: Usage,

    pub(super) is_top_level: bool,
    pub(super) is_test: bool,
    /// What a generator yields.
    pub(super) element: Option<Term>,
    /// The calls that give a stream, each with the array that its function is written to give.
    pub(super) lazy_results: HashMap<ExprId, Term>,
    /// Whether `?` ends the program.
    pub(super) ends_program: bool,
    /// A syntax error may have swallowed a declaration, so an unknown name is no news.
    pub(super) has_lost_names: bool,
    pub(super) visible: HashMap<Symbol, LocalId>,
    /// What each name meant before, to restore at the end of its block.
    pub(super) shadowed: Vec<(Symbol, Option<LocalId>)>,
    /// The function, then the closures around the current place.
    pub(super) frames: Vec<Frame>,
    pub(super) loops: Vec<Loop>,
    pub(super) loop_count: u32,
    /// The arrays that enclosing `for mut` loops go over.
    pub(super) iterated: Vec<(Place, Span)>,
    /// The type that the last pattern with an error did not suit.
    pub(super) misfit: Option<Term>,
    /// The ranges that are written without an end.
    pub(super) endless_ranges: HashSet<ExprId>,
    /// The names that enclosing `let`s are about to bind to closures.
    pub(super) pending_closures: Vec<Symbol>,
}

impl Draft {
    /// The variables in scope, each with the place of its declaration.
    pub fn visible_locals(&self) -> impl Iterator<Item = (Symbol, Span)> {
        self.visible.iter().map(|(&name, local)| (name, self.facts[local.index()].span))
    }
}

pub(super) struct Frame {
    pub result: Term,
    pub reason: Reason,
    /// The first `return` or `?`.
    pub first_exit: Option<Span>,
    pub first_local: usize,
    pub first_loop: usize,
    pub captures: Vec<LocalId>,
    pub captured: HashSet<LocalId>,
}

impl Frame {
    pub fn new(result: Term, reason: Reason, first_local: usize, first_loop: usize) -> Frame {
        let (captures, captured) = (Vec::new(), HashSet::new());
        Frame { result, reason, first_exit: None, first_local, first_loop, captures, captured }
    }
}

pub struct LocalFacts {
    pub span: Span,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Param,
    ClosureParam,
    Let,
    For,
    /// Of a `for` over a range.
    Counter,
    /// A plain `self` that is passed as `mut`; see [`crate::declarations::Signature::has_fixed_receiver`].
    FixedReceiver,
    Arm,
    /// Made by the checker.
    Hidden,
}

/// A type that is not known in full where it first appears.
pub struct Open {
    pub term: Term,
    pub span: Span,
    pub kind: OpenKind,
}

#[derive(Clone, Copy)]
pub enum OpenKind {
    Let,
    ClosureParam,
    Result,
    TypeArgument { function: Symbol, param: Symbol },
}

impl OpenKind {
    pub fn is_variable(self) -> bool {
        matches!(self, OpenKind::Let | OpenKind::ClosureParam)
    }
}

pub enum Deferred {
    Bound {
        subject: Term,
        interface: Term,
        span: Span,
        need: Need,
    },
    /// A literal that `u8` cannot hold.
    Integer {
        term: Term,
        value: i64,
        span: Span,
    },
    Spec {
        term: Term,
        options: Rc<str>,
        has_precision: bool,
        span: Span,
    },
    /// The text of a `type_of`.
    TypeName {
        literal: ExprId,
        term: Term,
    },
    Coverage(Coverage),
}

/// Why a type must have an interface.
#[derive(Clone, Copy)]
pub enum Need {
    Call(FunctionId),
    Construction(AdtId),
    Operator(&'static str),
    Conversion,
    Printing,
    MapKey,
}

impl Checker<'_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        let innermost = self.draft.frames.len() - 1;
        &mut self.draft.frames[innermost]
    }

    pub(super) fn type_ref(&mut self, term: Term) -> TypeRef {
        self.draft.types.push(term);
        TypeRef::from_index(self.draft.types.len() - 1)
    }

    pub(super) fn add(&mut self, kind: ExprKind, term: Term, span: Span) -> ExprId {
        let ty = self.type_ref(term);
        self.draft.exprs.push(Expr { kind, ty, span });
        ExprId::from_index(self.draft.exprs.len() - 1)
    }

    pub(super) fn add_pattern(&mut self, kind: PatternKind, term: Term) -> PatternId {
        let ty = self.type_ref(term);
        self.draft.patterns.push(Pattern { kind, ty });
        PatternId::from_index(self.draft.patterns.len() - 1)
    }

    pub(super) fn invalid(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Invalid, Term::UNKNOWN, span)
    }

    pub(super) fn unit(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Tuple(Vec::new()), Term::UNIT, span)
    }

    pub(super) fn integer(&mut self, value: i64, span: Span) -> ExprId {
        self.add(ExprKind::Literal(Literal::Int(value)), Term::INT, span)
    }

    pub(super) fn string(&mut self, text: Rc<str>, span: Span) -> ExprId {
        self.add(ExprKind::Literal(Literal::Str(text)), Term::STR, span)
    }

    pub(super) fn term_of(&mut self, expr: ExprId) -> Term {
        self.terms.resolve(self.draft.types[self.draft.exprs[expr.index()].ty.index()])
    }

    pub(super) fn span_of(&self, expr: ExprId) -> Span {
        self.draft.exprs[expr.index()].span
    }

    pub(super) fn kind_of(&self, expr: ExprId) -> &ExprKind {
        &self.draft.exprs[expr.index()].kind
    }

    pub(super) fn add_local(&mut self, name: ast::Name, term: Term, is_mut: bool, origin: Origin) -> LocalId {
        let ty = self.type_ref(term);
        self.draft.locals.push(Local { name: self.text(name.symbol), ty, is_mut, is_captured: false });
        self.draft.facts.push(LocalFacts { span: name.span, origin });
        LocalId::from_index(self.draft.locals.len() - 1)
    }

    /// A pattern that binds a nameless local, and an expression that reads it.
    pub(super) fn hidden_binding(&mut self, term: Term, span: Span) -> (PatternId, ExprId) {
        let local =
            self.add_local(ast::Name { symbol: Symbol::UNDERSCORE, span }, term, false, Origin::Hidden);
        (self.add_pattern(PatternKind::Local(local), term), self.add(ExprKind::Local(local), term, span))
    }

    /// Makes a name mean a local, or none, to the end of the block. Gives what it meant before.
    pub(super) fn reveal(&mut self, name: Symbol, local: Option<LocalId>) -> Option<LocalId> {
        let before = match local {
            Some(local) => self.draft.visible.insert(name, local),
            None => self.draft.visible.remove(&name),
        };
        self.draft.shadowed.push((name, before));
        before
    }

    /// Runs `work`, and then forgets the locals that it declared.
    pub(super) fn scoped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let (height, scope) = (self.draft.shadowed.len(), self.context.home.scope);
        let result = work(self);
        for (name, before) in self.draft.shadowed.drain(height..).rev() {
            match before {
                Some(local) => self.draft.visible.insert(name, local),
                None => self.draft.visible.remove(&name),
            };
        }
        self.context.home.scope = scope;
        result
    }

    pub(super) fn keep_open(&mut self, term: Term, span: Span, kind: OpenKind) {
        if self.terms.ground(term).is_none() {
            self.draft.open.push(Open { term, span, kind });
        }
    }

    pub(super) fn require(&mut self, subject: Term, interface: Term, span: Span, need: Need) {
        self.learn_from_bound(subject, interface);
        self.draft.deferred.push(Deferred::Bound { subject, interface, span, need });
    }

    pub(super) fn require_builtin(&mut self, subject: Term, builtin: Builtin, span: Span, need: Need) {
        if !self.terms.resolve(subject).pooled().is_some_and(|ty| crate::bounds::is_native(ty, builtin)) {
            let interface = self.builtin_interface(builtin).into();
            self.draft.deferred.push(Deferred::Bound { subject, interface, span, need });
        }
    }
}
