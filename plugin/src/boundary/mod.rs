//! What the code that [`export`](crate::export) generates is made of. Plugins do not call it themselves.
//!
//! Everything inlines into one function for each export, which reads its slots, calls the Rust function
//! and writes the results over them.

mod arguments;
mod results;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use arguments::{Argument, Arguments, Lend, LendMut, Word};
pub use inventory;
pub use results::{Element, Elements, Output, Results};
pub use zyn_bytecode::Import;
pub use zyn_runtime::Status;
use zyn_runtime::{Context, Stop};

use crate::{Param, Plugin, plugin};

/// Lets a failing export name its plugin.
pub struct Declared(pub &'static Plugin);

inventory::collect!(Declared);

/// Runs a call, and stops the script if it fails or panics.
#[inline(always)]
pub fn guard(
    context: &Context,
    import: &Import,
    rust_module: &str,
    call: impl FnOnce() -> Result<(), Stop>,
) -> Status {
    let run = || call().map_or_else(|reason| context.stop(reason), |()| Status::Ok);
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|payload| panicked(context, import, rust_module, payload))
}

#[cold]
fn panicked(context: &Context, import: &Import, rust_module: &str, payload: Box<dyn Any + Send>) -> Status {
    context.stop(panic_in(&import.symbol, plugin::name_of(rust_module), payload))
}

#[cold]
pub(crate) fn panic_in(symbol: &str, plugin: &str, payload: Box<dyn Any + Send>) -> Stop {
    Stop::panic(format!("`{symbol}` of plugin `{plugin}` panicked: {}", panic_text(&*payload)))
}

pub(crate) fn panic_text(payload: &dyn Any) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or(payload.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}

/// Refuses to lend one thing twice when one of the two may change it.
#[inline(always)]
pub fn require_distinct(a: Option<u64>, b: Option<u64>) -> Result<(), Stop> {
    if a.is_some() && a == b {
        return Err(Stop::panic("one value was passed both to be changed and as another argument"));
    }
    Ok(())
}

/// The parameters that Zyn sees.
pub fn params(declared: &mut [Option<Param>]) -> Vec<Param> {
    declared.iter_mut().filter_map(Option::take).collect()
}
