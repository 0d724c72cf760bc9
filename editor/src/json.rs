//! Diagnostics for other programs to read.

use serde_json::{Value, json};
use zyn_source::{Diagnostic, Label, Sources};

/// One object on a line for each diagnostic.
pub fn json_lines(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let place = |Label { span, text }: &Label| {
        let file = sources.file(span.file);
        let [start, end] = [span.start, span.end].map(|offset| {
            let position = file.position(offset);
            json!({ "line": position.line, "column": position.column })
        });
        json!({ "file": file.name, "start": start, "end": end, "label": text })
    };
    let line = |diagnostic: &Diagnostic| {
        let mut object = place(&diagnostic.primary);
        object["severity"] = if diagnostic.is_error() { "error" } else { "warning" }.into();
        object["message"] = diagnostic.title.as_str().into();
        object["hint"] = diagnostic.hint.as_deref().into();
        object["related"] = diagnostic.secondary.iter().map(place).collect::<Value>();
        format!("{object}\n")
    };
    diagnostics.iter().map(line).collect()
}
