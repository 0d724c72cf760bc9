//! Text from values: f-strings, and printing derived for types without an `impl Show`.
//! Everything appends to one string, which is passed in owned and given back.

use std::rc::Rc;

use smallvec::smallvec;
use zyn_bytecode::Slot;
use zyn_source::Span;
use zyn_types::tree::{ExprId, ExprKind, Piece};
use zyn_types::{AdtKind, Builtin, Ty, TyKind};

use super::assign::is_scalar;
use super::builder::Builder;
use super::dispatch::Method;
use super::{Lowered, Wanted};
use crate::ir::{Value, Values};

/// A piece of an f-string that has been evaluated and is still to be shown.
pub struct Evaluated {
    ty: Ty,
    values: Values,
    spec: Option<EvaluatedSpec>,
}

struct EvaluatedSpec {
    /// Fill, options, width and precision.
    args: [Value; 4],
    is_debug: bool,
}

impl Builder<'_, '_> {
    pub fn format(&mut self, pieces: &[Piece], span: Span) -> Lowered<Value> {
        let mut evaluated = Vec::with_capacity(pieces.len());
        for piece in pieces {
            evaluated.push(self.evaluate_piece(piece)?);
        }
        self.at(span);
        if let [Evaluated { ty: Ty::STR, values, spec: None }] = &evaluated[..] {
            return Ok(values[0]);
        }
        let empty = self.text("");
        self.append_pieces(empty, &evaluated)
    }

    /// Evaluates a `str` that is about to be appended. An f-string is left in pieces if showing them
    /// runs none of the user's code.
    pub fn evaluate_text(&mut self, expr: ExprId, into: &mut Vec<Evaluated>) -> Lowered<()> {
        let body = self.frame.body.clone();
        if let ExprKind::Format(pieces) = &body.exprs[expr.index()].kind
            && pieces.iter().map(|piece| self.type_of(piece.value)).all(|ty| is_scalar(ty) || ty == Ty::STR)
        {
            return pieces
                .iter()
                .try_for_each(|piece| self.evaluate_piece(piece).map(|piece| into.push(piece)));
        }
        into.push(Evaluated { ty: Ty::STR, values: self.expr(expr)?, spec: None });
        Ok(())
    }

    fn evaluate_piece(&mut self, piece: &Piece) -> Lowered<Evaluated> {
        let (ty, values) = (self.type_of(piece.value), self.expr(piece.value)?);
        let Some(spec) = &piece.spec else { return Ok(Evaluated { ty, values, spec: None }) };
        let (fill, options, absent) =
            (self.int(u32::from(spec.fill).into()), self.text(&spec.options), self.int(-1));
        let mut count = |expr: Option<ExprId>| expr.map_or(Ok(absent), |expr| self.scalar(expr));
        let args = [fill, options, count(spec.width)?, count(spec.precision)?];
        Ok(Evaluated { ty, values, spec: Some(EvaluatedSpec { args, is_debug: spec.options.contains('?') }) })
    }

    pub fn append_pieces(&mut self, mut out: Value, pieces: &[Evaluated]) -> Lowered<Value> {
        for Evaluated { ty, values, spec } in pieces {
            let Some(spec) = spec else {
                out = self.show(out, *ty, values, false)?;
                continue;
            };
            let (function, value) = match *ty {
                Ty::INT | Ty::BYTE => ("format_int", values[0]),
                Ty::FLOAT => ("format_float", values[0]),
                Ty::STR if !spec.is_debug => ("format_str", values[0]),
                _ => {
                    let empty = self.text("");
                    ("format_str", self.show(empty, *ty, values, spec.is_debug)?)
                }
            };
            out = self.call_library(function, &[&[out, value], &spec.args[..]].concat())?;
        }
        Ok(out)
    }

    /// Inside another value, strings and characters are quoted.
    pub fn show(&mut self, out: Value, ty: Ty, values: &[Value], is_nested: bool) -> Lowered<Value> {
        let function = match ty {
            Ty::INT | Ty::BYTE => "append_int",
            Ty::FLOAT => "append_float",
            Ty::STR if is_nested => "append_quoted_str",
            Ty::STR => "append_str",
            Ty::CHAR if is_nested => "append_quoted_char",
            Ty::CHAR => "append_char",
            _ => return self.show_composite(out, ty, values, is_nested),
        };
        self.call_library(function, &[out, values[0]])
    }

    fn show_composite(&mut self, out: Value, ty: Ty, values: &[Value], is_nested: bool) -> Lowered<Value> {
        let args = [values, &[out]].concat();
        match self.cx.kind(ty) {
            TyKind::Bool | TyKind::Tuple(_) => {}
            TyKind::Function(..) => return self.append_text(out, "<def>"),
            TyKind::Interface(..) => {
                return Ok(self.call_method(Method::Show { interface: ty, is_nested }, &args)?[0]);
            }
            _ => {
                if is_nested && let Some(hook) = self.cx.program.library_method(ty, "derived_show_nested") {
                    return Ok(self.call_instance(&hook, &args)?[0]);
                }
                if let Some(written) = self.cx.program.builtin_method(Builtin::Show, ty) {
                    let text = self.call_instance(&written, values)?;
                    return self.show(out, Ty::STR, &text, false);
                }
                if let Some(hook) = self.cx.program.library_method(ty, "derived_show") {
                    return Ok(self.call_instance(&hook, &args)?[0]);
                }
            }
        }
        Ok(self.call_derived(Wanted::Show(ty), &args, Slot::STR))
    }

    fn append_text(&mut self, out: Value, text: &str) -> Lowered<Value> {
        let text = self.text(text);
        self.call_library("append_str", &[out, text])
    }

    fn give_with(&mut self, out: Value, text: &str) -> Lowered<()> {
        let out = self.append_text(out, text)?;
        self.give(&[out]);
        Ok(())
    }

    pub fn define_show(&mut self, ty: Ty) -> Lowered<()> {
        self.start_derived("show", ty, Slot::STR);
        let values = self.add_param(ty)?;
        self.function.moved_params = vec![values.len()];
        let out = self.add_slot_param(Slot::STR);
        let otherwise = self.new_block();
        if ty == Ty::BOOL {
            self.require_true(values[0], otherwise)?;
            self.give_with(out, "true")?;
            self.enter(otherwise)?;
            return self.give_with(out, "false");
        }
        if self.cx.is_reference(ty) {
            let is_first_visit = self.call_generic_library("show_enter", &[ty], &values)?[0];
            self.require_true(is_first_visit, otherwise)?;
            let shown = self.show_variant(out, ty, 0, &values)?;
            self.call_generic_library("show_leave", &[ty], &values)?;
            self.give(&[shown]);
            self.enter(otherwise)?;
            return self.give_with(out, "...");
        }
        self.for_each_variant(ty, &values, |this, variant| {
            let shown: Values = smallvec![this.show_variant(out, ty, variant, &values)?];
            this.give(&shown);
            Ok(())
        })
    }

    fn show_variant(&mut self, mut out: Value, ty: Ty, variant: u32, values: &[Value]) -> Lowered<Value> {
        let fields = self.fields(ty, variant, values)?;
        let mut labels: Vec<Rc<str>> = Vec::new();
        let (mut pending, close) = match self.cx.kind(ty) {
            TyKind::Adt(id, _) => {
                let adt = self.cx.program.types().adt(id);
                let declared = &adt.variants[variant as usize];
                match (adt.kind, fields.is_empty()) {
                    (AdtKind::Enum, true) => (declared.name.to_string(), ""),
                    (AdtKind::Enum, false) => (format!("{}(", declared.name), ")"),
                    (_, true) => (format!("{} {{", declared.name), "}"),
                    (_, false) => {
                        labels.extend(declared.fields.iter().map(|field| field.name.clone()));
                        (format!("{} {{ ", declared.name), " }")
                    }
                }
            }
            _ => ("(".into(), if fields.len() == 1 { ",)" } else { ")" }),
        };
        for (position, (field, slots)) in fields.iter().enumerate() {
            pending.push_str(if position == 0 { "" } else { ", " });
            if let Some(label) = labels.get(position) {
                pending.extend([label, ": "]);
            }
            out = self.append_text(out, &std::mem::take(&mut pending))?;
            out = self.show(out, *field, slots, true)?;
        }
        self.append_text(out, &(pending + close))
    }
}
