//! A value of a dynamic plugin. It goes back only to the very code that made it, whose layout it has.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ptr;
use std::sync::Mutex;

use zyn_plugin::abi;
use zyn_runtime::Stop;

use crate::hooks::lock;
use crate::isolation::Remote;

/// How many values of each [`Maker::key`] are alive.
static ALIVE: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
pub enum Maker {
    Here(&'static abi::Plugin),
    /// With the number of its child process.
    Apart(&'static Remote, u64),
}

impl Maker {
    /// Tells apart the plugins of a process, and the builds of one.
    pub fn key(self) -> usize {
        match self {
            Maker::Here(table) => ptr::from_ref(table).addr(),
            Maker::Apart(remote, _) => ptr::from_ref(remote).addr(),
        }
    }

    pub fn has_values(self) -> bool {
        lock(&ALIVE).get(&self.key()).is_some_and(|&count| count > 0)
    }

    fn name(self) -> String {
        match self {
            // SAFETY: a plugin was only loaded if it has a name.
            Maker::Here(table) => unsafe { CStr::from_ptr(table.name) }.to_string_lossy().into_owned(),
            Maker::Apart(remote, _) => remote.manifest.name.clone(),
        }
    }
}

pub struct Foreign {
    maker: Maker,
    pub kind: u32,
    pub address: usize,
}

impl Foreign {
    /// # Safety
    /// The maker has given the value up, to be passed to its `drop_value`.
    pub unsafe fn new(maker: Maker, kind: u32, address: usize) -> Foreign {
        *lock(&ALIVE).entry(maker.key()).or_default() += 1;
        Foreign { maker, kind, address }
    }

    #[inline]
    pub fn check_maker(&self, user: Maker) -> Result<(), Stop> {
        let event = match (self.maker, user) {
            _ if self.maker.key() != user.key() => "was reloaded",
            (Maker::Apart(_, then), Maker::Apart(_, now)) if then != now => "crashed",
            _ => return Ok(()),
        };
        Err(self.stale(user, event))
    }

    #[cold]
    fn stale(&self, user: Maker, event: &str) -> Stop {
        match self.maker.name() {
            name if name == user.name() => {
                Stop::panic(format!("this value was made before plugin `{name}` {event}"))
            }
            name => Stop::panic(format!("plugin `{}` cannot use a value of plugin `{name}`", user.name())),
        }
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        match self.maker {
            // SAFETY: the plugin gave it up, and it goes back once.
            Maker::Here(table) => unsafe { give_back(table, self.kind, self.address) },
            Maker::Apart(remote, child) => remote.give_back(child, self.kind, self.address),
        }
        lock(&ALIVE).entry(self.maker.key()).and_modify(|count| *count -= 1);
    }
}

/// # Safety
/// The plugin passed this value to `new_value`, and it is not used again.
pub unsafe fn give_back(table: &abi::Plugin, kind: u32, address: usize) {
    if let Some(drop_value) = table.drop_value {
        // SAFETY: that is what the header promises the plugin.
        unsafe { drop_value(kind, ptr::with_exposed_provenance_mut(address)) }
    }
}
