//! Every import of a closure is linked to one function, which finds the closure in the program's terms.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use zyn_bytecode::{Import, Module, Passing, printable};
use zyn_plugin::Registry;
use zyn_runtime::{Context, NativeFn, Status, Stop};

use super::{Closures, Erased, PREFIX};
use crate::Error;

struct Table {
    /// The address of the module's imports.
    first: usize,
    by_position: Vec<Option<Erased>>,
    /// For tasks, which run a copy of the module.
    by_symbol: HashMap<String, Erased>,
}

pub struct Linked {
    /// Each is safe to call as its import, in a context that has `closures` and while the module lives.
    pub natives: Box<[NativeFn]>,
    pub closures: Arc<dyn Any + Send + Sync>,
}

pub fn link(module: &Module, registry: &Registry, closures: &Closures) -> Result<Linked, Error> {
    let mut table =
        Table { first: module.imports.as_ptr().addr(), by_position: Vec::new(), by_symbol: HashMap::new() };
    let mut natives = Vec::new();
    for import in &module.imports {
        let closure = import
            .symbol
            .strip_prefix(PREFIX)
            .map(|name| find(module, import, name, closures))
            .transpose()?;
        natives.push(match &closure {
            Some(closure) => {
                table.by_symbol.insert(import.symbol.clone(), closure.clone());
                dispatch
            }
            None => registry.link_import(module, import).map_err(|error| Error::Load(error.to_string()))?,
        });
        table.by_position.push(closure);
    }
    Ok(Linked { natives: natives.into(), closures: Arc::new(table) })
}

fn find(module: &Module, import: &Import, name: &str, closures: &Closures) -> Result<Erased, Error> {
    let refuse = |reason| Error::Load(format!("the script calls the host's `{}`, {reason}", printable(name)));
    let closure = closures.0.iter().find(|closure| closure.name == name);
    let closure = closure.ok_or_else(|| refuse("which has not been registered".to_owned()))?;
    let borrows = import.signature.params.iter().all(|param| param.passing == Passing::Borrowed);
    if !borrows || !closure.prototype.fits(module, &import.signature) {
        return Err(refuse(format!("but not as the `{}` that is registered", closure.prototype)));
    }
    Ok(closure.call.clone())
}

unsafe extern "C" fn dispatch(context: &Context, slots: *mut u64, import: &Import) -> Status {
    let table = context.terms().closures.as_deref().and_then(<dyn Any + Send + Sync>::downcast_ref::<Table>);
    let closure = table.and_then(|table| {
        let position = (&raw const *import).addr().wrapping_sub(table.first) / size_of::<Import>();
        table.by_position.get(position).map_or_else(|| table.by_symbol.get(&import.symbol), Option::as_ref)
    });
    match closure {
        Some(closure) => closure(context, slots, import),
        None => context.stop(Stop::panic("a function of the host cannot be called from here")),
    }
}
