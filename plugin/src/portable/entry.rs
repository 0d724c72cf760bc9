//! The one symbol of a dynamic plugin, and the table that it gives. Every `cdylib` that uses this crate
//! exports it, and the linker drops it from an executable.

use std::any::Any;
use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::rc::Rc;
use std::sync::OnceLock;

use super::Gate;
use crate::abi::{self, View};
use crate::plugin::{self, Hook};
use crate::{Export, Owner, Plugin};

static HOST: OnceLock<&abi::Host> = OnceLock::new();
static LOADED: OnceLock<Result<(&Plugin, &abi::Plugin), String>> = OnceLock::new();

#[inline]
pub fn host() -> &'static abi::Host {
    HOST.get().expect("only the entry hands out functions")
}

#[inline]
fn loaded() -> (&'static Plugin, &'static abi::Plugin) {
    *LOADED.get().and_then(|loaded| loaded.as_ref().ok()).expect("only the entry hands out functions")
}

#[inline]
pub fn table() -> &'static abi::Plugin {
    loaded().1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zyn_plugin(host: &'static abi::Host, report: abi::Report) -> *const abi::Plugin {
    HOST.get_or_init(|| host);
    match LOADED.get_or_init(|| only_plugin().and_then(|plugin| Ok((plugin, describe(plugin)?)))) {
        Ok((_, table)) => *table,
        Err(reason) => {
            // SAFETY: the host gave this report to this call.
            unsafe { (host.report)(report, View::of(reason.as_bytes())) };
            ptr::null()
        }
    }
}

/// The crates of the plugins that it requires may have been linked in too.
fn only_plugin() -> Result<&'static Plugin, String> {
    let is_required = |name| plugin::declared().flat_map(Plugin::required_names).any(|other| other == name);
    match plugin::declared().filter(|plugin| !is_required(plugin.name)).collect::<Vec<_>>()[..] {
        [plugin] => Ok(plugin),
        [] => Err("it declares no plugin with `plugin!`".to_owned()),
        [a, b, ..] => {
            Err(format!("it declares both `{}` and `{}`, and a library holds one plugin", a.name, b.name))
        }
    }
}

fn describe(plugin: &'static Plugin) -> Result<&'static abi::Plugin, String> {
    let exports = inventory::iter::<Export>.into_iter().filter(|export| plugin.owns(export.rust_module));
    let exports = exports.map(describe_export).collect::<Result<Vec<_>, _>>()?.leak();
    let required = Vec::from_iter(plugin.requires.iter().map(|text| terminated(text))).leak();
    let units = plugin.all_units().map(|unit| abi::Unit {
        module: unit.name.strip_prefix("module:").map_or(ptr::null(), terminated),
        text: terminated(unit.text),
    });
    let units = Vec::from_iter(units).leak();
    Ok(Box::leak(Box::new(abi::Plugin {
        abi: abi::VERSION,
        size: size_of::<abi::Plugin>() as u32,
        name: terminated(plugin.name),
        version: terminated(plugin.version),
        required: required.as_ptr(),
        required_count: required.len(),
        exports: exports.as_ptr(),
        export_count: exports.len(),
        export_size: size_of::<abi::Export>(),
        units: units.as_ptr(),
        unit_count: units.len(),
        on_load: Some(on_load),
        on_unload: Some(on_unload),
        drop_value: Some(drop_value),
    })))
}

fn describe_export(export: &Export) -> Result<abi::Export, String> {
    let (symbol, description) = (export.symbol(), export.describe());
    let mut gates = inventory::iter::<Gate>.into_iter();
    let gate = gates.find(|gate| gate.symbol == symbol && gate.rust_module == export.rust_module);
    let gate = gate.ok_or_else(|| format!("`{symbol}` was built with the feature `static-only`"))?;
    let function = gate.function.ok_or_else(|| {
        format!(
            "`{symbol}` uses `Context`, `Str`, `Array`, `Map` or `Instance`, which only a static plugin can"
        )
    })?;
    let flags = [
        (description.is_public, abi::PUBLIC),
        (description.is_pure, abi::PURE),
        (export.owner == Owner::Type, abi::OF_TYPE),
    ];
    Ok(abi::Export {
        symbol: terminated(symbol),
        signature: terminated(&description.signature()),
        doc: terminated(description.doc),
        flags: flags.iter().map(|&(is_set, flag)| if is_set { flag } else { 0 }).sum(),
        function: Some(function),
    })
}

fn terminated(text: &str) -> *const c_char {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default().into_raw()
}

unsafe extern "C" fn on_load(report: abi::Report) -> abi::Status {
    // SAFETY: the host gave this report to this call.
    unsafe { run_hook(loaded().0.on_load, report) }
}

unsafe extern "C" fn on_unload(report: abi::Report) -> abi::Status {
    // SAFETY: the host gave this report to this call.
    unsafe { run_hook(loaded().0.on_unload, report) }
}

unsafe fn run_hook(hook: Hook, report: abi::Report) -> abi::Status {
    let Err(reason) = hook.run() else { return abi::OK };
    // SAFETY: the caller passes the host's report, and the text outlasts the request.
    unsafe { (host().report)(report, View::of(reason.as_bytes())) };
    abi::STOPPED
}

unsafe extern "C" fn drop_value(_kind: u32, value: *mut c_void) {
    // SAFETY: the host gives back, once, the box that a reply gave it.
    let value = unsafe { Box::from_raw(value.cast::<Rc<dyn Any>>()) };
    _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
}
