//! One check of a file and its imports.

use std::rc::Rc;

use lsp_types::TextDocumentPositionParams;
use zyn_check::{Checked, Files, Library, Target, check_with_index};
use zyn_plan::Plan;
use zyn_source::{Diagnostic, FileId, SourceFile, Span};
use zyn_types::Program;

use super::positions::Lines;
use super::workspace::Workspace;

pub const MAIN: FileId = FileId(0);

pub struct Analysis<'a> {
    pub program: Checked<'a>,
    /// Those of the checker.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Analysis<'a> {
    pub fn new(name: &str, text: &str, files: &'a dyn Files, library: &'a dyn Library) -> Analysis<'a> {
        let mut program = check_with_index(name.into(), text.into(), files, library, &[]);
        if program.may_have_lazy_results() {
            program = check_with_index(
                name.into(),
                text.into(),
                files,
                library,
                &Plan::lazy_arguments(&mut program),
            );
        }
        Analysis { diagnostics: program.take_diagnostics(), program }
    }

    /// With the offset of the position.
    pub fn at(
        workspace: &'a Workspace,
        place: &TextDocumentPositionParams,
    ) -> Result<(Analysis<'a>, u32), String> {
        let (name, text) = workspace.document(&place.text_document.uri)?;
        let analysis = Analysis::new(&name, &text, workspace, workspace.library);
        let offset = Lines::new(&analysis.file(MAIN).text).offset(place.position);
        Ok((analysis, offset as u32))
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn file(&self, id: FileId) -> Rc<SourceFile> {
        self.program.sources().file(id).clone()
    }

    pub fn text(&self, span: Span) -> &str {
        &self.program.sources().file(span.file).text[span.start as usize..span.end as usize]
    }

    /// The name at an offset in the main file, or just before it.
    pub fn name_at(&self, offset: u32) -> Option<(Span, Target)> {
        let is_here = |span: Span| span.file == MAIN && (span.start..=span.end).contains(&offset);
        self.program.occurrences().into_iter().find(|&(span, _)| is_here(span))
    }
}
