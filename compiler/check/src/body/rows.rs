//! The calls of the library that read data files: a row type that is not given is inferred by the host.

use std::rc::Rc;

use zyn_source::Span;
use zyn_syntax::ast::{self, StmtKind};
use zyn_types::tree::{BinaryOp, ExprId, ExprKind, Literal, LocalId};
use zyn_types::{FunctionId, Ty};

use super::operands::Applied;
use super::{Expect, Origin};
use crate::checker::Checker;
use crate::declarations::{Item, Owner};
use crate::terms::{Head, Term};

/// Their one type parameter is the row, and their arguments are a path and perhaps options.
const LOADERS: [&str; 4] = ["load", "load_with", "try_load", "try_load_with"];

fn spelled(literal: &Literal) -> Option<String> {
    match literal {
        Literal::Str(text) => Some(text.to_string()),
        Literal::Int(number) => Some(number.to_string()),
        Literal::Bool(truth) => Some(truth.to_string()),
        _ => None,
    }
}

impl Checker<'_> {
    fn free_library_name(&self, function: FunctionId) -> Option<&str> {
        let decl = &self.functions[function.index()];
        (decl.owner == Owner::Free && self.is_library(decl.home)).then(|| &**self.names.text(decl.name))
    }

    /// A library function `f` takes options as one more argument if there is an `f_with` beside it.
    pub(super) fn with_options(&mut self, applied: Applied, given: usize) -> Applied {
        let signature = self.signature(applied.function);
        if given != signature.params.len() + 1 {
            return applied;
        }
        let twin = self
            .free_library_name(applied.function)
            .and_then(|name| self.names.find(&format!("{name}_with")));
        let scope = &self.scopes[self.functions[applied.function.index()].home.scope.index()];
        match twin.and_then(|name| scope.items.get(&name)).map(|entry| entry.item) {
            Some(Item::Function(function)) => Applied { function, ..applied },
            _ => applied,
        }
    }

    /// Sees a call once its arguments are checked. It may settle the row type, or make it another call.
    pub(super) fn call_on_rows(
        &mut self,
        applied: &mut Applied,
        arguments: &mut Vec<ExprId>,
        expect: Expect,
    ) {
        let Some(name) = self.free_library_name(applied.function).filter(|_| !self.context.is_library) else {
            return;
        };
        if name == "columns" {
            applied.function = self.library_function("columns_of").unwrap_or(applied.function);
            return arguments.clear();
        }
        let (checks_all, &[row]) = (name.starts_with("try_"), &applied.arguments[..]) else { return };
        if !LOADERS.contains(&name) {
            return;
        }
        // A stream may stand for an array.
        if let Expect::Type(expected, _) = expect
            && self.terms.head(expected) == Head::Array
            && let Some(element) = self.terms.argument(expected, 0)
            && let Some(wanted) = if checks_all { self.terms.argument(element, 0) } else { Some(element) }
        {
            self.terms.unify(row, wanted);
        }
        if self.terms.head(row) != Head::Variable {
            return;
        }
        match self.infer_row(arguments) {
            Some(ty) => {
                self.terms.unify(row, ty.into());
                if checks_all {
                    let count = self.terms.pool.fields(ty, 0).len();
                    (0..count).for_each(|field| self.terms.pool.name_field(ty, field));
                }
            }
            None => _ = self.terms.unify(row, Term::UNKNOWN),
        }
    }

    fn infer_row(&mut self, arguments: &[ExprId]) -> Option<Ty> {
        const DECLARE: &str =
            "declare a struct with the columns that you need, and write `load<YourStruct>(path)`";
        if arguments.iter().any(|&argument| self.term_of(argument) == Term::UNKNOWN) {
            return None;
        }
        let path = self.fixed_text(arguments[0]).ok_or(arguments[0]);
        let options = arguments.get(1).map_or(Ok(Vec::new()), |&options| self.fixed_options(options));
        let (span, label, hint) = match path.and_then(|path| Ok((path, options?))) {
            Ok((path, options)) => match self.library.infer_row(&path, &options) {
                Ok(columns) => return Some(self.row_type(&columns, self.span_of(arguments[0]))),
                Err(reason) => (
                    self.span_of(arguments[0]),
                    reason,
                    format!("To read it only when the program runs, {DECLARE}."),
                ),
            },
            Err(computed) => {
                let label = "this is not known while compiling".to_owned();
                (self.span_of(computed), label, format!("Write it out here, or {DECLARE}."))
            }
        };
        self.error_with_hint("cannot infer the type of the rows", span, label, hint);
        None
    }

    /// A literal, a `let` of one, or text that is joined from those.
    fn fixed_text(&self, expr: ExprId) -> Option<String> {
        let written = |literal: &ast::Literal| match literal {
            ast::Literal::Str(text) => Some(text.to_string()),
            ast::Literal::Int(number) => Some(number.to_string()),
            ast::Literal::Bool(truth) => Some(truth.to_string()),
            _ => None,
        };
        let (mut text, mut pending) = (String::new(), vec![expr]);
        while let Some(part) = pending.pop() {
            match self.kind_of(part) {
                ExprKind::Literal(literal) => text += &spelled(literal)?,
                ExprKind::Global(global) => text += &written(self.globals[global.index()].literal.as_ref()?)?,
                &ExprKind::Local(local) => text += &written(self.literal_of(local)?)?,
                &ExprKind::Binary(BinaryOp::Add, left, right)
                    if self.draft.types[self.draft.exprs[part.index()].ty.index()] == Term::STR =>
                {
                    pending.extend([right, left]);
                }
                ExprKind::Format(pieces) if pieces.iter().all(|piece| piece.spec.is_none()) => {
                    pending.extend(pieces.iter().rev().map(|piece| piece.value));
                }
                _ => return None,
            }
        }
        Some(text)
    }

    fn literal_of(&self, local: LocalId) -> Option<&ast::Literal> {
        let (ast, facts) = (&self.context.ast, &self.draft.facts[local.index()]);
        if facts.origin != Origin::Let || self.draft.locals[local.index()].is_mut {
            return None;
        }
        ast.stmts.iter().find_map(|stmt| match stmt.kind {
            StmtKind::Let { pattern, value, .. } if ast[pattern].span == facts.span => match &ast[value].kind
            {
                ast::ExprKind::Literal(literal) => Some(literal),
                _ => None,
            },
            _ => None,
        })
    }

    /// The fields that a struct literal gives, each element of an array or a map as a pair of its own.
    /// Fails with the part that is computed.
    fn fixed_options(&mut self, options: ExprId) -> Result<Vec<(String, String)>, ExprId> {
        let (term, whole): (Term, Span) = (self.term_of(options), self.span_of(options));
        let (Head::Adt(id), ExprKind::Struct { fields, base: None }) =
            (self.terms.head(term), self.kind_of(options))
        else {
            return Err(options);
        };
        let mut pairs = Vec::new();
        // A default has the span of the struct's name.
        for &(position, value) in fields.iter().filter(|field| self.span_of(field.1).start != whole.start) {
            let name: &Rc<str> = &self.terms.pool.adt(id).variants[0].fields[position as usize].name;
            let parts = match self.kind_of(value) {
                ExprKind::Array(elements) => elements.clone(),
                ExprKind::Map(entries) => entries.iter().flat_map(|&(key, value)| [key, value]).collect(),
                _ => vec![value],
            };
            for part in parts {
                pairs.push((name.to_string(), self.fixed_text(part).ok_or(part)?));
            }
        }
        Ok(pairs)
    }
}
