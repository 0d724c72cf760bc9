//! The macros of `zyn-plugin`, which documents and re-exports them.
#![forbid(unsafe_code)]

mod export;
mod methods;
mod opaque;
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
///
/// On a struct or an enum it exports an opaque type. An export can then give an `X`, and take `&X` or `&mut X`.
///
/// A crate that will never be a dynamic plugin can leave out the code for that, by turning on a feature of its
/// own named `static-only`.
#[proc_macro_attribute]
pub fn export(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = match syn::parse(item.clone()) {
        Ok(ty) => opaque::expand(options.into(), &ty),
        Err(_) => export::expand(options.into(), item.into()),
    };
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a plugin: the exports in the enclosing Rust module and below, and units of Zyn source.
///
/// ```text
/// plugin! {
///     pub static SHAPES = {
///         name: "shapes",
///         version: "1.0.0",
///         requires: ["colours", "paths 1.2"],
///         on_load: start,
///         on_unload: stop,
///         units: {
///             "type:Circle": ["zyn/circle.zyn", "zyn/measures.zyn"],
///             "module:geometry": ["zyn/geometry.zyn"],
///             "helpers": ["zyn/helpers.zyn"],
///         },
///     }
/// }
/// ```
///
/// All but `name` and `version` are optional. A requirement is a plugin's name, and perhaps a version in Cargo's
/// syntax. A hook is a `fn() -> Result<(), E>` whose error can be displayed.
///
/// Paths start at the crate's manifest. A unit is loaded whole, when a program names its type or module,
/// or an item that it declares at the start of a line. In the unit of a type, `ThisType` stands for that
/// type's name, so that one file can serve several types.
#[proc_macro]
pub fn plugin(declaration: TokenStream) -> TokenStream {
    plugin::expand(declaration.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
