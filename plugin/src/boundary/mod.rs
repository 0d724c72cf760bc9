//! What the code that [`export`](crate::export) generates is made of. Plugins do not call it themselves.
//!
//! Everything inlines into one function for each export, which reads its slots, calls the Rust function
//! and writes the results over them.

mod arguments;
mod results;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use arguments::{Argument, Arguments, Lend, LendMut};
pub use inventory;
pub use results::{Element, Elements, Output, Results};
pub use zyn_bytecode::Import;
pub use zyn_runtime::Status;
use zyn_runtime::{Context, Ref, Stop};

use crate::{Param, Plugin};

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
    let text =
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    let plugins = inventory::iter::<Declared>.into_iter().map(|declared| declared.0);
    let innermost =
        plugins.filter(|plugin| plugin.encloses(rust_module)).max_by_key(|plugin| plugin.rust_module);
    let (plugin, symbol) = (innermost.map_or(rust_module, |plugin| plugin.name), &import.symbol);
    context.stop(Stop::panic(format!(
        "`{symbol}` of plugin `{plugin}` panicked: {}",
        text.unwrap_or("no message")
    )))
}

/// Refuses to lend one collection twice when one of the two may change it.
#[inline(always)]
pub fn require_distinct(a: Option<Ref>, b: Option<Ref>) -> Result<(), Stop> {
    if a.is_some() && a == b {
        return Err(Stop::panic("a collection was passed both to be changed and as another argument"));
    }
    Ok(())
}

/// The parameters that Zyn sees.
pub fn params(declared: &mut [Option<Param>]) -> Vec<Param> {
    declared.iter_mut().filter_map(Option::take).collect()
}
