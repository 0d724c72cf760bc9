//! The outline of a file, from its syntax alone.

use lsp_types::{DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, SymbolKind};
use zyn_source::Span;
use zyn_syntax::Ast;
use zyn_syntax::ast::{FunctionId, ItemKind, PatternKind, Stmt, StmtKind};

use super::Answer;
use super::analysis::MAIN;
use super::positions::Lines;
use super::workspace::Workspace;

struct Outline<'a> {
    text: &'a str,
    lines: Lines<'a>,
    ast: &'a Ast,
}

pub fn outline(workspace: &Workspace, params: DocumentSymbolParams) -> Answer<DocumentSymbolResponse> {
    let (name, text) = workspace.document(&params.text_document.uri)?;
    let mut sources = zyn_source::Sources::default();
    sources.add(name, text.into(), false);
    let text = &sources.file(MAIN).text;
    let ast = zyn_syntax::parse(MAIN, text, &mut Default::default(), &mut Vec::new());
    let outline = Outline { text, lines: Lines::new(text), ast: &ast };
    Ok(Some(DocumentSymbolResponse::Nested(
        ast.top_level.iter().filter_map(|&it| outline.statement(&ast[it])).collect(),
    )))
}

impl Outline<'_> {
    fn symbol(
        &self,
        kind: SymbolKind,
        name: Span,
        whole: Span,
        children: Vec<DocumentSymbol>,
    ) -> Option<DocumentSymbol> {
        let text = self.text.get(name.start as usize..name.end as usize)?.trim();
        let is_named = !text.is_empty() && whole.start <= name.start && name.end <= whole.end;
        #[expect(deprecated, reason = "the struct has no default")]
        let symbol = DocumentSymbol {
            name: text.to_owned(),
            detail: None,
            kind,
            tags: None,
            deprecated: None,
            range: self.lines.range(whole),
            selection_range: self.lines.range(name),
            children: Some(children),
        };
        is_named.then_some(symbol)
    }

    fn leaves(&self, kind: SymbolKind, spans: impl Iterator<Item = (Span, Span)>) -> Vec<DocumentSymbol> {
        spans.filter_map(|(name, whole)| self.symbol(kind, name, whole, Vec::new())).collect()
    }

    fn statement(&self, stmt: &Stmt) -> Option<DocumentSymbol> {
        let ast = self.ast;
        let methods = |ids: &[FunctionId]| {
            self.leaves(SymbolKind::METHOD, ids.iter().map(|&id| (ast[id].name.span, ast[id].span)))
        };
        let (kind, name, children) = match stmt.kind {
            StmtKind::Let { pattern, .. } => match ast[pattern].kind {
                PatternKind::Binding { name, .. } => (SymbolKind::VARIABLE, name.span, Vec::new()),
                _ => (SymbolKind::VARIABLE, ast[pattern].span, Vec::new()),
            },
            StmtKind::Item(item) => match &ast[item].kind {
                &ItemKind::Function(id) => (SymbolKind::FUNCTION, ast[id].name.span, Vec::new()),
                ItemKind::Struct(it) => {
                    let fields = it
                        .fields
                        .iter()
                        .map(|field| (field.name.span, field.name.span.to(ast[field.ty].span)));
                    (SymbolKind::STRUCT, it.name.span, self.leaves(SymbolKind::FIELD, fields))
                }
                ItemKind::Enum(it) => {
                    let variants = it.variants.iter().map(|variant| (variant.name.span, variant.name.span));
                    (SymbolKind::ENUM, it.name.span, self.leaves(SymbolKind::ENUM_MEMBER, variants))
                }
                ItemKind::Interface(it) => (SymbolKind::INTERFACE, it.name.span, methods(&it.methods)),
                ItemKind::Impl(it) => (
                    SymbolKind::OBJECT,
                    Span { end: ast[it.target].span.end, ..stmt.span },
                    methods(&it.methods),
                ),
                ItemKind::Alias(it) => (SymbolKind::TYPE_PARAMETER, it.name.span, Vec::new()),
                &ItemKind::Test { body, .. } => {
                    (SymbolKind::FUNCTION, Span { end: ast[body].span.start, ..stmt.span }, Vec::new())
                }
                ItemKind::Import { .. }
                | ItemKind::FromImport { .. }
                | ItemKind::Allocate { .. }
                | ItemKind::Linked { .. } => return None,
            },
            StmtKind::Expr(_) => return None,
        };
        self.symbol(kind, name, stmt.span, children)
    }
}
