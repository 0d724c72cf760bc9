//! The macros of `zyn-plugin`, which documents and re-exports them.
#![forbid(unsafe_code)]

mod export;
mod plugin;

use proc_macro::TokenStream;

/// Exports a safe Rust function to Zyn, as part of the plugin whose module encloses it.
///
/// | Option | Meaning |
/// |---|---|
/// | `on = "str"` | A function of that type. It is a method if it has a parameter named `this`, which comes first. |
/// | `module = "os"` | A function of that module |
/// | `name = "len"` | Its name in Zyn, if not the one in Rust |
/// | `needs = "fs, env"` | A call stops the script unless it has these permissions |
/// | `pure` | It depends on its arguments alone, and changes nothing but those that are `&mut` |
///
/// Scripts see a `pub` function; any other is for the Zyn source of plugins.
#[proc_macro_attribute]
pub fn export(options: TokenStream, function: TokenStream) -> TokenStream {
    export::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a plugin: the exports in the enclosing Rust module and below, and units of Zyn source.
///
/// ```text
/// plugin! {
///     pub static SHAPES = {
///         name: "shapes",
///         version: "1.0.0",
///         units: {
///             "type:Circle": ["zyn/circle.zyn", "zyn/measures.zyn"],
///             "module:geometry": ["zyn/geometry.zyn"],
///             "helpers": ["zyn/helpers.zyn"],
///         },
///     }
/// }
/// ```
///
/// Paths start at the crate's manifest. A unit is loaded whole, when a program names its type or module,
/// or an item that it declares at the start of a line. In the unit of a type, `ThisType` stands for that
/// type's name, so that one file can serve several types.
#[proc_macro]
pub fn plugin(declaration: TokenStream) -> TokenStream {
    plugin::expand(declaration.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
