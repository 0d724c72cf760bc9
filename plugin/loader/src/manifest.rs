//! All that a library says about itself, copied out of its table so that it can leave the process.

use std::ffi::{CStr, c_char};

use serde::{Deserialize, Serialize};
use zyn_plugin::abi::{self, View};
use zyn_plugin::added::{Added, Sources};
use zyn_plugin::{Description, Export, Owner};
use zyn_runtime::{NativeFn, Permissions};

use crate::signature::{self, is_name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub required: Vec<String>,
    pub sources: Sources,
    /// In the order of their symbols.
    pub exports: Vec<Listed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub symbol: String,
    signature: String,
    doc: String,
    flags: u64,
}

/// # Safety
/// It is null or terminated.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller vouches for the terminator.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// # Safety
/// There are that many, and they last.
unsafe fn items<X>(first: *const X, len: usize) -> &'static [X] {
    // SAFETY: the caller vouches for them.
    unsafe { View { data: first.cast_mut().cast(), len }.items() }
}

impl Manifest {
    /// Gives the function of each export too.
    ///
    /// # Safety
    /// The table keeps to the header.
    pub unsafe fn read(table: &abi::Plugin) -> Result<(Manifest, Vec<abi::Function>), String> {
        if table.export_count > 0 && table.export_size < size_of::<abi::Export>() {
            return Err("its `export_size` is too small".to_owned());
        }
        // SAFETY: each pointer and count is followed as the header describes it.
        unsafe {
            let mut exports = Vec::new();
            for at in 0..table.export_count {
                let export = &*table.exports.byte_add(at * table.export_size);
                let [symbol, signature, doc] =
                    [export.symbol, export.signature, export.doc].map(|it| text(it));
                let function = export.function.ok_or_else(|| format!("`{symbol}` has no function"))?;
                exports.push((Listed { symbol, signature, doc, flags: export.flags }, function));
            }
            exports.sort_by(|a, b| a.0.symbol.cmp(&b.0.symbol));
            let (exports, functions) = exports.into_iter().unzip();
            let mut sources = Sources::new();
            for unit in items(table.units, table.unit_count) {
                sources.entry(text(unit.module)).or_default().extend([&text(unit.text), "\n"]);
            }
            let required = items(table.required, table.required_count).iter().map(|&it| text(it)).collect();
            let (name, version) = (text(table.name), text(table.version));
            Ok((Manifest { name, version, required, sources, exports }, functions))
        }
    }

    /// Checks it, and makes of it what a registry takes.
    ///
    /// # Safety
    /// The function for each position keeps to the signature of that export.
    pub unsafe fn to_added(&'static self, function: impl Fn(usize) -> NativeFn) -> Result<Added, String> {
        if !is_plugin_name(&self.name) {
            return Err(format!("{:?} is not a name of letters, digits, `_` and `-`", self.name));
        }
        if let Some(pair) = self.exports.windows(2).find(|pair| pair[0].symbol == pair[1].symbol) {
            return Err(format!("it exports `{}` twice", pair[0].symbol));
        }
        let exports = self.exports.iter().enumerate().map(|(at, listed)| {
            let (owner, description) = listed.describe()?;
            // SAFETY: the caller vouches for the function.
            Ok(unsafe { Export::given(&listed.symbol, owner, function(at), Box::leak(description.into())) })
        });
        let exports = exports.collect::<Result<_, String>>()?;
        Ok(Added { name: &self.name, sources: self.sources.clone(), exports })
    }
}

/// Such a name is safe as part of a path.
pub fn is_plugin_name(name: &str) -> bool {
    is_name(&name.replace('-', "_"))
}

impl Listed {
    fn describe(&'static self) -> Result<(Owner, Description), String> {
        let Listed { symbol, signature, doc, flags } = self;
        let names = symbol.strip_prefix('$').and_then(|rest| rest.split_once('$'));
        let owner = match names.filter(|(_, name)| is_name(name)) {
            Some(("", _)) => Owner::Free,
            Some((owner, _)) if is_name(owner) && flags & abi::OF_TYPE != 0 => Owner::Type,
            Some((owner, _)) if is_name(owner) => Owner::Module,
            _ => return Err(format!("{symbol:?} is not a symbol such as `$$name` or `$owner$name`")),
        };
        let (params, result) = signature::parse(signature)
            .ok_or_else(|| format!("`{symbol}` has a signature that cannot cross: `{signature}`"))?;
        let (is_public, is_pure) = (flags & abi::PUBLIC != 0, flags & abi::PURE != 0);
        // The export asks for its permissions itself.
        Ok((owner, Description { params, result, doc, is_public, is_pure, needs: Permissions::NONE }))
    }
}
