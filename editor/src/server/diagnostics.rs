//! The errors and warnings of the open files, and of the files that they import.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, PublishDiagnosticsParams};
use zyn_plan::Plan;
use zyn_source::{Diagnostic, Label, Span, limits};
use zyn_types::Program;

use super::analysis::{Analysis, MAIN};
use super::positions::Lines;
use super::workspace::Workspace;

/// The files that the editor shows diagnostics for.
#[derive(Default)]
pub struct Published(BTreeSet<String>);

type ByFile = BTreeMap<String, Vec<lsp_types::Diagnostic>>;

impl Published {
    /// Any open file may import the one that has changed, so all are checked.
    pub fn refresh(&mut self, workspace: &Workspace) -> Vec<PublishDiagnosticsParams> {
        let mut found: ByFile = self.0.iter().map(|name| (name.clone(), Vec::new())).collect();
        for (name, buffer) in workspace.buffers.iter().filter(|(name, _)| !workspace.is_library_copy(name)) {
            found.entry(name.clone()).or_default();
            collect(workspace, Analysis::new(name, &buffer.text, workspace, workspace.library), &mut found);
        }
        self.0 = found.iter().filter(|(_, list)| !list.is_empty()).map(|(name, _)| name.clone()).collect();
        let params = found.into_iter().filter_map(|(name, diagnostics)| {
            let version = workspace.buffers.get(&name).map(|buffer| buffer.version);
            Some(PublishDiagnosticsParams { uri: workspace.uri(&name)?, diagnostics, version })
        });
        params.collect()
    }
}

fn collect(workspace: &Workspace, mut analysis: Analysis, found: &mut ByFile) {
    if !analysis.has_errors() {
        let planned = Plan::of(&mut analysis.program, true).diagnostics;
        analysis.diagnostics.extend(planned);
    }
    let Analysis { program, mut diagnostics } = analysis;
    diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
    let (sources, mut lines) = (program.sources(), HashMap::new());
    let mut range = |span: Span| {
        lines.entry(span.file).or_insert_with(|| Lines::new(&sources.file(span.file).text)).range(span)
    };
    for diagnostic in diagnostics.iter().take(limits::DIAGNOSTICS_SHOWN) {
        // What lies in the library is shown at the user's code that leads there.
        let mut labels = std::iter::once(&diagnostic.primary).chain(&diagnostic.secondary);
        let place = labels.find(|label| !sources.file(label.span.file).is_library);
        let span = place.map_or(Span { file: MAIN, start: 0, end: 0 }, |label| label.span);
        let related = diagnostic.secondary.iter().filter_map(|Label { span, text }| {
            let location = Location::new(workspace.uri_of(sources.file(span.file))?, range(*span));
            Some(DiagnosticRelatedInformation { location, message: text.clone() })
        });
        let related_information = Some(related.collect()).filter(|related: &Vec<_>| !related.is_empty());
        let converted = lsp_types::Diagnostic {
            range: range(span),
            severity: Some(if diagnostic.is_error() {
                DiagnosticSeverity::ERROR
            } else {
                DiagnosticSeverity::WARNING
            }),
            source: Some("zyn".to_owned()),
            message: message(diagnostic),
            related_information,
            ..Default::default()
        };
        let list = found.entry(sources.file(span.file).name.clone()).or_default();
        if !list.contains(&converted) {
            list.push(converted);
        }
    }
}

fn message(Diagnostic { title, primary, hint, .. }: &Diagnostic) -> String {
    let lines = [title.as_str(), &primary.text, hint.as_deref().unwrap_or_default()];
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
