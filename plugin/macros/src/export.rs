//! The `export` attribute. It knows no Rust type by name: it only tells references from values, and
//! leaves signatures and conversions to the traits of `zyn_plugin::boundary`.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, GenericArgument, Ident, ItemFn, Lit, LitStr, Meta, Pat,
    PathArguments, Result, ReturnType, Type, TypeImplTrait, TypeParamBound, Visibility,
};

#[derive(Default)]
struct Options {
    on: Option<String>,
    module: Option<String>,
    name: Option<String>,
    is_pure: bool,
    /// Variants of `Permission`.
    needs: Vec<Ident>,
}

impl Options {
    fn parse(tokens: TokenStream) -> Result<Options> {
        let mut options = Options::default();
        let parser = syn::meta::parser(|meta| {
            let text = match meta.path.require_ident()?.to_string().as_str() {
                "pure" => {
                    options.is_pure = true;
                    return Ok(());
                }
                "needs" => {
                    options.needs = permissions(&meta.value()?.parse()?)?;
                    return Ok(());
                }
                "on" | "module" if options.on.is_some() || options.module.is_some() => {
                    return Err(meta.error("an export belongs to one type or one module"));
                }
                "on" => &mut options.on,
                "module" => &mut options.module,
                "name" => &mut options.name,
                _ => return Err(meta.error("expected `on`, `module`, `name`, `needs` or `pure`")),
            };
            let name = meta.value()?.parse::<LitStr>()?.parse_with(Ident::parse_any)?;
            *text = Some(name.to_string());
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}

fn permissions(list: &LitStr) -> Result<Vec<Ident>> {
    let variant = |name: &str| {
        let (first, rest) = name.trim().split_at_checked(1).unwrap_or_default();
        LitStr::new(&(first.to_uppercase() + rest), list.span()).parse()
    };
    list.value().split(',').map(variant).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Value,
    Shared,
    Exclusive,
}

struct Param {
    name: String,
    /// Without the `&` or `&mut`.
    ty: TokenStream,
    mode: Mode,
    local: Ident,
}

impl Param {
    fn parse(position: usize, input: &FnArg) -> Result<Param> {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(input, "an export is a free function: name its receiver `this`"));
        };
        let Pat::Ident(pattern) = &*typed.pat else {
            return Err(Error::new_spanned(&typed.pat, "a parameter of an export needs a plain name"));
        };
        let (ty, mode) = match ungrouped(&typed.ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                (&*reference.elem, Mode::Exclusive)
            }
            Type::Reference(reference) => (&*reference.elem, Mode::Shared),
            other => (other, Mode::Value),
        };
        let (name, local) = (pattern.ident.unraw().to_string(), format_ident!("__argument{position}"));
        Ok(Param { name, ty: without_lifetimes(ty.to_token_stream()), mode, local })
    }

    fn reader(&self, way: &Way) -> TokenStream {
        let (ty, reader) = (&self.ty, if self.mode == Mode::Value { &way.by_value } else { &way.shared });
        quote!(<#ty as #reader>)
    }

    fn declaration(&self) -> TokenStream {
        let (name, ty, reader) = (&self.name, &self.ty, self.reader(&Way::direct()));
        match self.mode {
            Mode::Value | Mode::Shared => quote!(#reader::declare(#name)),
            Mode::Exclusive => quote!(<#ty as __boundary::LendMut>::declare_mut(#name)),
        }
    }

    fn argument(&self, Way { shared, exclusive, .. }: &Way) -> TokenStream {
        let (ty, local) = (&self.ty, &self.local);
        match self.mode {
            Mode::Value => quote!(#local),
            Mode::Shared => quote!(<#ty as #shared>::lend(&#local)?),
            Mode::Exclusive => quote!(<#ty as #exclusive>::lend_mut(&mut #local)?),
        }
    }
}

/// The traits and the method that read the arguments of a static plugin, or those of a dynamic one.
struct Way {
    by_value: TokenStream,
    shared: TokenStream,
    exclusive: TokenStream,
    read: TokenStream,
}

impl Way {
    fn direct() -> Way {
        Way {
            by_value: quote!(__boundary::Argument),
            shared: quote!(__boundary::Lend),
            exclusive: quote!(__boundary::LendMut),
            read: quote!(read(&mut __arguments)),
        }
    }

    fn portable() -> Way {
        Way {
            by_value: quote!(__portable::Receive),
            shared: quote!(__portable::Borrow),
            exclusive: quote!(__portable::Borrow),
            read: quote!(receive(__call)),
        }
    }
}

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let options = Options::parse(options)?;
    let function: ItemFn = syn::parse2(item)?;
    let signature = &function.sig;
    let is_generic = signature.generics.lifetimes().count() != signature.generics.params.len();
    if signature.unsafety.is_some() || signature.asyncness.is_some() || is_generic {
        let message =
            "an export is a safe, plain function; for Zyn's type parameters use `zyn_plugin::generic`";
        return Err(Error::new_spanned(signature, message));
    }
    let params = signature.inputs.iter().enumerate().map(|(position, input)| Param::parse(position, input));
    let params = params.collect::<Result<Vec<_>>>()?;

    let name = options.name.unwrap_or_else(|| signature.ident.unraw().to_string());
    let (kind, owner) = match (options.on, options.module) {
        (Some(ty), _) => (quote!(Type), ty),
        (_, Some(module)) => (quote!(Module), module),
        _ => (quote!(Free), String::new()),
    };
    let symbol = format!("${owner}${name}");
    let (doc, is_pure) = (doc_comment(&function.attrs), options.is_pure);
    let is_public = matches!(function.vis, Visibility::Public(_));
    let declarations = params.iter().map(Param::declaration);
    let (result_type, result) = result_of(&signature.output)?;
    let (needs, title) = (options.needs, format!("`{}`", format!("{owner}.{name}").trim_start_matches('.')));
    let [call, portable_call] =
        [(Way::direct(), quote!(__context)), (Way::portable(), quote!(__call))].map(|(way, asked)| {
            let checks = quote!(#(#asked.require(::zyn_plugin::Permission::#needs, #title)?;)*);
            call(&signature.ident, &params, checks, &way)
        });
    let portable_readers = params.iter().map(|param| param.reader(&Way::portable()));

    Ok(quote! {
        #[inline]
        #function

        #[allow(unexpected_cfgs)]
        const _: () = {
            use ::zyn_plugin::boundary as __boundary;

            #[cfg(not(feature = "static-only"))]
            const _: () = {
                use ::zyn_plugin::{abi as __abi, portable as __portable};

                unsafe extern "C" fn __gate(
                    __context: __abi::Context,
                    __slots: *mut u64,
                    __import: __abi::Import,
                ) -> __abi::Status {
                    let __body = |__call: &mut __portable::Call| {
                        #portable_call
                        unsafe { __portable::Reply::reply(#result, __call) }
                    };
                    unsafe { __portable::guard((__context, __slots, __import), #symbol, ::core::module_path!(), __body) }
                }

                const __IS_PORTABLE: bool =
                    <#result_type as __portable::Reply>::IS_PORTABLE #(&& #portable_readers::IS_PORTABLE)*;

                __boundary::inventory::submit! {
                    unsafe { __portable::Gate::new(#symbol, ::core::module_path!(), __gate, __IS_PORTABLE) }
                }
            };

            unsafe extern "C" fn __call(
                __context: &::zyn_plugin::Context,
                __slots: *mut u64,
                __import: &__boundary::Import,
            ) -> __boundary::Status {
                __boundary::guard(__context, __import, ::core::module_path!(), || {
                    let mut __arguments = __boundary::Arguments::new(__context, __slots);
                    #call
                    let mut __results = __boundary::Results::new(__context, __slots, __import);
                    unsafe { __boundary::Output::write(#result, &mut __results) }
                })
            }

            fn __describe() -> ::zyn_plugin::Description {
                ::zyn_plugin::Description {
                    params: __boundary::params(&mut [#(#declarations),*]),
                    result: <#result_type as ::zyn_plugin::Typed>::zyn_type(),
                    doc: #doc,
                    is_public: #is_public,
                    is_pure: #is_pure,
                    needs: ::zyn_plugin::Permissions::NONE #(.with(::zyn_plugin::Permission::#needs))*,
                }
            }

            __boundary::inventory::submit! {
                unsafe {
                    ::zyn_plugin::Export::new(
                        #symbol,
                        ::zyn_plugin::Owner::#kind,
                        ::core::module_path!(),
                        __call,
                        __describe,
                    )
                }
            }
        };
    })
}

/// Reads every argument before it looks at any, so that the owned ones are released whichever is wrong.
fn call(function: &Ident, params: &[Param], checks: TokenStream, way: &Way) -> TokenStream {
    let locals: Vec<_> = params.iter().map(|param| &param.local).collect();
    let (readers, read) = (params.iter().map(|param| param.reader(way)), &way.read);
    let arguments = params.iter().map(|param| param.argument(way));
    let lent: Vec<_> = params.iter().filter(|param| param.mode != Mode::Value).collect();
    let pairs = lent.iter().enumerate().flat_map(|(at, a)| lent[..at].iter().map(move |b| (a, b)));
    let alias_checks = pairs.filter(|(a, b)| a.mode == Mode::Exclusive || b.mode == Mode::Exclusive).map(|(a, b)| {
        let (reader_a, local_a, reader_b, local_b) = (a.reader(way), &a.local, b.reader(way), &b.local);
        quote!(__boundary::require_distinct(#reader_a::identity(&#local_a), #reader_b::identity(&#local_b))?;)
    });
    quote! {
        #(let #locals = unsafe { #readers::#read };)*
        #(let mut #locals = #locals?;)*
        #(#alias_checks)*
        #checks
        let __result = #function(#(#arguments),*);
    }
}

/// The type that describes the result, and the value to write.
fn result_of(output: &ReturnType) -> Result<(TokenStream, TokenStream)> {
    let ReturnType::Type(_, ty) = output else { return Ok((quote!(()), quote!(__result))) };
    let Type::ImplTrait(opaque) = ungrouped(ty) else {
        return Ok((without_lifetimes(ty.to_token_stream()), quote!(__result)));
    };
    let item = iterator_item(opaque)
        .ok_or_else(|| Error::new_spanned(ty, "expected `impl Iterator<Item = ...>`"))?;
    let item = without_lifetimes(item.to_token_stream());
    Ok((quote!(::std::vec::Vec<#item>), quote!(__boundary::Elements::<#item, _>::new(__result))))
}

fn iterator_item(opaque: &TypeImplTrait) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = opaque.bounds.first()? else { return None };
    let PathArguments::AngleBracketed(arguments) = &bound.path.segments.last()?.arguments else {
        return None;
    };
    let GenericArgument::AssocType(item) = arguments.args.first()? else { return None };
    Some(&item.ty)
}

/// A type that came through a `macro_rules!` fragment is wrapped in an invisible group.
fn ungrouped(ty: &Type) -> &Type {
    if let Type::Group(group) = ty { ungrouped(&group.elem) } else { ty }
}

/// Turns each lifetime into `'_`, because the generated code does not declare the function's own.
fn without_lifetimes(tokens: TokenStream) -> TokenStream {
    let mut follows_quote = false;
    let erase = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (token, std::mem::replace(&mut follows_quote, is_quote)) {
            (TokenTree::Ident(name), true) => Ident::new("_", name.span()).into(),
            (TokenTree::Group(group), _) => {
                Group::new(group.delimiter(), without_lifetimes(group.stream())).into()
            }
            (other, _) => other,
        }
    };
    tokens.into_iter().map(erase).collect::<TokenStream>()
}

pub fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    });
    lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect::<Vec<_>>().join("\n")
}
