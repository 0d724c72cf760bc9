//! Words a difference between two types, with a hint at the likely mistake.

use zyn_source::{Diagnostic, Span};
use zyn_types::tree::{ExprId, ExprKind};
use zyn_types::{AdtId, FunctionId, TyKind};

use super::Reason;
use crate::checker::Checker;
use crate::declarations::Source;
use crate::terms::{Class, Head, Term};

pub(super) const TAKE_OUT: &str = "Get the value out first, with `?`, `?? default`, `.unwrap()` or `match`.";
pub const NO_VALUE: &str =
    "`()` is what comes of code that gives no value, such as `xs.sort()` or an `if` without `else`.";

impl Checker<'_> {
    pub(super) fn mismatch(
        &mut self,
        span: Span,
        expected: Term,
        found: Term,
        reason: Reason,
        hint: Option<String>,
    ) {
        let (wanted, given) = (self.describe(expected), self.describe(found));
        let label = match reason {
            _ if wanted == given => "these are different types of one name".to_owned(),
            Reason::Condition => "a condition must be a `bool`".to_owned(),
            _ if found == Term::UNIT => "this gives no value".to_owned(),
            _ => format!("this is `{given}`"),
        };
        let title = format!("type mismatch: expected `{wanted}`, found `{given}`");
        let error = Diagnostic { hint, ..Diagnostic::error(title, span, label) };
        let cause = match reason {
            Reason::Annotation(at) => Some((at, "expected because of this".to_owned())),
            Reason::Result(Some(at)) => Some((at, "the return type is stated here".to_owned())),
            Reason::Result(None) => (self.frame().first_exit.filter(|exit| exit.end <= span.end))
                .map(|at| (at, format!("this makes the function return `{wanted}`"))),
            Reason::Argument(function, position) => self
                .param_span(function, position)
                .map(|at| (at, "the parameter is declared here".to_owned())),
            Reason::Branch(at) => Some((at, format!("an earlier branch gives `{wanted}`"))),
            Reason::Element(at) => Some((at, format!("the first is `{wanted}`"))),
            Reason::Operand(at) | Reason::Assignment(at) => Some((at, format!("this is `{wanted}`"))),
            Reason::Plain | Reason::Condition => None,
        };
        self.report(cause.into_iter().fold(error, |error, (at, text)| error.label(at, text)));
        self.terms.taint(expected);
        self.terms.taint(found);
    }

    pub(super) fn param_span(&mut self, function: FunctionId, position: u32) -> Option<Span> {
        let decl = &self.functions[function.index()];
        let (Source::Written(written), false) = (decl.source, self.is_library(decl.home)) else {
            return None;
        };
        let ast = self.ast_of(decl.home);
        let position = position.checked_sub(ast[written].receiver.is_some().into())?;
        ast[written].params.get(position as usize).map(|param| param.name.span.to(ast[param.ty].span))
    }

    pub(super) fn is_number(&mut self, term: Term) -> bool {
        [Term::INT, Term::FLOAT, Term::BYTE].contains(&self.terms.resolve(term))
            || self.terms.as_variable(term).is_some_and(|(class, _)| class != Class::Any)
    }

    /// Whether `outer` is an `adt` whose first argument could be `inner`.
    fn holds(&mut self, outer: Term, adt: Option<AdtId>, inner: Term) -> bool {
        self.is_known(outer, adt)
            && self.terms.argument(outer, 0).is_some_and(|held| self.terms.could_unify(held, inner))
    }

    pub(super) fn mismatch_hint(
        &mut self,
        expr: ExprId,
        expected: Term,
        found: Term,
        reason: Reason,
    ) -> Option<String> {
        let expected = self.terms.resolve(expected);
        let is_open =
            |checker: &mut Self, term| matches!(checker.terms.as_variable(term), Some((Class::Any, _)));
        if is_open(self, expected) || is_open(self, found) {
            return Some("A type cannot contain itself, except through a struct or an enum.".to_owned());
        }
        if self.is_number(expected) && self.is_number(found) {
            return Some(self.conversion_hint(expr, expected, found, reason));
        }
        let hint = match (expected, found) {
            (Term::NEVER, _) => {
                Some("A function that is `-> Never` ends in `panic(...)`, `os.exit(...)` or a loop.")
            }
            (_, Term::UNIT) => self.missing_value_hint(expr, expected, reason),
            (Term::BOOL, _) => self.condition_hint(found),
            (Term::UNIT, _) if matches!(reason, Reason::Operand(_) | Reason::Assignment(_)) => Some(NO_VALUE),
            (Term::UNIT, _) if !matches!(reason, Reason::Argument(..)) => {
                Some("To discard the value, put `;` after it.")
            }
            _ => None,
        };
        let hint = (hint.or_else(|| self.wrapping_hint(expr, expected, found)))
            .or_else(|| self.collection_hint(expected, found))
            .or_else(|| self.sameness_hint(expr, expected, found, reason))
            .or_else(|| self.text_hint(expr, expected, found, reason));
        hint.map(str::to_owned)
    }

    fn missing_value_hint(&mut self, expr: ExprId, expected: Term, reason: Reason) -> Option<&'static str> {
        if self.holds(expected, self.known.result, Term::UNIT) {
            return Some(match reason {
                Reason::Result(None) => "A function that uses `?` ends with `Ok(())`.",
                _ => "To say that all went well, write `Ok(())` after it.",
            });
        }
        Some(match (self.kind_of(expr), reason) {
            (ExprKind::Assign { op: None, .. }, _) if expected == Term::BOOL => "`=` assigns; `==` compares.",
            (ExprKind::For { .. } | ExprKind::Loop { .. }, _) => {
                "This loop can finish. After it, write the value for that case."
            }
            (_, Reason::Branch(_)) => "To discard the value of the earlier branch, write it as `{ ...; }`.",
            (ExprKind::Tuple(_), Reason::Result(_)) => "Write the value after `return`.",
            (ExprKind::Tuple(_), _) => return None,
            _ => NO_VALUE,
        })
    }

    /// How to make a `bool` of what other languages take for true or false.
    pub(super) fn condition_hint(&mut self, found: Term) -> Option<&'static str> {
        if self.is_number(found) {
            Some("Compare it, as in `n != 0`.")
        } else if self.is_known(found, self.known.option) {
            Some("Ask `.is_some()` or `.is_none()`, or use `if let Some(x) = ...`.")
        } else if self.is_known(found, self.known.result) {
            Some("Ask `.is_ok()` or `.is_err()`, or get the value out with `?`.")
        } else if found == Term::STR || matches!(self.terms.head(found), Head::Array | Head::Map) {
            Some("To ask whether it has any content, use `.is_empty()`.")
        } else {
            None
        }
    }

    /// For types that differ by an `Option`, a `Result` or a call.
    fn wrapping_hint(&mut self, expr: ExprId, expected: Term, found: Term) -> Option<&'static str> {
        let (option, result) = (self.known.option, self.known.result);
        let is_written = matches!(self.kind_of(expr), ExprKind::Variant(..));
        let given = self.terms.arguments(found).last().copied();
        Some(if self.holds(found, option, expected) && is_written {
            "Only a value whose type is an `Option` can be `Some` or `None`."
        } else if self.holds(found, result, expected) && is_written {
            "Only a value whose type is a `Result` can be `Ok` or `Err`."
        } else if self.holds(found, option, expected) {
            "It may be `None`. Use `?? default`, `?`, `.unwrap()` or `match`."
        } else if self.holds(found, result, expected) {
            "It may be an `Err`. Use `?`, `?? default`, `.unwrap()` or `match`."
        } else if self.holds(expected, option, found) {
            "Wrap it: `Some(...)`."
        } else if self.holds(expected, result, found) {
            "Wrap it: `Ok(...)`."
        } else if self.is_known(expected, result)
            && self.terms.head(found) == Head::Array
            && given.is_some_and(|element| self.is_known(element, result))
        {
            "`.try_collect()` gives all the values, or the first error."
        } else if self.is_known(expected, option) && self.is_known(found, result) {
            "`.ok()` makes an `Option` of a `Result`."
        } else if self.is_known(expected, result) && self.is_known(found, option) {
            "`.ok_or(error)` makes a `Result` of an `Option`."
        } else if self.terms.head(found) == Head::Function
            && given.is_some_and(|given| self.terms.could_unify(given, expected))
        {
            "This is a function. Call it with `(...)`."
        } else {
            return None;
        })
    }

    fn collection_hint(&mut self, expected: Term, found: Term) -> Option<&'static str> {
        let (to, from) = (self.terms.head(expected), self.terms.head(found));
        let element = self.terms.argument(expected, 0).map(|element| self.terms.head(element));
        let [to, from] = [to, from].map(|head| self.head_name(head).filter(|_| self.is_library_type(head)));
        Some(match (to?.as_str(), from?.as_str()) {
            ("Map", "Array") => "A map is written `[key: value]`, and an empty one `[:]`.",
            ("Set", "Array" | "Stream") => "`Set.from(values)` makes a set, and `Set.new()` an empty one.",
            ("Deque", "Array" | "Stream") => "`Deque.from(values)` makes a deque.",
            ("Array" | "Stream", "Map" | "Set" | "Deque" | "Heap") => {
                "`.items()` gives its content as an array."
            }
            ("Array" | "Stream", "str") => "`.chars()`, `.bytes()` and `.split(...)` take a string apart.",
            ("str", "Array" | "Stream") => "`.join(separator)` makes text of the elements.",
            ("Array", "Array") if matches!(element, Some(Head::Interface(_))) => {
                "Each element must be converted: give the array this type where it is made, or use `.map(|x| x)`."
            }
            _ => return None,
        })
    }

    /// For places where another language allows two types, and Zyn has one.
    fn sameness_hint(
        &mut self,
        expr: ExprId,
        expected: Term,
        found: Term,
        reason: Reason,
    ) -> Option<&'static str> {
        let is_param =
            expected.pooled().is_some_and(|ty| matches!(self.terms.pool.kind(ty), TyKind::Param(_)));
        let is_literal = matches!(self.kind_of(expr), ExprKind::Literal(_));
        Some(match reason {
            _ if is_param => "A type parameter stands for whatever type the caller chooses.",
            _ if is_literal
                && matches!((expected, found), (Term::CHAR, Term::STR) | (Term::STR, Term::CHAR)) =>
            {
                return None;
            }
            Reason::Element(_) => {
                "All elements have one type. To mix types, use a tuple, a struct, an enum or an interface."
            }
            Reason::Branch(_) => "All branches give one type. To give one of several, use an enum.",
            Reason::Result(None) if self.frame().first_exit.is_some() => {
                "A function gives one type on every path."
            }
            Reason::Assignment(_) if expected != Term::STR && is_literal => {
                "A variable keeps the type that it starts with. Another `let` can take its name."
            }
            Reason::Operand(_) if matches!(self.terms.head(expected), Head::Adt(_)) => {
                "Both sides of an operator have one type. For anything else, write a method."
            }
            _ => return None,
        })
    }

    fn text_hint(
        &mut self,
        expr: ExprId,
        expected: Term,
        found: Term,
        reason: Reason,
    ) -> Option<&'static str> {
        let is_literal = matches!(self.kind_of(expr), ExprKind::Literal(_));
        Some(match (expected, found) {
            (Term::STR, Term::CHAR) if is_literal => "A string has double quotes: `\"a\"`.",
            (Term::STR, Term::CHAR) if matches!(reason, Reason::Assignment(_)) => {
                "`text.push(c)` appends a character, and `c.to_str()` makes a string of one."
            }
            (Term::CHAR, Term::STR) if is_literal => "A character has single quotes: `'a'`.",
            (Term::CHAR, _) if self.is_number(found) => "`c as i64` is a character's code.",
            (Term::STR, _) if matches!(reason, Reason::Operand(_) | Reason::Assignment(_)) || !is_literal => {
                "Make it text with `.to_str()`, or use an f-string: `f\"{x}\"`."
            }
            (_, Term::STR) if self.is_known(expected, self.known.error) => "Write `Error(\"...\")`.",
            _ if self.is_known(expected, self.known.error) => {
                "`Error(error.to_str())` makes an `Error` of any other, as `?` does."
            }
            _ if !self.is_number(expected) => return None,
            (Term::BYTE, Term::CHAR) => "`c as u8` is the code of an ASCII character.",
            (_, Term::CHAR) => "`c as i64` is a character's code, and `c.to_digit(10)` its value as a digit.",
            (_, Term::STR) if matches!(reason, Reason::Operand(_)) => {
                "To join a number and text, use an f-string. To read a number, use `text.parse<i64>()`."
            }
            (Term::FLOAT, Term::STR) if !is_literal => "`text.parse<f64>()` reads a number from a string.",
            (_, Term::STR) if !is_literal => "`text.parse<i64>()` reads a number from a string.",
            _ => return None,
        })
    }

    fn conversion_hint(&mut self, expr: ExprId, expected: Term, found: Term, reason: Reason) -> String {
        let (span, to) = match reason {
            Reason::Assignment(_) if found == Term::FLOAT => {
                return "Start the variable as a float, such as `0.0`, or convert this with `as`.".to_owned();
            }
            _ if matches!(self.kind_of(expr), ExprKind::Literal(_))
                && !matches!(reason, Reason::Operand(_)) =>
            {
                return "Numbers do not convert by themselves. For a float, the type must be `f64`, as `0.0` is.".to_owned();
            }
            Reason::Operand(left) if found == Term::FLOAT => (left, found),
            _ => (self.span_of(expr), expected),
        };
        let value = match self.quote(span) {
            Some(text) if text.contains(' ') && !text.starts_with('(') => format!("({text})"),
            text => text.unwrap_or_else(|| "(...)".to_owned()),
        };
        format!("Numbers do not convert by themselves. Write `{value} as {}`.", self.describe(to))
    }
}
