//! The signature and doc comment of a target, taken from where it is declared.

use std::rc::Rc;

use zyn_source::Span;
use zyn_syntax::Symbol;
use zyn_types::{AdtId, AdtKind, FunctionId, InterfaceId, Ty, TyKind};

use super::{Meaning, Target, built_in};
use crate::Checked;
use crate::checker::Checker;
use crate::declarations::{Entry, Generics, Item, Owner, State};
use crate::declare::item_name;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Documentation {
    /// The head of what holds it: `impl<T: Ord> Array<T>`, `interface Show`, `struct Point`.
    pub owner: Option<String>,
    /// As written, with the result type if that is inferred.
    pub signature: String,
    /// Markdown, without the `///`.
    pub comment: String,
    /// Its name in its declaration, or the start of a module's file.
    pub declared_at: Option<Span>,
}

impl Checked<'_> {
    pub fn documentation(&mut self, Target(meaning): Target) -> Documentation {
        let checker = &mut *self.0;
        if let Some((signature, comment)) = built_in::text(meaning) {
            let owner = (meaning == Meaning::MapEntry).then(|| "impl<K, V> Map<K, V>".to_owned());
            return Documentation {
                owner,
                signature: signature.into(),
                comment: comment.into(),
                declared_at: None,
            };
        }
        let declared_at = checker.declared_at(meaning);
        let (owner, signature) = checker.declaration(meaning);
        let is_member = matches!(meaning, Meaning::Field(..) | Meaning::Item(Item::Variant(..)));
        let comment = match (meaning, declared_at) {
            (Meaning::Item(Item::Function(id)), _) => checker.function_comment(id),
            (Meaning::Local(_), _) | (_, None) => String::new(),
            (_, Some(name)) => checker.comment_above(name, is_member),
        };
        Documentation { owner, signature, comment, declared_at }
    }

    /// Its traits are those of each `impl`.
    pub fn is_interface_method(&self, id: FunctionId) -> bool {
        matches!(self.0.functions[id.index()].owner, Owner::Interface(..))
    }

    /// A type as it is written inside a function.
    pub fn type_name_in(&mut self, function: FunctionId, ty: Ty) -> String {
        let signature = self.0.signature(function);
        self.0.spell(ty, &signature.generics)
    }
}

impl Checker<'_> {
    fn source_at(&self, span: Span) -> &str {
        self.sources.file(span.file).text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    pub(super) fn interface_entry(&self, id: InterfaceId) -> Option<&Entry> {
        let name = self.names.find(&self.terms.pool.interface_names[id.index()])?;
        self.scopes[self.interfaces[id.index()].home.scope.index()].items.get(&name)
    }

    pub(super) fn declared_at(&self, meaning: Meaning) -> Option<Span> {
        Some(match meaning {
            Meaning::Local(span) => span,
            Meaning::Field(id, position) => self.adts[id.index()].fields.get(position as usize)?.span,
            Meaning::Item(Item::Function(id)) => self.functions[id.index()].span,
            Meaning::Item(Item::Global(id)) => self.globals[id.index()].name.span,
            Meaning::Item(Item::Adt(id)) => self.terms.pool.adt(id).span,
            Meaning::Item(Item::Interface(id)) => self.interface_entry(id)?.span,
            Meaning::Item(Item::Alias(id)) => {
                let alias = &self.aliases[id.index()];
                item_name(&self.ast_of(alias.home), alias.item)?.span
            }
            Meaning::Item(Item::Variant(id, position)) => {
                let (ast, name) = (self.ast_of(self.adts[id.index()].home), self.terms.pool.adt(id).span);
                ast.items.iter().find_map(|item| match &item.kind {
                    zyn_syntax::ast::ItemKind::Enum(written) if written.name.span == name => {
                        Some(written.variants.get(position as usize)?.name.span)
                    }
                    _ => None,
                })?
            }
            Meaning::Item(Item::Module(scope)) => {
                let mut files = self.top_level.iter().map(|id| &self.functions[id.index()]);
                files.find(|code| code.home.scope == scope)?.span
            }
            _ => return None,
        })
    }

    /// The head of its owner, and its own text.
    fn declaration(&mut self, meaning: Meaning) -> (Option<String>, String) {
        let variable =
            |is_mut, name: &str, ty| format!("let {}{name}: {ty}", if is_mut { "mut " } else { "" });
        let ty = self.value_type(meaning).unwrap_or(Ty::UNKNOWN);
        let text = match meaning {
            Meaning::Item(Item::Function(id)) => return (self.function_owner(id), self.function_head(id)),
            Meaning::Field(id, position) => {
                return (Some(self.adt_head(id)), self.field_text(id, position as usize));
            }
            Meaning::Item(Item::Variant(id, position)) => {
                return (Some(self.adt_head(id)), self.variant_text(id, position as usize));
            }
            Meaning::TupleField(position, _) => format!("{position}: {}", self.terms.pool.name(ty, &[])),
            Meaning::Local(span) => match self.index.as_ref().and_then(|index| index.locals.get(&span)) {
                Some(local) => variable(local.is_mut, &local.name, self.spell(ty, &local.generics)),
                None => self.source_at(span).to_owned(),
            },
            Meaning::Item(Item::Global(id)) => {
                let global = &self.globals[id.index()];
                variable(global.is_mut, &self.text(global.name.symbol), self.terms.pool.name(ty, &[]))
            }
            Meaning::Item(Item::Adt(id)) => self.adt_text(id),
            Meaning::Item(Item::Interface(id)) => self.interface_head(id),
            Meaning::Item(Item::Module(scope)) => format!("import {}", self.scopes[scope.index()].name),
            Meaning::Item(Item::Alias(id)) => {
                let alias = &self.aliases[id.index()];
                let end = self.ast_of(alias.home)[alias.item].span;
                format!("type {}", self.source_at(self.declared_at(meaning).map_or(end, |name| name.to(end))))
            }
            _ => String::new(),
        };
        (None, text)
    }

    fn spell(&self, ty: Ty, generics: &Generics) -> String {
        let names: Vec<Rc<str>> = generics.names.iter().map(|&name| self.text(name)).collect();
        self.terms.pool.name(ty, &names)
    }

    /// `<K: Hash + Eq, V>`, or nothing.
    fn parameter_list(&self, generics: &Generics) -> String {
        let written = (0..).zip(&generics.names).filter(|&(_, &name)| name != Symbol::SELF_TYPE);
        let parameters: Vec<String> = (written.map(|(position, &name)| {
            let own = generics
                .bounds
                .iter()
                .filter(|it| *self.terms.pool.kind(it.param) == TyKind::Param(position));
            let bounds: Vec<String> = own.map(|bound| self.spell(bound.interface, generics)).collect();
            format!("{}{}{}", self.text(name), if bounds.is_empty() { "" } else { ": " }, bounds.join(" + "))
        }))
        .collect();
        if parameters.is_empty() { String::new() } else { format!("<{}>", parameters.join(", ")) }
    }

    fn adt_head(&self, id: AdtId) -> String {
        let adt = self.terms.pool.adt(id);
        let keyword = match adt.kind {
            AdtKind::Struct => "struct",
            AdtKind::Reference => "@reference struct",
            AdtKind::Enum => "enum",
        };
        format!("{keyword} {}{}", adt.name, self.parameter_list(&self.adts[id.index()].generics))
    }

    fn adt_text(&self, id: AdtId) -> String {
        const LINE: usize = 80;
        let (adt, head) = (self.terms.pool.adt(id), self.adt_head(id));
        let parts: Vec<String> = if adt.kind == AdtKind::Enum {
            (0..adt.variants.len()).map(|position| self.variant_text(id, position)).collect()
        } else {
            let fields = self.adts[id.index()].fields.iter().enumerate();
            fields
                .filter(|(_, field)| field.is_pub)
                .map(|(position, _)| self.field_text(id, position))
                .collect()
        };
        match format!("{head} {{ {} }}", parts.join(", ")) {
            _ if parts.is_empty() => head,
            line if line.len() <= LINE => line,
            _ => format!("{head} {{\n    {}\n}}", parts.join("\n    ")),
        }
    }

    fn field_text(&self, id: AdtId, position: usize) -> String {
        let field = &self.terms.pool.adt(id).variants[0].fields[position];
        format!("{}: {}", field.name, self.spell(field.ty, &self.adts[id.index()].generics))
    }

    fn variant_text(&self, id: AdtId, position: usize) -> String {
        let (variant, generics) =
            (&self.terms.pool.adt(id).variants[position], &self.adts[id.index()].generics);
        let fields: Vec<String> = variant.fields.iter().map(|field| self.spell(field.ty, generics)).collect();
        if fields.is_empty() {
            variant.name.to_string()
        } else {
            format!("{}({})", variant.name, fields.join(", "))
        }
    }

    fn interface_head(&self, id: InterfaceId) -> String {
        let parameters = self.parameter_list(&self.interfaces[id.index()].generics);
        format!("interface {}{parameters}", self.terms.pool.interface_names[id.index()])
    }

    fn function_owner(&self, id: FunctionId) -> Option<String> {
        match self.functions[id.index()].owner {
            Owner::Free => None,
            Owner::Interface(owner, _) => Some(self.interface_head(owner)),
            Owner::Impl(owner) => {
                let owner = &self.impls[owner.index()];
                Some(format!("impl{} {}", self.parameter_list(&owner.generics), self.source_at(owner.span)))
            }
        }
    }

    fn function_head(&mut self, id: FunctionId) -> String {
        let signature = self.signature(id);
        let Some((ast, written)) = self.syntax_of(id) else { return String::new() };
        let (written, decl) = (&ast[written], &self.functions[id.index()]);
        if let Some(result) = signature.result.filter(|_| decl.is_constant) {
            return format!("let {}: {}", self.text(decl.name), self.spell(result, &signature.generics));
        }
        let end = written.body.map_or(written.span.end, |body| ast[body].span.start);
        let head = self.source_at(Span { end, ..written.name.span }).trim_end();
        match &decl.state {
            State::Done(done) if written.result.is_none() && done.result != Ty::UNIT => {
                format!("def {head} -> {}", self.spell(done.result, &signature.generics))
            }
            _ => format!("def {head}"),
        }
    }

    /// A method without a comment has that of its declaration in its interface, or else the interface's.
    fn function_comment(&self, id: FunctionId) -> String {
        let function = &self.functions[id.index()];
        let interface = match function.owner {
            Owner::Free => None,
            Owner::Interface(interface, _) => Some(interface),
            Owner::Impl(owner) => {
                match self.impls[owner.index()].interface.map(|it| self.terms.pool.kind(it)) {
                    Some(&TyKind::Interface(interface, _)) => Some(interface),
                    _ => None,
                }
            }
        };
        let required = interface.and_then(|interface| {
            let decl = &self.interfaces[interface.index()];
            Some(self.functions[decl.methods[*decl.positions.get(&function.name)? as usize].index()].span)
        });
        let places =
            [Some(function.span), required, interface.and_then(|it| Some(self.interface_entry(it)?.span))];
        let mut comments = places.into_iter().flatten().map(|name| self.comment_above(name, false));
        comments.find(|comment| !comment.is_empty()).unwrap_or_default()
    }

    /// The `///` lines above the line of a name, if its declaration is the first thing on that line.
    fn comment_above(&self, name: Span, is_member: bool) -> String {
        let mut lines =
            self.source_at(Span { start: 0, end: name.start, ..name }).rsplit('\n').map(str::trim);
        let before = lines.next().unwrap_or_default();
        if before.contains(['{', ';']) || is_member && !matches!(before, "" | "pub") {
            return String::new();
        }
        let is_attribute =
            |line: &&str| line.starts_with('@') && !line.contains("def ") && !line.contains('{');
        let comment = lines.skip_while(is_attribute).map_while(|line| line.strip_prefix("///"));
        let mut comment: Vec<&str> = comment.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        comment.reverse();
        comment.join("\n")
    }
}
