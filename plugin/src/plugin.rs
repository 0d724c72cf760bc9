//! Plugins and exports, as the macros declare them. They are plain statics with few pointers, because
//! every process relocates them all; anything larger is behind a function.

use std::ops::Range;
use std::panic::catch_unwind;
use std::ptr;

use zyn_runtime::NativeFn;

use crate::Description;
use crate::boundary::{Declared, panic_text};
use crate::opaque::ExportedType;

/// Declared with [`plugin!`](crate::plugin!).
pub struct Plugin {
    pub name: &'static str,
    pub version: &'static str,
    /// Each is the name of a plugin, perhaps with a space and a version requirement.
    pub requires: &'static [&'static str],
    pub on_load: Hook,
    pub on_unload: Hook,
    /// Its exports are those in this module and below.
    pub rust_module: &'static str,
    pub units: &'static [Unit],
}

impl Plugin {
    pub(crate) fn encloses(&self, rust_module: &str) -> bool {
        rust_module
            .strip_prefix(self.rust_module)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    }

    /// Whether no other plugin encloses the module more closely.
    pub(crate) fn owns(&self, rust_module: &str) -> bool {
        innermost(rust_module).is_some_and(|owner| ptr::eq(owner, self))
    }

    pub(crate) fn required_names(&self) -> impl Iterator<Item = &'static str> {
        self.requires.iter().filter_map(|requirement| requirement.split_whitespace().next())
    }

    /// With the declarations of its exported types.
    pub fn all_units(&self) -> impl Iterator<Item = &'static Unit> {
        let types = inventory::iter::<ExportedType>.into_iter().filter(|ty| self.owns(ty.rust_module));
        types.map(|ty| &ty.unit).chain(self.units)
    }

    /// Whether this is one of its names that need no prefix.
    pub fn declares(&self, name: &str) -> bool {
        let mut keys = self.all_units().flat_map(|unit| unit.declares.split(' '));
        let is_free = |export: &Export| export.names() == ("", name) && self.owns(export.rust_module);
        keys.any(|key| key.split_once(':').is_some_and(|key| key.1 == name))
            || inventory::iter::<Export>.into_iter().any(is_free)
    }
}

/// Every plugin that is linked in.
pub(crate) fn declared() -> impl Iterator<Item = &'static Plugin> {
    inventory::iter::<Declared>.into_iter().map(|declared| declared.0)
}

fn innermost(rust_module: &str) -> Option<&'static Plugin> {
    declared().filter(|plugin| plugin.encloses(rust_module)).max_by_key(|plugin| plugin.rust_module.len())
}

pub(crate) fn name_of(rust_module: &str) -> &str {
    innermost(rust_module).map_or(rust_module, |plugin| plugin.name)
}

#[derive(Clone, Copy)]
pub struct Hook(pub fn() -> Result<(), String>);

impl Hook {
    pub const NOTHING: Hook = Hook(|| Ok(()));

    /// A panic is a failure like any other.
    pub fn run(self) -> Result<(), String> {
        catch_unwind(self.0).unwrap_or_else(|payload| Err(format!("it panicked: {}", panic_text(&*payload))))
    }
}

/// Zyn source that the compiler loads when one of its keys comes up.
pub struct Unit {
    /// `core`, `type:NAME` and `module:NAME` are keys too, and several plugins may add to those.
    pub name: &'static str,
    /// The other keys that find it, separated by spaces.
    pub keys: &'static str,
    /// The keys of all its items that need no prefix, likewise.
    pub declares: &'static str,
    pub text: &'static str,
    /// The text without the `methods`, which are loaded one by one.
    pub outline: &'static str,
    pub methods: &'static [Method],
}

/// A method of the type that its unit is named after, by its place in the unit's text.
pub struct Method {
    pub name: &'static str,
    /// The line that opens its `impl`.
    pub head: Range<usize>,
    pub text: Range<usize>,
}

/// What the first part of an export's symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Free,
    Type,
    Module,
}

impl Owner {
    pub(crate) fn key_prefix(self) -> &'static str {
        match self {
            Owner::Free => "def:",
            Owner::Type => "type:",
            Owner::Module => "module:",
        }
    }
}

/// Declared with [`export`](crate::export).
pub struct Export {
    symbol: &'static str,
    /// Sorts as the start of the symbol does, at a fraction of the cost.
    pub(crate) rank: u128,
    pub(crate) owner: Owner,
    pub(crate) rust_module: &'static str,
    pub(crate) function: NativeFn,
    description: Described,
}

enum Described {
    Derived(fn() -> Description),
    Given(&'static Description),
}

inventory::collect!(Export);

const fn rank(symbol: &str) -> u128 {
    let (mut start, mut at) = ([0; 16], 0);
    while at < start.len() && at < symbol.len() {
        start[at] = symbol.as_bytes()[at];
        at += 1;
    }
    u128::from_be_bytes(start)
}

impl Export {
    /// # Safety
    /// `function` is safe to call through any import whose signature fits the description.
    pub const unsafe fn new(
        symbol: &'static str,
        owner: Owner,
        rust_module: &'static str,
        function: NativeFn,
        describe: fn() -> Description,
    ) -> Export {
        Export {
            symbol,
            rank: rank(symbol),
            owner,
            rust_module,
            function,
            description: Described::Derived(describe),
        }
    }

    /// One of a dynamic plugin.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    pub const unsafe fn given(
        symbol: &'static str,
        owner: Owner,
        function: NativeFn,
        description: &'static Description,
    ) -> Export {
        Export {
            symbol,
            rank: rank(symbol),
            owner,
            rust_module: "",
            function,
            description: Described::Given(description),
        }
    }

    /// `$Type$name`, `$module$name`, or `$$name` for a free function.
    pub fn symbol(&self) -> &'static str {
        self.symbol
    }

    pub fn describe(&self) -> Description {
        match self.description {
            Described::Derived(describe) => describe(),
            Described::Given(description) => description.clone(),
        }
    }

    /// The name of its type or module, and its own.
    pub fn names(&self) -> (&'static str, &'static str) {
        self.symbol
            .trim_start_matches('$')
            .split_once('$')
            .unwrap_or(("", self.symbol.trim_start_matches('$')))
    }

    /// The key of the unit that declares it. A free function has a unit to itself.
    pub(crate) fn unit_key(&self) -> String {
        let (owner, name) = self.names();
        [self.owner.key_prefix(), if self.owner == Owner::Free { name } else { owner }].concat()
    }
}
