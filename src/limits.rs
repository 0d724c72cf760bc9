//! What an engine lets its programs do, while they are compiled and while they run.

use zyn_runtime::{Meter, Permission, Permissions, Terms};

use crate::Zyn;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    permissions: Permissions,
    fuel: Option<u64>,
    max_memory: Option<usize>,
}

/// Each of these holds for what is compiled or loaded afterwards.
impl Zyn {
    /// Takes a [`Permission`], an array of them, or [`Permissions`]. A new engine has none.
    pub fn allow(&mut self, permissions: impl Into<Permissions>) -> &mut Zyn {
        self.limits.permissions = permissions.into().iter().fold(self.limits.permissions, Permissions::with);
        self
    }

    pub fn deny(&mut self, permissions: impl Into<Permissions>) -> &mut Zyn {
        self.limits.permissions =
            permissions.into().iter().fold(self.limits.permissions, Permissions::without);
        self
    }

    /// For one compilation, run or call. A unit is about one turn of a loop or one call.
    pub fn set_fuel(&mut self, fuel: Option<u64>) -> &mut Zyn {
        self.limits.fuel = fuel;
        self
    }

    /// For one compilation, program or instance.
    pub fn set_max_memory(&mut self, bytes: Option<usize>) -> &mut Zyn {
        self.limits.max_memory = bytes;
        self
    }

    pub fn permissions(&self) -> Permissions {
        self.limits.permissions
    }

    pub fn fuel(&self) -> Option<u64> {
        self.limits.fuel
    }

    pub fn max_memory(&self) -> Option<usize> {
        self.limits.max_memory
    }

    pub(crate) fn require(&self, permission: Permission, what: &str) -> Result<(), String> {
        if self.permissions().contains(permission) { Ok(()) } else { Err(permission.refusal(what)) }
    }

    /// With a full meter of its own, if there is a limit on fuel.
    pub(crate) fn terms(&self) -> Terms {
        let mut terms = Terms::default();
        (terms.permissions, terms.max_memory) = (self.limits.permissions, self.limits.max_memory);
        terms.meter = self.limits.fuel.map(|fuel| Meter::new(Some(fuel)).into());
        terms
    }
}
