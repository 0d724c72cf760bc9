//! Declarations.

use zyn_source::Span;
use zyn_syntax::ast::*;

use super::layout::Doc;
use super::lists::Style;
use super::{Part, Printer, docs};

impl<'s> Part<'s> for &[Generic] {
    fn doc(self, p: &mut Printer<'s>) -> Doc {
        let generics: Vec<Doc> = (self.iter().map(|Generic { name, bounds }| {
            docs![p; *name, (!bounds.is_empty()).then_some(": "), p.separated(bounds.iter().copied(), " + ")]
        }))
        .collect();
        if generics.is_empty() { "".doc(p) } else { docs![p; "<", p.separated(generics, ", "), ">"] }
    }
}

fn keyword(passing: Passing) -> &'static str {
    match passing {
        Passing::Value => "",
        Passing::Mut => "mut ",
        Passing::Own => "own ",
    }
}

impl<'s> Printer<'s> {
    pub(super) fn item(&mut self, id: ItemId) -> Doc {
        let (ast, Item { kind, modifiers, span }) = (self.ast, &self.ast[id]);
        let head = |p: &mut Self, keyword: &'s str, name: Name, generics: &[Generic]| docs![p; p.modifiers(modifiers, name.span.start), keyword, name, generics, " "];
        match kind {
            &ItemKind::Function(function) => self.function(function),
            ItemKind::Struct(Struct { name, generics, fields }) => {
                let head = head(self, "struct ", *name, generics);
                let start = |p: &Self, field: &&Field| match field.modifiers.attributes.first() {
                    Some(attribute) => attribute.span.start,
                    None => p.back_over(field.name.span.start, "pub"),
                };
                let fields = self.list(Style::MEMBERS, (fields, span.end), start, |p, field| {
                    let modifiers = p.modifiers(&field.modifiers, field.name.span.start);
                    docs![p; modifiers, field.name, ": ", field.ty, field.default.map(|value| (" = ", value))]
                });
                docs![self; head, fields]
            }
            ItemKind::Enum(Enum { name, generics, variants }) => {
                let head = head(self, "enum ", *name, generics);
                let start = |_: &Self, variant: &&Variant| variant.name.span.start;
                let variants = self.list(Style::MEMBERS, (variants, span.end), start, |p, variant| {
                    let fields = p.separated(variant.fields.iter().copied(), ", ");
                    docs![p; variant.name, (!variant.fields.is_empty()).then_some(("(", (fields, ")")))]
                });
                docs![self; head, variants]
            }
            ItemKind::Interface(Interface { name, generics, methods }) => {
                docs![self; head(self, "interface ", *name, generics), self.methods(methods, *span)]
            }
            ItemKind::Alias(Alias { name, generics, ty }) => {
                docs![self; head(self, "type ", *name, generics), "= ", *ty]
            }
            ItemKind::Impl(Impl { generics, interface, target, methods }) => docs![self;
                self.modifiers(modifiers, ast[interface.unwrap_or(*target)].span.start),
                "impl",
                &generics[..],
                " ",
                interface.map(|interface| (interface, " for ")),
                *target,
                " ",
                self.methods(methods, *span),
            ],
            ItemKind::Allocate { area, blocks } => {
                docs![self; self.modifiers(modifiers, span.start), "allocate ", *area, " in ", self.blocks(blocks, span.end)]
            }
            ItemKind::Linked { kind, name, blocks } => docs![self;
                self.modifiers(modifiers, name.span.start),
                "linked",
                kind.map(|kind| ("(", (kind, ")"))),
                " ",
                *name,
                " = ",
                self.blocks(blocks, span.end),
            ],
            ItemKind::Import { path, alias, heap } => docs![self;
                self.modifiers(modifiers, path[0].span.start),
                "import ",
                self.separated(path.iter().copied(), "."),
                alias.map(|alias| (" as ", alias)),
                heap.map(|heap| (" heap ", heap)),
            ],
            ItemKind::FromImport { path, names } => docs![self;
                self.modifiers(modifiers, path[0].span.start),
                "from ",
                self.separated(path.iter().copied(), "."),
                " import ",
                self.imported_names(names, *span),
            ],
            &ItemKind::Test { body, .. } => {
                let after_modifiers = modifiers.attributes.last().map_or(span.start, |last| last.span.end);
                let written =
                    self.source(Span { start: after_modifiers, end: ast[body].span.start, ..*span });
                let name =
                    written.split_once("test").map_or("", |(_, name)| string_at_start(name.trim_start()));
                docs![self; self.modifiers(modifiers, after_modifiers), "test ", name, " ", body]
            }
        }
    }

    /// An attribute stays on a line of its own if it has one. `next` is in the line of the declaration.
    fn modifiers(&mut self, modifiers: &Modifiers, next: u32) -> Doc {
        let mut parts = Vec::new();
        for (position, attribute) in modifiers.attributes.iter().enumerate() {
            let arguments: Vec<&str> = attribute.arguments.iter().map(|it| self.source(it.1)).collect();
            let arguments =
                (!arguments.is_empty()).then(|| docs![self; "(", self.separated(arguments, ", "), ")"]);
            let next = modifiers.attributes.get(position + 1).map_or(next, |next| next.span.start);
            let ends_line = self.text[attribute.span.end as usize..next as usize].contains('\n');
            let space = if ends_line { self.layout.newline() } else { " ".doc(self) };
            parts.push(docs![self; "@", attribute.name, arguments, self.gap(next, space)]);
        }
        parts.extend(modifiers.is_pub.then(|| "pub ".doc(self)));
        self.layout.join(parts)
    }

    fn methods(&mut self, methods: &[FunctionId], span: Span) -> Doc {
        let start = |p: &Self, method: &&FunctionId| p.ast[**method].span.start;
        self.list(Style::STATEMENTS, (methods, span.end), start, |p, &method| p.function(method))
    }

    fn function(&mut self, id: FunctionId) -> Doc {
        let (ast, function) = (self.ast, &self.ast[id]);
        let name = docs![self;
            self.modifiers(&function.modifiers, function.name.span.start),
            "def ",
            function.name,
            &function.generics[..],
        ];
        let after = function.result.map(|ty| ast[ty].span).or(function.body.map(|body| ast[body].span));
        let params = function.receiver.map(Err).into_iter().chain(function.params.iter().map(Ok));
        let start = |p: &Self, param: &Result<&Param, Receiver>| match param {
            Ok(param) => p.back_over(param.name.span.start, keyword(param.passing).trim_end()),
            Err(receiver) => receiver.span.start,
        };
        let end = after.map_or(function.span.end, |span| span.start);
        let params = self.list(Style::PARENS, (params, end), start, |p, param| match param {
            Ok(param) => docs![p; keyword(param.passing), param.name, ": ", param.ty],
            Err(receiver) => docs![p; keyword(receiver.passing), "self"],
        });
        docs![self;
            name,
            params,
            (!function.traits.is_empty()).then_some(" "),
            self.separated(function.traits.iter().copied(), ", "),
            function.result.map(|ty| (" -> ", ty)),
            function.body.map(|body| (" ", body)),
        ]
    }

    /// They are in parentheses only if they take several lines.
    fn imported_names(&mut self, names: &[ImportedName], span: Span) -> Doc {
        let part = |imported: &ImportedName| (imported.name, imported.alias.map(|alias| (" as ", alias)));
        let one_line = self.separated(names.iter().map(part), ", ");
        let start = |_: &Self, imported: &&ImportedName| imported.name.span.start;
        let list = self.open_list(Style::PARENS, (names, span.end), start, |p, name| part(name).doc(p));
        if names.is_empty() { list } else { self.layout.choice(one_line, super::layout::ENDLESS, list) }
    }
}

/// The string literal that a text starts with, without the comments after it.
fn string_at_start(text: &str) -> &str {
    let ast = zyn_syntax::parse(Default::default(), text, &mut Default::default(), &mut Vec::new());
    ast.exprs.first().map_or(text, |literal| &text[..literal.span.end as usize])
}
