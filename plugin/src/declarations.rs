//! The Zyn declarations of exports, which is all that the compiler sees of them.
//!
//! A `@native` signature has no enums, so an export that returns `Option` or `Result` is declared under
//! a private name, with a function beside it that builds the enum from the flat result.

use zyn_bytecode::Passing;

use crate::signature::listed;
use crate::{Description, Export, Owner, Param, Type};

/// Appends the declarations of exports that share a unit.
pub(crate) fn declare<'e>(out: &mut String, exports: impl Iterator<Item = &'e Export>) {
    let mut open_impl = None;
    for export in exports {
        let declaration = Declaration::new(export);
        let header = declaration.impl_header();
        if header != open_impl {
            out.extend(open_impl.map(|_| "}\n"));
            out.extend(header.as_deref());
            open_impl = header;
        }
        declaration.write(out);
    }
    out.extend(open_impl.map(|_| "}\n"));
}

struct Declaration<'e> {
    export: &'e Export,
    description: Description,
    has_receiver: bool,
    /// Those of the `impl` first.
    generics: Vec<&'static str>,
    impl_generics: usize,
}

fn bracketed(generics: &[&str]) -> String {
    if generics.is_empty() { String::new() } else { format!("<{}>", generics.join(", ")) }
}

impl Declaration<'_> {
    fn new(export: &Export) -> Declaration<'_> {
        let mut description = export.describe();
        let mut generics = Vec::new();
        let receiver = description
            .params
            .first_mut()
            .filter(|first| export.owner == Owner::Type && first.name == "this");
        let has_receiver = receiver.is_some();
        if let Some(receiver) = receiver {
            receiver.name = "self";
            receiver.ty.add_generics(&mut generics);
        }
        let impl_generics = generics.len();
        description.params.iter().for_each(|param| param.ty.add_generics(&mut generics));
        description.result.add_generics(&mut generics);
        Declaration { export, description, has_receiver, generics, impl_generics }
    }

    fn impl_header(&self) -> Option<String> {
        let generics = bracketed(&self.generics[..self.impl_generics]);
        match self.export.owner {
            Owner::Type if self.has_receiver => {
                Some(format!("impl{generics} {} {{\n", self.description.params[0].ty))
            }
            Owner::Type => Some(format!("impl {} {{\n", self.export.names().0)),
            Owner::Free | Owner::Module => None,
        }
    }

    fn write(&self, out: &mut String) {
        let Description { params, result, doc, is_public, .. } = &self.description;
        let (owner, name) = self.export.names();
        let doc: String = doc.lines().flat_map(|line| ["/// ", line, "\n"]).collect();
        let visibility = if *is_public { "pub " } else { "" };
        let passed = |passing| params.iter().filter(move |param| param.passing == passing);
        let in_place = if passed(Passing::Mutated).next().is_some() { "@in_place " } else { "" };
        let owned = listed(passed(Passing::Owned).map(|param| format!("\"{}\"", param.name)));
        let owned = if owned.is_empty() { owned } else { format!("@owned({owned}) ") };
        let pure = if self.description.is_pure { "@pure " } else { "" };
        let native = format!("@native(\"{}\") {pure}{owned}{in_place}", self.export.symbol());
        let generics = bracketed(&self.generics[self.impl_generics..]);
        let inputs = format!("{generics}({})", listed(params.iter().map(parameter)));

        let flat = result.without_enums();
        if flat == *result {
            let arrow =
                if *result == Type::Tuple(Vec::new()) { String::new() } else { format!(" -> {result}") };
            return out.push_str(&format!("{doc}{native}{visibility}def {name}{inputs}{arrow}\n"));
        }
        let target = match self.export.owner {
            Owner::Type if self.has_receiver => "self.".to_owned(),
            Owner::Type => format!("{owner}."),
            Owner::Free | Owner::Module => String::new(),
        };
        let arguments = listed(params.iter().skip(self.has_receiver.into()).map(argument));
        let value = with_enums(result, "flat");
        out.push_str(&format!(
            "{native}def {name}__flat{inputs} -> {flat}\n\
             {doc}{in_place}{visibility}def {name}{inputs} -> {result} \
             {{ let flat = {target}{name}__flat{generics}({arguments}); {value} }}\n"
        ));
    }
}

fn argument(param: &Param) -> String {
    [if param.passing == Passing::Mutated { "mut " } else { "" }, param.name].concat()
}

fn parameter(param: &Param) -> String {
    if param.name == "self" { argument(param) } else { format!("{}: {}", argument(param), param.ty) }
}

/// The expression that undoes [`Type::without_enums`] for the value at `path`.
fn with_enums(ty: &Type, path: &str) -> String {
    let part = |ty, position: usize| with_enums(ty, &format!("{path}.{position}"));
    match ty {
        Type::Option(value) => format!("if {path}.0 {{ Some({}) }} else {{ None }}", part(value, 1)),
        Type::Result(value) => {
            format!("if {path}.0 {{ Ok({}) }} else {{ Err(Error {{ message: {path}.2 }}) }}", part(value, 1))
        }
        Type::Tuple(parts) if ty.without_enums() != *ty => {
            format!("({})", listed(parts.iter().enumerate().map(|(position, ty)| part(ty, position))))
        }
        _ => path.to_owned(),
    }
}
