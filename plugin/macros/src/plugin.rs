//! The `plugin!` macro. It joins the files of each unit and lists what they declare while the plugin is
//! built, so that a program finds a name without reading any Zyn source.

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, LitStr, Result, Token, Visibility, braced, bracketed};

use crate::methods::{self, Method};

struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    ident: Ident,
    fields: Fields,
}

#[derive(Default)]
struct Fields {
    name: Option<Expr>,
    version: Option<Expr>,
    requires: Option<Expr>,
    on_load: Option<Expr>,
    on_unload: Option<Expr>,
    units: Option<Punctuated<Unit, Token![,]>>,
}

struct Unit {
    name: String,
    files: Punctuated<LitStr, Token![,]>,
}

fn unit_table(input: ParseStream) -> Result<Punctuated<Unit, Token![,]>> {
    let units;
    braced!(units in input);
    Punctuated::parse_terminated(&units)
}

impl Parse for Fields {
    fn parse(input: ParseStream) -> Result<Fields> {
        let mut fields = Fields::default();
        while !input.is_empty() {
            let key: Ident = input.parse()?;
            input.parse::<Token![:]>()?;
            let is_repeated = match key.to_string().as_str() {
                "name" => fields.name.replace(input.parse()?).is_some(),
                "version" => fields.version.replace(input.parse()?).is_some(),
                "requires" => fields.requires.replace(input.parse()?).is_some(),
                "on_load" => fields.on_load.replace(input.parse()?).is_some(),
                "on_unload" => fields.on_unload.replace(input.parse()?).is_some(),
                "units" => fields.units.replace(unit_table(input)?).is_some(),
                _ => {
                    let message = "expected `name`, `version`, `requires`, `on_load`, `on_unload` or `units`";
                    return Err(Error::new_spanned(key, message));
                }
            };
            if is_repeated {
                return Err(Error::new_spanned(key, "this field is given twice"));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(fields)
    }
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> Result<Declaration> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        input.parse::<Token![static]>()?;
        let ident = input.parse()?;
        input.parse::<Token![=]>()?;
        let fields;
        braced!(fields in input);
        Ok(Declaration { attributes, visibility, ident, fields: fields.parse()? })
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
        let (mut outline, mut methods) = (text.clone(), Vec::new());
        if let Some(ty) = self.name.strip_prefix("type:") {
            text = text.replace("ThisType", ty);
            (outline, methods) = methods::part(&text, ty);
        }
        let methods = methods.into_iter().map(|Method { name, head, text }| {
            let [head, text] = [head, text].map(|Range { start, end }| quote!(#start..#end));
            quote!(::zyn_plugin::Method { name: #name, head: #head, text: #text })
        });
        let name = &self.name;
        // The items of a module are reached through it, and those of `core` are always loaded.
        let lines = text.lines().filter(|_| !name.starts_with("module:"));
        let mut keys: Vec<String> = lines.filter_map(declared_key).collect();
        let declares = keys.join(" ");
        keys.retain(|key| name != "core" && key != name);
        let keys = keys.join(" ");
        Ok(quote!(::zyn_plugin::Unit {
            name: #name,
            keys: #keys,
            declares: #declares,
            text: #text,
            outline: #outline,
            methods: &[#(#methods),*],
        }))
    }
}

/// The key of the top-level item that starts on this line, if one does.
fn declared_key(line: &str) -> Option<String> {
    match declaration(line)? {
        ("def", name) => Some(format!("def:{name}")),
        ("struct" | "enum" | "interface" | "type", name) => Some(format!("type:{name}")),
        _ => None,
    }
}

/// The first two words of a line that is not indented, after its attributes and `pub`.
pub fn declaration(line: &str) -> Option<(&str, &str)> {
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
    Some((keyword, rest.trim_start().split(|c| !is_name_char(c)).next()?))
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn expand(tokens: TokenStream) -> Result<TokenStream> {
    let Declaration { attributes, visibility, ident, fields } = syn::parse2(tokens)?;
    let Fields { name: Some(name), version: Some(version), requires, on_load, on_unload, units } = fields
    else {
        return Err(Error::new_spanned(ident, "a plugin needs a `name` and a `version`"));
    };
    let (requires, units) = (requires.map_or(quote!([]), |list| quote!(#list)), units.unwrap_or_default());
    let [on_load, on_unload] = [on_load, on_unload].map(|hook| match hook {
        Some(hook) => quote!(::zyn_plugin::Hook(|| (#hook)().map_err(|error| ::std::format!("{error}")))),
        None => quote!(::zyn_plugin::Hook::NOTHING),
    });
    let root = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let expanded = units.iter().map(|unit| unit.expand(root.as_ref())).collect::<Result<Vec<_>>>()?;
    let files = units.iter().flat_map(|unit| &unit.files);
    Ok(quote! {
        #(#attributes)*
        #visibility static #ident: ::zyn_plugin::Plugin = ::zyn_plugin::Plugin {
            name: #name,
            version: #version,
            requires: &#requires,
            on_load: #on_load,
            on_unload: #on_unload,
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
