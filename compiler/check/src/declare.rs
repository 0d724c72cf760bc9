//! Registers the declarations of a file or block. All names come first, so their order is free.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use zyn_source::{Diagnostic, Span, deeper};
use zyn_syntax::ast::{self, ItemKind, StmtKind};
use zyn_syntax::{Ast, Symbol};
use zyn_types::{Adt, AdtId, AdtKind, Field, FunctionId, InterfaceId, Ty, TyKind, Variant};

use crate::checker::Checker;
use crate::declarations::{
    AdtDecl, AliasDecl, AliasId, Bound, FieldDecl, FunctionDecl, Generics, Inline, InterfaceDecl, Item,
    Owner, Source, State,
};
use crate::terms::Head;

const LIBRARY_ATTRIBUTES: [&str; 6] = ["native", "pure", "owned", "intrinsic", "in_place", "constant"];

pub fn item_name(ast: &Ast, item: ast::ItemId) -> Option<ast::Name> {
    match &ast[item].kind {
        &ItemKind::Function(id) => Some(ast[id].name),
        ItemKind::Struct(ast::Struct { name, .. })
        | ItemKind::Enum(ast::Enum { name, .. })
        | ItemKind::Interface(ast::Interface { name, .. })
        | ItemKind::Alias(ast::Alias { name, .. }) => Some(*name),
        _ => None,
    }
}

impl Checker<'_> {
    pub fn declare(&mut self, stmts: &[ast::StmtId]) {
        let ast = self.ast();
        let first_function = self.functions.len();
        let first_mention = self.mentions.len();
        let mut declared = Vec::new();
        for &stmt in stmts {
            if let StmtKind::Item(id) = ast[stmt].kind {
                declared.push((&ast[id], self.declare_name(&ast, id)));
            }
        }
        for &(item, meaning) in &declared {
            match (&item.kind, meaning) {
                (ItemKind::Struct(written), Item::Adt(id)) => self.resolve_struct(id, written),
                (ItemKind::Enum(written), Item::Adt(id)) => self.resolve_enum(id, written),
                (ItemKind::Interface(written), Item::Interface(id)) => self.resolve_interface(id, written),
                (_, Item::Alias(id)) => _ = self.alias_type(id),
                _ => {}
            }
        }
        for &(item, meaning) in &declared {
            match (&item.kind, meaning) {
                (ItemKind::Impl(written), _) => self.declare_impl(written),
                (_, Item::Adt(id)) => _ = self.inline_params(id),
                _ => {}
            }
        }
        if !self.context.is_library {
            for index in first_function..self.functions.len() {
                if !self.is_library(self.functions[index].home) {
                    self.signature(FunctionId::from_index(index));
                }
            }
            self.check_mentions(first_mention);
        }
    }

    fn declare_name(&mut self, ast: &Ast, id: ast::ItemId) -> Item {
        let item = &ast[id];
        if !matches!(item.kind, ItemKind::Function(_)) {
            self.check_attributes(&item.modifiers, matches!(item.kind, ItemKind::Struct(_)));
        }
        let meaning = match &item.kind {
            &ItemKind::Function(function) => Item::Function(self.add_written(function, Owner::Free)),
            ItemKind::Struct(written) => {
                let is_reference = self.attribute(&item.modifiers, "reference").is_some();
                let kind = if is_reference { AdtKind::Reference } else { AdtKind::Struct };
                self.add_adt(written.name, kind, written.generics.len())
            }
            ItemKind::Enum(written) => self.add_adt(written.name, AdtKind::Enum, written.generics.len()),
            ItemKind::Interface(written) => self.add_interface(ast, written),
            ItemKind::Alias(written) => {
                let (home, arity) = (self.context.home, written.generics.len());
                self.aliases.push(AliasDecl { home, item: id, arity, ty: None, is_resolving: false });
                Item::Alias(AliasId::from_index(self.aliases.len() - 1))
            }
            ItemKind::Test { name, body, .. } => {
                let name = self.names.intern(&format!("test \"{name}\""));
                self.add_function(name, item.span, Owner::Free, Source::Test(*body));
                Item::Broken
            }
            ItemKind::Impl(_)
            | ItemKind::Import { .. }
            | ItemKind::FromImport { .. }
            | ItemKind::Allocate { .. }
            | ItemKind::Linked { .. } => Item::Broken,
        };
        if let Some(name) = item_name(ast, id) {
            self.bind_item(name, meaning, item.modifiers.is_pub);
        }
        meaning
    }

    pub fn attribute<'m>(&self, modifiers: &'m ast::Modifiers, name: &str) -> Option<&'m ast::Attribute> {
        modifiers.attributes.iter().find(|attribute| &**self.names.text(attribute.name.symbol) == name)
    }

    fn check_attributes(&mut self, modifiers: &ast::Modifiers, is_struct: bool) {
        for attribute in &modifiers.attributes {
            let (name, span) = (self.text(attribute.name.symbol), attribute.span);
            if &*name == "reference" {
                if !is_struct {
                    self.error("only a struct can be `@reference`", span, "not allowed here");
                }
            } else if LIBRARY_ATTRIBUTES.contains(&&*name) {
                if !self.context.is_library {
                    self.error(
                        format!("only the library may use `@{name}`"),
                        span,
                        "not allowed in a script",
                    );
                }
            } else if attribute.name.symbol != Symbol::MISSING {
                let hint = match &*name {
                    "derive" => {
                        "Equality, ordering, hashing and printing come with every type whose parts have them."
                    }
                    _ => "The one attribute is `@reference`, before a struct.",
                };
                self.error_with_hint(
                    format!("unknown attribute `@{name}`"),
                    span,
                    "not known",
                    hint.to_owned(),
                );
            }
        }
    }

    pub fn add_function(&mut self, name: Symbol, span: Span, owner: Owner, source: Source) -> FunctionId {
        let id = FunctionId::from_index(self.functions.len());
        self.functions.push(FunctionDecl {
            name,
            span,
            home: self.context.home,
            owner,
            source,
            is_pub: true,
            is_constant: false,
            signature: None,
            state: State::Unchecked,
        });
        if !self.context.is_library {
            self.group.push(id);
        }
        id
    }

    pub fn add_written(&mut self, written: ast::FunctionId, owner: Owner) -> FunctionId {
        let ast = self.ast();
        let &ast::Function { name, ref modifiers, is_outline, span, .. } = &ast[written];
        let source = if is_outline { Source::Unparsed(span) } else { Source::Written(written) };
        let id = self.add_function(name.symbol, name.span, owner, source);
        self.check_attributes(modifiers, false);
        if self.context.is_library {
            self.functions[id.index()].is_pub = modifiers.is_pub;
            self.functions[id.index()].is_constant = self.attribute(modifiers, "constant").is_some();
        }
        id
    }

    pub fn add_adt(&mut self, name: ast::Name, kind: AdtKind, arity: usize) -> Item {
        let adt = Adt { name: self.text(name.symbol), span: name.span, kind, variants: Vec::new() };
        self.terms.pool.adts.push(adt);
        self.adts.push(AdtDecl {
            home: self.context.home,
            arity,
            generics: self.no_generics.clone(),
            members: HashMap::new(),
            fields: Vec::new(),
            destructors: Vec::new(),
            inline: Inline::Unvisited,
            is_plain_enum: false,
        });
        Item::Adt(AdtId::from_index(self.adts.len() - 1))
    }

    fn add_interface(&mut self, ast: &Ast, written: &ast::Interface) -> Item {
        let id = InterfaceId::from_index(self.interfaces.len());
        let (mut methods, mut positions) = (Vec::<FunctionId>::new(), HashMap::new());
        for (position, &method) in (0..).zip(&written.methods) {
            let name = ast[method].name;
            methods.push(self.add_written(method, Owner::Interface(id, position)));
            let first = *positions.entry(name.symbol).or_insert(position);
            if first != position {
                let first = self.functions[methods[first as usize].index()].span;
                self.defined_twice("method", name.symbol, name.span, first);
            }
        }
        let name = self.text(written.name.symbol);
        self.terms.pool.interface_names.push(name);
        let (home, arity, generics) = (self.context.home, written.generics.len(), self.no_generics.clone());
        self.interfaces.push(InterfaceDecl {
            home,
            arity,
            generics,
            methods,
            positions,
            builtin: None,
            obstacle: None,
        });
        Item::Interface(id)
    }

    fn resolve_interface(&mut self, id: InterfaceId, written: &ast::Interface) {
        let (param, own) = (self.param(0), self.params(1..written.generics.len() + 1));
        let bounds = vec![Bound { param, interface: self.terms.intern(Head::Interface(id), &own) }];
        let outer = Rc::new(Generics { names: vec![Symbol::SELF_TYPE], bounds, self_type: Some(param) });
        self.interfaces[id.index()].generics = self.extend_generics(&outer, &written.generics);
    }

    fn adt_generics(&mut self, id: AdtId, written: &[ast::Generic]) -> Rc<Generics> {
        let params = self.params(0..written.len());
        let self_type = Some(self.terms.intern(Head::Adt(id), &params));
        let generics = self.extend_generics(&Rc::new(Generics { self_type, ..Generics::default() }), written);
        self.adts[id.index()].generics = generics.clone();
        generics
    }

    fn add_members(&mut self, id: AdtId, what: &str, names: &[ast::Name]) {
        for (position, name) in (0..).zip(names) {
            let first = *self.adts[id.index()].members.entry(name.symbol).or_insert(position);
            if first != position {
                self.defined_twice(what, name.symbol, name.span, names[first as usize].span);
            }
        }
    }

    fn resolve_struct(&mut self, id: AdtId, written: &ast::Struct) {
        let generics = self.adt_generics(id, &written.generics);
        self.add_members(id, "field", &written.fields.iter().map(|field| field.name).collect::<Vec<_>>());
        let fields = self.within(self.context.home, generics, |checker| {
            (0..)
                .zip(&written.fields)
                .map(|(position, field)| checker.resolve_field(id, position, field))
                .collect()
        });
        let name = self.text(written.name.symbol);
        self.terms.pool.adts[id.index()].variants = vec![Variant { name, fields }];
    }

    fn resolve_field(&mut self, id: AdtId, position: u32, field: &ast::Field) -> Field {
        self.check_attributes(&field.modifiers, false);
        let ast::Name { symbol, span } = field.name;
        let default = field.default.map(|value| {
            self.add_function(symbol, span, Owner::Free, Source::FieldDefault(id, position, value))
        });
        let is_pub = field.modifiers.is_pub || !self.context.is_library;
        self.adts[id.index()].fields.push(FieldDecl { is_pub, span, default });
        Field { name: self.text(symbol), ty: self.declared_type(field.ty), default }
    }

    fn resolve_enum(&mut self, id: AdtId, written: &ast::Enum) {
        let generics = self.adt_generics(id, &written.generics);
        self.adts[id.index()].is_plain_enum =
            written.variants.iter().all(|variant| variant.fields.is_empty());
        self.add_members(
            id,
            "variant",
            &written.variants.iter().map(|variant| variant.name).collect::<Vec<_>>(),
        );
        self.within(self.context.home, generics, |checker| {
            for variant in &written.variants {
                let field = |&ty| Field {
                    name: checker.text(Symbol::MISSING),
                    ty: checker.declared_type(ty),
                    default: None,
                };
                let fields = variant.fields.iter().map(field).collect();
                let name = checker.text(variant.name.symbol);
                checker.terms.pool.adts[id.index()].variants.push(Variant { name, fields });
            }
        });
    }

    /// The type parameters that a value struct holds inline, or `None` if it is being walked already,
    /// which makes its size infinite. Enums, collections and references end the walk.
    fn inline_params(&mut self, id: AdtId) -> Option<Rc<[u32]>> {
        let adt = self.terms.pool.adt(id);
        match &self.adts[id.index()].inline {
            Inline::Params(params) => return Some(params.clone()),
            Inline::Visiting => return None,
            Inline::Unvisited if adt.kind != AdtKind::Struct || adt.variants.is_empty() => {
                return Some([].into());
            }
            Inline::Unvisited => {}
        }
        let fields: Vec<Ty> = adt.variants[0].fields.iter().map(|field| field.ty).collect();
        self.adts[id.index()].inline = Inline::Visiting;
        let (mut params, mut seen) = (Vec::new(), HashSet::new());
        for (position, &field) in fields.iter().enumerate() {
            let mut pending = vec![field];
            while let Some(ty) = pending.pop() {
                match self.terms.pool.kind(ty).clone() {
                    TyKind::Param(param) if seen.insert(ty) => params.push(param),
                    TyKind::Tuple(parts) if seen.insert(ty) => pending.extend(parts.iter()),
                    TyKind::Adt(inner, arguments) if seen.insert(ty) => match deeper(|| {
                        self.inline_params(inner)
                    }) {
                        Some(inline) => pending.extend(inline.iter().map(|&param| arguments[param as usize])),
                        None => self.infinite_size(id, position, inner),
                    },
                    _ => {}
                }
            }
        }
        let params: Rc<[u32]> = params.into();
        self.adts[id.index()].inline = Inline::Params(params.clone());
        Some(params)
    }

    fn infinite_size(&mut self, holder: AdtId, field: usize, held: AdtId) {
        let name = self.terms.pool.adt(held).name.clone();
        let title = format!("the struct `{name}` contains itself, so its size is infinite");
        let span = self.adts[holder.index()].fields[field].span;
        let hint =
            format!("Hold it in an `Option<{name}>` or an `Array<{name}>`, so that the nesting can end.");
        self.report(Diagnostic::error(title, span, format!("this holds a whole `{name}`")).hint(hint));
        self.terms.pool.adts[holder.index()].variants[0].fields[field].ty = Ty::UNKNOWN;
    }
}
