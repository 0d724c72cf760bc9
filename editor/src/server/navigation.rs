//! Go to definition, and find references.

use std::collections::BTreeMap;
use std::rc::Rc;

use lsp_types::{
    GotoDefinitionParams, GotoDefinitionResponse, Location, ReferenceParams, TextDocumentPositionParams,
};
use zyn_check::{Files, Kind};
use zyn_source::{SourceFile, Span};

use super::Answer;
use super::analysis::{Analysis, MAIN};
use super::positions::Lines;
use super::workspace::Workspace;

pub fn definition(workspace: &Workspace, params: GotoDefinitionParams) -> Answer<GotoDefinitionResponse> {
    let (analysis, offset) = Analysis::at(workspace, &params.text_document_position_params)?;
    let declared = analysis.name_at(offset).and_then(|(_, target)| analysis.program.declared_at(target));
    Ok(declared.and_then(|span| {
        let file = analysis.file(span.file);
        Some(Location::new(workspace.uri_of(&file)?, Lines::new(&file.text).range(span)).into())
    }))
}

pub fn references(workspace: &Workspace, params: ReferenceParams) -> Answer<Vec<Location>> {
    let Some(found) = References::of(workspace, &params.text_document_position)? else { return Ok(None) };
    let mut locations = Vec::new();
    for (file, uses) in found.by_file.values() {
        let (lines, uri) = (Lines::new(&file.text), workspace.uri(&file.name));
        let wanted = uses.values().filter(|it| params.context.include_declaration || !it.is_declaration);
        locations.extend(wanted.filter_map(|it| Some(Location::new(uri.clone()?, lines.range(it.span)))));
    }
    Ok(Some(locations))
}

pub struct Use {
    pub span: Span,
    pub is_declaration: bool,
    /// It is the `y` of `Point { y }`, and so both a field and a variable.
    pub is_shorthand: bool,
}

pub struct References {
    /// As its declaration spells it.
    pub name: String,
    pub kind: Kind,
    pub is_library: bool,
    /// The main files of the programs that were searched.
    pub programs: Vec<String>,
    /// The uses by their offsets.
    pub by_file: BTreeMap<String, (Rc<SourceFile>, BTreeMap<u32, Use>)>,
}

impl References {
    pub fn of(workspace: &Workspace, place: &TextDocumentPositionParams) -> Answer<References> {
        let (analysis, offset) = Analysis::at(workspace, place)?;
        let Some((span, target)) = analysis.name_at(offset) else { return Ok(None) };
        let Some(declared) = analysis.program.declared_at(target) else { return Ok(None) };
        let (home, main) = (analysis.file(declared.file), analysis.file(MAIN));
        let name = analysis.text(if declared.start < declared.end { declared } else { span }).to_owned();
        let (kind, is_library) = (analysis.program.kind_of(target), home.is_library);
        let mut found = References { name, kind, is_library, programs: Vec::new(), by_file: BTreeMap::new() };
        found.add(&analysis, &home, declared);
        for other in
            workspace.possible_importers(&home.name).iter().filter(|&it| *it != main.name && !is_library)
        {
            if let Ok(text) = workspace.read(other)
                && text.contains("import")
                && text.contains(&found.name)
            {
                found.add(&Analysis::new(other, &text, workspace, workspace.library), &home, declared);
            }
        }
        Ok(Some(found))
    }

    /// Files have other numbers in each program, so a declaration is known by its file's name.
    fn add(&mut self, analysis: &Analysis, home: &SourceFile, declared: Span) {
        let is_declaration = |span: Span| {
            (span.start, span.end) == (declared.start, declared.end)
                && analysis.file(span.file).name == home.name
        };
        let mut has_uses = false;
        for namesakes in analysis.program.occurrences().chunk_by(|a, b| a.0 == b.0) {
            let program = &analysis.program;
            if namesakes.iter().any(|&(_, target)| program.declared_at(target).is_some_and(is_declaration)) {
                let (span, file) = (namesakes[0].0, analysis.file(namesakes[0].0.file));
                let (_, uses) = self.by_file.entry(file.name.clone()).or_insert((file, BTreeMap::new()));
                let is_shorthand =
                    namesakes.len() > 1 && namesakes.iter().any(|it| program.kind_of(it.1) == Kind::Field);
                uses.insert(span.start, Use { span, is_declaration: is_declaration(span), is_shorthand });
                has_uses = true;
            }
        }
        self.programs.extend(has_uses.then(|| analysis.file(MAIN).name.clone()));
    }
}
