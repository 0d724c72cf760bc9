//! The `plugin!` macro. It joins the files of each unit and lists what they declare while the plugin is
//! built, so that a program finds a name without reading any Zyn source.

use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, LitStr, Result, Token, Visibility, braced, bracketed};

struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    ident: Ident,
    name: Expr,
    version: Expr,
    units: Punctuated<Unit, Token![,]>,
}

struct Unit {
    name: String,
    files: Punctuated<LitStr, Token![,]>,
}

/// Parses `name: value`, and the comma after it unless that is the end.
fn field<T>(input: ParseStream, name: &str, value: impl FnOnce(ParseStream) -> Result<T>) -> Result<T> {
    let found: Ident = input.parse()?;
    if found != name {
        return Err(Error::new_spanned(found, format!("expected `{name}`")));
    }
    input.parse::<Token![:]>()?;
    let value = value(input)?;
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(value)
}

fn unit_table(input: ParseStream) -> Result<Punctuated<Unit, Token![,]>> {
    let units;
    braced!(units in input);
    Punctuated::parse_terminated(&units)
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> Result<Declaration> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        input.parse::<Token![static]>()?;
        let ident = input.parse()?;
        input.parse::<Token![=]>()?;
        let fields;
        braced!(fields in input);
        let (name, version) = (field(&fields, "name", Expr::parse)?, field(&fields, "version", Expr::parse)?);
        let units = if fields.is_empty() { Punctuated::new() } else { field(&fields, "units", unit_table)? };
        Ok(Declaration { attributes, visibility, ident, name, version, units })
    }
}

impl Parse for Unit {
    fn parse(input: ParseStream) -> Result<Unit> {
        let name = input.parse::<LitStr>()?.value();
        input.parse::<Token![:]>()?;
        let files;
        bracketed!(files in input);
        Ok(Unit { name, files: Punctuated::parse_terminated(&files)? })
    }
}

impl Unit {
    fn expand(&self, root: &Path) -> Result<TokenStream> {
        let read = |file: &LitStr| {
            fs::read_to_string(root.join(file.value()))
                .map_err(|error| Error::new_spanned(file, format!("cannot read this file: {error}")))
        };
        let mut text = self.files.iter().map(read).collect::<Result<Vec<_>>>()?.join("\n");
        if let Some(ty) = self.name.strip_prefix("type:") {
            text = text.replace("ThisType", ty);
        }
        let name = &self.name;
        // The items of `core` are always loaded, and those of a module are reached through it.
        let is_searched = name != "core" && !name.starts_with("module:");
        let keys = text.lines().filter(|_| is_searched).filter_map(declared_key).filter(|key| key != name);
        let keys = keys.collect::<Vec<_>>().join(" ");
        Ok(quote!(::zyn_plugin::Unit { name: #name, keys: #keys, text: #text }))
    }
}

/// The key of the top-level item that starts on this line, if one does.
fn declared_key(line: &str) -> Option<String> {
    if !line.starts_with(|first: char| first == '@' || first.is_ascii_lowercase()) {
        return None;
    }
    let mut rest = line;
    while let Some(attribute) = rest.strip_prefix('@') {
        let after_name = attribute.trim_start_matches(is_name_char);
        rest =
            if after_name.starts_with('(') { after_name.split_once(')')?.1 } else { after_name }.trim_start();
    }
    let (keyword, rest) = rest.strip_prefix("pub ").unwrap_or(rest).split_once(' ')?;
    let name = rest.trim_start().split(|c| !is_name_char(c)).next()?;
    match keyword {
        "def" => Some(format!("def:{name}")),
        "struct" | "enum" | "interface" | "type" => Some(format!("type:{name}")),
        _ => None,
    }
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn expand(tokens: TokenStream) -> Result<TokenStream> {
    let Declaration { attributes, visibility, ident, name, version, units } = syn::parse2(tokens)?;
    let root = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let expanded = units.iter().map(|unit| unit.expand(root.as_ref())).collect::<Result<Vec<_>>>()?;
    let files = units.iter().flat_map(|unit| &unit.files);
    Ok(quote! {
        #(#attributes)*
        #visibility static #ident: ::zyn_plugin::Plugin = ::zyn_plugin::Plugin {
            name: #name,
            version: #version,
            rust_module: ::core::module_path!(),
            units: &[#(#expanded),*],
        };

        ::zyn_plugin::boundary::inventory::submit!(::zyn_plugin::boundary::Declared(&#ident));

        // These only make Cargo build the plugin again when one of its files changes.
        #(const _: &str = ::core::include_str!(::core::concat!(::core::env!("CARGO_MANIFEST_DIR"), "/", #files));)*
    })
}

#[cfg(test)]
mod tests {
    use super::declared_key;

    #[test]
    fn finds_top_level_items_only() {
        let cases = [
            ("def helper<T>(x: T) {", Some("def:helper")),
            ("@native(\"$a$b\") @owned(\"x\", \"y\") @in_place pub def f(", Some("def:f")),
            ("pub struct Set<T> { map: Map<T, ()> }", Some("type:Set")),
            ("interface Parse {}", Some("type:Parse")),
            ("@reference", None),
            ("    def method(self) {}", None),
            ("// def comment()", None),
            ("impl<T> Set<T> { def new() }", None),
        ];
        for (line, key) in cases {
            assert_eq!(declared_key(line).as_deref(), key, "{line}");
        }
    }
}
