//! Renames a declaration and its uses, if every name then still means what it did.

use std::collections::HashMap;
use std::io;

use lsp_types::{RenameParams, TextEdit, WorkspaceEdit};
use zyn_check::{Files, Kind};

use super::Answer;
use super::analysis::Analysis;
use super::navigation::References;
use super::positions::{Lines, word_at};
use super::workspace::Workspace;

/// The workspace as it would be afterwards.
struct Renamed<'a> {
    workspace: &'a Workspace<'a>,
    texts: HashMap<String, String>,
}

impl Files for Renamed<'_> {
    fn read(&self, name: &str) -> io::Result<String> {
        self.texts.get(name).map_or_else(|| self.workspace.read(name), |text| Ok(text.clone()))
    }
}

pub fn rename(workspace: &Workspace, params: RenameParams) -> Answer<WorkspaceEdit> {
    let found = References::of(workspace, &params.text_document_position)?;
    let found = found.filter(|it| !it.is_library && it.kind != Kind::Module);
    let found = found.ok_or("only a variable, function, type or member of the program can be renamed")?;
    let (old, new) = (&found.name, &params.new_name);
    if new.is_empty() || word_at(new, 0).end < new.len() {
        return Err(format!("`{new}` is not a name"));
    }
    let (mut renamed, mut changes) = (Renamed { workspace, texts: HashMap::new() }, Vec::new());
    for (name, (file, uses)) in &found.by_file {
        let (lines, mut text, mut copied, mut edits) = (Lines::new(&file.text), String::new(), 0, Vec::new());
        // A name given by `as` stays.
        for it in uses.values().filter(|it| file.text[it.span.start as usize..it.span.end as usize] == **old)
        {
            let replacement = match (it.is_shorthand, found.kind) {
                (true, Kind::Field) => format!("{new}: {old}"),
                (true, _) => format!("{old}: {new}"),
                (false, _) => new.clone(),
            };
            text.extend([&file.text[copied..it.span.start as usize], &replacement]);
            copied = it.span.end as usize;
            edits.push(TextEdit::new(lines.range(it.span), replacement));
        }
        renamed.texts.insert(name.clone(), text + &file.text[copied..]);
        changes.extend(workspace.uri(name).map(|uri| (uri, edits)));
    }
    for main in &found.programs {
        let before =
            bindings(main, workspace, workspace).map_err(|error| format!("first mend `{main}`: {error}"))?;
        let after =
            bindings(main, &renamed, workspace).map_err(|error| format!("after renaming, {error}"))?;
        if before != after {
            return Err(format!("`{new}` would hide another name, or be hidden by one"));
        }
    }
    Ok(Some(WorkspaceEdit::new(changes.into_iter().collect())))
}

/// For each name in a program, a number for its declaration; or the program's first error.
fn bindings(main: &str, files: &dyn Files, workspace: &Workspace) -> Result<Vec<usize>, String> {
    let text = files.read(main).map_err(|reason| reason.to_string())?;
    let Analysis { program, diagnostics } = Analysis::new(main, &text, files, workspace.library);
    if let Some(error) = diagnostics.into_iter().find(|diagnostic| diagnostic.is_error()) {
        return Err(error.title);
    }
    let (mut occurrences, mut numbers) = (program.occurrences(), HashMap::new());
    // Spelling out a shorthand changes the order of its field and its variable.
    occurrences.sort_by_key(|&(_, target)| program.kind_of(target) == Kind::Field);
    let number = |(_, target)| {
        let next = numbers.len();
        *numbers.entry(program.declared_at(target)).or_insert(next)
    };
    Ok(occurrences.into_iter().map(number).collect())
}
