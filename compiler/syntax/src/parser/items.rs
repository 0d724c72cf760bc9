//! Declarations other than functions, and what may stand before any of them.

use std::rc::Rc;

use zyn_source::{Diagnostic, Span};

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn at_item(&self) -> bool {
        let next = self.ahead(1);
        match self.kind() {
            Kind::At
            | Kind::Pub
            | Kind::Def
            | Kind::Struct
            | Kind::Enum
            | Kind::Interface
            | Kind::Impl
            | Kind::Import => true,
            Kind::Name if self.at_placement_item() || self.at_storage() => true,
            Kind::Name if !next.starts_line => match next.kind {
                Kind::Name => matches!(self.word(), "type" | "from") && !self.is_word_operator(1),
                Kind::Str => self.word() == "test",
                _ => false,
            },
            _ => false,
        }
    }

    /// The doc comments between the previous token and the current one.
    fn docs(&self) -> Option<Span> {
        let after = if self.at == 0 { 0 } else { self.previous().end };
        let comments = &self.ast.comments;
        let before = &comments[..comments.partition_point(|comment| comment.span.start < self.token().start)];
        let run = before.iter().rev().take_while(|comment| comment.is_doc && comment.span.start >= after);
        run.map(|comment| comment.span).reduce(|later, earlier| earlier.to(later))
    }

    pub(super) fn modifiers(&mut self) -> Modifiers {
        let mut modifiers = Modifiers { docs: self.docs(), ..Modifiers::default() };
        loop {
            if self.is(Kind::Name) && !self.at_storage() {
                self.respell_first_word(false);
            }
            if self.is(Kind::At) {
                modifiers.attributes.push(self.attribute());
                modifiers.docs = modifiers.docs.or_else(|| self.docs());
            } else if !modifiers.is_pub && self.eat(Kind::Pub) {
                modifiers.is_pub = true;
            } else {
                return modifiers;
            }
        }
    }

    fn attribute(&mut self) -> Attribute {
        let start = self.bump();
        let name = self.name("an attribute's name");
        let arguments =
            if self.is(Kind::OpenParen) && self.continues() { self.list(Self::string) } else { Vec::new() };
        Attribute { name, arguments, span: self.since(start) }
    }

    fn string(&mut self) -> (Rc<str>, Span) {
        let span = self.span();
        if !self.is(Kind::Str) {
            self.expected("a string");
        } else if let Some(Literal::Str(text)) = self.literal() {
            return (text, span);
        }
        ("".into(), span)
    }

    pub(super) fn item(&mut self, modifiers: Modifiers, start: Span) -> Option<ItemId> {
        let keyword = self.span();
        let kind = match (self.kind(), self.word()) {
            (Kind::Def, _) => ItemKind::Function(self.function(modifiers.clone(), start, false)),
            (Kind::Struct, _) => ItemKind::Struct(self.struct_item()),
            (Kind::Enum, _) => ItemKind::Enum(self.enum_item()),
            (Kind::Interface, _) => {
                let (name, generics) = self.type_head();
                if self.is(Kind::Colon) && !self.ahead(1).starts_line {
                    self.needless(
                        "an interface cannot extend another",
                        "ask for both where they are needed: `T: Named + Pet`",
                    );
                    while !self.token().starts_line && !self.kind().is_closer() && !self.is(Kind::OpenBrace) {
                        self.skip();
                    }
                }
                ItemKind::Interface(Interface { name, generics, methods: self.methods() })
            }
            (Kind::Impl, _) => ItemKind::Impl(self.impl_item()),
            (_, "type") => {
                let (name, generics) = self.type_head();
                self.expect(Kind::Eq, "`=`");
                ItemKind::Alias(Alias { name, generics, ty: self.ty() })
            }
            (Kind::Import, _) | (_, "from") => self.import()?,
            (_, "allocate" | "linked") => self.placement_item()?,
            (_, "test") => {
                self.bump();
                ItemKind::Test { name: self.string().0, body: self.block() }
            }
            _ => {
                self.expected_with(
                    "a declaration",
                    Some("`def`, `struct`, `enum`, `interface`, `type` or `let` goes here"),
                );
                return None;
            }
        };
        let top_level_only = match kind {
            ItemKind::Import { .. } | ItemKind::FromImport { .. } => Some("an import"),
            ItemKind::Test { .. } => Some("a test"),
            ItemKind::Allocate { .. } => Some("`allocate`"),
            ItemKind::Linked { .. } => Some("`linked`"),
            _ => None,
        };
        if let Some(what) = top_level_only.filter(|_| self.depth > 0) {
            self.report(Diagnostic::error(
                format!("{what} belongs at the top level"),
                keyword,
                "move this out of the block",
            ));
            return None;
        }
        self.ast.items.push(Item { kind, modifiers, span: self.since(start) });
        Some(ItemId(self.ast.items.len() as u32 - 1))
    }

    /// The keyword, name and parameters of a declared type.
    fn type_head(&mut self) -> (Name, Vec<Generic>) {
        self.bump();
        (self.name("the type's name"), self.generics())
    }

    fn struct_item(&mut self) -> Struct {
        let is_respelt = self.text_of(self.token()) != "struct";
        let (name, generics) = self.type_head();
        let mut fields = Vec::new();
        if is_respelt && !self.is(Kind::OpenBrace) {
            self.failed = true;
        } else if self.is(Kind::OpenParen) {
            self.refuse("a struct's fields have names", "write `struct Point { x: i64, y: i64 }`");
        }
        self.members(|p| {
            p.failed = is_respelt;
            let modifiers = p.modifiers();
            if p.is(Kind::Def) {
                return p.refuse(
                    "a method cannot go inside a struct",
                    "put it in `impl Name { ... }` after the struct",
                );
            }
            if matches!(p.kind(), Kind::Let | Kind::Mut) && p.ahead(1).kind == Kind::Name {
                if p.text_of(p.token()) == "let" || p.is(Kind::Mut) {
                    p.needless(
                        "a field has no keyword",
                        "write `name: Type`; it can change wherever its struct can",
                    );
                } else {
                    p.bump();
                }
            }
            let name = p.name("a field's name");
            let ty = p.annotation(name, "field");
            let default = p.eat(Kind::Eq).then(|| p.expression()).map(|value| p.unless_failed(value));
            if name.symbol != crate::Symbol::MISSING {
                fields.push(Field { modifiers, name, ty, default });
            }
        });
        Struct { name, generics, fields }
    }

    fn enum_item(&mut self) -> Enum {
        let (name, generics) = self.type_head();
        let mut variants = Vec::new();
        self.members(|p| {
            let docs = p.docs();
            if p.word() == "case" && p.word_acts_as_keyword() {
                p.needless("a variant has no `case`", "write `enum Light { Red, Green }`");
            }
            let name = p.name("a variant's name");
            let fields =
                if p.is(Kind::OpenParen) && p.continues() { p.list(Self::variant_field) } else { Vec::new() };
            match p.kind() {
                Kind::OpenBrace => {
                    p.refuse("a variant's fields have no names", "write `Rect(f64, f64)`, or hold a struct")
                }
                Kind::Eq => p.refuse("a variant has no number", "give the enum a method that matches on it"),
                _ => {}
            }
            if name.symbol != crate::Symbol::MISSING {
                variants.push(Variant { docs, name, fields });
            }
        });
        Enum { name, generics, variants }
    }

    fn variant_field(&mut self) -> TypeId {
        if self.is(Kind::Name) && self.ahead(1).kind == Kind::Colon {
            self.needless("a variant's fields have no names", "write `Rect(f64, f64)`, or hold a struct");
            self.bump();
        }
        self.ty()
    }

    fn impl_item(&mut self) -> Impl {
        self.bump();
        let generics = self.generics();
        let first = self.ty();
        let (interface, target) = if self.eat(Kind::For) { (Some(first), self.ty()) } else { (None, first) };
        Impl { generics, interface, target, methods: self.methods() }
    }

    fn import(&mut self) -> Option<ItemKind> {
        let is_from = self.is(Kind::Name);
        self.bump();
        if !self.is(Kind::Name) {
            self.expected_with(
                "a module's name",
                Some("write `import geo.shapes` or `from util import a, B`"),
            );
        }
        let path = self.dotted_names("a module's name");
        let alias = |p: &mut Self| p.eat_on_line(Kind::As).then(|| p.name("a name"));
        if !is_from {
            let alias = alias(self);
            let heap = self.eat_word("heap").then(|| self.name("a heap's name"));
            return Some(ItemKind::Import { path, alias, heap }).filter(|_| !self.failed);
        }
        self.expect(Kind::Import, "`import`");
        if self.is(Kind::Star) {
            self.refuse(
                "an import names what it takes",
                "list the names, or write `import util` and then `util.name`",
            );
        }
        let imported = |p: &mut Self| ImportedName { name: p.name("a name to import"), alias: alias(p) };
        let names = if self.is(Kind::OpenParen) {
            self.list(imported)
        } else {
            let mut names = vec![imported(self)];
            // A comma at the end of a line is a trailing one, unless the next line is indented.
            while self.eat_on_line(Kind::Comma)
                && (self.continues() || self.token().indent > self.tokens[self.element_start].indent)
            {
                names.push(imported(self));
            }
            names
        };
        (!self.failed).then_some(ItemKind::FromImport { path, names })
    }
}
