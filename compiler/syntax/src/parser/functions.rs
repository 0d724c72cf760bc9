//! Functions and methods.

use zyn_source::{Diagnostic, Span, nearest};

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

const TRAITS: [&str; 4] = ["pure", "transform", "linear", "autostream"];

impl Parser<'_> {
    pub(super) fn function(&mut self, modifiers: Modifiers, start: Span, is_method: bool) -> FunctionId {
        self.bump();
        let what = "the function's name";
        let name = if is_method { self.member_name(what) } else { self.name(what) };
        if self.eat(Kind::Skipped) {
            return self.add_function(Function {
                modifiers,
                name,
                generics: Vec::new(),
                receiver: None,
                params: Vec::new(),
                traits: Vec::new(),
                result: None,
                body: None,
                has_broken_signature: false,
                is_generator: false,
                is_outline: true,
                span: self.since(start),
            });
        }
        let generics = self.generics();
        let (mut receiver, mut params) = (None, Vec::new());
        if self.is(Kind::OpenParen) {
            self.list(|p| p.parameter(&mut receiver, &mut params));
        } else {
            self.expected_with("`(`", Some("a function without parameters is `def name() { ... }`"));
        }
        let has_broken_signature = self.failed;
        let traits = self.traits();
        let mut result = self.result_type();
        if self.word() == "where" && self.continues() {
            self.refuse("Zyn has no `where`", "put bounds on the parameters: `def f<T: Ord + Hash>(x: T)`");
        }
        let has_body = !self.token().starts_line && !self.is(Kind::Semicolon) && !self.kind().is_closer();
        if self.failed {
            result = result.or_else(|| Some(self.add_type(TypeKind::Error, name.span)));
            while !self.token().starts_line && !self.kind().is_closer() && !self.is(Kind::OpenBrace) {
                self.skip();
            }
        }
        let is_indented = self.token().indent > self.tokens[self.element_start].indent && !self.at_item();
        let has_body = has_body || self.is(Kind::OpenBrace) || is_indented && !self.kind().is_closer();
        let outer_has_yield = std::mem::take(&mut self.has_yield);
        let body = (has_body || self.failed).then(|| {
            let body = self.block();
            self.unless_failed(body)
        });
        let is_generator = std::mem::replace(&mut self.has_yield, outer_has_yield);
        let span = self.since(start);
        self.add_function(Function {
            modifiers,
            name,
            generics,
            receiver,
            params,
            traits,
            result,
            body,
            has_broken_signature,
            is_generator,
            is_outline: false,
            span,
        })
    }

    fn add_function(&mut self, function: Function) -> FunctionId {
        self.ast.functions.push(function);
        FunctionId(self.ast.functions.len() as u32 - 1)
    }

    fn parameter(&mut self, receiver: &mut Option<Receiver>, params: &mut Vec<Param>) {
        let start = self.span();
        if self.is(Kind::Amp) {
            self.needless(
                "Zyn has no `&` for references",
                "a method takes `self`, or `mut self` to change it",
            );
        }
        let mut passing = match self.kind() {
            Kind::Mut => Passing::Mut,
            Kind::Name if self.word() == "own" && self.ahead(1).kind == Kind::Name => Passing::Own,
            _ => Passing::Value,
        };
        if passing != Passing::Value {
            self.bump();
        }
        if self.word() == "self" {
            if receiver.is_some() || !params.is_empty() {
                self.refuse("`self` must be the first parameter", "write `def name(self, other: T)`");
            }
            self.bump();
            *receiver = Some(Receiver { passing, span: self.since(start) });
            if self.is(Kind::Colon) {
                self.needless("`self` takes no type", "its type is that of the `impl`");
                self.ty();
            }
            return;
        }
        let name = self.name("a parameter's name");
        if self.ahead(1).kind == Kind::Amp && self.ahead(2).kind == Kind::Mut {
            passing = Passing::Mut;
        }
        let ty = self.annotation(name, "parameter");
        if self.is(Kind::Eq) {
            self.refuse(
                "a parameter cannot have a default",
                "take an `Option`, or a struct whose fields have defaults",
            );
        }
        params.push(Param { passing, name, ty });
    }

    /// The `: Type` after the name of a parameter or field.
    pub(super) fn annotation(&mut self, name: Name, owner: &str) -> TypeId {
        if self.eat(Kind::Colon) {
            return self.ty();
        }
        let hint = "the name comes first and then its type, as in `count: i64`";
        if self.is(Kind::Comma) || self.kind().is_closer() || !self.continues() {
            let error =
                Diagnostic::error(format!("this {owner} needs a type"), name.span, "add `: Type` after this");
            self.report(error.hint(hint));
        } else {
            self.expected_with("`:` and a type", Some(hint));
        }
        self.add_type(TypeKind::Error, name.span)
    }

    fn traits(&mut self) -> Vec<Name> {
        let mut traits = Vec::new();
        while self.is(Kind::Name) && self.continues() && self.word() != "where" {
            if TRAITS.contains(&self.word()) {
                traits.push(self.take_name());
            } else if let Some(meant) = nearest(self.word(), TRAITS) {
                self.respell(Kind::Name, meant);
                self.bump();
            } else {
                let hint = "a result type follows `->`; the traits are `pure`, `transform`, `linear` and `autostream`";
                self.expected_with("`->` or `{`", Some(hint));
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        traits
    }

    fn result_type(&mut self) -> Option<TypeId> {
        let next = self.ahead(1);
        let is_type = matches!(next.kind, Kind::Name | Kind::OpenParen)
            && !next.starts_line
            && (next.kind == Kind::OpenParen || self.ahead(2).kind != Kind::OpenParen);
        if is_type && matches!(self.kind(), Kind::Colon | Kind::FatArrow) {
            self.respell(Kind::Arrow, "->");
        }
        self.eat(Kind::Arrow).then(|| self.ty())
    }

    /// The body of an `impl` or an interface.
    pub(super) fn methods(&mut self) -> Vec<FunctionId> {
        let mut methods = Vec::new();
        self.members(|p| {
            let start = p.span();
            let modifiers = p.modifiers();
            if p.is(Kind::Def) {
                methods.push(p.function(modifiers, start, true));
            } else {
                p.expected_with("`def`", Some("only methods go here; fields belong in the `struct`"));
            }
        });
        methods
    }
}
