//! The `export` attribute on a struct or an enum, which scripts then hold without seeing inside.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, Error, Result, Visibility};

use crate::export::doc_comment;

pub fn expand(options: TokenStream, item: &DeriveInput) -> Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "an exported type has no options"));
    }
    if !item.generics.params.is_empty() {
        return Err(Error::new_spanned(&item.generics, "an exported type has no parameters or lifetimes"));
    }
    let (ident, name) = (&item.ident, item.ident.unraw().to_string());
    let doc: String = doc_comment(&item.attrs).lines().flat_map(|line| ["/// ", line, "\n"]).collect();
    let visibility = if matches!(item.vis, Visibility::Public(_)) { "pub " } else { "" };
    // The destructor never runs. It keeps the value until the point where the language says that it dies.
    let text = format!(
        "{doc}@reference {visibility}struct {name} {{}}\n\
         impl {name} {{\n    def held_by_host() {{}}\n    def drop(self) {{}}\n}}\n"
    );
    Ok(quote! {
        #item
        ::zyn_plugin::opaque_type!(#ident, #name, #text);
    })
}
