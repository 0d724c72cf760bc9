//! The way into an export of a dynamic plugin. It is [`boundary`](crate::boundary) over again, but reaches
//! the script's objects only through the host's table of functions, and so depends on no layout.
//!
//! Plugins do not call it themselves.

mod arguments;
mod entry;
mod results;

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use arguments::{Borrow, Receive};
pub use results::Reply;
use zyn_runtime::{Permission, Permissions, Stop};

use crate::abi::{self, View};
use crate::{boundary, plugin};

/// Stands for a reason that the host has recorded already.
const RECORDED: Stop = Stop::OutputClosed;

/// The second way into an export.
pub struct Gate {
    symbol: &'static str,
    rust_module: &'static str,
    /// `None` if one of its types cannot cross.
    function: Option<abi::Function>,
}

inventory::collect!(Gate);

impl Gate {
    /// # Safety
    /// `function` keeps to the description of the export that has this symbol and module.
    pub const unsafe fn new(
        symbol: &'static str,
        rust_module: &'static str,
        function: abi::Function,
        is_portable: bool,
    ) -> Gate {
        Gate { symbol, rust_module, function: if is_portable { Some(function) } else { None } }
    }
}

/// A call in progress. Whatever is borrowed from the script lasts for `'c`.
pub struct Call<'c> {
    context: abi::Context,
    import: abi::Import,
    slots: *mut u64,
    read: usize,
    written: usize,
    lent: PhantomData<&'c ()>,
}

impl Call<'_> {
    pub fn require(&self, permission: Permission, what: &str) -> Result<(), Stop> {
        let bits = Permissions::from(permission).bits();
        // SAFETY: the context is the host's, and the text outlasts the request.
        ask((), |host, _| unsafe { (host.require)(self.context, bits, View::of(what.as_bytes())) })
    }

    /// # Safety
    /// There is another argument.
    #[inline(always)]
    unsafe fn take(&mut self) -> u64 {
        self.read += 1;
        // SAFETY: the caller says that the slot is there.
        unsafe { self.slots.add(self.read - 1).read() }
    }

    /// # Safety
    /// There is another result, and these bits are valid for it.
    #[inline(always)]
    unsafe fn put(&mut self, bits: u64) {
        // SAFETY: the slots have room for every result.
        unsafe { self.slots.add(self.written).write(bits) };
        self.written += 1;
    }
}

/// Calls a function of the host that has one result.
#[inline(always)]
fn ask<X>(mut answer: X, request: impl FnOnce(&abi::Host, *mut X) -> abi::Status) -> Result<X, Stop> {
    if request(entry::host(), &raw mut answer) == abi::OK { Ok(answer) } else { Err(RECORDED) }
}

/// # Safety
/// The context is that of the call in progress.
pub(crate) unsafe fn write(context: abi::Context, is_error: bool, text: &str) -> Result<(), Stop> {
    // SAFETY: the context is the host's, and the text outlasts the request.
    ask((), |host, _| unsafe { (host.write)(context, is_error.into(), View::of(text.as_bytes())) })
}

/// Runs a call, and stops the script if it fails or panics.
///
/// # Safety
/// The first three are what the host passed to an export.
#[inline(always)]
pub unsafe fn guard(
    (context, slots, import): (abi::Context, *mut u64, abi::Import),
    symbol: &'static str,
    rust_module: &'static str,
    body: impl FnOnce(&mut Call) -> Result<(), Stop>,
) -> abi::Status {
    let run = || {
        let mut call = Call { context, import, slots, read: 0, written: 0, lent: PhantomData };
        // SAFETY: the context is the host's.
        body(&mut call).map_or_else(|reason| unsafe { stop(context, reason) }, |()| abi::OK)
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        // SAFETY: the context is the host's.
        unsafe { stop(context, boundary::panic_in(symbol, plugin::name_of(rust_module), payload)) }
    })
}

#[cold]
unsafe fn stop(context: abi::Context, reason: Stop) -> abi::Status {
    let host = entry::host();
    // SAFETY: the caller passes the host's context, and the message outlasts the request.
    let panic = |message: &str| unsafe { (host.panic)(context, View::of(message.as_bytes())) };
    match reason {
        RECORDED => abi::STOPPED,
        // SAFETY: the caller passes the host's context.
        Stop::Exit(status) => unsafe { (host.exit)(context, status) },
        Stop::Panic(message) => panic(&message),
    }
}
