//! The description of a name, and the type, traits and mode of the expression that it stands in.

use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};
use zyn_check::{Kind, Target};
use zyn_compiler::Description;
use zyn_plan::Plan;
use zyn_source::Span;
use zyn_types::tree::{Body, Callee, ExprId, ExprKind, PatternKind, Question, Statement};
use zyn_types::{Definition, FunctionId, Program, Ty};

use super::Answer;
use super::analysis::{Analysis, MAIN};
use super::positions::Lines;
use super::workspace::Workspace;

struct Expression {
    function: FunctionId,
    id: ExprId,
    span: Span,
    ty: Ty,
    is_call: bool,
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn hover(workspace: &Workspace, params: HoverParams) -> Answer<Hover> {
    let (mut analysis, offset) = Analysis::at(workspace, &params.text_document_position_params)?;
    let (name, has_errors) = (analysis.name_at(offset), analysis.has_errors());
    let mut paragraphs = Vec::new();
    let expression = match name {
        Some((span, target)) => {
            let description = Description::of(&mut analysis.program, target, has_errors);
            paragraphs.push(format!("```zyn\n{}\n```", description.code()));
            paragraphs.extend(description.paragraphs());
            let is_function = target.function().is_some();
            expression_of_name(&mut analysis, span, target)
                .map(|it| Expression { is_call: it.is_call && is_function, ..it })
        }
        None => expression_at(&mut analysis, offset),
    };
    let Some(span) = name.map(|name| name.0).or(expression.as_ref().map(|it| it.span)) else {
        return Ok(None);
    };
    if let Some(Expression { function, id, ty, is_call, .. }) = expression.filter(|it| it.ty != Ty::UNKNOWN) {
        let mut facts = vec![format!("type `{}`", analysis.program.type_name_in(function, ty))];
        if !has_errors {
            let mut plan = Plan::for_questions(&mut analysis.program);
            let traits = is_call.then(|| plan.ask(function, Question::Traits(id))).flatten();
            facts.extend(traits.map(|traits| format!("traits `{traits}`")));
            facts.extend(plan.ask(function, Question::Mode(id)).map(|mode| format!("mode `{mode}`")));
        }
        paragraphs.push(format!("This {}: {}", if is_call { "call" } else { "value" }, facts.join(", ")));
    }
    let range = Some(Lines::new(&analysis.file(MAIN).text).range(span));
    Ok((!paragraphs.is_empty())
        .then(|| Hover { contents: HoverContents::Markup(markdown(paragraphs.join("\n\n"))), range }))
}

/// Of the expressions that `choose` gives for each expression of the main file, the one with the least rank.
/// Of equals it is the first, since the checker wraps what is written in what it adds.
fn search(
    analysis: &mut Analysis,
    choose: impl Fn(&Body, ExprId) -> Option<(u32, ExprId)>,
) -> Option<Expression> {
    let mut best: Option<(u32, Expression)> = None;
    for function in analysis.program.user_functions() {
        let code = analysis.program.function(function);
        let Definition::Body(body) = &code.definition else { continue };
        let ids = (0..body.exprs.len())
            .map(ExprId::from_index)
            .filter(|id| body.exprs[id.index()].span.file == MAIN);
        for (rank, id) in ids.filter_map(|id| choose(body, id)) {
            if best.as_ref().is_none_or(|best| rank < best.0) {
                let expr = &body.exprs[id.index()];
                let (ty, is_call) = (body.types[expr.ty.index()], matches!(expr.kind, ExprKind::Call(..)));
                best = Some((rank, Expression { function, id, span: expr.span, ty, is_call }));
            }
        }
    }
    best.map(|best| best.1)
}

/// A literal, an operator or a bracket. Space, comments and the keywords of statements have none.
fn expression_at(analysis: &mut Analysis, offset: u32) -> Option<Expression> {
    let file = analysis.file(MAIN);
    file.text[offset as usize..].chars().next().filter(|c| !c.is_whitespace())?;
    let found = search(analysis, |body, id| {
        let expr = &body.exprs[id.index()];
        let is_written = !matches!(expr.kind, ExprKind::Local(_));
        (is_written && (expr.span.start..expr.span.end).contains(&offset))
            .then_some((expr.span.end - expr.span.start, id))
    })?;
    (found.ty != Ty::UNIT && !analysis.text(found.span).starts_with('{')).then_some(found)
}

/// The use of a variable or a field, the call of a function, or the value of a `let`.
fn expression_of_name(analysis: &mut Analysis, name: Span, target: Target) -> Option<Expression> {
    let kind = analysis.program.kind_of(target);
    let is_let = analysis.text(Span { start: 0, end: name.start, ..name }).split_whitespace().next_back()
        == Some("let");
    search(analysis, |body, id| {
        let expr = &body.exprs[id.index()];
        let length = expr.span.end - expr.span.start;
        let holds_name = expr.span.start <= name.start && name.end <= expr.span.end;
        match &expr.kind {
            ExprKind::Block { statements, .. } if is_let => statements.iter().find_map(|statement| {
                let &Statement::Let { pattern, value, .. } = statement else { return None };
                let is_name = matches!(
                    body.patterns[pattern.index()].kind,
                    PatternKind::Local(_) | PatternKind::Global(_)
                );
                Some((body.exprs[value.index()].span.start.checked_sub(name.end).filter(|_| is_name)?, value))
            }),
            _ if is_let || !holds_name => None,
            ExprKind::Call(Callee::Function(called, _), _) if target.function() == Some(*called) => {
                Some((length, id))
            }
            ExprKind::Call(Callee::Method { .. }, _) if kind == Kind::Method => Some((length, id)),
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Field(..) if expr.span.end == name.end => {
                matches!(kind, Kind::Variable | Kind::Field).then_some((length, id))
            }
            _ => None,
        }
    })
}
