//! A plugin's state belongs to the process. So `on_load` runs for its first user, and `on_unload` for its last.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::PluginError;

static USERS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// No lock of this crate guards anything that a panic could leave half done.
pub fn lock<X>(mutex: &Mutex<X>) -> MutexGuard<'_, X> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub trait Hooks {
    fn name(&self) -> &str;
    /// The same for all its users.
    fn key(&self) -> usize;
    fn on_load(&self) -> Result<(), String>;
    fn on_unload(&self) -> Result<(), String>;

    fn start(&self) -> Result<(), PluginError> {
        let mut users = lock(&USERS);
        let count = users.entry(self.key()).or_default();
        if *count == 0 {
            let failed =
                |reason| PluginError::loading(self.name(), format!("its `on_load` failed: {reason}"));
            self.on_load().map_err(failed)?;
        }
        *count += 1;
        Ok(())
    }

    /// Once for each start that succeeded.
    fn stop(&self) -> Result<(), PluginError> {
        let mut users = lock(&USERS);
        let count = users.entry(self.key()).or_insert(1);
        *count -= 1;
        let failed =
            |reason| PluginError::unloading(self.name(), format!("its `on_unload` failed: {reason}"));
        if *count == 0 { self.on_unload().map_err(failed) } else { Ok(()) }
    }
}

impl Hooks for zyn_plugin::Plugin {
    fn name(&self) -> &str {
        self.name
    }

    fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn on_load(&self) -> Result<(), String> {
        self.on_load.run()
    }

    fn on_unload(&self) -> Result<(), String> {
        self.on_unload.run()
    }
}
