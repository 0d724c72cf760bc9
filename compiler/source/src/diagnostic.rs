//! What the compiler tells the user.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A warning that the language does not prescribe. Only tools show it, and a run does not.
    pub is_advice: bool,
    pub title: String,
    pub primary: Label,
    pub secondary: Vec<Label>,
    /// Aimed at the likely mistake.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn error(title: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
        let primary = Label { span, text: label.into() };
        Diagnostic {
            severity: Severity::Error,
            is_advice: false,
            title: title.into(),
            primary,
            secondary: Vec::new(),
            hint: None,
        }
    }

    pub fn warning(title: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(title, span, label) }
    }

    pub fn advice(title: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
        Diagnostic { is_advice: true, ..Diagnostic::warning(title, span, label) }
    }

    #[must_use]
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.secondary.push(Label { span, text: text.into() });
        self
    }

    #[must_use]
    pub fn hint(mut self, text: impl Into<String>) -> Diagnostic {
        self.hint = Some(text.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
