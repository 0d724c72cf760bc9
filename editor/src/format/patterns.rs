//! Patterns and types. The tree keeps none of their parentheses, so only those that matter are printed.

use zyn_source::deeper;
use zyn_syntax::ast::*;

use super::layout::Doc;
use super::lists::Style;
use super::{Part, Printer, docs};

impl<'s> Part<'s> for TypeId {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        deeper(|| match &p.ast[self].kind {
            TypeKind::Path(path) => path.doc(p),
            TypeKind::Tuple(parts) => {
                docs![p; "(", p.separated(parts.iter().copied(), ", "), if parts.len() == 1 { ",)" } else { ")" }]
            }
            TypeKind::Function { params, result } => {
                docs![p; "def(", p.separated(params.iter().copied(), ", "), ")", result.map(|ty| (" -> ", ty))]
            }
            &TypeKind::FixedArray { element, len } => docs![p; "[", element, "; ", len, "]"],
            TypeKind::Infer | TypeKind::Error => "_".doc(p),
        })
    }
}

/// Type arguments.
impl<'s> Part<'s> for &[TypeId] {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        if self.is_empty() { "".doc(p) } else { docs![p; "<", p.separated(self.iter().copied(), ", "), ">"] }
    }
}

impl<'s> Part<'s> for &Path {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        docs![p; p.separated(self.segments.iter().copied(), "."), &self.arguments[..]]
    }
}

impl<'s> Part<'s> for PatternId {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        p.pattern(self, false)
    }
}

impl<'s> Part<'s> for ClosureParam {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        docs![p; p.single_pattern(self.pattern, false), self.ty.map(|ty| (": ", ty))]
    }
}

impl<'s> Printer<'s> {
    pub(super) fn pattern_start(&self, id: PatternId) -> u32 {
        self.ast[id].span.start
    }

    /// The pattern of a `let` or a `for`, where a `mut` before it is for all its names.
    pub(super) fn declared_pattern(&mut self, id: PatternId) -> Doc {
        let before = self.text[..self.pattern_start(id) as usize].trim_end();
        let is_all_mut = before.ends_with("mut");
        docs![self; is_all_mut.then_some("mut "), self.pattern(id, is_all_mut)]
    }

    fn single_pattern(&mut self, id: PatternId, is_all_mut: bool) -> Doc {
        let doc = self.pattern(id, is_all_mut);
        if matches!(self.ast[id].kind, PatternKind::Or(_)) { docs![self; "(", doc, ")"] } else { doc }
    }

    fn pattern(&mut self, id: PatternId, is_all_mut: bool) -> Doc {
        let span = self.ast[id].span;
        let list = |p: &mut Self, style, parts: &[PatternId], after: &'s str| {
            let start = |p: &Self, part: &&PatternId| p.pattern_start(**part);
            p.list(style, (parts, span.end), start, |p, &part| docs![p; p.pattern(part, is_all_mut), after])
        };
        deeper(|| match self.ast[id].kind {
            PatternKind::Wildcard | PatternKind::Error => "_".doc(self),
            PatternKind::Literal(_) => self.literal(span),
            PatternKind::Binding { name, is_mut, inner } => docs![self;
                (is_mut && !is_all_mut).then_some("mut "),
                name,
                inner.map(|inner| (" @ ", self.single_pattern(inner, is_all_mut))),
            ],
            PatternKind::Range { start, end, inclusive } => {
                docs![self; start, if inclusive { "..=" } else { ".." }, end]
            }
            PatternKind::Tuple(ref parts) => match parts[..] {
                [only] if !matches!(self.ast[only].kind, PatternKind::Rest(_)) => {
                    list(self, Style::SINGLE, parts, ",")
                }
                _ => list(self, Style::PARENS, parts, ""),
            },
            PatternKind::Array(ref parts) => list(self, Style::BRACKETS, parts, ""),
            PatternKind::Rest(name) => {
                let name = name.map(|name| self.pattern(name, is_all_mut));
                if self.source(span).starts_with("..") {
                    docs![self; "..", name]
                } else {
                    docs![self; name, " @ .."]
                }
            }
            PatternKind::Variant { ref path, ref fields } => {
                docs![self; path, fields.as_ref().map(|fields| list(self, Style::PARENS, fields, ""))]
            }
            PatternKind::Struct { ref path, ref fields, has_rest } => {
                let path = docs![self; path, " "];
                let fields = fields.iter().map(Some).chain(has_rest.then_some(None));
                let start = |p: &Self, field: &Option<&(Name, PatternId)>| match field {
                    Some((name, pattern)) => name.span.start.min(p.pattern_start(*pattern)),
                    None => span.start + p.source(span).rfind("..").unwrap_or(0) as u32,
                };
                let fields = self.list(Style::FIELDS, (fields, span.end), start, |p, field| match field {
                    Some(&(name, pattern)) => {
                        let is_shorthand = p.pattern_start(pattern) <= name.span.start;
                        docs![p; (!is_shorthand).then_some((name, ": ")), p.pattern(pattern, is_all_mut)]
                    }
                    None => "..".doc(p),
                });
                docs![self; path, fields]
            }
            PatternKind::Or(ref alternatives) => {
                let mut parts = Vec::new();
                for &alternative in alternatives {
                    if !parts.is_empty() {
                        let line = self.layout.line_or(" ");
                        let line = self.layout.group(line);
                        parts.push(docs![self; " |", self.gap(self.pattern_start(alternative), line)]);
                    }
                    parts.push(self.single_pattern(alternative, is_all_mut));
                }
                self.layout.join(parts)
            }
        })
    }
}
