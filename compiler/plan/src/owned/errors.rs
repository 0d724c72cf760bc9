//! The checker's messages. Each shows the use, and the move or the borrow that forbids it.

use zyn_source::{Diagnostic, Span};

use super::flow::Flow;
use super::paths::{Place, Root};
use super::state::{Ending, Fate, Value};

impl Flow<'_, '_> {
    fn name(&self, root: Option<Root>) -> String {
        let name =
            root.and_then(Root::variable).map(|variable| self.analysis.variable(self.code, variable).0);
        name.filter(|name| &**name != "_").map_or("this value".to_owned(), |name| format!("`{name}`"))
    }

    fn report(&mut self, about: Option<Root>, error: Diagnostic) {
        let is_news = self.errors.iter().all(|old| old.primary.span != error.primary.span);
        if self.state.is_reachable && about.is_none_or(|root| self.blamed.insert(root)) && is_news {
            self.errors.push(error);
        }
    }

    pub fn used_after_move(&mut self, root: Root, moved: Span, used: Span) {
        let title = format!("{} is used after it was moved", self.name(Some(root)));
        let error = match moved == used {
            true => Diagnostic::error(title, used, "moved here, in an earlier turn of the loop"),
            false => Diagnostic::error(title, used, "used here").label(moved, "moved here"),
        };
        let hint = "With `--memory owned` an instance has one owner. Use it before the move, or through its new owner.";
        self.report(Some(root), error.hint(hint));
    }

    pub fn used_after_end(&mut self, root: Root, Ending { fate, span, lent }: Ending, used: Span) {
        let (verb, label) = match fate {
            Fate::Moved => ("moved", "its owner is moved here"),
            Fate::Replaced => ("replaced", "its owner is replaced here"),
            Fate::Changed => ("replaced", "this call may replace it or move it out"),
            Fate::Dropped => ("dropped", "its owner is dropped here"),
        };
        let title = format!("{} is a borrow, and is used after its owner was {verb}", self.name(Some(root)));
        let mut error = match lent == used {
            true => Diagnostic::error(title, used, "borrowed here, and still needed"),
            false => Diagnostic::error(title, used, "used here").label(lent, "borrowed here"),
        };
        let is_temporary = span == lent && fate == Fate::Dropped;
        if is_temporary {
            error = Diagnostic::error(error.title, used, "used here");
        }
        let label = if is_temporary {
            "borrowed from a value that is dropped at the end of this statement"
        } else {
            label
        };
        error = error.label(span, label).hint(match fate {
            Fate::Dropped => {
                "A borrow cannot outlive its owner. Give the owner a variable that lasts longer."
            }
            _ => "Finish with the borrow first, or make it the owner with `take()`, `pop()` or `remove()`.",
        });
        self.report(Some(root), error);
    }

    pub fn arguments_overlap(&mut self, call: Span) {
        let label = "it may reach one instance in two ways: by two arguments, or by one and a global";
        let error = Diagnostic::error("this call may use a borrow after its owner was replaced", call, label);
        let hint = "The function borrows through one, replaces through the other, and then uses the borrow. \
                    Let it finish with the borrow first, or `take()` it.";
        self.report(None, error.hint(hint));
    }

    pub fn cannot_move_borrow(&mut self, root: Option<Root>, value: &Value, span: Span) {
        let Some(loan) = value.borrows().next() else { return };
        let title = format!("{} is borrowed, so it cannot be moved", self.name(root));
        let mut error = Diagnostic::error(title, span, "this needs to own it");
        if loan.span != span && loan.span != self.code.function.span {
            error = error.label(loan.span, "borrowed here");
        }
        let hint = match loan.place.root {
            Root::Param(at) if loan.place.path.is_separable() => {
                let name = &self.code.body.locals[self.code.body.params[at].index()].name;
                format!("A parameter borrows. To take ownership, declare it `own {name}`.")
            }
            Root::ClosureParam(..) => "The parameters of a closure borrow.".to_owned(),
            _ => "Move it out of its owner with `take()`, `pop()` or `remove()`, or keep an index instead."
                .to_owned(),
        };
        self.report(root, error.hint(hint));
    }

    pub fn cannot_move_out(&mut self, place: &Place, span: Span) {
        let name = self.name(Some(place.root));
        let (title, hint) = if !place.path.is_separable() || self.elements.contains(&place.root) {
            let title = "a field or element cannot be moved out of its owner".to_owned();
            (
                title,
                "It can only be borrowed. `take()` moves out of an `Option`, and `pop()` or `remove()` out of a collection.",
            )
        } else if self.state.get(place.root).is_some() {
            (
                format!("{name} cannot be moved inside a closure"),
                "A closure borrows it, and may run more than once.",
            )
        } else {
            (
                format!("the global {name} cannot be moved here"),
                "A function can only borrow a global. Keep it in an `Option`, and `take()` it.",
            )
        };
        self.report(None, Diagnostic::error(title, span, "this needs to own it").hint(hint));
    }

    pub fn left_moved(&mut self, root: Root, moved: Span) {
        let title =
            format!("{} is moved, and not replaced before the function returns", self.name(Some(root)));
        let hint = "The caller gets a `mut` parameter back. Assign it a new value, or declare it `own`.";
        self.report(Some(root), Diagnostic::error(title, moved, "moved here").hint(hint));
    }

    pub fn closure_outlives(&mut self, lent: Span, span: Span) {
        let error =
            Diagnostic::error("this closure or stream may outlive what it borrows", lent, "it borrows here");
        let is_inside = span.start <= lent.start && lent.end <= span.end;
        let error = if is_inside { error } else { error.label(span, "it is kept here") };
        let hint = "A closure that is written where it is returned or stored takes the variables that own something.";
        self.report(None, error.hint(hint));
    }

    pub fn cannot_copy(&mut self, span: Span) {
        let error =
            Diagnostic::error("this value would be moved more than once", span, "this holds an instance");
        self.report(
            None,
            error.hint("An instance has one owner. Make one for each place, as in `(0..n).map(|_| ...)`."),
        );
    }
}
