//! Types, paths and generic parameters, and the choice between type arguments and `<`.

use zyn_source::Span;

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

/// The `partner` of a `<` that no list of types follows. Before it is asked about, its `partner` is 0.
const LESS_THAN: u32 = u32::MAX;

impl Parser<'_> {
    pub(super) fn add_type(&mut self, kind: TypeKind, start: Span) -> TypeId {
        self.ast.types.push(Type { kind, span: self.since(start) });
        TypeId(self.ast.types.len() as u32 - 1)
    }

    pub(super) fn ty(&mut self) -> TypeId {
        if self.is(Kind::Amp) {
            self.reference_operator();
            self.eat(Kind::Mut);
        }
        if self.is(Kind::Impl) || self.word() == "dyn" && self.word_acts_as_keyword() {
            self.needless("an interface is a type by itself", "write its name alone, as in `Array<Shape>`");
        }
        if matches!(self.word(), "fn" | "func" | "Fn" | "FnMut") && self.is_joined(1, Kind::OpenParen) {
            self.respell(Kind::Def, "def");
        }
        let start = self.gap();
        let mut kind = match self.kind() {
            Kind::Name if self.word() == "_" => {
                self.bump();
                TypeKind::Infer
            }
            Kind::Name => TypeKind::Path(self.path()),
            Kind::OpenParen => match self.tuple(Self::ty) {
                (elements, true) => TypeKind::Tuple(elements),
                (elements, false) => return elements[0],
            },
            Kind::Def if self.ahead(1).kind == Kind::OpenParen => {
                self.bump();
                let params = self.list(Self::ty);
                let result = if self.eat_on_line(Kind::Arrow) { self.nested(Self::ty) } else { None };
                TypeKind::Function { params, result }
            }
            Kind::OpenBracket => self.fixed_array_type().unwrap_or_else(|| {
                self.refuse("a type is not written in `[ ]`", "write `Array<T>` or `Map<K, V>`");
                self.skip();
                TypeKind::Error
            }),
            _ => {
                self.expected("a type");
                TypeKind::Error
            }
        };
        let hint = match self.kind() {
            Kind::Question => Some("write `Option<T>`"),
            Kind::OpenBracket => Some("write `Array<T>` or `Map<K, V>`"),
            _ => None,
        };
        if let Some(hint) = hint.filter(|_| self.is_joined(0, self.kind())) {
            self.refuse("type arguments go between `<` and `>`", hint);
            self.skip();
        }
        if self.failed {
            kind = TypeKind::Error;
        }
        self.add_type(kind, start)
    }

    /// The type after `as`: a name alone, so that `x as i64 < y` compares.
    pub(super) fn scalar_type(&mut self) -> TypeId {
        let start = self.span();
        if !self.is(Kind::Name) {
            self.expected("`i64`, `f64`, `u8` or `char`");
            return self.add_type(TypeKind::Error, start);
        }
        let path = Path { segments: vec![self.take_name()], arguments: Vec::new(), span: start };
        self.add_type(TypeKind::Path(path), start)
    }

    pub(super) fn dotted_names(&mut self, what: &str) -> Vec<Name> {
        let mut names = vec![self.name(what)];
        loop {
            if self.is(Kind::ColonColon) {
                self.respell(Kind::Dot, ".");
            }
            if !self.eat(Kind::Dot) {
                return names;
            }
            names.push(self.name(what));
        }
    }

    pub(super) fn path(&mut self) -> Path {
        let start = self.span();
        let segments = self.dotted_names("a name");
        let arguments = self.angled(Self::ty);
        Path { segments, arguments, span: self.since(start) }
    }

    /// A list in `< >`, if one starts here.
    fn angled<T>(&mut self, mut element: impl FnMut(&mut Self) -> T) -> Vec<T> {
        if !self.eat_on_line(Kind::Lt) {
            return Vec::new();
        }
        let elements = self.nested(|p| {
            let mut elements = vec![element(p)];
            while p.eat(Kind::Comma) && !p.is(Kind::Gt) {
                elements.push(element(p));
            }
            p.expect(Kind::Gt, "`,` or `>`");
            elements
        });
        elements.unwrap_or_default()
    }

    pub(super) fn generics(&mut self) -> Vec<Generic> {
        self.angled(|p| {
            let name = p.name("a type parameter");
            let mut bounds = Vec::new();
            if p.eat(Kind::Colon) {
                bounds.push(p.ty());
                while p.eat(Kind::Plus) {
                    bounds.push(p.ty());
                }
            }
            Generic { name, bounds }
        })
    }

    pub(super) fn type_arguments_in_expression(&mut self) -> Vec<TypeId> {
        if self.is(Kind::ColonColon) && self.ahead(1).kind == Kind::Lt {
            self.needless("type arguments need no `::`", "write `parse<i64>()`");
            return self.angled(Self::ty);
        }
        if !self.is(Kind::Lt) {
            return Vec::new();
        }
        let is_used = self.closing_angle(self.at).is_some_and(|closer| {
            let after = self.tokens[closer + 1];
            matches!(after.kind, Kind::Dot | Kind::ColonColon)
                || after.kind == Kind::OpenParen && !after.starts_line
        });
        if is_used { self.angled(Self::ty) } else { Vec::new() }
    }

    /// The `>` that closes the `<` at `opener`, if a list of types lies between them.
    ///
    /// A scan leaves its answer in every `<` that it passes, so no token is scanned twice.
    pub(super) fn closing_angle(&mut self, opener: usize) -> Option<usize> {
        if self.tokens[opener].partner == 0 {
            self.scan_types(opener);
        }
        let partner = self.tokens[opener].partner;
        (partner != LESS_THAN).then_some(partner as usize)
    }

    fn scan_types(&mut self, opener: usize) {
        use Kind::*;
        self.tokens[opener].partner = LESS_THAN;
        // Most comparisons are known by their second token, and need no stack.
        if self.tokens[opener + 1].kind == Name
            && !matches!(self.tokens[opener + 2].kind, Gt | Lt | Comma | Dot)
        {
            return;
        }
        let mut open = vec![opener];
        let mut index = opener;
        while let Some(&innermost) = open.last() {
            index += 1;
            let (previous, kind) = (self.tokens[index - 1].kind, self.tokens[index].kind);
            let wants_type = matches!(previous, Lt | OpenParen | Comma | Arrow);
            let after_type = matches!(previous, Name | Gt | CloseParen);
            let in_angles = self.tokens[innermost].kind == Lt;
            match kind {
                Name if wants_type || previous == Dot => {}
                Def if wants_type => {}
                Dot if previous == Name => {}
                Arrow if previous == CloseParen => {}
                Comma if after_type => {}
                OpenParen if wants_type || previous == Def => open.push(index),
                CloseParen if !in_angles && (after_type || matches!(previous, OpenParen | Comma)) => {
                    open.pop();
                }
                Lt if previous == Name => {
                    self.tokens[index].partner = LESS_THAN;
                    open.push(index);
                }
                Gt if in_angles && (after_type || previous == Comma) => {
                    self.tokens[innermost].partner = index as u32;
                    open.pop();
                }
                _ => return,
            }
        }
    }
}
