//! The signature of the call that the cursor is in.

use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureHelpParams,
    SignatureInformation,
};
use zyn_check::Kind;

use super::Answer;
use super::brackets::open_brackets;
use super::completion::offers;
use super::hover::markdown;
use super::positions::{Lines, word_at};
use super::workspace::Workspace;

pub fn help(workspace: &Workspace, params: SignatureHelpParams) -> Answer<SignatureHelp> {
    let place = params.text_document_position_params;
    let (name, text) = workspace.document(&place.text_document.uri)?;
    Ok(help_at(workspace, &name, &text, Lines::new(&text).offset(place.position)))
}

fn help_at(workspace: &Workspace, name: &str, text: &str, offset: usize) -> Option<SignatureHelp> {
    let brackets =
        open_brackets(&text[..offset]).or_else(|| open_brackets(&[&text[..offset], "\""].concat()))?;
    let calls = brackets.iter().rev().filter(|bracket| bracket.closer == ')');
    let (word, commas) = calls.map(|it| (word_at(text, it.offset), it.commas)).find(|it| !it.0.is_empty())?;
    // The call is not finished, so its function is found as completion would find it.
    let (mut analysis, offers) = offers(workspace, name, text, word.clone())?;
    let callee = offers.iter().find(|it| *it.name == text[word.clone()])?;
    let documentation = analysis.program.documentation(callee.target);
    if !matches!(callee.kind, Kind::Function | Kind::Method | Kind::Variant) {
        return None;
    }
    let mut parameters = parameters(&documentation.signature);
    let is_on_value = offers.iter().any(|offer| &*offer.name == "to_str");
    parameters.retain(|parameter| !is_on_value || !matches!(*parameter, "self" | "mut self"));
    let active_parameter = Some(commas.min(parameters.len().saturating_sub(1) as u32));
    let parameters = parameters.into_iter().map(|text| ParameterInformation {
        label: ParameterLabel::Simple(text.to_owned()),
        documentation: None,
    });
    let signature = SignatureInformation {
        parameters: Some(parameters.collect()),
        label: documentation.signature,
        documentation: Some(Documentation::MarkupContent(markdown(documentation.comment))),
        active_parameter: None,
    };
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
}

fn parameters(signature: &str) -> Vec<&str> {
    let list = signature.split_once('(').map_or("", |(_, list)| list);
    let (mut found, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, c) in list.char_indices() {
        match c {
            ',' | ')' if depth == 0 => {
                found.extend(Some(list[start..at].trim()).filter(|parameter| !parameter.is_empty()));
                start = at + 1;
                if c == ')' {
                    break;
                }
            }
            '(' | '<' => depth += 1,
            ')' | '>' if !list[..at].ends_with('-') => depth -= 1,
            _ => {}
        }
    }
    found
}
