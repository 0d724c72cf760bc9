//! What may be written at the cursor.
//!
//! The file is checked with a marker in place of the word there. The parser drops a statement that is not
//! finished, so if the checker never meets the marker, the line is finished in one likely way after another.

use std::ops::Range;

use lsp_types::{CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, Documentation};
use zyn_check::{CURSOR, Kind, Named};

use super::Answer;
use super::analysis::Analysis;
use super::brackets::open_brackets;
use super::hover::markdown;
use super::positions::{Lines, word_at};
use super::workspace::Workspace;

const KEYWORDS: &str = "as async await break comptime continue def else enum false for from if impl import in \
                        interface let loop match mut pub return struct test true type while yield";

pub fn complete(workspace: &Workspace, params: CompletionParams) -> Answer<CompletionResponse> {
    let place = params.text_document_position;
    let (name, text) = workspace.document(&place.text_document.uri)?;
    let word = word_at(&text, Lines::new(&text).offset(place.position));
    let before = text[..word.start].trim_end();
    let receiver = before.strip_suffix('.').filter(|rest| !rest.ends_with('.'));
    let is_number = |word: Range<usize>| text[word].starts_with(|c: char| c.is_ascii_digit());
    let starts_fraction = receiver.map(|it| word_at(&text, it.len())).is_some_and(|digits| {
        word.is_empty()
            && is_number(digits.clone())
            && text[..digits.start].strip_suffix('.').is_none_or(|it| it.ends_with('.'))
    });
    let was_triggered = params.context.is_some_and(|context| context.trigger_character.is_some());
    if is_number(word.clone()) || starts_fraction || was_triggered && receiver.is_none() {
        return Ok(None);
    }
    let Some((mut analysis, mut offers)) = offers(workspace, &name, &text, word) else { return Ok(None) };
    // Without a dot, a value's members are sought only between the braces of a struct.
    if receiver.is_none() && offers.iter().any(|offer| offer.kind == Kind::Method) {
        offers.retain(|offer| offer.kind == Kind::Field);
    }
    let is_anywhere = receiver.is_none() && offers.iter().any(|offer| &*offer.name == "print");
    let mut items: Vec<CompletionItem> = offers.iter().map(|offer| item(&mut analysis, offer)).collect();
    items.extend(KEYWORDS.split(' ').filter(|_| is_anywhere).map(|keyword| CompletionItem {
        label: keyword.to_owned(),
        kind: Some(CompletionItemKind::KEYWORD),
        sort_text: Some(format!("1{keyword}")),
        ..Default::default()
    }));
    Ok(Some(items.into()))
}

/// What may stand in place of a word, with the program that knows more of each.
pub fn offers<'a>(
    workspace: &'a Workspace,
    name: &str,
    text: &str,
    word: Range<usize>,
) -> Option<(Analysis<'a>, Vec<Named>)> {
    let (before, after) = (&text[..word.start], &text[word.end..]);
    let (rest_of_line, below) = after.split_at(after.find(['\n', '\r']).unwrap_or(after.len()));
    let closers = closers(before.rsplit(['\n', '\r']).next().unwrap_or_default())?;
    let mut endings = Vec::new();
    for brackets in [rest_of_line, closers.split('}').next().unwrap_or_default(), &closers] {
        for ending in ["", " {}", " => {}", " = 0"].map(|body| [brackets, body].concat()) {
            endings.extend(Some(ending).filter(|ending| !endings.contains(ending)));
        }
    }
    endings.iter().find_map(|ending| {
        let analysis =
            Analysis::new(name, &[before, CURSOR, ending, below].concat(), workspace, workspace.library);
        let offers = analysis.program.offers();
        (!offers.is_empty()).then_some((analysis, offers))
    })
}

fn closers(line: &str) -> Option<String> {
    Some(open_brackets(line)?.iter().rev().map(|bracket| bracket.closer).collect())
}

fn item(analysis: &mut Analysis, offer: &Named) -> CompletionItem {
    let documentation = analysis.program.documentation(offer.target);
    let is_own = documentation.declared_at.is_some_and(|span| !analysis.file(span.file).is_library);
    let kind = match offer.kind {
        Kind::Function => CompletionItemKind::FUNCTION,
        Kind::Method => CompletionItemKind::METHOD,
        Kind::Variable => CompletionItemKind::VARIABLE,
        Kind::Constant => CompletionItemKind::CONSTANT,
        Kind::Field => CompletionItemKind::FIELD,
        Kind::Variant => CompletionItemKind::ENUM_MEMBER,
        Kind::Struct | Kind::Type => CompletionItemKind::STRUCT,
        Kind::Enum => CompletionItemKind::ENUM,
        Kind::Interface => CompletionItemKind::INTERFACE,
        Kind::Module => CompletionItemKind::MODULE,
    };
    let comment = Some(documentation.comment).filter(|comment| !comment.is_empty());
    CompletionItem {
        label: offer.name.to_string(),
        kind: Some(kind),
        detail: Some(documentation.signature),
        documentation: comment.map(|comment| Documentation::MarkupContent(markdown(comment))),
        sort_text: Some(format!("{}{}", u8::from(!is_own), offer.name)),
        ..Default::default()
    }
}
