//! A `let` that has `external`, `internal`, a fixed length or no initialiser.

use zyn_source::{Diagnostic, Span, deeper, limits};
use zyn_syntax::ast::{self, TypeKind};
use zyn_types::placement::{Declaration, Storage};
use zyn_types::tree::{Callee, ExprId, ExprKind, Literal, PatternKind, Statement};
use zyn_types::{AdtKind, FunctionId, Ty, TyKind, Variable};

use super::{Origin, Reason};
use crate::checker::{Checker, counted};
use crate::terms::{Head, Term};

const RESIZING_METHODS: [&str; 12] = [
    "push",
    "pop",
    "insert",
    "remove",
    "swap_remove",
    "truncate",
    "split_off",
    "clear",
    "resize",
    "retain",
    "dedup",
    "extend",
];

/// The parts of a `let` that say where it lies.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub storage: Option<ast::Storage>,
    pub pattern: ast::PatternId,
    pub ty: Option<ast::TypeId>,
    pub value: ast::ExprId,
}

impl Checker<'_> {
    /// Replaces the checked value of a `let` with one that has its stated length and place.
    pub(super) fn placed_value(&mut self, placed: Placed, value: ExprId, term: Term) -> ExprId {
        let ast = self.ast();
        let fixed = placed.ty.and_then(|ty| match ast[ty].kind {
            TypeKind::FixedArray { element, len } => Some((element, len)),
            _ => None,
        });
        let is_unset = matches!(ast[placed.value].kind, ast::ExprKind::Unset);
        if placed.storage.is_none() && fixed.is_none() && !is_unset || term == Term::UNKNOWN {
            return value;
        }
        let ast::PatternKind::Binding { name, inner: None, .. } = ast[placed.pattern].kind else {
            if placed.storage.is_some() {
                self.error("this `let` must have one name", ast[placed.pattern].span, "this is a pattern");
            }
            return value;
        };
        let storage = match placed.storage {
            None => Storage::Planned,
            Some(ast::Storage { is_external: false, .. }) => Storage::Internal,
            Some(ast::Storage { heap, span, .. }) => Storage::External(self.heap_named(span.file, heap)),
        };
        let is_array = self.terms.head(term) == Head::Array;
        if is_array {
            self.heaps.fixed_lengths.insert(name.span);
        }
        let declare = |checker: &mut Self| checker.note_declaration(name, storage, is_array, !is_unset);
        if let Some(ty) = placed.ty.filter(|_| is_unset) {
            self.terms.taint(term);
            let Some((element, len)) = fixed else {
                let is_external = matches!(storage, Storage::External(_));
                if is_external {
                    declare(self);
                }
                return self.zero(ty, is_external);
            };
            let arguments = [self.zero(element, false), self.length(len), declare(self)];
            return self.call_library("declare_array", &arguments, name.span);
        }
        if !is_array {
            if matches!(storage, Storage::External(_)) {
                declare(self);
            }
            return value;
        }
        let is_plain = self.check_evident_length(fixed.map(|(_, len)| len), placed.value);
        let len = fixed.map(|(_, len)| self.length(len));
        if let (Storage::Planned, Some(len)) = (storage, len) {
            let span = self.span_of(value);
            return if is_plain { value } else { self.call_library("of_length", &[value, len], span) };
        }
        let declaration = declare(self);
        self.initialised(value, len.filter(|_| !is_plain), declaration, term, name.span)
    }

    fn note_declaration(
        &mut self,
        name: ast::Name,
        storage: Storage,
        is_array: bool,
        has_initialiser: bool,
    ) -> ExprId {
        let (text, span) = (self.text(name.symbol), name.span);
        let namesakes = self.scopes[self.module_scope().index()].globals.get(&name.symbol);
        let global = (namesakes.filter(|_| matches!(storage, Storage::External(_))))
            .and_then(|all| all.iter().copied().find(|id| self.globals[id.index()].name.span == span));
        global.into_iter().for_each(|id| self.globals[id.index()].is_shared = true);
        let declaration = Declaration { name: text, span, storage, is_array, has_initialiser, global };
        let all = &mut self.heaps.placement.declarations;
        let index = *self.heaps.declarations.entry(span).or_insert(all.len() as u32);
        match all.get_mut(index as usize) {
            Some(earlier_round) => *earlier_round = declaration,
            None => all.push(declaration),
        }
        self.integer(index.into(), span)
    }

    /// The `N` of `[T; N]`.
    fn length(&mut self, written: ast::ExprId) -> ExprId {
        let len = self.check(written, Term::INT, Reason::Plain);
        self.constant_length(len)
    }

    fn constant_length(&mut self, len: ExprId) -> ExprId {
        let span = self.span_of(len);
        match *self.kind_of(len) {
            ExprKind::Literal(Literal::Int(..0)) => {
                self.error("a length cannot be negative", span, "");
                len
            }
            ExprKind::Literal(_) | ExprKind::Invalid => len,
            _ => self.add(ExprKind::Comptime { value: len, is_required: true }, Term::INT, span),
        }
    }

    /// Whether the source alone shows if an initialiser has the stated length.
    fn check_evident_length(&mut self, stated: Option<ast::ExprId>, value: ast::ExprId) -> bool {
        let ast = self.ast();
        let literal = |expr: ast::ExprId| match ast[expr].kind {
            ast::ExprKind::Literal(ast::Literal::Int(value)) => usize::try_from(value).ok(),
            _ => None,
        };
        let given = match ast[value].kind {
            ast::ExprKind::Array(ref elements) => Some(elements.len()),
            ast::ExprKind::Repeat { count, .. } => literal(count),
            _ => None,
        };
        let Some(((stated, len), given)) = stated.and_then(|it| Some((it, literal(it)?))).zip(given) else {
            return false;
        };
        if len != given {
            let label = format!("this has {}", counted(given, "element"));
            let error = Diagnostic::error("this array has the wrong length", ast[value].span, label);
            self.report(error.label(ast[stated].span, format!("expected {len}")));
        }
        true
    }

    /// A declared array that gets the elements of `value`. A literal is stored without a second array.
    fn initialised(
        &mut self,
        value: ExprId,
        len: Option<ExprId>,
        declaration: ExprId,
        term: Term,
        span: Span,
    ) -> ExprId {
        let element = self.terms.arguments(term)[0];
        let declare = |checker: &mut Self, len: ExprId| {
            let zero = checker.call_library("zeroed", &[], span);
            let zero = checker.coerce(zero, element, Reason::Plain);
            checker.call_library("declare_array", &[zero, len, declaration], span)
        };
        let at = self.span_of(value);
        match (self.kind_of(value).clone(), len) {
            (ExprKind::Array(elements), None) => {
                let len = self.integer(elements.len() as i64, span);
                let array = declare(self, len);
                self.with_elements(array, &elements, term, span)
            }
            (ExprKind::Call(callee, arguments), _) if self.is_filled(&callee) => {
                let len = len.unwrap_or_else(|| self.constant_length(arguments[1]));
                let array = declare(self, len);
                // The count is in the tree once: as the length, or else here, to be compared with it.
                if self.span_of(len) == self.span_of(arguments[1]) {
                    return self.call_library("set_to_all", &[array, arguments[0]], at);
                }
                self.call_library("set_to_repeat", &[array, arguments[0], arguments[1]], at)
            }
            (_, Some(len)) => {
                let array = declare(self, len);
                self.call_library("set_to_copy", &[array, value], at)
            }
            (ExprKind::Invalid, None) => value,
            (_, None) => {
                let hint = format!("State it in the type: `[{}; 100]`.", self.describe(element));
                self.error_with_hint(
                    "this array needs a fixed length",
                    span,
                    "its place depends on that",
                    hint,
                );
                value
            }
        }
    }

    fn is_filled(&self, callee: &Callee) -> bool {
        let Callee::Function(id, _) = callee else { return false };
        let function = &self.functions[id.index()];
        self.is_library(function.home) && &**self.names.text(function.name) == "filled"
    }

    fn with_elements(&mut self, array: ExprId, elements: &[ExprId], term: Term, span: Span) -> ExprId {
        let name = ast::Name { symbol: zyn_syntax::Symbol::UNDERSCORE, span };
        let local = self.add_local(name, term, true, Origin::Hidden);
        let pattern = self.add_pattern(PatternKind::Local(local), term);
        let mut statements = vec![Statement::Let { pattern, value: array, otherwise: None }];
        let element = self.terms.arguments(term)[0];
        for (index, &value) in (0..).zip(elements) {
            let (array, index) = (self.add(ExprKind::Local(local), term, span), self.integer(index, span));
            let place = self.add(ExprKind::Index(array, index), element, span);
            statements.push(Statement::Expr(self.add(
                ExprKind::Assign { place, op: None, value },
                Term::UNIT,
                span,
            )));
        }
        let value = Some(self.add(ExprKind::Local(local), term, span));
        self.add(ExprKind::Block { statements, value }, term, span)
    }

    /// What a variable of a written type holds if it has no initialiser.
    fn zero(&mut self, written: ast::TypeId, is_external: bool) -> ExprId {
        let ast = self.ast();
        let span = ast[written].span;
        if let TypeKind::FixedArray { element, len } = ast[written].kind {
            let arguments = [deeper(|| self.zero(element, false)), self.length(len)];
            let element = self.term_of(arguments[0]);
            let array = self.terms.apply(Head::Array, &[element]);
            return self.call_library_static(array, "filled", &arguments, span);
        }
        let term = self.annotation(written);
        let mut budget = limits::ZERO_PARTS;
        let zero = self.terms.ground(term).and_then(|ty| self.zero_of(ty, is_external, &mut budget, span));
        zero.unwrap_or_else(|| {
            let hint = match self.terms.head(term) {
                Head::Array => "Give it a value, as in `= []`, or a fixed length, as in `[i64; 100]`.",
                _ => "Give the variable its first value with `=`.",
            };
            let place = if is_external { " in a memory block" } else { "" };
            let name = self.describe(term);
            let label = match budget {
                0 => format!("`{name}` has no zero within the limit of {} parts", limits::ZERO_PARTS),
                _ => format!("`{name}` has no zero{place}"),
            };
            self.error_with_hint("this variable needs an initialiser", span, label, hint.to_owned());
            self.invalid(span)
        })
    }

    /// The zero of an external variable is never stored, so it can hold no string.
    fn zero_of(&mut self, ty: Ty, is_external: bool, budget: &mut u32, span: Span) -> Option<ExprId> {
        *budget = budget.checked_sub(1)?;
        let mut zeros = |checker: &mut Self, types: &[Ty]| -> Option<Vec<ExprId>> {
            types.iter().map(|&ty| deeper(|| checker.zero_of(ty, is_external, budget, span))).collect()
        };
        let kind = match self.terms.pool.kind(ty).clone() {
            TyKind::Int | TyKind::Byte | TyKind::Float => ExprKind::Literal(Literal::Int(0)),
            TyKind::Bool => ExprKind::Literal(Literal::Bool(false)),
            TyKind::Char => ExprKind::Literal(Literal::Char('\0')),
            TyKind::Str if !is_external => ExprKind::Literal(Literal::Str("".into())),
            TyKind::Unknown => ExprKind::Invalid,
            TyKind::Tuple(parts) => ExprKind::Tuple(zeros(self, &parts)?),
            TyKind::Adt(id, arguments) => {
                let adt = self.terms.pool.adt(id);
                let kind = adt.kind;
                let fields: Vec<Ty> = adt.variants.first()?.fields.iter().map(|field| field.ty).collect();
                let fields: Vec<Ty> =
                    fields.iter().map(|&ty| self.terms.pool.substitute(ty, &arguments)).collect();
                match kind {
                    AdtKind::Enum => ExprKind::Variant(0, zeros(self, &fields)?),
                    // The library's structs keep promises about their private fields.
                    AdtKind::Struct if !self.is_library(self.adts[id.index()].home) => {
                        ExprKind::Struct { fields: (0..).zip(zeros(self, &fields)?).collect(), base: None }
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(self.add(kind, ty.into(), span))
    }

    pub(super) fn check_resizing(&mut self, variable: Variable, method: FunctionId, span: Span) {
        let declared = match variable {
            Variable::Local(local) => self.draft.facts[local.index()].span,
            Variable::Global(global) => self.globals[global.index()].name.span,
        };
        let name = self.names.text(self.functions[method.index()].name);
        if self.heaps.fixed_lengths.contains(&declared) && RESIZING_METHODS.contains(&&**name) {
            let error = Diagnostic::error(
                "this array has a fixed length",
                span,
                format!("`{name}` changes the length"),
            );
            self.report(error.label(declared, "declared here"));
        }
    }
}
