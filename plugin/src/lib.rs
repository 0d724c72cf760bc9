//! Adds functions and types to Zyn. The standard library is a plugin like any other.
//!
//! ```
//! use zyn_plugin::{Registry, export, plugin};
//!
//! plugin! {
//!     pub static LOUD = { name: "loud", version: "1.0.0" }
//! }
//!
//! /// The text in capitals, or `None` if it is empty.
//! #[export(on = "str", pure)]
//! pub fn shout(this: &str) -> Option<String> {
//!     (!this.is_empty()).then(|| this.to_uppercase())
//! }
//!
//! fn main() {
//!     let registry = Registry::new(&[&LOUD]).unwrap();
//!     let (_, source) = registry.source(registry.find("type:str").unwrap());
//!     assert!(source.contains("pub def shout(self) -> Option<str>"));
//! }
//! ```
//!
//! | Rust | Zyn | As |
//! |---|---|---|
//! | `i64`, `f64`, `u8`, `bool`, `char`, tuples | the same | parameter, result |
//! | `&str`, `String` | `str` | parameter, result |
//! | `&[X]`, `&mut [X]` of `i64`, `f64` or `u8` | `Array<X>` | parameter; `&[X]` as a result too |
//! | `Vec<X>` of scalars or text | `Array<X>` | parameter, result |
//! | `impl Iterator<Item = X>` of scalars or text | `Array<X>` | result |
//! | A type with [`export`] on it | an opaque type | result; with `&` or `&mut`, parameter |
//! | [`Host<X>`] | the struct that [`Hosted`] names | parameter, result |
//! | `&`[`Printer`] | nothing | parameter |
//! | `Option<X>`, `Result<X, String>` | `Option<X>`, `Result<X, Error>` | result |
//! | `Result<X, `[`Stop`]`>`, `Result<X, `[`OutOfMemory`]`>` | `X`; an error stops the script | result |
//! | [`Stop`] | `Never` | result |
//!
//! A static plugin can also work on the runtime's own objects:
//!
//! | Rust | Zyn | As |
//! |---|---|---|
//! | [`Str`] | `str`, taken over so that it can be appended to in place | parameter, result |
//! | `&`[`Array<X>`], `&`[`Map<K, V>`], and with `&mut` | the same, with any type or one of [`generic`] inside | parameter |
//! | [`Array<X>`] | the same | result |
//! | [`Instance<T>`] | a type parameter that stands for one reference | parameter, result |
//! | `&`[`Context`] | nothing | parameter |
//!
//! A `&mut` collection is a `mut` parameter in Zyn; an export has at most one. A Rust panic becomes a panic of
//! the script. No verified module can make an export unsafe: linking checks each import's signature, and
//! a call checks what signatures cannot say, such as null references, invalid characters and aliasing.

pub mod abi;
#[doc(hidden)]
pub mod added;
#[doc(hidden)]
pub mod boundary;
mod declarations;
mod handles;
mod host;
mod link;
mod needs;
#[doc(hidden)]
pub mod opaque;
mod plugin;
#[doc(hidden)]
pub mod portable;
mod printer;
mod registry;
mod signature;

pub use handles::{Array, Instance, Map, generic};
pub use host::{Host, Hosted};
pub use link::{LinkError, LoadError};
pub use plugin::{Export, Hook, Method, Owner, Plugin, Unit};
pub use printer::Printer;
pub use registry::{Clash, Registry, UnitId};
pub use signature::{Description, Param, Type, Typed};
pub use zyn_plugin_macros::{export, plugin};
pub use zyn_runtime::{Context, NativeFn, OutOfMemory, Permission, Permissions, Stop, Str};
pub use {zyn_bytecode as bytecode, zyn_runtime as runtime};
