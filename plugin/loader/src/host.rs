//! The table of functions that a plugin calls back. Its raw pointers end here, and a [`Side`] does the work.

use std::ffi::c_void;

use zyn_plugin::abi::{self, View};
use zyn_runtime::{Permissions, Stop};

use crate::signature::Shape;

/// The elements of a new array.
pub enum Elements<'e> {
    Bytes(&'e [u8]),
    Words(&'e [u64]),
    Texts(Vec<&'e str>),
}

/// What stands behind a plugin's `ZynContext`: the running script, or in a child process one request.
///
/// An unsafe method takes a handle among the arguments of the call in progress, and its view lasts that long.
pub trait Side {
    /// What stands behind a `ZynImport`.
    type Import;

    fn record(&self, reason: Stop);
    fn require_all(&self, permissions: Permissions, what: &str) -> Result<(), Stop>;
    fn write(&self, is_error: bool, text: &str) -> Result<(), Stop>;

    unsafe fn text(&self, handle: u64) -> Result<View, Stop>;
    unsafe fn elements(&self, handle: u64) -> Result<View, Stop>;
    unsafe fn text_at(&self, handle: u64, index: usize) -> Result<View, Stop>;
    unsafe fn value(&self, handle: u64, plugin: &'static abi::Plugin, kind: u32) -> Result<usize, Stop>;

    fn result_shape(&self, import: &Self::Import, slot: usize) -> Option<Shape>;
    fn new_text(&self, text: &str) -> Result<u64, Stop>;
    fn new_array(&self, import: &Self::Import, slot: usize, elements: Elements) -> Result<u64, Stop>;
    /// # Safety
    /// The plugin gives the value up, to be passed to its `drop_value`.
    unsafe fn new_value(
        &self,
        import: &Self::Import,
        slot: usize,
        plugin: &'static abi::Plugin,
        kind: u32,
        address: usize,
    ) -> Result<u64, Stop>;
}

/// # Safety
/// The context is an `S`, and `out` can be written.
#[inline(always)]
unsafe fn answer<S: Side, X>(
    context: abi::Context,
    out: *mut X,
    work: impl FnOnce(&S) -> Result<X, Stop>,
) -> abi::Status {
    // SAFETY: the caller vouches for both.
    unsafe {
        let side = &*context.cast::<S>();
        match work(side) {
            Ok(value) => out.write(value),
            Err(reason) => {
                side.record(reason);
                return abi::STOPPED;
            }
        }
    }
    abi::OK
}

/// # Safety
/// It shows bytes that last for `'v`.
unsafe fn utf8<'v>(view: View) -> Result<&'v str, Stop> {
    // SAFETY: the caller vouches for the bytes.
    str::from_utf8(unsafe { view.items() }).map_err(|_| Stop::panic("a plugin gave text that is not UTF-8"))
}

pub fn permissions(bits: u32) -> Result<Permissions, Stop> {
    Permissions::from_bits(bits)
        .ok_or_else(|| Stop::panic("a plugin needs a permission that this Zyn does not know"))
}

/// Each row is a field of the table: its parameters after the context, where its answer goes, and that answer.
macro_rules! table {
    ($($name:ident($($param:ident: $ty:ty),*) -> $out:expr, |$side:pat_param| $work:expr;)*) => {
        /// A plugin that is given it must only be called with an `S` as its context.
        pub const fn table<S: Side>() -> abi::Host {
            $(unsafe extern "C" fn $name<S: Side>(context: abi::Context, $($param: $ty),*) -> abi::Status {
                // SAFETY: the plugin is trusted to pass what the header asks for.
                unsafe { answer(context, $out, |$side: &S| $work) }
            })*

            abi::Host { abi: abi::VERSION, size: size_of::<abi::Host>() as u32, report, $($name: $name::<S>),* }
        }
    };
}

table! {
    panic(message: View) -> &mut (), |_| Err(Stop::panic(String::from_utf8_lossy(message.items())));
    exit(status: i64) -> &mut (), |_| Err(Stop::Exit(status));
    require(bits: u32, what: View) -> &mut (), |side| side.require_all(permissions(bits)?, utf8(what)?);
    write(is_error: u32, text: View) -> &mut (), |side| side.write(is_error != 0, utf8(text)?);

    text(handle: u64, out: *mut View) -> out, |side| side.text(handle);
    elements(handle: u64, out: *mut View) -> out, |side| side.elements(handle);
    text_at(handle: u64, index: usize, out: *mut View) -> out, |side| side.text_at(handle, index);
    value(handle: u64, plugin: &'static abi::Plugin, kind: u32, out: *mut *mut c_void) -> out,
        |side| side.value(handle, plugin, kind).map(std::ptr::with_exposed_provenance_mut);

    new_text(text: View, out: *mut u64) -> out, |side| side.new_text(utf8(text)?);
    new_array(import: abi::Import, slot: usize, view: View, out: *mut u64) -> out, |side| {
        let import = &*import.cast();
        let elements = match side.result_shape(import, slot) {
            Some(Shape::Bytes) => Elements::Bytes(view.items()),
            Some(Shape::Words) => Elements::Words(view.items()),
            Some(Shape::Texts) => Elements::Texts(view.items().iter().map(|&text| utf8(text)).collect::<Result<_, _>>()?),
            _ => return Err(Stop::wrong_type()),
        };
        side.new_array(import, slot, elements)
    };
    new_value(import: abi::Import, slot: usize, plugin: &'static abi::Plugin, kind: u32, value: *mut c_void, out: *mut u64) -> out,
        |side| side.new_value(&*import.cast(), slot, plugin, kind, value.expose_provenance());
}

unsafe extern "C" fn report(report: abi::Report, message: View) {
    // SAFETY: the plugin hands back the `String` that its entry or hook was given, and shows its own bytes.
    unsafe { *report.cast::<String>() = String::from_utf8_lossy(message.items()).into_owned() };
}
