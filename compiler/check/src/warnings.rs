//! The warnings that need a whole body: unused locals, and changes to copies that nothing reads.

use hashbrown::HashMap;
use zyn_source::{Diagnostic, Span};
use zyn_types::Variable;
use zyn_types::tree::{Body, ExprId, ExprKind};

use crate::body::{Draft, Origin};
use crate::checker::Checker;

/// The mentions of variables that are not reads.
#[derive(Default)]
pub struct Usage {
    pub overwrites: Vec<ExprId>,
    changes: Vec<ExprId>,
    copies: HashMap<Variable, Copied>,
}

struct Copied {
    declared: Span,
    /// The number of loops around its declaration.
    loop_depth: usize,
    /// Its last change, and the offset from which a read could see that.
    last_change: Option<(Span, u32)>,
    last_read: u32,
}

impl Usage {
    pub fn note_copy(&mut self, variable: Variable, declared: Span, loop_depth: usize) {
        self.copies.insert(variable, Copied { declared, loop_depth, last_change: None, last_read: 0 });
    }

    /// `loop_starts` are those of the loops around the change, outermost first.
    pub fn note_change(
        &mut self,
        variable: Variable,
        root: ExprId,
        span: Span,
        mut loop_starts: impl Iterator<Item = u32>,
    ) {
        if let Some(copy) = self.copies.get_mut(&variable) {
            copy.last_change = Some((span, loop_starts.nth(copy.loop_depth).unwrap_or(span.end)));
            self.changes.push(root);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mention {
    Read,
    Change,
    Overwrite,
}

impl Checker<'_> {
    pub fn warn(&mut self, draft: &mut Draft, body: &Body) {
        let mut mentions = vec![Mention::Read; body.exprs.len()];
        draft.usage.overwrites.iter().for_each(|expr| mentions[expr.index()] = Mention::Overwrite);
        draft.usage.changes.iter().for_each(|expr| mentions[expr.index()] = Mention::Change);
        let mut is_used = vec![false; body.locals.len()];
        for (expr, mention) in body.exprs.iter().zip(mentions) {
            let variable = match expr.kind {
                ExprKind::Local(local) => {
                    // Assigning the variable of a `for mut` changes its array.
                    is_used[local.index()] |=
                        mention != Mention::Overwrite || draft.facts[local.index()].origin == Origin::For;
                    Variable::Local(local)
                }
                ExprKind::Global(global) => Variable::Global(global),
                _ => continue,
            };
            if let Some(copy) = draft.usage.copies.get_mut(&variable).filter(|_| mention == Mention::Read) {
                copy.last_read = copy.last_read.max(expr.span.start);
            }
        }
        for ((local, facts), is_used) in body.locals.iter().zip(&draft.facts).zip(is_used) {
            if !is_used
                && matches!(facts.origin, Origin::Let | Origin::For | Origin::Counter | Origin::Arm)
                && !local.name.starts_with('_')
            {
                let warning = Diagnostic::warning(
                    format!("unused variable `{}`", local.name),
                    facts.span,
                    "never read",
                );
                draft.warnings.push(warning.hint(format!("If that is intended, name it `_{}`.", local.name)));
            }
        }
        for (&variable, copy) in &draft.usage.copies {
            draft.warnings.extend(self.lost_change(variable, copy, body));
        }
        self.diagnostics.append(&mut draft.warnings);
    }

    fn lost_change(&self, variable: Variable, copy: &Copied, body: &Body) -> Option<Diagnostic> {
        let (span, _) = copy.last_change.filter(|&(_, visible_from)| copy.last_read < visible_from)?;
        let (name, is_read_elsewhere) = match variable {
            Variable::Local(local) => {
                (body.locals[local.index()].name.clone(), body.locals[local.index()].is_captured)
            }
            Variable::Global(global) => {
                let global = &self.globals[global.index()];
                (self.text(global.name.symbol), global.is_shared || global.is_pub)
            }
        };
        (!is_read_elsewhere && !name.starts_with('_')).then(|| {
            Diagnostic::warning(
                "this changes a copy that is never read again",
                span,
                "the original stays as it was",
            )
            .label(copy.declared, format!("`{name}` is a copy"))
            .hint("Change the original in place, as in `xs[i].x = 1`, or store the copy back.")
        })
    }
}
