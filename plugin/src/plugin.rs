//! Plugins and exports, as the macros declare them. They are plain statics with few pointers, because
//! every process relocates them all; anything larger is behind a function.

use zyn_runtime::NativeFn;

use crate::Description;

/// Declared with [`plugin!`](crate::plugin!).
pub struct Plugin {
    pub name: &'static str,
    pub version: &'static str,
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
}

/// Zyn source that the compiler loads as a whole.
pub struct Unit {
    /// `core`, `type:NAME` and `module:NAME` are keys too, and several plugins may add to those.
    pub name: &'static str,
    /// The other keys that find it, separated by spaces.
    pub keys: &'static str,
    pub text: &'static str,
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
    pub(crate) owner: Owner,
    pub(crate) rust_module: &'static str,
    pub(crate) function: NativeFn,
    describe: fn() -> Description,
}

inventory::collect!(Export);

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
        Export { symbol, owner, rust_module, function, describe }
    }

    /// `$Type$name`, `$module$name`, or `$$name` for a free function.
    pub fn symbol(&self) -> &'static str {
        self.symbol
    }

    pub fn describe(&self) -> Description {
        (self.describe)()
    }

    /// The name of its type or module, and its own.
    pub(crate) fn names(&self) -> (&'static str, &'static str) {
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
